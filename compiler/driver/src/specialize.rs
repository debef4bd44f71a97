//! Gives specialisation constants the defaults that the options ask for.

use shaderkiln_ir::eval::from_f64;
use shaderkiln_ir::info::{Layout, Numeric, Shape, SpecConstant};
use shaderkiln_ir::lean::{CollectVec, sort_by_number};
use shaderkiln_ir::source::{Diagnostic, Loc, closest_name};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Module, Op, Scalar, Type, Value};

/// The largest workgroup that GPUs run.
const MOST_INVOCATIONS: u64 = 1024;

fn answers_to(constant: &SpecConstant, name: &str) -> bool {
    constant.name == name || name.parse() == Ok(constant.id)
}

/// Applies each of `values`, a name or id and a literal, to the stages that have such a constant.
/// It is an error if none has, unless the name is among those that other stages have `taken`.
pub(crate) fn specialize(
    stages: &mut [&mut Module],
    values: &[(String, String)],
    taken: &[String],
) -> Result<(), Diagnostic> {
    for module in &mut *stages {
        settle_workgroup_width(module);
    }
    for (name, text) in values {
        let constants = || {
            stages
                .iter()
                .flat_map(|stage| &stage.info.interface.spec_constants)
        };
        if !taken.contains(name) && !constants().any(|constant| answers_to(constant, name)) {
            let error = Diagnostic::error(
                Loc::NONE,
                format!("there is no specialisation constant `{name}`"),
            );
            let meant = closest_name(name, constants().map(|constant| constant.name.as_str()));
            return Err(meant.into_iter().fold(error, |error, it| {
                error.with_help(format!("did you mean `{it}`?"))
            }));
        }
        for module in &mut *stages {
            for constant in module
                .info
                .interface
                .spec_constants
                .clone()
                .iter()
                .filter(|it| answers_to(it, name))
            {
                let ty = Numeric::scalar(constant.scalar).name();
                let unfit = || {
                    Diagnostic::error(Loc::NONE, format!("`{text}` is no value for `{ty} {name}`"))
                };
                module.set_default(constant.id, bits(constant.scalar, text).ok_or_else(unfit)?);
            }
        }
    }
    for module in stages.iter_mut().filter(|_| !values.is_empty()) {
        module.record_interface();
        if module
            .info
            .interface
            .workgroup_size
            .is_some_and(|size| size.contains(&0))
        {
            return Err(Diagnostic::error(
                Loc::NONE,
                "the specialisation leaves a workgroup with no invocations",
            ));
        }
        if module.has_empty_array() {
            return Err(Diagnostic::error(
                Loc::NONE,
                "the specialisation gives an array a length below 1",
            ));
        }
        let layouts = &module.info.interface.layouts;
        for layout in layouts {
            check_room(layout, layouts)?;
        }
    }
    Ok(())
}

/// `local_size_x_id = 0` alone makes a workgroup of one invocation, in which Vulkan forbids
/// cooperative matrices (VUID-VkPipelineShaderStageCreateInfo-module-08987). If such a shader also
/// declares constant 0 with a default, that is the only one that its author wrote, so it serves both.
fn settle_workgroup_width(module: &mut Module) {
    let Some([width, ..]) = module.info.workgroup_size else {
        return;
    };
    let Op::SpecConstant { id, default: 1 } = module[width].op else {
        return;
    };
    let is_matrix = |ty| {
        let generic = module.types.as_generic(Type(ty));
        generic.is_some_and(|it| it.opcode == Opcode::TypeCooperativeMatrixKHR)
    };
    let written = |&value: &Value| match module[value].op {
        Op::SpecConstant { id: other, default } if other == id => {
            (2..=MOST_INVOCATIONS).contains(&default).then_some(default)
        }
        _ => None,
    };
    if let Some(default) = module.spec_constants.iter().find_map(written)
        && (Type::VOID.0..module.types.count() as u32).any(is_matrix)
    {
        module.set_default(id, default);
        module.record_interface();
    }
}

/// Offsets and strides are fixed by the source's defaults, so a longer array may run into what
/// follows it.
fn check_room(layout: &Layout, layouts: &[Layout]) -> Result<(), Diagnostic> {
    let refuse = |name: &str, neighbour: &str| {
        let block = &layout.name;
        let message = format!("the specialisation makes `{block}.{name}` overlap {neighbour}");
        Diagnostic::error(Loc::NONE, message)
            .with_help("offsets follow the constant's value in the source: make that its largest")
    };
    let mut fields: Vec<_> = layout.fields.iter().collect_vec();
    sort_by_number(&mut fields, &|field| field.offset.into());
    for (field, next) in fields.iter().zip(fields.iter().skip(1)) {
        if field.shape.size(layouts) > next.offset - field.offset {
            return Err(refuse(&field.name, &format!("`{}`", next.name)));
        }
    }
    for field in fields {
        for (depth, dimension) in field.shape.dimensions.iter().enumerate() {
            let element = Shape {
                element: field.shape.element,
                dimensions: field.shape.dimensions[depth + 1..].to_vec(),
            };
            if dimension.length != Some(1) && element.size(layouts) > dimension.stride {
                return Err(refuse(&field.name, "its own elements"));
            }
        }
    }
    Ok(())
}

fn bits(scalar: Scalar, text: &str) -> Option<u64> {
    if scalar == Scalar::Bool {
        return text.parse::<bool>().ok().map(u64::from);
    }
    if scalar.is_float() {
        return text.parse().ok().map(|value| from_f64(scalar, value));
    }
    let value: i128 = text.parse().ok()?;
    let bits = value as u64 & scalar.mask();
    let read_back = if scalar.is_signed() {
        i128::from(scalar.sign_extend(bits))
    } else {
        i128::from(bits)
    };
    (read_back == value).then_some(bits)
}
