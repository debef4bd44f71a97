//! What the AMD back end chooses, counts and refuses. `tests/native` checks that its code gives the
//! right values.
#![cfg(feature = "amd")]

use shaderkiln_compiler::Target::{self, Gfx900, Gfx1030, Gfx1100};
use shaderkiln_compiler::{Compiler, Options, Shader, Source};

const KERNEL: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer In { uint n[4096]; float f[]; };
layout(binding = 1) buffer Out { uint m[4096]; float g[]; };
layout(push_constant) uniform Push { uint p, q; };
#define ID gl_LocalInvocationID.x
";

const FRAGMENT: &str = "#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform Block { vec4 a, b, c, d; };
";

fn compile(target: Target, name: &str, text: &str) -> Shader {
    let options = Options::new().target(target).listing(true).verify(true);
    Compiler::new(options)
        .compile(&Source::text(name, text))
        .into_result()
        .unwrap()
}

/// A shader's listing and statistics.
struct Code(String, Vec<(String, u32)>);

impl Code {
    fn of(target: Target, name: &str, text: &str) -> Code {
        let shader = compile(target, name, text);
        let binary = shader
            .binary(target)
            .unwrap_or_else(|| panic!("{:?}", shader.why_missing(target)));
        let statistics = binary
            .statistics()
            .map(|(name, figure)| (name.to_owned(), figure))
            .collect();
        Code(
            String::from_utf8(binary.bytes().to_vec()).unwrap(),
            statistics,
        )
    }

    fn kernel(target: Target, body: &str) -> Code {
        Code::of(
            target,
            "x.comp",
            &format!("{KERNEL}void main() {{ {body} }}"),
        )
    }

    fn fragment(target: Target, body: &str) -> Code {
        Code::of(
            target,
            "x.frag",
            &format!("{FRAGMENT}void main() {{ {body} }}"),
        )
    }

    #[track_caller]
    fn has(&self, text: &str, times: usize) -> &Code {
        assert_eq!(
            self.0.matches(text).count(),
            times,
            "`{text}` in\n{}",
            self.0
        );
        self
    }

    fn figure(&self, name: &str) -> u32 {
        self.1.iter().find(|(known, _)| known == name).unwrap().1
    }
}

#[test]
fn uniform_work_stays_on_the_scalar_unit() {
    let code = Code::kernel(
        Gfx900,
        "uint s = 0; for (uint i = 0; i < p; i++) s += n[i] * q; m[ID] = s;",
    );
    code.has("s_mul_i32", 1)
        .has("global_load", 0)
        .has("exec", 0);
}

#[test]
fn a_load_after_a_store_avoids_the_scalar_cache() {
    Code::kernel(Gfx1100, "m[ID] = 1; m[ID + 128] = n[p];").has("global_load_b32", 1);
}

#[test]
fn only_divergent_branches_touch_exec() {
    Code::kernel(Gfx1030, "if (p > 3) m[ID] = 1;")
        .has("exec", 0)
        .has("s_cbranch_scc", 1);
    Code::kernel(Gfx1030, "if (ID > 3) m[ID] = 1;")
        .has("s_and_saveexec_b32", 1)
        .has("s_cbranch_scc", 0);
}

#[test]
fn a_divergent_continue_leaves_the_test_of_a_loop_uniform() {
    let body = "for (uint i = 0; i < p; i++) { if (n[ID + i] == 0) continue; m[i] = 1; if (n[i] == ID) continue; m[ID] = i; }";
    // The test stands ahead of the loop, and at its end.
    Code::kernel(Gfx1100, body).has("s_cbranch_scc", 2);
}

