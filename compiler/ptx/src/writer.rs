//! The text so far, the registers of each value, and the choice of code for each instruction.

use std::fmt::{self, Write};

use shaderkiln_info::Architecture;
use shaderkiln_ir::spv::{Class, Opcode, StorageClass, Table};
use shaderkiln_ir::{Intrinsic, Module, Op, Scalar, Type, Value, text};

use crate::control::Frame;

/// Why the shader is refused.
pub type Outcome<T = ()> = Result<T, String>;

/// Appends an instruction.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        $writer.line(&instruction)
    }};
}

/// Appends an instruction whose first operand is a new register of a kind, and gives that register.
macro_rules! compute {
    ($writer:expr, $kind:expr, $mnemonic:literal, $operands:literal) => {{
        let mnemonic = format!($mnemonic);
        let operands = format!($operands);
        let result = $writer.fresh($kind);
        $writer.line(&format!("{mnemonic} {result}, {operands}"));
        result
    }};
}

pub(crate) use {compute, emit};

/// A kind of register. Any type of its size may use it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Predicate,
    Half,
    Word,
    Double,
}

impl Kind {
    const ALL: [Kind; 4] = [Kind::Predicate, Kind::Half, Kind::Word, Kind::Double];

    fn prefix(self) -> &'static str {
        ["%p", "%h", "%r", "%d"][self as usize]
    }

    /// Its type in declarations, moves and logic.
    pub fn bits(self) -> &'static str {
        ["pred", "b16", "b32", "b64"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register {
    pub kind: Kind,
    number: u32,
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.kind.prefix(), self.number)
    }
}

/// Registers as one operand.
pub fn list(registers: &[Register]) -> String {
    match registers {
        [only] => only.to_string(),
        _ => format!(
            "{{{}}}",
            registers
                .iter()
                .map(Register::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        ),
    }
}

pub struct Writer<'a> {
    pub module: &'a Module,
    pub architecture: Architecture,
    pub text: String,
    pub instructions: u32,
    pub multiplies_matrices: bool,
    counts: [u32; 4],
    /// By value: a register for each component.
    registers: Vec<Vec<Register>>,
    /// The open constructs, outermost first.
    pub frames: Vec<Frame>,
    pub labels: u32,
    /// By construct: whether it holds a subgroup operation.
    pub collective: Vec<bool>,
    /// The threads of the warp that run this code together. It is tracked only where a subgroup
    /// operation needs it.
    pub mask: Option<Register>,
    /// Where a thread that is on its way out of constructs is going; zero in any other.
    pub destination: Option<Register>,
    /// The latest sums of a base and an offset that are in scope.
    pub addresses: Vec<(crate::memory::Key, Register)>,
}

impl<'a> Writer<'a> {
    pub fn new(module: &'a Module, architecture: Architecture) -> Self {
        Writer {
            module,
            architecture,
            text: String::new(),
            instructions: 0,
            multiplies_matrices: false,
            counts: [0; 4],
            registers: vec![Vec::new(); module.value_count()],
            frames: Vec::new(),
            labels: 0,
            collective: vec![false; module.value_count()],
            mask: None,
            destination: None,
            addresses: Vec::new(),
        }
    }

    pub fn line(&mut self, instruction: &str) {
        let _ = writeln!(self.text, "\t{instruction};");
        self.instructions += 1;
    }

    pub fn declarations(&self) -> String {
        let used = Kind::ALL
            .into_iter()
            .zip(self.counts)
            .filter(|(_, count)| *count > 0);
        used.map(|(kind, count)| format!("\t.reg .{} {}<{count}>;\n", kind.bits(), kind.prefix()))
            .collect()
    }

    pub fn fresh(&mut self, kind: Kind) -> Register {
        self.counts[kind as usize] += 1;
        Register {
            kind,
            number: self.counts[kind as usize] - 1,
        }
    }

    pub fn kind(&self, ty: Type) -> Outcome<Kind> {
        match ty.component() {
            Some(Scalar::Bool) => Ok(Kind::Predicate),
            Some(Scalar::F16) => Ok(Kind::Half),
            Some(Scalar::U32 | Scalar::F32) => Ok(Kind::Word),
            Some(Scalar::U64 | Scalar::F64) => Ok(Kind::Double),
            _ => Err(format!(
                "PTX has no values of the type {}",
                text::type_name(self.module, ty)
            )),
        }
    }

    /// The bits of a scalar that is constant. What is undefined is zero.
    pub fn constant(&self, value: Value) -> Option<u64> {
        self.module
            .constant_bits(value)
            .or((self.module[value].op == Op::Undef).then_some(0))
    }

