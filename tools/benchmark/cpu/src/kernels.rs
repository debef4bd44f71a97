//! The kernels, and the problems that they solve.

use shaderkiln::{Shader, include_shader};

pub struct Problem {
    pub name: &'static str,
    pub shader: Shader,
    /// The push constant.
    pub size: u32,
    pub workgroups: [u32; 3],
    /// How many floats it reads and writes.
    pub inputs: u32,
    pub outputs: u32,
}

/// With `shrink` above 1, each does that much less work along both of its dimensions.
pub fn problems(shrink: u32) -> [Problem; 6] {
    let square = |name, shader, side: u32, workgroup: u32, [inputs, outputs]: [u32; 2]| {
        let size = side / shrink;
        Problem {
            name,
            shader,
            size,
            workgroups: [size / workgroup, size / workgroup, 1],
            inputs: (inputs * size * size).max(1),
            outputs: outputs * size * size,
        }
    };
    let sums = 8192 / shrink / shrink;
    let bodies = 4096 / shrink;
    [
        square(
            "Mandelbrot",
            include_shader!("shaders/mandelbrot.comp"),
            1024,
            8,
            [0, 1],
        ),
        square(
            "Matrix product",
            include_shader!("shaders/product.comp"),
            512,
            16,
            [2, 1],
        ),
        Problem {
            name: "Reduction",
            shader: include_shader!("shaders/reduction.comp", target_env = "vulkan1.1"),
            size: sums,
            workgroups: [sums, 1, 1],
            inputs: 1024 * sums,
            outputs: sums,
        },
        square(
            "Blur",
            include_shader!("shaders/blur.comp"),
            1024,
            16,
            [4, 4],
        ),
        Problem {
            name: "N-body",
            shader: include_shader!("shaders/n-body.comp"),
            size: bodies,
            workgroups: [bodies / 64, 1, 1],
            inputs: 4 * bodies,
            outputs: 4 * bodies,
        },
        square(
            "Ray marcher",
            include_shader!("shaders/ray-marcher.comp"),
            512,
            8,
            [0, 1],
        ),
    ]
}
