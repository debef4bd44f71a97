//! Declarations as text: their types, values, layouts and bindings.

use shaderkiln_front::analysis::WordKind;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::Entity;
use shaderkiln_front::tree::{DeclId, Func, Var};
use shaderkiln_ir::layout::{Measurer, Rules};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::{Member, Op, Packing, Qualifiers, Scalar, Struct, Type, TypeKind, Value, eval};

use crate::view::View;

/// A constant is cut short after about this many characters.
const LONGEST_VALUE: usize = 200;
/// And a struct after this many members, and a macro after this many lines.
const MOST_LINES: usize = 40;

/// A declaration in one line, with its value if it is a constant.
pub fn heading(view: &View, id: DeclId) -> String {
    let described = view.description(id).map(|it| it.heading.clone());
    let mut text = described.unwrap_or_else(|| heading_from_tree(view, id));
    let mut shown = String::new();
    if let Entity::Constant(value, _) = view.analysis.scopes[id].entity
        && write_value(view, value, &mut shown).is_some()
    {
        text += &format!(" = {shown}");
    }
    text
}

fn heading_from_tree(view: &View, id: DeclId) -> String {
    let analysis = &view.analysis;
    let declaration = &analysis.scopes[id];
    let name = view.text(declaration.name.symbol);
    match declaration.entity {
        Entity::Variable(variable) => {
            let variable = &analysis.tree[variable];
            let word = analysis.vocabulary.storage_word(variable.storage);
            let text = format!("{word} {} {name}", view.type_name(variable.ty));
            text.trim_start().to_owned()
        }
        Entity::Constant(value, _) => {
            format!("const {} {name}", view.type_name(analysis.module.ty(value)))
        }
        Entity::Member(..) | Entity::Field(_) => match (member_of(view, id), declaration.entity) {
            (Some((_, _, member)), _) => format!("{} {name}", view.type_name(member.ty)),
            (None, Entity::Field(ty)) => format!("{} {name}", view.type_name(ty)),
            _ => name.to_owned(),
        },
        Entity::Type(ty) if view.type_name(ty) != name => {
            format!("{name} = {}", view.type_name(ty))
        }
        Entity::Type(_) => format!("struct {name}"),
        Entity::Block => name.to_owned(),
        Entity::Functions(_) => view
            .function(id)
            .map_or_else(|| name.to_owned(), |it| signature(view, it)),
    }
}

fn signature(view: &View, function: &Func) -> String {
    let mut parameters = Vec::new();
    for (parameter, &variable) in function.params.iter().zip(&function.variables) {
        let ty = parameter.passing.describe(&view.type_name(parameter.ty));
        parameters.push(match view.analysis.tree[variable].name {
            Some(name) => format!("{ty} {}", view.text(name)),
            None => ty,
        });
    }
    let result = view.type_name(function.result);
    let name = view.text(function.name);
    format!("{result} {name}({})", parameters.join(", "))
}

/// A declaration in full: its code, and then lines of facts about it.
pub fn in_full(view: &View, id: DeclId) -> (String, Vec<String>) {
    let analysis = &view.analysis;
    let types = &analysis.module.types;
    let declaration = &analysis.scopes[id];
    let mut code = heading(view, id);
    let mut facts = Vec::new();
    if let Some(description) = view.description(id)
        && description.kind != WordKind::Constant
    {
        let all = (0..).map(DeclId).zip(&analysis.glossary.descriptions);
        let members = all.filter(|(_, it)| it.owner == Some(id));
        code += &in_braces(members.map(|(member, _)| format!("{};", heading(view, member))));
        facts.extend(member_facts(view, id));
        match description.variable.map(|it| &analysis.tree[it]) {
            Some(block) if description.member.is_some() => facts.extend(slots(&block.qualifiers)),
            Some(variable) => facts.extend(variable_facts(view, variable)),
            None => {}
        }
        return (code, facts);
    }
    match declaration.entity {
        Entity::Variable(variable) => facts.extend(variable_facts(view, &analysis.tree[variable])),
        Entity::Constant(value, _) => match analysis.module[value].op {
            Op::SpecConstant { id, .. } => facts.push(format!("specialisation constant {id}")),
            _ if analysis.module.is_specialised(value) => {
                facts.push("computed from specialisation constants".to_owned());
            }
            _ => {}
        },
        Entity::Member(variable, _) => {
            facts.extend(member_facts(view, id));
            facts.extend(slots(&analysis.tree[variable].qualifiers));
        }
        Entity::Field(_) => facts.extend(member_facts(view, id)),
        Entity::Type(ty) => {
            let pointee = types.as_pointer(ty).map(|(block, _)| block);
            code += &body(view, pointee.unwrap_or(ty));
        }
        Entity::Block => {
            let name = view.text(declaration.name.symbol);
            let mut globals = analysis.tree.globals.iter().map(|&it| &analysis.tree[it]);
            // Blocks of two interfaces may share a name, so it is the first after this one.
            let start = view.order(declaration.name.loc);
            let is_instance = |it: &&Var| {
                let block = types.as_struct(types.without_arrays(it.ty));
                block.is_some_and(|block| block.name == name) && view.order(it.loc) >= start
            };
            if let Some(variable) = globals.find(is_instance) {
                let word = analysis.vocabulary.storage_word(variable.storage);
                let block = variable
                    .laid_out
                    .unwrap_or(types.without_arrays(variable.ty));
                code = format!("{word} {name}{}", body(view, block));
                facts.extend(variable_facts(view, variable));
            }
        }
        Entity::Functions(_) => {}
    }
    (code, facts)
}

