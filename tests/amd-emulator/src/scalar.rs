//! The scalar ALU, and control flow.

use shaderkiln_amdgpu::isa::{Flags, Format, Generation, Instruction, Opcode, Reg};

use crate::bits::Bits;
use crate::wave::{State, Step, Wave, World};
use crate::{Outcome, require};

const SCC: Reg = Reg::scalar(Reg::SCC, 1);
pub const NOT_MODELLED: &str = "it is not modelled";

impl Wave {
    pub fn scalar(&mut self, step: &Step) -> Outcome {
        let Instruction {
            opcode,
            defs,
            sources,
            fields,
        } = step.instruction;
        let mut values = [0, 1, 2].map(|index| self.read(sources[index], 0));
        match (opcode, defs[0]) {
            (Opcode::s_waitcnt_vscnt | Opcode::s_barrier_signal, _) => return Ok(()),
            (Opcode::s_getpc_b64, Some(def)) => {
                self.write(def, 0, Bits::new(self.pc));
                return Ok(());
            }
            (Opcode::s_setreg_b32, _) => {
                // All of FLAT_SCR_LO or FLAT_SCR_HI.
                require(
                    fields.immediate & !1 == 31 << 11 | 20 && !crate::is_gfx9(self.setup.chip),
                    NOT_MODELLED,
                )?;
                self.scratch_register = self.scratch_register.with_part(
                    32 * u32::from(fields.immediate & 1),
                    32,
                    values[0],
                );
                return Ok(());
            }
            _ => {}
        }
        let operation = step.operation.ok_or(NOT_MODELLED)?;
        let exec = defs[0]
            .filter(|_| opcode.has(Flags::WRITES_EXEC))
            .map(|def| Reg::scalar(Reg::EXEC, def.count));
        let implied = match exec {
            Some(exec) => self.read(exec, 0),
            None if opcode.has(Flags::READS_SCC) => self.read(SCC, 0),
            None if opcode.format() != Format::Sopk => Bits::default(),
            None if operation.signs[0] => Bits::new(fields.immediate).sign_extended(16),
            None => Bits::new(fields.immediate),
        };
        values[opcode.info().sources.len()] = implied;
        let (result, flag) = operation.apply(values);
        if let Some(def) = defs[0] {
            self.write(def, 0, if exec.is_some() { implied } else { result });
        }
        if let Some(exec) = exec {
            self.write(exec, 0, result);
        }
        if opcode.has(Flags::WRITES_SCC) {
            self.write(SCC, 0, flag);
        }
        Ok(())
    }

    pub fn control(&mut self, instruction: &Instruction, world: &mut World) -> Outcome {
        use Opcode::*;
        const DEALLOCATE_VGPRS: u16 = 3;
        const ALLOCATE_EXPORTS: u16 = 9;
        let (opcode, immediate) = (instruction.opcode, instruction.fields.immediate);
        let is_zero = |reg: Reg| match self.read(reg, 0) {
            bits if bits.value & !bits.unknown != 0 => Ok(false),
            bits => bits.known("a branch's condition").map(|_| true),
        };
        let is_taken = match opcode {
            s_branch => true,
            s_cbranch_scc0 | s_cbranch_scc1 => is_zero(SCC)? == (opcode == s_cbranch_scc0),
            s_cbranch_vccz | s_cbranch_vccnz => {
                is_zero(Reg::vcc(self.setup.wave_size))? == (opcode == s_cbranch_vccz)
            }
            s_cbranch_execz | s_cbranch_execnz => {
                (self.exec()? == 0) == (opcode == s_cbranch_execz)
            }
            s_nop | s_sleep | s_clause | s_delay_alu | s_waitcnt | s_waitcnt_depctr | s_setprio => {
                false
            }
            s_wait_loadcnt | s_wait_storecnt | s_wait_dscnt | s_wait_kmcnt => false,
            s_wait_samplecnt | s_wait_expcnt | s_wait_loadcnt_dscnt | s_wait_storecnt_dscnt => {
                false
            }
            s_set_inst_prefetch_distance => false,
            s_sendmsg
                if matches!(
                    self.setup.chip.generation,
                    Generation::Gfx11 | Generation::Gfx12
                ) && immediate == DEALLOCATE_VGPRS =>
            {
                false
            }
            s_sendmsg if world.pipeline.is_some() && immediate == ALLOCATE_EXPORTS => false,
            s_barrier | s_barrier_wait | s_endpgm => {
                self.state = if opcode != s_endpgm {
                    State::AtBarrier
                } else {
                    State::Ended
                };
                false
            }
            _ => return Err(NOT_MODELLED.into()),
        };
        if is_taken {
            self.pc = self.pc.wrapping_add_signed(4 * i64::from(immediate as i16));
        }
        Ok(())
    }
}
