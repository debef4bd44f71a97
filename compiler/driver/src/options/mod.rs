//! Everything besides the source that affects the result.
//!
//! An option that takes one value is a row in `table.rs`, from which its method here is made. Those
//! that collect several values, such as the macros to define, are written out.

mod by_name;
mod choices;
mod table;

use std::path::PathBuf;

use shaderkiln_front::export::Exports;
use shaderkiln_glsl::options::{BindingBases, EntryPoint};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::{Environment, Packing};
use shaderkiln_passes::Patch;

pub use self::by_name::{OptionError, OptionInfo, OptionKind};
pub use self::choices::{Optimization, ResourceKind, SourceDebug, SpirvVersion, TargetEnv};
use crate::info::LayoutRules;
use crate::{Stage, Target, Tool};

/// How to compile. The default is optimised and stripped SPIR-V for Vulkan 1.0, with every other
/// switch off.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) values: Values,
    defines: Vec<(String, String)>,
    pub(crate) include_dirs: Vec<PathBuf>,
    binding_bases: Vec<BindingBase>,
    entry_point: Option<EntryPoint>,
    pub(crate) patch: Option<Patch>,
    pub(crate) targets: Vec<Target>,
    pub(crate) specialization: Vec<(String, String)>,
    exports: Option<Exports>,
    #[cfg_attr(not(feature = "cpu"), allow(dead_code))]
    pub(crate) functions: Vec<String>,
    pub(crate) listing: bool,
    pub(crate) tool: Tool,
    /// The optimiser's switches that `inspect.rs` sets.
    pub(crate) inspection: shaderkiln_passes::Options,
    pub(crate) measures_sweep: bool,
    /// Whether what `strip` leaves of the interface keeps its names.
    pub(crate) names_interface: bool,
}

/// Where the bindings of one kind start. `None` stands for every stage, or every set.
#[derive(Clone, Copy, Debug)]
struct BindingBase {
    kind: ResourceKind,
    stage: Option<Stage>,
    set: Option<u32>,
    base: u32,
}

/// The options of the crates below, as far as they are the same for every shader.
pub(crate) struct Phases {
    pub front_end: shaderkiln_glsl::options::Options,
    pub passes: shaderkiln_passes::Options,
}

