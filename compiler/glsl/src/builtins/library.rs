//! Finding the built-in functions of a name, and the overloads that could take a call.

use std::sync::{LazyLock, OnceLock};

use shaderkiln_front::fault::Checked;
use shaderkiln_front::name_index::NameIndex;
use shaderkiln_front::symbol::Symbol;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::Scalar;
use shaderkiln_ir::lean::{CollectVec, PushEach};

use super::signature::Signature;
use super::table::{Group, Overload, Row};
use super::{
    arm_tensor, atomic, cooperative, cooperative_vector, counter, footprint, image, maths,
    matrix_conversion, pipeline, ray, signature, small_floats, subgroup, tensor, texture,
};
use crate::extensions::Enabled;
use crate::keywords;
use crate::language::Context;

/// Every name of every row. All shaders in a process share it, and so the parsing of signatures.
struct Library {
    index: NameIndex,
    entries: Vec<Entry>,
}

struct Entry {
    group: &'static Group,
    row: &'static Row,
    name: &'static str,
    /// At a name's first entry, once a shader has called it: the signatures of all its entries.
    signatures: OnceLock<Vec<Signature>>,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut names = Vec::with_capacity(1024);
    let mut entries = Vec::with_capacity(1024);
    for table in TABLES {
        for group in table {
            for row in group.rows {
                for &name in row.names {
                    names.push(name);
                    entries.push(Entry {
                        group,
                        row,
                        name,
                        signatures: OnceLock::new(),
                    });
                }
            }
        }
    }
    Library {
        index: NameIndex::new(names),
        entries,
    }
});

const TABLES: [&[Group]; 7] = [
    maths::FUNCTIONS,
    pipeline::FUNCTIONS,
    atomic::FUNCTIONS,
    subgroup::FUNCTIONS,
    ray::FUNCTIONS,
    small_floats::FUNCTIONS,
    counter::FUNCTIONS,
];

/// Checks and builds a call of the function that is named.
type Rule = fn(&mut Context, &str, &[ExprId]) -> Checked<ExprId>;

/// The functions that no signature describes.
const IRREGULAR: [(&[&str], Rule); 10] = [
    (texture::NAMES, texture::texture_function),
    (image::NAMES, image::image_function),
    (cooperative::NAMES, cooperative::cooperative_function),
    (
        cooperative_vector::NAMES,
        cooperative_vector::cooperative_vector_function,
    ),
    (tensor::NAMES, tensor::tensor_function),
    (arm_tensor::NAMES, arm_tensor::arm_tensor_function),
    (footprint::NAMES, footprint::footprint_function),
    (
        matrix_conversion::NAMES,
        matrix_conversion::matrix_conversion,
    ),
    (&["debugPrintfEXT", "abortEXT"], pipeline::debug_print),
    (&["saturatedConvertEXT"], small_floats::saturated_convert),
];

/// The signatures of the functions called `name`, but for the irregular ones.
fn signatures(name: &str) -> &'static [Signature] {
    let library = &*LIBRARY;
    let Some(first) = library.index.positions(name).next() else {
        return &[];
    };
    library.entries[first].signatures.get_or_init(|| {
        let entries = library.index.positions(name).map(|at| &library.entries[at]);
        entries
            .map(|it| Signature::parse(it.group, it.row, it.name))
            .collect_vec()
    })
}

/// Whether `name` is a function of the language itself in this version and stage.
pub(crate) fn is_core(cx: &Context, name: Symbol) -> bool {
    let none = Enabled::NONE;
    signatures(cx.text(name)).iter().any(|each| {
        each.group.gate.is_open(cx.language.version, &none)
            && each.group.stages.has(cx.language.stage)
    })
}

/// The built-in overloads that can take the arguments of a call.
pub(crate) enum Overloads {
    /// One takes them as they are.
    Exact(Overload),
    /// These take them once they are converted.
    Viable(Vec<Overload>),
}

