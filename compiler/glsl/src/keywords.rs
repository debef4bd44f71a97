//! What a word means before any declaration: a keyword, a built-in type, a reserved word or a free
//! name.

use std::sync::LazyLock;

use shaderkiln_front::name_index::NameIndex;
use shaderkiln_front::record::ATOMIC_COUNTER;

use shaderkiln_ir::spv::Dim;
use shaderkiln_ir::{Image, Scalar, Type, TypeKind};

use crate::extensions::{Gate, NEVER};
use crate::keyword_table::{self, Row};
pub(crate) use crate::keyword_table::{Heap, Keyword, QualifierWord, Template, TypeWord};

/// The meaning of `word`, and when it has it. Where the gate is shut, the word is a free name.
pub(crate) fn keyword(word: &str, vulkan: bool) -> Option<(Keyword, Gate)> {
    static INDEX: LazyLock<(NameIndex, Vec<&Row>)> = LazyLock::new(|| {
        let mut words = Vec::new();
        let mut rows = Vec::new();
        for table in keyword_table::TABLES {
            for row in table {
                words.extend_from_slice(row.words);
                rows.resize(words.len(), row);
            }
        }
        (NameIndex::new(words), rows)
    });
    let (index, rows) = &*INDEX;
    if let Some(position) = index.positions(word).next() {
        return Some((rows[position].keyword, rows[position].gate));
    }
    if let Some((ty, gate)) = numeric_type(word) {
        return Some((Keyword::Type(TypeWord::Plain(ty)), gate));
    }
    let only_vulkan = if vulkan {
        Gate::OPEN
    } else {
        gate!(NEVER, NEVER)
    };
    let (kind, gate) = match word {
        "atomic_uint" if vulkan => return Some((Keyword::Reserved, Gate::OPEN)),
        "atomic_uint" => {
            let counter = Keyword::Type(TypeWord::Opaque(ATOMIC_COUNTER));
            return Some((counter, gate!(420, 0, ARB_shader_atomic_counters)));
        }
        "sampler" => (TypeKind::Sampler { shadow: false }, only_vulkan),
        "samplerShadow" => (TypeKind::Sampler { shadow: true }, only_vulkan),
        _ => image_type(word, vulkan)?,
    };
    Some((Keyword::Type(TypeWord::Handle(kind)), gate))
}

pub(crate) const DOUBLE: Gate = gate!(
    400,
    NEVER,
    ARB_gpu_shader_fp64 | ARB_vertex_attrib_64bit | EXT_shader_explicit_arithmetic_types_float64
);
pub(crate) const INT64: Gate =
    gate!(EXT_shader_explicit_arithmetic_types_int64 | ARB_gpu_shader_int64);
const INT8: Gate = gate!(EXT_shader_explicit_arithmetic_types_int8 | EXT_shader_8bit_storage);
const INT16: Gate = gate!(
    EXT_shader_explicit_arithmetic_types_int16 | EXT_shader_16bit_storage | AMD_gpu_shader_int16
);
const INT32: Gate = gate!(EXT_shader_explicit_arithmetic_types_int32);
const FLOAT16: Gate = gate!(
    EXT_shader_explicit_arithmetic_types_float16
        | EXT_shader_16bit_storage
        | AMD_gpu_shader_half_float
);

/// Each scalar's name, the prefix of its vectors and matrices, and their gate. The usual spelling
/// comes first.
pub(crate) const SCALAR_NAMES: &[(&str, &str, Scalar, Gate)] = &[
    ("float", "", Scalar::F32, Gate::OPEN),
    ("int", "i", Scalar::I32, Gate::OPEN),
    ("uint", "u", Scalar::U32, Gate::OPEN),
    ("bool", "b", Scalar::Bool, Gate::OPEN),
    ("double", "d", Scalar::F64, DOUBLE),
    ("float16_t", "f16", Scalar::F16, FLOAT16),
    ("int8_t", "i8", Scalar::I8, INT8),
    ("uint8_t", "u8", Scalar::U8, INT8),
    ("int16_t", "i16", Scalar::I16, INT16),
    ("uint16_t", "u16", Scalar::U16, INT16),
    ("int64_t", "i64", Scalar::I64, INT64),
    ("uint64_t", "u64", Scalar::U64, INT64),
    ("int32_t", "i32", Scalar::I32, INT32),
    ("uint32_t", "u32", Scalar::U32, INT32),
    (
        "float32_t",
        "f32",
        Scalar::F32,
        gate!(EXT_shader_explicit_arithmetic_types_float32),
    ),
    (
        "float64_t",
        "f64",
        Scalar::F64,
        gate!(EXT_shader_explicit_arithmetic_types_float64),
    ),
    ("bfloat16_t", "bf16", Scalar::BF16, gate!(EXT_bfloat16)),
    (
        "floate4m3_t",
        "fe4m3",
        Scalar::F8E4M3,
        gate!(EXT_float_e4m3),
    ),
    (
        "floate5m2_t",
        "fe5m2",
        Scalar::F8E5M2,
        gate!(EXT_float_e5m2),
    ),
    (
        "floate2m3_t",
        "fe2m3",
        Scalar::F6E2M3,
        gate!(EXT_float_e2m3),
    ),
    (
        "floate3m2_t",
        "fe3m2",
        Scalar::F6E3M2,
        gate!(EXT_float_e3m2),
    ),
    (
        "floate2m1_t",
        "fe2m1",
        Scalar::F4E2M1,
        gate!(EXT_float_e2m1),
    ),
    (
        "floatue8m0_t",
        "fue8m0",
        Scalar::F8E8M0,
        gate!(EXT_float_ue8m0),
    ),
    (
        "floatmxint8_t",
        "fmxint8",
        Scalar::MxInt8,
        gate!(EXT_float_mxint8),
    ),
];

