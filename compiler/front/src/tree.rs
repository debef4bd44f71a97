//! The checked program, between the parser and the IR.
//!
//! Expressions are flat, typed and already spelled in the IR's operations: operators, constructors
//! and built-in functions are expanded as they are checked, and folded when their operands are
//! constant. An expression may be the argument of several others. It is then evaluated once, where
//! it is first reached.

use shaderkiln_ir::lean::{Few, List};
use shaderkiln_ir::source::{Loc, Span};
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{Coherence, Flags, LoopHints, Op, Qualifiers, Type, Value, bit_set};

use crate::symbol::Symbol;

/// An index into [`Tree::exprs`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ExprId(pub u32);

/// An index into [`Tree::variables`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct VarId(pub u32);

/// An index into [`Tree::functions`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FuncId(pub u32);

/// An index into [`Scopes::declarations`](crate::scope::Scopes::declarations).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DeclId(pub u32);

/// A precision qualifier; an operation takes the greatest of its operands'. SPIR-V has only one
/// below the highest.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Precision {
    /// That of a literal, which takes the other operand's.
    #[default]
    None,
    /// May be computed with fewer bits.
    Medium,
    /// Computed in full.
    High,
}

bit_set! {
    /// What is known of an expression, and the qualifiers that a variable passes on to its uses.
    pub Marks(u16) {
        /// Evaluating it changes something.
        EFFECTS = 0,
        /// It is too costly or unsafe to evaluate when the source would not.
        GUARDED = 1,
        /// It may differ between the invocations of a draw or a workgroup.
        NON_UNIFORM = 2,
        /// It is never written.
        READONLY = 3,
        /// It is never read.
        WRITEONLY = 4,
        /// It may change at any time.
        VOLATILE = 5,
        /// Nothing else reaches its memory.
        RESTRICT = 6,
        /// It is not worth caching.
        NONTEMPORAL = 7,
        /// Other invocations see its writes, at the widest scope that needs no device feature.
        COHERENT = 8,
        /// The whole device does.
        DEVICE_COHERENT = 9,
        /// The queue family does.
        QUEUE_COHERENT = 10,
        /// The workgroup does.
        WORKGROUP_COHERENT = 11,
        /// The subgroup does.
        SUBGROUP_COHERENT = 12,
        /// The shaders that a ray calls do.
        CALL_COHERENT = 13,
        /// Barriers order its accesses.
        NON_PRIVATE = 14,
    }
}

impl Marks {
    /// The marks that any expression takes from its arguments.
    pub const INHERITED: Marks = Marks::EFFECTS.with(Marks::GUARDED).with(Marks::NON_UNIFORM);
    /// The memory qualifiers, which a part takes from its whole.
    pub const MEMORY: Marks = Marks(u16::MAX).without(Marks::INHERITED);
    /// Coherence at a named scope, which only the Vulkan memory model can say.
    pub const SCOPED: Marks = Marks::DEVICE_COHERENT
        .with(Marks::QUEUE_COHERENT)
        .with(Marks::WORKGROUP_COHERENT)
        .with(Marks::SUBGROUP_COHERENT)
        .with(Marks::CALL_COHERENT);

    /// The coherence of an access with these memory qualifiers.
    pub fn coherence(self) -> Coherence {
        const WIDEST_FIRST: [(Marks, Coherence); 7] = [
            (Marks::DEVICE_COHERENT, Coherence::Device),
            (
                Marks::COHERENT.with(Marks::QUEUE_COHERENT),
                Coherence::QueueFamily,
            ),
            (Marks::CALL_COHERENT, Coherence::ShaderCall),
            (Marks::WORKGROUP_COHERENT, Coherence::Workgroup),
            (Marks::SUBGROUP_COHERENT, Coherence::Subgroup),
            (Marks::VOLATILE, Coherence::QueueFamily),
            (Marks::NON_PRIVATE, Coherence::NonPrivate),
        ];
        if !self.has(Marks::MEMORY) {
            return Coherence::Private;
        }
        WIDEST_FIRST
            .iter()
            .find(|entry| self.has(entry.0))
            .map_or(Coherence::Private, |entry| entry.1)
    }
}

