//! How wide a gang is, and what lies where in the [`context`].
//!
//! ```text
//! context:  the caller's words | arguments | staging | shared | table | constants | spills | frames
//! frame:    where to resume | scratch | values that outlive a barrier
//! ```
//!
//! Each gang has a frame. In a kernel without barriers they run one after another, and share one.

use shaderkiln_ir::spv::{BuiltIn, Opcode, Scope};
use shaderkiln_ir::{Intrinsic, Module, Op, Value};

use super::allocate::Allocation;
use crate::{Image, Isa, context};

/// The invocations in a subgroup, which is the widest gang.
const SUBGROUP_SIZE: u32 = 32;
/// Two vectors at a time hide each other's latency. More would not fit in the registers.
const CHUNKS: u32 = 2;

/// Limits that keep every offset in a context, and a local index times a side, within 31 bits.
const MOST_INVOCATIONS: u64 = 1 << 15;
const MOST_CONTEXT_BYTES: u64 = 1 << 30;

/// Lanes that must be reached one at a time are first laid out in rows of this many bytes.
pub const ROW_BYTES: u32 = 4 * SUBGROUP_SIZE;
/// Enough for an offset, four words to store and two results.
const ROWS: u32 = 7;

/// In a frame: the number of the barrier at which its gang waits.
pub const RESUME: u32 = 0;
/// In a frame: the invocations' own arrays, a word of each in turn.
pub const SCRATCH: u32 = ALIGNMENT;

const ALIGNMENT: u32 = context::ALIGNMENT as u32;

pub struct Layout {
    pub isa: Isa,
    pub workgroup_size: [u32; 3],
    pub invocations: u32,
    /// The invocations in a gang: a power of two, and a whole number of vectors.
    pub gang: u32,
    /// How many barriers make one gang wait for another.
    pub barriers: usize,
    pub argument_bytes: u32,
    pub staging: u32,
    pub shared: u32,
    pub table: u32,
    /// Where two words lie that are known only at the end: the start of the frames, and their
    /// stride.
    pub frames: u32,
    pub constants: u32,
    /// The bytes of scratch memory of a whole gang.
    pub scratch_bytes: u32,
}

/// Whether `value` makes a whole workgroup wait.
pub fn is_workgroup_barrier(module: &Module, value: Value) -> bool {
    module[value].op == Op::Generic(Opcode::ControlBarrier)
        && module.constant_bits(module.operand(value, 0)) != Some(Scope::Subgroup.0.into())
}

/// Whether `value` needs a subgroup to run together.
fn is_collective(module: &Module, value: Value) -> bool {
    use Intrinsic::*;
    match Intrinsic::of(module, value) {
        Some(Ballot | ReadFirst | ReadLane | Shuffle | ShuffleXor) => true,
        Some(LoadBuiltIn) => {
            module.literal_operand(value, 0) == Some(BuiltIn::SubgroupLocalInvocationId.0)
        }
        // Lanes may talk through memory with only a subgroup's barrier between them.
        _ => {
            module[value].op == Op::Generic(Opcode::ControlBarrier)
                && !is_workgroup_barrier(module, value)
        }
    }
}

impl Layout {
    pub fn new(module: &Module, isa: Isa, argument_bytes: u32) -> Result<Layout, String> {
        let side = |side| module.constant_bits(side).unwrap_or(1) as u32;
        let sides = module.info.workgroup_size;
        let workgroup_size = sides.map_or([1; 3], |size| size.map(side));
        let sides = workgroup_size.into_iter().map(u64::from);
        let invocations = sides.fold(1, u64::saturating_mul);
        if invocations > MOST_INVOCATIONS {
            return Err(format!(
                "compiled code takes workgroups of up to {MOST_INVOCATIONS} invocations"
            ));
        }
        let invocations = invocations as u32;

        let mut has_subgroups = false;
        let mut barriers = 0;
        module.walk(module[module.entry].body, &mut |value| {
            has_subgroups |= is_collective(module, value);
            barriers += usize::from(is_workgroup_barrier(module, value));
        });
        let widest = match has_subgroups {
            true => SUBGROUP_SIZE,
            false => CHUNKS * isa.lanes(),
        };
        let gang = invocations.next_power_of_two().clamp(isa.lanes(), widest);

        let storage = &module.info.storage;
        let after = |start: u32, bytes: u32| (start + bytes).next_multiple_of(ALIGNMENT);
        let staging = after(context::ARGUMENTS, argument_bytes);
        let shared = after(staging, ROWS * ROW_BYTES);
        let table = after(shared, storage.shared);
        let frames = table + storage.table.len() as u32;
        Ok(Layout {
            isa,
            workgroup_size,
            invocations,
            gang,
            barriers: if invocations > gang { barriers } else { 0 },
            argument_bytes,
            staging,
            shared,
            table,
            frames,
            constants: after(frames, 8),
            scratch_bytes: storage.scratch * gang,
        })
    }

    /// Whether the vectors are worth their width. Of x86's two kinds, the wider is not if the
    /// narrower holds the whole workgroup, or alone stays within its rows, where lanes are neighbours
    /// in memory.
    pub fn suits_its_vectors(&self) -> bool {
        let narrow = Isa::Avx2.lanes();
        let width = self.workgroup_size[0];
        let straddles_rows = width % (2 * narrow) == narrow && width < self.invocations;
        self.isa != Isa::Avx512 || (self.invocations > narrow && !straddles_rows)
    }

    /// The vectors that hold a value of each invocation of a gang.
    pub fn chunks(&self) -> usize {
        (self.gang / self.isa.lanes()) as usize
    }

    pub fn gangs(&self) -> u32 {
        self.invocations.div_ceil(self.gang)
    }

    /// Where in a frame the values start that outlive a barrier.
    pub fn kept(&self) -> u32 {
        (SCRATCH + self.scratch_bytes).next_multiple_of(ALIGNMENT)
    }

    /// Puts the parts of an image together.
    pub fn image(
        &self,
        module: &Module,
        code: Vec<u8>,
        constants: &[u32],
        allocation: &Allocation,
    ) -> Result<Image, String> {
        let first_frame = allocation.context_end.next_multiple_of(ALIGNMENT);
        let stride = allocation.frame_end.next_multiple_of(ALIGNMENT);
        let frames = if self.barriers > 0 { self.gangs() } else { 1 };
        let context_bytes = u64::from(first_frame) + u64::from(stride) * u64::from(frames);
        if context_bytes > MOST_CONTEXT_BYTES {
            return Err("a workgroup of compiled code may need up to 1 GiB".to_owned());
        }
        let mut data = module.info.storage.table.clone();
        data.extend(first_frame.to_le_bytes());
        data.extend(stride.to_le_bytes());
        data.resize((self.constants - self.table) as usize, 0);
        data.extend(constants.iter().flat_map(|word| word.to_le_bytes()));
        Ok(Image {
            isa: self.isa,
            code,
            context_bytes: context_bytes as u32,
            data_start: self.table,
            data,
        })
    }
}
