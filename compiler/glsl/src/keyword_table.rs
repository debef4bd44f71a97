//! The kinds of keyword, and those that are always spelled one way.
//! [`keyword`](crate::keywords::keyword) reads the families, such as the names of vectors and
//! images.

use shaderkiln_front::tree::{Marks, Precision};
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{Scalar, Traits, Type, TypeKind};

use crate::extensions::{Gate, NEVER};

/// A word that is not a name.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Keyword {
    Qualifier(QualifierWord),
    Type(TypeWord),
    Struct,
    Precision,
    If,
    Else,
    Switch,
    Case,
    Default,
    For,
    While,
    Do,
    Break,
    Continue,
    Return,
    Discard,
    Demote,
    /// A statement that ends the invocation with this instruction.
    Stop(Opcode),
    True,
    False,
    SpirvExecutionMode {
        ids: bool,
    },
    Reserved,
}

/// A word that starts a qualifier.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum QualifierWord {
    Const,
    In,
    Out,
    InOut,
    Attribute,
    Varying,
    Storage(StorageClass),
    Heap(Heap),
    Smooth,
    ExplicitInterpolation,
    PerView,
    PerTask,
    Trait(Traits),
    Mark(Marks),
    Precision(Precision),
    Layout,
    SpirvDecorate,
    SpirvStorageClass,
    SpirvInstruction,
    SpirvByReference,
    SpirvLiteral,
}

/// One of a device's two heaps of descriptors.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Heap {
    Resources,
    Samplers,
}

/// A word that names, or starts to name, a built-in type.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum TypeWord {
    Plain(Type),
    Handle(TypeKind),
    /// A type of the long tail that takes no parameters.
    Opaque(Opcode),
    /// One whose parameters follow in angle brackets.
    Template(Template),
    Spirv,
}

/// A type that takes parameters.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Template {
    Vector,
    CooperativeVector,
    Matrix,
    /// Its first parameter is the width of this kind of component.
    MatrixNv(Scalar),
    TensorLayout,
    TensorView,
    /// Arm's, which is a descriptor.
    Tensor,
}

/// Words with one meaning, which they have where the gate is open.
pub(crate) struct Row {
    pub words: &'static [&'static str],
    pub keyword: Keyword,
    pub gate: Gate,
}

/// `"word" "other" => Variant, gate;` for each row. The variants are those of `$kind`, and `$wrap`
/// makes a [`Keyword`] of one.
macro_rules! rows {
    ($kind:ident in $wrap:path: $($($word:literal)+ => $variant:ident $(($($fields:tt)*))? $({$($named:tt)*})?, $gate:expr;)+) => {
        &[$(Row {
            words: &[$($word),+],
            keyword: $wrap($kind::$variant $(($($fields)*))? $({$($named)*})?),
            gate: $gate,
        }),+]
    };
}

const OPEN: Gate = Gate::OPEN;
const MEMORY: Gate = gate!(
    420,
    0,
    ARB_shader_image_load_store | ARB_shader_storage_buffer_object
);
const SCOPED: Gate = gate!(KHR_memory_scope_semantics);
const RAY_TRACING: Gate = gate!(EXT_ray_tracing | EXT_ray_query);
const INTRINSICS: Gate = gate!(EXT_spirv_intrinsics);

pub(crate) const TABLES: [&[Row]; 3] = [STATEMENTS, QUALIFIERS, TYPES];

const STATEMENTS: &[Row] = rows! { Keyword in std::convert::identity:
    "struct" => Struct, OPEN;
    "precision" => Precision, OPEN;
    "if" => If, OPEN;
    "else" => Else, OPEN;
    "switch" => Switch, OPEN;
    "case" => Case, OPEN;
    "default" => Default, OPEN;
    "for" => For, OPEN;
    "while" => While, OPEN;
    "do" => Do, OPEN;
    "break" => Break, OPEN;
    "continue" => Continue, OPEN;
    "return" => Return, OPEN;
    "discard" => Discard, OPEN;
    "true" => True, OPEN;
    "false" => False, OPEN;
    "demote" => Demote, gate!(EXT_demote_to_helper_invocation);
    "terminateInvocation" => Stop(Opcode::TerminateInvocation), gate!(EXT_terminate_invocation);
    "ignoreIntersectionEXT" => Stop(Opcode::IgnoreIntersectionKHR), gate!(EXT_ray_tracing);
    "terminateRayEXT" => Stop(Opcode::TerminateRayKHR), gate!(EXT_ray_tracing);
    "spirv_execution_mode" => SpirvExecutionMode { ids: false }, gate!(EXT_spirv_intrinsics);
    "spirv_execution_mode_id" => SpirvExecutionMode { ids: true }, gate!(EXT_spirv_intrinsics);
    "asm" "class" "union" "enum" "typedef" "template" "this" "goto" "inline" "noinline" "public"
    "static" "extern" "external" "interface" "long" "short" "half" "fixed" "unsigned" "superp"
    "input" "output" "hvec2" "hvec3" "hvec4" "fvec2" "fvec3" "fvec4" "filter" "sizeof" "cast"
    "namespace" "using" "sampler3DRect" "common" "partition" "active" => Reserved, OPEN;
    "resource" => Reserved, gate!(420, 0);
    "subroutine" => Reserved, gate!(400, 0);
};

