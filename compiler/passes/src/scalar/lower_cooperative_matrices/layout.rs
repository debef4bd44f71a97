//! Which lane holds which element.
//!
//! Rows and columns are dealt out independently, each to some bits of the lane's number. That
//! describes every unit's registers, and a layout never depends on the type of the elements, so a
//! conversion moves nothing between lanes.
//!
//! A sum does not care in which order its terms come. So along the depth, which is the columns of
//! an A and the rows of a B, a lane takes neighbouring elements whatever the vendor's tables say,
//! and can load them at once.

use shaderkiln_ir::native::Elements::{self, *};
use shaderkiln_ir::spv::{CooperativeMatrixUse, Opcode, Scope};
use shaderkiln_ir::{Module, Scalar, Type, Value};

use crate::scalar::code::Term;
use crate::{MatrixUnit, ScalarTarget};

/// A matrix's type, as the shader wrote it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
    pub usage: CooperativeMatrixUse,
}

impl Declared {
    /// `None` unless `ty` is a KHR matrix of a subgroup, with a constant size.
    pub fn of(module: &Module, ty: Type) -> Option<Declared> {
        Declared::specialised(module, ty, &|value| value)
    }

    /// The same, where `fixed` gives the constant that an operand of the type stands for.
    pub fn specialised(
        module: &Module,
        ty: Type,
        fixed: &dyn Fn(Value) -> Value,
    ) -> Option<Declared> {
        let generic = module.types.as_generic(ty)?;
        let word =
            |at: usize| Some(module.constant_bits(fixed(*generic.operands.get(at)?))? as u32);
        if generic.opcode != Opcode::TypeCooperativeMatrixKHR || word(1)? != Scope::Subgroup.0 {
            return None;
        }
        Some(Declared {
            scalar: generic.element?.component()?,
            rows: word(2)?,
            columns: word(3)?,
            usage: CooperativeMatrixUse(word(4)?),
        })
    }
}

/// The bits of a lane's number that choose its elements along one side of a matrix.
#[derive(Clone, Copy)]
pub struct Deal {
    /// The lowest of them.
    pub shift: u32,
    /// How many values they have: a power of two.
    pub lanes: u32,
    /// How many neighbours a lane gets at each turn.
    pub run: u32,
}

const fn deal(shift: u32, lanes: u32, run: u32) -> Deal {
    Deal { shift, lanes, run }
}

/// An instruction of a matrix unit.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub elements: Elements,
    /// The rows of A that it takes from each lane. It takes one column of B.
    pub rows: u32,
    /// The elements that it takes of each of those.
    pub depth: u32,
}

const fn instruction(elements: Elements, rows: u32, depth: u32) -> Instruction {
    Instruction {
        elements,
        rows,
        depth,
    }
}

/// How all the matrices of a shader are spread, and what can multiply them then.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The rows of an A, and the columns of a B.
    pub lines: Deal,
    /// Their other sides. A lane's run there is all that it has.
    pub depth: Deal,
    /// The sides of an accumulator.
    pub rows: Deal,
    pub columns: Deal,
    /// Of those with the same elements, the deepest comes first.
    pub instructions: &'static [Instruction],
    /// Whether a register holds two sums of 16 bits.
    pub packs_sums: bool,
    pub multiplies_unsigned_bytes: bool,
}

/// RDNA 3's ISA reference, "Wave Matrix Multiply Accumulate".
const RDNA3: Layout = Layout {
    lines: deal(0, 16, 1),
    depth: deal(4, 1, 1),
    rows: deal(4, 2, 1),
    columns: deal(0, 16, 1),
    instructions: &[
        instruction(F16ToF32, 1, 16),
        instruction(F16ToF16, 1, 16),
        instruction(BF16ToF32, 1, 16),
        instruction(BytesToWords, 1, 16),
    ],
    packs_sums: false,
    multiplies_unsigned_bytes: true,
};

