//! Overrides as specialisation constants.
//!
//! naga can only fix an override at a value. So one that only functions use is declared anew as a
//! private variable, which naga takes for unknown, and in the IR that variable starts as the
//! specialisation constant. An override that gives a size or another global's value stays fixed.

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::PipelineConstantError;
use naga::{ArraySize, Expression, Handle, Literal, Override, ScalarKind, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};
use shaderkiln_ir::source::{Diagnostic, Loc, Remedy, Span};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, Type};

use super::Text;
use super::tokens::without_overrides;

/// The overrides of a source.
pub struct Overrides {
    /// The values that the options give to those that stay fixed, by naga's keys for them.
    pub fixed: PipelineConstants,
    /// The names and ids in the options that some override answers to.
    pub applied: Vec<String>,
    /// Those that become specialisation constants.
    free: Vec<Free>,
}

struct Free {
    name: String,
    id: u32,
    ty: Type,
    /// Every value of the four types is exactly some `f64`.
    default: f64,
    loc: Loc,
}

impl Overrides {
    /// Those of `module`, with the values that `given` has for their names or ids.
    pub(super) fn of(
        module: &naga::Module,
        given: &[(String, String)],
        text: &Text,
    ) -> Result<Overrides, Diagnostic> {
        let needed_early = needed_early(module);
        let mut taken_ids: FxHashSet<u32> = module
            .overrides
            .iter()
            .filter_map(|(_, it)| it.id.map(u32::from))
            .collect();
        let mut overrides = Overrides {
            fixed: PipelineConstants::default(),
            applied: Vec::new(),
            free: Vec::new(),
        };
        for (handle, declared) in module.overrides.iter() {
            // naga makes one with no name for each array length that is an expression.
            let Some(name) = &declared.name else { continue };
            let id = declared
                .id
                .map(u32::from)
                .or_else(|| spare_id(name, &mut taken_ids));
            let mut value = None;
            for (key, literal) in given {
                if key == name || id.is_some_and(|id| key.parse() == Ok(id)) {
                    value = Some(parse(module, declared, key, literal)?);
                    overrides.applied.push(key.clone());
                }
            }
            let default = value.or_else(|| literal(module, declared.init?));
            match (id, default, ir_type(module, declared)) {
                (Some(id), Some(default), Some(ty))
                    if name.is_ascii() && !needed_early.contains(&handle) =>
                {
                    overrides.free.push(Free {
                        name: name.clone(),
                        id,
                        ty,
                        default,
                        loc: text.span(module.overrides.get_span(handle)).first,
                    });
                }
                _ => overrides
                    .fixed
                    .extend(value.map(|value| (key_of(declared), value))),
            }
        }
        Ok(overrides)
    }

    /// `source` with private variables for the free overrides, if there are any. Everything else
    /// keeps its offset.
    pub fn as_variables(&self, source: &str) -> Option<String> {
        if self.free.is_empty() {
            return None;
        }
        let names = self.free.iter().map(|free| free.name.as_str()).collect();
        let mut revised = without_overrides(source, &names);
        for Free {
            name, ty, default, ..
        } in &self.free
        {
            let value = match *ty {
                Type::BOOL => (*default != 0.0).to_string(),
                Type::I32 => format!("i32({default})"),
                Type::U32 => format!("{default}u"),
                _ => format!("f32({default:?})"),
            };
            revised += &format!("\nvar<private> {name} = {value};");
        }
        Some(revised)
    }

    /// Starts each of those variables that `module` has as its specialisation constant.
    pub fn restore(&self, module: &mut Module) {
        let mut variables = FxHashMap::default();
        for &global in &module.globals {
            if let Op::Variable(id) = module[global].op
                && let Some((_, StorageClass::Private)) = module.types.as_pointer(module.ty(global))
            {
                variables.insert(module[id].name.owned(), id);
            }
        }
        for free in &self.free {
            let Some(&variable) = variables.get(&free.name) else {
                continue;
            };
            let bits = match free.ty {
                Type::F32 => (free.default as f32).to_bits(),
                _ => free.default as i64 as u32,
            };
            let constant = module.spec_constant(free.ty, free.id, bits.into(), free.loc);
            module.names.insert(constant, free.name.clone());
            module[variable].initializer = Some(constant);
        }
    }
}

