//! The vector ALU: modifiers, halves, and moves between lanes.

use shaderkiln_amdgpu::isa::{Dpp, Flags, Format, Instruction, Opcode, Part, Type};

use crate::bits::Bits;
use crate::operations::{Operation, width};
use crate::scalar::NOT_MODELLED;
use crate::wave::{Step, Wave};
use crate::{Outcome, require};

/// The first bit and the width.
fn extent(part: Part) -> (u32, u32) {
    [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][part as usize]
}

/// The lane that `lane` reads, if there is one.
fn dpp_source(control: u16, lane: usize) -> Option<usize> {
    let (row, place, count) = (lane & !15, lane & 15, usize::from(control & 15));
    match (control, control & !15) {
        (0..0x100, _) => Some(lane & !3 | usize::from(control >> (2 * (lane & 3)) & 3)),
        (_, Dpp::ROW_SHL) => (place + count < 16).then_some(lane + count),
        (_, Dpp::ROW_SHR) => place.checked_sub(count).map(|place| row + place),
        (_, Dpp::ROW_ROR) => Some(row + (place + 16 - count) % 16),
        (_, Dpp::ROW_SHARE) => Some(row + count),
        (_, Dpp::ROW_XMASK) => Some(lane ^ count),
        (Dpp::ROW_MIRROR, _) => Some(lane ^ 15),
        (Dpp::ROW_HALF_MIRROR, _) => Some(lane ^ 7),
        (Dpp::ROW_BCAST15, _) => row.checked_sub(1),
        (Dpp::ROW_BCAST31, _) => (lane >= 32).then_some(31),
        _ => lane.checked_sub(1),
    }
}

fn signed(bits: Bits, ty: Type, abs: bool, neg: bool) -> Bits {
    let sign = 1 << (width(ty) - 1);
    Bits {
        value: bits.value & !(sign * u64::from(abs)) ^ (sign * u64::from(neg)),
        ..bits
    }
}

