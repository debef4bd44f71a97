//! Checks the data that passes between stages outside varyings: ray payloads, callable data, hit
//! attributes and a task shader's payload.
//!
//! The shader binding table decides at run time which shader gets which ray, and a pipeline may
//! hold shaders that were not linked with these. So all that can be said is that no linked shader
//! gives what another takes, as a warning.

use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, Stage, Value};

use super::shapes::{Agreement, Shapes};
use crate::calls::Calls;
use crate::edit::{pointee, storage};
use crate::remove_dead_variables::used_pointers;

/// A way for one stage to hand data to another.
#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Ray,
    Callable,
    Attributes,
    Task,
}

impl Channel {
    fn description(self) -> &'static str {
        match self {
            Channel::Ray => "ray payload",
            Channel::Callable => "callable data",
            Channel::Attributes => "hit attribute",
            Channel::Task => "task payload",
        }
    }
}

/// A variable at one end of a channel.
#[derive(Clone, Copy)]
struct End {
    module: usize,
    variable: Value,
    channel: Channel,
    gives: bool,
}

pub fn check(modules: &mut [Module], messages: &mut Vec<Diagnostic>) {
    let mut all = Vec::new();
    for (index, module) in modules.iter().enumerate() {
        all.push_each(ends(index, module));
    }
    let ends = all;
    for taker in ends.iter().filter(|end| !end.gives) {
        let givers: Vec<&End> = ends
            .iter()
            .filter(|end| end.gives && end.channel == taker.channel)
            .collect_vec();
        if givers.is_empty()
            || takes_barycentrics(modules, taker)
            || givers.iter().any(|it| fits(modules, it, taker))
        {
            continue;
        }
        let module = &modules[taker.module];
        let name = &module.variable(taker.variable).expect("a variable").name;
        let message = format!(
            "the {} shader's {} `{name}` has a type that no linked shader gives it",
            module.info.stage.description(),
            taker.channel.description()
        );
        let warning = Diagnostic::warning(module[taker.variable].loc, message);
        messages.push(givers.iter().fold(warning, |warning, giver| {
            let module = &modules[giver.module];
            let label = format!("the {} shader gives this", module.info.stage.description());
            warning.with_label(module[giver.variable].loc, label)
        }));
    }
}

/// The ends that the code of `module` uses.
fn ends(index: usize, module: &Module) -> Vec<End> {
    let stage = module.info.stage;
    if !stage.is_ray_tracing() && !matches!(stage, Stage::Task | Stage::Mesh) {
        return Vec::new();
    }
    let used = used_pointers(module, &Calls::new(module).bodies(module));
    let used_variables = module
        .globals
        .iter()
        .copied()
        .filter(|global| used.get(global.0));
    let end = |variable: Value| {
        let (channel, gives) = match storage(module, variable) {
            StorageClass::RayPayloadKHR => (Channel::Ray, true),
            StorageClass::IncomingRayPayloadKHR => (Channel::Ray, false),
            StorageClass::CallableDataKHR => (Channel::Callable, true),
            StorageClass::IncomingCallableDataKHR => (Channel::Callable, false),
            StorageClass::HitAttributeKHR => (Channel::Attributes, stage == Stage::Intersection),
            StorageClass::TaskPayloadWorkgroupEXT => (Channel::Task, stage == Stage::Task),
            _ => return None,
        };
        matches!(module[variable].op, Op::Variable(_)).then_some(End {
            module: index,
            variable,
            channel,
            gives,
        })
    };
    used_variables.filter_map(end).collect_vec()
}

/// Whether `taker` suits triangles, whose two barycentric coordinates come from no shader. Many
/// declare them `vec3`.
fn takes_barycentrics(modules: &[Module], taker: &End) -> bool {
    let module = &modules[taker.module];
    let mut ty = pointee(module, taker.variable);
    while let [only] = module.types.members(ty) {
        ty = only.ty;
    }
    taker.channel == Channel::Attributes
        && ty.is_vector()
        && ty.component_type() == shaderkiln_ir::Type::F32
}

fn fits(modules: &mut [Module], giver: &End, taker: &End) -> bool {
    let given = pointee(&modules[giver.module], giver.variable);
    let taken = pointee(&modules[taker.module], taker.variable);
    match modules.get_disjoint_mut([giver.module, taker.module]) {
        Ok([giving, taking]) => {
            Shapes::new(giving, taking).compare(given, taken) != Agreement::Never
        }
        // A shader may trace a ray that comes back to itself.
        Err(_) => given == taken,
    }
}
