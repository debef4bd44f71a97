//! Runs a fragment shader in a test's harness and on lavapipe, with the same made-up inputs,
//! uniforms and textures, and compares the outputs.

use std::fmt::Write;

use ash::vk;
use shaderkiln::testing::{
    __Numbers, Address, Compare, Filter, Format, Harness, Inputs, Sampler, Texture, Value,
};
use shaderkiln::{Binding, Plain, Stage};
use shaderkiln_build::__private::CompiledStage;
use shaderkiln_compiler::info::{
    Descriptor, DescriptorKind, ImageShape, Layout, ScalarKind, ShaderInfo, Varying,
};
use shaderkiln_compiler::{Compiler, Options, Source};
use shaderkiln_ir::spv::{BuiltIn, StorageClass};
use shaderkiln_ir::{Module, Scalar, Traits};
use shaderkiln_test_support::gpu::{self, Job, Kind, Resource, Sampled};

use super::Compiled;
use crate::Miss;

/// The width and height of the picture.
const SIDE: usize = 4;
/// Of an output, or of 1 if that is more. Vulkan allows about this much in one `sin` or `pow`.
const TOLERANCE: f32 = 2e-3;

/// The components of a value whose type is known only when this runs.
struct Floats(Vec<f32>);

impl Value for Floats {
    fn __put(&self, out: &mut __Numbers) {
        self.0.iter().for_each(|it| it.__put(out));
    }

    fn __take(input: &mut __Numbers) -> Option<Floats> {
        Some(Floats(std::iter::from_fn(|| f32::__take(input)).collect()))
    }
}

/// The centre of the pixel of an invocation.
fn centre(index: usize) -> [f32; 2] {
    let quad = index / 4;
    let x = quad % (SIDE / 2) * 2 + index % 2;
    let y = quad / (SIDE / 2) * 2 + index / 2 % 2;
    [x, y].map(|it| it as f32 + 0.5)
}

fn unsupported(what: &str) -> Miss {
    Miss::Refused(format!("this test makes up no {what}"))
}

/// The same things for both sides.
struct Scene {
    harness: Harness,
    job: Job,
    state: u32,
}

impl Scene {
    /// From 0.1 to 0.9, with so few bits that interpolation is exact.
    fn number(&mut self) -> f32 {
        self.state = self
            .state
            .wrapping_mul(1_664_525)
            .wrapping_add(1_013_904_223);
        (26 + (self.state >> 20) % 205) as f32 / 256.0
    }

