//! One wave of a vertex or fragment shader: its first registers, its attributes and its exports.

use shaderkiln_amdgpu::isa::{Chip, Instruction, Opcode, Reg};

use crate::bits::Bits;
use crate::memory::{Device, Region};
use crate::wave::{Setup, State, Wave, World};
use crate::{Outcome, require};

const CODE_ADDRESS: u64 = 0x7100_ffff_ff00;

/// A wave of 64 lanes, as the fixed-function hardware hands it over. It flushes 32-bit denormals.
pub struct Stage<'a> {
    /// The chip.
    pub chip: Chip,
    /// Instructions and constant data.
    pub code: &'a [u8],
    /// The VGPRs that it is given.
    pub vgprs: u32,
    /// The private memory of a lane, and where the wave's lies.
    pub scratch: (u32, u64),
    /// The lanes that are active at first.
    pub exec: u64,
    /// Registers by their index as operands, each with its value in every lane.
    pub registers: Vec<(u16, [u32; 64])>,
    /// What M0 must hold to interpolate.
    pub primitive_mask: u32,
    /// For an attribute, a channel and a quad: the value at the first vertex, and the differences
    /// to the other two.
    pub parameter: &'a dyn Fn(u8, u8, usize) -> Option<[u32; 3]>,
}

/// What one `exp` sent.
pub struct Export {
    /// The instruction.
    pub instruction: Instruction,
    /// The lanes that were active.
    pub exec: u64,
    /// By channel and lane. `None` if the channel is off or the value was never written.
    pub values: [[Option<u32>; 64]; 4],
}

pub struct Pipeline<'a> {
    stage: &'a Stage<'a>,
    exports: Vec<Export>,
}

const NOT_A_KERNEL: &str = "a kernel cannot do this";

impl Wave {
    pub fn interpolate(&mut self, instruction: &Instruction, world: &World) -> Outcome {
        let Instruction {
            opcode,
            defs: [Some(def), _],
            sources,
            fields,
        } = *instruction
        else {
            return Ok(());
        };
        let stage = world.pipeline.as_ref().ok_or(NOT_A_KERNEL)?.stage;
        require(
            self.word(Reg::M0, 0) == Bits::new(stage.primitive_mask),
            "M0 does not hold the primitive mask",
        )?;
        for lane in self.lanes()? {
            let [p0, p10, p20] = (stage.parameter)(fields.attribute, fields.channel, lane / 4)
                .ok_or("there is no such attribute")?;
            let weighted = |difference: u32, base: Bits| {
                let weight = self.read(sources[0], lane);
                let [a, b, c] =
                    [difference, weight.value as u32, base.value as u32].map(f32::from_bits);
                if weight.unknown | base.unknown == 0 {
                    Bits::new(a.mul_add(b, c).to_bits())
                } else {
                    Bits::UNKNOWN
                }
            };
            match opcode {
                Opcode::v_interp_p1_f32 => self.write(def, lane, weighted(p10, Bits::new(p0))),
                Opcode::v_interp_p2_f32 => {
                    self.write(def, lane, weighted(p20, self.read(def, lane)))
                }
                Opcode::v_interp_mov_f32 => self.write(
                    def,
                    lane,
                    Bits::new([p10, p20, p0][usize::from(fields.immediate.min(2))]),
                ),
                // It writes the whole quad, active or not.
                _ => (lane & !3..)
                    .zip([Bits::new(p0), Bits::new(p10), Bits::new(p20), Bits::UNKNOWN])
                    .for_each(|(lane, bits)| self.write(def, lane, bits)),
            }
        }
        Ok(())
    }

    pub fn export(&mut self, instruction: &Instruction, world: &mut World) -> Outcome {
        require(
            !instruction.fields.compressed,
            "compressed exports are not modelled",
        )?;
        let values = instruction.sources.map(|source| {
            std::array::from_fn(|lane| {
                self.read(source.reg()?, lane)
                    .known("")
                    .ok()
                    .map(|value| value as u32)
            })
        });
        let export = Export {
            instruction: *instruction,
            exec: self.exec()?,
            values,
        };
        world
            .pipeline
            .as_mut()
            .ok_or(NOT_A_KERNEL)?
            .exports
            .push(export);
        Ok(())
    }
}

/// Runs a wave to its end, and gives its exports in order.
pub fn run_stage(stage: &Stage, buffers: &mut [Region]) -> Outcome<Vec<Export>> {
    let Stage {
        chip,
        vgprs,
        scratch: (scratch_bytes, scratch_address),
        ..
    } = *stage;
    let setup = Setup {
        chip,
        wave_size: 64,
        sgprs: chip.sgprs,
        vgprs,
        scratch_bytes,
        flushes_f32: true,
        is_ieee: false,
        replays: false,
        minds_sgpr_hazard: true,
    };
    let mut wave = Wave::new(setup, CODE_ADDRESS, stage.exec, scratch_address);
    for &(index, values) in &stage.registers {
        require(
            wave.owns(Reg { index, count: 1 }),
            "an input lies beyond the wave's registers",
        )?;
        values
            .into_iter()
            .enumerate()
            .for_each(|(lane, value)| wave.set_word(index, lane, Bits::new(value)));
    }
    let mut world = World::new(
        Device::new(buffers, vec![(CODE_ADDRESS, stage.code.to_vec())]),
        CODE_ADDRESS,
    );
    world.pipeline = Some(Pipeline {
        stage,
        exports: Vec::new(),
    });
    while wave.state != State::Ended {
        wave.state = State::Running;
        wave.run(&mut world, usize::MAX)?;
    }
    Ok(world
        .pipeline
        .map_or(Vec::new(), |pipeline| pipeline.exports))
}
