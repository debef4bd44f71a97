//! Calls: choosing among the shader's own overloads and the built-in ones, and making the call.
//!
//! [`overload`] describes the steps.

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::overload::Viable;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::{Entity, Name, Scopes};
use shaderkiln_front::tree::{ExprId, ExprKind, FuncId, Param, Passing};
use shaderkiln_front::{fault, overload, refuse};
use shaderkiln_ir::lean::{CollectVec, Few, PushEach};
use shaderkiln_ir::{Op, Type};

use super::function::Functions;
use super::names;

use crate::builtins::library::Overloads;
use crate::builtins::table::Overload;
use crate::builtins::{apply, library};
use crate::check::{arguments, values};
use crate::language::Context;

#[derive(Clone)]
enum Callee {
    User(FuncId),
    Builtin(Overload),
}

/// The most overloads that an error lists.
const LISTED_OVERLOADS: usize = 12;

/// A call of `name`, which stands for `entity`, or if that is `None` may be built in.
pub(crate) fn call(
    cx: &mut Context,
    scopes: &mut Scopes,
    functions: &Functions,
    name: Name,
    entity: Option<Entity>,
    args: &[ExprId],
) -> Checked<ExprId> {
    let own = match entity {
        None => &[],
        Some(Entity::Functions(set)) => functions.overloads(set),
        Some(_) => refuse!(name.loc, "`{}` is not a function", cx.text(name.symbol)),
    };
    let exact = own
        .iter()
        .find(|&&function| cx.is_exact(&cx.tree[function].params, args));
    let callee = match exact {
        Some(&function) => Some(Callee::User(function)),
        None => match library::overloads(cx, name.symbol, args, !own.is_empty())? {
            Overloads::Exact(exact) => Some(Callee::Builtin(exact)),
            Overloads::Viable(builtins) if builtins.is_empty() && own.is_empty() => None,
            Overloads::Viable(builtins) => {
                let users = own.iter().map(|&function| Callee::User(function));
                let candidates = users.chain(builtins.into_iter().map(Callee::Builtin));
                best_overload(cx, name, candidates.collect_vec(), args)?
            }
        },
    };
    let call = match callee {
        Some(Callee::User(function)) => {
            scopes.refer(name, Some(cx.tree[function].declaration));
            return call_function(cx, function, args);
        }
        Some(Callee::Builtin(overload)) => apply::call_builtin(cx, &overload, args)?,
        None => match library::irregular_builtin(cx, name.symbol, args)? {
            Some(call) => call,
            None => return Err(no_overload(cx, scopes, name, own, args)),
        },
    };
    scopes.refer(name, None);
    Ok(call)
}

/// The one viable candidate that is no worse than any other in any argument (GLSL 4.60, section
/// 6.1).
fn best_overload(
    cx: &mut Context,
    name: Name,
    candidates: Vec<Callee>,
    args: &[ExprId],
) -> Checked<Option<Callee>> {
    let mut viable = Vec::new();
    for callee in candidates {
        let params: &[Param] = match &callee {
            Callee::User(function) => &cx.tree[*function].params.clone(),
            Callee::Builtin(overload) => &overload.params,
        };
        if let Some(distances) = cx.distances(params, args) {
            viable.push(Viable { callee, distances });
        }
    }
    // The shader's own functions come first, so one hides a built-in with the same parameters.
    let Some(best) = overload::nearest(&viable) else {
        return Ok(None);
    };
    // A built-in's overloads are instances of a few rows, among which the nearest is the one meant.
    // So only the shader's own functions can be ambiguous.
    if let Callee::User(chosen) = viable[best].callee {
        for rival in &viable {
            if let Callee::User(other) = rival.callee
                && other != chosen
                && !overload::beats(&cx.language, &viable[best], rival)
            {
                let fault = fault!(
                    cx.span,
                    "this call of `{}` is ambiguous",
                    cx.text(name.symbol)
                );
                let label = "it could be this one";
                return Err(fault
                    .label(cx.tree[chosen].loc, label)
                    .label(cx.tree[other].loc, label));
            }
        }
    }
    Ok(Some(viable.swap_remove(best).callee))
}

