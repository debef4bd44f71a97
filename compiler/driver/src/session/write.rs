//! The last phase: optimised IR becomes SPIR-V, info, and the code of the other targets.

use std::borrow::Cow;

use shaderkiln_ir::Module;
use shaderkiln_passes::Level;
use shaderkiln_spirv::{Names, SourceLevel};

use super::{Session, internal_error};
use crate::guard::guarded;
use crate::render::render;
use crate::targets::{self, Request};
use crate::{Binary, Shader, Source, SourceDebug, Target, info};

impl Session<'_> {
    /// The shaders for the stages of one pipeline, or for a module by itself.
    pub(super) fn write(&mut self, modules: &[Module], sources: &[Source]) -> Option<Vec<Shader>> {
        let stages = self.stages_for_targets(modules)?;
        let mut shaders = Vec::new();
        for (index, (module, stage)) in modules.iter().zip(stages.iter()).enumerate() {
            // A message with no place names the stage's own file. A generated stage has none.
            if let Some(source) = sources.get(index) {
                self.flush();
                self.main = source.path().to_string_lossy().into_owned();
            }
            let spirv = self.spirv(module)?;
            #[cfg(feature = "hlsl-in")]
            if let Some(source) = sources.get(index).filter(|it| it.is_hlsl) {
                self.check_extensions(source, &spirv)?;
            }
            shaders.push(Shader {
                info: info::gather(&module.info, &spirv),
                spirv,
                binaries: self.binaries(stage, &stages)?,
                callables: Default::default(),
            });
        }
        Some(shaders)
    }

    fn spirv(&mut self, module: &Module) -> Option<Vec<u32>> {
        let names = if self.options.values.strip_names {
            Names::None
        } else if self.options.values.debug_info || self.phases.passes.level == Level::None {
            Names::All
        } else if self.phases.passes.keep_interface || self.options.names_interface {
            Names::Interface
        } else {
            Names::None
        };
        let sources = self.options.values.debug_info.then_some(&self.sources);
        let options = shaderkiln_spirv::Options {
            environment: self.options.environment(),
            names,
            sources,
            source_level: Some(SourceLevel {
                sources: &self.sources,
                has_text: self.options.values.source_debug == Some(SourceDebug::Full),
            }),
        };
        let written = shaderkiln_spirv::write(module, &options);
        self.check(written)
    }

    fn passes_for_targets(&self) -> shaderkiln_passes::Options {
        shaderkiln_passes::Options {
            keep_interface: false,
            ..self.phases.passes.clone()
        }
    }

    /// `modules` without the declarations that are kept only for reflecting SPIR-V at run time.
    /// Another target might refuse one that nothing uses.
    fn stages_for_targets<'m>(&mut self, modules: &'m [Module]) -> Option<Cow<'m, [Module]>> {
        let targets = &self.options.targets;
        let passes = &self.phases.passes;
        let mut stages = Cow::Borrowed(modules);
        if !targets.is_empty() && self.phases.front_end.source_debug {
            stages.to_mut().iter_mut().for_each(Module::drop_debug_info);
        }
        if !targets.is_empty() && passes.keep_interface && passes.level != Level::None {
            let passes = self.passes_for_targets();
            for module in stages.to_mut() {
                self.check(shaderkiln_passes::strip_interface(module, &passes))?;
            }
        }
        Some(stages)
    }

    /// The code for each target, or why that cannot run `module`, which is one of `stages`. A fault
    /// in a back end is an error.
    fn binaries(
        &mut self,
        module: &Module,
        stages: &[Module],
    ) -> Option<Vec<(Target, Result<Binary, crate::Diagnostic>)>> {
        let passes = self.passes_for_targets();
        let mut binaries = Vec::new();
        for &target in &self.options.targets {
            let request = Request {
                target,
                passes: &passes,
                sources: &self.sources,
                stages,
                as_written: &self.as_written,
                listing: self.options.listing,
                flip_y: self.options.values.flip_y,
            };
            let mut result = None;
            let finished = guarded(&mut || result = Some(targets::compile(module, &request)));
            let panicked = || Err(internal_error(&finished.err().unwrap_or_default()));
            match result.unwrap_or_else(panicked) {
                Ok(artifact) => binaries.push((target, Ok(Binary(artifact)))),
                Err(fault) if fault.message.starts_with("internal ") => {
                    return self.fail(fault.with_note(format!("while compiling for {target}")));
                }
                Err(refusal) => {
                    binaries.push((target, Err(render(&refusal, &self.sources, &self.main))))
                }
            }
        }
        Some(binaries)
    }
}

#[cfg(all(test, feature = "cpu"))]
mod tests {
    use super::*;
    use crate::{Options, Stage};

    #[test]
    fn a_message_with_no_place_names_the_stage_being_written() {
        let options = Options::new().target(Target::Cpu);
        let sources = ["first.comp", "last.comp"]
            .map(|name| Source::text(name, "#version 450\nvoid main() {}"));
        let outcome = Session::run(&options, &mut crate::Disk, "".as_ref(), |session| {
            session.translate(&sources[0])?;
            let last = session.translate(&sources[1])?;
            session.write(&[Module::new(Stage::Compute), last], &sources)
        });
        let messages = outcome.messages();
        assert!(
            messages.starts_with("first.comp:1:1: error: "),
            "{messages}"
        );
    }

    #[test]
    fn the_cpu_refuses_a_multisampled_image_that_is_used() {
        let refusal = |body: &str| {
            let text = format!(
                "#version 450\nlayout(binding = 0, r32f) uniform image2DMS canvas;\nvoid main() {{ {body} }}"
            );
            let compiler = crate::Compiler::new(Options::new().target(Target::Cpu));
            let shader = compiler
                .compile(&Source::text("a.comp", text))
                .into_result()
                .unwrap();
            shader.why_missing(Target::Cpu).map(ToString::to_string)
        };
        let message = refusal("imageStore(canvas, ivec2(0), 0, vec4(1));").unwrap();
        assert!(
            message.starts_with("a.comp:3:") && message.contains("multisampled"),
            "{message}"
        );
        assert_eq!(refusal(""), None);
    }

    #[test]
    fn a_panic_in_a_back_end_fails_the_compilation() {
        let options = Options::new().target(Target::Cpu);
        // No front end leaves a module without its entry point.
        let broken = Module::new(shaderkiln_ir::Stage::Compute);
        let outcome = Session::run(&options, &mut crate::Disk, "a.comp".as_ref(), |session| {
            session.binaries(&broken, &[])
        });
        let messages = outcome.messages();
        assert!(outcome.value().is_none());
        assert!(
            messages.starts_with("a.comp:1:1: error: internal compiler error: "),
            "{messages}"
        );
        assert!(messages.contains("while compiling for cpu"), "{messages}");
    }
}
