//! Gathers a mesh shader's built-in outputs for each vertex into one block, as GLSL declares them.
//!
//! ```text
//! out vec4 gl_Position[n];                     out gl_MeshPerVertexEXT {
//! out float gl_ClipDistance[n][2];      =>         vec4 gl_Position; float gl_ClipDistance[2];
//!                                              } gl_MeshVerticesEXT[n];
//! ```
//!
//! Vulkan allows both forms, but from the left SPIRV-Cross, and so MoltenVK, makes code that never
//! writes the distances. Passes know a built-in by its variable, so this runs after them all.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{BuiltIn, StorageClass};
use shaderkiln_ir::{Member, Module, Op, Stage, Struct, TypeKind, Value, Variable};

use crate::calls::Calls;
use crate::edit::{pointee, storage};

const MEMBERS: [BuiltIn; 4] = [
    BuiltIn::Position,
    BuiltIn::PointSize,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
];

pub fn run(module: &mut Module) {
    if module.info.stage != Stage::Mesh {
        return;
    }
    let output = |builtin: &BuiltIn| {
        module.globals.iter().copied().find(|&global| {
            storage(module, global) == StorageClass::Output
                && module
                    .variable(global)
                    .is_some_and(|variable| variable.qualifiers.builtin == Some(*builtin))
        })
    };
    let variables: Vec<Value> = MEMBERS.iter().filter_map(output).collect_vec();
    let Some(&first) = variables.first() else {
        return;
    };
    let TypeKind::Array {
        length: vertices, ..
    } = module.types.kind(pointee(module, first))
    else {
        return;
    };
    let Some(accesses) = accesses_to_vertices(module, &variables) else {
        return;
    };

    let member = |&variable: &Value| {
        let Variable {
            name, qualifiers, ..
        } = module.variable(variable).expect("a variable").clone();
        Member {
            qualifiers,
            ..Member::new(name, module.per_vertex_type(variable))
        }
    };
    let members = variables.iter().map(member).collect_vec();
    let name = "gl_MeshPerVertexEXT".to_owned();
    let block = module.types.add_struct(Struct {
        name,
        members,
        block: true,
        ..Struct::default()
    });
    let array = module.types.array(block, vertices);
    let instance = Variable {
        name: "gl_MeshVerticesEXT".into(),
        ..Variable::default()
    };
    let instance = module.add_variable(instance, array, StorageClass::Output, module[first].loc);
    module.globals.retain(|global| !variables.contains(global));

    for access in accesses {
        let mut operands = module.operands(access).to_vec();
        let member = variables
            .iter()
            .position(|&variable| variable == operands[0])
            .expect("one of them");
        operands[0] = instance;
        operands.insert(2, module.constant_i32(member as i32));
        module.set_operands(access, &operands);
    }
}

/// All uses of `variables`, unless one takes a whole array, as only SPIR-V from elsewhere can.
fn accesses_to_vertices(module: &Module, variables: &[Value]) -> Option<Vec<Value>> {
    let mut uses = Vec::new();
    for body in Calls::new(module).bodies(module) {
        module.walk(body, &mut |value| {
            if module
                .operands(value)
                .iter()
                .any(|operand| variables.contains(operand))
            {
                uses.push(value);
            }
        });
    }
    uses.iter()
        .all(|&value| module[value].op == Op::Access && module.operands(value).len() > 1)
        .then_some(uses)
}