/// Names the overrides that naga made for array lengths. It can panic while fixing one that has no
/// name.
pub fn name_lengths(module: &mut naga::Module) {
    for (handle, declared) in module.overrides.iter_mut() {
        declared
            .name
            .get_or_insert_with(|| format!("length {}", handle.index()));
    }
}

/// An id for an override that declares none. It follows from the name, so that the stages of a
/// pipeline agree on it even if they are in different files. WebGPU's ids have 16 bits, and the
/// lower half is left to the ids that people choose.
fn spare_id(name: &str, taken: &mut FxHashSet<u32>) -> Option<u32> {
    const HALF: u32 = 1 << 15;
    let hash = name
        .bytes()
        .fold(0, |hash, byte| (hash * 31 + u32::from(byte)) % HALF);
    let mut candidates = (0..HALF).map(|step| HALF + (hash + step) % HALF);
    candidates.find(|&id| taken.insert(id))
}

/// The overrides that something outside a function depends on.
fn needed_early(module: &naga::Module) -> FxHashSet<Handle<Override>> {
    let mut needed = FxHashSet::default();
    for (_, expression) in module.global_expressions.iter() {
        if let Expression::Override(handle) = expression {
            needed.insert(*handle);
        }
    }
    for (_, ty) in module.types.iter() {
        if let TypeInner::Array { size, .. } | TypeInner::BindingArray { size, .. } = ty.inner
            && let ArraySize::Pending(handle) = size
        {
            needed.insert(handle);
        }
    }
    needed
}

fn ir_type(module: &naga::Module, declared: &Override) -> Option<Type> {
    match module.types[declared.ty].inner.scalar()? {
        naga::Scalar::BOOL => Some(Type::BOOL),
        naga::Scalar::I32 => Some(Type::I32),
        naga::Scalar::U32 => Some(Type::U32),
        naga::Scalar::F32 => Some(Type::F32),
        _ => None,
    }
}

/// The value of a global expression, unless it depends on an override.
fn literal(module: &naga::Module, expression: Handle<Expression>) -> Option<f64> {
    match module.global_expressions[expression] {
        Expression::Literal(Literal::Bool(value)) => Some(value.into()),
        Expression::Literal(Literal::I32(value)) => Some(value.into()),
        Expression::Literal(Literal::U32(value)) => Some(value.into()),
        Expression::Literal(Literal::F32(value)) => Some(value.into()),
        Expression::ZeroValue(_) => Some(0.0),
        Expression::Constant(constant) => literal(module, module.constants[constant].init),
        _ => None,
    }
}

/// The value `literal`, which the options give to `declared` under `key`.
fn parse(
    module: &naga::Module,
    declared: &Override,
    key: &str,
    literal: &str,
) -> Result<f64, Diagnostic> {
    let value = match module.types[declared.ty].inner.scalar_kind() {
        Some(ScalarKind::Bool) => literal.parse::<bool>().ok().map(f64::from),
        Some(ScalarKind::Sint) => literal.parse::<i32>().ok().map(f64::from),
        Some(ScalarKind::Uint) => literal.parse::<u32>().ok().map(f64::from),
        _ => literal
            .parse::<f64>()
            .ok()
            .filter(|value| value.abs() <= f32::MAX.into()),
    };
    value.ok_or_else(|| {
        let message = format!("`{literal}` is no value for the override `{key}`");
        Diagnostic::error(Loc::NONE, message)
    })
}

/// WebGPU knows an override by its id if it has one, and otherwise by its name.
fn key_of(declared: &Override) -> String {
    match declared.id {
        Some(id) => id.to_string(),
        None => declared.name.clone().unwrap_or_default(),
    }
}

/// The message for an override that naga could not fix.
pub(super) fn explain(
    error: &PipelineConstantError,
    module: &naga::Module,
    text: &Text,
) -> Diagnostic {
    let PipelineConstantError::MissingValue(key) = error else {
        return Diagnostic::error(Loc::NONE, crate::cause(error));
    };
    let found = module.overrides.iter().find(|(_, it)| key_of(it) == *key);
    let span = found.map_or(Span::NONE, |(handle, _)| {
        text.span(module.overrides.get_span(handle))
    });
    let name = found.and_then(|(_, it)| it.name.as_ref()).unwrap_or(key);
    Diagnostic::error(span, format!("the override `{name}` has no value"))
        .with_help("give it a default")
        .with_remedy(Remedy::Specialize)
}
