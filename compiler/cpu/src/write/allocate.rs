//! Gives each virtual register one home for all its life: a real register, or a place in memory.
//!
//! A life is one span of the instructions. A scan hands out registers, and when there are too few
//! it sends to memory the value that is used least for the length of its life. No life is split, so
//! no jump needs copies; what lives in memory goes through registers that the encoder keeps free.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::layout::Layout;
use super::mir::{Class, Input, Op, Program, Reg};

/// The real registers of an instruction set.
pub struct Registers {
    pub context: u8,
    pub frame: u8,
    /// For the inputs of one instruction. The first also takes its result.
    pub spare_scalars: [u8; 3],
    /// For the result of one instruction.
    pub spare_vector: u8,
    pub scalars: &'static [u8],
    pub vectors: std::ops::Range<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Home {
    Register(u8),
    /// At this many bytes past a real register. A scalar takes 64 bits.
    Memory(u8, u32),
    /// Where its [`Op::Fetch`] reads it.
    Fetched(u32),
}

pub struct Allocation {
    /// By virtual register.
    pub homes: Vec<Home>,
    /// Where the last home in the context ends, and the last in a frame.
    pub context_end: u32,
    pub frame_end: u32,
}

/// How much more an instruction is taken to run for each loop around it, and less if it is cold.
const LOOP_WEIGHT: f32 = 8.0;
const COLD_WEIGHT: f32 = 1.0 / 256.0;

#[derive(Clone, Copy, Default)]
struct Life {
    /// The first and the last instruction that need it, counted from one. Zero if there is none.
    start: usize,
    end: usize,
    /// What it would cost to keep in memory.
    weight: f32,
    fetched: Option<u32>,
}

impl Life {
    fn worth(&self) -> f32 {
        self.weight / (self.end - self.start + 1) as f32
    }
}

#[derive(Default)]
struct Lives {
    /// By register.
    lives: Vec<Life>,
    /// The registers that are used, by the starts of their lives.
    order: Vec<Reg>,
    gang_start: usize,
    suspensions: Vec<usize>,
}

impl Lives {
    fn of(program: &Program) -> Lives {
        let mut this = Lives {
            lives: vec![Life::default(); program.classes.len()],
            ..Lives::default()
        };
        // The open loops: where each starts, and the registers from before it that it touches.
        let mut loops: Vec<(usize, Vec<Reg>)> = Vec::new();
        let mut heat = 1.0;
        for (at, inst) in (1..).zip(&program.insts) {
            let mut touch = |reg: Reg| {
                let life = &mut this.lives[reg.index()];
                if life.start == 0 {
                    life.start = at;
                    this.order.push(reg);
                }
                // It must last to the end of the outermost loop that it was born outside.
                if loops.last().is_some_and(|open| open.0 > life.start) {
                    let outermost = loops.partition_point(|open| open.0 < life.start);
                    loops[outermost].1.push(reg);
                }
                life.end = at;
                life.weight += heat;
            };
            inst.each_read(&mut touch);
            inst.result.into_iter().for_each(touch);
            match (inst.op, inst.result) {
                (Op::Fetch(place), Some(reg)) => this.lives[reg.index()].fetched = Some(place),
                (Op::LoopStart, _) => loops.push((at, Vec::new())),
                (Op::LoopEnd, _) => {
                    for reg in loops.pop().expect("an open loop").1 {
                        this.lives[reg.index()].end = at;
                    }
                }
                (Op::GangStart, _) => this.gang_start = at,
                (Op::Suspend, _) => this.suspensions.push(at),
                _ => {}
            }
            // Past some depth all loops count alike, lest the weight overflow.
            match inst.op {
                Op::LoopStart if loops.len() <= 16 => heat *= LOOP_WEIGHT,
                Op::LoopEnd if loops.len() < 16 => heat /= LOOP_WEIGHT,
                Op::ColdStart => heat *= COLD_WEIGHT,
                Op::ColdEnd => heat /= COLD_WEIGHT,
                _ => {}
            }
        }
        this.order
            .retain(|&reg| reg != Reg::CONTEXT && reg != Reg::FRAME);
        this
    }

