//! WGSL to the IR, by way of naga's SPIR-V.

mod interface;
mod limits;
mod lines;
mod overrides;
mod tokens;

use naga::ShaderStage;
use naga::back::pipeline_constants::process_overrides;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap, Span};
use shaderkiln_ir::{Module, Packing, Stage};

use crate::{cause, sentence};
use overrides::Overrides;

/// Which entry point to read, and how.
#[derive(Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// The name of the source's file.
    pub file: &'a str,
    /// The entry point's name. It may be left out where the stage, or nothing, picks one.
    pub entry_point: Option<&'a str>,
    /// The entry point's stage.
    pub stage: Option<Stage>,
    /// Names or ids, and literals. Those that name an `override` give it its value.
    pub overrides: &'a [(String, String)],
    /// Whether the Y of the position is negated.
    pub invert_y: bool,
}

/// A source text, and the place of its first byte.
struct Text<'a> {
    text: &'a str,
    first: Loc,
}

impl<'a> Text<'a> {
    /// Adds `bytes` to `sources`, if they are text within the [`limits`].
    fn enter(bytes: &'a [u8], file: &str, sources: &mut SourceMap) -> Result<Self, Diagnostic> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let file = sources.add_file(file, std::sync::Arc::new(bytes.to_vec()));
        let first = sources.enter(file, Loc::NONE);
        let Some(first) = first.filter(|_| bytes.len() <= limits::MOST_BYTES) else {
            let message = "the source is larger than the limit of 1 MiB for WGSL";
            return Err(Diagnostic::error(Loc::NONE, message));
        };
        let error = |at: usize, message: &str| Diagnostic::error(Loc(first.0 + at as u32), message);
        let not_text = "WGSL is UTF-8 text with no null character";
        let text = str::from_utf8(bytes).map_err(|fault| error(fault.valid_up_to(), not_text))?;
        if let Some(at) = text.find('\0') {
            return Err(error(at, not_text));
        }
        if let Some((at, message)) = limits::first_excess(text) {
            return Err(error(at, &message));
        }
        Ok(Text { text, first })
    }

    fn span(&self, span: naga::Span) -> Span {
        let Some(range) = span.to_range().filter(|range| range.end <= self.text.len()) else {
            return Span::NONE;
        };
        // A span ends with the start of its last token.
        let is_in_word =
            |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
        let word = self.text.as_bytes()[range.clone()]
            .iter()
            .rev()
            .take_while(is_in_word)
            .count();
        let last = range.end.saturating_sub(word.max(1)).max(range.start);
        Span {
            first: Loc(self.first.0 + range.start as u32),
            last: Loc(self.first.0 + last as u32),
        }
    }

    /// An error at the first of `places`, which also points at the others.
    fn error<'l>(
        &self,
        message: String,
        places: impl Iterator<Item = (naga::Span, &'l str)>,
    ) -> Diagnostic {
        let mut places = places
            .map(|(span, text)| (self.span(span), text))
            .filter(|place| place.0 != Span::NONE);
        let (span, remark) = places.next().unwrap_or((Span::NONE, ""));
        let is_news = !remark.is_empty() && !message.contains(remark);
        let error = places.fold(Diagnostic::error(span, message), |error, (span, text)| {
            error.with_label(span, text)
        });
        if is_news {
            error.with_note(remark)
        } else {
            error
        }
    }
}

