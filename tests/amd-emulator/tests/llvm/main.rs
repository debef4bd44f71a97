//! Holds the opcode table, the encoder, the code objects and the emulator to LLVM.

mod arithmetic;
mod calibration;
mod encodings;
mod programs;
