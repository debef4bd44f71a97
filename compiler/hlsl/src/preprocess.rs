//! HLSL's dialect of the preprocessor, which is C's with DXC's predefined macros.

use std::path::Path;
use std::sync::Arc;

use shaderkiln_front::preprocess::{
    self as shared, Dialect, Includer, Integer, Preprocessed, Text,
};
use shaderkiln_ir::Stage;
use shaderkiln_ir::source::{Diagnostic, SourceMap};

use crate::number::{Number, parse_number};
use crate::options::Options;

/// Preprocesses the shader `text`, which is at `path`, adding its files to `sources`.
pub fn preprocess(
    path: &Path,
    text: Arc<Text>,
    options: &Options,
    includer: &mut dyn Includer,
    sources: &mut SourceMap,
    diagnostics: &mut Vec<Diagnostic>,
) -> Preprocessed {
    let input = shared::Input {
        path,
        text,
        defines: &options.defines,
        preamble: "",
        includer,
    };
    shared::preprocess(input, &mut HlslDialect { options }, sources, diagnostics)
}

struct HlslDialect<'a> {
    options: &'a Options,
}

const LIBRARY: u32 = 6;

/// What follows `__SHADER_STAGE_`, and the macro's value.
const STAGES: [(&str, Stage, u32); 9] = [
    ("PIXEL", Stage::Fragment, 0),
    ("VERTEX", Stage::Vertex, 1),
    ("GEOMETRY", Stage::Geometry, 2),
    ("HULL", Stage::TessControl, 3),
    ("DOMAIN", Stage::TessEvaluation, 4),
    ("COMPUTE", Stage::Compute, 5),
    ("LIBRARY", Stage::RayGeneration, LIBRARY),
    ("MESH", Stage::Mesh, 13),
    ("AMPLIFICATION", Stage::Task, 14),
];

impl Dialect for HlslDialect<'_> {
    fn name(&self) -> &'static str {
        "HLSL"
    }

    fn integer(&self, text: &str) -> Result<Option<Integer>, String> {
        Ok(match parse_number(text)? {
            Number::Integer {
                value, is_unsigned, ..
            } => Some(Integer {
                bits: value as i64,
                unsigned: is_unsigned || i64::try_from(value).is_err(),
            }),
            Number::Float { .. } => None,
        })
    }

    fn has_cpp_conditions(&self) -> bool {
        true
    }

    fn has_variadic_macros(&self) -> bool {
        true
    }

    fn allows_redefinition(&self) -> bool {
        true
    }

    fn exported_names(&self) -> &[String] {
        self.options.exports.as_ref().map_or(&[], |it| &it.names)
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        let options = self.options;
        Some(match name.strip_prefix("__")? {
            "hlsl_dx_compiler" | "spirv__" | "DXC_VERSION_MAJOR" | "SPIRV_MAJOR_VERSION__" => 1,
            "DXC_VERSION_MINOR" => 8,
            "DXC_VERSION_RELEASE" => 2405,
            "DXC_VERSION_COMMITS" => 0,
            "SPIRV_MINOR_VERSION__" => options.target.spirv_minor.into(),
            "HLSL_VERSION" if options.is_2018 => 2018,
            "HLSL_VERSION" if options.has_typed_literals => 2029,
            "HLSL_VERSION" => 2021,
            "HLSL_ENABLE_16_BIT" if options.has_16_bit_types => 1,
            "SHADER_TARGET_MAJOR" => 6,
            "SHADER_TARGET_MINOR" => options.minor_model(),
            "SHADER_TARGET_STAGE" => STAGES
                .iter()
                .find(|row| Some(row.1) == options.stage)
                .map_or(LIBRARY, |row| row.2),
            other => {
                let stage = other.strip_prefix("SHADER_STAGE_")?;
                STAGES.iter().find(|row| row.0 == stage)?.2
            }
        })
    }
}
