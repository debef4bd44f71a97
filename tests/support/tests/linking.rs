//! What linking refuses, and what it does to the stages that it accepts. `tests/shaders/linking` draws with them.

use shaderkiln_compiler::{Compiler, Options, Shader, Source};
use shaderkiln_test_support::{disassemble, validate};

fn sources(stages: &[(&str, &str)]) -> Vec<Source> {
    stages.iter().map(|(stage, text)| Source::text(format!("a.{stage}"), format!("#version 450\n{text}"))).collect()
}

fn text(shader: &Shader) -> String {
    validate(shader.spirv(), "vulkan1.0", &[]).unwrap();
    disassemble(shader.spirv()).unwrap()
}

fn linked(options: Options, stages: &[(&str, &str)]) -> Vec<Shader> {
    let shaders = Compiler::new(options.verify(true)).link(&sources(stages)).into_result().unwrap();
    shaders.iter().for_each(|shader| drop(text(shader)));
    shaders
}

fn error(stages: &[(&str, &str)]) -> String {
    Compiler::new(Options::new()).link(&sources(stages)).into_result().unwrap_err().to_string()
}

const VERTEX: &str = "layout(location = 0) in vec4 place; layout(location = 1) in vec4 normal;
    layout(location = 0) out vec4 unread; layout(location = 2) out float fog; layout(location = 3) out float gain;
    layout(location = 5) out Surface { vec2 uv; flat int tag; vec3 spare; };
    void main() {
        gl_Position = place; unread = normalize(normal); fog = place.z; gain = 1.0;
        uv = place.xy; tag = gl_VertexIndex; spare = sin(normal.xyz);
    }";
const FRAGMENT: &str = "layout(location = 2) in float fog; layout(location = 3) in float gain;
    layout(location = 5) in Surface { vec2 uv; flat int tag; vec3 spare; };
    layout(location = 0) out vec4 color;
    void main() { color = vec4(uv, fog, tag) * gain; }";

#[test]
fn a_linked_pair_has_fewer_varyings_and_instructions() {
    let stages = [("frag", FRAGMENT), ("vert", VERTEX)];
    let together = linked(Options::new(), &stages);
    let compile = |source| Compiler::new(Options::new()).compile(source).into_result().unwrap();
    let sources = sources(&stages);
    let apart: Vec<Shader> = sources.iter().map(compile).collect();
    let instructions = |shader| text(shader).lines().skip_while(|line| !line.contains("OpFunction ")).count();
    for (together, apart) in together.iter().zip(&apart) {
        assert!(instructions(together) < instructions(apart), "{}", text(together));
    }
    let usage = |shader: &Shader| shader.reflection().usage.clone();
    assert_eq!(usage(&apart[1]).outputs_written, [(0, 1), (2, 2), (5, 3)]);
    // `uv` and `fog` share a location, and `tag` has the other. Nothing needs `normal` any more.
    assert_eq!((usage(&together[1]).outputs_written, usage(&together[0]).inputs_read), (vec![(0, 2)], vec![(0, 2)]));
    assert_eq!(usage(&together[1]).inputs_read, [(0, 1)]);
}

#[test]
fn what_is_unread_dies_back_through_every_stage() {
    let geometry = "layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 1) in float a[]; layout(location = 4) in float b[]; layout(location = 6) in vec2 one[];
        layout(location = 1) out float c; layout(location = 4) out float d;
        void main() { c = a[0]; d = b[0] * one[0].y; EmitVertex(); }";
    let vertex = "layout(location = 0) in float x; layout(location = 1) in float y;
        layout(location = 1) out float a; layout(location = 4) out float b; layout(location = 6) out vec2 one;
        void main() { a = x; b = y; one = vec2(1.0); }";
    let fragment = "layout(location = 4) in float d; layout(location = 0) out float e; void main() { e = d; }";
    let shaders = linked(Options::new(), &[("vert", vertex), ("geom", geometry), ("frag", fragment)]);
    let inputs: Vec<_> = shaders.iter().map(|shader| shader.reflection().usage.inputs_read.clone()).collect();
    assert_eq!(inputs, [[(1, 1)], [(0, 1)], [(0, 1)]]);
}

