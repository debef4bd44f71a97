//! Turns allocated machine IR into bytes: brings the inputs of each instruction into registers, and
//! has an [`Assembler`] spell it. Cold code goes last.

mod arm;
mod x86;

use super::allocate::{Allocation, Home, Registers};
use super::mir::{Class, Condition, Input, Inst, Integer, Label, Op, Program, Vector, Width};
use crate::Isa;

/// `base + index + displacement`, of real registers.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Address {
    base: u8,
    index: Option<u8>,
    displacement: u32,
}

impl Address {
    fn new(base: u8, displacement: u32) -> Address {
        Address {
            base,
            index: None,
            displacement,
        }
    }
}

/// An input that an assembler may be able to use where it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Register(u8),
    /// Only a vector.
    Memory(Address),
    /// Only a scalar, or the count of a shift.
    Immediate(u32),
}

/// The [operations](Op) of one instruction set. A result's register may be that of any input. Each
/// may use the spare registers that its inputs are not in.
trait Assembler {
    /// The start of the function, which takes the context.
    fn enter(&mut self);
    /// Its end, which returns the status in the first spare scalar register.
    fn leave(&mut self);
    fn place(&mut self, label: Label);
    fn jump(&mut self, label: Label);
    fn branch(&mut self, condition: Condition, a: u8, b: Operand, label: Label);
    fn finish(self) -> Vec<u8>;

    fn copy(&mut self, to: u8, from: Operand);
    fn scalar(&mut self, op: Integer, to: u8, a: u8, b: Operand);
    fn set(&mut self, condition: Condition, to: u8, a: u8, b: Operand);
    /// Any other operation from scalar registers to one.
    fn on_scalars(&mut self, op: Op, to: u8, inputs: [u8; 3]);
    fn load(&mut self, width: Width, to: u8, from: Address);
    fn store(&mut self, width: Width, to: Address, from: u8);
    fn fence(&mut self);

    fn copy_vector(&mut self, to: u8, from: Operand);
    fn vector(&mut self, op: Vector, to: u8, inputs: [Operand; 3]);
    fn splat(&mut self, to: u8, from: u8);
    fn first_lane(&mut self, to: u8, from: Operand);
    fn lane_bits(&mut self, to: u8, from: Operand);
    fn load_splat(&mut self, to: u8, from: Address);
    fn gather(&mut self, to: u8, start: Address, indices: Operand);
    fn store_vector(&mut self, to: Address, from: Operand);
    fn load_quad(&mut self, to: u8, quad: u8, from: Address, others: Operand);
    fn store_quad(&mut self, to: Address, from: Operand, quad: u8);
}

pub fn registers(isa: Isa) -> &'static Registers {
    match isa {
        Isa::Avx512 => &x86::WIDE_REGISTERS,
        Isa::Avx2 => &x86::REGISTERS,
        Isa::Neon => &arm::REGISTERS,
    }
}

pub fn encode(program: &Program, allocation: &Allocation, isa: Isa) -> Vec<u8> {
    match isa {
        Isa::Avx512 | Isa::Avx2 => Encoder::run(x86::X86::new(isa), program, allocation, isa),
        Isa::Neon => Encoder::run(arm::Arm::new(program.insts.len()), program, allocation, isa),
    }
}

/// Bytes, and the places in them that name labels.
#[derive(Default)]
struct Text {
    bytes: Vec<u8>,
    /// By label.
    places: Vec<usize>,
    uses: Vec<(usize, Label)>,
}

impl Text {
    fn place(&mut self, label: Label) {
        let index = label.0 as usize;
        self.places
            .resize(self.places.len().max(index + 1), usize::MAX);
        self.places[index] = self.bytes.len();
    }

    fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    /// Appends a word that [`Text::link`] completes.
    fn refer(&mut self, word: u32, label: Label) {
        self.uses.push((self.bytes.len(), label));
        self.word(word);
    }

    /// `complete` is given each such word, and how far its label lies past it.
    fn link(mut self, complete: fn(u32, i32) -> u32) -> Vec<u8> {
        for (at, label) in self.uses {
            let place = i32::try_from(self.places[label.0 as usize]).expect("a placed label");
            let word = self.bytes[at..].first_chunk_mut().expect("a word");
            *word = complete(u32::from_le_bytes(*word), place - at as i32).to_le_bytes();
        }
        self.bytes
    }
}

