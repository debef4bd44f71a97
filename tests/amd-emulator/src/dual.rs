//! Dual instructions, as RDNA 3's ISA reference describes them under "VOPD".

use shaderkiln_amdgpu::isa::{Chip, Flags, Instruction, Operand, Reg, Slot, Type, dual};

use crate::Outcome;
use crate::wave::{Step, Wave};

const LITERAL: u32 = 255;

/// The two parts of the dual instruction that `bytes` start with, and its size; `None` if they
/// start with another.
pub fn decode_dual(chip: Chip, bytes: &[u8]) -> Option<Outcome<([Instruction; 2], usize)>> {
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.as_chunks().0.get(index)?));
    let first = word(0).filter(|first| first >> 26 == 0b11_0010 && dual::exists(chip, 32))?;
    let second = word(1)?;
    let x_result = second >> 24;
    let y_result = (second >> 17 & 127) << 1 | !x_result & 1;
    let mut size = 8;
    let mut part = |slot: Slot, number: u32, sources: u32, result: u32| {
        let row = dual::OPERATIONS
            .iter()
            .find(|row| u32::from(row.1) == number);
        let (opcode, _) = *row.ok_or("a part of a dual instruction is unknown")?;
        let result = Reg::vector(result as u16, 1);
        let [first, second] = [sources & 511, 256 + (sources >> 9 & 255)];
        let codes = match opcode {
            _ if opcode.has(Flags::LITERAL_FACTOR) => [first, LITERAL, second],
            _ if opcode.has(Flags::LITERAL_ADDEND) => [first, second, LITERAL],
            _ if opcode.has(Flags::TIED) => [first, second, result.index.into()],
            _ => [first, second, Reg::VCC.into()],
        };
        let mut instruction = Instruction::new(opcode, &[result], &[]);
        instruction.fields.dual = Some(slot);
        let count = opcode.info().sources.len();
        for (source, code) in instruction.sources[..count].iter_mut().zip(codes) {
            *source = match code {
                LITERAL => {
                    size = 12;
                    Operand::Constant(word(2).ok_or("the code ends here")?.into())
                }
                128..=248 => {
                    let bits = Type::F32.inline_value(code as u16);
                    Operand::Constant(bits.ok_or("an inline constant is unknown")?)
                }
                // M0 and the null register have changed places.
                124 | 125 => Reg::scalar(code as u16 ^ 1, 1).into(),
                _ => Reg::scalar(code as u16, 1).into(),
            };
        }
        Ok::<_, String>(instruction)
    };
    let x = part(Slot::X, first >> 22 & 15, first, x_result);
    let y = part(Slot::Y, first >> 17 & 31, second, y_result);
    Some(x.and_then(|x| Ok(([x, y?], size))))
}

impl Wave {
    /// Runs both parts, each on the registers as they were before either.
    pub fn dual(&mut self, x: &Step, y: &Step) -> Outcome {
        let result = x.instruction.defs[0].ok_or("it has no result")?;
        let lanes = 0..self.setup.wave_size as usize;
        let read = |wave: &Wave| lanes.clone().map(|lane| wave.read(result, lane)).collect();
        let write = |wave: &mut Wave, words: Vec<_>| {
            for (lane, bits) in words.into_iter().enumerate() {
                wave.write(result, lane, bits);
            }
        };
        let before = read(self);
        self.vector(x)?;
        let after = read(self);
        write(self, before);
        self.vector(y)?;
        write(self, after);
        Ok(())
    }
}