const RDNA4: Layout = Layout {
    depth: deal(4, 2, 1),
    rows: deal(4, 2, 8),
    instructions: &[
        instruction(F16ToF32, 1, 8),
        instruction(F16ToF16, 1, 8),
        instruction(BF16ToF32, 1, 8),
        instruction(BytesToWords, 1, 8),
    ],
    packs_sums: true,
    ..RDNA3
};

/// MI300's ISA reference, "Matrix Arithmetic Instructions": those of one block of 16x16.
const CDNA3: Layout = Layout {
    depth: deal(4, 4, 1),
    rows: deal(4, 4, 4),
    instructions: &[
        instruction(F16ToF32, 1, 4),
        instruction(BF16ToF32, 1, 4),
        instruction(F32ToF32, 1, 1),
        instruction(BytesToWords, 1, 8),
    ],
    multiplies_unsigned_bytes: false,
    ..RDNA3
};

/// PTX ISA, "Matrix Fragments for mma.m16n8k8" and "for mma.m8n8k16".
const TURING: Layout = Layout {
    lines: deal(2, 8, 1),
    depth: deal(0, 4, 1),
    rows: deal(2, 8, 1),
    columns: deal(0, 4, 2),
    instructions: &[
        instruction(F16ToF32, 2, 2),
        instruction(F16ToF16, 2, 2),
        instruction(BytesToWords, 1, 4),
    ],
    packs_sums: true,
    multiplies_unsigned_bytes: true,
};

/// The same for `m16n8k16` and `m16n8k32`.
const AMPERE: Layout = Layout {
    instructions: &[
        instruction(F16ToF32, 2, 4),
        instruction(F16ToF32, 2, 2),
        instruction(F16ToF16, 2, 4),
        instruction(F16ToF16, 2, 2),
        instruction(BF16ToF32, 2, 4),
        instruction(BF16ToF32, 2, 2),
        instruction(BytesToWords, 2, 8),
        instruction(BytesToWords, 2, 4),
    ],
    ..TURING
};

impl Layout {
    /// The layout for a shader that has these matrices.
    ///
    /// Where a side is too short for its lanes, several of them hold the same element. A shader that
    /// adds up the elements of all lanes would see that, so the unit is given up if that avoids it.
    pub fn choose(target: &ScalarTarget, matrices: &[Declared]) -> Layout {
        let plain = Layout::plain(target.subgroup_size);
        let unit = match target.matrix_unit {
            None => return plain,
            Some(MatrixUnit::Rdna3) => RDNA3,
            Some(MatrixUnit::Rdna4) => RDNA4,
            Some(MatrixUnit::Cdna3) => CDNA3,
            Some(MatrixUnit::Turing) => TURING,
            Some(MatrixUnit::Ampere) => AMPERE,
        };
        let suits = |layout: Layout| matrices.iter().all(|&it| layout.spread(it).fills_lanes);
        if !suits(unit) && suits(plain) {
            plain
        } else {
            unit
        }
    }

    /// With no unit, the lanes form as square a grid as they can, which takes the fewest shuffles.
    fn plain(lanes: u32) -> Layout {
        let shift = lanes.max(1).ilog2().div_ceil(2);
        let down = deal(0, 1 << shift, 1);
        let across = deal(shift, lanes.max(1) >> shift, 1);
        Layout {
            lines: down,
            depth: across,
            rows: down,
            columns: across,
            instructions: &[],
            packs_sums: false,
            multiplies_unsigned_bytes: false,
        }
    }

    /// How a matrix of the type `ty` is held, if it is one.
    pub fn shape(self, module: &Module, ty: Type) -> Option<Shape> {
        Declared::of(module, ty).map(|declared| self.spread(declared))
    }

