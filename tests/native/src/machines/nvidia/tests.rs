//! The back end on the project's own cases, which instructions it chooses, and what it and the
//! executor refuse.

use shaderkiln_compiler::{Compiler, Options, Source, Target};

use super::{Launch, run_text};
use crate::{Case, Settings, cases, check_all};

/// Every case must give its values, and `ptxas` must take its code.
fn all_pass(cases: &[Case], targets: &[Target]) {
    let settings = Settings {
        targets: targets.into(),
        judges: true,
        ..Settings::default()
    };
    for tally in check_all(cases, &settings, 1) {
        assert!(tally.passed > 0 && tally.passed == cases.len(), "{tally:?}");
    }
}

#[test]
fn shaders_run_on_every_architecture() {
    all_pass(
        &cases::shaders().unwrap(),
        &Target::named("nvidia").collect::<Vec<_>>(),
    );
}

#[test]
fn kernels_agree_with_the_interpreter() {
    all_pass(&cases::kernels().unwrap(), &[Target::Sm75]);
}

#[test]
fn functions_are_precise_enough() {
    all_pass(&cases::maths(), &[Target::Sm120]);
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let programs: Vec<Case> = (0..25)
        .map(|seed| cases::random(seed, &shaderkiln_random::generate_any(seed)))
        .collect();
    all_pass(&programs, &[Target::Sm86]);
}

/// Runs two warps. `%d0` is a buffer of 16 bytes, `%r0` the thread's number, and `%p0` whether that
/// is odd.
fn fault(code: &str) -> String {
    let text = format!(
        ".entry main(.param .u64 buffer) {{
        .reg .pred %p<2>; .reg .b32 %r<3>; .reg .b64 %d<1>; .shared .align 4 .b8 cell[4];
        ld.param.u64 %d0, [buffer]; mov.u32 %r0, %tid.x; and.b32 %r1, %r0, 1; setp.ne.u32 %p0, %r1, 0;
        {code}; ret;
        }}"
    );
    let (arguments, memory) = (256u64.to_le_bytes().into(), vec![(256, vec![0; 16])]);
    run_text(
        &text,
        &mut Launch {
            workgroups: [1; 3],
            workgroup_size: [64, 1, 1],
            arguments,
            memory,
        },
    )
    .err()
    .unwrap_or_default()
}

#[test]
fn the_executor_is_strict() {
    assert_eq!(fault("st.global.b32 [%d0+12], %r0"), "");
    for (code, complaint) in [
        ("add.s32 %r1, %r2, 1", "read before it is written"),
        ("frobnicate.b32 %r1, %r0", "not known"),
        ("add.sat.s32 %r1, %r0, 1", "not known"),
        ("st.global.b32 [%d0+16], %r0", "out of bounds"),
        ("ld.shared.b32 %r1, [%d0]", "out of bounds"),
        ("ld.global.v2.b32 {%r1, %r2}, [%d0+4]", "not aligned to 8"),
        (
            "ld.global.nc.b32 %r1, [%d0]; st.global.b32 [%d0], %r0",
            "also loads as read-only",
        ),
        (
            "ld.shared.b32 %r1, [cell]; add.s32 %r1, %r1, 1; st.global.b32 [%d0], %r1",
            "undefined value is stored",
        ),
        (
            "setp.eq.u32 %p1, %r0, 63; @%p1 st.shared.b32 [cell], %r0; ld.shared.b32 %r1, [cell]; setp.eq.u32 %p1, %r1, 0; @%p1 ret",
            "decides",
        ),
        (
            "@%p0 ret; shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1; st.global.b32 [%d0], %r1",
            "undefined value is stored",
        ),
        ("vote.sync.ballot.b32 %r1, %p0, 1", "lacks its own thread"),
        (
            "@%p0 vote.sync.ballot.b32 %r1, %p0, -1; bar.sync 0",
            "different places",
        ),
        ("@%p0 bar.sync 0; bar.sync 0", "different places"),
    ] {
        assert!(
            fault(code).contains(complaint),
            "`{code}` gave `{}`",
            fault(code)
        );
    }
}

