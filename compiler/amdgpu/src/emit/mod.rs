//! From the machine IR and its registers to the instructions that are encoded.

mod branches;
mod shrink;

use crate::allocate::Assignment;
use crate::isa::{self, Instruction, Opcode::*, Program, Reg, Wait};
use crate::mir::{Function, Inst, Op, Operand};

pub fn emit(
    function: &Function,
    assignment: &Assignment,
    prologue: Vec<Instruction>,
    data: Vec<u8>,
) -> Program {
    let physical = |operand: Operand| match operand {
        Operand::None | Operand::Undefined => isa::Operand::None,
        Operand::Temp(temp) => assignment.register(function, temp).into(),
        Operand::Fixed(reg) => reg.into(),
        Operand::Constant(bits) => isa::Operand::Constant(bits),
        Operand::Label(block) => isa::Operand::Label(block),
    };
    let lower = |inst: &Inst, code: &mut Vec<Instruction>| {
        let defs = inst.defs.map(|def| physical(def).reg());
        let sources = inst.sources.map(physical);
        match (inst.op, defs[0]) {
            // Nothing is put between the halves of a barrier.
            (Op::Machine(s_barrier_wait), _) => code.extend([
                Instruction::new(s_barrier_signal, &[], &[isa::WORKGROUP_BARRIER]),
                Instruction::immediate(s_barrier_wait, u16::MAX),
            ]),
            (Op::Machine(opcode), _) => code.push(Instruction {
                opcode,
                defs,
                sources,
                fields: inst.fields,
            }),
            // A copy of an undefined value, or within one register, is nothing.
            (Op::Copy, Some(to)) if sources[0] != isa::Operand::None && sources[0] != to.into() => {
                let opcode = if to.is_vector() {
                    v_mov_b32
                } else {
                    [s_mov_b32, s_mov_b64][usize::from(to.count) - 1]
                };
                code.push(Instruction::new(opcode, &[to], &sources[..1]));
            }
            (Op::TableAddress, Some(to)) => {
                // The assembler fills in the distance from here to the data.
                let [low, high] = [0, 1].map(|at| Reg::scalar(to.index + at, 1));
                code.push(Instruction::new(s_getpc_b64, &[to], &[]));
                if function.chip.zero_extends_pc {
                    code.push(Instruction::new(s_sext_i32_i16, &[high], &[high.into()]));
                }
                code.push(Instruction::new(
                    s_add_u32,
                    &[low],
                    &[low.into(), isa::Operand::Data(0)],
                ));
                code.push(Instruction::new(
                    s_addc_u32,
                    &[high],
                    &[high.into(), isa::Operand::Constant(0)],
                ));
            }
            _ => {}
        }
    };
    let mut program = Program {
        chip: function.chip,
        wave_size: function.wave_size,
        blocks: Vec::new(),
        data,
    };
    let reads = function.read_counts();
    let mut code = prologue;
    for (index, block) in function.blocks.iter().enumerate() {
        // The constants in SGPRs that one instruction reads, by their places in the code.
        let mut constants = Vec::new();
        for inst in &block.insts {
            let first = code.len();
            lower(inst, &mut code);
            shrink::shrink(&program, &mut code, first, &mut constants, inst);
            let once = inst.defs[0]
                .temp()
                .filter(|&temp| temp.count == 1 && reads[temp.first as usize] == 1);
            let once = once.filter(|&temp| function.run(temp).kind == crate::mir::Kind::Value);
            if let (Op::Copy, Some(temp), Operand::Constant(bits)) =
                (inst.op, once, inst.sources[0])
            {
                constants.push(shrink::Constant {
                    temp,
                    bits,
                    at: first,
                });
            }
        }
        code.retain(|instruction| instruction.opcode != v_nop);
        shrink::remove_comparisons(&mut code);
        // A wait inside the loop would be issued in every iteration. This goes if it is needless.
        let enters_loop = function
            .blocks
            .get(index + 1)
            .is_some_and(|next| block.depth == 0 && next.depth > 0);
        if enters_loop && block.insts.last().and_then(Inst::target).is_none() {
            let wait = Wait {
                lgkm: Some(0),
                ..Wait::default()
            };
            code.push(Instruction::immediate(
                s_waitcnt,
                wait.encode(function.chip),
            ));
        }
        program.blocks.push(std::mem::take(&mut code));
    }
    branches::tidy(&mut program.blocks);
    program
}