impl Wave {
    /// Instructions that move words between lanes, or between a lane and an SGPR. Says whether it
    /// was one.
    fn move_across(&mut self, instruction: &Instruction) -> Outcome<bool> {
        use Opcode::*;
        let Instruction {
            opcode,
            defs: [Some(def), other],
            sources,
            fields,
        } = *instruction
        else {
            return Ok(true);
        };
        let last = self.setup.wave_size as usize - 1;
        let chosen = || {
            self.read(sources[1], 0)
                .known("a lane's number")
                .map(|lane| lane as usize & last)
        };
        match opcode {
            v_readfirstlane_b32 => self.write(
                def,
                0,
                self.read(sources[0], self.lanes()?.next().unwrap_or(0)),
            ),
            v_readlane_b32 => self.write(def, 0, self.read(sources[0], chosen()?)),
            v_writelane_b32 => self.write(def, chosen()?, self.read(sources[0], 0)),
            v_swap_b32 => {
                for lane in self.lanes()? {
                    let values = [sources[0], sources[1]].map(|source| self.read(source, lane));
                    [def]
                        .into_iter()
                        .chain(other)
                        .zip(values)
                        .for_each(|(reg, bits)| self.write(reg, lane, bits));
                }
            }
            v_permlane16_b32 | v_permlanex16_b32 | v_permlane64_b32 => {
                let selectors = self
                    .read(sources[1], 0)
                    .with_part(32, 32, self.read(sources[2], 0))
                    .known("a selector")?;
                let (exec, old): (_, Vec<_>) = (
                    self.exec()?,
                    (0..=last).map(|lane| self.read(sources[0], lane)).collect(),
                );
                for lane in self.lanes()? {
                    let within = lane & !15 | (selectors >> (4 * (lane & 15))) as usize & 15;
                    let from = match opcode {
                        v_permlane16_b32 => within,
                        v_permlanex16_b32 => within ^ 16,
                        _ => (lane ^ 32) & last,
                    };
                    // `opsel` holds the flags that DPP calls `fi` and `bound_ctrl`.
                    if exec >> from & 1 == 1 || fields.opsel & 1 == 1 || opcode == v_permlane64_b32
                    {
                        self.write(def, lane, old[from]);
                    } else if fields.opsel & 2 != 0 {
                        self.write(def, lane, Bits::default());
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The operation, with the instruction's modifiers and the wave's mode.
    fn configured(&self, step: &Step) -> Outcome<Operation> {
        let (mut operation, Instruction { opcode, fields, .. }) =
            (step.operation.ok_or(NOT_MODELLED)?, step.instruction);
        operation.flushes |= self.setup.flushes_f32;
        operation.clamp = fields.clamp;
        if fields.omod != 0 {
            let is_honoured =
                operation.result == Type::F32 && self.setup.flushes_f32 && !self.setup.is_ieee;
            require(
                is_honoured,
                "the hardware ignores an output modifier in this mode",
            )?;
            operation.scale = [1.0, 2.0, 4.0, 0.5][usize::from(fields.omod)];
        }
        if opcode == Opcode::v_dot4_i32_iu8 {
            operation.signs = [fields.neg & 1 != 0, fields.neg & 2 != 0, true];
        }
        Ok(operation)
    }

    /// The sources of `lane`, which reads the first from the lane `from`, or as zero.
    fn sources(
        &self,
        instruction: &Instruction,
        types: [Type; 3],
        lane: usize,
        from: Option<usize>,
    ) -> [Bits; 3] {
        let Instruction {
            opcode,
            sources,
            fields,
            ..
        } = instruction;
        std::array::from_fn(|index| {
            // A quad holds an attribute's value at the first vertex, then its differences to the
            // other two.
            let from = match (opcode, index) {
                (Opcode::v_interp_p10_f32, 0) => Some(lane & !3 | 1),
                (Opcode::v_interp_p10_f32, 2) => Some(lane & !3),
                (Opcode::v_interp_p2_inreg_f32, 0) => Some(lane & !3 | 2),
                (_, 0) => from,
                _ => Some(lane),
            };
            let mut bits = from.map_or(Bits::default(), |from| self.read(sources[index], from));
            if let Some(sdwa) = fields.sdwa.filter(|_| index < 2) {
                let (start, width) = extent(sdwa.sources[index]);
                bits = bits.part(start, width);
                bits = if sdwa.sign_extend >> index & 1 == 1 {
                    bits.sign_extended(width)
                } else {
                    bits
                };
            }
            let is_set = |mask: u8| mask >> index & 1 == 1;
            match (opcode, index) {
                _ if types[index] == Type::Mask => bits.part(lane as u32, 1),
                (Opcode::v_mbcnt_lo_u32_b32, 0) => bits.part(0, lane.min(32) as u32),
                (Opcode::v_mbcnt_hi_u32_b32, 0) => bits.part(0, lane.saturating_sub(32) as u32),
                _ if is_set(fields.opsel) => signed(
                    bits.part(16, 16),
                    types[index],
                    is_set(fields.abs),
                    is_set(fields.neg),
                ),
                _ => signed(bits, types[index], is_set(fields.abs), is_set(fields.neg)),
            }
        })
    }

    fn packed(&self, instruction: &Instruction, operation: &Operation, lane: usize) -> Bits {
        let (fields, values) = (
            instruction.fields,
            [0, 1, 2].map(|index| self.read(instruction.sources[index], lane)),
        );
        let is_set = |mask: u8, index: usize| mask >> index & 1 == 1;
        let ty = match instruction.opcode.info().defs {
            [Type::PackedF32] => Type::F32,
            _ => Type::F16,
        };
        let bits = width(ty);
        let half = |select: u8, index: usize| {
            values[index].part(bits * u32::from(is_set(select, index)), bits)
        };
        if instruction.opcode.has(Flags::MIXED) {
            let mut mixed = *operation;
            mixed.set_sources([0, 1, 2].map(|index| {
                if is_set(fields.opsel_hi, index) {
                    Type::F16
                } else {
                    Type::F32
                }
            }));
            let source = |index: usize| {
                let bits = if is_set(fields.opsel_hi, index) {
                    half(fields.opsel, index)
                } else {
                    values[index]
                };
                signed(
                    bits,
                    mixed.sources[index],
                    is_set(fields.neg_hi, index),
                    is_set(fields.neg, index),
                )
            };
            return mixed.apply([0, 1, 2].map(source)).0;
        }
        if width(operation.result) > bits {
            return operation.apply(values).0;
        }
        let side = |select: u8, neg: u8| {
            operation
                .apply(
                    [0, 1, 2]
                        .map(|index| signed(half(select, index), ty, false, is_set(neg, index))),
                )
                .0
        };
        side(fields.opsel, fields.neg).with_part(bits, bits, side(fields.opsel_hi, fields.neg_hi))
    }

    /// The register after a result has gone into the part of it that the instruction writes.
    fn merged(&self, instruction: &Instruction, ty: Type, old: Bits, new: Bits) -> Bits {
        let (chip, fields) = (self.setup.chip, instruction.fields);
        let is_old = instruction.opcode.has_short_form(chip)
            || instruction.opcode == Opcode::v_mad_legacy_u16;
        match fields.sdwa {
            Some(sdwa) => {
                let (start, width) = extent(sdwa.result);
                if sdwa.preserve { old } else { Bits::default() }.with_part(start, width, new)
            }
            // Only the older 16-bit instructions of gfx900 clear the high half.
            None if width(ty) == 16 && (!crate::is_gfx9(chip) || !is_old) => {
                old.with_part(16 * u32::from(fields.opsel >> 3), 16, new)
            }
            None => new,
        }
    }

    pub fn vector(&mut self, step: &Step) -> Outcome {
        let instruction = &step.instruction;
        let Some(def) = instruction.defs[0] else {
            return Ok(());
        };
        if step.operation.is_none() && self.move_across(instruction)? {
            return Ok(());
        }
        let (operation, exec, is_packed) = (
            self.configured(step)?,
            self.exec()?,
            instruction.opcode.format() == Format::Packed,
        );
        let (mut results, mut flags) = (
            Vec::with_capacity(exec.count_ones() as usize),
            Bits::default(),
        );
        for lane in self.lanes()? {
            let mut from = Some(lane);
            if let Some(dpp) = instruction.fields.dpp {
                from = dpp_source(dpp.control, lane)
                    .filter(|from| dpp.fetch_inactive || exec >> from & 1 == 1);
                let is_enabled =
                    dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 == 1;
                if !is_enabled || (from.is_none() && !dpp.bound_ctrl) {
                    continue;
                }
            }
            if is_packed {
                results.push((lane, self.packed(instruction, &operation, lane)));
                continue;
            }
            let (result, flag) =
                operation.apply(self.sources(instruction, operation.sources, lane, from));
            flags = flags.with_part(lane as u32, 1, flag);
            if def.is_vector() {
                results.push((
                    lane,
                    self.merged(instruction, operation.result, self.read(def, lane), result),
                ));
            }
        }
        results
            .into_iter()
            .for_each(|(lane, result)| self.write(def, lane, result));
        if let Some(mask) = instruction
            .defs
            .into_iter()
            .flatten()
            .find(|reg| !reg.is_vector())
        {
            self.write(mask, 0, flags);
        }
        Ok(())
    }
}
