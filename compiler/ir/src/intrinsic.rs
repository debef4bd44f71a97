//! Operations that exist only on the way to a native back end. Each is an [`Op::Extended`] of the
//! set [`Intrinsic::SET`].
//!
//! [`native`](crate::native) says which of them a back end meets. An operand written `#name` is a
//! literal.

use crate::{Module, Op, Value};

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// An operation that SPIR-V lacks. Each variant's documentation lists its operands in
        /// brackets.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Intrinsic { $($(#[$doc])* $name,)* }

        impl Intrinsic {
            /// Every one, in the order of their numbers.
            pub const ALL: &[Intrinsic] = &[$(Intrinsic::$name,)*];
        }
    };
}

intrinsics! {
    /// \[#base, #component, offset, vertex\] A scalar or vector of a stage's inputs. `base` is the
    /// variable's first slot, `offset` an unsigned 32-bit number of slots past it, `component` a
    /// number of components into that slot, and `vertex` an index, which is zero where the variable
    /// has no such dimension.
    LoadInput,
    /// \[#base, #component, offset, vertex\] The same of its outputs.
    LoadOutput,
    /// \[#base, #component, offset, vertex, value\]
    StoreOutput,
    /// \[#built-in, #index\] One component of a built-in input, or one element of it.
    LoadBuiltIn,
    /// \[#built-in, #index\] The same of a built-in output.
    LoadBuiltInOutput,
    /// \[#built-in, #index, value\]
    StoreBuiltIn,

    /// \[[an address](crate::native::Address)\] One to four words, or a byte or two extended with
    /// zeros.
    Load,
    /// \[an address, value\] One to four words, or the low byte or two of one.
    Store,
    /// \[an address, #[operation](crate::native::Atomic), value, and for a compare-and-exchange the
    /// value expected\] Gives what was there. It is relaxed, and seen by the whole device.
    Atomic,
    /// \[#set, #binding, element\] A buffer's descriptor, as four words. It may be `NON_UNIFORM`.
    BufferDescriptor,
    /// \[descriptor\] The bytes in a buffer.
    BufferSize,

    /// \[a, b\] The high half of the unsigned product.
    UMulHigh,
    /// \[a, b\] The high half of the signed product.
    SMulHigh,
    /// \[a, b, sum\] The sum plus the dot product of the unsigned bytes of two words. It wraps.
    UDot4,
    /// \[a, b, sum\] The same of signed bytes.
    SDot4,
    /// \[a, b, sum\] The same where only the bytes of `a` are signed.
    SUDot4,
    /// \[`f16`\] Its bits, as a word whose high half is zero.
    HalfToBits,
    /// \[word\] The `f16` in its low half.
    HalfFromBits,
    /// \[low, high\] The word that holds these two `f16`s: a *pair*.
    PackHalves,
    /// \[a, b\] The sums of the low halves and of the high halves of two pairs.
    PairAdd,
    /// \[a, b\] Their differences.
    PairSub,
    /// \[a, b\] Their products.
    PairMul,
    /// \[a, b\] Their minima.
    PairMin,
    /// \[a, b\] Their maxima.
    PairMax,
    /// \[a, b, c\] The `Fma` of each half of three pairs.
    PairFma,
    /// \[x\] The sine of 2πx, for any x.
    SinTurns,
    /// \[x\] The cosine of 2πx.
    CosTurns,

    /// \[condition\] A bit for each active lane in which it holds: a `u64` in a subgroup of 64, or
    /// else a `u32`.
    Ballot,
    /// \[word\] Its value in the lowest active lane.
    ReadFirst,
    /// \[word, lane\] Its value in an active lane, which is the same for all active lanes.
    ReadLane,
    /// \[word, lane\] Its value in any lane. Undefined, but harmless, if that is inactive or does
    /// not exist.
    Shuffle,
    /// \[word, #mask\] The same, in the lane whose number differs by the mask, which is less than
    /// the subgroup's size.
    ShuffleXor,

    /// \[[a product](crate::native::MatrixProduct)\] One instruction of the matrix unit, for which
    /// the whole subgroup is active. Gives the first four registers of its sums, or all if there
    /// are fewer.
    MatrixProduct,
    /// \[a `MatrixProduct` with eight registers of sums\] The last four.
    MatrixRest,
    /// \[word, #length\] Ends the dispatch with a fault unless the word is below the length.
    CheckIndex,
}

impl Intrinsic {
    /// The name of their set, which no SPIR-V module imports.
    pub const SET: &str = "shaderkiln";

    /// The one with this number in the set.
    pub fn from_number(number: u32) -> Option<Intrinsic> {
        Intrinsic::ALL.get(number as usize).copied()
    }

    /// The operation that spells it in `module`.
    pub fn op(self, module: &mut Module) -> Op {
        Op::Extended {
            set: module.intern_string(Intrinsic::SET),
            number: self as u32,
        }
    }

    /// The one that `value` is, if any.
    pub fn of(module: &Module, value: Value) -> Option<Intrinsic> {
        match module[value].op {
            Op::Extended { set, number } if module[set] == Intrinsic::SET => {
                Intrinsic::from_number(number)
            }
            _ => None,
        }
    }
}
