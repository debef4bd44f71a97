//! Launches a kernel: sets waves up as its descriptor says, and runs a workgroup's waves in turns.

use shaderkiln_amdgpu::isa::{Chip, Generation, Reg};

use crate::bits::{Bits, ones};
use crate::memory::{Device, Local, Region};
use crate::wave::{Setup, State, Wave, World};
use crate::{CodeObject, Outcome, require};

/// The code's address is just below a multiple of 2³², so that a forgotten carry shows.
const CODE_ADDRESS: u64 = 0x7100_ffff_e000;
const ARGUMENT_ADDRESS: u64 = 0x7200_0000_0000;
const SCRATCH_ADDRESS: u64 = 0x7300_ffff_ff00;
/// The instructions that a wave runs before the next has its turn.
const TURN: usize = 500;

impl CodeObject {
    fn field(&self, word: usize, start: u32, width: u32) -> u32 {
        self.descriptor[word] >> start & ones(width) as u32
    }

    /// Whether the hardware sets scratch memory up, and packs the local ids.
    fn is_architected(&self) -> bool {
        matches!(
            self.chip.generation,
            Generation::Gfx9_4 | Generation::Gfx11 | Generation::Gfx12
        )
    }

    fn setup(&self) -> Outcome<Setup> {
        let (chip, wave_size, has_scratch) =
            (self.chip, self.wave_size(), self.field(13, 0, 1) == 1);
        require(
            self.field(12, 12, 4) == 0
                && self.field(12, 18, 2) == 3
                && self.field(12, 21, 1) == u32::from(chip.generation != Generation::Gfx12),
            "its float mode is not modelled",
        )?;
        require(
            self.descriptor[0] <= Chip::LDS_BYTES,
            "it asks for too much LDS",
        )?;
        // VCC and XNACK_MASK, and FLAT_SCRATCH if it is used, come off the top of gfx900's SGPRs.
        let granted =
            (8 * self.field(12, 6, 4) + 8).next_multiple_of(16) - 4 - 2 * u32::from(has_scratch);
        let blocks = self.field(12, 0, 6) + 1;
        let vgprs = if chip.generation == Generation::Gfx9_4 {
            // The rest of those that it asks for belong to the matrix unit.
            let general = 4 * (self.field(11, 0, 6) + 1);
            require(
                general <= 8 * blocks,
                "its accumulators start past its VGPRs",
            )?;
            general
        } else {
            blocks * 256 / wave_size
        };
        Ok(Setup {
            chip,
            wave_size,
            sgprs: if crate::is_gfx9(chip) {
                granted
            } else {
                chip.sgprs
            },
            vgprs,
            scratch_bytes: if has_scratch { self.descriptor[1] } else { 0 },
            flushes_f32: self.field(12, 16, 2) != 3,
            is_ieee: self.field(12, 23, 1) == 1,
            replays: crate::is_gfx9(chip),
            minds_sgpr_hazard: self.minds_sgpr_hazard,
        })
    }

    /// The first SGPRs of a wave.
    fn scalar_inputs(&self, workgroup: [u32; 3], scratch_offset: u64) -> Outcome<Vec<Bits>> {
        let pair = |address: u64| vec![Bits::new(address & ones(32)), Bits::new(address >> 32)];
        let unknown = |count: usize| vec![Bits::UNKNOWN; count];
        let user = [
            unknown(4),
            unknown(2),
            unknown(2),
            pair(ARGUMENT_ADDRESS),
            unknown(2),
            pair(SCRATCH_ADDRESS),
            unknown(1),
        ];
        let mut words: Vec<Bits> = (0..)
            .zip(user)
            .filter(|(bit, _)| self.field(14, *bit, 1) == 1)
            .flat_map(|(_, words)| words)
            .collect();
        let count = self.field(13, 1, 5) as usize;
        require(
            words.len() <= count && count <= 16,
            "its count of user SGPRs is wrong",
        )?;
        words.resize(count, Bits::UNKNOWN);
        words.extend(
            (7..)
                .zip(workgroup)
                .filter(|(bit, _)| self.field(13, *bit, 1) == 1)
                .filter(|_| self.chip.generation != Generation::Gfx12)
                .map(|(_, id)| Bits::new(id)),
        );
        words.extend(unknown(self.field(13, 10, 1) as usize));
        if !self.is_architected() && self.field(13, 0, 1) == 1 {
            words.push(Bits::new(scratch_offset));
        }
        let is_padded = words.len() >= 16
            || !["gfx1100", "gfx11-generic"].contains(&self.chip.name())
            || self.wave_size() == 64;
        require(is_padded, "gfx1100 needs 16 initial SGPRs in wave32").map(|()| words)
    }

