//! Links the command at a fixed address on Linux, as GCC's compilers are.
//!
//! A build system starts it once for each shader. Moving it would have the loader patch 120 pages
//! of tables every time, which is a tenth of a typical compilation. The stack, the heap and the
//! libraries are still placed at random.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let config = |name| std::env::var(name).unwrap_or_default();
    // A static executable starts through code of its own, which rustc has chosen already.
    let is_static = config("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if config("TARGET") == "x86_64-unknown-linux-gnu" && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
