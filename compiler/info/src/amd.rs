//! What differs between AMD's chips, other than opcodes and encodings.
//!
//! Each generation has a record of what is usual in it. A row of the [table of
//! targets](crate::Target) starts from one of those, and lists how its chip departs from it. The
//! back end asks for a feature by name, and matches on the generation only for encodings, hazards
//! and the like, which no chip of a generation does in its own way. It never asks for a product.

/// A family of chips with one encoding of instructions. Match on it with no `_` arm, so that a new
/// one makes the compiler list all that must be decided for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Generation {
    /// Vega.
    Gfx9,
    /// RDNA 2.
    Gfx10_3,
    /// RDNA 3.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// CDNA 3, which grew out of Vega.
    Gfx9_4,
}

/// The dot products of four bytes that are one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DotProducts {
    /// None.
    None,
    /// Those whose operands are both signed or both unsigned.
    SameSign,
    /// Those of mixed signs too.
    All,
}

/// The instructions that multiply matrices.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MatrixUnit {
    /// None.
    None,
    /// WMMA, for which both halves of a wave hold the whole of each factor.
    RepeatedWmma,
    /// WMMA, with each element in one lane.
    Wmma,
    /// MFMA.
    Mfma,
}

/// One chip, or what a generic target may assume of several.
#[derive(Debug)]
pub struct Features {
    /// Its family.
    pub generation: Generation,
    /// `e_flags` of its code objects (LLVM, "User Guide for AMDGPU Backend", "ELF Code Object").
    pub elf_flags: u32,
    /// For a generic target, the chips that load its code (the same guide, "AMDGPU Generic
    /// Processors"). Otherwise empty.
    pub generic_for: &'static [&'static str],

    /// The lanes in a wave of a kernel.
    pub compute_wave_size: u32,
    /// The SIMDs of a compute unit, which a workgroup's waves must fit into all at once.
    pub simds: u32,
    /// The most waves that a SIMD holds.
    pub most_waves: u32,
    /// The VGPRs in a SIMD, for waves of 64. Waves of 32 have twice as many.
    pub vgpr_file: u32,
    /// How many of those are handed out at a time.
    pub vgpr_granule: u32,
    /// Whether a run of VGPRs must start at an even one.
    pub aligns_vgprs: bool,
    /// Whether a wave's VGPRs are divided between general ones and those of the matrix unit.
    pub has_accumulators: bool,
    /// The general SGPRs that an instruction can name. VCC is not among them.
    pub sgprs: u32,
    /// The SGPRs in a SIMD, if its waves must share them.
    pub sgpr_file: Option<u32>,
    /// The SGPRs that a wave takes besides: VCC, and perhaps FLAT_SCRATCH and XNACK_MASK.
    pub reserved_sgprs: u32,
    /// How many bytes of LDS are handed out at a time.
    pub lds_granule: u32,
    /// Whether two compute units form a workgroup processor.
    pub has_workgroup_processors: bool,
    /// The bytes in a line of the instruction cache, if lines are fetched ahead.
    pub prefetch_line: Option<usize>,

    /// How many different SGPRs and literals a vector instruction can read. A 64-bit shift can read
    /// only one.
    pub constant_bus_limit: usize,
    /// Whether a vector instruction in its 64-bit encoding can take a literal.
    pub has_long_literals: bool,
    /// Whether it has a register that reads as zero and drops what is written.
    pub has_null_register: bool,
    /// Whether it has `v_mad_f32`, which rounds twice and flushes denormals.
    pub has_mad_f32: bool,
    /// Whether `v_fma` has the 32-bit forms `v_fmac`, `v_fmaak` and `v_fmamk`.
    pub has_short_fma: bool,
    /// Whether it has `v_fma_mix_f32`.
    pub has_mixed_fma: bool,
    /// Which it has.
    pub dot_products: DotProducts,
    /// Which it has.
    pub matrix_unit: MatrixUnit,
    /// Whether an operand can be a byte or half of its register (SDWA).
    pub has_sdwa: bool,
    /// Whether DPP has `row_share`, `row_xmask` and `fi`, in place of the controls that cross rows.
    pub has_dpp16: bool,
    /// Whether `ds_bpermute_b32` crosses between the halves of a wave of 64.
    pub permutes_whole_wave64: bool,
    /// Whether `v_sin` and `v_cos` give nothing useful beyond 256 turns.
    pub has_narrow_sine: bool,
    /// Whether `v_mad_u64_u32` goes wrong if its result overlaps a source.
    pub has_wide_mad_bug: bool,

    /// Whether stores have a counter of their own, and are not among the loads in `vmcnt`.
    pub has_store_counter: bool,
    /// Whether each counter has its own instruction to wait with, and scalar loads their own
    /// counter.
    pub has_split_waits: bool,
    /// Whether vector loads write their registers in the order in which they were issued.
    pub writes_loads_in_order: bool,
    /// Whether `s_getpc_b64` gives 48 bits without their sign.
    pub zero_extends_pc: bool,
    /// The largest value of `lgkmcnt`.
    pub most_lgkm: u8,
    /// The size of the offsets that global and scratch accesses can hold, in either direction.
    pub flat_reach: i32,
    /// The fewest and the most registers that give the address of a scratch access.
    pub scratch_registers: [u8; 2],
    /// Whether the hardware points a wave at its private memory, so that no prologue need.
    pub has_architected_scratch: bool,
    /// Whether that pointer, FLAT_SCRATCH, is a pair of SGPRs, and not of hardware registers.
    pub has_flat_scratch_in_sgprs: bool,
    /// Whether an access to a buffer or an image has three words. It then takes no constant as its
    /// scalar offset, and only a sampler can be given `unorm`.
    pub has_long_descriptor_accesses: bool,
    /// The first bit, in an image descriptor's fourth word, of the logarithm of its samples.
    pub samples_bit: u32,
    /// Whether an image of one dimension is stored as a row of one with two.
    pub stores_1d_as_2d: bool,

    /// Whether a kernel's three local ids arrive in 10 bits each of v0, and not in v0 to v2.
    pub packs_local_ids: bool,
    /// Whether the workgroup's id arrives in TTMP9 and TTMP7, and not after the user SGPRs.
    pub has_architected_ids: bool,
    /// Whether it has instructions for images, interpolation and exports. If not, it runs only kernels.
    pub takes_graphics: bool,
    /// Whether a wave of 32 is set up wrongly if it asks for fewer than 16 initial SGPRs.
    pub needs_16_initial_sgprs: bool,
    /// Whether a vertex shader must be an NGG shader, which also exports its primitives.
    pub needs_ngg: bool,
    /// Whether exports have the parameter and null targets, and the `vm` and `compr` bits.
    /// Otherwise parameters go through the attribute ring, and two sources of a blend have targets
    /// of their own.
    pub has_legacy_exports: bool,
}

