//! Every opcode that we know.
//!
//! A group gives a format, the types of results and sources, and flags. A row gives the name on
//! GFX11, the numbers on GFX9, GFX10.3 and GFX11, and the names on the older generations where
//! those differ. A vector instruction has its number in the 64-bit encoding, from which its 32-bit
//! one follows. [`gfx12`](super::gfx12) lists how that generation differs from GFX11, and
//! [`gfx9_4`](super::gfx9_4) how that one differs from GFX9. The tests check every row against
//! LLVM's assembler.

use super::opcode::{Flags, Format, Info, NO, Type, opcodes};

opcodes! {
    // Scalar arithmetic.
    Sop2 [B32] [B32, B32] WRITES_SCC {
        s_add_u32(0, 0, 0) s_add_i32(2, 2, 2) s_sub_u32(1, 1, 1) s_sub_i32(3, 3, 3) s_lshl_b32(28, 30, 8)
        s_lshr_b32(30, 32, 10) s_ashr_i32(32, 34, 12) s_lshl1_add_u32(46, 46, 14) s_lshl2_add_u32(47, 47, 15)
        s_lshl3_add_u32(48, 48, 16) s_lshl4_add_u32(49, 49, 17) s_min_i32(6, 6, 18) s_min_u32(7, 7, 19)
        s_max_i32(8, 8, 20) s_max_u32(9, 9, 21) s_bfe_i32(38, 40, 39) s_bfe_u32(37, 39, 38) s_and_b32(12, 14, 22)
        s_or_b32(14, 16, 24) s_xor_b32(16, 18, 26) s_nand_b32(22, 24, 28) s_nor_b32(24, 26, 30) s_xnor_b32(26, 28, 32)
        s_and_not1_b32(18, 20, 34, "s_andn2_b32") s_or_not1_b32(20, 22, 36, "s_orn2_b32")
    }
    Sop2 [B32] [B32, B32] READS_SCC WRITES_SCC { s_addc_u32(4, 4, 4) s_subb_u32(5, 5, 5) }
    Sop2 [B64] [B64, B64] WRITES_SCC {
        s_and_b64(13, 15, 23) s_or_b64(15, 17, 25) s_xor_b64(17, 19, 27) s_nand_b64(23, 25, 29) s_nor_b64(25, 27, 31)
        s_xnor_b64(27, 29, 33) s_and_not1_b64(19, 21, 35, "s_andn2_b64") s_or_not1_b64(21, 23, 37, "s_orn2_b64")
    }
    Sop2 [B64] [B64, B32] WRITES_SCC {
        s_lshl_b64(29, 31, 9) s_lshr_b64(31, 33, 11) s_ashr_i64(33, 35, 13) s_bfe_u64(39, 41, 40) s_bfe_i64(40, 42, 41)
    }
    Sop2 [B32] [B32, B32] {
        s_bfm_b32(34, 36, 42) s_mul_i32(36, 38, 44) s_mul_hi_u32(44, 53, 45) s_mul_hi_i32(45, 54, 46)
        s_pack_ll_b32_b16(50, 50, 50) s_pack_lh_b32_b16(51, 51, 51) s_pack_hh_b32_b16(52, 52, 52)
    }
    Sop2 [B64] [B32, B32] { s_bfm_b64(35, 37, 43) }
    Sop2 [B32] [B32, B32] READS_SCC { s_cselect_b32(10, 10, 48) }
    Sop2 [B64] [B64, B64] READS_SCC { s_cselect_b64(11, 11, 49) }
    Sop1 [B32] [B32] {
        s_mov_b32(0, 3, 0) s_brev_b32(8, 11, 4) s_ctz_i32_b32(16, 19, 8, "s_ff1_i32_b32")
        s_clz_i32_u32(18, 21, 10, "s_flbit_i32_b32") s_cls_i32(20, 23, 12, "s_flbit_i32") s_sext_i32_i8(22, 25, 14)
        s_sext_i32_i16(23, 26, 15)
    }
    Sop1 [B64] [B64] { s_mov_b64(1, 4, 1) s_brev_b64(9, 12, 5) }
    Sop1 [B32] [B64] {
        s_ctz_i32_b64(17, 20, 9, "s_ff1_i32_b64") s_clz_i32_u64(19, 22, 11, "s_flbit_i32_b64")
        s_cls_i32_i64(21, 24, 13, "s_flbit_i32_i64")
    }
    Sop1 [B32] [B32] WRITES_SCC {
        s_abs_i32(48, 52, 21) s_bcnt1_i32_b32(12, 15, 24) s_wqm_b32(6, 9, 28) s_not_b32(4, 7, 30)
    }
    Sop1 [B32] [B64] WRITES_SCC { s_bcnt1_i32_b64(13, 16, 25) }
    Sop1 [B64] [B64] WRITES_SCC { s_wqm_b64(7, 10, 29) s_not_b64(5, 8, 31) }
    Sop1 [B32] [B32] WRITES_SCC WRITES_EXEC {
        s_and_saveexec_b32(NO, 60, 32) s_or_saveexec_b32(NO, 61, 34) s_xor_saveexec_b32(NO, 62, 36)
        s_and_not0_saveexec_b32(NO, 68, 44, "s_andn1_saveexec_b32")
        s_and_not1_saveexec_b32(NO, 63, 48, "s_andn2_saveexec_b32")
        s_or_not1_saveexec_b32(NO, 64, 50, "s_orn2_saveexec_b32")
    }
    Sop1 [B64] [B64] WRITES_SCC WRITES_EXEC {
        s_and_saveexec_b64(32, 36, 33) s_or_saveexec_b64(33, 37, 35) s_xor_saveexec_b64(34, 38, 37)
        s_and_not0_saveexec_b64(51, 55, 45, "s_andn1_saveexec_b64")
        s_and_not1_saveexec_b64(35, 39, 49, "s_andn2_saveexec_b64")
        s_or_not1_saveexec_b64(36, 40, 51, "s_orn2_saveexec_b64")
    }
    Sop1 [B64] [] { s_getpc_b64(28, 31, 71) }
    Sopc [] [B32, B32] WRITES_SCC {
        s_cmp_eq_i32(0, 0, 0) s_cmp_eq_u32(6, 6, 6) s_cmp_lg_i32(1, 1, 1) s_cmp_lg_u32(7, 7, 7) s_cmp_gt_i32(2, 2, 2)
        s_cmp_gt_u32(8, 8, 8) s_cmp_ge_i32(3, 3, 3) s_cmp_ge_u32(9, 9, 9) s_cmp_lt_i32(4, 4, 4) s_cmp_lt_u32(10, 10, 10)
        s_cmp_le_i32(5, 5, 5) s_cmp_le_u32(11, 11, 11) s_bitcmp0_b32(12, 12, 12) s_bitcmp1_b32(13, 13, 13)
    }
    Sopc [] [B64, B32] WRITES_SCC { s_bitcmp0_b64(14, 14, 14) s_bitcmp1_b64(15, 15, 15) }
    Sopc [] [B64, B64] WRITES_SCC { s_cmp_eq_u64(18, 18, 16) s_cmp_lg_u64(19, 19, 17) }

    // With 16 bits in `Fields::immediate`.
    Sopk [B32] [] { s_movk_i32(0, 0, 0) s_getreg_b32(17, 18, 17) }
    Sopk [] [B32] WRITES_SCC {
        s_cmpk_eq_i32(2, 3, 3) s_cmpk_eq_u32(8, 9, 9) s_cmpk_lg_i32(3, 4, 4) s_cmpk_lg_u32(9, 10, 10)
        s_cmpk_gt_i32(4, 5, 5) s_cmpk_gt_u32(10, 11, 11) s_cmpk_ge_i32(5, 6, 6) s_cmpk_ge_u32(11, 12, 12)
        s_cmpk_lt_i32(6, 7, 7) s_cmpk_lt_u32(12, 13, 13) s_cmpk_le_i32(7, 8, 8) s_cmpk_le_u32(13, 14, 14)
    }
    Sopk [B32] [B32] TIED WRITES_SCC { s_addk_i32(14, 15, 15) }
    Sopk [B32] [B32] TIED { s_mulk_i32(15, 16, 16) }
    Sopk [] [B32] { s_setreg_b32(18, 19, 18) s_waitcnt_vscnt(NO, 23, 24) }
    Sopp [] [] {
        s_nop(0, 0, 0) s_sleep(14, 14, 3) s_clause(NO, 33, 5) s_delay_alu(NO, NO, 7) s_waitcnt_depctr(NO, 35, 8)
        s_waitcnt(12, 12, 9) s_round_mode(NO, 36, 17) s_denorm_mode(NO, 37, 18) s_code_end(NO, 31, 31)
        s_endpgm(1, 1, 48) s_setprio(15, 15, 53) s_barrier(10, 10, 61)
        s_set_inst_prefetch_distance(NO, 32, 4, "s_inst_prefetch")
    }
    Sopp [] [] READS_M0 { s_sendmsg(16, 16, 54) }

    // Only on GFX12. A barrier is in two halves, and each names it.
    Sop1 [] [B32] { s_barrier_signal(NO, NO, NO) }
    Sopp [] [] {
        s_barrier_wait(NO, NO, NO) s_wait_loadcnt(NO, NO, NO) s_wait_storecnt(NO, NO, NO) s_wait_dscnt(NO, NO, NO)
        s_wait_kmcnt(NO, NO, NO) s_wait_samplecnt(NO, NO, NO) s_wait_expcnt(NO, NO, NO)
        s_wait_loadcnt_dscnt(NO, NO, NO) s_wait_storecnt_dscnt(NO, NO, NO)
    }
    Global [] [] { global_inv(NO, NO, NO) global_wb(NO, NO, NO) }

    // Only on GFX9.4.
    Buffer [] [] { buffer_wbl2(NO, NO, NO) buffer_inv(NO, NO, NO) }
    Vector [B64] [B64] { v_mov_b64(NO, NO, NO) }
    Vector [B64] [B64, B32, B64] { v_lshl_add_u64(NO, NO, NO) }

    // Branches, whose source is a label.
    Sopp [] [B32] BRANCH { s_branch(2, 2, 32) s_cbranch_execz(8, 8, 37) s_cbranch_execnz(9, 9, 38) }
    Sopp [] [B32] BRANCH READS_SCC { s_cbranch_scc0(4, 4, 33) s_cbranch_scc1(5, 5, 34) }
    Sopp [] [B32] BRANCH READS_VCC { s_cbranch_vccz(6, 6, 35) s_cbranch_vccnz(7, 7, 36) }

    // Scalar loads.
    Smem [B32] [B64, B32] LOAD { s_load_b32(0, 0, 0, "s_load_dword") }
    Smem [B64] [B64, B32] LOAD { s_load_b64(1, 1, 1, "s_load_dwordx2") }
    Smem [B128] [B64, B32] LOAD { s_load_b128(2, 2, 2, "s_load_dwordx4") }
    Smem [B256] [B64, B32] LOAD { s_load_b256(3, 3, 3, "s_load_dwordx8") }
    Smem [B512] [B64, B32] LOAD { s_load_b512(4, 4, 4, "s_load_dwordx16") }
    Smem [B32] [B128, B32] LOAD { s_buffer_load_b32(8, 8, 8, "s_buffer_load_dword") }
    Smem [B64] [B128, B32] LOAD { s_buffer_load_b64(9, 9, 9, "s_buffer_load_dwordx2") }
    Smem [B128] [B128, B32] LOAD { s_buffer_load_b128(10, 10, 10, "s_buffer_load_dwordx4") }
    Smem [B256] [B128, B32] LOAD { s_buffer_load_b256(11, 11, 11, "s_buffer_load_dwordx8") }
    Smem [B512] [B128, B32] LOAD { s_buffer_load_b512(12, 12, 12, "s_buffer_load_dwordx16") }
    Smem [] [] { s_dcache_inv(32, 32, 33) }

    // Vector integers.
    Vector [] [] { v_nop(320, 384, 384) }
    Vector [B32] [B32] {
        v_mov_b32(321, 385, 385) v_not_b32(363, 439, 439) v_bfrev_b32(364, 440, 440)
        v_clz_i32_u32(365, 441, 441, "v_ffbh_u32") v_ctz_i32_b32(366, 442, 442, "v_ffbl_b32")
        v_cls_i32(367, 443, 443, "v_ffbh_i32")
    }
    Vector [B32] [B32, B32] {
        v_mul_i32_i24(262, 265, 265) v_mul_hi_i32_i24(263, 266, 266) v_mul_u32_u24(264, 267, 267)
        v_mul_hi_u32_u24(265, 268, 268) v_min_i32(268, 273, 273) v_min_u32(270, 275, 275) v_max_i32(269, 274, 274)
        v_max_u32(271, 276, 276) v_lshlrev_b32(274, 282, 280) v_lshrrev_b32(272, 278, 281) v_and_b32(275, 283, 283)
        v_or_b32(276, 284, 284) v_xor_b32(277, 285, 285) v_xnor_b32(NO, 286, 286) v_bfm_b32(659, 867, 797)
        v_ashrrev_i32(273, 280, 282) v_add_nc_u32(308, 293, 293, "v_add_u32", "v_add_nc_u32")
        v_sub_nc_u32(309, 294, 294, "v_sub_u32", "v_sub_nc_u32")
        v_subrev_nc_u32(310, 295, 295, "v_subrev_u32", "v_subrev_nc_u32")
        v_add_nc_i32(668, 895, 806, "v_add_i32", "v_add_nc_i32")
        v_sub_nc_i32(669, 886, 805, "v_sub_i32", "v_sub_nc_i32") v_mul_lo_u32(645, 361, 812) v_mul_hi_u32(646, 362, 813)
        v_mul_hi_i32(647, 364, 814) v_bcnt_u32_b32(651, 868, 798) v_mbcnt_lo_u32_b32(652, 869, 799)
        v_mbcnt_hi_u32_b32(653, 870, 800) v_cvt_pk_u16_u32(663, 874, 803) v_cvt_pk_i16_i32(664, 875, 804)
    }
    Vector [B32] [B32, B32, B32] {
        v_mad_i32_i24(450, 322, 522) v_mad_u32_u24(451, 323, 523) v_bfe_u32(456, 328, 528) v_bfe_i32(457, 329, 529)
        v_min3_u32(466, 339, 539) v_min3_i32(465, 338, 538) v_max3_u32(469, 342, 542) v_max3_i32(468, 341, 541)
        v_med3_u32(472, 345, 545) v_med3_i32(471, 344, 544) v_bfi_b32(458, 330, 530) v_alignbit_b32(462, 334, 534)
        v_alignbyte_b32(463, 335, 535) v_xor3_b32(NO, 376, 576) v_perm_b32(493, 836, 580) v_lshl_or_b32(512, 879, 598)
        v_and_or_b32(513, 881, 599) v_or3_b32(514, 882, 600) v_xad_u32(499, 837, 581) v_lshl_add_u32(509, 838, 582)
        v_add_lshl_u32(510, 839, 583) v_add3_u32(511, 877, 597) v_sad_u32(476, 349, 549) v_maxmin_u32(NO, NO, 610)
        v_maxmin_i32(NO, NO, 612) v_minmax_u32(NO, NO, 611) v_minmax_i32(NO, NO, 613)
    }
    Vector [B32] [B32, B32, Mask] { v_cndmask_b32(256, 257, 257) }
    Vector [B32, Mask] [B32, B32] {
        v_add_co_u32(281, 783, 768) v_sub_co_u32(282, 784, 769) v_subrev_co_u32(283, 793, 770)
    }
    Vector [B32, Mask] [B32, B32, Mask] {
        v_add_co_ci_u32(284, 296, 288, "v_addc_co_u32", "v_add_co_ci_u32")
        v_sub_co_ci_u32(285, 297, 289, "v_subb_co_u32", "v_sub_co_ci_u32")
        v_subrev_co_ci_u32(286, 298, 290, "v_subbrev_co_u32", "v_subrev_co_ci_u32")
    }
    Vector [B64, Mask] [B32, B32, B64] { v_mad_u64_u32(488, 374, 766) v_mad_i64_i32(489, 375, 767) }
    Vector [B64] [B32, B64] { v_lshlrev_b64(655, 767, 828) v_lshrrev_b64(656, 768, 829) v_ashrrev_i64(657, 769, 830) }
    Vector [B16] [B16, B16] {
        v_add_nc_u16(294, 771, 771, "v_add_u16", "v_add_nc_u16")
        v_add_nc_i16(670, 781, 781, "v_add_i16", "v_add_nc_i16")
        v_sub_nc_u16(295, 772, 772, "v_sub_u16", "v_sub_nc_u16")
        v_sub_nc_i16(671, 782, 782, "v_sub_i16", "v_sub_nc_i16") v_mul_lo_u16(297, 773, 773)
        v_lshlrev_b16(298, 788, 824) v_lshrrev_b16(299, 775, 825) v_ashrrev_i16(300, 776, 826) v_min_u16(305, 779, 779)
        v_min_i16(306, 780, 780) v_max_u16(303, 777, 777) v_max_i16(304, 778, 778)
    }
    Vector [B16] [B16, B16, B16] { v_mad_u16(516, 832, 577) v_mad_i16(517, 862, 595) v_mad_legacy_u16(491, NO, NO) }

    // Between lanes.
    Vector [B32] [B32] SCALAR_RESULT { v_readfirstlane_b32(322, 386, 386) }
    Vector [B32] [B32, B32] SCALAR_RESULT { v_readlane_b32(649, 864, 864) }
    Vector [B32] [B32, B32, B32] TIED { v_writelane_b32(650, 865, 865) }
    Vector [B32] [B32, B32, B32] { v_permlane16_b32(NO, 887, 603) v_permlanex16_b32(NO, 888, 604) }
    Vector [B32] [B32] { v_permlane64_b32(NO, NO, 487) }
    Vector [B32, B32] [B32, B32] { v_swap_b32(401, 485, 485) }

    // Vector floats.
    Vector [F32] [F32] {
        v_fract_f32(347, 416, 416) v_trunc_f32(348, 417, 417) v_ceil_f32(349, 418, 418) v_rndne_f32(350, 419, 419)
        v_floor_f32(351, 420, 420) v_frexp_mant_f32(372, 448, 448)
    }
    Vector [F32] [F32] TRANSCENDENTAL {
        v_exp_f32(352, 421, 421) v_log_f32(353, 423, 423) v_rcp_f32(354, 426, 426) v_rcp_iflag_f32(355, 427, 427)
        v_rsq_f32(356, 430, 430) v_sqrt_f32(359, 435, 435) v_sin_f32(361, 437, 437) v_cos_f32(362, 438, 438)
    }
    Vector [F32] [F32, F32] {
        v_add_f32(257, 259, 259) v_sub_f32(258, 260, 260) v_subrev_f32(259, 261, 261) v_mul_f32(261, 264, 264)
        v_mul_dx9_zero_f32(260, 263, 263, "v_mul_legacy_f32") v_min_f32(266, 271, 271) v_max_f32(267, 272, 272)
    }
    Vector [F32] [F32, F32, F32] {
        v_mad_f32(449, NO, NO) v_fma_f32(459, 331, 531) v_min3_f32(464, 337, 537) v_max3_f32(467, 340, 540)
        v_med3_f32(470, 343, 543) v_maxmin_f32(NO, NO, 606) v_minmax_f32(NO, NO, 607) v_cubeid_f32(452, 324, 524)
        v_cubesc_f32(453, 325, 525) v_cubetc_f32(454, 326, 526) v_cubema_f32(455, 327, 527)
        v_div_fixup_f32(478, 351, 551)
    }
    Vector [F32] [F32, F32, F32] TIED { v_mac_f32(278, NO, NO) v_fmac_f32(NO, 299, 299) }
    Vector [F32] [F32, F32, F32] LITERAL_FACTOR { v_madmk_f32(279, NO, NO) v_fmamk_f32(NO, 300, 300) }
    Vector [F32] [F32, F32, F32] LITERAL_ADDEND { v_madak_f32(280, NO, NO) v_fmaak_f32(NO, 301, 301) }
    Vector [F32] [F32, F32, F32] READS_VCC { v_div_fmas_f32(482, 367, 567) }
    Vector [F32, Mask] [F32, F32, F32] { v_div_scale_f32(480, 365, 764) }
    Vector [F32] [F32, B32] { v_ldexp_f32(648, 866, 796) }
    Vector [F64] [F64] {
        v_fract_f64(370, 446, 446) v_trunc_f64(343, 407, 407) v_ceil_f64(344, 408, 408) v_rndne_f64(345, 409, 409)
        v_floor_f64(346, 410, 410) v_frexp_mant_f64(369, 445, 445)
    }
    Vector [F64] [F64] TRANSCENDENTAL { v_rcp_f64(357, 431, 431) v_rsq_f64(358, 433, 433) v_sqrt_f64(360, 436, 436) }
    Vector [F64] [F64, F64] {
        v_add_f64(640, 356, 807) v_mul_f64(641, 357, 808) v_min_f64(642, 358, 809) v_max_f64(643, 359, 810)
    }
    Vector [F64] [F64, F64, F64] { v_fma_f64(460, 332, 532) v_div_fixup_f64(479, 352, 552) }
    Vector [F64] [F64, F64, F64] READS_VCC { v_div_fmas_f64(483, 368, 568) }
    Vector [F64, Mask] [F64, F64, F64] { v_div_scale_f64(481, 366, 765) }
    Vector [F64] [F64, B32] { v_ldexp_f64(644, 360, 811) }
    Vector [F16] [F16] {
        v_fract_f16(392, 479, 479) v_trunc_f16(390, 477, 477) v_ceil_f16(389, 476, 476) v_rndne_f16(391, 478, 478)
        v_floor_f16(388, 475, 475) v_frexp_mant_f16(386, 473, 473)
    }
    Vector [F16] [F16] TRANSCENDENTAL {
        v_exp_f16(385, 472, 472) v_log_f16(384, 471, 471) v_rcp_f16(381, 468, 468) v_rsq_f16(383, 470, 470)
        v_sqrt_f16(382, 469, 469) v_sin_f16(393, 480, 480) v_cos_f16(394, 481, 481)
    }
    Vector [F16] [F16, F16] {
        v_add_f16(287, 306, 306) v_sub_f16(288, 307, 307) v_subrev_f16(289, 308, 308) v_mul_f16(290, 309, 309)
        v_min_f16(302, 314, 314) v_max_f16(301, 313, 313)
    }
    Vector [F16] [F16, F16, F16] {
        v_fma_f16(518, 843, 584) v_min3_f16(500, 849, 585) v_max3_f16(503, 852, 588) v_med3_f16(506, 855, 591)
        v_div_fixup_f16(519, 863, 596)
    }
    Vector [F16] [F16, F16, F16] TIED { v_fmac_f16(NO, 310, 310) }
    Vector [F16] [F16, F16, F16] LITERAL_FACTOR { v_fmamk_f16(NO, 311, 311) }
    Vector [F16] [F16, F16, F16] LITERAL_ADDEND { v_fmaak_f16(NO, 312, 312) }
    Vector [F16] [F16, B16] { v_ldexp_f16(307, 315, 315) }

    // Conversions.
    Vector [B32] [F32] {
        v_cvt_i32_f32(328, 392, 392) v_cvt_u32_f32(327, 391, 391)
        v_cvt_floor_i32_f32(333, 397, 397, "v_cvt_flr_i32_f32") v_frexp_exp_i32_f32(371, 447, 447)
    }
    Vector [F32] [B32] {
        v_cvt_f32_i32(325, 389, 389) v_cvt_f32_u32(326, 390, 390) v_cvt_f32_ubyte0(337, 401, 401)
        v_cvt_f32_ubyte1(338, 402, 402) v_cvt_f32_ubyte2(339, 403, 403) v_cvt_f32_ubyte3(340, 404, 404)
        v_cvt_off_f32_i4(334, 398, 398)
    }
    Vector [B32] [F64] { v_cvt_i32_f64(323, 387, 387) v_cvt_u32_f64(341, 405, 405) v_frexp_exp_i32_f64(368, 444, 444) }
    Vector [F64] [B32] { v_cvt_f64_i32(324, 388, 388) v_cvt_f64_u32(342, 406, 406) }
    Vector [B16] [F16] { v_cvt_i16_f16(380, 467, 467) v_cvt_u16_f16(379, 466, 466) v_frexp_exp_i16_f16(387, 474, 474) }
    Vector [F16] [B16] { v_cvt_f16_i16(378, 465, 465) v_cvt_f16_u16(377, 464, 464) }
    Vector [F16] [F32] { v_cvt_f16_f32(330, 394, 394) }
    Vector [F32] [F16] { v_cvt_f32_f16(331, 395, 395) }
    Vector [F32] [F64] { v_cvt_f32_f64(335, 399, 399) }
    Vector [F64] [F32] { v_cvt_f64_f32(336, 400, 400) }
    Vector [B32] [F32, F32] {
        v_cvt_pk_rtz_f16_f32(662, 303, 303, "v_cvt_pkrtz_f16_f32")
        v_cvt_pk_norm_i16_f32(660, 872, 801, "v_cvt_pknorm_i16_f32")
        v_cvt_pk_norm_u16_f32(661, 873, 802, "v_cvt_pknorm_u16_f32")
    }
    Vector [B32] [F32, B32, B32] { v_cvt_pk_u8_f32(477, 350, 550) }
    Vector [B32] [F16, F16] { v_pack_b32_f16(672, 785, 785) }

    // Comparisons.
    Vector [Mask] [F16, F16] {
        v_cmp_lt_f16(33, 201, 1) v_cmp_eq_f16(34, 202, 2) v_cmp_le_f16(35, 203, 3) v_cmp_gt_f16(36, 204, 4)
        v_cmp_lg_f16(37, 205, 5) v_cmp_ge_f16(38, 206, 6) v_cmp_o_f16(39, 207, 7) v_cmp_u_f16(40, 232, 8)
        v_cmp_nge_f16(41, 233, 9) v_cmp_nlg_f16(42, 234, 10) v_cmp_ngt_f16(43, 235, 11) v_cmp_nle_f16(44, 236, 12)
        v_cmp_neq_f16(45, 237, 13) v_cmp_nlt_f16(46, 238, 14)
    }
    Vector [Mask] [F32, F32] {
        v_cmp_lt_f32(65, 1, 17) v_cmp_eq_f32(66, 2, 18) v_cmp_le_f32(67, 3, 19) v_cmp_gt_f32(68, 4, 20)
        v_cmp_lg_f32(69, 5, 21) v_cmp_ge_f32(70, 6, 22) v_cmp_o_f32(71, 7, 23) v_cmp_u_f32(72, 8, 24)
        v_cmp_nge_f32(73, 9, 25) v_cmp_nlg_f32(74, 10, 26) v_cmp_ngt_f32(75, 11, 27) v_cmp_nle_f32(76, 12, 28)
        v_cmp_neq_f32(77, 13, 29) v_cmp_nlt_f32(78, 14, 30)
    }
    Vector [Mask] [F64, F64] {
        v_cmp_lt_f64(97, 33, 33) v_cmp_eq_f64(98, 34, 34) v_cmp_le_f64(99, 35, 35) v_cmp_gt_f64(100, 36, 36)
        v_cmp_lg_f64(101, 37, 37) v_cmp_ge_f64(102, 38, 38) v_cmp_o_f64(103, 39, 39) v_cmp_u_f64(104, 40, 40)
        v_cmp_nge_f64(105, 41, 41) v_cmp_nlg_f64(106, 42, 42) v_cmp_ngt_f64(107, 43, 43) v_cmp_nle_f64(108, 44, 44)
        v_cmp_neq_f64(109, 45, 45) v_cmp_nlt_f64(110, 46, 46)
    }
    Vector [Mask] [B16, B16] {
        v_cmp_lt_i16(161, 137, 49) v_cmp_lt_u16(169, 169, 57) v_cmp_eq_i16(162, 138, 50) v_cmp_eq_u16(170, 170, 58)
        v_cmp_le_i16(163, 139, 51) v_cmp_le_u16(171, 171, 59) v_cmp_gt_i16(164, 140, 52) v_cmp_gt_u16(172, 172, 60)
        v_cmp_ne_i16(165, 141, 53) v_cmp_ne_u16(173, 173, 61) v_cmp_ge_i16(166, 142, 54) v_cmp_ge_u16(174, 174, 62)
    }
    Vector [Mask] [B32, B32] {
        v_cmp_lt_i32(193, 129, 65) v_cmp_lt_u32(201, 193, 73) v_cmp_eq_i32(194, 130, 66) v_cmp_eq_u32(202, 194, 74)
        v_cmp_le_i32(195, 131, 67) v_cmp_le_u32(203, 195, 75) v_cmp_gt_i32(196, 132, 68) v_cmp_gt_u32(204, 196, 76)
        v_cmp_ne_i32(197, 133, 69) v_cmp_ne_u32(205, 197, 77) v_cmp_ge_i32(198, 134, 70) v_cmp_ge_u32(206, 198, 78)
    }
    Vector [Mask] [B64, B64] {
        v_cmp_lt_i64(225, 161, 81) v_cmp_lt_u64(233, 225, 89) v_cmp_eq_i64(226, 162, 82) v_cmp_eq_u64(234, 226, 90)
        v_cmp_le_i64(227, 163, 83) v_cmp_le_u64(235, 227, 91) v_cmp_gt_i64(228, 164, 84) v_cmp_gt_u64(236, 228, 92)
        v_cmp_ne_i64(229, 165, 85) v_cmp_ne_u64(237, 229, 93) v_cmp_ge_i64(230, 166, 86) v_cmp_ge_u64(238, 230, 94)
    }
    Vector [Mask] [F16, B16] { v_cmp_class_f16(20, 143, 125) }
    Vector [Mask] [F32, B32] { v_cmp_class_f32(16, 136, 126) }
    Vector [Mask] [F64, B32] { v_cmp_class_f64(18, 168, 127) }

    // Pairs of 16 bits, and dot products.
    Packed [PackedF16] [PackedF16, PackedF16] {
        v_pk_add_f16(15, 15, 15) v_pk_mul_f16(16, 16, 16) v_pk_min_f16(17, 17, 17) v_pk_max_f16(18, 18, 18)
    }
    Packed [PackedF16] [PackedF16, PackedF16, PackedF16] { v_pk_fma_f16(14, 14, 14) }
    Packed [PackedB16] [PackedB16, PackedB16] {
        v_pk_mul_lo_u16(1, 1, 1) v_pk_add_u16(10, 10, 10) v_pk_sub_u16(11, 11, 11) v_pk_min_u16(13, 13, 13)
        v_pk_max_u16(12, 12, 12) v_pk_add_i16(2, 2, 2) v_pk_sub_i16(3, 3, 3) v_pk_min_i16(8, 8, 8) v_pk_max_i16(7, 7, 7)
        v_pk_ashrrev_i16(6, 6, 6) v_pk_lshlrev_b16(4, 4, 4) v_pk_lshrrev_b16(5, 5, 5)
    }
    Packed [PackedB16] [PackedB16, PackedB16, PackedB16] { v_pk_mad_u16(9, 9, 9) }
    // Only on GFX9.4: two floats, in a pair of registers.
    Packed [PackedF32] [PackedF32, PackedF32] { v_pk_add_f32(NO, NO, NO) v_pk_mul_f32(NO, NO, NO) }
    Packed [PackedF32] [PackedF32, PackedF32, PackedF32] { v_pk_fma_f32(NO, NO, NO) }
    Packed [F32] [PackedF16, PackedF16, F32] { v_dot2_f32_f16(NO, 19, 19) }
    Packed [B32] [PackedB16, PackedB16, B32] { v_dot2_i32_i16(NO, 20, NO) v_dot2_u32_u16(NO, 21, NO) }
    Packed [B32] [B32, B32, B32] { v_dot4_i32_i8(NO, 22, NO) v_dot4_i32_iu8(NO, NO, 22) v_dot4_u32_u8(NO, 23, 23) }
    Packed [F32] [F32, F32, F32] MIXED { v_mad_mix_f32(32, NO, NO) v_fma_mix_f32(NO, 32, 32) }

    // Matrices of 16x16. GFX12's WMMA has GFX11's names, but takes fewer registers.
    Matrix [B256] [B256, B256, B256] {
        v_wmma_f32_16x16x16_f16(NO, NO, 64) v_wmma_f32_16x16x16_bf16(NO, NO, 65) v_wmma_f16_16x16x16_f16(NO, NO, 66)
    }
    Matrix [B256] [B128, B128, B256] {
        v_wmma_i32_16x16x16_iu8(NO, NO, 68) v_wmma12_f32_16x16x16_f16(NO, NO, NO) v_wmma12_f32_16x16x16_bf16(NO, NO, NO)
    }
    Matrix [B128] [B128, B128, B128] { v_wmma12_f16_16x16x16_f16(NO, NO, NO) }
    Matrix [B256] [B64, B64, B256] { v_wmma12_i32_16x16x16_iu8(NO, NO, NO) }
    Matrix [B128] [B64, B64, B128] {
        v_mfma_f32_16x16x16_f16(NO, NO, NO) v_mfma_f32_16x16x16_bf16(NO, NO, NO) v_mfma_i32_16x16x32_i8(NO, NO, NO)
    }
    Matrix [B128] [B32, B32, B128] { v_mfma_f32_16x16x4_f32(NO, NO, NO) }

    // Attributes and exports.
    Interpolate [F32] [F32] READS_M0 { v_interp_p1_f32(0, 0, NO) }
    Interpolate [F32] [F32, F32] READS_M0 TIED { v_interp_p2_f32(1, 1, NO) }
    Interpolate [F32] [] READS_M0 { v_interp_mov_f32(2, 2, NO) }
    Parameter [F32] [] READS_M0 { lds_param_load(NO, NO, 0) }
    InterpolateRegisters [F32] [F32, F32, F32] {
        v_interp_p10_f32(NO, NO, 0)
        v_interp_p2_inreg_f32(NO, NO, 1, "v_interp_p2_f32", "v_interp_p2_f32", "v_interp_p2_f32")
    }
    Export [] [B32, B32, B32, B32] { exp(0, 0, 0) }

    // The local data share. `ds_cmpst` takes the comparand first, and `ds_cmpstore` the new value.
    Ds [B32] [B32] LOAD {
        ds_load_u8(58, 58, 58, "ds_read_u8") ds_load_i8(57, 57, 57, "ds_read_i8") ds_load_u16(60, 60, 60, "ds_read_u16")
        ds_load_i16(59, 59, 59, "ds_read_i16") ds_load_b32(54, 54, 54, "ds_read_b32")
    }
    // GFX9 has the loads into a half too, but clears the other half where its memory corrects
    // errors.
    Ds [B32] [B32, B32] LOAD TIED { ds_load_u16_d16_hi(NO, 167, 167, "ds_read_u16_d16_hi") }
    Ds [B64] [B32] LOAD { ds_load_b64(118, 118, 118, "ds_read_b64") }
    Ds [B96] [B32] LOAD { ds_load_b96(254, 254, 254, "ds_read_b96") }
    Ds [B128] [B32] LOAD { ds_load_b128(255, 255, 255, "ds_read_b128") }
    Ds [B64] [B32] LOAD TWO_ADDRESSES {
        ds_load_2addr_b32(55, 55, 55, "ds_read2_b32") ds_load_2addr_stride64_b32(56, 56, 56, "ds_read2st64_b32")
    }
    Ds [B128] [B32] LOAD TWO_ADDRESSES {
        ds_load_2addr_b64(119, 119, 119, "ds_read2_b64") ds_load_2addr_stride64_b64(120, 120, 120, "ds_read2st64_b64")
    }
    Ds [] [B32, B32] STORE {
        ds_store_b8(30, 30, 30, "ds_write_b8") ds_store_b16(31, 31, 31, "ds_write_b16")
        ds_store_b32(13, 13, 13, "ds_write_b32") ds_store_b8_d16_hi(84, 160, 160, "ds_write_b8_d16_hi")
        ds_store_b16_d16_hi(85, 161, 161, "ds_write_b16_d16_hi")
    }
    Ds [] [B32, B64] STORE { ds_store_b64(77, 77, 77, "ds_write_b64") }
    Ds [] [B32, B96] STORE { ds_store_b96(222, 222, 222, "ds_write_b96") }
    Ds [] [B32, B128] STORE { ds_store_b128(223, 223, 223, "ds_write_b128") }
    Ds [] [B32, B32, B32] STORE TWO_ADDRESSES {
        ds_store_2addr_b32(14, 14, 14, "ds_write2_b32") ds_store_2addr_stride64_b32(15, 15, 15, "ds_write2st64_b32")
    }
    Ds [] [B32, B64, B64] STORE TWO_ADDRESSES {
        ds_store_2addr_b64(78, 78, 78, "ds_write2_b64") ds_store_2addr_stride64_b64(79, 79, 79, "ds_write2st64_b64")
    }
    Ds [] [B32, B32] LOAD STORE {
        ds_add_u32(0, 0, 0) ds_sub_u32(1, 1, 1) ds_min_i32(5, 5, 5) ds_min_u32(7, 7, 7) ds_min_f32(18, 18, 18)
        ds_max_i32(6, 6, 6) ds_max_u32(8, 8, 8) ds_max_f32(19, 19, 19) ds_and_b32(9, 9, 9) ds_or_b32(10, 10, 10)
        ds_xor_b32(11, 11, 11) ds_add_f32(21, 21, 21)
    }
    Ds [] [B32, B64] LOAD STORE {
        ds_add_u64(64, 64, 64) ds_sub_u64(65, 65, 65) ds_min_i64(69, 69, 69) ds_min_u64(71, 71, 71)
        ds_min_f64(82, 82, 82) ds_max_i64(70, 70, 70) ds_max_u64(72, 72, 72) ds_max_f64(83, 83, 83)
        ds_and_b64(73, 73, 73) ds_or_b64(74, 74, 74) ds_xor_b64(75, 75, 75)
    }
    Ds [B32] [B32, B32] LOAD STORE {
        ds_add_rtn_u32(32, 32, 32) ds_sub_rtn_u32(33, 33, 33) ds_min_rtn_i32(37, 37, 37) ds_min_rtn_u32(39, 39, 39)
        ds_min_rtn_f32(50, 50, 50) ds_max_rtn_i32(38, 38, 38) ds_max_rtn_u32(40, 40, 40) ds_max_rtn_f32(51, 51, 51)
        ds_and_rtn_b32(41, 41, 41) ds_or_rtn_b32(42, 42, 42) ds_xor_rtn_b32(43, 43, 43)
        ds_storexchg_rtn_b32(45, 45, 45, "ds_wrxchg_rtn_b32") ds_add_rtn_f32(53, 85, 121)
    }
    Ds [B64] [B32, B64] LOAD STORE {
        ds_add_rtn_u64(96, 96, 96) ds_sub_rtn_u64(97, 97, 97) ds_min_rtn_i64(101, 101, 101)
        ds_min_rtn_u64(103, 103, 103) ds_min_rtn_f64(114, 114, 114) ds_max_rtn_i64(102, 102, 102)
        ds_max_rtn_u64(104, 104, 104) ds_max_rtn_f64(115, 115, 115) ds_and_rtn_b64(105, 105, 105)
        ds_or_rtn_b64(106, 106, 106) ds_xor_rtn_b64(107, 107, 107)
        ds_storexchg_rtn_b64(109, 109, 109, "ds_wrxchg_rtn_b64")
    }
    Ds [B32] [B32, B32, B32] LOAD STORE { ds_cmpst_rtn_b32(48, 48, NO) ds_cmpstore_rtn_b32(NO, NO, 48) }
    Ds [B64] [B32, B64, B64] LOAD STORE { ds_cmpst_rtn_b64(112, 112, NO) ds_cmpstore_rtn_b64(NO, NO, 112) }
    Ds [B32] [B32] { ds_swizzle_b32(61, 53, 53) }
    Ds [B32] [B32, B32] { ds_permute_b32(62, 178, 178) ds_bpermute_b32(63, 179, 179) }

    // Global memory. A compare-and-swap takes the new value and then the comparand, in one operand.
    Global [B32] [Any, B64] LOAD {
        global_load_u8(16, 8, 16, "global_load_ubyte") global_load_i8(17, 9, 17, "global_load_sbyte")
        global_load_u16(18, 10, 18, "global_load_ushort") global_load_i16(19, 11, 19, "global_load_sshort")
        global_load_b32(20, 12, 20, "global_load_dword")
    }
    Global [] [Any, B64, B32] STORE {
        global_store_b8(24, 24, 24, "global_store_byte") global_store_b16(26, 26, 25, "global_store_short")
        global_store_b32(28, 28, 26, "global_store_dword")
        global_store_d16_hi_b8(25, 25, 36, "global_store_byte_d16_hi")
        global_store_d16_hi_b16(27, 27, 37, "global_store_short_d16_hi")
    }
    Global [B32] [Any, B64, B32] LOAD TIED { global_load_d16_hi_b16(NO, 37, 35, "global_load_short_d16_hi") }
    Global [B64] [Any, B64] LOAD { global_load_b64(21, 13, 21, "global_load_dwordx2") }
    Global [] [Any, B64, B64] STORE { global_store_b64(29, 29, 27, "global_store_dwordx2") }
    Global [B96] [Any, B64] LOAD { global_load_b96(22, 15, 22, "global_load_dwordx3") }
    Global [] [Any, B64, B96] STORE { global_store_b96(30, 31, 28, "global_store_dwordx3") }
    Global [B128] [Any, B64] LOAD { global_load_b128(23, 14, 23, "global_load_dwordx4") }
    Global [] [Any, B64, B128] STORE { global_store_b128(31, 30, 29, "global_store_dwordx4") }
    Global [B32] [Any, B64, B32] LOAD STORE {
        global_atomic_swap_b32(64, 48, 51, "global_atomic_swap") global_atomic_and_b32(72, 57, 60, "global_atomic_and")
        global_atomic_or_b32(73, 58, 61, "global_atomic_or") global_atomic_xor_b32(74, 59, 62, "global_atomic_xor")
        global_atomic_add_u32(66, 50, 53, "global_atomic_add") global_atomic_sub_u32(67, 51, 54, "global_atomic_sub")
        global_atomic_min_u32(69, 54, 57, "global_atomic_umin") global_atomic_max_u32(71, 56, 59, "global_atomic_umax")
        global_atomic_min_i32(68, 53, 56, "global_atomic_smin") global_atomic_min_f32(NO, 63, 81, "global_atomic_fmin")
        global_atomic_max_i32(70, 55, 58, "global_atomic_smax") global_atomic_max_f32(NO, 64, 82, "global_atomic_fmax")
        global_atomic_add_f32(NO, NO, 86)
    }
    Global [B32] [Any, B64, B64] LOAD STORE { global_atomic_cmpswap_b32(65, 49, 52, "global_atomic_cmpswap") }
    Global [B64] [Any, B64, B64] LOAD STORE {
        global_atomic_swap_b64(96, 80, 65, "global_atomic_swap_x2")
        global_atomic_and_b64(104, 89, 73, "global_atomic_and_x2")
        global_atomic_or_b64(105, 90, 74, "global_atomic_or_x2")
        global_atomic_xor_b64(106, 91, 75, "global_atomic_xor_x2")
        global_atomic_add_u64(98, 82, 67, "global_atomic_add_x2")
        global_atomic_sub_u64(99, 83, 68, "global_atomic_sub_x2")
        global_atomic_min_u64(101, 86, 70, "global_atomic_umin_x2")
        global_atomic_max_u64(103, 88, 72, "global_atomic_umax_x2")
        global_atomic_min_i64(100, 85, 69, "global_atomic_smin_x2")
        global_atomic_min_f64(NO, 95, NO, "global_atomic_fmin_x2")
        global_atomic_max_i64(102, 87, 71, "global_atomic_smax_x2")
        global_atomic_max_f64(NO, 96, NO, "global_atomic_fmax_x2")
    }
    Global [B64] [Any, B64, B128] LOAD STORE { global_atomic_cmpswap_b64(97, 81, 66, "global_atomic_cmpswap_x2") }

    // Private memory.
    Scratch [B32] [B32, B32] LOAD {
        scratch_load_u8(16, 8, 16, "scratch_load_ubyte") scratch_load_i8(17, 9, 17, "scratch_load_sbyte")
        scratch_load_u16(18, 10, 18, "scratch_load_ushort") scratch_load_i16(19, 11, 19, "scratch_load_sshort")
        scratch_load_b32(20, 12, 20, "scratch_load_dword")
    }
    Scratch [] [B32, B32, B32] STORE {
        scratch_store_b8(24, 24, 24, "scratch_store_byte") scratch_store_b16(26, 26, 25, "scratch_store_short")
        scratch_store_b32(28, 28, 26, "scratch_store_dword")
        scratch_store_d16_hi_b8(25, 25, 36, "scratch_store_byte_d16_hi")
        scratch_store_d16_hi_b16(27, 27, 37, "scratch_store_short_d16_hi")
    }
    Scratch [B64] [B32, B32] LOAD { scratch_load_b64(21, 13, 21, "scratch_load_dwordx2") }
    Scratch [] [B32, B32, B64] STORE { scratch_store_b64(29, 29, 27, "scratch_store_dwordx2") }
    Scratch [B96] [B32, B32] LOAD { scratch_load_b96(22, 15, 22, "scratch_load_dwordx3") }
    Scratch [] [B32, B32, B96] STORE { scratch_store_b96(30, 31, 28, "scratch_store_dwordx3") }
    Scratch [B128] [B32, B32] LOAD { scratch_load_b128(23, 14, 23, "scratch_load_dwordx4") }
    Scratch [] [B32, B32, B128] STORE { scratch_store_b128(31, 30, 29, "scratch_store_dwordx4") }

    // Buffers, through descriptors.
    Buffer [B32] [Any, B128, B32] LOAD {
        buffer_load_u8(16, 8, 16, "buffer_load_ubyte") buffer_load_i8(17, 9, 17, "buffer_load_sbyte")
        buffer_load_u16(18, 10, 18, "buffer_load_ushort") buffer_load_i16(19, 11, 19, "buffer_load_sshort")
        buffer_load_b32(20, 12, 20, "buffer_load_dword") buffer_load_format_x(0, 0, 0)
    }
    Buffer [] [Any, B128, B32, B32] STORE {
        buffer_store_b8(24, 24, 24, "buffer_store_byte") buffer_store_b16(26, 26, 25, "buffer_store_short")
        buffer_store_b32(28, 28, 26, "buffer_store_dword")
        buffer_store_d16_hi_b8(25, 25, 36, "buffer_store_byte_d16_hi")
        buffer_store_d16_hi_b16(27, 27, 37, "buffer_store_short_d16_hi") buffer_store_format_x(4, 4, 4)
    }
    Buffer [B64] [Any, B128, B32] LOAD {
        buffer_load_b64(21, 13, 21, "buffer_load_dwordx2") buffer_load_format_xy(1, 1, 1)
    }
    Buffer [] [Any, B128, B32, B64] STORE {
        buffer_store_b64(29, 29, 27, "buffer_store_dwordx2") buffer_store_format_xy(5, 5, 5)
    }
    Buffer [B96] [Any, B128, B32] LOAD {
        buffer_load_b96(22, 15, 22, "buffer_load_dwordx3") buffer_load_format_xyz(2, 2, 2)
    }
    Buffer [] [Any, B128, B32, B96] STORE {
        buffer_store_b96(30, 31, 28, "buffer_store_dwordx3") buffer_store_format_xyz(6, 6, 6)
    }
    Buffer [B128] [Any, B128, B32] LOAD {
        buffer_load_b128(23, 14, 23, "buffer_load_dwordx4") buffer_load_format_xyzw(3, 3, 3)
    }
    Buffer [] [Any, B128, B32, B128] STORE {
        buffer_store_b128(31, 30, 29, "buffer_store_dwordx4") buffer_store_format_xyzw(7, 7, 7)
    }
    Buffer [B32] [Any, B128, B32, B32] LOAD STORE {
        buffer_atomic_swap_b32(64, 48, 51, "buffer_atomic_swap") buffer_atomic_and_b32(72, 57, 60, "buffer_atomic_and")
        buffer_atomic_or_b32(73, 58, 61, "buffer_atomic_or") buffer_atomic_xor_b32(74, 59, 62, "buffer_atomic_xor")
        buffer_atomic_add_u32(66, 50, 53, "buffer_atomic_add") buffer_atomic_sub_u32(67, 51, 54, "buffer_atomic_sub")
        buffer_atomic_min_u32(69, 54, 57, "buffer_atomic_umin") buffer_atomic_max_u32(71, 56, 59, "buffer_atomic_umax")
        buffer_atomic_min_i32(68, 53, 56, "buffer_atomic_smin") buffer_atomic_min_f32(NO, 63, 81, "buffer_atomic_fmin")
        buffer_atomic_max_i32(70, 55, 58, "buffer_atomic_smax") buffer_atomic_max_f32(NO, 64, 82, "buffer_atomic_fmax")
        buffer_atomic_add_f32(NO, NO, 86)
    }
    Buffer [B32] [Any, B128, B32, B64] LOAD STORE { buffer_atomic_cmpswap_b32(65, 49, 52, "buffer_atomic_cmpswap") }
    Buffer [B64] [Any, B128, B32, B64] LOAD STORE {
        buffer_atomic_swap_b64(96, 80, 65, "buffer_atomic_swap_x2")
        buffer_atomic_and_b64(104, 89, 73, "buffer_atomic_and_x2")
        buffer_atomic_or_b64(105, 90, 74, "buffer_atomic_or_x2")
        buffer_atomic_xor_b64(106, 91, 75, "buffer_atomic_xor_x2")
        buffer_atomic_add_u64(98, 82, 67, "buffer_atomic_add_x2")
        buffer_atomic_sub_u64(99, 83, 68, "buffer_atomic_sub_x2")
        buffer_atomic_min_u64(101, 86, 70, "buffer_atomic_umin_x2")
        buffer_atomic_max_u64(103, 88, 72, "buffer_atomic_umax_x2")
        buffer_atomic_min_i64(100, 85, 69, "buffer_atomic_smin_x2")
        buffer_atomic_min_f64(NO, 95, NO, "buffer_atomic_fmin_x2")
        buffer_atomic_max_i64(102, 87, 71, "buffer_atomic_smax_x2")
        buffer_atomic_max_f64(NO, 96, NO, "buffer_atomic_fmax_x2")
    }
    Buffer [B64] [Any, B128, B32, B128] LOAD STORE { buffer_atomic_cmpswap_b64(97, 81, 66, "buffer_atomic_cmpswap_x2") }
    Buffer [] [] {
        buffer_wbinvl1(62, NO, NO) buffer_wbinvl1_vol(63, NO, NO) buffer_gl0_inv(NO, 113, 43)
        buffer_gl1_inv(NO, 114, 44)
    }
    TypedBuffer [B32] [Any, B128, B32] LOAD { tbuffer_load_format_x(0, 0, 0) }
    TypedBuffer [B64] [Any, B128, B32] LOAD { tbuffer_load_format_xy(1, 1, 1) }
    TypedBuffer [B96] [Any, B128, B32] LOAD { tbuffer_load_format_xyz(2, 2, 2) }
    TypedBuffer [B128] [Any, B128, B32] LOAD { tbuffer_load_format_xyzw(3, 3, 3) }

    // Images.
    Image [Any] [Any, B256] LOAD { image_load(0, 0, 0) image_load_mip(1, 1, 1) image_get_resinfo(14, 14, 23) }
    Image [] [Any, B256, B128, Any] STORE { image_store(8, 8, 6) image_store_mip(9, 9, 7) }
    Image [Any] [Any, B256, B128, Any] LOAD STORE {
        image_atomic_swap(16, 15, 10) image_atomic_cmpswap(17, 16, 11) image_atomic_add(18, 17, 12)
        image_atomic_sub(19, 18, 13) image_atomic_smin(20, 20, 14) image_atomic_umin(21, 21, 15)
        image_atomic_smax(22, 22, 16) image_atomic_umax(23, 23, 17) image_atomic_and(24, 24, 18)
        image_atomic_or(25, 25, 19) image_atomic_xor(26, 26, 20)
    }
    Image [Any] [Any, B256, B128] LOAD SAMPLES {
        image_sample(32, 32, 27) image_sample_o(48, 48, 37) image_sample_cl(33, 33, 64) image_sample_cl_o(49, 49, 70)
        image_sample_d(34, 34, 28) image_sample_d_o(50, 50, 38) image_sample_d_cl(35, 35, 65)
        image_sample_d_cl_o(51, 51, 71) image_sample_l(36, 36, 29) image_sample_l_o(52, 52, 39)
        image_sample_b(37, 37, 30) image_sample_b_o(53, 53, 40) image_sample_b_cl(38, 38, 66)
        image_sample_b_cl_o(54, 54, 72) image_sample_lz(39, 39, 31) image_sample_lz_o(55, 55, 41)
        image_sample_c(40, 40, 32) image_sample_c_o(56, 56, 42) image_sample_c_cl(41, 41, 67)
        image_sample_c_cl_o(57, 57, 73) image_sample_c_d(42, 42, 33) image_sample_c_d_o(58, 58, 43)
        image_sample_c_d_cl(43, 43, 68) image_sample_c_d_cl_o(59, 59, 74) image_sample_c_l(44, 44, 34)
        image_sample_c_l_o(60, 60, 44) image_sample_c_b(45, 45, 35) image_sample_c_b_o(61, 61, 45)
        image_sample_c_b_cl(46, 46, 69) image_sample_c_b_cl_o(62, 62, 75) image_sample_c_lz(47, 47, 36)
        image_sample_c_lz_o(63, 63, 46) image_gather4(64, 64, 47) image_gather4_o(80, 80, 53)
        image_gather4_l(68, 68, 48) image_gather4_l_o(84, 84, NO) image_gather4_b(69, 69, 49)
        image_gather4_b_o(85, 85, NO) image_gather4_lz(71, 71, 50) image_gather4_lz_o(87, 87, 54)
        image_gather4_c(72, 72, 51) image_gather4_c_o(88, 88, NO) image_gather4_c_l(76, 76, 99)
        image_gather4_c_l_o(92, 92, NO) image_gather4_c_b(77, 77, 100) image_gather4_c_b_o(93, 93, NO)
        image_gather4_c_lz(79, 79, 52) image_gather4_c_lz_o(95, 95, 55) image_get_lod(96, 96, 56)
    }
}