#[test]
fn products_fuse_unless_they_are_precise() {
    Code::kernel(Gfx1030, "g[ID] = f[ID] * f[ID + 1] + f[ID + 2];")
        .has("v_fmac_f32", 1)
        .has("v_mul_f32", 0);
    Code::kernel(
        Gfx1030,
        "precise float x = f[ID] * f[ID + 1] + f[ID + 2]; g[ID] = x;",
    )
    .has("fma", 0);
    // Kernels keep denormals, which `v_mad_f32` would not.
    Code::kernel(Gfx900, "g[ID] = f[ID] * f[ID + 1] + f[ID + 2];").has("v_fma_f32", 1);
    Code::kernel(
        Gfx1100,
        "g[ID] = unpackHalf2x16(n[ID]).y * f[ID] + f[ID + 1];",
    )
    .has("v_fma_mix_f32", 1)
    .has("v_cvt", 0);
}

#[test]
fn signs_and_clamps_become_modifiers() {
    let code = Code::fragment(Gfx900, "colour = vec4(clamp(-abs(v.x) * v.y, 0.0, 1.0));");
    code.has("v_mul_f32", 1)
        .has("clamp", 1)
        .has("v_max", 0)
        .has("v_xor", 0)
        .has("v_mov", 0);
}

#[test]
fn neighbouring_uniforms_are_one_load() {
    Code::fragment(Gfx900, "colour = (a * v + b) * c + d;")
        .has("s_buffer_load", 1)
        .has("s_buffer_load_dwordx16", 1);
}

#[test]
fn a_sample_fetches_only_what_is_read_and_needs_no_copies() {
    for target in [Gfx900, Gfx1030, Gfx1100] {
        let code = Code::fragment(target, "colour = texture(image, v.xy).ywyw;");
        code.has("dmask:0xa", 1).has("s_wqm", 1).has("v_mov", 0);
    }
    Code::fragment(Gfx900, "colour = textureLod(image, v.xy, 0.0);")
        .has("image_sample_lz", 1)
        .has("s_wqm", 0);
}

#[test]
fn independent_loads_start_before_any_is_awaited() {
    let code = Code::kernel(
        Gfx1100,
        "float s = 0; for (uint i = 0; i < 8; i++) s = sin(s) + f[ID + 128 * i]; g[ID] = s;",
    );
    let (before, _) = code.0.split_once("vmcnt").unwrap();
    assert_eq!(before.matches("global_load").count(), 8, "{}", code.0);
}

#[test]
fn a_barrier_within_one_wave_is_only_a_wait() {
    let text = |size| {
        format!(
            "#version 450\nlayout(local_size_x = {size}) in; shared uint s[64]; void main() {{ barrier(); }}"
        )
    };
    Code::of(Gfx900, "x.comp", &text(64)).has("s_barrier", 0);
    Code::of(Gfx1030, "x.comp", &text(64)).has("s_barrier", 1);
}

/// A kernel that keeps `count` values live across a barrier.
fn crowded(target: Target, count: u32) -> Code {
    let loads: String = (0..count)
        .map(|at| format!("uint x{at} = m[ID + {}];", 2 * at))
        .collect();
    let stores: String = (0..count)
        .map(|at| format!("m[ID + {}] = x{at};", 2 * at + 1))
        .collect();
    Code::kernel(target, &format!("{loads} barrier(); {stores}"))
}

#[test]
fn the_statistics_follow_the_pressure() {
    let figures =
        |code: Code| ["+max_waves", "spilled_vgprs", "scratch_bytes"].map(|name| code.figure(name));
    assert_eq!(
        figures(crowded(Gfx900, 8)),
        [8, 0, 0],
        "16 barriers limit workgroups of two waves"
    );
    assert_eq!(figures(crowded(Gfx900, 100)), [2, 0, 0]);
    let [waves, spilled, scratch] = figures(crowded(Gfx900, 300));
    assert!(
        waves == 1 && (45..60).contains(&spilled) && scratch == 4 * spilled,
        "{waves} {spilled} {scratch}"
    );
    let array = Code::kernel(
        Gfx1100,
        "uint a[100]; for (uint i = 0; i < p; i++) a[n[i]] = i; m[ID] = a[ID];",
    );
    assert_eq!(
        ["private_vgprs", "scratch_bytes"].map(|name| array.figure(name)),
        [100, 400]
    );
}

