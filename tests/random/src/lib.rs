//! Well-defined GLSL programs, generated from seeds.
//!
//! A seed names its program, so every choice must be drawn in the same order on every host. No
//! program has undefined behaviour, a race or a float that rounds: any two ways of running it must
//! agree to the bit.

mod expression;
mod kernel;
mod matrices;
mod program;
mod reduce;
mod statement;
mod types;

pub use matrices::generate as generate_matrices;
pub use program::generate;
use program::{INPUT_WORDS, INVOCATIONS, STATE_BYTES};
pub use reduce::reduce;
use types::Random;

/// Whether [`generate_any`] makes a kernel with vectors of halves of this seed. Three in ten do.
pub fn is_kernel(seed: u64) -> bool {
    (6..9).contains(&(seed % 10))
}

/// A program of any kind, for a native target. Every tenth is one of cooperative matrices.
pub fn generate_any(seed: u64) -> String {
    if is_kernel(seed) {
        kernel::generate(seed)
    } else if seed % 10 == 9 {
        generate_matrices(seed)
    } else {
        generate(seed)
    }
}

/// The same as [`inputs`], for [`generate_any`].
pub fn inputs_of_any(seed: u64) -> ([Vec<u8>; 3], u32) {
    if is_kernel(seed) {
        (kernel::inputs(seed), 0)
    } else {
        inputs(seed)
    }
}

/// What the buffers of the program with this seed start with, by binding, and its specialisation
/// constant 0.
pub fn inputs(seed: u64) -> ([Vec<u8>; 3], u32) {
    let mut random = Random(!seed);
    // Most words are small, so that they serve as counts and match the cases of switches.
    let mut word = || {
        if random.one_in(4) {
            random.next() as u32
        } else {
            (random.below(10) as u32).wrapping_sub(2)
        }
    };
    let input = (0..INPUT_WORDS)
        .flat_map(|_| word().to_le_bytes())
        .collect();
    let hashes = vec![0; 4 * INVOCATIONS];
    let states = vec![0; STATE_BYTES * INVOCATIONS];
    ([input, hashes, states], word())
}

/// The program with this seed and its inputs, for a workgroup of more `invocations`. If they all
/// stay to the end, there are barriers between the statements of `main`.
pub fn crowded(seed: u64, invocations: usize) -> (String, [Vec<u8>; 3]) {
    let sized = |pattern: &str, count: usize| pattern.replace('N', &count.to_string());
    let mut text = generate(seed).replace("words[me]", &sized("words[me % N]", INPUT_WORDS));
    for pattern in ["local_size_x = N", "ivec2 scratch[N]"] {
        text = text.replace(&sized(pattern, INVOCATIONS), &sized(pattern, invocations));
    }
    let mut main = text.split_off(text.find("void main()").expect("an entry point"));
    if !main.contains("return") {
        for start in ["if (", "for (", "switch (", "note("] {
            main = main.replace(
                &format!("\n    {start}"),
                &format!("\n    barrier(); {start}"),
            );
        }
    }
    let ([input, ..], _) = inputs(seed);
    let [hashes, states] = [4, STATE_BYTES].map(|each| vec![0; each * invocations]);
    (text + &main, [input, hashes, states])
}

/// Random words without end, the same on every host.
pub fn noise(seed: u64) -> impl Iterator<Item = u32> {
    let mut random = Random(seed);
    std::iter::repeat_with(move || random.next() as u32)
}