struct Encoder<'a, A> {
    out: A,
    classes: &'a [Class],
    homes: &'a [Home],
    registers: &'static Registers,
    /// Where the function ends. The label that many past it returns each status.
    end: Label,
    /// By status, whether any instruction returns it.
    is_returned: Vec<bool>,
}

impl<A: Assembler> Encoder<'_, A> {
    fn run(out: A, program: &Program, allocation: &Allocation, isa: Isa) -> Vec<u8> {
        let mut this = Encoder {
            out,
            classes: &program.classes,
            homes: &allocation.homes,
            registers: registers(isa),
            end: Label(program.labels),
            is_returned: Vec::new(),
        };
        let mut hot: Vec<&Inst> = Vec::with_capacity(program.insts.len());
        let mut cold = Vec::new();
        let mut is_cold = false;
        for inst in &program.insts {
            match inst.op {
                Op::ColdStart | Op::ColdEnd => is_cold = inst.op == Op::ColdStart,
                _ if is_cold => cold.push(inst),
                // With the cold code gone, the jump over it has nowhere to go.
                Op::Label(label) if hot.last().is_some_and(|it| it.op == Op::Jump(label)) => {
                    *hot.last_mut().expect("the jump") = inst;
                }
                _ => hot.push(inst),
            }
        }
        this.out.enter();
        for inst in hot.into_iter().chain(cold) {
            this.instruction(inst);
        }
        for status in (1..this.is_returned.len()).filter(|&it| this.is_returned[it]) {
            let status = status as u32;
            this.out.place(Label(this.end.0 + status));
            this.out
                .copy(this.registers.spare_scalars[0], Operand::Immediate(status));
            this.out.jump(this.end);
        }
        this.out.place(this.end);
        this.out.leave();
        this.out.finish()
    }

    /// An input as it lies.
    fn operand(&self, input: Input) -> Operand {
        match input {
            Input::None => Operand::Immediate(0),
            Input::Immediate(word) => Operand::Immediate(word),
            Input::Reg(reg) => match self.homes[reg.index()] {
                Home::Register(real) => Operand::Register(real),
                Home::Memory(base, place) => Operand::Memory(Address::new(base, place)),
                Home::Fetched(place) => {
                    Operand::Memory(Address::new(self.registers.context, place))
                }
            },
        }
    }

    fn copy(&mut self, to: u8, input: Input) {
        match (input, self.operand(input)) {
            (Input::Reg(reg), Operand::Memory(from)) => match self.homes[reg.index()] {
                Home::Fetched(_) => self.out.load(Width::Word, to, from),
                _ => self.out.load(Width::Double, to, from),
            },
            (_, from) => self.out.copy(to, from),
        }
    }

    /// The register of the scalar input at `at`.
    fn register(&mut self, inst: &Inst, at: usize) -> u8 {
        let spare = self.registers.spare_scalars[at];
        match (inst.inputs[at], self.operand(inst.inputs[at])) {
            (_, Operand::Register(real)) => return real,
            (Input::None, _) => {}
            (input, _) => self.copy(spare, input),
        }
        spare
    }

    /// The first two scalar inputs, of which the second may stay an immediate.
    fn both(&mut self, inst: &Inst) -> (u8, Operand) {
        let second = match inst.inputs[1] {
            Input::Immediate(word) => Operand::Immediate(word),
            _ => Operand::Register(self.register(inst, 1)),
        };
        (self.register(inst, 0), second)
    }

    fn address(&mut self, inst: &Inst, displacement: u32) -> Address {
        Address {
            base: self.register(inst, 0),
            index: (inst.inputs[1] != Input::None).then(|| self.register(inst, 1)),
            displacement,
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let Some(result) = inst.result else {
            return self.effect(inst);
        };
        let class = self.classes[result.index()];
        let home = self.homes[result.index()];
        let to = match (home, class) {
            (Home::Fetched(_), _) => return,
            (Home::Register(real), _) => real,
            (_, Class::Scalar) => self.registers.spare_scalars[0],
            (_, Class::Vector) => self.registers.spare_vector,
        };
        let from = match (inst.op, self.operand(inst.inputs[0])) {
            (Op::Move, Operand::Register(from)) if home != Home::Register(to) => from,
            _ => {
                self.compute(inst, class, to);
                to
            }
        };
        if let Home::Memory(base, place) = home {
            let place = Address::new(base, place);
            match class {
                Class::Scalar => self.out.store(Width::Double, place, from),
                Class::Vector => self.out.store_vector(place, Operand::Register(from)),
            }
        }
    }

    fn compute(&mut self, inst: &Inst, class: Class, to: u8) {
        let [first, second, third] = inst.inputs;
        match (inst.op, class) {
            (Op::Move, Class::Scalar) => self.copy(to, first),
            (Op::Move, Class::Vector) => self.out.copy_vector(to, self.operand(first)),
            (Op::Vector(op), _) => {
                let inputs = [
                    self.operand(first),
                    self.operand(second),
                    self.operand(third),
                ];
                self.out.vector(op, to, inputs);
            }
            (Op::Scalar(op), _) => {
                let (a, b) = self.both(inst);
                self.out.scalar(op, to, a, b);
            }
            (Op::Set(condition), _) => {
                let (a, b) = self.both(inst);
                self.out.set(condition, to, a, b);
            }
            (Op::Splat, _) => {
                let from = self.register(inst, 0);
                self.out.splat(to, from);
            }
            (Op::FirstLane, _) => self.out.first_lane(to, self.operand(first)),
            (Op::LaneBits, _) => self.out.lane_bits(to, self.operand(first)),
            (Op::Fetch(place), _) => {
                let from = Address::new(self.registers.context, place);
                match class {
                    Class::Scalar => self.out.load(Width::Word, to, from),
                    Class::Vector => self.out.copy_vector(to, Operand::Memory(from)),
                }
            }
            (Op::Load(_, at) | Op::LoadSplat(at) | Op::LoadVector(at), _) => {
                let from = self.address(inst, at);
                match inst.op {
                    Op::Load(width, _) => self.out.load(width, to, from),
                    Op::LoadSplat(_) => self.out.load_splat(to, from),
                    _ => self.out.copy_vector(to, Operand::Memory(from)),
                }
            }
            (Op::LoadQuad(quad, at), _) => {
                let from = self.address(inst, at);
                self.out.load_quad(to, quad, from, self.operand(third));
            }
            (Op::Gather(at), _) => {
                let start = Address::new(self.register(inst, 0), at);
                self.out.gather(to, start, self.operand(second));
            }
            (op, _) => {
                let inputs = [0, 1, 2].map(|at| self.register(inst, at));
                self.out.on_scalars(op, to, inputs);
            }
        }
    }

    fn effect(&mut self, inst: &Inst) {
        match inst.op {
            Op::Store(width, at) => {
                let to = self.address(inst, at);
                let from = self.register(inst, 2);
                self.out.store(width, to, from);
            }
            Op::StoreVector(at) => {
                let to = self.address(inst, at);
                self.out.store_vector(to, self.operand(inst.inputs[2]));
            }
            Op::StoreQuad(quad, at) => {
                let to = self.address(inst, at);
                self.out.store_quad(to, self.operand(inst.inputs[2]), quad);
            }
            Op::Fence => self.out.fence(),
            Op::Label(label) => self.out.place(label),
            Op::Jump(label) => self.out.jump(label),
            Op::Branch(condition, label) => {
                let (a, b) = self.both(inst);
                self.out.branch(condition, a, b, label);
            }
            Op::Fault(condition, status) => {
                let known = self.is_returned.len();
                self.is_returned
                    .resize(known.max(status as usize + 1), false);
                self.is_returned[status as usize] = true;
                let (a, b) = self.both(inst);
                self.out.branch(condition, a, b, Label(self.end.0 + status));
            }
            Op::Return => {
                self.out
                    .copy(self.registers.spare_scalars[0], Operand::Immediate(0));
                self.out.jump(self.end);
            }
            _ => {}
        }
    }
}
