//! GLSL's own words, as an editor offers and explains them.

use shaderkiln_front::analysis::{self, Word, WordKind};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Stage, Type, TypeKind};

use super::{constants, library, variable_table};
use crate::extensions::{Enabled, Gate};
use crate::keywords::{self, DIM_NAMES, Keyword, SCALAR_NAMES};
use crate::language::Context;
use crate::type_names::type_name;
use crate::version::Version;

/// The keywords that follow no pattern. `keywords::keyword` is a `match`, which cannot be listed;
/// it has the last word on each of these.
const KEYWORDS: &str = "struct precision if else switch case default for while do break continue \
    return discard true false demote terminateInvocation ignoreIntersectionEXT terminateRayEXT \
    const in out inout uniform layout buffer shared smooth flat noperspective centroid sample patch \
    invariant precise highp mediump lowp readonly writeonly coherent restrict volatile \
    devicecoherent queuefamilycoherent workgroupcoherent subgroupcoherent shadercallcoherent \
    nonprivate nontemporal nonuniformEXT perprimitiveEXT pervertexEXT taskPayloadSharedEXT \
    rayPayloadEXT rayPayloadInEXT hitAttributeEXT callableDataEXT callableDataInEXT void sampler \
    samplerShadow accelerationStructureEXT rayQueryEXT coopmat coopvecNV hitObjectEXT \
    tensorLayoutNV tensorViewNV subpassInput subpassInputMS";

/// The forms of the functions that a rule checks in place of a signature. As in the specification,
/// `g` stands for nothing, `i` or `u`.
const FORMS: &[&str] = &[
    "ivecN textureSize(gsampler sampler, [int lod])",
    "vec2 textureQueryLod(gsampler sampler, vecN P)",
    "int textureQueryLevels(gsampler sampler)",
    "int textureSamples(gsampler2DMS sampler)",
    "gvec4 texture(gsampler sampler, vecN P, [float bias])",
    "gvec4 textureProj(gsampler sampler, vecN P, [float bias])",
    "gvec4 textureLod(gsampler sampler, vecN P, float lod)",
    "gvec4 textureOffset(gsampler sampler, vecN P, ivecN offset, [float bias])",
    "gvec4 textureProjOffset(gsampler sampler, vecN P, ivecN offset, [float bias])",
    "gvec4 textureLodOffset(gsampler sampler, vecN P, float lod, ivecN offset)",
    "gvec4 textureProjLod(gsampler sampler, vecN P, float lod)",
    "gvec4 textureProjLodOffset(gsampler sampler, vecN P, float lod, ivecN offset)",
    "gvec4 textureGrad(gsampler sampler, vecN P, vecN dPdx, vecN dPdy)",
    "gvec4 textureGradOffset(gsampler sampler, vecN P, vecN dPdx, vecN dPdy, ivecN offset)",
    "gvec4 textureProjGrad(gsampler sampler, vecN P, vecN dPdx, vecN dPdy)",
    "gvec4 textureProjGradOffset(gsampler sampler, vecN P, vecN dPdx, vecN dPdy, ivecN offset)",
    "gvec4 texelFetch(gsampler sampler, ivecN P, [int lodOrSample])",
    "gvec4 texelFetchOffset(gsampler sampler, ivecN P, int lod, ivecN offset)",
    "gvec4 textureGather(gsampler sampler, vecN P, [int component])",
    "vec4 textureGather(samplerShadow sampler, vecN P, float reference)",
    "gvec4 textureGatherOffset(gsampler sampler, vecN P, ivec2 offset, [int component])",
    "vec4 textureGatherOffset(samplerShadow sampler, vecN P, float reference, ivec2 offset)",
    "gvec4 textureGatherOffsets(gsampler sampler, vecN P, ivec2[4] offsets, [int component])",
    "vec4 textureGatherOffsets(samplerShadow sampler, vecN P, float reference, ivec2[4] offsets)",
    "ivecN imageSize(gimage image)",
    "int imageSamples(gimage2DMS image)",
    "gvec4 imageLoad(gimage image, ivecN P)",
    "gvec4 imageLoad(gimage2DMS image, ivecN P, int sample)",
    "void imageStore(gimage image, ivecN P, gvec4 data)",
    "void imageStore(gimage2DMS image, ivecN P, int sample, gvec4 data)",
    "T imageAtomicAdd(gimage image, ivecN P, T data)",
    "T imageAtomicMin(gimage image, ivecN P, T data)",
    "T imageAtomicMax(gimage image, ivecN P, T data)",
    "T imageAtomicAnd(gimage image, ivecN P, T data)",
    "T imageAtomicOr(gimage image, ivecN P, T data)",
    "T imageAtomicXor(gimage image, ivecN P, T data)",
    "T imageAtomicExchange(gimage image, ivecN P, T data)",
    "T imageAtomicCompSwap(gimage image, ivecN P, T compare, T data)",
    "gvec4 subpassLoad(gsubpassInput subpass)",
    "gvec4 subpassLoad(gsubpassInputMS subpass, int sample)",
    "void coopMatLoad(out coopmat m, T[] buffer, uint element, uint stride, int layout)",
    "void coopMatStore(coopmat m, out T[] buffer, uint element, uint stride, int layout)",
    "coopmat coopMatMulAdd(coopmat A, coopmat B, coopmat C, [int operands])",
    "void debugPrintfEXT(string format, ...)",
];

