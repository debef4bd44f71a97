//! Where the parts of a type lie: in memory, under its explicit layout or else tightly packed; and
//! in a value's rows.

use shaderkiln_ir::layout::{Measurer, Rules};
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::spv::{Opcode, Scope};
use shaderkiln_ir::{MatrixLayout, Module, Op, Scalar, Type, TypeKind, Value};

use crate::Outcome;
use crate::matrix::Matrix;

/// No value has more components than this.
const MOST_COMPONENTS: u64 = 1 << 20;

/// One component of a value in memory.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub offset: u32,
    pub scalar: Scalar,
}

/// A type in memory, with the layout of the matrices that it holds, or of the one whose column it
/// is.
#[derive(Clone, Copy)]
pub struct Placed {
    pub ty: Type,
    pub matrix: Option<MatrixLayout>,
}

/// What a program is planned for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A compute shader on buffers, with no checks but of bounds.
    Dispatch,
    /// A stage whose [`Surroundings`](crate::Surroundings) run all that is not arithmetic.
    Reference,
    /// A shader with every check.
    CheckedShader,
    /// The same for one function.
    CheckedFunction,
}

/// A module, with its specialisation constants given values.
pub struct Shapes {
    pub module: Module,
    pub purpose: Purpose,
    /// The types of cooperative matrices.
    matrices: Map<Type, Matrix>,
    /// The constant that each specialised global has become.
    specialised: Map<Value, Value>,
    memory: Measurer,
    /// By type, for those that are not numeric: the components in a value.
    widths: Vec<Option<u64>>,
}

impl Shapes {
    pub fn new(
        module: Module,
        purpose: Purpose,
        chosen: &[(u32, u64)],
        subgroup_size: u32,
    ) -> Shapes {
        let mut shapes = Shapes {
            memory: Measurer::new(Rules::Tight),
            widths: vec![None; module.types.count()],
            module,
            purpose,
            matrices: Map::default(),
            specialised: Map::default(),
        };
        shapes.specialise(chosen);
        // Constants give a matrix its size, and its length may go into more of them.
        shapes.measure_matrices(subgroup_size);
        if !shapes.matrices.is_empty() {
            shapes.specialise(chosen);
        }
        for &(value, constant) in shapes.specialised.entries() {
            let bits = shapes.module.constant_bits(constant);
            shapes.memory.assume(value, bits.unwrap_or(0));
        }
        shapes
    }

    /// Evaluates each specialised global that can be.
    fn specialise(&mut self, chosen: &[(u32, u64)]) {
        let chosen = |id| {
            chosen
                .iter()
                .find(|(known, _)| *known == id)
                .map(|(_, bits)| *bits)
        };
        for value in (0..self.module.value_count() as u32).map(Value) {
            self.module.evaluate(value, &chosen, &mut self.specialised);
        }
    }

    /// Finds the cooperative matrices that can be run, and what their `length()` is.
    fn measure_matrices(&mut self, subgroup_size: u32) {
        for ty in (Type::VOID.0..self.module.types.count() as u32).map(Type) {
            let Some(generic) = self.module.types.as_generic(ty) else {
                continue;
            };
            if let (Opcode::TypeCooperativeMatrixKHR, &[_, scope, rows, columns, _]) =
                (generic.opcode, &generic.operands[..])
                && let Some(scalar) = generic.element.and_then(Type::component)
                && let [scope, rows, columns] = [scope, rows, columns].map(|it| self.count(it))
                && scope == Scope::Subgroup.0
                && (1..=MOST_COMPONENTS).contains(&(u64::from(rows) * u64::from(columns)))
            {
                let length = (rows * columns).div_ceil(subgroup_size);
                let matrix = Matrix {
                    scalar,
                    rows,
                    columns,
                    length,
                };
                self.memory
                    .assume_size(ty, (length * scalar.bytes()).into());
                self.matrices.insert(ty, matrix);
            }
        }
        for value in (0..self.module.value_count() as u32).map(Value) {
            if self.module[value].op == Op::Generic(Opcode::CooperativeMatrixLengthKHR)
                && let Some(&operand) = self.module.operands(value).first()
                && let Some(matrix) = self.matrix(self.module.ty(operand))
            {
                let ty = self.module.ty(value);
                let length = self.module.constant(ty, matrix.length.into());
                self.specialised.insert(value, length);
            }
        }
    }

    /// `None` unless `ty` is a cooperative matrix that can be run.
    pub(crate) fn matrix(&self, ty: Type) -> Option<Matrix> {
        self.matrices.get(&ty).copied()
    }

    /// The type of the components of a numeric type or a cooperative matrix.
    pub fn scalar(&self, ty: Type) -> Option<Scalar> {
        ty.component().or(self.matrix(ty).map(|it| it.scalar))
    }

    pub fn is_reference(&self) -> bool {
        self.purpose == Purpose::Reference
    }

    pub fn is_checked(&self) -> bool {
        matches!(
            self.purpose,
            Purpose::CheckedShader | Purpose::CheckedFunction
        )
    }

    pub fn is_function(&self) -> bool {
        self.purpose == Purpose::CheckedFunction
    }

    /// The constant that a specialised global has become; any other value is itself.
    pub fn known(&self, value: Value) -> Value {
        *self.specialised.get(&value).unwrap_or(&value)
    }

    /// The value of an array length or a workgroup size.
    pub fn count(&self, value: Value) -> u32 {
        self.module.constant_bits(self.known(value)).unwrap_or(0) as u32
    }