#[test]
fn a_large_workgroup_spills_so_that_all_its_waves_fit() {
    let loads: String = (0..80)
        .map(|at| format!("uint x{at} = m[ID + {}];", 2 * at))
        .collect();
    let stores: String = (0..80)
        .map(|at| format!("m[ID + {}] = x{at};", 2 * at + 1))
        .collect();
    let text = format!(
        "{}void main() {{ {loads} barrier(); {stores} }}",
        KERNEL.replace("128", "1024")
    );
    let code = Code::of(Gfx900, "x.comp", &text);
    assert!(
        code.figure("vgprs") <= 64
            && code.figure("spilled_vgprs") > 0
            && code.figure("+max_waves") == 4
    );
}

#[test]
fn the_second_source_of_a_blend_is_the_second_target() {
    let text = "#version 450\nlayout(location = 0) out vec4 a;\nlayout(location = 0, index = 1) out vec4 b;
        void main() { a = vec4(1); b = vec4(2); }";
    Code::of(Gfx1030, "x.frag", text)
        .has("mrt0", 1)
        .has("mrt1", 1);
    Code::of(Gfx1100, "x.frag", text)
        .has("mrt", 0)
        .has("dual_src_blend0", 1)
        .has("dual_src_blend1", 1);
}

#[test]
fn a_refusal_names_its_cause_and_line() {
    let cases = [
        (
            "x.comp",
            "layout(binding = 0, r32f) uniform image2D i;\nvoid main() {\nimageStore(i, ivec2(0), vec4(1)); }",
            4,
            "an image",
        ),
        (
            "x.comp",
            "layout(local_size_x = 64, local_size_y = 32) in;\nvoid main() {}",
            3,
            "over 1024 invocations",
        ),
        (
            "x.comp",
            "shared uint s[20000];\nvoid main() { atomicAdd(s[gl_WorkGroupID.x], 1); }",
            3,
            "shared memory",
        ),
        (
            "x.tesc",
            "layout(vertices = 1) out;\nvoid main() {}",
            3,
            "a stage other than",
        ),
        (
            "x.frag",
            "layout(location = 0) in float v;\nvoid main() {\ngl_FragDepth = interpolateAtSample(v, 1); }",
            4,
            "InterpolateAtSample",
        ),
        (
            "x.vert",
            "layout(location = 900) out float v;\nvoid main() { v = 1; }",
            2,
            "a location past",
        ),
    ];
    for (name, text, line, words) in cases {
        let shader = compile(Gfx900, name, &format!("#version 450\n{text}"));
        let reason = shader
            .why_missing(Gfx900)
            .unwrap_or_else(|| panic!("{text} compiled"));
        assert!(
            reason.line() == line && reason.message().contains(words),
            "{reason:?}"
        );
    }
}

/// Declares the halves of four words, as `a`, `b` and `c`, and stores the `f16vec4` that `result`
/// is.
fn on_halves(target: Target, result: &str) -> Code {
    let text = format!(
        "{KERNEL}layout(binding = 2) buffer Halves {{ f16vec4 h[]; }};
        void main() {{ f16vec4 a = h[ID], b = h[ID + 128], c = h[ID + 256]; h[ID] = {result}; }}"
    );
    Code::of(target, "x.comp", &text)
}

#[test]
fn halves_are_computed_in_pairs() {
    for target in [Gfx900, Gfx1030, Gfx1100] {
        for result in ["fma(a, b, c)", "a.yxww * b.x - c", "-a * b + 2.0hf"] {
            on_halves(target, result)
                .has("v_pk_fma_f16", 2)
                .has("_f16 ", 2)
                .has("v_perm", 0)
                .has("v_lshr", 0)
                .has("v_or", 0)
                .has("v_xor", 0);
        }
    }
}