// These belong to no chip, so each row sets `elf_flags`.

pub(crate) const GFX9: Features = Features {
    generation: Generation::Gfx9,
    elf_flags: 0,
    generic_for: &[],

    compute_wave_size: 64,
    simds: 4,
    most_waves: 10,
    vgpr_file: 256,
    vgpr_granule: 4,
    aligns_vgprs: false,
    has_accumulators: false,
    sgprs: 102,
    sgpr_file: Some(800),
    reserved_sgprs: 6,
    lds_granule: 512,
    has_workgroup_processors: false,
    prefetch_line: None,

    constant_bus_limit: 1,
    has_long_literals: false,
    has_null_register: false,
    has_mad_f32: true,
    has_short_fma: false,
    has_mixed_fma: false,
    dot_products: DotProducts::None,
    matrix_unit: MatrixUnit::None,
    has_sdwa: true,
    has_dpp16: false,
    permutes_whole_wave64: true,
    has_narrow_sine: true,
    has_wide_mad_bug: false,

    has_store_counter: false,
    has_split_waits: false,
    writes_loads_in_order: true,
    zero_extends_pc: false,
    most_lgkm: 15,
    flat_reach: 4096,
    scratch_registers: [1, 1],
    has_architected_scratch: false,
    has_flat_scratch_in_sgprs: true,
    has_long_descriptor_accesses: false,
    samples_bit: 16,
    stores_1d_as_2d: true,

    packs_local_ids: false,
    has_architected_ids: false,
    takes_graphics: true,
    needs_16_initial_sgprs: false,
    needs_ngg: false,
    has_legacy_exports: true,
};

pub(crate) const GFX9_4: Features = Features {
    generation: Generation::Gfx9_4,

    most_waves: 8,
    vgpr_file: 512,
    vgpr_granule: 8,
    aligns_vgprs: true,
    has_accumulators: true,

    has_mad_f32: false,
    has_short_fma: true,
    has_mixed_fma: true,
    dot_products: DotProducts::SameSign,
    matrix_unit: MatrixUnit::Mfma,

    scratch_registers: [0, 2],
    has_architected_scratch: true,

    packs_local_ids: true,
    takes_graphics: false,
    ..GFX9
};

pub(crate) const GFX10_3: Features = Features {
    generation: Generation::Gfx10_3,

    compute_wave_size: 32,
    simds: 2,
    most_waves: 16,
    vgpr_file: 512,
    vgpr_granule: 8,
    sgprs: 106,
    sgpr_file: None,
    reserved_sgprs: 2,
    lds_granule: 1024,
    has_workgroup_processors: true,
    prefetch_line: Some(64),

    constant_bus_limit: 2,
    has_long_literals: true,
    has_null_register: true,
    has_mad_f32: false,
    has_short_fma: true,
    has_mixed_fma: true,
    dot_products: DotProducts::SameSign,
    has_dpp16: true,
    permutes_whole_wave64: false,
    has_narrow_sine: false,

    has_store_counter: true,
    most_lgkm: 63,
    flat_reach: 2048,
    scratch_registers: [0, 1],
    has_flat_scratch_in_sgprs: false,
    stores_1d_as_2d: false,
    ..GFX9
};

pub(crate) const GFX11: Features = Features {
    generation: Generation::Gfx11,
    prefetch_line: Some(128),

    dot_products: DotProducts::All,
    matrix_unit: MatrixUnit::RepeatedWmma,
    has_sdwa: false,

    flat_reach: 4096,
    scratch_registers: [0, 2],
    has_architected_scratch: true,

    packs_local_ids: true,
    needs_ngg: true,
    has_legacy_exports: false,
    ..GFX10_3
};

pub(crate) const GFX12: Features = Features {
    generation: Generation::Gfx12,
    vgpr_file: 768,
    vgpr_granule: 12,

    matrix_unit: MatrixUnit::Wmma,

    has_split_waits: true,
    writes_loads_in_order: false,
    zero_extends_pc: true,
    flat_reach: 1 << 23,
    has_long_descriptor_accesses: true,
    samples_bit: 15,

    has_architected_ids: true,
    ..GFX11
};
