//! The emulator must run what `llc` compiles, and must stop when a wait or an idle state is taken
//! out of it.

use shaderkiln_amd_emulator::{CodeObject, Outcome, decode, llvm, run_kernel};
use shaderkiln_amdgpu::isa::{Chip, Generation, Instruction, Opcode, encode};

const WORDS: usize = 1 << 15;

pub fn compile(chip: Chip, ir: &str) -> CodeObject {
    let bytes = llvm::compile(chip, &[ir, include_str!("kernels/common.ll")].concat());
    CodeObject {
        minds_sgpr_hazard: false,
        ..CodeObject::load(&bytes.unwrap_or_else(|complaint| panic!("{complaint}"))).unwrap()
    }
}

/// What a kernel leaves in its output.
pub fn run(object: &CodeObject, workgroups: u32, size: u32, input: &[u32]) -> Outcome<Vec<u32>> {
    let input = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut buffers = [
        (0x1_ffff_ff00, input),
        (0x7000_0000_0000, vec![0; 4 * WORDS]),
    ];
    let arguments = [buffers[0].0, buffers[1].0].map(u64::to_le_bytes).concat();
    run_kernel(
        object,
        [workgroups, 1, 1],
        [size, 1, 1],
        &arguments,
        &mut buffers,
    )?;
    Ok(buffers[1]
        .1
        .as_chunks()
        .0
        .iter()
        .map(|bytes| u32::from_le_bytes(*bytes))
        .collect())
}

pub fn noise(count: u32) -> Vec<u32> {
    (1..=count)
        .map(|index| index.wrapping_mul(0x9e37_79b9))
        .map(|word| (word ^ word >> 15).wrapping_mul(0x85eb_ca6b))
        .collect()
}

/// Checks a kernel's output. Then it weakens each wait and idle state in turn, and counts, by
/// opcode, those that the emulator misses and those that it catches.
fn check(
    chip: Chip,
    ir: &str,
    workgroups: u32,
    size: u32,
    expected: &[u32],
) -> Vec<(Opcode, bool)> {
    let (mut object, input) = (compile(chip, ir), noise(workgroups * size));
    let output =
        run(&object, workgroups, size, &input).unwrap_or_else(|fault| panic!("{chip:?}: {fault}"));
    assert_eq!(output[..expected.len()], *expected, "{chip:?}");

    let (mut outcomes, mut place) = (Vec::new(), object.code.start);
    while place < object.code.end {
        let (instruction, length) =
            decode(chip, object.wave_size(), &object.image[place..]).unwrap();
        if let Some((idle_states, complaint)) = weakening(&instruction) {
            let (original, mut idle) = (object.image.clone(), Vec::new());
            encode(
                chip,
                &Instruction::immediate(Opcode::s_nop, idle_states),
                &mut idle,
            );
            object.image[place..place + 4].copy_from_slice(&idle[0].to_le_bytes());
            let fault = run(&object, workgroups, size, &input).err();
            let is_caught = fault.is_some_and(|fault| fault.contains(complaint));
            outcomes.push((instruction.opcode, is_caught));
            object.image = original;
        }
        place += length;
    }
    outcomes
}

/// For a wait or an idle state: the count of the `s_nop` that falls just short of it, and a word of
/// the fault that should follow.
fn weakening(instruction: &Instruction) -> Option<(u16, &'static str)> {
    match instruction.opcode {
        Opcode::s_nop => Some((instruction.fields.immediate.checked_sub(1)?, "hazard")),
        Opcode::s_waitcnt_depctr | Opcode::v_nop => Some((0, "hazard")),
        opcode => (opcode.name().starts_with("s_wait")).then_some((0, "outstanding")),
    }
}

fn assert_all_caught(chip: Chip, outcomes: &[(Opcode, bool)]) {
    assert!(
        !outcomes.is_empty() && outcomes.iter().all(|(_, is_caught)| *is_caught),
        "{chip:?}: {outcomes:?}"
    );
}

#[test]
fn waves_meet_at_barriers() {
    let sum = noise(512).into_iter().fold(0, u32::wrapping_add);
    for chip in crate::generations() {
        assert_all_caught(
            chip,
            &check(chip, include_str!("kernels/reduce.ll"), 2, 256, &[sum, 0]),
        );
    }
}

#[test]
fn lanes_have_private_memory_and_loops_of_their_own() {
    let squares =
        |value: u32| [0, 1].map(|step| value.wrapping_add((value & 15) + step).wrapping_pow(2));
    let expected: Vec<u32> = noise(100).into_iter().flat_map(squares).collect();
    for chip in crate::generations() {
        assert_all_caught(
            chip,
            &check(chip, include_str!("kernels/private.ll"), 1, 100, &expected),
        );
    }
}

