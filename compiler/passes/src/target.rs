//! What a scalar back end asks of the lowering passes.

/// The choices that differ between scalar targets.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct ScalarTarget {
    /// How `mix` is computed.
    pub flrp: Flrp,
    /// Whether label parameters become registers.
    pub registers: bool,

    /// The invocations in a subgroup: 32 or 64. With zero, a shader that needs to know is refused.
    pub subgroup_size: u32,
    /// Whether it has every operation on 64-bit integers, and not just sums and shifts.
    pub wide_integers: bool,
    /// Whether it divides integers. Division by a constant becomes multiplication either way.
    pub divides_integers: bool,
    /// Whether it divides floats, and takes exact roots of doubles. If not, it estimates
    /// reciprocals.
    pub divides_floats: bool,
    /// Whether its sine and cosine take whole turns, and not radians.
    pub angles_in_turns: bool,
    /// Which dot products of four bytes it has.
    pub dot_products: DotProducts,
    /// What multiplies its cooperative matrices.
    pub matrix_unit: Option<MatrixUnit>,
    /// Whether it adds floats atomically. If not, a loop compares and exchanges.
    pub adds_floats_atomically: bool,
    /// Whether a product and a sum become one `Fma`, unless they are precise or invariant.
    pub fuses: bool,
    /// Whether it reports an index or an access that is out of bounds. If not, a kernel's accesses
    /// are clamped to their buffers.
    pub checks_bounds: bool,
    /// The most components in an array that stays in registers, though it is indexed at run time.
    pub indexed_registers: u32,
    /// Whether its hardware keeps an access inside the workgroup's shared memory.
    pub checks_shared: bool,
    /// Whether it has arithmetic on two `f16`s in one word. Their products and sums then fuse too.
    pub pairs_halves: bool,
    /// What bounds the moving of code out of loops. With `None`, that is left to a later compiler.
    pub registers_for_loops: Option<Registers>,
}

/// A target's registers, in words.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Registers {
    /// Those that an invocation can have while the most invocations run at once.
    pub free: u32,
    /// Those that the invocations of a workgroup must share.
    pub of_workgroup: u32,
}

/// The dot products of four bytes that a target has.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum DotProducts {
    /// None.
    #[default]
    None,
    /// Those whose operands are both signed, or both not.
    SameSign,
    /// Those of mixed signs too.
    All,
}

/// The hardware that multiplies matrices. Each has its own instructions, and its own way to spread
/// a matrix over a subgroup.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MatrixUnit {
    /// WMMA, in waves of 32 whose halves both hold the whole of each factor.
    Rdna3,
    /// WMMA, in waves of 32.
    Rdna4,
    /// MFMA, in waves of 64.
    Cdna3,
    /// The `mma.sync` of sm_75.
    Turing,
    /// The `mma.sync` of sm_80 and later.
    Ampere,
}

/// The form of `mix(x, y, a)`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Flrp {
    /// `x * (1 - a) + y * a`, as GLSL defines it. What is precise or invariant always takes this
    /// form.
    #[default]
    Strict,
    /// `fma(y, a, fma(-x, a, x))`, which is still exact at both ends.
    TwoFmas,
    /// `fma(y - x, a, x)`, which may miss `y` when `a` is 1.
    OneFma,
}
