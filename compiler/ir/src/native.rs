//! The IR as the scalar pipeline leaves it: all that a native back end can meet. Names in *italics*
//! are the switches of the passes' `ScalarTarget`.
//!
//! **Code.** There is one function, with no calls, and with every construct and exit of
//! [`control`](crate::control). Constants are `Constant` and `Undef`.
//!
//! **Types.** `bool`, `u32`, `u64`, `f16`, `f32` and `f64`. Only operations know signs, and 8- and
//! 16-bit integers live in a `u32`. Label parameters are scalars. A vector is the result of an
//! intrinsic, a generic instruction or a `Bitcast`; or a `Construct` of scalars that one of those
//! takes. Only those and `Extract` take one.
//!
//! | Of | Operations |
//! | --- | --- |
//! | Every type | `Select` |
//! | `bool` | `LogicalNot`, `LogicalAnd`, `LogicalOr`, `LogicalEqual`, `LogicalNotEqual` |
//! | `u32`, `u64` | `IAdd`, `ISub`, `SNegate`, and the three shifts, by a `u32` that should wrap at the width |
//! | `u32`; `u64` with *`wide_integers`* | `IMul`, `UMulHigh`, `SMulHigh`, `SAbs`, `Not`, the three `Bitwise`, the four minima and maxima, `SClamp` between constants, the ten comparisons |
//! | The same, with *`divides_integers`* | `UDiv`, `UMod`, `SDiv`, `SRem` |
//! | `u32` | `BitCount`, `BitReverse`, `FindILsb`, `FindUMsb`; `BitFieldUExtract` and `BitFieldSExtract`, whose result is not used if the count is 32; with *`dot_products`*, `UDot4`, `SDot4`, `SUDot4` |
//! | `f16`, `f32`, `f64` | `FAdd`, `FSub`, `FMul`, `Fma`, `FNegate`, `FAbs`, `FMin` and `FMax` (a NaN loses), the ten comparisons |
//! | `f32`, `f64` | `Floor`, `Ceil`, `Trunc`, `RoundEven`; `FDiv` of the constant 1, and `InverseSqrt`, both to 1 ULP in `f32` and 22 bits in `f64`; with *`divides_floats`*, any `FDiv`, and an `f64` `Sqrt`, all to full precision in `f64` |
//! | `f32` | `Fract`, `Sqrt`, `Exp2`, `Log2`; `FClamp` between constants; `Sin` and `Cos`, or with *`angles_in_turns`*, `SinTurns` and `CosTurns` |
//! | Conversions | `FConvert` between `f32` and another; the four `Convert`s between `f32` or `f64` and `u32`; with *`wide_integers`* those with `u64` too, and `UConvert` and `SConvert` |
//! | Bits | `Bitcast` between `u32` and `f32`, and among `u64`, `f64` and `u32x2`; `HalfToBits`, `HalfFromBits` |
//! | Two `f16` in a `u32`, with *`pairs_halves`* | `PackHalves`, `PairAdd`, `PairSub`, `PairMul`, `PairMin`, `PairMax`, `PairFma` |
//!
//! **Memory.** [`Intrinsic::Load`], `Store` and `Atomic`, each at an [`Address`]; and the generic
//! `ControlBarrier` and `MemoryBarrier`, with SPIR-V's three or two constants. [`Storage`] says how
//! much memory the shader needs. With *`checks_bounds`* there is `CheckIndex`, and no access is
//! clamped.
//!
//! **Subgroups.** `Ballot`, `ReadFirst`, `ReadLane`, `Shuffle` and `ShuffleXor`, all of which leave
//! inactive lanes alone. With a *`matrix_unit`*, `MatrixProduct` and `MatrixRest`.
//!
//! **Built-in variables** are `LoadBuiltIn` and its two kin. A kernel reads only
//! `LocalInvocationId`, `WorkgroupId` and `SubgroupLocalInvocationId`, and its subgroups are runs
//! of consecutive local indices.
//!
//! **The rest** is as it was, but for the types of its operands and results: `LoadInput` and its
//! kin, images with the variables and loads of their handles, derivatives, interpolation, and
//! whatever else a back end may have to refuse.

use crate::{Alu, Effects, Intrinsic, Memory, Module, Op, Value};

/// The memory that a shader needs beside its arguments. Each kind starts at an address aligned
/// to 16.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Storage {
    /// The bytes of [`Space::Shared`].
    pub shared: u32,
    /// The bytes of [`Space::Scratch`], for each invocation.
    pub scratch: u32,
    /// The contents of [`Space::Table`].
    pub table: Vec<u8>,
}

