//! The calls between functions, once all have been read.

use shaderkiln_ir::lean::filled;

use crate::fault::Checked;
use crate::symbol::Interner;
use crate::tree::{FuncId, Tree};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

/// Refuses a missing body below `entry`, and recursion anywhere, which SPIR-V cannot express.
/// `language` names the language in messages.
pub fn check(tree: &Tree, symbols: &Interner, entry: FuncId, language: &str) -> Checked<()> {
    let mut visits = vec![Visit::NotYet; tree.functions.len()];
    let others = (0..tree.functions.len() as u32).map(FuncId);
    // Each function on the path, with the index of its next call. A chain of calls can be as long as
    // the source, so this does not recurse.
    let mut path = Vec::new();
    for root in [entry].into_iter().chain(others) {
        if visits[root.0 as usize] != Visit::NotYet {
            continue;
        }
        path.push((root, 0));
        while let Some((caller, next)) = path.pop() {
            let Some(call) = tree[caller].uses.calls.get(next) else {
                visits[caller.0 as usize] = Visit::Done;
                continue;
            };
            visits[caller.0 as usize] = Visit::OnPath;
            path.push((caller, next + 1));
            let callee = &tree[call.callee];
            let name = symbols.text(callee.name);
            match visits[call.callee.0 as usize] {
                Visit::OnPath => refuse!(
                    call.loc,
                    "this call of `{name}` is recursive, which {language} does not allow"
                ),
                Visit::NotYet if root == entry && callee.body.is_none() => {
                    let fault = fault!(call.loc, "`{name}` is called but never defined");
                    return Err(fault.label(callee.loc, "declared here"));
                }
                Visit::NotYet => path.push((call.callee, 0)),
                Visit::Done => {}
            }
        }
    }
    Ok(())
}

/// The functions that `entry` can reach, and itself.
pub fn reached(tree: &Tree, entry: FuncId) -> Vec<FuncId> {
    let mut is_found = filled(false, tree.functions.len());
    let mut found = vec![entry];
    let mut at = 0;
    while at < found.len() {
        for call in &tree[found[at]].uses.calls {
            if call.is_live && !std::mem::replace(&mut is_found[call.callee.0 as usize], true) {
                found.push(call.callee);
            }
        }
        at += 1;
    }
    found
}

/// Marks the globals that `entry` can reach as [live](crate::tree::Var::live).
pub fn mark_live(tree: &mut Tree, entry: FuncId) {
    for function in &reached(tree, entry) {
        for global in &tree.functions[function.0 as usize].uses.globals {
            tree.variables[global.0 as usize].live = true;
        }
    }
}
