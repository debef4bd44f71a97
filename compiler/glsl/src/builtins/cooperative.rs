//! Cooperative matrices.

use shaderkiln_ir::spv::{MemoryAccess, Opcode, StorageClass};
use shaderkiln_ir::{Op, Scalar, Type, Value};

use super::Group;
use crate::front::{Checked, Checker};
use crate::tree::{ExprId, Marks};

pub(super) const FUNCTIONS: &[Group] = &[];
pub(super) const NAMES: &[&str] = &["coopMatLoad", "coopMatStore", "coopMatMulAdd"];

impl Checker<'_> {
    /// The scope, rows, columns and use of a cooperative matrix.
    fn matrix_shape(&self, ty: Type) -> Option<[Value; 4]> {
        let generic = self.module.types.as_generic(ty).filter(|_| self.is_cooperative_matrix(ty))?;
        generic.operands[1..].try_into().ok()
    }

    pub(crate) fn cooperative_matrix_length(&mut self, ty: Type) -> ExprId {
        let operand = self.module.type_operand(ty);
        let operand = self.constant(operand);
        self.guarded(Opcode::CooperativeMatrixLengthKHR, Type::U32, &[operand])
    }

    /// A cooperative matrix from a scalar, or from another with other components.
    pub(crate) fn construct_cooperative(&mut self, ty: Type, value: ExprId) -> Checked<ExprId> {
        let (source, scalar) = (self.ty(value), self.component(ty).unwrap_or(Scalar::F32));
        if source.is_scalar() {
            let value = self.convert(value, scalar);
            return Ok(self.op(Op::Construct, ty, &[value]));
        }
        if self.matrix_shape(source) != self.matrix_shape(ty) {
            return Err(self.bad_constructor(ty, value));
        }
        Ok(self.convert(value, scalar))
    }

    pub(super) fn cooperative_function(&mut self, name: &str, args: &[ExprId]) -> Checked<ExprId> {
        self.require(&gate!(KHR_cooperative_matrix), self.span, format_args!("`{name}`"))?;
        let shapes: Vec<[Value; 4]> = args.iter().map_while(|&arg| self.matrix_shape(self.ty(arg))).collect();
        match (name, args, shapes.as_slice()) {
            ("coopMatMulAdd", [_, _, _] | [_, _, _, _], &[a, b, c]) => self.multiply_add(args, [a, b, c]),
            ("coopMatMulAdd", ..) => {
                Err(self.bad_arguments(name, args, "it takes three cooperative matrices, and any operands"))
            }
            (_, &[matrix, buffer, element, stride, layout], [_]) => {
                let (pointer, mut tail) = self.matrix_memory(buffer, element, name == "coopMatStore")?;
                let (stride, layout) = (self.coerce(stride, Type::U32)?, self.coerce(layout, Type::I32)?);
                if self.constant_value(layout).is_none() {
                    return Err(self.not_constant(layout, "a matrix's layout"));
                }
                if self.constant_bits(layout).is_some_and(|layout| layout > 1) {
                    self.add_capability(shaderkiln_ir::spv::Capability::CooperativeMatrixLayoutsARM);
                }
                tail.splice(..0, [layout, stride]);
                if name == "coopMatStore" {
                    tail.splice(..0, [pointer, matrix]);
                    let store = self.generic(Opcode::CooperativeMatrixStoreKHR, Type::VOID, &tail);
                    return Ok(self.after(&[matrix, pointer], store));
                }
                self.check_writable(matrix)?;
                tail.insert(0, pointer);
                let loaded = self.generic(Opcode::CooperativeMatrixLoadKHR, self.ty(matrix), &tail);
                let stored = self.store(matrix, loaded);
                Ok(self.void_sequence(&[stored]))
            }
            _ => Err(self.bad_arguments(
                name,
                args,
                "it takes a cooperative matrix, an array, an index, a stride and a layout",
            )),
        }
    }

    /// A pointer to `buffer[element]`, and the memory operands for an access through it.
    fn matrix_memory(&mut self, buffer: ExprId, element: ExprId, writes: bool) -> Checked<(ExprId, Vec<ExprId>)> {
        let storage = self.tree.storage(buffer);
        let is_memory = matches!(
            storage,
            Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Workgroup)
        );
        let scalar = self.as_array(self.ty(buffer)).and_then(|array| self.component(array.0)).filter(|_| is_memory);
        let Some(scalar) = scalar else {
            refuse!(self.tree[buffer].span, "this must be an array of scalars or vectors, in buffer or shared memory");
        };
        let place = self.index(buffer, element)?;
        if writes {
            self.check_writable(place)?
        } else {
            self.check_readable(place)?
        };
        let marks = self.tree[place].marks;
        let (mut mask, mut tail) = (0, Vec::new());
        if marks.has(Marks::VOLATILE) {
            mask |= MemoryAccess::Volatile.0;
        }
        if storage == Some(StorageClass::PhysicalStorageBuffer) {
            mask |= MemoryAccess::Aligned.0;
            tail.push(self.literal(scalar.bytes()));
        }
        if let Some(scope) = self.coherence_scope(marks) {
            mask |= if writes { MemoryAccess::MakePointerAvailable.0 } else { MemoryAccess::MakePointerVisible.0 };
            tail.push(scope);
        }
        if marks.coherence() != shaderkiln_ir::Coherence::Private {
            mask |= MemoryAccess::NonPrivatePointer.0;
        }
        tail.insert(0, self.literal(mask));
        Ok((self.address(place), tail))
    }

    fn multiply_add(&mut self, args: &[ExprId], [a, b, c]: [[Value; 4]; 3]) -> Checked<ExprId> {
        let differ = |left: Value, right: Value| {
            left != right && self.module.is_constant(left) && self.module.is_constant(right)
        };
        let has_wrong_use = [a, b, c]
            .iter()
            .zip(0..)
            .any(|(shape, wanted)| self.module.constant_bits(shape[3]).is_some_and(|found| found != wanted));
        if has_wrong_use
            || differ(a[0], c[0])
            || differ(b[0], c[0])
            || differ(a[1], c[1])
            || differ(a[2], b[1])
            || differ(b[2], c[2])
        {
            refuse!(
                self.span,
                "`coopMatMulAdd` takes an MxK matrix A, a KxN matrix B and an MxN accumulator, in one scope"
            );
        }
        let mut mask = match args.get(3) {
            Some(&operands) => self.unsigned_constant(operands, "the matrix operands")?,
            None => 0,
        };
        // A bit each says that A, B, C and the result hold signed integers.
        for (bit, arg) in [args[0], args[1], args[2], args[2]].into_iter().enumerate() {
            mask |= u32::from(self.component(self.ty(arg)).is_some_and(Scalar::is_signed)) << bit;
        }
        let mut operands = args[..3].to_vec();
        operands.extend((mask != 0).then(|| self.literal(mask)));
        Ok(self.generic(Opcode::CooperativeMatrixMulAddKHR, self.ty(args[2]), &operands))
    }
}