/// Where an [`Address`] points.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Space {
    /// A kernel's [`Arguments`](crate::artifact::Arguments). In any other stage, the push
    /// constants.
    Argument,
    /// Device memory. The base is a `u64`. A kernel's buffers must be aligned to 16.
    Global,
    /// A buffer of a stage that is not a kernel. The base is an [`Intrinsic::BufferDescriptor`].
    Buffer,
    /// What a workgroup shares. Here alone, the offset plus the constant may wrap at 32 bits.
    Shared,
    /// An invocation's own arrays.
    Scratch,
    /// Constants that are indexed at run time.
    Table,
}

bit_set! {
    /// What is known of one access.
    pub Hints(u32) {
        /// Nothing writes the memory while the shader runs.
        READ_ONLY = 0,
        /// Nothing has written the memory before this load, though something may after it.
        UNWRITTEN = 1,
        /// It must reach memory that the whole device sees, each time that it runs.
        COHERENT = 2,
        /// It is coherent, and must happen exactly as written.
        VOLATILE = 3,
        /// The data is unlikely to be used again soon.
        NONTEMPORAL = 4,
        /// The base is a multiple of 16, as all but a buffer reference are.
        ALIGNED_BASE = 5,
    }
}

/// The first operands of an access: \[#space, #size, #alignment, #hints, #constant, base, offset\].
/// It reaches the bytes at `base + offset + constant`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address {
    /// The kind of memory.
    pub space: Space,
    /// The bytes that it moves: 1, 2, 4, 8, 12 or 16.
    pub size: u32,
    /// A power of two, up to 16, that divides the whole address. It is at least the size, or
    /// else 4.
    pub alignment: u32,
    /// What is known of the access.
    pub hints: Hints,
    /// Bytes past the offset: less than 2³¹.
    pub constant: u32,
    /// Where a `Global` or `Buffer` address starts. In any other space, the constant zero.
    pub base: Value,
    /// Bytes past the base, as a `u32` that is not signed. If it is a constant, it is zero.
    pub offset: Value,
}

impl Address {
    /// How many operands it takes. An access's other operands follow.
    pub const OPERANDS: usize = 7;

    /// The address of `value`, if that is a `Load`, `Store` or `Atomic`.
    pub fn of(module: &Module, value: Value) -> Option<Address> {
        use Space::*;
        let (Intrinsic::Load | Intrinsic::Store | Intrinsic::Atomic) =
            Intrinsic::of(module, value)?
        else {
            return None;
        };
        let word = |at| module.literal_operand(value, at);
        module.operands(value).get(Address::OPERANDS - 1)?;
        Some(Address {
            space: *[Argument, Global, Buffer, Shared, Scratch, Table].get(word(0)? as usize)?,
            size: word(1)?,
            alignment: word(2)?,
            hints: Hints(word(3)?),
            constant: word(4)?,
            base: module.operand(value, 5),
            offset: module.operand(value, 6),
        })
    }

    /// The operands that spell it.
    pub fn operands(self, module: &mut Module) -> Vec<Value> {
        let words = [
            self.space as u32,
            self.size,
            self.alignment,
            self.hints.0,
            self.constant,
        ];
        words
            .into_iter()
            .map(|word| module.literal(word))
            .chain([self.base, self.offset])
            .collect()
    }

    /// The kind of memory that it may change, or see changed.
    pub fn memory(self) -> Memory {
        match self.space {
            _ if self.hints.has(Hints::READ_ONLY) => Memory::NONE,
            Space::Argument | Space::Table => Memory::NONE,
            Space::Global | Space::Buffer => Memory::BUFFER,
            Space::Shared => Memory::SHARED,
            Space::Scratch => Memory::LOCAL,
        }
    }
}

/// What an [`Intrinsic::Atomic`] does to a `u32` or `u64`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "SPIR-V's own names")]
pub enum Atomic {
    IAdd,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
    /// On an `f32` or `f64`, and only with *`adds_floats_atomically`*.
    FAdd,
}

impl Atomic {
    /// The operation of `value`, which is an [`Intrinsic::Atomic`].
    pub fn of(module: &Module, value: Value) -> Option<Atomic> {
        use Atomic::*;
        let all = [
            IAdd,
            SMin,
            UMin,
            SMax,
            UMax,
            And,
            Or,
            Xor,
            Exchange,
            CompareExchange,
            FAdd,
        ];
        all.get(module.literal_operand(value, Address::OPERANDS)? as usize)
            .copied()
    }
}