    /// Inputs that change evenly over the picture, and a vertex shader that gives the same.
    fn inputs(&mut self, module: &Module) -> Result<(Inputs, String), Miss> {
        let mut inputs = Inputs::new(SIDE * SIDE);
        let mut declarations = String::new();
        let mut body = String::new();
        for &global in &module.globals {
            let pointer = module.types.as_pointer(module.ty(global));
            let Some(((ty, StorageClass::Input), variable)) = pointer.zip(module.variable(global))
            else {
                continue;
            };
            let qualifiers = &variable.qualifiers;
            let element = module.types.without_arrays(ty);
            let location = match (qualifiers.builtin, qualifiers.location) {
                (Some(BuiltIn::FragCoord), _) => {
                    inputs = inputs.each("gl_FragCoord", |it| [centre(it), [0.0, 1.0]]);
                    continue;
                }
                (Some(BuiltIn::FrontFacing), _) => continue,
                (_, Some(location))
                    if element.is_scalar_or_vector()
                        && element.component() == Some(Scalar::F32) =>
                {
                    location
                }
                _ => return Err(unsupported("input of this kind")),
            };
            let length = if element == ty {
                1
            } else {
                module.part_count(ty).unwrap_or(1)
            };
            let is_flat = qualifiers.traits.has(Traits::FLAT);
            let steepness = if is_flat { 0.0 } else { 1.0 / 64.0 };
            let planes: Vec<[f32; 3]> = (0..length * element.rows())
                .map(|_| [1.0, steepness, steepness].map(|scale| scale * self.number()))
                .collect();
            let glsl = ["float", "vec2", "vec3", "vec4"][element.rows() as usize - 1];
            for (location, planes) in (location..).zip(planes.chunks(element.rows() as usize)) {
                let term =
                    |[base, x, y]: &[f32; 3]| format!("{base:?} + {x:?} * at.x + {y:?} * at.y");
                let terms: Vec<String> = planes.iter().map(term).collect();
                _ = writeln!(
                    declarations,
                    "layout(location = {location}) out {glsl} v{location};"
                );
                _ = writeln!(body, "v{location} = {glsl}({});", terms.join(", "));
            }
            inputs = inputs.each(&variable.name, |index| {
                let [x, y] = centre(index);
                Floats(
                    planes
                        .iter()
                        .map(|it| it[0] + it[1] * x + it[2] * y)
                        .collect(),
                )
            });
        }
        // Counter-clockwise, and so front-facing.
        let vertex = format!(
            "#version 450\n{declarations}void main() {{
                vec2 corner = vec2(gl_VertexIndex / 2, gl_VertexIndex % 2) * 2;
                vec2 at = corner * {SIDE};
                gl_Position = vec4(corner * 2 - 1, 0, 1);
                {body}
            }}"
        );
        Ok((inputs, vertex))
    }

    fn descriptor(&mut self, info: &ShaderInfo, descriptor: &Descriptor) -> Result<(), Miss> {
        let place = Binding::new(descriptor.set, descriptor.binding);
        let is_taken = self
            .job
            .resources
            .iter()
            .any(|it| it.binding == descriptor.binding);
        if descriptor.set != 0 || descriptor.count != Some(1) || is_taken {
            return Err(unsupported("second set, array or alias of descriptors"));
        }
        let resource = |kind, data| Resource {
            kind,
            ..Resource::buffer(descriptor.binding, data)
        };
        let resource = match (descriptor.kind, descriptor.layout, &descriptor.image) {
            (DescriptorKind::UniformBuffer, Some(layout), _) => {
                let layout = &info.layouts[layout.0];
                let mut words: Vec<u32> = (0..layout.size.div_ceil(4))
                    .map(|_| self.number().to_bits())
                    .collect();
                set_integers(info, layout, &mut words);
                self.harness
                    .buffer(place, &words)
                    .map_err(|it| it.to_string())?;
                resource(Kind::Uniform, words.as_bytes().to_vec())
            }
            (DescriptorKind::CombinedImageSampler, _, Some(image))
                if image.texel == ScalarKind::Float && !image.is_arrayed =>
            {
                let (view_type, [height, depth, layers]) = match image.shape {
                    ImageShape::D1 => (vk::ImageViewType::TYPE_1D, [1, 1, 1]),
                    ImageShape::D3 => (vk::ImageViewType::TYPE_3D, [4, 4, 1]),
                    ImageShape::Cube => (vk::ImageViewType::CUBE, [4, 1, 6]),
                    _ => (vk::ImageViewType::TYPE_2D, [4, 1, 1]),
                };
                let (format, vulkan) = match image.is_depth {
                    true => (Format::Depth32Float, vk::Format::D32_SFLOAT),
                    false => (Format::Rgba32Float, vk::Format::R32G32B32A32_SFLOAT),
                };
                let count = height * depth * layers * format.bytes() as u32;
                let texels: Vec<f32> = (0..count).map(|_| self.number()).collect();
                let mut sampler = Sampler::new(Filter::Linear, Address::Repeat);
                sampler.compare = image.is_depth.then_some(Compare::Less);
                let texture = Texture::new(format, [4, height], &texels).sampler(sampler);
                let texture = texture.depth(depth).layers(layers);
                self.harness
                    .texture(place, &texture)
                    .map_err(|it| it.to_string())?;
                let kind = Kind::Sampled(Sampled {
                    format: vulkan,
                    texel_bytes: format.bytes() as u32,
                    view_type,
                    depth,
                    layers,
                    levels: 1,
                    filter: vk::Filter::LINEAR,
                    address: vk::SamplerAddressMode::REPEAT,
                    compare: image.is_depth.then_some(vk::CompareOp::LESS),
                });
                Resource {
                    size: [4, height],
                    ..resource(kind, texels.as_bytes().to_vec())
                }
            }
            _ => return Err(unsupported("descriptor of this kind")),
        };
        self.job.resources.push(resource);
        Ok(())
    }
}

