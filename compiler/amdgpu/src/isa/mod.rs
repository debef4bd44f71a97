//! The instruction set: chips, opcodes, instructions on physical registers, and their bytes and text.

mod chip;
mod instruction;
mod opcode;
mod operand;
mod table;

pub use chip::{Chip, Wait};
pub use instruction::{Dimension, Dpp, Fields, Instruction, Part, Program, Sdwa, export};
pub use opcode::{Flags, Format, Info, Type};
pub use operand::{Operand, Reg};
pub use table::Opcode;
