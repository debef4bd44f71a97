//! Cooperative matrices, with and without a matrix unit.

use shaderkiln_compiler::{Compiler, Options, Source, Target, TargetEnv};

use super::listing;
use crate::cases::{self, HEADER};
use crate::{Case, Settings, check_all};

/// A target for each unit, and one with none.
const TARGETS: [Target; 6] = [
    Target::Gfx1030,
    Target::Gfx1100,
    Target::Gfx1201,
    Target::Gfx942,
    Target::Sm75,
    Target::Sm86,
];

fn assert_all_pass(cases: &[Case], targets: &[Target], judges: bool) {
    let settings = Settings {
        targets: targets.to_vec(),
        judges,
        ..Settings::default()
    };
    for tally in check_all(cases, &settings, 1) {
        assert_eq!(tally.passed, cases.len(), "{tally}");
    }
}

#[test]
fn products_have_the_right_values() {
    let products = cases::products();
    assert_all_pass(&products, &TARGETS, false);
    assert_all_pass(&products, &[Target::Cpu], false);
    assert_all_pass(&products[..5], &[Target::Sm75, Target::Sm86], true);
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let case = |seed| cases::random(seed, &shaderkiln_random::generate_matrices(seed));
    assert_all_pass(&(0..3).map(case).collect::<Vec<_>>(), &TARGETS, false);
}

/// A loop of products, each of whose factors is loaded as the unit takes it.
fn tiled(factor: &str, sum: &str) -> String {
    format!(
        "{HEADER}layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer In {{ {factor} factors[]; }};
        layout(binding = 1) buffer Out {{ {sum} sums[]; }};
        layout(push_constant) uniform Sizes {{ uint depth; }};
        void main() {{
            coopmat<{factor}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
            coopmat<{factor}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
            coopmat<{sum}, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
            coopMatLoad(c, sums, 0, 16, ROWS);
            for (uint k = 0; k < depth; k += 16) {{
                coopMatLoad(a, factors, k, depth, ROWS);
                coopMatLoad(b, factors, 16 * depth + k, depth, COLUMNS);
                c = coopMatMulAdd(a, b, c);
            }}
            coopMatStore(c, sums, 0, 16, ROWS);
        }}"
    )
}

#[test]
fn each_unit_is_used_and_no_element_moves_between_lanes() {
    let types = [
        ["float16_t", "float"],
        ["float16_t", "float16_t"],
        ["int8_t", "int"],
    ];
    let wmma = [
        "wmma_f32_16x16x16_f16",
        "wmma_f16_16x16x16_f16",
        "wmma_i32_16x16x16_iu8",
    ];
    let mfma = [
        "mfma_f32_16x16x16_f16",
        "mfma_f32_16x16x16_f16",
        "mfma_i32_16x16x32_i8",
    ];
    let turing = [
        "k8.row.col.f32",
        "k8.row.col.f16",
        "m8n8k16.row.col.s32.s8.s8",
    ];
    let ampere = [
        "k16.row.col.f32",
        "k16.row.col.f16",
        "m16n8k16.row.col.s32.s8.s8",
    ];
    for (&target, names) in TARGETS[1..].iter().zip([wmma, wmma, mfma, turing, ampere]) {
        for ([factor, sum], name) in types.into_iter().zip(names) {
            let code = listing("x.comp", &tiled(factor, sum), target).unwrap();
            let shuffles = code.contains("permute") || code.contains("shfl");
            assert!(code.contains(name) && !shuffles, "{code}");
        }
    }
}

#[test]
fn factors_and_sums_stay_in_place_through_a_loop() {
    for target in [Target::Gfx1100, Target::Gfx1201, Target::Gfx942] {
        let code = listing("x.comp", &tiled("float16_t", "float"), target).unwrap();
        let is_product = |block: &&str| block.contains("16x16x16");
        let body = code.split("\n.L").find(is_product).unwrap();
        let is_narrow = body.contains("load_u16") || body.contains("load_ushort");
        assert!(!body.contains("v_mov_b32") && !is_narrow, "{code}");
    }
}

#[test]
fn a_workgroup_takes_the_default_that_was_written_for_its_constant() {
    let text = tiled("float16_t", "float").replace(
        "layout(local_size_x = 64) in;",
        "layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint WIDTH = 128;",
    );
    let options = Options::new().target_env(TargetEnv::Vulkan1_3);
    let compiler = Compiler::new(options.target(Target::Gfx1100));
    let shader = compiler.compile(&Source::text("x.comp", text));
    let shader = shader.into_result().unwrap();
    assert_eq!(shader.info().workgroup_size, Some([128, 1, 1]));
    assert!(shader.binary(Target::Gfx1100).is_some());
}

#[test]
fn a_refusal_says_what_is_in_the_way() {
    for (invocations, rows, scope, reason) in [
        (
            32,
            16,
            "Subgroup",
            "unless the workgroup is whole subgroups of 64",
        ),
        (64, 256, "Subgroup", "of 256x16: a side is from 1 to 128"),
        (64, 16, "Workgroup", "other than KHR's at subgroup scope"),
    ] {
        let text = format!(
            "{HEADER}layout(local_size_x = {invocations}) in;
            layout(binding = 0) buffer Out {{ float results[]; }};
            void main() {{
                coopMatStore(coopmat<float, gl_Scope{scope}, {rows}, 16, gl_MatrixUseA>(1), results, 0, 16, ROWS);
            }}"
        );
        let refusal = listing("x.comp", &text, Target::Gfx900).unwrap_err();
        assert!(
            refusal.contains("x.comp:11:") && refusal.contains(reason),
            "{refusal}"
        );
    }
}