/// The built-in overloads of `name` that can take `args`. It is an error if the only ones are not
/// available here, unless the shader `has_own` of that name.
pub(crate) fn overloads(
    cx: &mut Context,
    name: Symbol,
    args: &[ExprId],
    has_own: bool,
) -> Checked<Overloads> {
    let mut viable = Vec::new();
    let mut unavailable = None;
    let signatures = signatures(cx.text(name));
    for &is_first_pass in &[true, false] {
        for signature in signatures {
            if signature.params.len() != args.len() {
                continue;
            }
            let Some((shape, natural)) = signature::shape_of_call(cx, signature, args) else {
                continue;
            };
            let is_available = signature.group.stages.has(cx.language.stage)
                && cx.language.is_open(&signature.group.gate);
            let types = if signature.row.types.is_empty() {
                &[Scalar::F32]
            } else {
                signature.row.types
            };
            for &scalar in types {
                // The first pass tries only the arguments' own type, which is nearly always the
                // one.
                let is_natural = natural.is_none_or(|natural| natural == scalar);
                if is_natural != is_first_pass || !(is_natural || has_type(cx, scalar)) {
                    continue;
                }
                let overload = signature::instantiate(cx, signature, shape, scalar);
                if is_available && cx.is_exact(&overload.params, args) {
                    return Ok(Overloads::Exact(overload));
                }
                match (cx.distances(&overload.params, args), is_available) {
                    (None, _) => {}
                    (Some(_), true) => viable.push(overload),
                    (Some(_), false) => unavailable = unavailable.or(Some(signature.group)),
                }
            }
        }
    }
    if let Some(group) = unavailable.filter(|_| viable.is_empty() && !has_own) {
        let call = cx.describe_call(cx.text(name), args);
        cx.language
            .require_stage(group.stages, cx.span, format_args!("`{}`", cx.text(name)))?;
        cx.language
            .require(&group.gate, cx.span, format_args!("`{call}`"))?;
    }
    Ok(Overloads::Viable(viable))
}

/// Checks the functions that no signature describes, if `name` is one.
pub(crate) fn irregular_builtin(
    cx: &mut Context,
    name: Symbol,
    args: &[ExprId],
) -> Checked<Option<ExprId>> {
    let text = cx.text(name);
    for (names, build) in &IRREGULAR {
        if let Some(name) = names.iter().find(|&&known| known == text) {
            return build(cx, name, args).map(Some);
        }
    }
    Ok(None)
}

/// The signatures of `name` in the common types, for a message.
pub(crate) fn builtin_signatures(name: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for signature in signatures(name) {
        let common = signature
            .row
            .types
            .iter()
            .copied()
            .filter(|scalar| matches!(scalar.bits(), 1 | 32));
        let before = lines.len();
        lines.push_each(common.map(|scalar| signature.describe(scalar)));
        if lines.len() == before {
            lines.push(
                signature.describe(signature.row.types.first().copied().unwrap_or(Scalar::F32)),
            );
        }
    }
    lines
}

/// Whether an argument may be converted to `scalar` to make a call match.
fn has_type(cx: &Context, scalar: Scalar) -> bool {
    match scalar {
        Scalar::F64 => cx.language.is_open(&keywords::DOUBLE),
        Scalar::I64 | Scalar::U64 => cx.language.is_open(&keywords::INT64),
        _ => (scalar as u8) < Scalar::BF16 as u8,
    }
}

/// The name of every built-in function, for suggestions.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    let mut names = LIBRARY.entries.iter().map(|entry| entry.name).collect_vec();
    for (irregular, _) in &IRREGULAR {
        names.extend_from_slice(irregular);
    }
    names.into_iter()
}

/// The functions that a shader may be able to call. One that no signature describes has its gate in
/// its rule, and so is always listed.
#[cfg(feature = "editor")]
pub(crate) fn available(
    stage: shaderkiln_ir::Stage,
    is_open: &dyn Fn(&crate::extensions::Gate) -> bool,
) -> impl Iterator<Item = &'static str> {
    let entries = LIBRARY.entries.iter();
    let functions = entries
        .filter(move |it| it.group.stages.has(stage) && is_open(&it.group.gate))
        .map(|it| it.name);
    functions.chain(IRREGULAR.iter().flat_map(|rule| rule.0.iter().copied()))
}

#[cfg(test)]
mod tests {
    use super::super::signature::Slot;
    use super::*;

    #[test]
    fn every_signature_parses_and_is_generic_only_with_types() {
        for &Entry { group, row, .. } in &LIBRARY.entries {
            let signature = Signature::parse(group, row, row.names[0]);
            let mut slots = signature
                .params
                .iter()
                .map(|param| param.0)
                .chain([signature.result]);
            let is_generic =
                slots.any(|slot| matches!(slot, Slot::Generic(_) | Slot::Components(_)));
            assert_eq!(is_generic, !row.types.is_empty(), "{}", row.names[0]);
        }
    }
}
