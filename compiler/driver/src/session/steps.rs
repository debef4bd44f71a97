//! A compilation as a row of steps, between which others may run.

use shaderkiln_glsl as glsl;
use shaderkiln_ir::Module;

use super::Session;
use crate::input::Language;
use crate::{Shader, Source};

/// What a module holds for each of its values, with the spare room, on average.
const BYTES_PER_VALUE: usize = 80;

/// How far a compilation has come.
pub(crate) enum Progress {
    Unread,
    /// GLSL by itself takes this step and the next. All else goes straight to `Examined`.
    Preprocessed(Box<(glsl::preprocess::Shader, glsl::options::Options)>),
    Translated(Box<Module>),
    /// A module for each source, whose warnings have been given.
    Examined(Vec<Module>),
    Optimized(Vec<Module>),
    Written(Vec<Shader>),
}

impl Progress {
    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        match self {
            Progress::Unread | Progress::Written(_) => 0,
            Progress::Preprocessed(shader) => size_of_val(&shader.0.text.tokens[..]),
            Progress::Translated(module) => module.value_count() * BYTES_PER_VALUE,
            Progress::Examined(modules) | Progress::Optimized(modules) => {
                let mut bytes = 0;
                for module in modules {
                    bytes += module.value_count() * BYTES_PER_VALUE;
                }
                bytes
            }
        }
    }
}

impl Session<'_> {
    /// Takes the next step for one shader, or for several `sources` to link.
    pub fn step(&mut self, sources: &[Source], progress: Progress) -> Option<Progress> {
        let alone = sources.first().filter(|_| sources.len() == 1);
        Some(match progress {
            Progress::Unread => match alone {
                Some(source) if Language::of(source) == Language::Glsl => {
                    Progress::Preprocessed(Box::new(self.preprocess(source)?))
                }
                _ => Progress::Examined(self.translate_all(sources)?),
            },
            Progress::Preprocessed(shader) => {
                Progress::Translated(Box::new(self.translate_glsl(shader.0, shader.1)?))
            }
            Progress::Translated(module) => {
                Progress::Examined(vec![self.examine(&sources[0], *module)?])
            }
            Progress::Examined(mut modules) => {
                if alone.is_some() {
                    let passes = &mut self.phases.passes;
                    passes.leaves_garbage = self.options.targets.is_empty()
                        && passes.print_after.is_empty()
                        && !self.options.measures_sweep;
                    self.optimize_alone(sources, &mut modules)?;
                } else {
                    self.optimize_linked(sources, &mut modules)?;
                }
                Progress::Optimized(modules)
            }
            Progress::Optimized(modules) => {
                #[cfg_attr(not(feature = "cpu"), allow(unused_mut))]
                let mut shaders = self.write(&modules, sources)?;
                #[cfg(feature = "cpu")]
                if let Some(source) = alone {
                    shaders[0].callables = self.callables(source, shaders[0].stage())?;
                }
                Progress::Written(shaders)
            }
            Progress::Written(_) => progress,
        })
    }

    pub fn compile(&mut self, source: &Source) -> Option<Shader> {
        let mut progress = Progress::Unread;
        loop {
            match self.step(std::slice::from_ref(source), progress)? {
                Progress::Written(mut shaders) => return shaders.pop(),
                next => progress = next,
            }
        }
    }

    #[cfg(feature = "__inspect")]
    pub fn compile_to_ir(&mut self, source: &Source) -> Option<Module> {
        let mut modules = [self.translate(source)?];
        self.optimize_alone(std::slice::from_ref(source), &mut modules)?;
        let [module] = modules;
        Some(module)
    }

    /// Links `sources`, even if there is only one.
    pub fn link(&mut self, sources: &[Source]) -> Option<Vec<Shader>> {
        let mut modules = self.translate_all(sources)?;
        self.optimize_linked(sources, &mut modules)?;
        self.write(&modules, sources)
    }
}
