//! The state of one wave, and the loop that runs it.

use std::rc::Rc;

use shaderkiln_amdgpu::isa::{self, Chip, Format, Generation, Instruction, Operand, Reg};

use crate::bits::{Bits, ones};
use crate::counters::Counters;
use crate::graphics::Pipeline;
use crate::hazards::History;
use crate::matrix_hazards::MatrixHistory;
use crate::memory::{Device, Local};
use crate::operations::Operation;
use crate::{Outcome, decode, decode_dual, require};

/// More than any test needs, and few enough that an endless loop is soon found.
const MOST_STEPS: u64 = 20_000_000;

/// What is fixed for all waves of a program.
#[derive(Clone, Copy)]
pub struct Setup {
    pub chip: Chip,
    pub wave_size: u32,
    /// The general registers that a wave owns.
    pub sgprs: u32,
    pub vgprs: u32,
    pub scratch_bytes: u32,
    pub flushes_f32: bool,
    pub is_ieee: bool,
    /// Whether a run of memory instructions may be replayed after a page fault.
    pub replays: bool,
    pub minds_sgpr_hazard: bool,
}

/// A decoded instruction.
pub struct Step {
    pub instruction: Instruction,
    pub size: u64,
    pub operation: Option<Operation>,
    /// The second part of a dual instruction.
    pub partner: Option<Box<Step>>,
}

/// What the waves of a workgroup share.
pub struct World<'a> {
    pub device: Device<'a>,
    pub lds: Local,
    pub pipeline: Option<Pipeline<'a>>,
    /// The address of the first instruction, and what has been decoded, by words from there.
    entry: u64,
    steps: Vec<Option<Rc<Step>>>,
    steps_run: u64,
}

