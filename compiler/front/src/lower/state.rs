//! What lowering keeps track of, and how it emits instructions and variables.

use shaderkiln_ir::debug::{SourceFunctionId, SourceVariableId};
use shaderkiln_ir::lean::{List, Map, Name};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{
    Flags, FunctionId, Label, Module, Op, Region, Type, TypeKind, Value, Variable,
};

use crate::symbol::Interner;
use crate::tree::{FuncId, Tree, VarId};

/// In the tables of what has been lowered: not yet.
pub(super) const NONE: Value = Value(u32::MAX);

pub(super) struct Lowerer<'a> {
    pub module: Module,
    pub tree: &'a Tree,
    pub symbols: &'a Interner,
    pub invert_y: bool,
    /// The instructions of the open regions, outermost first. A region gets its own as it ends,
    /// which spares it growing by steps.
    pub code: List<Value>,
    /// The innermost of them, where in `code` it starts, and whether an exit has ended it.
    pub region: Region,
    pub start: usize,
    pub has_ended: bool,
    pub loc: Loc,
    /// For each expression, its value and the pointer to it.
    pub values: Box<[Value]>,
    pub pointers: Box<[Value]>,
    /// For each expression, whether it may be non-uniform; empty if none is.
    pub non_uniform: Vec<bool>,
    /// For each variable, the pointer to it; or for a parameter that is never written, its value.
    pub variables: Box<[Value]>,
    pub is_direct: Box<[bool]>,
    /// For each function, whether a copy of it has been made.
    pub was_lowered: Box<[bool]>,
    /// Operands being gathered.
    pub stack: List<Value>,
    pub break_label: Option<Label>,
    pub continue_label: Option<Label>,
    /// The function being lowered, and which copy of it.
    pub function: FuncId,
    pub copy: FunctionId,
    /// With debug information, what each variable is in each copy of its function.
    pub described: Map<(VarId, Option<SourceFunctionId>), SourceVariableId>,
    pub main: FuncId,
    /// The copies of each function, by the types of the pointers that it takes.
    pub instances: Map<(FuncId, Vec<Reference>), FunctionId>,
    pub pending: Vec<Instance>,
    /// The global that holds each constant that is indexed at run time.
    pub tables: Map<Value, Value>,
    pub widest_components: Map<Type, u32>,
}

/// A copy of a function whose body is yet to be lowered.
pub(super) struct Instance {
    pub source: FuncId,
    pub id: FunctionId,
    pub references: Vec<Reference>,
}

/// How a by-reference argument reaches a function. SPIR-V can pass only a whole variable, so a part
/// of one goes as the variable and the indices, and the function finds the part again.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Reference {
    /// The types of the pointers to the argument, and to the variable that it is in.
    pub pointer: Type,
    pub root: Type,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// A member, by this constant.
    Member(Value),
    /// An element, by a further parameter of this type.
    Element(Type),
}

impl Lowerer<'_> {
    #[inline]
    pub(super) fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.module.add(op, ty, operands, Flags::NONE, self.loc);
        self.code.push(value);
        value
    }

    /// An instruction whose operands are those on the stack from `first`.
    #[inline]
    pub(super) fn emit_stacked(&mut self, op: Op, ty: Type, first: usize) -> Value {
        let value = self.module.add(
            op,
            ty,
            self.stack.run(first, self.stack.len()),
            Flags::NONE,
            self.loc,
        );
        self.stack.truncate(first);
        self.code.push(value);
        value
    }

    /// Ends the region, unless it has ended. Whatever an expression still emits after that goes
    /// nowhere.
    pub(super) fn exit(&mut self, op: Op, operands: &[Value]) {
        if !self.has_ended {
            self.emit(op, Type::VOID, operands);
            self.module[self.region] = self.code.run(self.start, self.code.len()).to_vec();
            self.has_ended = true;
        }
    }

    /// A new region that `fill` fills and ends.
    pub(super) fn region(&mut self, fill: &mut dyn FnMut(&mut Self)) -> Region {
        let region = self.module.add_region();
        let outer = (self.region, self.start, self.has_ended, self.loc);
        self.region = region;
        self.start = self.code.len();
        self.has_ended = false;
        fill(self);
        self.code.truncate(self.start);
        (self.region, self.start, self.has_ended, self.loc) = outer;
        region
    }

    /// An `If` whose arms are what `fill` makes for `true` and for `false`.
    pub(super) fn emit_if(
        &mut self,
        condition: Value,
        merge: Label,
        fill: &mut dyn FnMut(&mut Self, bool),
    ) -> Value {
        let op = Op::If {
            then: self.region(&mut |lowerer| fill(lowerer, true)),
            otherwise: self.region(&mut |lowerer| fill(lowerer, false)),
            merge,
        };
        self.emit(op, Type::VOID, &[condition])
    }

    /// Creates a variable: a local where the code now is, or a global.
    pub(super) fn declare(&mut self, id: VarId) -> Value {
        let source = &self.tree[id];
        let name = match source.name {
            Some(name) => Name::from(self.symbols.text(name)),
            None => Name::NONE,
        };
        let mut variable = Variable {
            name,
            qualifiers: source.qualifiers.clone(),
            initializer: source.initializer,
            source: self.describe_variable(id, self.copy),
        };
        if !self.tree.named_variables.is_empty() {
            self.resolve_named_variables(&mut variable);
        }
        let ty = source
            .laid_out
            .map_or(source.ty, |block| self.with_element(source.ty, block));
        let pointer = self
            .module
            .add_variable(variable, ty, source.storage, source.loc);
        if source.storage.0 == StorageClass::Function.0 {
            self.code.push(pointer);
        }
        self.variables[id.0 as usize] = pointer;
        pointer
    }

    /// Puts pointers in place of the values that stand for variables in decorations.
    fn resolve_named_variables(&mut self, variable: &mut Variable) {
        for (_, operands) in &mut variable.qualifiers.decorations {
            for operand in operands {
                let named = &self.tree.named_variables;
                if let Some(&(_, id)) = named.iter().find(|it| it.0 == *operand) {
                    *operand = self.variable(id);
                }
            }
        }
    }

    /// The array dimensions of `ty` around another element.
    fn with_element(&mut self, ty: Type, inner: Type) -> Type {
        let TypeKind::Array {
            element, length, ..
        } = self.module.types.kind(ty)
        else {
            return inner;
        };
        let element = self.with_element(element, inner);
        self.module.types.array(element, length)
    }

    /// A local that the source does not declare.
    pub(super) fn temporary(&mut self, ty: Type, variable: Variable) -> Value {
        let pointer = self
            .module
            .add_variable(variable, ty, StorageClass::Function, self.loc);
        self.code.push(pointer);
        pointer
    }
}