/// The elements of the factors and of the sums of a [`MatrixProduct`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "the names are the types")]
pub enum Elements {
    F16ToF32,
    F16ToF16,
    BF16ToF32,
    F32ToF32,
    BytesToWords,
}

/// The operands of an [`Intrinsic::MatrixProduct`]: \[#elements, #signs, #count of A, #count of
/// B\], and then the registers of A, B and C, one scalar each and in the hardware's order. Their
/// numbers tell a unit's instructions apart.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct MatrixProduct {
    /// What it multiplies and adds.
    pub elements: Elements,
    /// Whether the bytes of A, and those of B, are signed.
    pub is_signed: [bool; 2],
    /// The words of the left factor.
    pub a: Vec<Value>,
    /// The words of the right factor.
    pub b: Vec<Value>,
    /// What is added. Where a register holds two sums, it is a `u32`.
    pub c: Vec<Value>,
}

impl MatrixProduct {
    /// The operands of `value`, which is an [`Intrinsic::MatrixProduct`].
    pub fn of(module: &Module, value: Value) -> Option<MatrixProduct> {
        use Elements::*;
        let word = |at| module.literal_operand(value, at).map(|word| word as usize);
        let signs = word(1)?;
        let registers = module.operands(value).get(4..)?;
        let (a, rest) = registers.split_at_checked(word(2)?)?;
        let (b, c) = rest.split_at_checked(word(3)?)?;
        Some(MatrixProduct {
            elements: *[F16ToF32, F16ToF16, BF16ToF32, F32ToF32, BytesToWords].get(word(0)?)?,
            is_signed: [signs & 1 != 0, signs & 2 != 0],
            a: a.to_vec(),
            b: b.to_vec(),
            c: c.to_vec(),
        })
    }

    /// The operands that spell it.
    pub fn operands(&self, module: &mut Module) -> Vec<Value> {
        let words = [
            self.elements as u32,
            u32::from(self.is_signed[0]) | u32::from(self.is_signed[1]) << 1,
            self.a.len() as u32,
            self.b.len() as u32,
        ];
        let literals = words.map(|word| module.literal(word));
        [&literals[..], &self.a, &self.b, &self.c].concat()
    }
}

impl Module {
    /// The word of an operand of `value`, if there is a literal at that place.
    pub fn literal_operand(&self, value: Value, index: usize) -> Option<u32> {
        match self[*self.operands(value).get(index)?].op {
            Op::Literal(word) => Some(word),
            _ => None,
        }
    }

    /// The word that `value` moves by 16 bits, if it is such a `shift`.
    pub fn shifted_by_half(&self, value: Value, shift: Alu) -> Option<Value> {
        let operand = |at| self.resolve(self.operand(value, at));
        (self[value].op == Op::Alu(shift) && self.constant_bits(operand(1)) == Some(16))
            .then(|| operand(0))
    }

    pub(crate) fn intrinsic_effects(&self, value: Value, intrinsic: Intrinsic) -> Effects {
        use Intrinsic::*;
        match (intrinsic, Address::of(self, value)) {
            (LoadInput | BufferDescriptor | BufferSize, _) => Effects::GUARDED,
            (LoadOutput | LoadBuiltInOutput, _) => Effects::GUARDED.reading(Memory::OUTPUT),
            (StoreOutput | StoreBuiltIn, _) => Effects {
                writes: Memory::OUTPUT,
                ..Effects::FRESH
            },
            (LoadBuiltIn, _)
                if self.literal_operand(value, 0)
                    == Some(crate::spv::BuiltIn::HelperInvocation.0) =>
            {
                Effects::GUARDED.reading(Memory::INPUT)
            }
            (Load | Store, Some(at)) if at.hints.has(Hints::COHERENT) => {
                Effects::ordered(at.memory(), at.memory())
            }
            (Load, Some(at)) if at.space == Space::Argument && self.is_constant(at.offset) => {
                Effects::PURE
            }
            (Load, Some(at)) => Effects::GUARDED.reading(at.memory()),
            (Store, Some(at)) => Effects {
                writes: at.memory(),
                ..Effects::FRESH
            },
            (Atomic, Some(at)) => Effects::ordered(at.memory(), at.memory()),
            (Load | Store | Atomic, None) => Effects::UNKNOWN,
            (Ballot | ReadFirst | ReadLane | Shuffle | ShuffleXor | MatrixProduct, _) => {
                Effects::COLLECTIVE
            }
            // It must stay, but no access need keep its order with it.
            (CheckIndex, _) => Effects {
                writes: Memory::OTHER,
                ..Effects::FRESH
            },
            _ => Effects::PURE,
        }
    }
}