/// What each kind of option in the table comes to: the `type` that holds it, its `method`, its
/// `kind` as tools see it, and how to `parse` it.
macro_rules! by_kind {
    (type switch) => { bool };
    (type number) => { u32 };
    (type text) => { Option<String> };
    (type choice $choice:ident) => { Option<$choice> };

    (method $(#[$doc:meta])* $name:ident switch) => { by_kind!(setter $(#[$doc])* $name(on: bool) = on); };
    (method $(#[$doc:meta])* $name:ident number) => { by_kind!(setter $(#[$doc])* $name(number: u32) = number); };
    (method $(#[$doc:meta])* $name:ident text) => {
        by_kind!(setter $(#[$doc])* $name(text: impl Into<String>) = Some(text.into()));
    };
    (method $(#[$doc:meta])* $name:ident choice $choice:ident) => {
        by_kind!(setter $(#[$doc])* $name(choice: $choice) = Some(choice));
    };
    (setter $(#[$doc:meta])* $name:ident($argument:ident: $type:ty) = $value:expr) => {
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $argument: $type) -> Options {
            self.values.$name = $value;
            self
        }
    };

    (kind switch) => { OptionKind::Switch };
    (kind number) => { OptionKind::Number };
    (kind text) => { OptionKind::Text };
    (kind choice $choice:ident) => { $choice::KIND };

    (parse $text:ident text) => { Some($text.to_owned()) };
    (parse $text:ident choice $choice:ident) => { Some($choice::from_name($text)?) };
    (parse $text:ident $switch_or_number:ident) => { $text.parse().ok()? };
}

macro_rules! declare {
    ($(
        #[doc = $summary:literal] $(#[$doc:meta])*
        $name:ident: $kind:ident $(($choice:ident))? $(, $flag:literal)? $(=> $phase:ident.$field:ident)?;
    )*) => {
        /// The value of each option in the table.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Values {
            $(pub $name: by_kind!(type $kind $($choice)?),)*
        }

        impl Values {
            fn set(&mut self, name: &str, text: &str) -> Option<()> {
                match name {
                    $(stringify!($name) => self.$name = by_kind!(parse text $kind $($choice)?),)*
                    _ => return None,
                }
                Some(())
            }

            fn copy_to(&self, phases: &mut Phases) {
                $($(phases.$phase.$field = Clone::clone(&self.$name);)?)*
            }
        }

        impl Options {
            $(by_kind!(method #[doc = $summary] $(#[$doc])* $name $kind $($choice)?);)*
        }

        impl OptionInfo {
            /// Every option that takes one value.
            pub const ALL: &[OptionInfo] = &[$(OptionInfo {
                name: stringify!($name),
                kind: by_kind!(kind $kind $($choice)?),
                summary: $summary.trim_ascii(),
                glslc_flag: [$(Some($flag),)? None][0],
            },)*];
        }
    };
}

crate::__options!(declare);

impl Default for Options {
    fn default() -> Options {
        Options {
            values: Values {
                strip: true,
                ..Values::default()
            },
            defines: Vec::new(),
            include_dirs: Vec::new(),
            binding_bases: Vec::new(),
            entry_point: None,
            patch: None,
            targets: Vec::new(),
            specialization: Vec::new(),
            listing: false,
            tool: Tool::default(),
            inspection: Default::default(),
            exports: None,
            functions: Vec::new(),
            measures_sweep: false,
            names_interface: false,
        }
    }
}

impl Options {
    /// The default options.
    pub fn new() -> Options {
        Options::default()
    }

    /// Sets one of [`OptionInfo::ALL`] from text, as in `set("target_env", "vulkan1.3")` or
    /// `set("fast_math", "true")`.
    ///
    /// # Errors
    ///
    /// If there is no such option, or it does not take `value`.
    pub fn set(mut self, name: &str, value: &str) -> Result<Options, OptionError> {
        match self.values.set(name, value) {
            Some(()) => Ok(self),
            None => Err(OptionError {
                name: name.to_owned(),
            }),
        }
    }

    /// Defines a macro, in place of any earlier definition of it here. `name` may have parameters,
    /// as in `SQ(x)`.
    #[must_use]
    pub fn define(self, name: impl Into<String>, value: impl Into<String>) -> Options {
        let name = name.into();
        let mut options = self.undefine(without_parameters(&name));
        options.defines.push((name, value.into()));
        options
    }

    /// Takes back a [`define`](Options::define).
    #[must_use]
    pub fn undefine(mut self, name: &str) -> Options {
        self.defines
            .retain(|(defined, _)| without_parameters(defined) != name);
        self
    }

    /// Adds a directory to search for `#include <...>`, and for `#include "..."` after the
    /// including file's own.
    #[must_use]
    pub fn include_dir(mut self, directory: impl Into<PathBuf>) -> Options {
        self.include_dirs.push(directory.into());
        self
    }

    /// Sets the first binding of a kind of resource, in one stage or in all. A later call overrides
    /// an earlier one.
    #[must_use]
    pub fn binding_base(mut self, kind: ResourceKind, stage: Option<Stage>, base: u32) -> Options {
        self.binding_bases.push(BindingBase {
            kind,
            stage,
            set: None,
            base,
        });
        self
    }

    /// The same for one descriptor set, where it wins over any
    /// [`binding_base`](Options::binding_base).
    #[must_use]
    pub fn binding_base_in_set(
        mut self,
        kind: ResourceKind,
        stage: Option<Stage>,
        set: u32,
        base: u32,
    ) -> Options {
        self.binding_bases.push(BindingBase {
            kind,
            stage,
            set: Some(set),
            base,
        });
        self
    }

    /// Starts a GLSL shader at the function `source` in place of `main`, and calls it `exported` in
    /// the SPIR-V.
    #[must_use]
    pub fn rename_entry_point(
        self,
        source: impl Into<String>,
        exported: impl Into<String>,
    ) -> Options {
        Options {
            entry_point: Some(EntryPoint {
                source: source.into(),
                exported: exported.into(),
            }),
            ..self
        }
    }

    /// Makes [linking](crate::Compiler::link) generate a tessellation control shader for an
    /// evaluation shader that has none. It passes patches of `vertices` vertices, from 1 to 32,
    /// through unchanged, and sets these levels.
    #[must_use]
    pub fn patch(self, vertices: u32, outer: [f32; 4], inner: [f32; 2]) -> Options {
        Options {
            patch: Some(Patch {
                vertices,
                outer,
                inner,
            }),
            ..self
        }
    }

    /// Also compiles for `target`. A shader that it cannot run still compiles: see
    /// [`Shader::why_missing`](crate::Shader::why_missing).
    #[must_use]
    pub fn target(mut self, target: Target) -> Options {
        if !self.targets.contains(&target) {
            self.targets.push(target);
        }
        self
    }

    /// Replaces the default of the specialisation constant with this name or id by a literal:
    /// `true`, `-3` or `0.5`. A target that has no specialisation constants is compiled with their
    /// defaults.
    #[must_use]
    pub fn specialize(mut self, name: impl Into<String>, value: impl Into<String>) -> Options {
        self.specialization.push((name.into(), value.into()));
        self
    }

    /// Whether a target with machine code gives a listing for people to read in its place.
    #[must_use]
    pub fn listing(self, listing: bool) -> Options {
        Options { listing, ..self }
    }

    /// Sets whose words a message uses when it suggests an option.
    #[must_use]
    pub fn tool(self, tool: Tool) -> Options {
        Options { tool, ..self }
    }
}

/// Second names for some options.
impl Options {
    /// The same as [`optimize`](Options::optimize).
    #[must_use]
    pub fn optimization(self, level: Optimization) -> Options {
        self.optimize(level)
    }

    /// The same as [`auto_bind`](Options::auto_bind).
    #[must_use]
    pub fn auto_bind_uniforms(self, on: bool) -> Options {
        self.auto_bind(on)
    }

    /// The same as [`auto_locations`](Options::auto_locations).
    #[must_use]
    pub fn auto_map_locations(self, on: bool) -> Options {
        self.auto_locations(on)
    }

    /// The same as [`patch`](Options::patch).
    #[must_use]
    pub fn passthrough_patch(self, vertices: u32, outer: [f32; 4], inner: [f32; 2]) -> Options {
        self.patch(vertices, outer, inner)
    }
}

impl Options {
    pub(crate) fn environment(&self) -> Environment {
        let mut environment = self.values.target_env.unwrap_or_default().environment();
        if let Some(SpirvVersion(minor)) = self.values.spirv_version {
            environment.spirv_minor = minor;
        }
        environment
    }

    pub(crate) fn phases(&self) -> Phases {
        let values = &self.values;
        let mut phases = Phases {
            front_end: shaderkiln_glsl::options::Options {
                target: self.environment(),
                defines: self.defines.clone(),
                preamble: values.preamble.clone().unwrap_or_default(),
                entry_point: self.entry_point.clone(),
                exports: self.exports.clone(),
                source_debug: values.source_debug.unwrap_or_default() != SourceDebug::None,

                ..Default::default()
            },
            passes: shaderkiln_passes::Options {
                level: values.optimize.unwrap_or_default().level(),
                keep_interface: !values.strip,
                // Other targets and specialisation go by the info.
                skips_info: self.inspection.skips_info
                    && self.targets.is_empty()
                    && self.specialization.is_empty(),
                ..self.inspection.clone()
            },
        };
        values.copy_to(&mut phases);
        phases
    }

    /// Where bindings start in `set`, or with `None` in the sets that have no bases of their own.
    pub(crate) fn binding_bases_in(&self, stage: Stage, set: Option<u32>) -> BindingBases {
        let mut bases = BindingBases::default();
        let in_set = |set: Option<u32>| {
            self.binding_bases
                .iter()
                .filter(move |base| base.set == set)
        };
        for given in in_set(None).chain(in_set(set)) {
            if given.stage.is_some_and(|only| only != stage) {
                continue;
            }
            *match given.kind {
                ResourceKind::Image => &mut bases.image,
                ResourceKind::Texture => &mut bases.texture,
                ResourceKind::CombinedImageSampler => bases.combined_sampler.insert(0),
                ResourceKind::Sampler => &mut bases.sampler,
                ResourceKind::UniformBuffer => &mut bases.uniform_buffer,
                ResourceKind::StorageBuffer => &mut bases.storage_buffer,
                ResourceKind::AccelerationStructure => &mut bases.acceleration_structure,
            } = given.base;
        }
        bases
    }

    /// The sets that have bases of their own.
    pub(crate) fn binding_bases_by_set(&self, stage: Stage) -> Vec<(u32, BindingBases)> {
        let sets = self.binding_bases.iter().filter_map(|base| base.set);
        sets.map(|set| (set, self.binding_bases_in(stage, Some(set))))
            .collect_vec()
    }
}

fn without_parameters(name: &str) -> &str {
    name.split_once('(').map_or(name, |(name, _)| name)
}

impl Options {
    /// Reports in the shader's info the values of its constants, for a generator of code.
    ///
    /// Those are its global constants of numbers up to 1 KiB, and the macros, constants and structs
    /// that `names` has. A name that ends in `*` stands for all that start so.
    #[must_use]
    pub fn export(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Options {
        let exports = self.exports.get_or_insert_default();
        exports.names.push_each(names.into_iter().map(Into::into));
        self
    }

    /// The functions to make [callable](crate::callable), under the `cpu` feature. A name that ends
    /// in `*` stands for all that start so.
    #[doc(hidden)]
    #[must_use]
    pub fn functions(mut self, names: &[String]) -> Options {
        self.functions = names.to_vec();
        self
    }

    /// Takes each source as a header, which needs no `#version`, stage or `main`, and
    /// [exports](Options::export) all its constants and structs under these `rules`.
    #[must_use]
    pub fn header(mut self, rules: LayoutRules) -> Options {
        self.exports.get_or_insert_default().header = Some(match rules {
            LayoutRules::Std140 => Packing::Std140,
            LayoutRules::Scalar => Packing::Scalar,
            _ => Packing::Std430,
        });
        self
    }

    /// The stage of a source that gives none. Of all stages, a header's functions most often suit
    /// this one.
    pub(crate) fn fallback_stage(&self) -> Option<Stage> {
        self.exports.as_ref()?.header.map(|_| Stage::Fragment)
    }
}