/// What an expression does. Its arguments are in brackets.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum ExprKind {
    /// A constant, a specialisation constant, or an in-line operand.
    Constant(Value),
    /// A variable, as a place.
    Variable(VarId),
    /// \[composite\] A member, column, component or element at a fixed index.
    Part(u32),
    /// \[composite, index\]
    Index,
    /// \[vector\] Two or more components.
    Swizzle([u8; 4]),
    /// \[buffer reference\] The block that it points at, with the alignment of its address.
    Dereference(u32),
    /// \[place\] A pointer to it, for an instruction or a parameter that takes one.
    Address,
    /// \[place, stand-in\] Finds the first place now, for a later assignment, and is the second.
    Redirect,
    /// \[operands\] One instruction.
    Op(Op),
    /// \[place, value\] The value, once stored.
    Assign,
    /// \[expressions\] Evaluates each in order, and is the last. It is never a place.
    Sequence,
    /// \[condition, then, otherwise\] Evaluates only the arm that is chosen.
    Conditional,
    /// \[arguments\] An `out` argument is a place.
    Call(FuncId),
    /// A function that an instruction calls back.
    Callback(FuncId),
    /// \[value\] A conversion that saturates.
    Saturate(Opcode),
    /// \[operands\] Ends the invocation.
    Stop(Opcode),
    /// Stands for an expression with a mistake in it, which has been reported. A parser checks
    /// nothing that has it as an operand, so one mistake gives one message. It has no type, and a
    /// tree that has one is never lowered.
    Error,
}

/// One node of an expression.
#[derive(Clone, Copy, Debug)]
pub struct Expr {
    /// What it does.
    pub kind: ExprKind,
    /// Its logical type.
    pub ty: Type,
    /// The tokens that it comes from.
    pub span: Span,
    /// What it is computed at.
    pub precision: Precision,
    /// What is known of it.
    pub marks: Marks,
    /// The longest path down from here, which bounds the recursion that lowers it.
    pub height: u16,
    /// Where its arguments start in [`Tree::args`].
    pub first_arg: u32,
    /// How many it has.
    pub arg_count: u32,
}

/// A statement. A block of them leaves no trace but its [scope](crate::scope::Scope).
#[derive(Debug)]
pub enum Stmt {
    /// Evaluated for its effects.
    Expr(ExprId),
    /// A local comes into being, with no value.
    Declare(VarId),
    /// A selection.
    If {
        /// A `bool`.
        condition: ExprId,
        /// Run if that is true.
        then: Vec<Stmt>,
        /// Run if it is false.
        otherwise: Vec<Stmt>,
        /// Whether to flatten it.
        hint: Flags,
    },
    /// A loop of any form.
    Loop(Box<LoopStmt>),
    /// A `switch`, whose sections may fall through.
    Switch {
        /// An integer of at least 32 bits.
        selector: ExprId,
        /// In the source's order.
        sections: Vec<Section>,
        /// Whether to flatten it.
        hint: Flags,
    },
    /// Leaves the innermost loop or `switch`.
    Break(Loc),
    /// Goes to the step of the innermost loop.
    Continue(Loc),
    /// Leaves the function, with any result.
    Return(Option<ExprId>, Loc),
}

/// A `for`, `while` or `do`.
#[derive(Debug)]
pub struct LoopStmt {
    /// It goes on while this is true.
    pub condition: Option<ExprId>,
    /// Whether the condition is tested after the body, as `do` does.
    pub tests_last: bool,
    /// Whether the body has a `continue` for this loop.
    pub has_continue: bool,
    /// What it repeats.
    pub body: Vec<Stmt>,
    /// Evaluated after each round.
    pub step: Option<ExprId>,
    /// What the author says of it.
    pub hints: LoopHints,
    /// Its keyword.
    pub loc: Loc,
}

/// The labels of a switch that stand together, and the statements up to the next.
#[derive(Debug, Default)]
pub struct Section {
    /// The bits of its labels.
    pub values: Few<u64>,
    /// Whether the default label is among them.
    pub is_default: bool,
    /// Its statements.
    pub body: Vec<Stmt>,
}

