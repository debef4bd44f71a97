//! AMD code objects.

use shaderkiln_ir::Module;
use shaderkiln_ir::artifact::Artifact;
use shaderkiln_ir::source::{Diagnostic, Loc};

use super::Request;

pub(super) fn compile(_module: Module, request: &Request<'_>) -> Result<Artifact, Diagnostic> {
    Err(Diagnostic::error(Loc::NONE, format!("this version cannot compile for {}", request.target)))
}
