//! How GFX12's opcodes differ from GFX11's, which are in the [table](super::table). The tests check
//! each against LLVM's assembler.

use super::Format;
use super::Opcode::{self, *};
use super::opcode::NO;

/// The number of an opcode on GFX12, given that on GFX11.
pub(super) fn number(opcode: Opcode, on_gfx11: u16) -> u16 {
    renumbered(opcode).unwrap_or(on_gfx11)
}

fn renumbered(opcode: Opcode) -> Option<u16> {
    Some(match opcode {
        buffer_gl0_inv | buffer_gl1_inv => NO,
        s_barrier | s_waitcnt_vscnt | s_set_inst_prefetch_distance => NO,
        s_cmpk_eq_i32 | s_cmpk_lg_i32 | s_cmpk_gt_i32 | s_cmpk_ge_i32 | s_cmpk_lt_i32
        | s_cmpk_le_i32 | s_cmpk_eq_u32 | s_cmpk_lg_u32 | s_cmpk_gt_u32 | s_cmpk_ge_u32
        | s_cmpk_lt_u32 | s_cmpk_le_u32 => NO,

        s_barrier_signal => 78,
        s_barrier_wait => 20,
        s_wait_loadcnt => 64,
        s_wait_storecnt => 65,
        s_wait_samplecnt => 66,
        s_wait_expcnt => 68,
        s_wait_dscnt => 70,
        s_wait_kmcnt => 71,
        s_wait_loadcnt_dscnt => 72,
        s_wait_storecnt_dscnt => 73,
        global_inv => 43,
        global_wb => 44,

        s_buffer_load_b32 => 16,
        s_buffer_load_b64 => 17,
        s_buffer_load_b128 => 18,
        s_buffer_load_b256 => 19,
        s_buffer_load_b512 => 20,
        v_add_f64 => 258,
        v_mul_f64 => 262,
        v_lshlrev_b64 => 287,
        v_min_f64 => 269,
        v_max_f64 => 270,
        v_min_f32 => 277,
        v_max_f32 => 278,
        v_min_f16 => 304,
        v_max_f16 => 305,
        v_min3_f32 => 553,
        v_max3_f32 => 554,
        v_min3_f16 => 555,
        v_max3_f16 => 556,
        v_med3_f32 => 561,
        v_med3_f16 => 562,
        v_minmax_f32 => 616,
        v_maxmin_f32 => 617,
        v_pk_min_f16 => 27,
        v_pk_max_f16 => 28,

        v_wmma12_f32_16x16x16_f16 => 64,
        v_wmma12_f32_16x16x16_bf16 => 65,
        v_wmma12_f16_16x16x16_f16 => 66,
        v_wmma12_i32_16x16x16_iu8 => 68,
        _ if opcode.format() == Format::Matrix => NO,
        _ => return None,
    })
}

/// What LLVM calls an opcode on GFX12.
pub(super) fn name(opcode: Opcode) -> &'static str {
    match opcode {
        s_waitcnt_depctr => "s_wait_alu",
        exp => "export",
        lds_param_load => "ds_param_load",
        image_atomic_add => "image_atomic_add_uint",
        image_atomic_sub => "image_atomic_sub_uint",
        image_atomic_smin => "image_atomic_min_int",
        image_atomic_umin => "image_atomic_min_uint",
        image_atomic_smax => "image_atomic_max_int",
        image_atomic_umax => "image_atomic_max_uint",
        v_interp_p2_inreg_f32 => "v_interp_p2_f32",
        // `co` marks what has a carry.
        s_add_u32 => "s_add_co_u32",
        s_add_i32 => "s_add_co_i32",
        s_sub_u32 => "s_sub_co_u32",
        s_sub_i32 => "s_sub_co_i32",
        s_addc_u32 => "s_add_co_ci_u32",
        s_subb_u32 => "s_sub_co_ci_u32",
        s_addk_i32 => "s_addk_co_i32",
        v_mad_u64_u32 => "v_mad_co_u64_u32",
        v_mad_i64_i32 => "v_mad_co_i64_i32",
        // `num` marks what prefers a number to a NaN.
        v_min_f16 => "v_min_num_f16",
        v_max_f16 => "v_max_num_f16",
        v_min_f32 => "v_min_num_f32",
        v_max_f32 => "v_max_num_f32",
        v_min_f64 => "v_min_num_f64",
        v_max_f64 => "v_max_num_f64",
        v_min3_f16 => "v_min3_num_f16",
        v_max3_f16 => "v_max3_num_f16",
        v_med3_f16 => "v_med3_num_f16",
        v_min3_f32 => "v_min3_num_f32",
        v_max3_f32 => "v_max3_num_f32",
        v_med3_f32 => "v_med3_num_f32",
        v_minmax_f32 => "v_minmax_num_f32",
        v_maxmin_f32 => "v_maxmin_num_f32",
        v_pk_min_f16 => "v_pk_min_num_f16",
        v_pk_max_f16 => "v_pk_max_num_f16",
        ds_min_f32 => "ds_min_num_f32",
        ds_max_f32 => "ds_max_num_f32",
        ds_min_f64 => "ds_min_num_f64",
        ds_max_f64 => "ds_max_num_f64",
        ds_min_rtn_f32 => "ds_min_num_rtn_f32",
        ds_max_rtn_f32 => "ds_max_num_rtn_f32",
        ds_min_rtn_f64 => "ds_min_num_rtn_f64",
        ds_max_rtn_f64 => "ds_max_num_rtn_f64",
        buffer_atomic_min_f32 => "buffer_atomic_min_num_f32",
        buffer_atomic_max_f32 => "buffer_atomic_max_num_f32",
        global_atomic_min_f32 => "global_atomic_min_num_f32",
        global_atomic_max_f32 => "global_atomic_max_num_f32",
        v_wmma12_f32_16x16x16_f16 => "v_wmma_f32_16x16x16_f16",
        v_wmma12_f32_16x16x16_bf16 => "v_wmma_f32_16x16x16_bf16",
        v_wmma12_f16_16x16x16_f16 => "v_wmma_f16_16x16x16_f16",
        v_wmma12_i32_16x16x16_iu8 => "v_wmma_i32_16x16x16_iu8",
        _ => opcode.name(),
    }
}
