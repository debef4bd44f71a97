//! Folds the moving and widening of halves into the instructions around them. It runs once the
//! multiply-adds have been made, as it must know all that read a conversion.
//!
//! ```text
//! h = v_lshrrev_b32 16, w
//! f = v_cvt_f32_f16 h      =>    r = v_fma_mix_f32 a, w, c op_sel:[0,1,0] op_sel_hi:[0,1,0]
//! r = v_fma_f32 a, f, c
//! ```

use super::Combiner;
use crate::isa::{self, Fields, Opcode::*, Part, Sdwa};
use crate::mir::{Function, Inst, Kind, Op, Operand};
use crate::select::half_selector;

/// Where two multiply-adds can issue together but mixed ones cannot, a conversion pays for itself
/// if it has more readers than this.
const MOST_MIXED_READERS: u32 = 3;

/// Says whether it may have left instructions unused.
pub fn fold_halves(function: &mut Function) -> bool {
    let is_relevant = |inst: &Inst| matches!(inst.opcode(), Some(v_cvt_f32_f16 | v_perm_b32));
    if !function.insts().any(is_relevant) {
        return false;
    }
    let mut mixable_reads = vec![0; function.word_count()];
    for inst in function.insts().filter(|inst| is_mixable(inst)) {
        inst.each_read(|word, _| mixable_reads[word] += 1);
    }
    let mut rewritten = Vec::new();
    super::rewrite(function, |combiner, inst| match inst.opcode()? {
        v_fma_f32 => combiner.mixed_precision(inst, &mixable_reads),
        v_cvt_f32_f16 => combiner.widened_high_half(inst),
        v_perm_b32 => {
            let copy = combiner.loaded_into_halves(inst)?;
            rewritten.extend(copy.sources[0].temp());
            Some(copy)
        }
        _ => None,
    });
    for temp in rewritten {
        function.run_mut(temp).kind = Kind::Variable;
    }
    true
}

fn is_mixable(inst: &Inst) -> bool {
    inst.op == Op::Machine(v_fma_f32) && inst.fields.omod == 0
}

/// A half that an instruction widens.
struct Widened {
    word: Operand,
    is_high: bool,
}

impl Combiner<'_> {
    /// What `convert` widens, if it does just that.
    fn widened(&self, convert: &Inst) -> Option<Widened> {
        let word = convert.sources[0];
        if *convert == high_half_to_float(self.function, convert, word) {
            return Some(Widened {
                word,
                is_high: true,
            });
        }
        word.temp()?;
        let is_plain =
            convert.op == Op::Machine(v_cvt_f32_f16) && convert.fields == Fields::default();
        let shift = self.producer(word).filter(|shift| {
            shift.op == Op::Machine(v_lshrrev_b32)
                && shift.sources[0] == Operand::word(16)
                && shift.fields == Fields::default()
        });
        is_plain.then_some(Widened {
            word: shift.map_or(word, |shift| shift.sources[1]),
            is_high: shift.is_some(),
        })
    }

    /// Widens a high half with no shift.
    fn widened_high_half(&self, convert: &Inst) -> Option<Inst> {
        let half = self.widened(convert).filter(|half| half.is_high)?;
        Some(high_half_to_float(self.function, convert, half.word))
    }

    /// Lets a multiply-add take halves as they are, if all else that reads them can too.
    fn mixed_precision(&self, fma: &Inst, mixable_reads: &[u32]) -> Option<Inst> {
        let function = self.function;
        if !is_mixable(fma) || !function.chip.has_mixed_fma {
            return None;
        }
        let most_readers = match isa::dual::exists(function.chip, function.wave_size) {
            true => MOST_MIXED_READERS,
            false => u32::MAX,
        };
        let mut mixed = Inst {
            op: Op::Machine(v_fma_mix_f32),
            ..*fma
        };
        mixed.fields.neg_hi = std::mem::take(&mut mixed.fields.abs);
        for (at, &source) in fma.sources.iter().enumerate() {
            let goes_away = source.temp().is_some_and(|temp| {
                let reads = self.reads[temp.first as usize];
                reads == mixable_reads[temp.first as usize] && reads <= most_readers
            });
            let convert = self.producer(source).filter(|_| goes_away);
            if let Some(half) = convert.and_then(|convert| self.widened(convert)) {
                mixed.sources[at] = half.word;
                mixed.fields.opsel |= u8::from(half.is_high) << at;
                mixed.fields.opsel_hi |= 1 << at;
            }
        }
        (mixed.fields.opsel_hi != 0).then_some(mixed)
    }

    /// Where `pack` joins two loads of 16 bits, makes the second fill the high half of the first's
    /// result. Gives the copy of that.
    fn loaded_into_halves(&mut self, pack: &Inst) -> Option<Inst> {
        let [high, low, selector, _] = pack.sources;
        let chip = self.function.chip;
        let first = self.sole_producer(low)?;
        let second = self.sole_producer(high)?;
        let opcode = match (first.opcode()?, second.opcode()?) {
            (ds_load_u16, ds_load_u16) => ds_load_u16_d16_hi,
            // Otherwise the second would have to wait for the first.
            (global_load_u16, global_load_u16) if chip.writes_loads_in_order => {
                global_load_d16_hi_b16
            }
            _ => return None,
        };
        let place =
            |operand: Operand| Some(self.defined[operand.temp()?.first as usize].1 as usize);
        let at = place(high)?;
        if selector != half_selector(false, false) || !opcode.exists(chip) || place(low)? > at {
            return None;
        }
        let load = &mut self.done[at];
        load.op = Op::Machine(opcode);
        load.defs[0] = low;
        load.sources[opcode.info().sources.len() - 1] = low;
        Some(Inst::copy(pack.defs[0], low))
    }
}

/// The one instruction that gives the result of `convert` from the high half of `word`.
fn high_half_to_float(function: &Function, convert: &Inst, word: Operand) -> Inst {
    let result = &convert.defs[..1];
    if function.chip.has_sdwa {
        let sdwa = Sdwa {
            sources: [Part::Word1, Part::Dword],
            ..Sdwa::default()
        };
        return Inst::machine(v_cvt_f32_f16, result, &[word]).with(Fields {
            sdwa: Some(sdwa),
            ..Fields::default()
        });
    }
    // Adding -0 changes nothing, where adding 0 would change -0.
    let sources = [word, Operand::float(1.0), Operand::ZERO];
    Inst::machine(v_fma_mix_f32, result, &sources).with(Fields {
        opsel: 1,
        opsel_hi: 1,
        neg: 4,
        ..Fields::default()
    })
}
