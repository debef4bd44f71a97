//! The phases that read HLSL.

use shaderkiln_front::preprocess::Preprocessed;
use shaderkiln_hlsl::options::{Options, Shift};
use shaderkiln_ir::Module;
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::spv::Opcode;

use super::Session;
use crate::{Compiler, Source, Stage, Text};

impl crate::Options {
    /// Keeps the names of the interface even when stripping, as DXC does.
    #[doc(hidden)]
    #[must_use]
    pub fn __name_interface(mut self) -> Self {
        self.names_interface = true;
        self
    }
}

impl Compiler {
    /// The entry points of an HLSL library. There are none if it cannot be read.
    #[doc(hidden)]
    pub fn __hlsl_entry_points(&self, source: &Source) -> Vec<String> {
        let mut files = crate::Disk;
        let outcome = Session::run(&self.options, &mut files, source.path(), |session| {
            Some(shaderkiln_hlsl::entry_points(
                session.preprocess_hlsl(source)?.0,
            ))
        });
        outcome.value.unwrap_or_default()
    }
}

impl Session<'_> {
    fn hlsl_options(&self, source: &Source) -> Result<Options, String> {
        let shared = &self.phases.front_end;
        let stage = source.stage.or(Stage::from_path(source.path()));
        let bases = self
            .options
            .binding_bases_in(stage.unwrap_or(Stage::Compute), None);
        let shifts = [
            ('b', bases.uniform_buffer),
            ('s', bases.sampler),
            ('t', bases.texture),
            ('u', bases.image),
        ];
        let renamed = shared.entry_point.as_ref();
        let mut options = Options {
            target: shared.target,
            defines: shared.defines.clone(),
            stage,
            entry_point: source
                .entry_point
                .clone()
                .or(renamed.map(|it| it.source.clone())),
            exported_name: Some(renamed.map_or("main", |it| &it.exported).to_owned()),
            shifts: shifts
                .map(|(class, amount)| Shift {
                    class,
                    space: None,
                    amount,
                })
                .to_vec(),
            default_set: shared.default_set,
            keeps_unused_resources: self.options.values.preserve_bindings,
            source_debug: shared.source_debug,
            invert_y: shared.invert_y,
            exports: shared.exports.clone(),
            ..Options::default()
        };
        options.apply_flags(
            self.options
                .values
                .hlsl_flags
                .as_deref()
                .unwrap_or_default(),
        )?;
        Ok(options)
    }

    pub(super) fn preprocess_hlsl(&mut self, source: &Source) -> Option<(Preprocessed, Options)> {
        self.preprocess_hlsl_despite_errors(source)
            .filter(|(shader, _)| !shader.has_errors)
    }

    pub(super) fn preprocess_hlsl_despite_errors(
        &mut self,
        source: &Source,
    ) -> Option<(Preprocessed, Options)> {
        let Text(text) = self.read_main(source, |files, path| files.text(path), Text::new)?;
        let options = self
            .hlsl_options(source)
            .map_err(|message| Diagnostic::error(Loc::NONE, message));
        let options = self.check(options)?;
        let shader = shaderkiln_hlsl::preprocess(
            source.path(),
            text,
            &options,
            &mut self.files,
            &mut self.sources,
            &mut self.found,
        );
        Some((shader, options))
    }

    pub(super) fn translate_hlsl(&mut self, source: &Source) -> Option<Module> {
        let (shader, options) = self.preprocess_hlsl(source)?;
        let module = shaderkiln_hlsl::translate(shader, &options, &self.sources, &mut self.found)?;
        #[cfg(feature = "__inspect")]
        if self.phases.passes.verify
            && let Err(error) = shaderkiln_ir::verify_before_inlining(&module)
        {
            panic!("the front end made invalid IR: {error}");
        }
        Some(module)
    }

    /// The functions of `source` whose names are `wanted`.
    #[cfg(feature = "cpu")]
    pub(super) fn hlsl_functions(
        &mut self,
        source: &Source,
        stage: Stage,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Option<Vec<shaderkiln_front::lower::Function>> {
        let (shader, mut options) = self.preprocess_hlsl(source)?;
        self.found.clear();
        options.stage = Some(stage);
        shaderkiln_hlsl::translate_functions(
            shader,
            &options,
            &self.sources,
            wanted,
            &mut self.found,
        )
    }

    /// Refuses the `spirv` of `source` if it has an extension that `-fspv-extension` leaves out.
    pub(super) fn check_extensions(&mut self, source: &Source, spirv: &[u32]) -> Option<()> {
        let options = self.hlsl_options(source).ok()?;
        let mut names = extensions(spirv).into_iter();
        match names.find(|name| !options.allows_extension(name)) {
            None => Some(()),
            Some(name) => self.fail(Diagnostic::error(
                Loc::NONE,
                format!("this shader needs `{name}`, which no `-fspv-extension` allows"),
            )),
        }
    }
}

/// The extensions that a module declares. They follow its header and its capabilities.
fn extensions(spirv: &[u32]) -> Vec<String> {
    let mut names = Vec::new();
    let mut rest = &spirv[5..];
    while let Opcode::Capability | Opcode::Extension = Opcode(rest[0] as u16) {
        let (words, after) = rest.split_at(rest[0] as usize >> 16);
        if Opcode(words[0] as u16) == Opcode::Extension {
            let bytes = words[1..].iter().flat_map(|word| word.to_le_bytes());
            names.push(bytes.take_while(|&it| it != 0).map(char::from).collect());
        }
        rest = after;
    }
    names
}
