//! Does two operations on floats as one, where each operand of both lies in one aligned pair of
//! VGPRs. Only GFX9.4 can (MI300's ISA reference, "Packed Math").
//!
//! ```text
//! v_fmac_f32 v0, v9, v4     =>    v_pk_fma_f32 v[0:1], v[8:9], v[4:5], v[0:1] op_sel:[1,0,0]
//! v_fmac_f32 v1, v9, v5
//! ```
//!
//! That names registers which neither did, so it comes before the waits are added.

use super::Opcode::{self, *};
use super::{Fields, Instruction, Program, Reg, partners};

pub(super) fn pair(program: &mut Program) {
    if v_pk_fma_f32.exists(program.chip) {
        partners::pair(program, &|it| packed(it).is_some(), join);
    }
}

/// The opcode that does this twice, and which sources it must negate.
fn packed(instruction: &Instruction) -> Option<(Opcode, u8)> {
    let (opcode, negated) = match instruction.opcode {
        v_fma_f32 | v_fmac_f32 => (v_pk_fma_f32, 0),
        v_mul_f32 => (v_pk_mul_f32, 0),
        v_add_f32 => (v_pk_add_f32, 0),
        v_sub_f32 => (v_pk_add_f32, 2),
        _ => return None,
    };
    let fields = instruction.fields;
    let sources = &instruction.sources[..opcode.info().sources.len()];
    let suits =
        Fields { neg: 0, ..fields } == Fields::default() && sources.iter().all(|it| it.is_vector());
    suits.then_some((opcode, fields.neg ^ negated))
}

/// The aligned pair that holds both registers.
fn holder(low: Option<Reg>, high: Option<Reg>) -> Option<Reg> {
    let [low, high] = [low?, high?].map(|reg| reg.index & !1);
    (low == high).then_some(Reg {
        index: low,
        count: 2,
    })
}

fn join(a: Instruction, b: Instruction) -> Option<[Option<Instruction>; 2]> {
    let is_odd = |reg: Option<Reg>| u8::from(reg.is_some_and(|reg| reg.index % 2 == 1));
    let [low, high] = if is_odd(a.defs[0]) == 1 {
        [b, a]
    } else {
        [a, b]
    };
    let (opcode, neg) = packed(&low)?;
    let (_, neg_hi) = packed(&high).filter(|it| it.0 == opcode)?;
    let count = opcode.info().sources.len();
    let mut both = Instruction::new(opcode, &[holder(low.defs[0], high.defs[0])?], &[]);
    both.fields = Fields {
        neg,
        neg_hi,
        // An absent source has its usual bit.
        opsel_hi: 7 << count & 7,
        ..Fields::default()
    };
    for at in 0..count {
        let [low, high] = [low, high].map(|it| it.sources[at].reg());
        both.sources[at] = holder(low, high)?.into();
        both.fields.opsel |= is_odd(low) << at;
        both.fields.opsel_hi |= is_odd(high) << at;
    }
    Some([Some(both), None])
}
