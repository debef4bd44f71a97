//! HLSL gets what GLSL does: the Builder, linking, variants, the cache, sharing and hot reload.

use crate::project::*;

const SHARED: &str = "#define GAIN 0.5
#define LIGHT_COUNT (2u * 4)
static const float2x3 SKEW = {1, 2, 3, 4, 5, 6};
struct Light { float range; float3 at; };
namespace Defaults { static const Light LAMP = {2, 3, 4, 5}; }
";

const SKY: &str = r#"#include "shared.hlsli"
cbuffer Sky : register(b3) { float4 tint; };
struct Between { float4 position : SV_Position; float4 colour : COLOUR; };
Between Vertex(float4 position : POSITION, float4 colour : COLOUR) {
    Between result = {position, colour};
    return result;
}
float4 Pixel(Between input) : SV_Target {
#ifdef SHADED
    return tint * GAIN * input.colour;
#else
    return tint * GAIN;
#endif
}
"#;

const MAIN: &str = r#"
shaderkiln::include_shader!(
    mod sky = [
        { path = "sky.hlsl", stage = "vert", entry = "Vertex" },
        { path = "sky.hlsl", stage = "frag", entry = "Pixel" },
    ],
    variants = { SHADED = [false, true] },
);

fn main() {
    // Linking drops the vertex's colour unless the pixel shader reads it.
    for shaded in [false, true] {
        let stages = sky::Variant { shaded }.stages().unwrap();
        assert_eq!(stages[0].info().reads_input(1), shaded);
    }
    assert_eq!(shared::LIGHT_COUNT, 8u32);
    assert_eq!(shared::SKEW, [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]);
    // DXC lets a vector follow a scalar closely, where GLSL would put it at 16.
    assert_eq!(std::mem::offset_of!(shared::Light, at), 4);
    assert_eq!(shared::DEFAULTS_LAMP.at, [3.0, 4.0, 5.0]);
    assert_eq!(pixel::bindings::SKY.binding(), 13);

    let mut watcher = shaderkiln::Watcher::new(&pixel::SHADER);
    if std::env::var_os("EDIT").is_some() {
        let source = std::fs::read_to_string("shared.hlsli").unwrap();
        std::fs::write("shared.hlsli", source.replace("0.5", "0.75")).unwrap();
        assert!(watcher.poll().unwrap() && watcher.shader().spirv().contains(&0.75f32.to_bits()));
        let source = std::fs::read_to_string("sky.hlsl").unwrap();
        std::fs::write("sky.hlsl", source.replace("b3", "b4")).unwrap();
        assert!(watcher.poll().unwrap_err().to_string().contains("this edit changes"));
    }
    print!("{}", pixel::SHADER.spirv().contains(&0.25f32.to_bits()));
}"#;

#[test]
fn a_crate_builds_links_shares_caches_and_reloads_it() {
    let project = Project::new("hlsl", "");
    project.edit(
        "Cargo.toml",
        "features = []",
        "features = ['hlsl-in', 'hot-reload']",
    );
    let calls = r#".module(Module::new("shared").file("shared.hlsli").header("std430").export("LIGHT_COUNT"))
        .module(Module::new("pixel").file("sky.hlsl").stage("frag").entry_point("Pixel").hlsl_flags("-fvk-b-shift 10 all"))"#;
    project.write("build.rs", build_script(calls));
    project.write("shared.hlsli", SHARED);
    project.write("sky.hlsl", SKY);
    project.write("src/main.rs", format!("{INCLUDE_BUILT}{MAIN}"));
    assert_eq!(project.run(), "false");

    project.edit("src/main.rs", "fn main", "\nfn main");
    assert_eq!(project.run_counting(), ("false".to_owned(), 0));
    project.edit("shared.hlsli", "0.5", "0.25");
    assert_eq!(project.run(), "true");
    project.edit("shared.hlsli", "0.25", "0.5");
    assert_eq!(succeed(project.cargo("run").env("EDIT", "1")).0, "false");
}
