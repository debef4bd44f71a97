//! From a compute shader, as the scalar pipeline [leaves it](shaderkiln_ir::native), to machine
//! code.
//!
//! A *gang* of invocations runs together, one in each lane of one or more vectors. The lanes of one
//! vector are a *chunk*. A thread runs a workgroup's gangs in turn, each up to its next barrier.
//!
//! | Step | Does |
//! | --- | --- |
//! | [`select`] | Turns the IR into [`mir`]: a list of operations on scalars and vectors, with masks for control flow |
//! | [`tidy`] | Drops what is never reached or used, and copies that are not needed |
//! | [`allocate`] | Gives each value a register or a place in memory |
//! | [`encode`] | Spells each operation for one instruction set |

mod allocate;
mod build;
mod encode;
mod float;
mod functions;
mod integer;
mod layout;
mod mir;
mod select;
mod tidy;
mod wide;
mod word;

use shaderkiln_ir::Module;
use shaderkiln_ir::artifact::Arguments;
use shaderkiln_ir::source::{Diagnostic, Loc};

use self::build::Builder;
use self::layout::Layout;
use self::select::Faults;
use crate::{Compiled, Image, Isa};

/// Compiles `module` for every instruction set. `place` spells a place in the source.
///
/// # Errors
/// If it uses what this back end lacks, or is past one of its limits.
pub fn write(module: &Module, place: &dyn Fn(Loc) -> String) -> Result<Compiled, Diagnostic> {
    let refuse = |message: String| Diagnostic::error(module[module.entry].loc, message);
    let arguments = Arguments::of(&module.info.interface).map_err(refuse)?;
    let mut faults = Faults::default();
    let mut images = Vec::new();
    for isa in Isa::ALL {
        let layout = Layout::new(module, isa, arguments.size).map_err(refuse)?;
        if layout.suits_its_vectors() {
            images.push(image(module, &layout, &mut faults)?);
        }
    }
    let bindings = arguments.buffers.iter();
    Ok(Compiled {
        argument_bytes: arguments.size,
        bindings: bindings
            .map(|it| [it.set, it.binding, it.element])
            .collect(),
        faults: faults.messages(place),
        images,
    })
}

fn image(module: &Module, layout: &Layout, faults: &mut Faults) -> Result<Image, Diagnostic> {
    let builder = Builder::new(layout.isa, layout.constants);
    select::select(module, layout, &builder, faults)?;
    let mut program = builder.finish();
    tidy::tidy(&mut program);
    let allocation = allocate::allocate(&program, layout, encode::registers(layout.isa));
    let code = encode::encode(&program, &allocation, layout.isa);
    layout
        .image(module, code, &program.constants, &allocation)
        .map_err(|message| Diagnostic::error(module[module.entry].loc, message))
}