/// A variable or a parameter.
#[derive(Debug)]
pub struct Var {
    /// `None` for a temporary, an unnamed parameter or a block with no instance name.
    pub name: Option<Symbol>,
    /// Its logical type. An implicitly sized array has no length until the whole source has been
    /// read.
    pub ty: Type,
    /// Where it lives.
    pub storage: StorageClass,
    /// What the IR keeps of its declaration.
    pub qualifiers: Qualifiers,
    /// What its uses take from it.
    pub marks: Marks,
    /// What its uses are computed at.
    pub precision: Precision,
    /// The constant that a global starts with.
    pub initializer: Option<Value>,
    /// For a block with an explicit layout, the laid-out type of one instance.
    pub laid_out: Option<Type>,
    /// Declared `const`, without a constant value.
    pub is_const: bool,
    /// It is only a name in the source, and is never lowered: its members are other variables.
    pub is_stand_in: bool,
    /// Whether its outermost dimension counts vertices or primitives.
    pub arrayed: bool,
    /// One more than the greatest constant index into each dimension that has no length yet,
    /// outermost first. The others are those within a vertex, and within a view.
    pub implied_lengths: [u32; 3],
    /// Whether a dimension with no length was indexed at run time.
    pub runtime_sized: bool,
    /// Whether an expression has named it.
    pub used: bool,
    /// Whether anything may write it.
    pub written: bool,
    /// Whether the entry point reaches a use; known once the whole source has been read.
    pub live: bool,
    /// Its name, or what made it.
    pub loc: Loc,
}

impl Var {
    /// A variable with no qualifiers.
    pub fn new(name: Option<Symbol>, ty: Type, storage: StorageClass, loc: Loc) -> Var {
        Var {
            name,
            ty,
            storage,
            qualifiers: Qualifiers::default(),
            marks: Marks::NONE,
            precision: Precision::None,
            initializer: None,
            laid_out: None,
            is_const: false,
            is_stand_in: false,
            arrayed: false,
            implied_lengths: [0; 3],
            runtime_sized: false,
            used: false,
            written: false,
            live: false,
            loc,
        }
    }
}

/// How an argument reaches its parameter.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passing {
    /// As a value.
    In,
    /// Through a copy, which is written back on return.
    Out,
    /// The same, and the copy starts with its value.
    InOut,
    /// As a pointer to the argument itself, for what cannot be copied.
    Reference,
    /// As a word in the instruction.
    Literal,
}

impl Passing {
    /// A parameter of the type `name`, as a signature shows it.
    pub fn describe(self, name: &str) -> String {
        match self {
            Passing::Out => format!("out {name}"),
            Passing::InOut => format!("inout {name}"),
            Passing::In | Passing::Reference | Passing::Literal => name.to_owned(),
        }
    }
}

/// What a caller must know of a parameter.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// Its logical type.
    pub ty: Type,
    /// How it is passed.
    pub passing: Passing,
}

/// One overload of a function.
#[derive(Debug)]
pub struct Func {
    /// Its name.
    pub name: Symbol,
    /// Its first declaration, to which calls and later declarations refer.
    pub declaration: DeclId,
    /// The type that it returns.
    pub result: Type,
    /// That of its result.
    pub precision: Precision,
    /// Whether its result is computed exactly as written.
    pub precise: bool,
    /// What its declaration says of its result.
    pub result_marks: Marks,
    /// Whether the author asks for it to be inlined, or not to be.
    pub inline: Option<bool>,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// The variable of each parameter.
    pub variables: Vec<VarId>,
    /// `None` until it is defined.
    pub body: Option<Vec<Stmt>>,
    /// The expressions of its body.
    pub exprs: std::ops::Range<usize>,
    /// For a prototype that stands for one SPIR-V instruction.
    pub instruction: Option<Op>,
    /// What its body refers to.
    pub uses: Uses,
    /// Its name in its definition, or else in its last prototype.
    pub loc: Loc,
}

impl Func {
    /// A prototype with no parameters and no qualifiers.
    pub fn new(name: Symbol, declaration: DeclId, result: Type, loc: Loc) -> Func {
        Func {
            name,
            declaration,
            result,
            precision: Precision::None,
            precise: false,
            result_marks: Marks::NONE,
            inline: None,
            params: Vec::new(),
            variables: Vec::new(),
            body: None,
            exprs: 0..0,
            instruction: None,
            uses: Uses::default(),
            loc,
        }
    }
}

/// One function's call of another.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// What is called.
    pub callee: FuncId,
    /// Where.
    pub loc: Loc,
    /// Whether it is outside every branch that a constant condition rules out.
    pub is_live: bool,
}

/// What a body refers to.
#[derive(Debug, Default)]
pub struct Uses {
    /// Each call, in order.
    pub calls: Vec<Call>,
    /// The globals that are named outside every branch that a constant condition rules out.
    pub globals: Vec<VarId>,
}

