//! What the builder holds, and what it asks of a language.

use shaderkiln_ir::lean::{Map, Set};
use shaderkiln_ir::source::{Loc, Span};
use shaderkiln_ir::spv::{Capability, ExecutionMode};
use shaderkiln_ir::{Environment, Module, Scalar, Stage, Type, Value};

use crate::fault::Messages;
use crate::layout::Layouts;
use crate::record::Record;
use crate::symbol::{Interner, Symbol};
use crate::tree::{FuncId, Tree, Uses, Var, VarId};

/// How far an argument is from a parameter; an exact match is zero.
pub type Distance = u8;

/// The rules in which languages differ and on which the builder depends. The value also holds
/// whatever state the language's own checks share.
pub trait Language: Sized {
    /// `ty` as the language spells it.
    fn type_name(module: &Module, ty: Type) -> String;

    /// How far `from` is from `to`, another type, if it converts without being asked to.
    fn distance(builder: &mut Builder<Self>, from: Type, to: Type) -> Option<Distance>;

    /// Whether one match for an argument is better than another. Distances need not be totally
    /// ordered.
    fn is_nearer(&self, first: Distance, second: Distance) -> bool {
        first < second
    }

    /// Whether the shader may only load, convert and store `scalar`. The builder then makes no
    /// constant of it, which would need the capability for its arithmetic.
    fn is_storage_only(&self, _scalar: Scalar) -> bool {
        false
    }
}

/// What surrounds the place being read. A parser saves and restores it whole.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// The function whose body this is in.
    pub function: Option<FuncId>,
    /// In an arm of an `if`.
    pub in_branch: bool,
    /// In the body of a loop.
    pub in_loop: bool,
    /// In the body of a `switch`.
    pub in_switch: bool,
    /// In the third clause of a `for`, or the condition of a `do`.
    pub in_step: bool,
    /// In the length of an array.
    pub in_array_size: bool,
    /// In a branch that a constant condition rules out.
    pub is_dead: bool,
    /// The statements around it.
    pub statement_depth: u32,
    /// The expressions around it.
    pub expression_depth: u32,
    /// The links of the `else if` and `?:` chains around it.
    pub chained: u32,
}

/// One shader, as far as it has been read.
pub struct Builder<L> {
    /// The language's rules and state.
    pub language: L,
    /// What the shader is compiled for.
    pub target: Environment,
    /// The text of names.
    pub symbols: Interner,
    /// The types and constants so far, and what the shader declares of itself.
    pub module: Module,
    /// The expressions, variables and functions so far.
    pub tree: Tree,
    /// The source of the operation being built; new expressions take it.
    pub span: Span,
    /// What surrounds that operation.
    pub position: Position,
    /// Whether the function being read has had a `return`.
    pub has_returned: bool,
    /// What the function being read, or else the initialisers of globals, refer to.
    pub uses: Uses,
    /// An entry for each struct and block.
    pub records: Map<Type, Record>,
    /// The laid-out twins of types.
    pub layouts: Layouts,
    /// The specialised array lengths that have no default, by which an array could be laid out.
    pub unknown_lengths: Set<Value>,
    /// The errors and warnings so far.
    pub messages: Messages,
    /// The structs that instructions with two results give.
    pub(super) pairs: Map<(Type, Type), Type>,
}

impl<L: Language> Builder<L> {
    /// An empty shader, whose names are those of `symbols`.
    pub fn new(language: L, stage: Stage, target: Environment, symbols: Interner) -> Self {
        Builder {
            language,
            target,
            symbols,
            module: Module::new(stage),
            tree: Tree::default(),
            span: Span::NONE,
            position: Position::default(),
            has_returned: false,
            uses: Uses::default(),
            records: Map::default(),
            layouts: Layouts::default(),
            unknown_lengths: Set::default(),
            messages: Messages::default(),
            pairs: Map::default(),
        }
    }

    /// The spelling of `symbol`.
    #[inline(always)]
    pub fn text(&self, symbol: Symbol) -> &str {
        self.symbols.text(symbol)
    }

    /// `ty` as the language spells it.
    pub fn type_name(&self, ty: Type) -> String {
        L::type_name(&self.module, ty)
    }

    /// Whether the place being read is outside all functions.
    #[inline]
    pub fn is_global(&self) -> bool {
        self.position.function.is_none()
    }

    /// Whether this is an array's size, or outside functions: where a run-time value may be of no
    /// use.
    pub fn wants_constant(&self) -> bool {
        self.position.in_array_size || self.is_global()
    }

    /// Declares an execution mode that has no operands.
    pub fn add_mode(&mut self, mode: ExecutionMode) {
        if !self.has_mode(mode) {
            self.module.info.modes.push((mode, Vec::new()));
        }
    }

    /// Whether `mode` has been declared.
    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.module.info.modes.iter().any(|known| known.0 == mode)
    }

    /// Declares a capability that the writer cannot work out from the code.
    pub fn add_capability(&mut self, capability: Capability) {
        if !self.module.info.capabilities.contains(&capability) {
            self.module.info.capabilities.push(capability);
            self.blame(capability, self.span.first);
        }
    }

    /// Says where the shader asks for `capability`, for the error if the target is too old for it.
    pub fn blame(&mut self, capability: Capability, loc: Loc) {
        self.module.info.capability_places.push((capability, loc));
    }

    /// Declares a SPIR-V extension that the writer cannot work out from the code.
    pub fn add_extension(&mut self, name: impl Into<String>) {
        self.module.info.extensions.push(name.into());
    }

    /// Adds a variable outside all functions.
    pub fn push_global(&mut self, variable: Var) -> VarId {
        let id = self.tree.add_variable(variable);
        self.tree.globals.push(id);
        id
    }

    /// The first global that `wanted` accepts.
    pub fn find_global(&self, wanted: impl Fn(&Var) -> bool) -> Option<VarId> {
        self.tree
            .globals
            .iter()
            .copied()
            .find(|&id| wanted(&self.tree[id]))
    }
}
