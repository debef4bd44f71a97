//! The kernels that `tools/benchmark` counts the instructions of also give the right values.

use std::path::Path;

use shaderkiln_compiler::{Source, Target};
use shaderkiln_ir::Scalar;
use shaderkiln_ir::eval::from_f64;
use shaderkiln_random::noise;
use shaderkiln_test_support::gpu::Job;

use crate::{Case, Expect, Run, Settings, check_all};

/// Whole numbers from -2 to 2, of which no sum here rounds.
fn numbers(scalar: Scalar, seed: u64, count: usize) -> Vec<u8> {
    let bits = noise(seed).map(|word| from_f64(scalar, f64::from(word % 5) - 2.0));
    let bytes = |bits: u64| bits.to_le_bytes().into_iter().take(scalar.bytes() as usize);
    bits.take(count).flat_map(bytes).collect()
}

fn case<const N: usize>(name: &str, buffers: [Vec<u8>; N], sizes: &[u32], expect: Expect) -> Case {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools/benchmark/kernels");
    let job = Job {
        push_constants: sizes.iter().flat_map(|size| size.to_le_bytes()).collect(),
        ..Job::on_buffers(buffers)
    };
    Case {
        name: name.into(),
        source: Source::file(folder.join(name).with_extension("comp")),
        flags: Vec::new(),
        runs: vec![Run { job, expect }],
    }
}

fn product(name: &str, scalar: Scalar) -> Case {
    let [a, b] = [1, 2].map(|seed| numbers(scalar, seed, 64 * 32));
    let c = vec![0; 64 * 64 * scalar.bytes() as usize];
    case(name, [a, b, c], &[64, 32], Expect::Interpreter)
}

fn softmax() -> Case {
    let judge = |job: &Job| {
        let [row, found] = [0, 1].map(|binding| {
            let words = job.resources[binding].data.as_chunks().0.iter();
            words.map(|it| f32::from_le_bytes(*it)).collect::<Vec<_>>()
        });
        let sum: f32 = row.iter().map(|it| it.exp()).sum();
        let is_near = |(x, y): (&f32, &f32)| (y * sum / x.exp() - 1.0).abs() < 1e-4;
        let is_right = row.iter().zip(&found).all(is_near);
        is_right.then_some(()).ok_or(format!("{found:?}"))
    };
    let buffers = [numbers(Scalar::F32, 1, 300), vec![0; 4 * 300]];
    case("softmax", buffers, &[300], Expect::Values(Box::new(judge)))
}

fn quantised_dot() -> Case {
    let block = |index: u64| {
        let weights = noise(index).take(4).flat_map(u32::to_le_bytes);
        numbers(Scalar::F16, index, 2).into_iter().chain(weights)
    };
    let blocks = (0..32).flat_map(block).collect();
    let buffers = [blocks, numbers(Scalar::F16, 1, 32 * 32), vec![0; 16]];
    case("quantised-dot", buffers, &[32], Expect::Interpreter)
}

#[test]
fn the_benchmarks_kernels_are_right() {
    let row = [numbers(Scalar::F32, 1, 4 * 1024), vec![0; 16]];
    let cases = [
        product("product-f32", Scalar::F32),
        product("product-f16", Scalar::F16),
        case("reduction", row, &[1024], Expect::Interpreter),
        softmax(),
        quantised_dot(),
    ];
    let settings = Settings {
        targets: vec![Target::Gfx1100, Target::Gfx942],
        ..Settings::default()
    };
    for tally in check_all(&cases, &settings, 1) {
        assert_eq!(tally.passed, cases.len(), "{tally}");
    }
}