    /// Whether it belongs to one gang, and must be kept while others run.
    fn outlives_a_barrier(&self, life: &Life) -> bool {
        let next = self.suspensions.partition_point(|&at| at < life.start);
        life.start > self.gang_start && self.suspensions.get(next).is_some_and(|&at| at < life.end)
    }
}

/// Places of one size in the context or a frame. Each serves values whose lives do not overlap.
#[derive(Default)]
struct Slots {
    /// Each with the end of its last life, the earliest on top.
    taken: BinaryHeap<Reverse<(usize, u32)>>,
}

impl Slots {
    /// A place for `life`. A new one comes from `end`, which moves past it.
    fn take(&mut self, life: &Life, size: u32, end: &mut u32) -> u32 {
        let place = match self.taken.peek() {
            Some(&Reverse((free_after, place))) if free_after < life.start => {
                self.taken.pop();
                place
            }
            _ => {
                *end = end.next_multiple_of(size) + size;
                *end - size
            }
        };
        self.taken.push(Reverse((life.end, place)));
        place
    }
}

/// By virtual register, the real one that it gets, if any.
fn scan(program: &Program, lives: &Lives, registers: &Registers) -> Vec<Option<u8>> {
    let vectors: Vec<u8> = registers.vectors.clone().collect();
    let mut chosen: Vec<Option<u8>> = vec![None; lives.lives.len()];
    // By class and real register: the end of the life that has it, that life's worth, and whose.
    let mut holders = [[(0, 0.0, Reg::CONTEXT); 32]; 2];
    for &reg in &lives.order {
        let life = &lives.lives[reg.index()];
        if lives.outlives_a_barrier(life) {
            continue;
        }
        let class = program.classes[reg.index()];
        let (holders, choices) = match class {
            Class::Scalar => (&mut holders[0], registers.scalars),
            Class::Vector => (&mut holders[1], &vectors[..]),
        };
        // An instruction may write its result over an input that it reads for the last time. A
        // life that starts with a read needs a register of its own.
        let inst = &program.insts[life.start - 1];
        let last_free = life.start - usize::from(inst.inputs.contains(&Input::Reg(reg)));
        // Taking an input's register saves a copy, above all that of a multiply-add's addend.
        let mut best = None;
        for at in [2, 0, 1] {
            if let Input::Reg(input) = inst.inputs[at]
                && let Some(real) = chosen[input.index()]
                && program.classes[input.index()] == class
                && holders[real as usize].0 <= last_free
            {
                best = best.or(Some(real));
            }
        }
        let mut least = life.worth();
        let mut weakest = None;
        let mut at = 0;
        while best.is_none() && at < choices.len() {
            let (end, worth, _) = holders[choices[at] as usize];
            if end <= last_free {
                best = Some(choices[at]);
            } else if worth < least {
                least = worth;
                weakest = Some(choices[at]);
            }
            at += 1;
        }
        if let (None, Some(real)) = (best, weakest) {
            chosen[holders[real as usize].2.index()] = None;
        }
        if let Some(real) = best.or(weakest) {
            holders[real as usize] = (life.end, life.worth(), reg);
            chosen[reg.index()] = Some(real);
        }
    }
    chosen
}

pub fn allocate(program: &Program, layout: &Layout, registers: &Registers) -> Allocation {
    let lives = Lives::of(program);
    let chosen = scan(program, &lives, registers);
    let mut homes = vec![Home::Register(registers.context); chosen.len()];
    homes[Reg::FRAME.index()] = Home::Register(registers.frame);
    // Each is by whether it is of a frame, and the slots then by class.
    let bases = [registers.context, registers.frame];
    let mut ends = [
        layout.constants + 4 * program.constants.len() as u32,
        layout.kept(),
    ];
    let mut slots: [[Slots; 2]; 2] = Default::default();
    for &reg in &lives.order {
        let life = &lives.lives[reg.index()];
        homes[reg.index()] = match (chosen[reg.index()], life.fetched) {
            (Some(real), _) => Home::Register(real),
            (None, Some(place)) => Home::Fetched(place),
            (None, None) => {
                let area = usize::from(lives.outlives_a_barrier(life));
                let class = program.classes[reg.index()];
                let size = match class {
                    Class::Scalar => 8,
                    Class::Vector => 4 * layout.isa.lanes(),
                };
                let place = slots[area][class as usize].take(life, size, &mut ends[area]);
                Home::Memory(bases[area], place)
            }
        };
    }
    Allocation {
        homes,
        context_end: ends[0],
        frame_end: ends[1],
    }
}