    /// The register of each component of `value`. A constant is moved to new ones.
    pub fn registers(&mut self, value: Value) -> Outcome<Vec<Register>> {
        let ty = self.module.ty(value);
        let known = &self.registers[value.index()];
        if !known.is_empty() {
            return Ok(known.clone());
        }
        let kind = self.kind(ty)?;
        let constant = self
            .constant(value)
            .ok_or("PTX does not support this operand")?;
        let bits = kind.bits();
        Ok(vec![
            compute!(self, kind, "mov.{bits}", "{constant}");
            ty.rows() as usize
        ])
    }

    pub fn register(&mut self, value: Value) -> Outcome<Register> {
        Ok(self.registers(value)?[0])
    }

    /// A scalar as a register, or as a literal where instructions take one.
    pub fn operand(&mut self, value: Value) -> Outcome<String> {
        Ok(
            match (self.constant(value), self.module.ty(value).component()) {
                (Some(bits), Some(Scalar::F32)) => format!("0f{bits:08X}"),
                (Some(bits), Some(Scalar::F64)) => format!("0d{bits:016X}"),
                (Some(bits), Some(scalar @ (Scalar::U32 | Scalar::U64))) => {
                    scalar.sign_extend(bits).to_string()
                }
                _ => self.register(value)?.to_string(),
            },
        )
    }

    /// The literal operand at `index`.
    pub fn literal(&self, value: Value, index: usize) -> Outcome<u32> {
        self.module
            .literal_operand(value, index)
            .ok_or_else(|| "an operation lacks a literal".into())
    }

    /// Any instruction but control flow.
    pub fn instruction(&mut self, value: Value) -> Outcome {
        let module = self.module;
        let inst = self.module[value];
        let operands = self.module.operands(value);
        let is_register = |pointer: Value| {
            module.variable(pointer).is_some() && !self.registers[pointer.index()].is_empty()
        };
        self.registers[value.index()] = match (inst.op, Intrinsic::of(module, value)) {
            (Op::Alu(op), _) => self.alu(op, value)?,
            (Op::Construct, _) => operands
                .iter()
                .map(|&part| self.register(part))
                .collect::<Outcome<_>>()?,
            (Op::Extract(index), _) => vec![self.registers(operands[0])?[index as usize]],
            (Op::Variable(_), _) => match module.types.as_pointer(inst.ty) {
                Some((ty, StorageClass::Function)) if ty.is_scalar() => {
                    vec![self.fresh(self.kind(ty)?)]
                }
                _ => return Err("PTX does not support this variable".into()),
            },
            (Op::Load(_), _) if is_register(operands[0]) => {
                let variable = self.register(operands[0])?;
                let bits = variable.kind.bits();
                vec![compute!(self, variable.kind, "mov.{bits}", "{variable}")]
            }
            (Op::Store(_), _) if is_register(operands[0]) => {
                let variable = self.register(operands[0])?;
                let stored = match self.constant(operands[1]) {
                    Some(bits) => bits.to_string(),
                    None => self.register(operands[1])?.to_string(),
                };
                emit!(self, "mov.{} {variable}, {stored}", variable.kind.bits());
                Vec::new()
            }
            (Op::Generic(Opcode::ControlBarrier | Opcode::MemoryBarrier), _) => {
                self.barrier(operands)?;
                Vec::new()
            }
            (_, Some(Intrinsic::Load | Intrinsic::Store | Intrinsic::Atomic)) => {
                self.access(value)?
            }
            (_, Some(Intrinsic::MatrixProduct)) => self.matrix_product(value)?,
            (_, Some(Intrinsic::LoadBuiltIn)) => vec![self.builtin(value)?],
            (_, Some(intrinsic)) if self.is_collective(value) => {
                vec![self.across_lanes(intrinsic, value)?]
            }
            (_, Some(intrinsic)) => vec![self.intrinsic(intrinsic, value)?],
            _ => return Err(self.unsupported(value)),
        };
        Ok(())
    }

    pub fn unsupported(&self, value: Value) -> String {
        let module = self.module;
        let name = match module[value].op {
            Op::Access | Op::Load(_) => "images, samplers or acceleration structures".into(),
            Op::Generic(opcode)
                if opcode
                    .entry()
                    .is_some_and(|entry| entry.class() == Class::Image) =>
            {
                "images".into()
            }
            Op::Generic(opcode) | Op::Stop(opcode) => format!("Op{opcode:?}"),
            Op::Alu(op) => format!(
                "{} of {}",
                op.name(),
                text::type_name(module, module.ty(module.operand(value, 0)))
            ),
            Op::Extended { set, number } => {
                let name =
                    Table::of_extended_set(&module[set]).and_then(|names| names.name(number));
                name.map_or_else(
                    || format!("instruction {number} of {}", module[set]),
                    str::to_owned,
                )
            }
            _ => "this operation".into(),
        };
        format!("the PTX back end does not support {name}")
    }
}