/// The members of a struct in braces, with their offsets if it is laid out.
fn body(view: &View, ty: Type) -> String {
    let members = view.analysis.module.types.members(ty).iter();
    in_braces(members.map(|member| {
        let mut line = format!("{} {};", view.type_name(member.ty), member.name);
        line.extend(member.offset.map(|offset| format!(" // offset {offset}")));
        line
    }))
}

/// Nothing, if there are no `lines`.
fn in_braces(mut lines: impl Iterator<Item = String>) -> String {
    let shown = lines.by_ref().take(MOST_LINES);
    let mut text: String = shown.map(|line| format!("    {line}\n")).collect();
    if text.is_empty() {
        return text;
    }
    text.extend(lines.next().map(|_| "    ...\n"));
    format!(" {{\n{text}}}")
}

/// The set, binding and location among `qualifiers`.
fn slots(qualifiers: &Qualifiers) -> Option<String> {
    let set = qualifiers.set.or(qualifiers.binding.map(|_| 0));
    let numbers = [
        ("set", set),
        ("binding", qualifiers.binding),
        ("location", qualifiers.location),
        ("component", qualifiers.component),
        ("input attachment", qualifiers.input_attachment),
    ];
    let given = numbers.map(|(name, number)| Some(format!("{name} {}", number?)));
    let given: Vec<String> = given.into_iter().flatten().collect();
    (!given.is_empty()).then(|| given.join(", "))
}

fn variable_facts(view: &View, variable: &Var) -> Vec<String> {
    let module = &view.analysis.module;
    let mut facts = Vec::from_iter(slots(&variable.qualifiers));
    if let Some(block) = variable.laid_out
        && let Some(definition) = module.types.as_struct(block)
    {
        let (mut measurer, rules) = measurer(definition);
        let end = measurer.members_end(module, block);
        let is_sized = definition.members.iter().all(|it| is_sized(view, it.ty));
        facts.extend(is_sized.then(|| format!("{end} bytes{rules}")));
    }
    facts
}

/// The struct that the member `id` is in, its index there, and the member.
fn member_of(view: &View, id: DeclId) -> Option<(Type, usize, &Member)> {
    let analysis = &view.analysis;
    if let Some((ty, index)) = view.description(id).and_then(|it| it.member) {
        let member = analysis.module.types.members(ty).get(index as usize)?;
        return Some((ty, index as usize, member));
    }
    analysis
        .records
        .entries()
        .iter()
        .find_map(|&(ty, ref record)| {
            let mut fields = record.fields.iter();
            let index = fields.position(|it| it.declaration == Some(id))?;
            Some((ty, index, analysis.module.types.members(ty).get(index)?))
        })
}

