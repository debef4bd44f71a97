fn main() {
    let root = std::env::var("CARGO_MANIFEST_DIR").expect("Cargo sets this");
    println!("cargo::metadata=shaderkiln_export={root}/shaders");
    println!("cargo::rerun-if-changed=build.rs");
}
