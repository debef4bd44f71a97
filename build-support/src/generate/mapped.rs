//! A struct that the user has a type for: an alias, and a check of each field.

use super::literal::{code, string};
use super::names::Scope;
use super::spelling::Speller;
use super::types::{Member, Role, Struct};
use crate::choices::Mapping;

pub(super) fn mapped_struct(
    speller: Speller<'_>,
    name: &str,
    definition: &Struct,
    mapping: &Mapping,
) -> String {
    let path = &mapping.path;
    let glsl = code(&definition.name);
    let mut items = format!("/// The shader's {glsl}.\npub type {name} = {path};\n");

    // The fields have the names that a generated struct would give them.
    let names = definition.field_names(&mut Scope::default());
    for (index, member) in definition.members.iter().enumerate() {
        let field = match mapping.fields.iter().find(|it| it.0 == member.name) {
            Some((_, renamed)) => Scope::default().claim(renamed),
            None => names[index].clone(),
        };
        let theirs = format!("the field `{field}` of `{path}`");
        let ours = format!("`{}.{}`", definition.name, member.name);
        let offset = member.offset;
        let wrong_offset = message(&format!(
            "{theirs} must be at offset {offset}, as {ours} is in the shader"
        ));
        let (kind, advice) = if member.ty.ty.has_struct() {
            ("is", ", whose struct needs an entry in `types` too")
        } else {
            ("like", "")
        };
        let wrong_type = message(&format!(
            "{theirs} must have the type of {ours}: `{}`, in {} bytes{advice}",
            member.type_name, member.ty.size
        ));
        let expected = speller.ty(&member.ty.ty);
        items += &format!(
            "__shaderkiln::__mapped!({name}.{field} at {offset} else {wrong_offset}, \
             {kind} {expected}, else {wrong_type});\n"
        );
    }

    // Nothing follows a block, so its type may have the padding that any API or library asks for.
    let size = definition.size;
    let last = definition.members.last();
    let (least, most) = match definition.role {
        Role::Block | Role::PushConstants { .. } => {
            (last.map_or(0, Member::end), size.next_multiple_of(16))
        }
        _ => (size, size),
    };
    let wrong_size = message(&format!(
        "`{path}` must have {size} bytes, as {glsl} has in the shader with the padding after `{}`",
        last.map_or("", |it| &it.name)
    ));
    format!(
        "{items}const _: () = ::core::assert!(\
         ::core::matches!(::core::mem::size_of::<{name}>(), {least}..={most}), {wrong_size});\n"
    )
}

/// A literal that rustc may take as a format string.
fn message(text: &str) -> String {
    string(&text.replace(['{', '}'], ""))
}
