//! Compares the machine code that a Vulkan driver makes of our SPIR-V and of glslc's.
//!
//! A driver compiles a pipeline as a whole, and drops the varyings that one side lacks. So each
//! vertex or fragment shader gets a generated *partner* that gives or takes all of its varyings.
//! Every build of a shader has the same partner and layout, and only its own stage is counted.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use ash::vk;
use serde_json::Value;

use crate::build::build;
use crate::list::{calls, compile, output};
use crate::vulkan::{Binding, Device, Pipeline, Slot};
use crate::{Result, Settings};

/// The descriptors given to an array that has no size.
const UNSIZED_COUNT: u32 = 16;

fn items<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

fn number(object: &Value, key: &str) -> Option<u32> {
    object[key].as_u64().map(|number| number as u32)
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

fn binding(descriptor: &Value) -> Result<Binding> {
    use vk::DescriptorType as Type;
    let kind = match text(descriptor, "kind") {
        "Sampler" => Type::SAMPLER,
        "CombinedImageSampler" => Type::COMBINED_IMAGE_SAMPLER,
        "SampledImage" => Type::SAMPLED_IMAGE,
        "StorageImage" => Type::STORAGE_IMAGE,
        "UniformTexelBuffer" => Type::UNIFORM_TEXEL_BUFFER,
        "StorageTexelBuffer" => Type::STORAGE_TEXEL_BUFFER,
        "UniformBuffer" => Type::UNIFORM_BUFFER,
        "StorageBuffer" => Type::STORAGE_BUFFER,
        other => return Err(format!("it has a descriptor of the kind {other}").into()),
    };
    Ok(Binding {
        set: number(descriptor, "set").unwrap_or(0),
        binding: number(descriptor, "binding").unwrap_or(0),
        kind,
        count: number(descriptor, "count").unwrap_or(UNSIZED_COUNT),
    })
}

/// A vertex attribute or a colour attachment for each location of these inputs or outputs.
fn slots(variables: &[Value]) -> Vec<Slot> {
    let mut formats = BTreeMap::new();
    for variable in variables {
        let format = match text(variable, "type").chars().next() {
            Some('i') => vk::Format::R32G32B32A32_SINT,
            Some('u') => vk::Format::R32G32B32A32_UINT,
            _ => vk::Format::R32G32B32A32_SFLOAT,
        };
        let first = number(variable, "location").unwrap_or(0);
        let count = number(variable, "locations").unwrap_or(1);
        formats.extend((first..first + count).map(|location| (location, format)));
    }
    formats
        .into_iter()
        .map(|(location, format)| Slot { location, format })
        .collect()
}

/// The GLSL of a partner that copies `varyings` from or to a buffer in `set`.
fn partner_source(is_vertex: bool, varyings: &[Value], set: u32) -> String {
    let direction = if is_vertex { "out" } else { "flat in" };
    let mut declarations = String::new();
    let mut members = String::new();
    let mut code = String::from(if is_vertex {
        "gl_Position = data.position;"
    } else {
        ""
    });
    for (index, varying) in varyings.iter().enumerate() {
        let ty = text(varying, "type");
        let location = number(varying, "location").unwrap_or(0);
        let component = match number(varying, "component") {
            Some(component @ 1..) => format!(", component = {component}"),
            _ => String::new(),
        };
        declarations +=
            &format!("layout(location = {location}{component}) {direction} {ty} v{index};\n");
        members += &format!("{ty} v{index}; ");
        code += &if is_vertex {
            format!("v{index} = data.v{index};")
        } else {
            format!("data.v{index} = v{index};")
        };
    }
    // The element varies, so that the driver cannot take any varying for a constant.
    let element = if is_vertex {
        "gl_VertexIndex"
    } else {
        "int(gl_FragCoord.x)"
    };
    let access = if is_vertex { "readonly" } else { "writeonly" };
    format!(
        "#version 450\n{declarations}struct Data {{ vec4 position; {members}}};\n\
         layout(set = {set}, binding = 0) {access} buffer All {{ Data all_data[]; }};\n\
         #define data all_data[{element}]\nvoid main() {{ {code} }}\n"
    )
}

/// The pipeline for a shader, from the interface that its unoptimised SPIR-V declares.
pub fn describe(spirv: &[u8], shaderkiln: &Path, scratch: &Path) -> Result<Pipeline> {
    let run = |arguments: &[&str]| {
        output(
            Command::new(shaderkiln)
                .args(arguments)
                .current_dir(scratch),
        )
    };
    std::fs::write(scratch.join("shader.spv"), spirv)?;
    let report: Value = serde_json::from_slice(&run(&[
        "reflect",
        "--json",
        "--target-env=vulkan1.3",
        "-O0",
        "shader.spv",
    ])?)?;
    let shader = &report["shaders"][0];
    let push_constants = &shader["push_constants"];
    let mut pipeline = Pipeline {
        bindings: items(shader, "descriptors")
            .iter()
            .map(binding)
            .collect::<Result<_>>()?,
        push_bytes: number(push_constants, "offset").unwrap_or(0)
            + number(push_constants, "size").unwrap_or(0),
        ..Pipeline::default()
    };
    let set = pipeline
        .bindings
        .iter()
        .map(|it| it.set + 1)
        .max()
        .unwrap_or(0);
    let (name, source) = match text(shader, "stage") {
        "comp" => {
            pipeline.stage = vk::ShaderStageFlags::COMPUTE;
            return Ok(pipeline);
        }
        "vert" => {
            pipeline.stage = vk::ShaderStageFlags::VERTEX;
            pipeline.attributes = slots(items(shader, "inputs"));
            (
                "partner.frag",
                partner_source(false, items(shader, "outputs"), set),
            )
        }
        "frag" => {
            pipeline.stage = vk::ShaderStageFlags::FRAGMENT;
            pipeline.attachments = slots(items(shader, "outputs"));
            (
                "partner.vert",
                partner_source(true, items(shader, "inputs"), set),
            )
        }
        other => return Err(format!("it is a {other} shader").into()),
    };
    std::fs::write(scratch.join(name), source)?;
    pipeline.partner = run(&["--target-env=vulkan1.3", name, "-o", "-"])?;
    pipeline.bindings.push(Binding {
        set,
        binding: 0,
        kind: vk::DescriptorType::STORAGE_BUFFER,
        count: 1,
    });
    Ok(pipeline)
}

/// Prints the total of each of the driver's statistics for our `-O`, and its ratio to glslc's.
pub fn compare(settings: &Settings, scratch: &Path) -> Result<()> {
    let device = Device::open()?;
    let calls = calls(settings)?;
    let shaderkiln = build("compiler/cli", "shaderkiln", "dev")?;
    let ours = compile(&shaderkiln, "-O", &calls, scratch)?;
    let plain = compile(Path::new("glslc"), "-O0", &calls, scratch)?;
    let optimised = compile(Path::new("glslc"), "-O", &calls, scratch)?;

    // By statistic: the totals of the three builds.
    let mut totals: BTreeMap<String, [f64; 3]> = BTreeMap::new();
    let mut measured = 0;
    for (index, file) in calls.iter().flat_map(|call| &call.files).enumerate() {
        let pipeline = match describe(&plain[index], &shaderkiln, scratch) {
            Ok(pipeline) => pipeline,
            Err(reason) => {
                eprintln!("{} is left out: {reason}", file.display());
                continue;
            }
        };
        // The builds take turns to go first, as the first finds the processor's caches cold.
        let builds = [&ours, &plain, &optimised];
        for turn in 0..builds.len() {
            let column = (index + turn) % builds.len();
            let statistics = device.statistics(&pipeline, &builds[column][index]);
            for (name, figure) in
                statistics.map_err(|error| format!("{}: {error}", file.display()))?
            {
                totals.entry(name).or_default()[column] += figure;
            }
        }
        measured += 1;
    }
    if measured == 0 {
        return Err("every shader was left out".into());
    }

    println!("{measured} of {} shaders, on {}\n", ours.len(), device.name);
    println!("| Figure | shaderkiln -O | Over glslc | Over glslc -O |\n| --- | --- | --- | --- |");
    for (name, [ours, plain, optimised]) in totals {
        let ratio = |theirs: f64| {
            if theirs == 0.0 {
                "glslc has none".to_owned()
            } else {
                format!("{:.3}", ours / theirs)
            }
        };
        println!(
            "| {name} | {ours:.0} | {} | {} |",
            ratio(plain),
            ratio(optimised)
        );
    }
    Ok(())
}
