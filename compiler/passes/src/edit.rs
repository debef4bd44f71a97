//! Small questions and edits that several passes share.

use shaderkiln_ir::lean::Few;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{
    Alu, Flags, Label, Memory, MemoryAccess, Module, Op, Region, Type, TypeKind, Value, Variable,
};

#[cfg(feature = "scalar")]
use crate::context::Context;

/// Appends instructions to a list, all from one place in the source.
pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub list: &'a mut Vec<Value>,
    pub loc: Loc,
}

/// What this adds is not offered to the passes. Within the walk, use `Walk::emit`.
impl Builder<'_> {
    /// The instruction, or the constant that it folds to.
    pub fn add(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        if let Some(constant) = self.module.fold(op, ty, operands) {
            return constant;
        }
        let value = self.module.add(op, ty, operands, Flags::NONE, self.loc);
        self.list.push(value);
        value
    }

    /// An operation whose result has the type of its last operand.
    #[cfg(feature = "scalar")]
    pub fn alu(&mut self, op: Alu, operands: &[Value]) -> Value {
        self.add(
            Op::Alu(op),
            self.module.ty(operands[operands.len() - 1]),
            operands,
        )
    }

    /// An index or length as an unsigned 32-bit integer.
    pub fn unsigned(&mut self, value: Value) -> Value {
        match self.module.ty(value) {
            Type::U32 => value,
            Type::I32 => self.add(Op::Alu(Alu::Bitcast), Type::U32, &[value]),
            _ => self.add(Op::Alu(Alu::SConvert), Type::U32, &[value]),
        }
    }

    /// The components of a scalar, vector or matrix, column after column.
    #[cfg(feature = "scalar")]
    pub fn components(&mut self, value: Value) -> Vec<Value> {
        let Some(count) = self.module.part_count(self.module.ty(value)) else {
            return vec![value];
        };
        let parts: Vec<Value> = (0..count).map(|index| self.extract(value, index)).collect();
        parts
            .into_iter()
            .flat_map(|part| self.components(part))
            .collect()
    }

    /// The scalar, vector or matrix with these components.
    #[cfg(feature = "scalar")]
    pub fn assemble(&mut self, ty: Type, components: &[Value]) -> Value {
        if ty.is_matrix() {
            let column = |column| self.assemble(ty.column_type(), column);
            let columns: Vec<Value> = components.chunks(ty.rows() as usize).map(column).collect();
            return self.add(Op::Construct, ty, &columns);
        }
        if ty.is_vector() {
            self.add(Op::Construct, ty, components)
        } else {
            components[0]
        }
    }

    /// One part of a composite.
    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        let ty = self
            .module
            .types
            .part(self.module.ty(composite), index)
            .expect("a composite");
        self.add(Op::Extract(index), ty, &[composite])
    }

    /// A pointer to the part that `indices` select.
    pub fn access(&mut self, pointer: Value, indices: &[Value]) -> Value {
        if indices.is_empty() {
            return pointer;
        }
        let ty = access_type(self.module, pointer, indices);
        self.add(Op::Access, ty, &[&[pointer], indices].concat())
    }

    /// A load with no qualifiers.
    pub fn load(&mut self, pointer: Value) -> Value {
        let ty = self.module.types.logical(pointee(self.module, pointer));
        self.add(Op::Load(MemoryAccess::PLAIN), ty, &[pointer])
    }

    /// A store with no qualifiers.
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.add(
            Op::Store(MemoryAccess::PLAIN),
            Type::VOID,
            &[pointer, value],
        );
    }

    /// A new local variable with no name.
    pub fn local(&mut self, ty: Type) -> Value {
        let variable =
            self.module
                .add_variable(Variable::default(), ty, StorageClass::Function, self.loc);
        self.list.push(variable);
        variable
    }
}

