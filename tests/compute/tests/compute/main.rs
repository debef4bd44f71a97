//! The embedded binaries, the choice among them, and the run-time API.

mod binaries;
mod checks;
mod compiled;
mod devices;
#[cfg(target_os = "linux")]
mod drivers;
mod functions;
mod sampling;
mod stages;

shaderkiln::include_shader!(mod scale = { source = "
    #version 450
    layout(local_size_x = 4) in;
    layout(push_constant) uniform Gain { float gain; };
    layout(set = 1, binding = 0) buffer Data { float values[]; };
    layout(set = 0, binding = 3) uniform Unused { int unused; };
    void main() { values[gl_GlobalInvocationID.x] *= gain; }
" }, stage = "comp", targets = ["amd", "nvidia", "cpu"]);
