//! Embeds a compute shader, prints its info, runs it through ash and writes `mandelbrot.png`.

use headless::{Gpu, Image, Inputs, Resource, Result};
use shaderkiln::{Plain, PushConstants, Shader, include_shader};

include_shader!(mod mandelbrot = "examples/mandelbrot.comp");

const SIZE: [u32; 2] = [960, 640];

fn main() -> Result<()> {
    describe(&mandelbrot::SHADER);
    let gpu = match Gpu::open() {
        Ok(gpu) => gpu,
        Err(error) => {
            println!("No picture, as there is no Vulkan device ({error}).");
            println!("Install your GPU's driver, or lavapipe, which needs no GPU: `apt install mesa-vulkan-drivers`.");
            return Ok(());
        }
    };
    render(&gpu)?.save("mandelbrot.png")?;
    println!("Wrote mandelbrot.png, drawn by {}.", gpu.name);
    Ok(())
}

fn describe(shader: &Shader) {
    let info = shader.info();
    println!("{}: {:?} shader, {} words of SPIR-V", shader.name(), info.stage(), shader.spirv().len());
    if let Some([x, y, z]) = info.workgroup_size() {
        println!("  workgroup size {x} x {y} x {z}");
    }
    for it in info.descriptors() {
        let used = if it.access().writes() { "written" } else { "not written" };
        println!("  set {}, binding {}: {:?} `{}`, {used}", it.set(), it.binding(), it.kind(), it.name());
    }
    for member in info.push_constants().iter().flat_map(|range| range.layout().members()) {
        println!("  push constant at offset {}: {} `{}`", member.offset(), member.type_name(), member.name());
    }
    for constant in info.spec_constants() {
        println!("  specialisation constant {}: {} `{}`", constant.id(), constant.type_name(), constant.name());
    }
    println!("  reads {}", info.builtins_read().join(", "));
}

fn render(gpu: &Gpu) -> Result<Image> {
    let mut image = Image::new(SIZE);
    let window = mandelbrot::Window { size: SIZE, centre: [-0.65, 0.0], width: 3.6 };
    let inputs = Inputs {
        resources: vec![(mandelbrot::bindings::PICTURE, Resource::Output(image.pixels.as_bytes_mut()))],
        push_constants: window.push_bytes(),
        ..Inputs::default()
    };
    gpu.compute(&mandelbrot::SHADER, SIZE, inputs)?;
    Ok(image)
}

#[test]
fn the_black_pixels_have_the_area_of_the_set() -> Result<()> {
    let image = render(&Gpu::open()?)?;
    let area = image.pixels.iter().filter(|pixel| **pixel == [0, 0, 0, 255]).count() as f32 * (3.6f32 / 960.0).powi(2);
    assert!((area - 1.507).abs() < 0.03, "{area}");
    Ok(())
}
