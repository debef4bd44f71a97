//! A bad index stays inside its buffer, or the shader's own arrays. The emulators fault on any other address.

use shaderkiln_compiler::{Source, Target};
use shaderkiln_test_support::gpu::Job;

use crate::{Case, Expect, Run, Settings, check_all};

const SHADER: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Indices { uint indices[4]; uvec4 vectors[]; };
layout(binding = 1) buffer Words { uint few[2]; uint words[]; };
layout(binding = 2) buffer Sums { uint sums[4]; };
layout(binding = 3) buffer Many { uint many[]; } blocks[1];
void main() {
    uint own = gl_LocalInvocationIndex, bad = indices[own];
    uvec4 beyond = vectors[bad] + vectors[indices[1]] + vectors[1000] + vectors[0x8000000u];
    sums[own] = beyond.x + beyond.y + beyond.z + beyond.w;
    few[bad] = 1;
    words[bad + 1] = 1;
    atomicOr(words[bad], 1);
    blocks[bad].many[bad] = 1;
}";

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn a_bad_index_reaches_the_end_of_its_buffer() {
    // The last word is part of a vector, which no aligned access can reach.
    let input = bytes(&[2, 77, 0x3000_0100, 0x0123_4567, 1, 2, 3, 4, 1000]);
    let buffers = vec![input, vec![0; 16], vec![0; 16], vec![0; 16]];
    let judge = |job: &Job| {
        let found: Vec<&[u8]> = job.resources[1..].iter().map(|it| &it.data[..]).collect();
        let wanted = [[0, 0, 1, 1], [40; 4], [0, 0, 1, 1]].map(|words| bytes(&words));
        (found == wanted).then_some(()).ok_or(format!("{found:?}"))
    };
    assert_passes(SHADER, buffers, judge);
}

fn assert_passes(shader: &str, buffers: Vec<Vec<u8>>, judge: fn(&Job) -> Result<(), String>) {
    let case = Case {
        name: "bounds".into(),
        source: Source::text("bounds.comp", shader),
        flags: Vec::new(),
        runs: vec![Run {
            job: Job::on_buffers(buffers),
            expect: Expect::Values(Box::new(judge)),
        }],
    };
    let settings = Settings {
        targets: vec![Target::Gfx900, Target::Gfx1100, Target::Sm75],
        ..Settings::default()
    };
    for tally in check_all(&[case], &settings, 1) {
        assert_eq!(tally.passed, 1, "{tally}");
    }
}

const ARRAYS: &str = "#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint far, near, results[3]; };
void main() {
    uint own[100];
    for (uint at = 0; at < 100; at++) own[at] = at + near;
    own[far + 1] = 500;
    results[0] = own[far];
    results[1] = own[near - 1];
    const uint table[64] = uint[](TABLE);
    results[2] = table[far + 2];
}";

#[test]
fn a_bad_index_reaches_the_end_of_a_shaders_own_arrays() {
    let squares: Vec<String> = (0..64).map(|at| format!("{}", at * at)).collect();
    let judge = |job: &Job| {
        let found = &job.resources[0].data[8..];
        let is_right = found == bytes(&[500, 5, 63 * 63]);
        is_right.then_some(()).ok_or(format!("{found:?}"))
    };
    let source = ARRAYS.replace("TABLE", &squares.join(", "));
    assert_passes(&source, vec![bytes(&[0x123_4567, 3, 0, 0, 0])], judge);
}