#[test]
fn two_loads_fill_the_halves_of_a_word() {
    let text = format!(
        "{KERNEL}layout(binding = 2) readonly buffer Halves {{ float16_t h[]; }};
        void main() {{ m[ID] = packFloat2x16(f16vec2(h[ID], h[ID + 128])); }}"
    );
    Code::of(Gfx1100, "x.comp", &text)
        .has("global_load_d16_hi_b16", 1)
        .has("v_perm", 0)
        .has("vmcnt", 1);
    Code::of(Gfx900, "x.comp", &text).has("v_perm", 1);
}

#[test]
fn neighbours_in_a_buffer_are_clamped_and_moved_at_once() {
    let body = "float x = f[q * ID]; for (uint i = 0; i < 4; i++) g[p * ID + i] = x;";
    Code::kernel(Gfx1100, body)
        .has("global_store_b128", 1)
        .has("global_store", 1)
        .has("v_min_u32", 2);
}

#[test]
fn distant_words_of_shared_memory_move_in_twos() {
    let text = format!(
        "{KERNEL}shared uint s[8192];
        void main() {{ s[ID] = p; s[ID + 128] = q; barrier(); m[ID] = s[ID + 4001] * s[ID + 4007]; }}"
    );
    Code::of(Gfx1100, "x.comp", &text)
        .has("ds_store_2addr", 1)
        .has("ds_load_2addr", 1)
        .has("ds_", 2);
}

/// The instructions of the last loop, which must be tested at its end.
fn last_loop(code: &Code) -> Code {
    let (before, after) = code.0.rsplit_once("s_cbranch_scc1 ").unwrap();
    let label = format!("{}:", after.lines().next().unwrap());
    Code(before.split_once(&label).unwrap().1.to_owned(), Vec::new())
}

#[test]
fn a_loop_holds_neither_invariants_nor_waits_for_arguments() {
    let body = "float s = 0; for (uint i = 0; i < p; i++) s += f[ID * q + i] / f[ID]; g[ID] = s;";
    let text = format!("{KERNEL}void main() {{ {body} }}").replace("readonly", "readonly restrict");
    last_loop(&Code::of(Gfx1030, "x.comp", &text))
        .has("global_load", 1)
        .has("v_mul_lo", 0)
        .has("v_rcp", 0)
        .has("lgkmcnt", 0)
        .has("s_branch", 0);
}

#[test]
fn a_tile_of_multiply_adds_issues_in_twos() {
    let text = format!(
        "{KERNEL}shared vec4 s[256];
        void main() {{
            mat4 sums = mat4(0);
            for (uint i = 0; i < p; i++) sums += outerProduct(s[ID + i], s[i]);
            for (uint i = 0; i < 16; i++) g[ID * 16 + i] = sums[i / 4][i % 4];
        }}"
    );
    let code = last_loop(&Code::of(Gfx1100, "x.comp", &text));
    let issues = code.0.lines().filter(|line| line.contains("fma")).count();
    assert!(issues <= 9, "{}", code.0);
    code.has("s_waitcnt", 1);
    Code::of(Gfx1030, "x.comp", &text).has("v_dual", 0);
}

#[test]
fn gfx942_computes_floats_in_pairs() {
    let text = format!(
        "{KERNEL}layout(binding = 2) buffer Vectors {{ vec4 v[]; }};
        void main() {{ v[ID] = v[ID] * v[ID + 128].y - v[ID + 256]; }}"
    );
    Code::of(Target::Gfx942, "x.comp", &text).has("v_pk_fma_f32", 2);
}

#[test]
fn branches_share_one_load_of_the_arguments() {
    let body = "if (ID < 3) m[ID] = p; barrier(); if (ID > 7) m[ID] = p + 1;";
    let code = Code::kernel(Gfx1030, body);
    let (_, after) = code.0.split_once("s_and_saveexec").unwrap();
    assert!(!after.contains("s_load"), "{}", code.0);
}