impl<'a> World<'a> {
    pub fn new(device: Device<'a>, entry: u64) -> World<'a> {
        World {
            device,
            lds: Local::new(0),
            pipeline: None,
            entry,
            steps: Vec::new(),
            steps_run: 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub setup: Setup,
    pub state: State,
    pub pc: u64,
    /// By operand code, so with SCC.
    scalars: [Bits; 256],
    vectors: Vec<[Bits; 64]>,
    /// Each lane's private memory, where the hardware has put it, and where the code has said that
    /// it is.
    pub scratch: Vec<Local>,
    pub scratch_address: u64,
    pub scratch_register: Bits,
    pub counters: Counters,
    pub history: History,
    matrix_history: MatrixHistory,
}

impl Wave {
    pub fn new(setup: Setup, pc: u64, exec: u64, scratch_address: u64) -> Wave {
        let word = Bits::UNKNOWN.part(0, 32);
        let mut wave = Wave {
            setup,
            state: State::Running,
            pc,
            scalars: [word; 256],
            vectors: vec![[word; 64]; setup.vgprs as usize],
            scratch: vec![Local::new(setup.scratch_bytes); setup.wave_size as usize],
            scratch_address,
            scratch_register: if matches!(
                setup.chip.generation,
                Generation::Gfx9_4 | Generation::Gfx11 | Generation::Gfx12
            ) {
                Bits::new(scratch_address)
            } else {
                Bits::UNKNOWN
            },
            counters: Counters::default(),
            history: History::default(),
            matrix_history: MatrixHistory::default(),
        };
        wave.scalars[usize::from(Reg::SCC)] = word.part(0, 1);
        wave.write(Reg::exec(64), 0, Bits::new(exec));
        wave
    }

    /// One register. The lane does not matter for a scalar one.
    pub fn word(&self, index: u16, lane: usize) -> Bits {
        match index.checked_sub(Reg::FIRST_VGPR) {
            Some(number) => self.vectors[usize::from(number)][lane],
            None if index == Reg::NULL => Bits::default(),
            None => self.scalars[usize::from(index)],
        }
    }

    pub fn set_word(&mut self, index: u16, lane: usize, bits: Bits) {
        *match index.checked_sub(Reg::FIRST_VGPR) {
            Some(number) => &mut self.vectors[usize::from(number)][lane],
            None => &mut self.scalars[usize::from(index)],
        } = bits.part(0, 32);
    }

    /// The first 64 bits of an operand. An absent one is zero.
    pub fn read(&self, operand: impl Into<Operand>, lane: usize) -> Bits {
        match operand.into() {
            Operand::Reg(Reg { index, count: 1 }) => self.word(index, lane),
            Operand::Reg(Reg { index, .. }) => {
                self.word(index, lane)
                    .with_part(32, 32, self.word(index + 1, lane))
            }
            Operand::Constant(bits) => Bits::new(bits),
            _ => Bits::default(),
        }
    }

    /// Writes one or two registers.
    pub fn write(&mut self, reg: Reg, lane: usize, bits: Bits) {
        for (index, start) in reg.indices().zip([0, 32]) {
            self.set_word(index, lane, bits.part(start, 32));
        }
    }

    pub fn exec(&self) -> Outcome<u64> {
        self.read(Reg::exec(self.setup.wave_size), 0).known("EXEC")
    }

    /// The active lanes.
    pub fn lanes(&self) -> Outcome<impl Iterator<Item = usize> + Clone + use<>> {
        let first = Some(self.exec()? & ones(self.setup.wave_size)).filter(|&exec| exec != 0);
        let rest = |exec: &u64| Some(exec & (exec - 1)).filter(|&rest| rest != 0);
        Ok(std::iter::successors(first, rest).map(|exec| exec.trailing_zeros() as usize))
    }

    pub fn owns(&self, reg: Reg) -> bool {
        let end = u32::from(reg.indices().end);
        match reg.is_vector() {
            true => end <= u32::from(Reg::FIRST_VGPR) + self.setup.vgprs,
            false => end <= self.setup.sgprs || u32::from(reg.index) >= self.setup.chip.sgprs,
        }
    }

    fn fetch(&self, world: &mut World) -> Outcome<Rc<Step>> {
        let index = self
            .pc
            .checked_sub(world.entry)
            .ok_or("it jumped out of the code")? as usize
            / 4;
        if let Some(Some(step)) = world.steps.get(index) {
            return Ok(step.clone());
        }
        let Setup {
            chip, wave_size, ..
        } = self.setup;
        let code = world.device.code(self.pc)?;
        let (instruction, size) = decode(chip, wave_size, code)?;
        let mut step = self.prepare(instruction, size)?;
        if let Some((both, _)) = decode_dual(chip, code).transpose()? {
            isa::dual::check(chip, wave_size, &both)?;
            step.partner = Some(Box::new(self.prepare(both[1], 0)?));
        }
        let step = Rc::new(step);
        world.steps.resize(world.steps.len().max(index + 1), None);
        world.steps[index] = Some(step.clone());
        Ok(step)
    }

    fn prepare(&self, instruction: Instruction, size: usize) -> Outcome<Step> {
        let Setup {
            chip, wave_size, ..
        } = self.setup;
        isa::check(chip, wave_size, &instruction)?;
        let is_owned = instruction
            .reads()
            .chain(instruction.writes())
            .all(|reg| self.owns(reg));
        require(
            is_owned,
            &format!(
                "`{}` names a register that the wave was not given",
                isa::text(chip, &instruction)
            ),
        )?;
        Ok(Step {
            instruction,
            size: size as u64,
            operation: Operation::of(chip, instruction.opcode),
            partner: None,
        })
    }

    fn execute(&mut self, step: &Step, world: &mut World) -> Outcome {
        let mut instruction = step.instruction;
        if instruction.opcode.format() == Format::Image {
            self.widen_image_address(&mut instruction)?;
        }
        self.counters.step(self.setup.chip, &instruction)?;
        self.history.step(&self.setup, &instruction)?;
        self.matrix_history.step(self.setup.chip, &instruction)?;
        self.pc += step.size;
        if let Some(partner) = &step.partner {
            self.counters.step(self.setup.chip, &partner.instruction)?;
            self.history.step(&self.setup, &partner.instruction)?;
            return self.dual(step, partner);
        }
        match instruction.opcode.format() {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => self.scalar(step),
            Format::Sopp => self.control(&instruction, world),
            Format::Vector | Format::Packed | Format::InterpolateRegisters => self.vector(step),
            Format::Matrix => self.matrix(&instruction),
            Format::Smem => self.scalar_load(&instruction, world),
            Format::Ds | Format::Global | Format::Scratch | Format::Buffer => {
                self.access(&instruction, world)
            }
            Format::Interpolate | Format::Parameter => self.interpolate(&instruction, world),
            Format::Export => self.export(&instruction, world),
            Format::Image => self.image(&instruction),
            Format::TypedBuffer => Err("it is not modelled".into()),
        }
    }

    /// Runs up to `count` instructions, and stops early at a barrier or the end.
    pub fn run(&mut self, world: &mut World, count: usize) -> Outcome {
        for _ in 0..count {
            if self.state != State::Running {
                break;
            }
            world.steps_run += 1;
            require(world.steps_run < MOST_STEPS, "it does not end")?;
            let (place, chip) = (self.pc.wrapping_sub(world.entry), self.setup.chip);
            let step = self
                .fetch(world)
                .map_err(|reason| format!("{reason}, at {place:#x}"))?;
            let done = self.execute(&step, world);
            done.map_err(|reason| {
                format!(
                    "{reason}, at {place:#x}: {}",
                    isa::text(chip, &step.instruction)
                )
            })?;
        }
        Ok(())
    }
}
