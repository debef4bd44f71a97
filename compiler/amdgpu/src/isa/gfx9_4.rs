//! How GFX9.4's opcodes differ from GFX9's, which are in the [table](super::table). The tests check
//! each against LLVM's assembler.

use super::Format;
use super::Opcode::{self, *};
use super::opcode::NO;

/// The number of an opcode on GFX9.4, given that on GFX9.
pub(super) fn number(opcode: Opcode, on_gfx9: u16) -> u16 {
    match opcode {
        v_mad_f32 | v_mac_f32 | v_madmk_f32 | v_madak_f32 | v_mad_mix_f32 | v_mul_dx9_zero_f32 => {
            NO
        }
        v_fmamk_f32 => 279,
        v_fmaak_f32 => 280,
        v_fmac_f32 => 315,
        v_xnor_b32 => 317,
        v_mov_b64 => 376,
        v_lshl_add_u64 => 520,
        v_fma_mix_f32 => 32,
        v_pk_fma_f32 => 48,
        v_pk_mul_f32 => 49,
        v_pk_add_f32 => 50,
        v_dot4_i32_i8 => 40,
        v_dot4_u32_u8 => 41,
        v_mfma_f32_16x16x4_f32 => 69,
        v_mfma_f32_16x16x16_f16 => 77,
        v_mfma_i32_16x16x32_i8 => 87,
        v_mfma_f32_16x16x16_bf16 => 97,
        buffer_wbl2 => 40,
        buffer_inv => 41,
        _ => match opcode.format() {
            // Only graphics stages need these.
            Format::Buffer
            | Format::TypedBuffer
            | Format::Image
            | Format::Interpolate
            | Format::Export => NO,
            _ => on_gfx9,
        },
    }
}