/// A whole shader.
#[derive(Debug, Default)]
pub struct Tree {
    /// Each comes after its arguments.
    pub exprs: List<Expr>,
    /// The arguments of all expressions, end to end.
    pub args: List<ExprId>,
    /// Globals, parameters, locals and temporaries.
    pub variables: Vec<Var>,
    /// The variables of the shader's interface and its other globals, in order of declaration.
    pub globals: Vec<VarId>,
    /// Every function, called or not.
    pub functions: Vec<Func>,
    /// Assignments to globals that run before the body of the entry point.
    pub prologue: Vec<Stmt>,
    /// The values that stand for variables among the operands of decorations, until lowering has
    /// made the variables.
    pub named_variables: Vec<(Value, VarId)>,
}

macro_rules! index_tree {
    ($($handle:ty => $field:ident: $item:ty,)*) => {$(
        impl std::ops::Index<$handle> for Tree {
            type Output = $item;
            #[inline(always)]
            fn index(&self, handle: $handle) -> &$item {
                &self.$field.as_slice()[handle.0 as usize]
            }
        }

        impl std::ops::IndexMut<$handle> for Tree {
            #[inline(always)]
            fn index_mut(&mut self, handle: $handle) -> &mut $item {
                &mut self.$field.as_mut_slice()[handle.0 as usize]
            }
        }
    )*};
}

impl std::ops::Index<ExprId> for Tree {
    type Output = Expr;
    #[inline(always)]
    fn index(&self, expr: ExprId) -> &Expr {
        &self.exprs[expr.0 as usize]
    }
}

impl std::ops::IndexMut<ExprId> for Tree {
    #[inline(always)]
    fn index_mut(&mut self, expr: ExprId) -> &mut Expr {
        &mut self.exprs[expr.0 as usize]
    }
}

index_tree! { VarId => variables: Var,
    FuncId => functions: Func,
}

/// The most expressions or instructions for which room is made on a guess. A long shader may be
/// mostly declarations.
pub(crate) const MOST_RESERVED: usize = 1 << 15;

/// Stands in the spare room of the list of expressions.
pub(crate) const FILLER: Expr = Expr {
    kind: ExprKind::Index,
    ty: Type::VOID,
    span: Span::NONE,
    precision: Precision::None,
    marks: Marks::NONE,
    height: 0,
    first_arg: 0,
    arg_count: 0,
};

impl Tree {
    /// Makes room for the expressions that so many `tokens` usually give.
    pub fn reserve(&mut self, tokens: usize) {
        let count = (tokens * 3 / 5).min(MOST_RESERVED);
        self.variables.reserve(count / 12);
        self.exprs.reserve(count, FILLER);
        self.args.reserve(count, ExprId(0));
    }

    /// The arguments of `expr`.
    #[inline(always)]
    pub fn args(&self, expr: ExprId) -> &[ExprId] {
        let expr = &self[expr];
        self.args.run(
            expr.first_arg as usize,
            (expr.first_arg + expr.arg_count) as usize,
        )
    }

    /// One argument of `expr`.
    #[inline(always)]
    pub fn arg(&self, expr: ExprId, index: usize) -> ExprId {
        self.args[self[expr].first_arg as usize + index]
    }

    /// The expression that `expr` is a part of, through any indices, members and swizzles.
    pub fn root(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Part(_) | ExprKind::Index | ExprKind::Swizzle(_) = self[expr].kind {
            expr = self.arg(expr, 0);
        }
        expr
    }

    /// The variable that `expr` is, or is a part of.
    pub fn root_variable(&self, expr: ExprId) -> Option<VarId> {
        match self[self.root(expr)].kind {
            ExprKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Where `expr` lives, if it is a place in memory.
    pub fn storage(&self, expr: ExprId) -> Option<StorageClass> {
        match self[self.root(expr)].kind {
            ExprKind::Variable(variable) => Some(self[variable].storage),
            ExprKind::Dereference(_) => Some(StorageClass::PhysicalStorageBuffer),
            _ => None,
        }
    }

    /// Adds a variable, which no list of globals or statement has yet.
    pub fn add_variable(&mut self, variable: Var) -> VarId {
        self.variables.push(variable);
        VarId(self.variables.len() as u32 - 1)
    }
}