/// The type that `pointer` points at.
#[inline]
pub fn pointee(module: &Module, pointer: Value) -> Type {
    match module.types.as_pointer(module.ty(pointer)) {
        Some((pointee, _)) => pointee,
        None => unreachable!("a pointer"),
    }
}

/// Where `pointer` points.
#[inline]
pub fn storage(module: &Module, pointer: Value) -> StorageClass {
    module
        .types
        .as_pointer(module.ty(pointer))
        .expect("a pointer")
        .1
}

/// The type of the part of a `ty` that an index of an `Access` selects.
pub fn indexed(module: &Module, ty: Type, index: Value) -> Type {
    module
        .types
        .part(ty, module.constant_bits(index).unwrap_or(0) as u32)
        .expect("a composite")
}

/// The type of an `Access` with these operands.
pub fn access_type(module: &mut Module, pointer: Value, indices: &[Value]) -> Type {
    let mut part = pointee(module, pointer);
    for &index in indices {
        part = indexed(module, part, index);
    }
    module.types.pointer(part, storage(module, pointer))
}

/// The indices that lead from the root of `pointer` to it.
pub fn path(module: &Module, pointer: Value) -> Vec<Value> {
    if !matches!(module[pointer].op, Op::Access) {
        return Vec::new();
    }
    let mut indices = path(module, module.operand(pointer, 0));
    for &index in &module.operands(pointer)[1..] {
        indices.push(module.resolve(index));
    }
    indices
}

/// Whether `ty` is an array or a struct.
pub fn is_aggregate(module: &Module, ty: Type) -> bool {
    matches!(
        module.types.kind(ty),
        TypeKind::Array { .. } | TypeKind::Struct(_)
    )
}

/// For each type, by its number: whether it passes `test`, or has an element or member that does at
/// any depth.
pub fn types_holding(module: &Module, test: &dyn Fn(Type) -> bool) -> Vec<bool> {
    let mut holds = vec![false; module.types.count()];
    let mut changed = true;
    // Parts come before the whole, but for a struct that was filled in late.
    while std::mem::take(&mut changed) {
        for number in Type::VOID.0..holds.len() as u32 {
            let part_holds = |part: Type| holds[part.index()] || (part.is_numeric() && test(part));
            let found = test(Type(number))
                || match module.types.kind(Type(number)) {
                    TypeKind::Array { element, .. } => part_holds(element),
                    _ => module
                        .types
                        .members(Type(number))
                        .iter()
                        .any(|member| part_holds(member.ty)),
                };
            changed |= found && !std::mem::replace(&mut holds[number as usize], true);
        }
    }
    holds
}

/// The instruction that ends `region`.
#[inline]
pub fn exit(module: &Module, region: Region) -> Value {
    let list = module[region].as_slice();
    list[list.len() - 1]
}

/// Whether `region` ends with a jump to `label`.
#[inline]
pub fn ends_at(module: &Module, region: Region, label: Label) -> bool {
    matches!(module[exit(module, region)].op, Op::Jump(target) if target.0 == label.0)
}

/// A new region that only jumps to `label`.
pub fn jump_region(module: &mut Module, label: Label, arguments: &[Value], loc: Loc) -> Region {
    let region = module.add_region();
    let jump = module.add(Op::Jump(label), Type::VOID, arguments, Flags::NONE, loc);
    module[region].push(jump);
    region
}

/// A new parameter of `label`, after the others.
pub fn add_param(module: &mut Module, label: Label, ty: Type, flags: Flags, loc: Loc) -> Value {
    let param = module.add(Op::Param, ty, &[], flags, loc);
    module[label].push(param);
    param
}

/// Replaces the parameters of `label` by the operands of `jump`, the only way there.
pub fn bind(module: &mut Module, label: Label, jump: Value) {
    for (at, param) in std::mem::take(&mut module[label]).into_iter().enumerate() {
        module.replace(param, module.operand(jump, at));
    }
}

