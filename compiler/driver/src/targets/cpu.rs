//! The CPU. Its binary is text, and ends with the IR as written, which the run-time crate interprets
//! for checking. A compute shader on buffers has two parts before that: its machine code, and the
//! optimised IR that is interpreted where that cannot run.

use std::collections::HashSet;

use shaderkiln_cpu::Compiled;
use shaderkiln_interpreter::{AS_WRITTEN, Program, SUBGROUP_SIZE};
use shaderkiln_ir::artifact::Artifact;
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::{Module, Op, text};
use shaderkiln_passes::{Flrp, ScalarTarget, run_scalar};

use super::Request;

pub(super) fn compile(module: Module, request: &Request<'_>) -> Result<Artifact, Diagnostic> {
    // Planning finds whatever the interpreter lacks, now and not when the program runs.
    let print = |module: &Module| text::print_with_places(module, request.sources);
    let stage = module.info.stage;
    let as_written = request.as_written.iter().find(|it| it.info.stage == stage);
    let plan =
        |module: &Module| Program::checked(module.clone(), &[]).map(|it| (it, print(module)));
    // What the interpreter lacks may be only in code that the optimiser removes.
    let checked = as_written
        .and_then(|it| plan(it).ok())
        .map_or_else(|| plan(&module), Ok);
    let (mut program, mut code) = checked.map_err(|it| Diagnostic::error(it.loc, it.message))?;
    if let Ok(optimised) = Program::new(module.clone(), &[], SUBGROUP_SIZE) {
        program = optimised;
        code = machine_code(&module, request) + &print(&module) + AS_WRITTEN + &code;
    }
    Ok(Artifact {
        bytes: code.into_bytes(),
        statistics: vec![("instructions".to_owned(), program.instructions())],
        subgroup_size: Some(program.subgroup_size()),
        ..Artifact::default()
    })
}

/// The lines that hold the machine code, or that say why there is none.
fn machine_code(module: &Module, request: &Request<'_>) -> String {
    let target = ScalarTarget {
        flrp: Flrp::TwoFmas,
        subgroup_size: SUBGROUP_SIZE,
        divides_floats: true,
        fuses: true,
        checks_bounds: true,
        indexed_registers: 4,
        ..ScalarTarget::default()
    };
    let sources = request.sources;
    let position =
        |loc: Loc| sources.position(sources.call_site(Some(loc).filter(|it| !it.is_none())?));
    let entry = module[module.entry].loc;
    let place = |loc| match position(loc).or_else(|| position(entry)) {
        Some(at) => format!("{}:{}:{}", at.name, at.line, at.column),
        None => "the shader".to_owned(),
    };
    // The scalar pipeline would drop the message.
    if let Some(loc) = first_print(module) {
        return Compiled::refusal(&format!("{}: it calls `debugPrintfEXT`", place(loc)));
    }
    let mut module = module.clone();
    let lowered = run_scalar(&mut module, request.passes, &target);
    match lowered.and_then(|_| shaderkiln_cpu::write(&module, &place)) {
        Ok(compiled) => compiled.to_string(),
        Err(error) => Compiled::refusal(&format!("{}: {}", place(error.span.first), error.message)),
    }
}

/// The place of a `debugPrintfEXT` that the entry point reaches, if there is one.
fn first_print(module: &Module) -> Option<Loc> {
    let mut found = None;
    let mut reached = HashSet::from([module.entry]);
    let mut pending = vec![module.entry];
    while let Some(function) = pending.pop() {
        module.walk(module[function].body, &mut |value| match module[value].op {
            Op::Call(callee) if reached.insert(callee) => pending.push(callee),
            Op::Extended { set, .. } if module[set] == "NonSemantic.DebugPrintf" => {
                found = found.or(Some(module[value].loc));
            }
            _ => {}
        });
    }
    found
}
