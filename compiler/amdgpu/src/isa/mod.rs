//! The instruction set: chips, opcodes, instructions on physical registers, and their bytes and
//! text.

mod assemble;
mod check;
mod chip;
pub mod dual;
mod encode;
mod float_pairs;
mod gfx12;
mod gfx9_4;
mod hazards;
mod instruction;
mod listing;
mod matrix_hazards;
mod opcode;
mod operand;
mod partners;
mod table;
mod wait_groups;
mod waits;
mod walk;

pub use assemble::{Code, assemble};
pub use check::{WORKGROUP_BARRIER, check, offset_range};
pub use chip::{Chip, Wait};
pub use encode::{encode, is_short};
pub use instruction::{Dimension, Dpp, Fields, Instruction, Part, Program, Sdwa, Slot, export};
pub use listing::{listing, text};
pub use opcode::{Flags, Format, Info, Type};
pub use operand::{Operand, Reg};
pub use shaderkiln_info::amd::Generation;
pub use table::Opcode;

/// Adds the waits for memory, and the idle states between instructions, that the hardware does not
/// keep by itself. On the way it pairs the instructions that can issue together.
///
/// It does not order memory accesses: a fence is a wait that the program already has. `is_kernel`
/// asks for code that can be replayed after a page fault, as a code object for gfx900 promises.
pub fn finish(program: &mut Program, is_kernel: bool) {
    float_pairs::pair(program);
    waits::insert(program);
    wait_groups::merge(program);
    dual::pair(program);
    hazards::avoid(program, is_kernel);
    matrix_hazards::avoid(program);
}