#[test]
fn words_move_between_lanes() {
    let values: Vec<u32> = (0..)
        .zip(noise(32))
        .map(|(lane, word)| word ^ lane)
        .collect();
    let turned = |lane: usize| {
        if (lane ^ 3) % 16 < 3 {
            7
        } else {
            values[(lane ^ 3) - 3]
        }
    };
    let chosen = |lane: usize| values[turned(lane) as usize % 32];
    let kept = |lane: usize| {
        if turned(lane) % 32 == 7 {
            chosen(lane ^ 16) ^ 7
        } else {
            0
        }
    };
    let expected: Vec<u32> = (0..32)
        .flat_map(|lane| [turned(lane), chosen(0), chosen(lane ^ 16), kept(lane)])
        .collect();
    for chip in crate::generations() {
        let outcomes = check(chip, include_str!("kernels/lanes.ll"), 1, 32, &expected);
        assert_all_caught(chip, &outcomes);
        assert_eq!(
            outcomes.contains(&(Opcode::s_nop, true)),
            matches!(chip.generation, Generation::Gfx9 | Generation::Gfx9_4)
        );
    }
}

#[test]
fn gfx1100_waits_for_transcendentals() {
    let expected: Vec<u32> = (0..40u32).map(u32::isqrt).collect();
    let outcomes = check(
        Chip::named("gfx1100").unwrap(),
        include_str!("kernels/roots.ll"),
        1,
        40,
        &expected,
    );
    assert_all_caught(Chip::named("gfx1100").unwrap(), &outcomes);
    assert!(outcomes.contains(&(Opcode::s_waitcnt_depctr, true)));
}

#[test]
fn dual_instructions_and_loads_into_halves_run() {
    let input = noise(32);
    let results = |lane: usize| {
        let word = input[lane] & 0xffff | input[lane ^ 3] << 16;
        let bytes = word.wrapping_mul(40503).to_le_bytes().map(f32::from);
        [0, 1, 2, 3].map(|at| ((bytes[at] + 100.0) * bytes[(at + 1) % 4] - bytes[at]).to_bits())
    };
    let expected: Vec<u32> = (0..32).flat_map(results).collect();
    let chip = Chip::named("gfx1100").unwrap();
    let object = compile(chip, include_str!("kernels/dual.ll"));
    assert_eq!(run(&object, 1, 32, &input).unwrap()[..128], expected);

    let mut code = &object.image[object.code.clone()];
    let mut seen = Vec::new();
    while let Ok((instruction, size)) = decode(chip, 32, code) {
        seen.push(instruction);
        code = &code[size..];
    }
    assert!(seen.iter().any(|it| it.fields.dual.is_some()));
    assert!(
        seen.iter()
            .any(|it| it.opcode == Opcode::global_load_d16_hi_b16)
    );
}

#[test]
fn a_matrix_product_is_waited_for() {
    let wmma = |words| {
        let factor = format!("i1 0, <{words} x i32>");
        format!("wmma.i32.16x16x16.iu8({factor} %a$, {factor} %b, <8 x i32> zeroinitializer, i1 0)")
    };
    let mfma = "mfma.i32.16x16x32.i8(i64 %long$, i64 %longb, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)";
    for (name, call, factor_words, sum_words, depth, idle) in [
        ("gfx1100", wmma(4), 4, 8, 16, Opcode::v_nop),
        ("gfx1201", wmma(2), 2, 8, 16, Opcode::v_nop),
        ("gfx942", mfma.into(), 2, 4, 32, Opcode::s_nop),
    ] {
        let first_words: Vec<String> = (0..factor_words).map(|at| format!("i32 {at}")).collect();
        let ir = include_str!("kernels/matrix.ll")
            .replace("FIRST_WORDS", &first_words.join(", "))
            .replace("PRODUCT_0", &call.replace('$', "0"))
            .replace("PRODUCT_1", &call.replace('$', "1"))
            .replace("FACTOR", &format!("<{factor_words} x i32>"))
            .replace("SUM", &format!("<{sum_words} x i32>"))
            .replace("LONG", &format!("i{}", 32 * factor_words));
        let chip = Chip::named(name).unwrap();
        let outcomes = check(chip, &ir, 1, 64, &[depth * depth / 4; 64]);
        assert_all_caught(chip, &outcomes);
        assert!(outcomes.contains(&(idle, true)), "{name}");
    }
}