/// What one shader can name, under the extensions that are enabled at its end.
pub(crate) struct Vocabulary {
    stage: Stage,
    version: Version,
    extensions: Enabled,
    is_vulkan: bool,
}

impl Vocabulary {
    pub(crate) fn new(cx: &Context) -> Vocabulary {
        Vocabulary {
            stage: cx.language.stage,
            version: cx.language.version,
            extensions: cx.language.extensions.clone(),
            is_vulkan: cx.target.is_vulkan(),
        }
    }

    fn is_open(&self, gate: &Gate) -> bool {
        gate.is_open(self.version, &self.extensions)
    }

    fn keyword(&self, name: String) -> Option<Word> {
        let (keyword, gate) = keywords::keyword(&name, self.is_vulkan)?;
        let kind = match keyword {
            Keyword::Type(_) => WordKind::Type,
            _ => WordKind::Keyword,
        };
        self.is_open(&gate).then(|| Word::new(name, kind))
    }
}

/// Every way to put the parts of a type's name together. Not all are types.
fn type_spellings() -> Vec<String> {
    let shapes = "vec2 vec3 vec4 mat2 mat3 mat4 mat2x3 mat2x4 mat3x2 mat3x4 mat4x2 mat4x3";
    let mut names = Vec::new();
    for (scalar, prefix, ..) in SCALAR_NAMES {
        names.push((*scalar).to_owned());
        names.extend(shapes.split(' ').map(|shape| format!("{prefix}{shape}")));
    }
    for &prefix in &["", "i", "u"] {
        for &family in &["sampler", "texture", "image"] {
            for (dim, _) in DIM_NAMES {
                let suffixes = ["", "Array", "Shadow", "ArrayShadow", "MS", "MSArray"];
                names.extend(suffixes.map(|suffix| format!("{prefix}{family}{dim}{suffix}")));
            }
        }
    }
    names
}

impl analysis::Vocabulary for Vocabulary {
    fn language(&self) -> &'static str {
        "glsl"
    }

    fn type_name(&self, module: &Module, ty: Type) -> String {
        type_name(module, ty)
    }

    fn storage_word(&self, storage: StorageClass) -> &'static str {
        match storage {
            StorageClass::Input => "in",
            StorageClass::Output => "out",
            StorageClass::Uniform | StorageClass::UniformConstant => "uniform",
            StorageClass::PushConstant => "layout(push_constant) uniform",
            StorageClass::StorageBuffer => "buffer",
            StorageClass::Workgroup => "shared",
            _ => "",
        }
    }

    fn words(&self) -> Vec<Word> {
        let spellings = KEYWORDS.split(' ').map(str::to_owned);
        let spellings = spellings.chain(type_spellings());
        let mut words: Vec<Word> = spellings.filter_map(|name| self.keyword(name)).collect();
        let is_open = |gate: &Gate| self.is_open(gate);
        let functions = library::available(self.stage, &is_open);
        words.extend(functions.map(|name| Word::new(name, WordKind::Function)));
        let variables = variable_table::available(self.stage, self.is_vulkan, &is_open);
        words.extend(variables.map(|(name, ty)| Word {
            detail: ty.to_owned(),
            ..Word::new(name, WordKind::Variable)
        }));
        let constants = constants::available(&is_open);
        words.extend(constants.map(|name| Word::new(format!("gl_{name}"), WordKind::Constant)));
        words
    }

    fn signatures(&self, function: &str) -> Vec<String> {
        let opening = format!(" {function}(");
        let forms = FORMS.iter().filter(|form| form.contains(&opening));
        let mut signatures: Vec<String> = forms.map(|form| (*form).to_owned()).collect();
        signatures.extend(library::builtin_signatures(function));
        signatures
    }

    fn methods(&self, module: &Module, ty: Type) -> Vec<&'static str> {
        let is_array = matches!(module.types.kind(ty), TypeKind::Array { .. });
        Vec::from_iter((is_array || ty.is_vector() || ty.is_matrix()).then_some("length"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_word_is_the_compilers() {
        for word in KEYWORDS.split(' ') {
            assert!(keywords::keyword(word, true).is_some(), "{word}");
        }
        for form in FORMS {
            let name = form.split([' ', '(']).nth(1).unwrap();
            assert!(library::names().any(|known| known == name), "{form}");
        }
    }
}
