//! The GLSL that one shader is written in: its version, stage and extensions, and what follows from
//! them.

use std::fmt::Display;

use shaderkiln_front::builder::{Builder, Distance, Language};
use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::Precision;
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::{Loc, Span};
use shaderkiln_ir::{Module, Scalar, Stage, Type};

use crate::extensions::{Enabled, Ext, Gate, Stages};
use crate::options::Options;
use crate::type_names::type_name;
use crate::version::Version;

/// The shader so far, which every check takes as `cx`.
pub(crate) type Context<'a> = Builder<Glsl<'a>>;

pub(crate) struct Glsl<'a> {
    pub stage: Stage,
    pub version: Version,
    pub options: &'a Options,
    /// Those that are enabled at the place being read.
    pub extensions: Enabled,
    pub precisions: Precisions,
    /// Whether the last type of handle to be read was spelled as a sampler. Vulkan has one type for
    /// `samplerBuffer` and `textureBuffer`.
    pub is_sampler_spelled: bool,
    /// Where each `constant_id` was given.
    pub constant_ids: Map<u32, Loc>,
    /// `#pragma promote_uint32_indices`: a `uint` index becomes a `uint64_t`.
    pub widens_indices: bool,
    /// Whether a layout has put a workgroup's invocations in the groups that derivatives need.
    pub has_derivative_group: bool,
    /// How many calls have begun or ended the critical section.
    pub interlock_calls: u32,
    /// The structs of `GL_NV_shader_texture_footprint`, once it is enabled.
    pub footprints: Vec<Footprint>,
}

/// The types of a footprint in two or three dimensions.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    /// What the shader sees.
    pub declared: Type,
    /// What the instruction gives: whether one level was enough, and then the same members.
    pub result: Type,
}

/// The default precisions in scope (GLSL 4.60, section 4.7.3), outermost first.
pub(crate) struct Precisions(Vec<DefaultPrecision>);

struct DefaultPrecision {
    /// That of the scope which set it.
    depth: usize,
    ty: Type,
    precision: Precision,
}

impl Precisions {
    fn new(stage: Stage, version: Version) -> Precisions {
        let mut precisions = Precisions(Vec::new());
        if version.es && stage == Stage::Fragment {
            // Here `float` has none until the shader gives one.
            precisions.set(0, Type::I32, Precision::Medium);
        } else {
            precisions.set(0, Type::I32, Precision::High);
            precisions.set(0, Type::F32, Precision::High);
        }
        precisions
    }

    pub(crate) fn set(&mut self, depth: usize, ty: Type, precision: Precision) {
        match self
            .0
            .iter_mut()
            .find(|it| it.depth == depth && it.ty == ty)
        {
            Some(earlier) => earlier.precision = precision,
            None => self.0.push(DefaultPrecision {
                depth,
                ty,
                precision,
            }),
        }
    }

    /// Forgets those of the scopes deeper than `depth`, which have closed.
    #[inline]
    pub(crate) fn leave(&mut self, depth: usize) {
        while let [.., last] = self.0.as_slice()
            && last.depth > depth
        {
            self.0.pop();
        }
    }

    /// The innermost default for a type that `wanted` accepts.
    pub(crate) fn find(&self, wanted: &dyn Fn(Type) -> bool) -> Option<Precision> {
        let mut defaults = self.0.as_slice();
        while let [outer @ .., last] = defaults {
            if wanted(last.ty) {
                return Some(last.precision);
            }
            defaults = outer;
        }
        None
    }
}