#[cold]
fn no_overload(
    cx: &Context,
    scopes: &mut Scopes,
    name: Name,
    own: &[FuncId],
    args: &[ExprId],
) -> Fault {
    let text = cx.text(name.symbol);
    let mut signatures: Vec<String> = own
        .iter()
        .map(|&function| signature(cx, function))
        .collect_vec();
    signatures.push_each(library::builtin_signatures(text));
    if signatures.is_empty() {
        return names::undeclared(cx, scopes, name, "function");
    }
    if scopes.is_excused(name.symbol) && !own.is_empty() {
        return Fault::reported();
    }
    if signatures.len() > LISTED_OVERLOADS {
        let more = signatures.split_off(LISTED_OVERLOADS).len();
        signatures.push(format!("and {more} more"));
    }
    fault!(
        cx.span,
        "no overload matches `{}`",
        cx.describe_call(text, args)
    )
    .note(format!("the candidates are:\n{}", signatures.join("\n")))
}

fn signature(cx: &Context, function: FuncId) -> String {
    let function = &cx.tree[function];
    let params: Vec<String> = function
        .params
        .iter()
        .map(|param| param.passing.describe(&cx.type_name(param.ty)))
        .collect_vec();
    format!(
        "{} {}({})",
        cx.type_name(function.result),
        cx.text(function.name),
        params.join(", ")
    )
}

fn call_function(cx: &mut Context, id: FuncId, args: &[ExprId]) -> Checked<ExprId> {
    let mut passed = Few::EMPTY;
    // An `out` argument of another type than its parameter: the place, and the temporary that
    // stands in for it.
    let mut converted = Vec::new();
    for (index, &arg) in args.iter().enumerate() {
        let param = cx.tree[id].params[index];
        let variable = cx.tree[id].variables[index];
        if !param.ty.is_numeric() && cx.contents(param.ty).has(Contents::HANDLE) {
            arguments::check_qualifiers_kept(cx, arg, cx.tree[variable].marks)?;
        }
        let mut value = arguments::pass(cx, param, arg)?;
        if param.passing == Passing::Out && param.ty != cx.ty(arg) {
            let temporary = cx.temporary(param.ty);
            converted.push((arg, temporary));
            value = cx.node(ExprKind::Redirect, param.ty, &[arg, temporary]);
        }
        passed.push(value);
    }
    let function = &cx.tree[id];
    let loc = cx.span.first;
    let result = function.result;
    let precision = function.precision;
    let instruction = function.instruction;
    let call = match instruction {
        Some(op) => instruction_call(cx, op, id, &mut passed),
        None => {
            cx.note_call(id, loc);
            cx.effect(ExprKind::Call(id), result, &passed)
        }
    };
    let call = cx.with_precision(call, precision);
    if converted.is_empty() {
        return Ok(call);
    }
    let mut steps = vec![call];
    for (place, temporary) in converted {
        let value = values::coerce(cx, temporary, cx.ty(place))?;
        steps.push(cx.store(place, value));
    }
    steps.push(call);
    Ok(cx.sequence(&steps))
}

/// The name of a function, as the argument of a built-in that calls it back.
pub(crate) fn callback(
    cx: &mut Context,
    functions: &Functions,
    name: Name,
    set: u32,
) -> Checked<ExprId> {
    let by_value = |id: FuncId| {
        cx.tree[id]
            .params
            .iter()
            .all(|param| param.passing == Passing::In)
    };
    let id = match *functions.overloads(set) {
        [id] if by_value(id) && cx.tree[id].instruction.is_none() => id,
        _ => refuse!(
            name.loc,
            "a function that is passed must have one overload, with only `in` parameters"
        ),
    };
    cx.note_call(id, name.loc);
    Ok(cx.node(ExprKind::Callback(id), Type::VOID, &[]))
}

/// The call of a `spirv_instruction`, which takes a pointer for an `out` parameter.
fn instruction_call(cx: &mut Context, op: Op, id: FuncId, passed: &mut [ExprId]) -> ExprId {
    for (index, value) in passed.iter_mut().enumerate() {
        if matches!(
            cx.tree[id].params[index].passing,
            Passing::Out | Passing::InOut
        ) {
            *value = cx.address(*value);
        }
    }
    cx.effect(ExprKind::Op(op), cx.tree[id].result, passed)
}