    /// The components in a value of type `ty`, or why there can be no such value.
    fn components(&mut self, ty: Type) -> Outcome<u64> {
        if ty.is_numeric() {
            return Ok(ty.components().into());
        } else if let Some(known) = self.widths[ty.index()] {
            return Ok(known);
        } else if let Some(matrix) = self.matrix(ty) {
            return Ok(matrix.length.into());
        }
        let width = match self.module.types.kind(ty) {
            TypeKind::Void => 0,
            TypeKind::Pointer { .. } => 1,
            TypeKind::Array {
                element, length, ..
            } => {
                let count = length.map_or(0, |length| self.count(length));
                self.components(element)?.saturating_mul(count.into())
            }
            TypeKind::Struct(_) => {
                let mut width = 0u64;
                for index in 0..self.module.types.members(ty).len() {
                    let member = self.module.types.members(ty)[index].ty;
                    width = width.saturating_add(self.components(member)?);
                }
                width
            }
            _ if self.module.types.is_handle(ty) && self.purpose != Purpose::Dispatch => 1,
            _ if self.module.types.is_handle(ty) => {
                return Err("images and samplers cannot be interpreted".into());
            }
            _ => {
                return Err(format!(
                    "the type {} cannot be interpreted",
                    shaderkiln_ir::text::type_name(&self.module, ty)
                ));
            }
        };
        self.widths[ty.index()] = Some(width);
        Ok(width)
    }

    /// The bytes that a variable of type `ty` needs.
    pub fn size(&mut self, ty: Type) -> Outcome<u64> {
        self.components(ty)?;
        Ok(self.memory.extent(&self.module, ty, None).size)
    }

    /// The components in a value of type `ty`.
    pub fn width(&mut self, ty: Type) -> Outcome<usize> {
        match self.components(ty)? {
            width @ ..=MOST_COMPONENTS => Ok(width as usize),
            _ => Err(format!(
                "a value of over {MOST_COMPONENTS} components cannot be interpreted"
            )),
        }
    }

    /// The number of parts of `ty`; `None` for a runtime array.
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self.module.types.kind(ty) {
            TypeKind::Array { length, .. } => length.map(|length| self.count(length)),
            TypeKind::Generic(_) => self.matrix(ty).map(|matrix| matrix.length),
            _ => self.module.part_count(ty),
        }
    }

    fn part_type(&self, ty: Type, index: u32) -> Outcome<Type> {
        self.module
            .types
            .part(ty, index)
            .ok_or_else(|| format!("the index {index} is out of bounds"))
    }

    /// Which of the components of a `ty` belong to its part `index`.
    pub fn components_of(&mut self, ty: Type, index: u32) -> Outcome<std::ops::Range<usize>> {
        if self.part_count(ty).is_none_or(|count| index >= count) {
            return Err(format!("the index {index} is out of bounds"));
        }
        let width = self.width(self.part_type(ty, index)?)?;
        let start = match self.module.types.kind(ty) {
            TypeKind::Struct(_) => (0..index)
                .map(|at| self.width(self.part_type(ty, at)?))
                .sum::<Outcome<_>>()?,
            _ => index as usize * width,
        };
        Ok(start..start + width)
    }

    /// Where member `index` of a struct starts.
    pub fn member(&mut self, ty: Type, index: u32) -> Outcome<(u64, Placed)> {
        let placed = Placed {
            ty: self.part_type(ty, index)?,
            matrix: self.module.types.members(ty)[index as usize].matrix,
        };
        let offset = self.memory.member_offset(&self.module, ty, index);
        Ok((offset, placed))
    }

    /// The bytes between the parts of an array, a matrix or a vector.
    pub fn element(&mut self, Placed { ty, matrix }: Placed) -> Outcome<(u64, Placed)> {
        let part = self.part_type(ty, 0)?;
        let stride = match self.matrix(ty) {
            Some(cooperative) => cooperative.scalar.bytes().into(),
            None => self.memory.stride(&self.module, ty, matrix),
        };
        Ok((stride, Placed { ty: part, matrix }))
    }

    /// Every component of a value in memory, in the order of its rows.
    pub fn leaves(&mut self, placed: Placed) -> Outcome<Box<[Leaf]>> {
        let mut leaves = Vec::with_capacity(self.width(placed.ty)?);
        self.add_leaves(placed, 0, &mut leaves)?;
        Ok(leaves.into())
    }

    fn add_leaves(&mut self, placed: Placed, offset: u64, leaves: &mut Vec<Leaf>) -> Outcome<()> {
        let ty = placed.ty;
        let is_handle =
            self.module.types.is_handle(ty) && self.module.types.without_arrays(ty) == ty;
        if ty.is_scalar() || is_handle || self.module.types.as_pointer(ty).is_some() {
            leaves.push(Leaf {
                offset: offset as u32,
                scalar: ty.component().unwrap_or(Scalar::U64),
            });
            return Ok(());
        }
        for index in 0..self.part_count(ty).unwrap_or(0) {
            let (start, part) = match self.module.types.kind(ty) {
                TypeKind::Struct(_) => self.member(ty, index)?,
                _ => self
                    .element(placed)
                    .map(|(stride, part)| (stride * u64::from(index), part))?,
            };
            self.add_leaves(part, offset + start, leaves)?;
        }
        Ok(())
    }
}