    pub fn spread(self, declared: Declared) -> Shape {
        let along_depth = |size: u32| Deal {
            run: size / gcd(size, self.depth.lanes),
            ..self.depth
        };
        let (rows, columns, is_by_rows) = match declared.usage {
            CooperativeMatrixUse::MatrixAKHR => (self.lines, along_depth(declared.columns), true),
            CooperativeMatrixUse::MatrixBKHR => (along_depth(declared.rows), self.lines, false),
            _ => (self.rows, self.columns, self.columns.run > self.rows.run),
        };
        let sides = [
            Side::new(declared.rows, rows),
            Side::new(declared.columns, columns),
        ];
        let is_factor = declared.usage != CooperativeMatrixUse::MatrixAccumulatorKHR;
        let is_packed = !self.instructions.is_empty() && (is_factor || self.packs_sums);
        let per_word = (4 / declared.scalar.bytes()).max(1);
        let inner = sides[usize::from(is_by_rows)];
        Shape {
            scalar: declared.scalar,
            rows: sides[0],
            columns: sides[1],
            is_by_rows,
            per_part: if is_packed && inner.count.is_multiple_of(per_word) {
                per_word
            } else {
                1
            },
            fills_lanes: sides[0].lanes == rows.lanes && sides[1].lanes == columns.lanes,
        }
    }
}

pub fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The rows or the columns of one matrix. Those that a lane has are numbered by their *places*.
#[derive(Clone, Copy)]
pub struct Side {
    /// These three are as in a [`Deal`].
    pub shift: u32,
    pub lanes: u32,
    pub run: u32,
    /// The places in each lane.
    pub count: u32,
}

impl Side {
    /// If `deal` does not divide `size`, it is cut down until it does.
    fn new(size: u32, deal: Deal) -> Side {
        let run = gcd(size, deal.run).max(1);
        let lanes = gcd(size / run, deal.lanes);
        Side {
            shift: deal.shift,
            lanes,
            run: if lanes == 1 { size } else { run },
            count: size / lanes,
        }
    }

    pub fn size(self) -> u32 {
        self.count * self.lanes
    }

    /// The row or column at `place` in lane 0.
    pub fn index(self, place: u32) -> u32 {
        place / self.run * self.run * self.lanes + place % self.run
    }

    /// How much further on those of `lane` are.
    pub fn start(self, lane: Term) -> Term {
        let code = lane.code;
        ((lane >> code.word(self.shift)) & code.word(self.lanes - 1)) * code.word(self.run)
    }
}

/// What each lane holds of one matrix: elements in *slots*, which lie in the *parts* of an array.
#[derive(Clone, Copy)]
pub struct Shape {
    pub scalar: Scalar,
    pub rows: Side,
    pub columns: Side,
    /// Whether the slots go through one row before the next, and not through one column.
    pub is_by_rows: bool,
    /// The slots in a part. If there are several, the part is a word, as the unit takes them.
    pub per_part: u32,
    /// Whether neither side had to be dealt out to fewer lanes than the layout has for it.
    pub fills_lanes: bool,
}

impl Shape {
    /// The number of slots, which is the matrix's `length()`.
    pub fn length(self) -> u32 {
        self.rows.count.saturating_mul(self.columns.count)
    }

    pub fn parts(self) -> u32 {
        self.length() / self.per_part
    }

    pub fn element_type(self) -> Type {
        Type::scalar(self.scalar)
    }

    pub fn part_type(self) -> Type {
        if self.per_part == 1 {
            self.element_type()
        } else {
            Type::U32
        }
    }

    /// The side whose place changes less often from slot to slot, and the other. For a factor,
    /// these are its lines and its depth.
    pub fn outer_and_inner(self) -> [Side; 2] {
        if self.is_by_rows {
            [self.rows, self.columns]
        } else {
            [self.columns, self.rows]
        }
    }

    /// The slot at these places, unless one is past its side.
    pub fn slot(self, row: u32, column: u32) -> Option<u32> {
        let slot = if self.is_by_rows {
            row * self.columns.count + column
        } else {
            column * self.rows.count + row
        };
        (row < self.rows.count && column < self.columns.count).then_some(slot)
    }
}
