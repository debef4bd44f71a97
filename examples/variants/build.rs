use shaderkiln_build::{Builder, Error, Module};

fn main() -> Result<(), Error> {
    let shape = Module::new("shape")
        .file("shaders/shape.comp")
        .variants("DISTANCE", ["disc", "square", "diamond"])
        .variants("HOLLOW", [false, true])
        .variants("SAMPLES", [1, 4])
        // A square's edges follow the pixels, so more samples would change nothing.
        .exclude([("DISTANCE", "square".into()), ("SAMPLES", 4.into())]);
    Builder::new().module(shape).build()
}
