//! The module form over any lists of shaders. See `docs/testing.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use shaderkiln_compiler::{Compiler, Optimization, Options, Source, Stage, TargetEnv};

use crate::project::*;

/// Each line of a list is a path from the list's folder, then glslc's flags.
#[test]
#[ignore = "needs SHADER_LISTS"]
fn the_module_form_builds_with_the_offsets_of_the_spirv() {
    let (project, mut code) = (Project::new("corpus", ""), String::new());
    let (mut modules, mut refused, mut offsets, mut ambiguous) = (0, 0, 0, 0);
    for list in env::split_paths(&env::var_os("SHADER_LISTS").expect("SHADER_LISTS is not set")) {
        for line in fs::read_to_string(&list).unwrap().lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            let Some((arguments, spirv)) = compile(list.parent().unwrap(), line) else {
                refused += 1;
                continue;
            };
            let module = format!("m{modules}");
            code += &format!("shaderkiln::include_shader!(pub mod {module} = {arguments});\n");
            modules += 1;
            for (name, layouts) in decorations(&spirv) {
                // Such a struct's types have suffixes, which this test does not work out.
                ambiguous += usize::from(layouts.len() > 1);
                for (member, offset) in layouts.first().filter(|_| layouts.len() == 1).into_iter().flatten() {
                    let found = member.as_ref().map_or(format!("size_of::<{module}::r#{name}>()"), |member| {
                        format!("core::mem::offset_of!({module}::r#{name}, r#{member})")
                    });
                    code += &format!("const _: () = assert!({found} == {offset});\n");
                    offsets += 1;
                }
            }
        }
    }
    project.write("src/lib.rs", format!("#![allow(deprecated)]\n{code}"));
    succeed(&mut project.cargo("check"));
    println!(
        "{modules} modules, {offsets} offsets; {refused} shaders do not compile, {ambiguous} structs have several layouts"
    );
    assert!(offsets > 0);
}

/// The macro's arguments for a line, and SPIR-V with names and every block.
fn compile(folder: &Path, line: &str) -> Option<(String, Vec<u32>)> {
    let mut words = line.split_whitespace();
    let path = folder.join(words.next()?);
    let (mut source, mut arguments) = (Source::file(&path), format!("{path:?}"));
    let mut options = Options::new().optimization(Optimization::None).debug_info(true).preserve_bindings(true);
    for flag in words {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-fauto-bind-uniforms", _) => {
                (options, arguments) = (options.auto_bind_uniforms(true), arguments + ", auto_bind = true")
            }
            ("-fauto-map-locations", _) => {
                (options, arguments) = (options.auto_map_locations(true), arguments + ", auto_locations = true")
            }
            ("--target-env", name) => {
                options = options.target_env(TargetEnv::from_name(name)?);
                arguments += &format!(", target_env = {name:?}");
            }
            ("-fshader-stage", name) => {
                source = source.stage(Stage::from_name(name)?);
                arguments += &format!(", stage = {:?}", Stage::from_name(name)?.extension());
            }
            _ => panic!("this test does not know the flag {flag}"),
        }
    }
    Some((arguments, Compiler::new(options).compile(&source).value()?.spirv().to_vec()))
}

/// For each name of a struct with offsets, its layouts: the offset of each member, with no name for a runtime array.
type Layouts = BTreeMap<String, BTreeSet<Vec<(Option<String>, u32)>>>;

fn decorations(spirv: &[u32]) -> Layouts {
    let text = |words: &[u32]| {
        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).map(char::from).collect()
    };
    let (mut names, mut members) = (BTreeMap::<u32, String>::new(), BTreeMap::<(u32, u32), String>::new());
    let (mut offsets, mut runtime_arrays, mut structs) = (BTreeMap::new(), BTreeSet::new(), BTreeMap::new());
    let (mut rest, mut shared) = (&spirv[5..], BTreeSet::new());
    while let Some(first) = rest.first() {
        let (instruction, after) = rest.split_at(*first as usize >> 16);
        match (first & 0xffff, &instruction[1..]) {
            (OP_NAME, [id, name @ ..]) => _ = names.insert(*id, text(name)),
            (OP_MEMBER_NAME, [id, index, name @ ..]) => _ = members.insert((*id, *index), text(name)),
            (OP_MEMBER_DECORATE, [id, index, OFFSET, offset]) => _ = offsets.insert((*id, *index), *offset),
            (OP_TYPE_RUNTIME_ARRAY, [id, _]) => _ = runtime_arrays.insert(*id),
            (OP_TYPE_STRUCT, [id, types @ ..]) => _ = structs.insert(*id, types),
            // These have offsets too, but the application does not lay them out.
            (OP_TYPE_POINTER, [_, OUTPUT | WORKGROUP, pointee]) => _ = shared.insert(*pointee),
            _ => {}
        }
        rest = after;
    }
    let mut layouts = Layouts::new();
    for (id, types) in structs.into_iter().filter(|(id, _)| offsets.contains_key(&(*id, 0)) && !shared.contains(id)) {
        let member = |(index, ty)| {
            let name = (!runtime_arrays.contains(ty)).then(|| members[&(id, index)].clone());
            Some((name, *offsets.get(&(id, index))?))
        };
        layouts.entry(names[&id].clone()).or_default().insert((0..).zip(types).filter_map(member).collect());
    }
    layouts
}

const OP_NAME: u32 = 5;
const OP_MEMBER_NAME: u32 = 6;
const OP_TYPE_RUNTIME_ARRAY: u32 = 29;
const OP_TYPE_STRUCT: u32 = 30;
const OP_TYPE_POINTER: u32 = 32;
const OP_MEMBER_DECORATE: u32 = 72;
const OFFSET: u32 = 35;
const OUTPUT: u32 = 3;
const WORKGROUP: u32 = 4;