/// The IR of one entry point of a WGSL source, with its interface recorded; and the names in
/// `options.overrides` that it had overrides for.
///
/// # Errors
/// If the source is not valid WGSL, has no such entry point, or leaves an override without a value.
pub fn read(
    bytes: &[u8],
    options: &ReadOptions,
    sources: &mut SourceMap,
) -> Result<(Module, Vec<String>), Diagnostic> {
    let text = Text::enter(bytes, options.file, sources)?;
    let source = tokens::without_subgroups_directive(text.text);
    let mut checked = check(&source, &text)?;
    let overrides = Overrides::of(&checked.0, options.overrides, &text)?;
    if let Some(revised) = overrides.as_variables(&source) {
        checked = check(&revised, &text)?;
    }
    let (mut parsed, info) = checked;
    overrides::name_lengths(&mut parsed);

    let offered: Vec<_> = parsed
        .entry_points
        .iter()
        .map(|entry| (entry.name.as_str(), stage(entry.stage)))
        .collect();
    let chosen =
        shaderkiln_spirv::choose_entry_point(&offered, options.entry_point, options.stage)?;
    let entry = &parsed.entry_points[chosen];
    // This also drops the other entry points, and what only they use.
    let only = Some((entry.stage, entry.name.as_str()));
    let (baked, info) = process_overrides(&parsed, &info, only, &overrides.fixed)
        .map_err(|error| overrides::explain(&error, &parsed, &text))?;
    if let Some(call) = limits::call_with_part(&baked, &info) {
        let message = "naga cannot pass a function a pointer to a part of a variable";
        return Err(Diagnostic::error(text.span(call), message)
            .with_help("copy the part to a variable of its own"));
    }

    let mut baked = baked.into_owned();
    let reading = shaderkiln_spirv::ReadOptions {
        file: options.file,
        packing: Some(Packing::Std430),
        is_generated: true,
        ..Default::default()
    };
    let spirv = to_spirv(&mut baked, &info, options, &text)?;
    let mut module = shaderkiln_spirv::read(&spirv, &reading, sources)?;
    overrides.restore(&mut module);
    interface::record(&mut module, &baked, info.get_entry_point(0), &text)?;
    Ok((module, overrides.applied))
}

/// Parses and validates `source`, whose offsets are those of `text`.
fn check(source: &str, text: &Text) -> Result<(naga::Module, ModuleInfo), Diagnostic> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| {
        let diagnostic = text.error(sentence(error.message()), error.labels());
        error.notes().fold(diagnostic, Diagnostic::with_note)
    })?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .map_err(|error| {
            // naga lists places from the outside in, and labels them with its own names for things.
            let innermost = error.spans().last().map(|(span, _)| (*span, ""));
            let outermost: &dyn std::error::Error = error.as_inner();
            let causes = std::iter::successors(Some(outermost), |error| error.source());
            let context: Vec<String> = causes.map(|cause| sentence(&cause.to_string())).collect();
            let diagnostic = text.error(cause(outermost), innermost.into_iter());
            let outer = context.iter().rev().skip(1);
            outer.fold(diagnostic, Diagnostic::with_note)
        })?;
    Ok((module, info))
}

/// The bytes of naga's SPIR-V for a module with one entry point, with the lines of `text`.
fn to_spirv(
    module: &mut naga::Module,
    info: &ModuleInfo,
    options: &ReadOptions,
    text: &Text,
) -> Result<Vec<u8>, Diagnostic> {
    let pipeline = spv::PipelineOptions {
        shader_stage: module.entry_points[0].stage,
        entry_point: module.entry_points[0].name.clone(),
    };
    let lines = lines::Lines::take_from(module, text.text);
    let stand_in = lines.stand_in();
    let words = spv::write_vec(
        module,
        info,
        &spirv_options(options, &stand_in),
        Some(&pipeline),
    )
    .map_err(|error| Diagnostic::error(Loc::NONE, cause(&error)))?;
    let words = lines.restore(&words, text.text);
    Ok(words.iter().flat_map(|word| word.to_le_bytes()).collect())
}

fn stage(stage: ShaderStage) -> Stage {
    match stage {
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Task => Stage::Task,
        ShaderStage::Mesh => Stage::Mesh,
        ShaderStage::Fragment => Stage::Fragment,
        ShaderStage::Compute => Stage::Compute,
        ShaderStage::RayGeneration => Stage::RayGeneration,
        ShaderStage::Miss => Stage::Miss,
        ShaderStage::AnyHit => Stage::AnyHit,
        ShaderStage::ClosestHit => Stage::ClosestHit,
    }
}

/// Keeps what WGSL defines and GLSL leaves open: division by zero, that shared memory starts as
/// zero, and that an access out of bounds touches no other variable.
fn spirv_options<'a>(options: &ReadOptions<'a>, text: &'a str) -> spv::Options<'a> {
    let mut flags = spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS;
    flags.set(spv::WriterFlags::ADJUST_COORDINATE_SPACE, options.invert_y);
    let debug_info = spv::DebugInfo {
        source_code: text,
        file_name: options.file,
        language: spv::SourceLanguage::WGSL,
    };
    spv::Options {
        lang_version: (1, 3),
        flags,
        force_loop_bounding: false,
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Restrict,
            image_load: BoundsCheckPolicy::Restrict,
            binding_array: BoundsCheckPolicy::Restrict,
        },
        debug_info: Some(debug_info),
        ..Default::default()
    }
}