/// Makes each integer and boolean 1, as some are counts and indices.
fn set_integers(info: &ShaderInfo, layout: &Layout, words: &mut [u32]) {
    for member in &layout.members {
        let count: u32 = member.array_lengths.iter().flatten().product();
        let stride = member.array_strides.iter().min().copied().unwrap_or(0);
        for index in 0..count {
            let words = &mut words[(member.offset + index * stride) as usize / 4..];
            if let Some(inner) = member.layout {
                set_integers(info, &info.layouts[inner.0], words);
            } else if let Some(numeric) = member.numeric.filter(|it| it.kind != ScalarKind::Float) {
                words[..numeric.rows as usize].fill(1);
            }
        }
    }
}

/// `module` is the shader at `-O0`.
pub fn compare(compiled: &Compiled, module: &Module) -> Result<(), Miss> {
    let info = compiled.shader.info();
    if info.stage != Stage::Fragment || info.push_constants.is_some() {
        return Err(unsupported(
            "push constants, and runs only fragment shaders",
        ));
    }
    let mut scene = Scene {
        harness: Harness::new(),
        job: Job {
            count: [3, 1, 1],
            ..Job::default()
        },
        state: 1,
    };
    let (inputs, vertex) = scene.inputs(module)?;
    for descriptor in &info.descriptors {
        scene.descriptor(info, descriptor)?;
    }
    let Scene {
        mut harness,
        mut job,
        ..
    } = scene;

    let stage = CompiledStage::new("shader", compiled.shader.clone(), &[compiled.target]);
    let shader = &shaderkiln::__private::leak_shaders(&[stage], &[])[0];
    // Where the result is undefined, there is nothing to compare.
    let undefined = |error: shaderkiln::testing::Error| Miss::Refused(error.to_string());
    let outputs = harness.shade(shader, &inputs).map_err(undefined)?;
    let mut ours = Vec::new();
    let mut unset = None;
    for output in &info.outputs {
        let is_taken = |it: &Varying| it.location == output.location && it.name != output.name;
        if info.outputs.iter().any(is_taken) {
            return Err(unsupported("blending of two sources"));
        }
        for (index, location) in (output.location..)
            .take(output.locations as usize)
            .enumerate()
        {
            let name = match output.array_lengths.is_empty() {
                true => output.name.clone(),
                false => format!("{}[{index}]", output.name),
            };
            match outputs.kept::<Floats>(&name) {
                Ok(values) => ours.push((name, location, values)),
                Err(error) => unset = Some(error),
            }
        }
    }
    let Some(locations) = ours.iter().map(|it| it.1 + 1).max() else {
        return Err(unset.map_or(unsupported("depth buffer"), undefined));
    };
    let first_target = job.resources.len();
    for binding in 0..locations {
        job.resources.push(Resource {
            binding,
            ..Resource::target([SIDE as u32; 2])
        });
    }
    let vertex = Compiler::new(Options::new()).compile(&Source::text("cover.vert", vertex));
    let vertex = vertex.into_result().map_err(|error| error.to_string())?;
    job.shaders = [&vertex, compiled.shader]
        .map(|it| (it.stage(), it.spirv().to_vec()))
        .into();
    gpu::run(&mut job).map_err(|verdict| format!("on lavapipe: {verdict:?}"))?;

    let mut compared = 0;
    for (name, location, values) in ours {
        let target = &job.resources[first_target + location as usize];
        for (index, value) in values.into_iter().enumerate() {
            let [x, y] = centre(index).map(|it| it as usize);
            // A fragment that is discarded leaves the zeros.
            let is_kept = value.is_some();
            for (at, ours) in value.map_or(vec![0.0], |it| it.0).into_iter().enumerate() {
                let start = 16 * (y * SIDE + x) + 4 * at;
                let theirs = f32::from_bytes(&target.data[start..]).unwrap_or(f32::NAN);
                // Vulkan need not keep infinities and NaNs.
                if !ours.is_finite() {
                    continue;
                } else if theirs.is_nan() || (ours - theirs).abs() > TOLERANCE * ours.abs().max(1.0)
                {
                    return Err(format!("component {at} of `{name}` at ({x}, {y}) is {ours}, and on lavapipe {theirs}").into());
                }
                compared += usize::from(is_kept);
            }
        }
    }
    match compared {
        0 => Err(Miss::Refused("these inputs leave no finite output".into())),
        _ => Ok(()),
    }
}
