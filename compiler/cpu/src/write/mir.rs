//! The machine IR: a list of operations that every instruction set has, or nearly.
//!
//! Most registers are written once. A *variable* is written at several places, and stands for a
//! label's parameter or a mask. Control goes only forwards, but for the jumps to the top of a loop,
//! and the instructions of a loop lie together.
//!
//! A scalar register holds a word, extended with zeros, unless an operation says 64 bits. A vector
//! register holds a word for each lane. A condition is a word of ones or of zeros.

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Reg(pub u32);

impl Reg {
    /// The address of the thread's context.
    pub const CONTEXT: Reg = Reg(0);
    /// The address of the running gang's frame.
    pub const FRAME: Reg = Reg(1);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Scalar,
    Vector,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Label(pub u32);

/// An operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Input {
    None,
    Reg(Reg),
    /// It may stand for any scalar but an address's index.
    Immediate(u32),
}

impl Input {
    /// The register of an input that is known to be one, as every vector is.
    pub fn register(self) -> Reg {
        match self {
            Input::Reg(reg) => reg,
            _ => panic!("{self:?} is no register"),
        }
    }
}

/// How two words compare. The first four orders are unsigned.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Condition {
    Equal,
    NotEqual,
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Condition {
    /// The one that holds where this does not.
    pub fn inverse(self) -> Condition {
        use Condition::*;
        match self {
            Equal => NotEqual,
            NotEqual => Equal,
            Below => AboveOrEqual,
            BelowOrEqual => Above,
            Above => BelowOrEqual,
            AboveOrEqual => Below,
            Less => GreaterOrEqual,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
            GreaterOrEqual => Less,
        }
    }

    pub fn holds(self, a: u32, b: u32) -> bool {
        use Condition::*;
        match self {
            Equal => a == b,
            Below => a < b,
            Above => a > b,
            Less => (a as i32) < b as i32,
            Greater => a as i32 > b as i32,
            _ => !self.inverse().holds(a, b),
        }
    }
}

/// An operation on two words, which scalars and vectors both have. A shift's count is below 32, and
/// if it is an immediate, not zero. In a vector operation only that count may be an immediate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Integer {
    Add,
    Subtract,
    Multiply,
    /// The high word of the unsigned product.
    MultiplyHigh,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

impl Integer {
    pub fn commutes(self) -> bool {
        use Integer::*;
        matches!(self, Add | Multiply | MultiplyHigh | And | Or | Xor)
    }

    pub fn is_shift(self) -> bool {
        use Integer::*;
        matches!(self, ShiftLeft | ShiftRight | ShiftRightSigned)
    }
}

/// An operation on a vector of floats, or of half as many doubles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Float {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// If the second is a number and the first is not, this and the next give the second.
    Minimum,
    Maximum,
    /// `a * b + c`, rounded once.
    MultiplyAdd,
    /// `c - a * b`, likewise.
    MultiplySubtract,
    Root,
    Round,
    Floor,
    Ceiling,
    Truncate,
    /// These three are false of a NaN.
    Equal,
    Less,
    LessOrEqual,
}

/// An operation from vectors to a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Vector {
    Integer(Integer),
    Single(Float),
    Double(Float),
    /// `!a & b`.
    AndNot,
    SignedMinimum,
    SignedMaximum,
    UnsignedMinimum,
    UnsignedMaximum,
    Equal,
    /// Of signed words.
    Greater,
    /// \[condition, yes, no\]
    Select,
    /// Each lane takes the word of the lane whose number differs in this one bit.
    SwapLanes(u8),
    /// To a float, from a signed word.
    FromInteger,
    /// To a signed word, towards zero. Out of range, it gives what the instruction set does.
    ToInteger,
    /// To a float, from the `f16` in a word whose high half is zero.
    FromHalf,
    ToHalf,
    /// In each *quad* of four lanes, the first two words of both inputs in turn. Of low words and
    /// high words, that makes half of the lanes into doubles.
    ZipFirst,
    ZipSecond,
    /// \[first doubles, second doubles\] The low word of each lane.
    UnzipLow,
    UnzipHigh,
    /// The floats in those same lanes, as doubles.
    WidenFirst,
    WidenSecond,
    /// \[first doubles, second doubles\] As floats.
    Narrow,
}

/// The bytes that a scalar access moves.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    Byte,
    Half,
    Word,
    Double,
}

impl Width {
    /// That of `bytes`, which is 1, 2, 4 or 8.
    pub fn of(bytes: u32) -> Width {
        [Width::Byte, Width::Half, Width::Word, Width::Double][bytes.ilog2() as usize]
    }
}

/// An operation. An access has a displacement, and its first inputs are a base of 64 bits and
/// perhaps an index in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// Of either class, and all 64 bits of a scalar.
    Move,
    Scalar(Integer),
    /// The condition between two words.
    Set(Condition),
    /// Of a word; 32 if it is zero.
    TrailingZeros,
    /// \[64 bits, word\] Their sum.
    Offset,
    /// \[low, high\] 64 bits.
    Join,
    /// The high word of 64 bits.
    High,
    Vector(Vector),
    /// A scalar in every lane.
    Splat,
    FirstLane,
    /// A bit for each lane of a condition.
    LaneBits,

    /// The word or the vector at this place in the context, which never changes. If the result gets
    /// no register, it is read from there at each use.
    Fetch(u32),
    Load(Width, u32),
    /// A word into every lane.
    LoadSplat(u32),
    LoadVector(u32),
    /// \[base, index, vector\] Four words into this quad of a vector. The first needs no vector, and
    /// spoils the others.
    LoadQuad(u8, u32),
    /// \[base, vector of indices in words, each below 2³⁰\]
    Gather(u32),
    /// \[base, index, value\]
    Store(Width, u32),
    StoreVector(u32),
    StoreQuad(u8, u32),
    /// \[expected, address, new\] Gives what was there. It and the next are atomic and relaxed.
    CompareExchange(Width),
    /// \[addend, address\]
    FetchAdd(Width),
    /// Acquires and releases.
    Fence,

    Label(Label),
    Jump(Label),
    /// \[a, b\] Jumps if the condition holds.
    Branch(Condition, Label),
    /// \[a, b\] Returns this status if the condition holds.
    Fault(Condition, u32),
    /// Returns zero.
    Return,

    /// These two enclose a loop. Like the rest below, they are no code.
    LoopStart,
    LoopEnd,
    /// These two enclose code that seldom runs. Only jumps enter and leave it.
    ColdStart,
    ColdEnd,
    /// What is first written after this belongs to one gang.
    GangStart,
    /// Other gangs run here, and use every register but those that all gangs share.
    Suspend,
}

impl Op {
    /// Whether it must run even if nothing reads its result.
    pub fn is_atomic(self) -> bool {
        matches!(self, Op::CompareExchange(_) | Op::FetchAdd(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub result: Option<Reg>,
    pub inputs: [Input; 3],
}

impl Inst {
    /// Calls `visit` on each register that it reads.
    #[inline(always)]
    pub fn each_read(&self, mut visit: impl FnMut(Reg)) {
        let mut at = 0;
        while at < 3 {
            if let Input::Reg(reg) = self.inputs[at] {
                visit(reg);
            }
            at += 1;
        }
    }
}

/// A whole kernel.
pub struct Program {
    pub insts: Vec<Inst>,
    /// By register.
    pub classes: Vec<Class>,
    pub labels: u32,
    /// The words of the constant vectors.
    pub constants: Vec<u32>,
}