/// Keeps the items whose place in `keep` is true.
pub fn retain(items: &[Value], keep: &[bool]) -> Few<Value> {
    let mut kept = Few::EMPTY;
    let mut at = 0;
    while at < items.len() && at < keep.len() {
        if keep[at] {
            kept.push(items[at]);
        }
        at += 1;
    }
    kept
}

/// Updates every operand in `region` that has been replaced.
pub fn resolve_region(module: &mut Module, region: Region) {
    let count = module[region].len();
    let mut at = 0;
    while at < count {
        let value = module[region].as_slice()[at];
        module.resolve_operands(value);
        if module[value].op.is_construct() {
            each_child(module, value, &mut resolve_region);
        }
        at += 1;
    }
}

/// Calls `visit` on each region that `value` owns.
pub fn each_child(module: &mut Module, value: Value, visit: &mut dyn FnMut(&mut Module, Region)) {
    let mut index = 0;
    while let Some(child) = module.child(value, index) {
        visit(module, child);
        index += 1;
    }
}

/// The regions that `value` owns.
pub fn children(module: &Module, value: Value) -> impl Iterator<Item = Region> {
    (0..).map_while(move |index| module.child(value, index))
}

/// Rebuilds `region` and those within it. `rewrite` sees each instruction, with its operands
/// resolved and after the regions that it owns, and appends whatever takes its place.
pub fn rewrite_region(
    module: &mut Module,
    region: Region,
    rewrite: &mut dyn FnMut(&mut Builder, Value),
) {
    rewrite_onto(module, region, &mut Vec::new(), rewrite);
}

/// [`rewrite_region`], at the end of `list`, which all the open regions share.
fn rewrite_onto(
    module: &mut Module,
    region: Region,
    list: &mut Vec<Value>,
    rewrite: &mut dyn FnMut(&mut Builder, Value),
) {
    let start = list.len();
    let old = std::mem::take(&mut module[region]);
    let items = old.as_slice();
    let mut at = 0;
    while at < items.len() {
        let value = items[at];
        at += 1;
        module.resolve_operands(value);
        if module[value].op.is_construct() {
            each_child(module, value, &mut |module, child| {
                rewrite_onto(module, child, list, rewrite)
            });
        }
        let loc = module[value].loc;
        rewrite(&mut Builder { module, list, loc }, value);
    }
    module[region] = take_end(list, start, old);
}

/// Takes the items of `list` from `start` on, in the allocation of `spare`.
pub fn take_end(list: &mut Vec<Value>, start: usize, mut spare: Vec<Value>) -> Vec<Value> {
    spare.clear();
    spare.extend_from_slice(&list[start..]);
    list.truncate(start);
    spare
}

/// Whether `pointer` points at a local or a `Private` variable.
#[inline]
pub fn is_own_memory(module: &Module, pointer: Value) -> bool {
    module
        .memory(module.ty(pointer))
        .has(Memory::LOCAL.with(Memory::PRIVATE))
}

/// Applies [`rewrite_region`] to every function. `lower` gives the value that takes an
/// instruction's place, or `None` to keep it. Says whether any went.
#[cfg(feature = "scalar")]
pub fn lower_each(
    context: &mut Context,
    lower: &mut dyn FnMut(&mut Builder, Value) -> Option<Value>,
) -> bool {
    let mut progress = false;
    for body in context.calls.bodies(context.module) {
        rewrite_region(context.module, body, &mut |build, value| {
            let first = build.list.len();
            let Some(new) = lower(build, value) else {
                return build.list.push(value);
            };
            // The expansion is bound by whatever bound the instruction.
            let exactness =
                build.module[value].flags & (Flags::PRECISE | Flags::INVARIANT | Flags::RELAXED);
            for &added in &build.list[first..] {
                if let Op::Alu(_) = build.module[added].op {
                    build.module[added].flags |= exactness;
                }
            }
            build.module.replace(value, new);
            progress = true;
        });
    }
    progress
}
