//! The preprocessor and the rendering of its messages. What follows a form feed is the file that `#include` finds.
#![no_main]

mod common;

use shaderkiln_compiler::{Compiler, Source};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (main, header) = data.split_at(data.iter().position(|byte| *byte == 0x0c).unwrap_or(data.len()));
    let _ = Compiler::default().preprocess_with(&Source::text("main", main), &mut common::Header(header));
});