const QUALIFIERS: &[Row] = rows! { QualifierWord in Keyword::Qualifier:
    "const" => Const, OPEN;
    "in" => In, OPEN;
    "out" => Out, OPEN;
    "inout" => InOut, OPEN;
    "attribute" => Attribute, OPEN;
    "varying" => Varying, OPEN;
    "uniform" => Storage(StorageClass::Uniform), OPEN;
    "layout" => Layout, OPEN;
    "buffer" => Storage(StorageClass::StorageBuffer),
        gate!(430, 0, ARB_shader_storage_buffer_object);
    "shared" => Storage(StorageClass::Workgroup), OPEN;
    "smooth" => Smooth, OPEN;
    "flat" => Trait(Traits::FLAT), OPEN;
    "noperspective" => Trait(Traits::NO_PERSPECTIVE),
        gate!(0, NEVER, NV_shader_noperspective_interpolation);
    "centroid" => Trait(Traits::CENTROID), OPEN;
    "sample" => Trait(Traits::SAMPLE),
        gate!(400, 320, ARB_gpu_shader5 | OES_shader_multisample_interpolation);
    "patch" => Trait(Traits::PATCH),
        gate!(400, 320, ARB_tessellation_shader | EXT_tessellation_shader);
    "invariant" => Trait(Traits::INVARIANT), OPEN;
    "precise" => Trait(Traits::PRECISE), gate!(400, 320, ARB_gpu_shader5 | EXT_gpu_shader5);
    "highp" => Precision(Precision::High), OPEN;
    "mediump" "lowp" => Precision(Precision::Medium), OPEN;
    "readonly" => Mark(Marks::READONLY), MEMORY;
    "writeonly" => Mark(Marks::WRITEONLY), MEMORY;
    "coherent" => Mark(Marks::COHERENT), MEMORY;
    "restrict" => Mark(Marks::RESTRICT), MEMORY;
    "volatile" => Mark(Marks::VOLATILE), OPEN;
    "devicecoherent" => Mark(Marks::DEVICE_COHERENT), SCOPED;
    "queuefamilycoherent" => Mark(Marks::QUEUE_COHERENT), SCOPED;
    "workgroupcoherent" => Mark(Marks::WORKGROUP_COHERENT), SCOPED;
    "subgroupcoherent" => Mark(Marks::SUBGROUP_COHERENT), SCOPED;
    "shadercallcoherent" => Mark(Marks::CALL_COHERENT), RAY_TRACING;
    "nonprivate" => Mark(Marks::NON_PRIVATE), SCOPED;
    "nontemporal" => Mark(Marks::NONTEMPORAL), gate!(EXT_nontemporal_keyword);
    "nonuniformEXT" => Mark(Marks::NON_UNIFORM), gate!(EXT_nonuniform_qualifier);
    "perprimitiveEXT" => Trait(Traits::PER_PRIMITIVE), gate!(EXT_mesh_shader);
    "perprimitiveNV" => Trait(Traits::PER_PRIMITIVE), gate!(NV_mesh_shader);
    "perviewNV" => PerView, gate!(NV_mesh_shader);
    "taskNV" => PerTask, gate!(NV_mesh_shader);
    "pervertexEXT" => Trait(Traits::PER_VERTEX), gate!(EXT_fragment_shader_barycentric);
    "pervertexNV" => Trait(Traits::PER_VERTEX), gate!(NV_fragment_shader_barycentric);
    "__explicitInterpAMD" => ExplicitInterpolation, gate!(AMD_shader_explicit_vertex_parameter);
    "taskPayloadSharedEXT" => Storage(StorageClass::TaskPayloadWorkgroupEXT),
        gate!(EXT_mesh_shader);
    "rayPayloadEXT" => Storage(StorageClass::RayPayloadKHR), RAY_TRACING;
    "rayPayloadInEXT" => Storage(StorageClass::IncomingRayPayloadKHR), RAY_TRACING;
    "hitAttributeEXT" => Storage(StorageClass::HitAttributeKHR), RAY_TRACING;
    "callableDataEXT" => Storage(StorageClass::CallableDataKHR), RAY_TRACING;
    "callableDataInEXT" => Storage(StorageClass::IncomingCallableDataKHR), RAY_TRACING;
    "rayPayloadNV" => Storage(StorageClass::RayPayloadKHR), gate!(NV_ray_tracing);
    "rayPayloadInNV" => Storage(StorageClass::IncomingRayPayloadKHR), gate!(NV_ray_tracing);
    "hitAttributeNV" => Storage(StorageClass::HitAttributeKHR), gate!(NV_ray_tracing);
    "callableDataNV" => Storage(StorageClass::CallableDataKHR), gate!(NV_ray_tracing);
    "callableDataInNV" => Storage(StorageClass::IncomingCallableDataKHR), gate!(NV_ray_tracing);
    "hitObjectAttributeNV" => Storage(StorageClass::HitObjectAttributeNV),
        gate!(NV_shader_invocation_reorder);
    "hitObjectAttributeEXT" => Storage(StorageClass::HitObjectAttributeEXT),
        gate!(EXT_shader_invocation_reorder);
    "resourceheap" => Heap(Heap::Resources), gate!(EXT_structured_descriptor_heap);
    "samplerheap" => Heap(Heap::Samplers), gate!(EXT_structured_descriptor_heap);
    "tileImageEXT" => Storage(StorageClass::TileImageEXT), gate!(EXT_shader_tile_image);
    "spirv_decorate" "spirv_decorate_id" "spirv_decorate_string" => SpirvDecorate, INTRINSICS;
    "spirv_storage_class" => SpirvStorageClass, INTRINSICS;
    "spirv_instruction" => SpirvInstruction, INTRINSICS;
    "spirv_by_reference" => SpirvByReference, INTRINSICS;
    "spirv_literal" => SpirvLiteral, INTRINSICS;
};