/// The scalar, vector or matrix type that `word` names.
pub(crate) fn numeric_type(word: &str) -> Option<(Type, Gate)> {
    let size = |digit: &u8| u32::from(digit - b'0');
    let (prefix, columns, rows) = match word.as_bytes() {
        [prefix @ .., b'v', b'e', b'c', n @ b'2'..=b'4'] => (prefix, 1, size(n)),
        [prefix @ .., b'm', b'a', b't', n @ b'2'..=b'4'] => (prefix, size(n), size(n)),
        [
            prefix @ ..,
            b'm',
            b'a',
            b't',
            c @ b'2'..=b'4',
            b'x',
            r @ b'2'..=b'4',
        ] => (prefix, size(c), size(r)),
        b"float" | b"int" | b"uint" | b"bool" | b"double" | [.., b'_', b't'] => {
            let &(_, _, scalar, gate) = SCALAR_NAMES.iter().find(|row| row.0 == word)?;
            return Some((Type::scalar(scalar), gate));
        }
        _ => return None,
    };
    let &(_, _, scalar, gate) = SCALAR_NAMES.iter().find(|row| row.1.as_bytes() == prefix)?;
    let has_matrices = matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64);
    (columns == 1 || has_matrices).then_some((Type::matrix(scalar, columns, rows), gate))
}

/// How image type names spell each dimensionality.
pub(crate) const DIM_NAMES: [(&str, Dim); 6] = [
    ("2DRect", Dim::Rect),
    ("2D", Dim::Dim2D),
    ("1D", Dim::Dim1D),
    ("3D", Dim::Dim3D),
    ("Cube", Dim::Cube),
    ("Buffer", Dim::Buffer),
];

/// Reads a name such as `isampler2DMSArray`.
fn image_type(word: &str, vulkan: bool) -> Option<(TypeKind, Gate)> {
    let (texel, mut rest) = match word.as_bytes() {
        [b'i', b'6', b'4', ..] => (Scalar::I64, &word[3..]),
        [b'u', b'6', b'4', ..] => (Scalar::U64, &word[3..]),
        [b'i', b's' | b't' | b'i' | b'a', ..] => (Scalar::I32, &word[1..]),
        [b'u', ..] => (Scalar::U32, &word[1..]),
        [b's' | b't' | b'i' | b'a', ..] => (Scalar::F32, word),
        _ => return None,
    };
    let rest_starts = *rest.as_bytes().first()?;
    let mut take = |part: &str| rest.strip_prefix(part).map(|after| rest = after).is_some();
    let family = match rest_starts {
        b's' if take("sampler") => "sampler",
        b't' if take("texture") => "texture",
        b'i' if take("image") => "image",
        b's' if take("subpassInput") => "subpassInput",
        b'a' if take("attachmentEXT") => "attachmentEXT",
        _ => return None,
    };
    let dim = match family {
        "subpassInput" => Dim::SubpassData,
        "attachmentEXT" => Dim::TileImageDataEXT,
        _ => DIM_NAMES.iter().find(|(name, _)| take(name))?.1,
    };
    let multisampled = matches!(dim, Dim::Dim2D | Dim::SubpassData) && take("MS");
    let arrayed = matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube) && take("Array");
    let can_compare =
        family == "sampler" && texel == Scalar::F32 && !matches!(dim, Dim::Dim3D | Dim::Buffer);
    let shadow = can_compare && !multisampled && take("Shadow");
    let needs_vulkan = matches!(family, "texture" | "subpassInput" | "attachmentEXT");
    if !rest.is_empty() || (texel.bits() == 64 && family != "image") || (needs_vulkan && !vulkan) {
        return None;
    }
    let gate = match dim {
        _ if texel.bits() == 64 => gate!(EXT_shader_image_int64),
        Dim::TileImageDataEXT => gate!(EXT_shader_tile_image),
        Dim::Dim1D | Dim::Rect => Gate::DESKTOP,
        Dim::Buffer => gate!(0, 320, EXT_texture_buffer),
        Dim::Cube if arrayed => {
            gate!(
                400,
                320,
                ARB_texture_cube_map_array | ARB_gpu_shader5 | EXT_texture_cube_map_array
            )
        }
        _ if multisampled && family == "image" => Gate::DESKTOP,
        _ if multisampled && arrayed => gate!(0, 320, OES_texture_storage_multisample_2d_array),
        _ => Gate::OPEN,
    };
    let image = Image {
        texel,
        dim,
        shadow,
        arrayed,
        multisampled,
        storage: !matches!(family, "sampler" | "texture"),
    };
    // Vulkan binds a `samplerBuffer` with no sampler, and SPIR-V 1.6 has no type for one with a
    // sampler.
    let combined = family == "sampler" && !(vulkan && dim == Dim::Buffer);
    Some((
        if combined {
            TypeKind::SampledImage(image)
        } else {
            TypeKind::Image(image)
        },
        gate,
    ))
}
