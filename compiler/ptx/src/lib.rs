//! The PTX back end of shaderkiln. **Internal: it has no stable interface.**
//!
//! [`write()`] spells a compute shader, as the scalar pipeline [leaves it](shaderkiln_ir::native)
//! once out of SSA, as one kernel called `main`. NVIDIA's driver allocates its registers and
//! schedules it, so each value simply gets a virtual register. No text of the shader's reaches the
//! output.

mod arithmetic;
mod control;
mod matrix;
mod memory;
mod pairs;
mod warp;
mod writer;

use shaderkiln_info::Architecture;
use shaderkiln_ir::artifact::{Arguments, Artifact};
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::{Module, Stage};

use writer::Writer;

/// The threads in a warp, which is a subgroup.
pub const WARP_SIZE: u32 = 32;

/// What every architecture allows a kernel, unless its launch asks for more.
const MOST_THREADS: u64 = 1024;
const MOST_THREADS_DEEP: u32 = 64;
const MOST_SHARED_BYTES: u32 = 48 << 10;
const MOST_LOCAL_BYTES: u32 = 512 << 10;

/// Refuses a shader that is no kernel, before anything is spent on lowering it.
///
/// # Errors
/// If it is not a compute shader.
pub fn check_stage(module: &Module) -> Result<(), Diagnostic> {
    match module.info.stage {
        Stage::Compute => Ok(()),
        _ => Err(Diagnostic::error(
            Loc::NONE,
            "only compute shaders become PTX",
        )),
    }
}

/// The PTX text of `module`.
///
/// # Errors
/// If it uses what PTX or this back end lacks, or is past a limit of CUDA's.
pub fn write(module: &Module, architecture: Architecture) -> Result<Artifact, Diagnostic> {
    check_stage(module)?;
    let entry = &module[module.entry];
    let storage = &module.info.storage;
    let refuse = |message: String| Diagnostic::error(entry.loc, message);
    let arguments = Arguments::of(&module.info.interface).map_err(refuse)?;
    let side = |side| module.constant_bits(side).unwrap_or(1) as u32;
    let size = module
        .info
        .workgroup_size
        .map_or([1; 3], |size| size.map(side));
    let threads = size
        .iter()
        .fold(1u64, |product, &side| product.saturating_mul(side.into()));
    if threads > MOST_THREADS || size[2] > MOST_THREADS_DEEP {
        return Err(refuse(format!(
            "a workgroup in CUDA has at most {MOST_THREADS} invocations, and a depth of {MOST_THREADS_DEEP}"
        )));
    }
    for (kind, bytes, most) in [
        ("shared", storage.shared, MOST_SHARED_BYTES),
        ("local", storage.scratch, MOST_LOCAL_BYTES),
    ] {
        if bytes > most {
            return Err(refuse(format!(
                "it needs {bytes} bytes of {kind} memory, and a CUDA kernel may declare {most}"
            )));
        }
    }

    let mut writer = Writer::new(module, architecture);
    writer.kernel(entry.body, size)?;
    let (major, minor) = architecture.capability;
    let mut version = architecture.ptx_version;
    if writer.multiplies_matrices {
        version = version.max(matrix::FIRST_VERSION);
    }
    let mut text = format!(".version {version}\n.target sm_{major}{minor}\n.address_size 64\n\n");
    text += &memory::table(&storage.table);
    text += &format!(
        ".visible .entry main(.param .align 16 .b8 arguments[{}])\n",
        arguments.size
    );
    text += &format!(".reqntid {}, {}, {}\n{{\n", size[0], size[1], size[2]);
    text += &(memory::variables(storage) + &writer.declarations() + "\n" + &writer.text + "}\n");

    let statistics = [
        ("bytes", text.len() as u32),
        ("instructions", writer.instructions),
        ("shared_bytes", storage.shared),
        ("scratch_bytes", storage.scratch),
    ];
    Ok(Artifact {
        bytes: text.into_bytes(),
        statistics: statistics
            .map(|(name, figure)| (name.to_owned(), figure))
            .into(),
        arguments: Some(arguments),
        subgroup_size: Some(WARP_SIZE),
        ..Artifact::default()
    })
}