    fn wave(&self, setup: Setup, workgroup: [u32; 3], size: [u32; 3], first: u32) -> Outcome<Wave> {
        let lanes = (size.iter().product::<u32>() - first).min(setup.wave_size);
        let scratch_offset = u64::from(first + 256) * u64::from(setup.scratch_bytes);
        let entry = CODE_ADDRESS + self.code.start as u64;
        let mut wave = Wave::new(setup, entry, ones(lanes), SCRATCH_ADDRESS + scratch_offset);
        for (index, bits) in (0..).zip(self.scalar_inputs(workgroup, scratch_offset)?) {
            wave.set_word(index, 0, bits);
        }
        if self.chip.generation == Generation::Gfx12 {
            let [x, y, z] = [0, 1, 2].map(|axis| match self.field(13, 7 + axis, 1) {
                1 => Bits::new(workgroup[axis as usize]),
                _ => Bits::UNKNOWN,
            });
            wave.set_word(Reg::TTMP + 9, 0, x);
            wave.set_word(Reg::TTMP + 7, 0, y.with_part(16, 16, z.part(0, 16)));
        }
        for (lane, index) in (first..first + lanes).enumerate() {
            let ids = [
                index % size[0],
                index / size[0] % size[1],
                index / size[0] / size[1],
            ];
            let ids = (0..=self.field(13, 11, 2) as u16).zip(ids);
            if self.is_architected() {
                wave.set_word(
                    Reg::FIRST_VGPR,
                    lane,
                    Bits::new(ids.map(|(axis, id)| id << (10 * axis)).sum::<u32>()),
                );
            } else {
                ids.for_each(|(axis, id)| {
                    wave.set_word(Reg::FIRST_VGPR + axis, lane, Bits::new(id))
                });
            }
        }
        Ok(wave)
    }
}

fn run_workgroup(waves: &mut [Wave], world: &mut World) -> Outcome {
    while waves.iter().any(|wave| wave.state != State::Ended) {
        if waves.iter().all(|wave| wave.state != State::Running) {
            waves
                .iter_mut()
                .filter(|wave| wave.state == State::AtBarrier)
                .for_each(|wave| wave.state = State::Running);
            // The order changes at each barrier, so that a missing one shows whichever way the data
            // goes.
            waves.reverse();
        }
        waves
            .iter_mut()
            .try_for_each(|wave| wave.run(world, TURN))?;
    }
    Ok(())
}

/// Runs a code object's kernel over `count` workgroups of `size` invocations.
pub fn run_kernel(
    object: &CodeObject,
    count: [u32; 3],
    size: [u32; 3],
    arguments: &[u8],
    buffers: &mut [Region],
) -> Outcome {
    let (setup, invocations) = (object.setup()?, size.iter().product::<u32>());
    require(
        arguments.len() == object.descriptor[2] as usize,
        "the arguments are not of the size that it declares",
    )?;
    let held = object
        .chip
        .waves_for_registers(setup.wave_size, 0, setup.vgprs)
        * object.chip.simds;
    let is_wgp_mode = object.field(12, 29, 1) == 1;
    require(
        invocations.div_ceil(setup.wave_size) <= held << u32::from(is_wgp_mode),
        "a workgroup's registers do not fit a compute unit",
    )?;
    let constants = vec![
        (CODE_ADDRESS, object.image.clone()),
        (ARGUMENT_ADDRESS, arguments.to_vec()),
    ];
    let mut world = World::new(
        Device::new(buffers, constants),
        CODE_ADDRESS + object.code.start as u64,
    );
    for index in 0..count.iter().product() {
        let workgroup = [
            index % count[0],
            index / count[0] % count[1],
            index / count[0] / count[1],
        ];
        let firsts = (0..invocations).step_by(setup.wave_size as usize);
        let mut waves = firsts
            .map(|first| object.wave(setup, workgroup, size, first))
            .collect::<Outcome<Vec<_>>>()?;
        world.lds = Local::new(object.descriptor[0]);
        run_workgroup(&mut waves, &mut world)?;
    }
    Ok(())
}