/// Where a member lies in each layout that its struct is given.
fn member_facts(view: &View, id: DeclId) -> Vec<String> {
    let module = &view.analysis.module;
    let Some((whole, index, member)) = member_of(view, id) else {
        return Vec::new();
    };
    let mut facts = vec![format!("in `{}`", view.type_name(whole))];
    facts.extend(slots(&member.qualifiers));
    let all_types = (Type::VOID.0..module.types.count() as u32).map(Type);
    for twin in all_types.filter_map(|ty| module.types.as_struct(ty)) {
        if let Some(member) = twin
            .members
            .get(index)
            .filter(|_| twin.logical == Some(whole))
            && let Some(offset) = member.offset
        {
            let (mut measurer, rules) = measurer(twin);
            let mut fact = format!("offset {offset}");
            if is_sized(view, member.ty) {
                let size = measurer.extent(module, member.ty, member.matrix).size;
                fact += &format!(", size {size}");
            }
            if let TypeKind::Array {
                stride: Some(stride),
                ..
            } = module.types.kind(member.ty)
            {
                fact += &format!(", stride {stride}");
            }
            fact += rules;
            if !facts.contains(&fact) {
                facts.push(fact);
            }
        }
    }
    facts
}

/// A measurer for the parts of a laid-out struct, and the name of its rules to put after a figure.
fn measurer(definition: &Struct) -> (Measurer, &'static str) {
    let name = match definition.packing {
        Some(Packing::Std140) => " (std140)",
        Some(Packing::Std430) => " (std430)",
        Some(Packing::Scalar) => " (scalar)",
        None => "",
    };
    let rules = definition.packing.map_or(Rules::Tight, Rules::Block);
    (Measurer::new(rules), name)
}

/// Whether the size of `ty` is known before the pipeline is made.
fn is_sized(view: &View, ty: Type) -> bool {
    let module = &view.analysis.module;
    match module.types.kind(ty) {
        TypeKind::Array { element, .. } => {
            module.part_count(ty).is_some() && is_sized(view, element)
        }
        _ => {
            let record = view.analysis.records.get(&module.types.logical(ty));
            record.is_none_or(|it| {
                !it.contents
                    .has(Contents::UNSIZED.with(Contents::SPEC_SIZED))
            })
        }
    }
}

/// Writes a constant, or a specialisation constant's default. `None` if it has no plain value.
fn write_value(view: &View, value: Value, out: &mut String) -> Option<()> {
    let module = &view.analysis.module;
    let ty = module.ty(value);
    match module[value].op {
        Op::Constant(bits) | Op::SpecConstant { default: bits, .. } => {
            *out += &match ty.component()? {
                Scalar::Bool => (bits != 0).to_string(),
                Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
                scalar if scalar.is_float() => format!("{:?}", eval::to_f64(scalar, bits) as f32),
                scalar if scalar.is_signed() => scalar.sign_extend(bits).to_string(),
                _ => bits.to_string(),
            };
        }
        Op::Composite => {
            *out += &format!("{}(", view.type_name(ty));
            for (index, &part) in module.operands(value).iter().enumerate() {
                *out += if index == 0 { "" } else { ", " };
                if out.len() > LONGEST_VALUE {
                    *out += "...";
                    break;
                }
                write_value(view, part, out)?;
            }
            out.push(')');
        }
        _ => return None,
    }
    Some(())
}

/// The `#define` whose name is at `loc`, as it is written.
pub fn macro_definition(view: &View, loc: Loc) -> Option<String> {
    let (file, offset) = view.spelling(loc)?;
    let rest = &view.sources.text(file)[offset..];
    let mut lines = Vec::new();
    for line in rest.split(|&byte| byte == b'\n').take(MOST_LINES) {
        let line = line.trim_ascii_end();
        lines.push(String::from_utf8_lossy(line));
        if !line.ends_with(b"\\") {
            break;
        }
    }
    Some(format!("#define {}", lines.join("\n")))
}

/// The `//` comments on the lines just above the one that has `loc`.
pub fn comment_above(view: &View, loc: Loc) -> Option<String> {
    let (file, offset) = view.spelling(loc)?;
    let before = &view.sources.text(file)[..offset];
    let above = before.rsplit(|&byte| byte == b'\n').skip(1);
    let comments = above.map_while(|line| line.trim_ascii().strip_prefix(b"//"));
    let mut lines: Vec<String> = comments
        .take(MOST_LINES)
        .map(|line| {
            String::from_utf8_lossy(line)
                .trim_start_matches(['/', ' '])
                .to_owned()
        })
        .collect();
    lines.reverse();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
