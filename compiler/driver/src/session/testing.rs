//! What the `cpu` target needs for tests: code that the optimiser has not seen, and functions that
//! can be called by themselves.

use std::collections::HashMap;

use shaderkiln_front::lower::Function;
use shaderkiln_front::symbol::matches;
use shaderkiln_front::tree::Passing;
use shaderkiln_glsl as glsl;
use shaderkiln_interpreter::Program;
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::{Module, Scalar, Type, TypeKind, text};
use shaderkiln_passes::Level;

use super::Session;
use crate::callable::{Callable, Callables, Parameter, ValueType};
use crate::input::Language;
use crate::specialize::specialize;
use crate::{Source, Stage, Target};

impl Session<'_> {
    /// Keeps a copy of `modules`, which are about to be optimised, if the CPU is a target.
    pub(super) fn keep_as_written(&mut self, modules: &[Module]) {
        if !self.options.targets.contains(&Target::Cpu) {
            return;
        }
        let options = shaderkiln_passes::Options {
            level: Level::None,
            ..Default::default()
        };
        for module in modules {
            let stage = module.info.stage;
            if matches!(stage, Stage::Compute | Stage::Vertex | Stage::Fragment) {
                let mut module = module.clone();
                // The real pipeline reports whatever this one would.
                if shaderkiln_passes::run(&mut module, &options).is_ok() {
                    self.as_written.push(module);
                }
            }
        }
    }

    /// The functions that the options name, of a `source` that has compiled for `stage`.
    pub(super) fn callables(&mut self, source: &Source, stage: Stage) -> Option<Callables> {
        let patterns = &self.options.functions;
        if patterns.is_empty() {
            return Some(Callables::default());
        }
        // The warnings of this second reading have been given already.
        self.flush()?;
        let wanted = |name: &str| patterns.iter().any(|pattern| matches(pattern, name));
        let found = match Language::of(source) {
            Language::Glsl => self.glsl_functions(source, stage, &wanted)?,
            #[cfg(feature = "hlsl-in")]
            Language::Hlsl => self.hlsl_functions(source, stage, &wanted)?,
            _ => {
                let message = "only the functions of GLSL and HLSL can be called";
                return self.fail(Diagnostic::error(Loc::NONE, message));
            }
        };
        let is_missing = |pattern: &&String| !found.iter().any(|it| matches(pattern, &it.name));
        if let Some(pattern) = patterns.iter().find(is_missing) {
            let message =
                format!("`functions` names `{pattern}`, and the source defines none such");
            return self.fail(Diagnostic::error(Loc::NONE, message));
        }

        let mut describer = Describer::default();
        for function in found {
            let name = function.name.clone();
            match self.callable(function, &mut describer) {
                Ok(callable) => describer.callables.functions.push(callable),
                Err(error) if patterns.contains(&name) => {
                    return self.fail(error.with_note(format!("`functions` names `{name}`")));
                }
                // A pattern stands for those that can be called.
                Err(_) => {}
            }
        }
        Some(describer.callables)
    }

    fn glsl_functions(
        &mut self,
        source: &Source,
        stage: Stage,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Option<Vec<Function>> {
        let (preprocessed, mut options) = self.preprocess(source)?;
        self.found.clear();
        options.binding_bases = self.options.binding_bases_in(stage, None);
        options.binding_bases_by_set = self.options.binding_bases_by_set(stage);
        Some(glsl::translate_functions(
            preprocessed,
            stage,
            &options,
            wanted,
            &mut Vec::new(),
        ))
    }

    fn callable(
        &self,
        function: Function,
        describer: &mut Describer,
    ) -> Result<Callable, Diagnostic> {
        let refuse = |reason: &str| {
            let message = format!("`{}` cannot be called from Rust: {reason}", function.name);
            Diagnostic::error(function.loc, message)
        };
        let mut module = function.module.map_err(refuse)?;
        if !self.options.specialization.is_empty() {
            module.record_interface();
            specialize(&mut [&mut module], &self.options.specialization, &[])?;
        }
        let entry = &module[module.entry];
        let mut parameters = Vec::new();
        for (param, (passing, type_name)) in entry.params.iter().zip(function.parameters) {
            let is_written = matches!(passing, Passing::Out | Passing::InOut);
            let ty = module.ty(*param);
            let pointee = module.types.as_pointer(ty).filter(|_| is_written);
            let ty = pointee.map_or(ty, |(pointee, _)| pointee);
            parameters.push(Parameter {
                name: module.names.get(param).cloned().unwrap_or_default(),
                type_name,
                ty: describer.parameter(&module, ty).map_err(refuse)?,
                is_read: passing != Passing::Out,
                is_written,
            });
        }
        let result = (entry.result != Type::VOID).then(|| describer.value(&module, entry.result));
        let result = result.transpose().map_err(refuse)?;
        let code = text::print_with_places(&module, &self.sources);
        Program::for_function(module, &[]).map_err(|it| Diagnostic::error(it.loc, it.message))?;
        Ok(Callable {
            name: function.name,
            parameters,
            result,
            code,
        })
    }
}

/// Describes types. The modules of all functions are copies of one, so they agree on the source's.
#[derive(Default)]
struct Describer {
    callables: Callables,
    structs: HashMap<Type, u32>,
}

impl Describer {
    fn parameter(&mut self, module: &Module, ty: Type) -> Result<ValueType, &'static str> {
        let name = match module.types.kind(ty) {
            TypeKind::Image(image) | TypeKind::SampledImage(image) if !image.storage => "texture",
            TypeKind::Sampler { .. } => "sampler",
            _ => return self.value(module, ty),
        };
        Ok(ValueType {
            element: Err(name.to_owned()),
            lengths: Vec::new(),
        })
    }

    fn value(&mut self, module: &Module, ty: Type) -> Result<ValueType, &'static str> {
        let mut lengths = Vec::new();
        let element = match (module.types.kind(ty), ty.component()) {
            (
                TypeKind::Array {
                    element, length, ..
                },
                _,
            ) => {
                let length = length.and_then(|it| module.constant_bits(it));
                let length = length.ok_or("the length of an array is not fixed")?;
                let mut array = self.value(module, element)?;
                array.lengths.push(length as u32);
                return Ok(array);
            }
            (TypeKind::Struct(_), _) => Ok(self.structure(module, ty)?),
            (_, Some(scalar))
                if scalar.is_integer()
                    || matches!(
                        scalar,
                        Scalar::Bool | Scalar::F16 | Scalar::F32 | Scalar::F64
                    ) =>
            {
                lengths.extend([ty.rows(), ty.columns()].into_iter().filter(|&it| it > 1));
                let scalar = if scalar == Scalar::F16 {
                    Scalar::F32
                } else {
                    scalar
                };
                Err(format!("{scalar:?}").to_ascii_lowercase())
            }
            _ => {
                return Err(
                    "only numbers, structs, arrays of those, textures and samplers can be passed",
                );
            }
        };
        Ok(ValueType { element, lengths })
    }

    fn structure(&mut self, module: &Module, ty: Type) -> Result<u32, &'static str> {
        if let Some(&known) = self.structs.get(&ty) {
            return Ok(known);
        }
        let mut members = Vec::new();
        for member in module.types.members(ty) {
            members.push((member.name.owned(), self.value(module, member.ty)?));
        }
        let name = module.types.as_struct(ty).map(|it| it.name.clone());
        let index = self.callables.structs.len() as u32;
        self.callables
            .structs
            .push((name.unwrap_or_default(), members));
        self.structs.insert(ty, index);
        Ok(index)
    }
}