impl<'a> Glsl<'a> {
    pub(crate) fn new(stage: Stage, version: Version, options: &'a Options) -> Self {
        Glsl {
            stage,
            version,
            options,
            extensions: Enabled::NONE,
            precisions: Precisions::new(stage, version),
            is_sampler_spelled: false,
            constant_ids: Map::default(),
            widens_indices: false,
            has_derivative_group: false,
            interlock_calls: 0,
            footprints: Vec::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn enabled(&self, ext: Ext) -> bool {
        self.extensions.has(ext)
    }

    #[inline]
    pub(crate) fn is_open(&self, gate: &Gate) -> bool {
        gate.is_open(self.version, &self.extensions)
    }

    /// Refuses `what` unless the version or an extension allows it.
    pub(crate) fn require(
        &self,
        gate: &Gate,
        span: impl Into<Span>,
        what: impl Display,
    ) -> Checked<()> {
        if self.is_open(gate) {
            return Ok(());
        }
        let profile = if self.version.es { " ES" } else { "" };
        Err(match gate.advice(self.version) {
            Some(advice) => fault!(span, "{what} is not enabled").help(advice),
            None => fault!(
                span,
                "{what} is not part of GLSL{profile} {}",
                self.version.number
            ),
        })
    }

    /// Refuses `what` outside `stages`.
    pub(crate) fn require_stage(
        &self,
        stages: Stages,
        span: impl Into<Span>,
        what: impl Display,
    ) -> Checked<()> {
        if !stages.has(self.stage) {
            refuse!(
                span,
                "{what} cannot be used in {} shaders",
                self.stage.description()
            );
        }
        Ok(())
    }

    /// Whether a function of this name is where the shader starts.
    pub(crate) fn is_entry_point(&self, name: &str) -> bool {
        name == self.options.entry_point_names()[0]
    }

    /// Whether `attribute`, `varying` and `gl_FragColor` are still part of the language.
    pub(crate) fn has_legacy_interface(&self) -> bool {
        !self.version.es && self.version.number < 420
    }

    /// How many outer dimensions of an ordinary array may take their size from its uses.
    pub(crate) fn implicit_dimensions(&self) -> usize {
        usize::from(!self.version.es)
    }

    /// Desktop OpenGL gives precision qualifiers no meaning (GLSL 4.60, section 4.7.2).
    pub(crate) fn honoured(&self, precision: Precision) -> Precision {
        if self.version.es || self.options.target.is_vulkan() {
            precision
        } else {
            Precision::High
        }
    }

    fn has_explicit_types(&self) -> bool {
        self.is_open(&EXPLICIT_TYPES)
    }

    /// Whether `from` becomes `to` without a constructor (GLSL 4.60, section 4.1.10, and
    /// `GL_EXT_shader_explicit_arithmetic_types`).
    pub(crate) fn converts(&self, from: Scalar, to: Scalar) -> bool {
        use Scalar::*;
        if from == to {
            return true;
        }
        // First whether any GLSL has the conversion: it must keep the value, or at least the bits.
        let widens = match (from.is_integer(), to.is_integer()) {
            _ if from == Bool || to == Bool || from == F8E8M0 => false,
            _ if from == F4E2M1 && matches!(to, F8E4M3 | F8E5M2) => true,
            (true, true) => {
                to.bits() > from.bits() || (to.bits() == from.bits() && to.is_unsigned())
            }
            (true, false) => matches!(to, F16 | F32 | F64) && to.bits() >= from.bits(),
            (false, false) => matches!(to, F16 | BF16 | F32 | F64) && to.bits() > from.bits(),
            (false, true) => false,
        };
        if !widens
            || self.is_storage_only(to)
            || (self.is_storage_only(from) && !self.has_explicit_types())
        {
            return false;
        }
        // Then whether this one has.
        match (from, to) {
            (I32 | U32, F32) if !self.version.es => true,
            _ if self.has_explicit_types() => true,
            _ if self.version.es => self.enabled(Ext::EXT_shader_implicit_conversions),
            (I32, U32) => self.is_open(&gate!(400, 0, ARB_gpu_shader5)),
            (U32, I64) => false,
            _ => true,
        }
    }

    /// The component type in which an operation on these two is done.
    pub(crate) fn common_component(&self, left: Scalar, right: Scalar) -> Option<Scalar> {
        if self.converts(left, right) {
            Some(right)
        } else {
            self.converts(right, left).then_some(left)
        }
    }

    /// Whether the shader may only load, convert and store `scalar`, as
    /// `GL_EXT_shader_16bit_storage` by itself allows.
    #[inline]
    pub(crate) fn is_storage_only(&self, scalar: Scalar) -> bool {
        matches!(scalar.bits(), 8 | 16) && !self.is_open(arithmetic_gate(scalar))
    }
}

impl Language for Glsl<'_> {
    fn type_name(module: &Module, ty: Type) -> String {
        type_name(module, ty)
    }

    /// Only components convert: never the shape, and nothing within an array or a struct.
    fn distance(cx: &mut Builder<Self>, from: Type, to: Type) -> Option<Distance> {
        let source = cx.component(from)?;
        let target = cx.component(to)?;
        let same_shape = !cx.is_cooperative_matrix(from) && cx.with_component(from, target) == to;
        (same_shape && cx.language.converts(source, target)).then(|| distance(source, target))
    }

    /// Core GLSL does not rank an integer's conversion to another integer against its conversion to
    /// a float (section 6.1), so a call that could do either is ambiguous.
    fn is_nearer(&self, first: Distance, second: Distance) -> bool {
        let are_ranked =
            first == 0 || (first < TO_FLOAT) == (second < TO_FLOAT) || self.has_explicit_types();
        first < second && are_ranked
    }

    #[inline(always)]
    fn is_storage_only(&self, scalar: Scalar) -> bool {
        Glsl::is_storage_only(self, scalar)
    }
}

/// The extensions that bring the conversions of C++'s arithmetic types, in both profiles.
const EXPLICIT_TYPES: Gate = gate!(
    EXT_shader_explicit_arithmetic_types_int8
        | EXT_shader_explicit_arithmetic_types_int16
        | EXT_shader_explicit_arithmetic_types_int32
        | EXT_shader_explicit_arithmetic_types_int64
        | EXT_shader_explicit_arithmetic_types_float16
        | EXT_shader_explicit_arithmetic_types_float32
        | EXT_shader_explicit_arithmetic_types_float64
);

/// The least distance from an integer to a float.
const TO_FLOAT: Distance = 10;

/// The distance of a conversion that happens by itself. Nearer types are better, and an integer
/// would rather stay one.
fn distance(from: Scalar, to: Scalar) -> Distance {
    match (from.is_float(), to) {
        _ if from == to => 0,
        (false, Scalar::I32) => 1,
        (false, Scalar::F32) => TO_FLOAT,
        (false, Scalar::F16) => TO_FLOAT + 1,
        (false, Scalar::F64) => TO_FLOAT + 2,
        // Two steps for each doubling of the width from 8 bits, and one for a change of sign.
        _ => 2 * to.bits().ilog2() as u8 - 4 + u8::from(to.is_signed() != from.is_signed()),
    }
}

/// What allows arithmetic on `scalar`, beyond loading, converting and storing it.
pub(crate) fn arithmetic_gate(scalar: Scalar) -> &'static Gate {
    match scalar {
        Scalar::I8 | Scalar::U8 => &gate!(EXT_shader_explicit_arithmetic_types_int8),
        Scalar::I16 | Scalar::U16 => {
            &gate!(EXT_shader_explicit_arithmetic_types_int16 | AMD_gpu_shader_int16)
        }
        Scalar::F16 => {
            &gate!(EXT_shader_explicit_arithmetic_types_float16 | AMD_gpu_shader_half_float)
        }
        _ => &Gate::OPEN,
    }
}