/// The PTX of a compute shader whose text starts on line 2, or its line and the reason why there is
/// none.
fn ptx(text: &str) -> Result<String, (u32, String)> {
    let source = Source::text("test.comp", format!("#version 460\n{text}"));
    let shader = Compiler::new(Options::new().target(Target::Sm90).verify(true))
        .compile(&source)
        .into_result()
        .unwrap();
    match shader.why_missing(Target::Sm90) {
        Some(reason) => Err((reason.line(), reason.message().into())),
        None => Ok(String::from_utf8(shader.binary(Target::Sm90).unwrap().bytes().into()).unwrap()),
    }
}

#[test]
fn instructions_are_as_wide_and_as_fused_as_is_allowed() {
    let sum = "void main() { uint i = gl_WorkGroupID.x; b[i] = a[i] * b[i] + 1.0; }";
    let quads = "void main() { uint i = 4 * gl_WorkGroupID.x; b[0] = a[i] + a[i + 1] + a[i + 2] + a[i + 3]; }";
    let small_array = "void main() { float own[4] = { 0, 0, 0, 0 }; own[gl_WorkGroupID.x] = a[0]; b[0] = own[2]; }";
    let precise = "void main() { precise float x = a[0] * a[1] + a[2]; b[0] = x; }";
    for (qualifiers, ty, main, wanted, unwanted) in [
        (
            "readonly restrict",
            "vec4",
            sum,
            "ld.global.nc.v4.b32",
            "add.rn",
        ),
        ("readonly", "vec4", sum, "st.global.v4.b32", ".nc"),
        ("coherent", "vec2", sum, "ld.relaxed.gpu.global.b64", ".nc"),
        ("", "float", sum, "fma.rn.f32", "mul.rn"),
        ("", "float", precise, "mul.rn.f32", "fma"),
        ("", "float", quads, "ld.global.v4.b32", "ld.global.b32"),
        (
            "",
            "float",
            &quads.replace("4 * ", ""),
            "ld.global.b32",
            "v4",
        ),
        ("", "float", small_array, "selp", ".local"),
        ("volatile", "float", quads, "ld.volatile.global.b32", "v4"),
    ] {
        let blocks = format!(
            "layout(binding = 0) {qualifiers} buffer A {{ {ty} a[]; }}; layout(binding = 1) buffer B {{ {ty} b[]; }};"
        );
        let text = ptx(&format!("{blocks} {main}")).unwrap();
        assert!(
            text.contains(wanted) && !text.contains(unwanted),
            "{qualifiers} {ty}: {main}\n{text}"
        );
    }
}

#[test]
fn refusals_name_their_lines() {
    for (text, line, reason) in [
        (
            "layout(binding = 0, r32f) uniform image2D picture;\nvoid main() {\nimageStore(picture, ivec2(0), vec4(1)); }",
            4,
            "images",
        ),
        (
            "layout(binding = 0) buffer B { uint b; };\nshared uint s[20000];\nvoid main() { s[b] = 1; b = s[0]; }",
            4,
            "80000 bytes of shared",
        ),
        (
            "layout(binding = 0) buffer B { uint b; };\nuint own[100000000];\nvoid main() { own[b] = 1; b = own[b + 1]; }",
            3,
            "16 MiB",
        ),
        (
            "layout(local_size_x = 64, local_size_y = 32) in;\nvoid main() {}",
            3,
            "at most 1024",
        ),
        (
            "layout(binding = 0) buffer B { uint a[1000000], b[1000000]; };\nvoid main() {\na = b; }",
            4,
            "copies whole",
        ),
    ] {
        let refusal = ptx(text).unwrap_err();
        assert!(
            refusal.0 == line && refusal.1.contains(reason),
            "{text}\ngave {refusal:?}"
        );
    }
}
