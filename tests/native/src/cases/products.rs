//! Products of cooperative matrices, beside the same sums in Rust.

use shaderkiln_compiler::Source;
use shaderkiln_test_support::gpu::Job;

use crate::{Case, Expect, Run};

/// What a shader needs in order to use them.
pub const HEADER: &str = "#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
#define ROWS gl_CooperativeMatrixLayoutRowMajor
#define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
";

/// Gives `2 * (A * B + C) + 1`. A and B go through shared memory, to get their type, and B's is
/// viewed as vectors. Every stride is 32, which is wider than the matrices.
const PRODUCT: &str = "
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint DEPTH = K;
layout(binding = 0) readonly buffer In { int numbers[]; };
layout(binding = 1) buffer Out { int results[]; };
shared FACTOR left[1024];
shared PAIR right[512];
shared SUM added[1024];
#define ACCUMULATOR(T) coopmat<T, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
struct Kept { ACCUMULATOR(SUM) sums[2]; };
ACCUMULATOR(SUM) doubled(ACCUMULATOR(SUM) sum) { return sum * SUM(2); }
void main() {
    for (uint i = gl_LocalInvocationIndex; i < 1024; i += 64) {
        left[i] = FACTOR(float(numbers[i]));
        if (i < 512) right[i] = PAIR(vec2(numbers[1024 + 2 * i], numbers[1025 + 2 * i]));
        added[i] = SUM(numbers[2048 + i]);
    }
    barrier();
    coopmat<FACTOR, gl_ScopeSubgroup, M, DEPTH, gl_MatrixUseA> a;
    coopmat<FACTOR, gl_ScopeSubgroup, DEPTH, N, gl_MatrixUseB> b;
    Kept kept;
    kept.sums[0] = ACCUMULATOR(SUM)(0);
    coopMatLoad(a, left, 0, 32, LAYOUT);
    coopMatLoad(b, right, 0, 16, LAYOUT_OF_B);
    coopMatLoad(kept.sums[1], added, 0, 32, LAYOUT);
    ACCUMULATOR(SUM) sum = doubled(coopMatMulAdd(a, b, kept.sums[0]) + kept.sums[1]);
    for (int i = 0; i < sum.length(); i++) sum[i] += SUM(1);
    coopMatStore(ACCUMULATOR(int)(sum), results, 0, 32, LAYOUT);
}";

/// `layouts` are B's, and that of the other matrices.
fn product([m, n, k]: [usize; 3], [factor, pair, sum]: [&str; 3], layouts: [&str; 2]) -> Case {
    let [layout_of_b, layout] = layouts;
    let least = if factor.starts_with('u') { 0 } else { -3 };
    let number = |index: usize| (index * index / 5 % 7) as i32 + least;
    let place = |layout, row: usize, column: usize| match layout {
        "ROWS" => 32 * row + column,
        _ => 32 * column + row,
    };
    let at = |row, column| place(layout, row, column);
    let mut wanted = vec![0; 1024];
    for (row, column) in (0..m).flat_map(|row| (0..n).map(move |column| (row, column))) {
        let terms = (0..k)
            .map(|step| number(at(row, step)) * number(1024 + place(layout_of_b, step, column)));
        wanted[at(row, column)] = 2 * (terms.sum::<i32>() + number(2048 + at(row, column))) + 1;
    }
    let wanted: Vec<u8> = wanted.into_iter().flat_map(i32::to_le_bytes).collect();
    let judge = move |job: &Job| {
        let wrong = wanted
            .iter()
            .zip(&job.resources[1].data)
            .position(|(a, b)| a != b);
        wrong.map_or(Ok(()), |byte| Err(format!("word {} is wrong", byte / 4)))
    };
    let input = (0..3072)
        .flat_map(|index| number(index).to_le_bytes())
        .collect();
    let flags = format!(
        "--target-env=vulkan1.3 -DM={m} -DN={n} -DK={k} -DFACTOR={factor} -DPAIR={pair} -DSUM={sum} -DLAYOUT={layout} -DLAYOUT_OF_B={layout_of_b}"
    );
    Case {
        source: Source::text("product.comp", [HEADER, PRODUCT].concat()),
        flags: flags.split(' ').map(String::from).collect(),
        name: flags,
        runs: vec![Run {
            job: Job::on_buffers([input, vec![0; 4096]]),
            expect: Expect::Values(Box::new(judge)),
        }],
    }
}

/// One for each type of element and each shape that some matrix unit has, and a few that none has.
pub fn products() -> Vec<Case> {
    let halves = ["float16_t", "f16vec2", "float"];
    let only_halves = ["float16_t", "f16vec2", "float16_t"];
    let bytes = ["int8_t", "i8vec2", "int"];
    vec![
        product([16, 16, 16], halves, ["ROWS"; 2]),
        product([16, 16, 16], only_halves, ["COLUMNS"; 2]),
        product(
            [16, 16, 16],
            ["bfloat16_t", "bf16vec2", "float"],
            ["ROWS"; 2],
        ),
        product([16, 16, 4], ["float", "vec2", "float"], ["COLUMNS"; 2]),
        product([16, 16, 16], bytes, ["COLUMNS"; 2]),
        product([16, 16, 32], bytes, ["ROWS"; 2]),
        product([16, 16, 16], ["uint8_t", "u8vec2", "uint"], ["ROWS"; 2]),
        product([32, 32, 32], halves, ["COLUMNS"; 2]),
        product([16, 8, 8], only_halves, ["ROWS"; 2]),
        product([8, 24, 32], bytes, ["ROWS"; 2]),
        product([4, 2, 1], halves, ["COLUMNS"; 2]),
        // As llama.cpp has them, each lane's factors lie together.
        product([16, 16, 16], halves, ["COLUMNS", "ROWS"]),
        product([16, 16, 16], only_halves, ["COLUMNS", "ROWS"]),
    ]
}