const TYPES: &[Row] = rows! { TypeWord in Keyword::Type:
    "void" => Plain(Type::VOID), OPEN;
    "accelerationStructureEXT" => Opaque(Opcode::TypeAccelerationStructureKHR),
        gate!(EXT_ray_tracing | EXT_ray_query);
    "rayQueryEXT" => Opaque(Opcode::TypeRayQueryKHR), gate!(EXT_ray_query);
    "coopmat" => Template(Template::Matrix), gate!(KHR_cooperative_matrix);
    "accelerationStructureNV" => Opaque(Opcode::TypeAccelerationStructureKHR),
        gate!(NV_ray_tracing);
    "hitObjectNV" => Opaque(Opcode::TypeHitObjectNV), gate!(NV_shader_invocation_reorder);
    "hitObjectEXT" => Opaque(Opcode::TypeHitObjectEXT), gate!(EXT_shader_invocation_reorder);
    "fcoopmatNV" => Template(Template::MatrixNv(Scalar::F32)), gate!(NV_cooperative_matrix);
    "icoopmatNV" => Template(Template::MatrixNv(Scalar::I32)), gate!(NV_integer_cooperative_matrix);
    "ucoopmatNV" => Template(Template::MatrixNv(Scalar::U32)), gate!(NV_integer_cooperative_matrix);
    "coopvecNV" => Template(Template::CooperativeVector), gate!(NV_cooperative_vector);
    "tensorLayoutNV" => Template(Template::TensorLayout), gate!(NV_cooperative_matrix2);
    "tensorViewNV" => Template(Template::TensorView), gate!(NV_cooperative_matrix2);
    "tensorARM" => Template(Template::Tensor), gate!(ARM_tensors);
    "vector" => Template(Template::Vector), gate!(EXT_long_vector);
    "spirv_type" => Spirv, gate!(EXT_spirv_intrinsics);
};
