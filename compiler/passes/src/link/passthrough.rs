//! Generates a tessellation control shader that passes each vertex through and sets fixed levels.
//!
//! ```text
//! layout(vertices = N) out;
//! out_v[gl_InvocationID] = in_v[gl_InvocationID];    // for each input that the evaluation shader uses
//! gl_TessLevelOuter = ...;  gl_TessLevelInner = ...;
//! ```

use shaderkiln_ir::lean::{CollectVec, Map};
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::{BuiltIn, ExecutionMode, StorageClass};
use shaderkiln_ir::{Module, Op, Qualifiers, Stage, Traits, Type, TypeKind, Value, Variable};

use crate::calls::Calls;
use crate::edit::{Builder, pointee, storage};
use crate::remove_dead_variables::used_pointers;

/// `gl_MaxPatchVertices`, which is also the least that Vulkan lets a device allow.
const MOST_VERTICES: u32 = 32;

/// What a generated control shader does.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Patch {
    /// The vertices in a patch, from 1 to 32.
    pub vertices: u32,
    /// `gl_TessLevelOuter`.
    pub outer: [f32; 4],
    /// `gl_TessLevelInner`.
    pub inner: [f32; 2],
}

/// The control shader that feeds `evaluation`.
pub fn generate(evaluation: &mut Module, patch: &Patch) -> Result<Module, Diagnostic> {
    let loc = evaluation[evaluation.entry].loc;
    if !(1..=MOST_VERTICES).contains(&patch.vertices) {
        let message = format!(
            "a patch has from 1 to {MOST_VERTICES} vertices, not {}",
            patch.vertices
        );
        return Err(Diagnostic::error(loc, message));
    }
    let mut module = Module::new(Stage::TessControl);
    let mut list = Vec::new();
    let main = module.add_function("main", Type::VOID, loc);
    let vertices = module.literal(patch.vertices);
    module
        .info
        .modes
        .push((ExecutionMode::OutputVertices, vec![vertices]));
    module.info.source_version = evaluation.info.source_version;
    let mut build = Builder {
        module: &mut module,
        list: &mut list,
        loc,
    };
    let id = builtin(BuiltIn::InvocationId, "gl_InvocationID", Traits::NONE);
    let id = build
        .module
        .add_variable(id, Type::I32, StorageClass::Input, loc);
    let id = build.load(id);

    let used = used_pointers(evaluation, &Calls::new(evaluation).bodies(evaluation));
    let mut types = Map::default();
    for input in evaluation.globals.clone() {
        let per_vertex = evaluation.per_vertex_type(input);
        // Only what comes once for each vertex is passed through.
        if storage(evaluation, input) != StorageClass::Input
            || !used.get(input.0)
            || per_vertex == pointee(evaluation, input)
        {
            continue;
        }
        let mut variable = evaluation.variable(input).expect("a variable").clone();
        let builtin = variable.qualifiers.builtin;
        if matches!(
            builtin,
            Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner)
        ) {
            continue;
        }
        variable.qualifiers.decorations.clear();
        let ty = import(build.module, evaluation, per_vertex, &mut types);
        let mut declare = |count, class| {
            let count = build.module.constant_u32(count);
            let array = build.module.types.array(ty, Some(count));
            build
                .module
                .add_variable(variable.clone(), array, class, evaluation[input].loc)
        };
        let from = declare(MOST_VERTICES, StorageClass::Input);
        let to = declare(patch.vertices, StorageClass::Output);
        // A block is copied member by member.
        let block = build.module.types.as_struct(ty).filter(|found| found.block);
        let paths: Vec<Vec<Value>> = match block.map(|block| block.members.len()) {
            Some(count) => (0..count)
                .map(|member| vec![id, build.module.constant_i32(member as i32)])
                .collect_vec(),
            _ => vec![vec![id]],
        };
        for path in paths {
            let from = build.access(from, &path);
            let to = build.access(to, &path);
            let value = build.load(from);
            build.store(to, value);
        }
    }
    set_levels(
        &mut build,
        BuiltIn::TessLevelOuter,
        "gl_TessLevelOuter",
        &patch.outer,
    );
    set_levels(
        &mut build,
        BuiltIn::TessLevelInner,
        "gl_TessLevelInner",
        &patch.inner,
    );
    build.add(Op::Return, Type::VOID, &[]);
    let body = module[main].body;
    module[body] = list;
    module.record_interface();
    Ok(module)
}

fn builtin(builtin: BuiltIn, name: &str, traits: Traits) -> Variable {
    let qualifiers = Qualifiers {
        builtin: Some(builtin),
        traits,
        ..Qualifiers::default()
    };
    Variable {
        name: name.into(),
        qualifiers,
        initializer: None,
        source: None,
    }
}

fn set_levels(build: &mut Builder, which: BuiltIn, name: &str, levels: &[f32]) {
    let count = build.module.constant_u32(levels.len() as u32);
    let ty = build.module.types.array(Type::F32, Some(count));
    let variable = build.module.add_variable(
        builtin(which, name, Traits::PATCH),
        ty,
        StorageClass::Output,
        build.loc,
    );
    let levels: Vec<Value> = levels
        .iter()
        .map(|&level| build.module.float_constant(Type::F32, level.into()))
        .collect_vec();
    let levels = build.module.composite(ty, &levels);
    build.store(variable, levels);
}

/// The type in `module` that `ty` is in `source`.
fn import(module: &mut Module, source: &Module, ty: Type, known: &mut Map<Type, Type>) -> Type {
    if let Some(&imported) = known.get(&ty) {
        return imported;
    }
    let imported = match source.types.kind(ty) {
        TypeKind::Array {
            element, length, ..
        } => {
            let element = import(module, source, element, known);
            let length = length.map(|length| constant(module, source, length));
            module.types.array(element, length)
        }
        TypeKind::Struct(_) => {
            let mut definition = source.types.as_struct(ty).expect("a struct").clone();
            for member in &mut definition.members {
                member.ty = import(module, source, member.ty, known);
                member.qualifiers.decorations.clear();
            }
            module.types.add_struct(definition)
        }
        TypeKind::Pointer { .. } => Type::U64,
        _ => ty,
    };
    known.insert(ty, imported);
    imported
}

/// The length in `module` that `value` is in `source`. Specialising one then specialises the other
/// alike.
fn constant(module: &mut Module, source: &Module, value: Value) -> Value {
    let inst = source[value];
    match (inst.op, source.lanes(value)) {
        (_, Some(lanes)) => module.constant_lanes(&lanes),
        (Op::SpecConstant { id, default }, _) => {
            module.spec_constant(inst.ty, id, default, inst.loc)
        }
        (op, _) => {
            let operands: Vec<Value> = source
                .operands(value)
                .iter()
                .map(|&part| constant(module, source, part))
                .collect_vec();
            module
                .specialise(op, inst.ty, &operands)
                .expect("it was specialised in the source")
        }
    }
}