#[test]
fn captured_outputs_stay_where_they_are() {
    let vertex = "layout(location = 3, xfb_offset = 0) out float captured; layout(location = 5) out float used;
        void main() { captured = 1.0; used = gl_VertexIndex; }";
    let fragment = "layout(location = 5) in float used; layout(location = 0) out float e; void main() { e = used; }";
    let shaders = linked(Options::new(), &[("vert", vertex), ("frag", fragment)]);
    assert_eq!(shaders[0].reflection().usage.outputs_written, [(3, 1), (5, 1)]);
}

#[test]
fn a_generated_control_shader_passes_blocks_and_positions() {
    let vertex = "layout(location = 2) out B { vec2 a; float b[2]; }; void main() { a = vec2(gl_VertexIndex); }";
    let evaluation = "layout(quads) in; layout(location = 2) in B { vec2 a; float b[2]; } v[];
        void main() { gl_Position = gl_in[1].gl_Position + v[3].a.x * gl_TessLevelInner[0]; }";
    let stages = [("vert", vertex), ("tese", evaluation)];
    let shaders = linked(Options::new().passthrough_patch(4, [2.0; 4], [3.0; 2]), &stages);
    assert!(text(&shaders[2]).contains("OutputVertices 4"));
    assert_eq!(shaders[2].reflection().usage.outputs_written, [(0, 1)]);
    assert!(error(&stages).contains("no tessellation control shader"));
}

#[test]
fn a_mismatch_shows_both_declarations() {
    let cases = [
        ("layout(location = 0) out vec3 n;", "layout(location = 0) in vec2 n;", "n.x", "is `vec2`, but"),
        ("layout(location = 0) out float n;", "layout(location = 1) in float n;", "n", "has no output"),
        ("layout(binding = 0) uniform U { float n; };", "layout(binding = 0) uniform U { int n; };", "n", "`int n`"),
        ("layout(binding = 0) buffer U { float n; };", "layout(binding = 0) uniform U { float n; };", "n", "binding 0"),
        ("layout(binding = 1) uniform sampler3D s;", "layout(binding = 1) uniform sampler2D s;", "0", "sampler3D"),
        (
            "layout(push_constant) uniform P { float m, n; };",
            "layout(push_constant) uniform P { float n; };",
            "n",
            "push constants",
        ),
    ];
    for (output, input, used, complaint) in cases {
        let fragment = format!("{input}\nlayout(location = 0) out float e; void main() {{ e = {used}; }}");
        let message = error(&[("vert", &format!("{output}\nvoid main() {{}}")), ("frag", &fragment)]);
        assert!(message.starts_with("a.frag:2:"), "{message}");
        assert!([complaint, output, input].iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn stages_may_leave_out_what_they_do_not_use() {
    let vertex = "layout(push_constant) uniform P { vec4 shift; }; layout(binding = 0) uniform U { float a, b; };
        void main() { gl_Position = shift * b; }";
    let fragment = "layout(push_constant) uniform Q { layout(offset = 16) float tint; };
        layout(binding = 0) uniform U { float a; }; layout(location = 9) in float idle;
        layout(location = 0) out float e; void main() { e = tint * a; }";
    assert_eq!(linked(Options::new(), &[("vert", vertex), ("frag", fragment)]).len(), 2);
}

#[test]
fn stages_must_form_one_pipeline() {
    let empty = "void main() {}";
    assert!(error(&[("vert", empty), ("vert", empty)]).contains("two vertex shaders"));
    assert!(error(&[("vert", empty), ("comp", empty)]).contains("cannot be in one pipeline"));
}
