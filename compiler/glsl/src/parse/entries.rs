//! Lowers functions other than `main`, each as the entry of a module, so that a test can call them.

use shaderkiln_front::lower::{self, Function};
use shaderkiln_front::tree::{FuncId, Passing};
use shaderkiln_ir::Stage;
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::source::Diagnostic;

use super::parser::Purpose;
use super::unit::{Parsed, parse};
use crate::options::Options;
use crate::preprocess::Shader;

/// The functions with a body whose names are `wanted`, of a shader that
/// [translates](super::translate).
pub fn translate_functions(
    shader: Shader,
    stage: Stage,
    options: &Options,
    wanted: &dyn Fn(&str) -> bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Function> {
    let Parsed { cx, main, .. } = parse(shader, stage, options, Purpose::Compiling, diagnostics);
    let mut functions = Vec::new();
    for (id, source) in (0..).map(FuncId).zip(&cx.tree.functions) {
        let name = cx.symbols.text(source.name);
        if main.is_none_or(|main| main == id) || source.body.is_none() || !wanted(name) {
            continue;
        }
        let params = source.params.iter();
        let module = if params.clone().any(|it| it.passing == Passing::Reference) {
            Err("it takes something that cannot be copied")
        } else {
            lower::alone(&cx, id)
        };
        functions.push(Function {
            name: name.to_owned(),
            loc: source.loc,
            parameters: params
                .map(|it| (it.passing, cx.type_name(it.ty)))
                .collect_vec(),
            module,
        });
    }
    functions
}
