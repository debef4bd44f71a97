//! The intrinsic functions, as rows of tables, and the methods of built-in objects.
//!
//! An intrinsic has no list of overloads. Its arguments meet at one type, as an operator's do.

mod atomic;
mod bits;
mod buffer;
mod constants;
mod maths;
mod matrix;
mod pipeline;
mod ray;
mod sample;
mod texture;
pub(crate) mod vocabulary;
mod vulkan;
mod wave;

use std::ops::RangeInclusive;

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::Alu;

pub(crate) use self::constants::is_unsupported;
use crate::check::{Argument, Checker, Typed, Val};
use crate::syntax::Path;
use crate::types::{Base, Numeric, ObjectKind, Ty};

pub(crate) struct Call<'c> {
    pub name: &'c str,
    pub arguments: &'c [Val],
    /// The arguments in angle brackets.
    pub given: &'c [Argument],
}

type Build = fn(&mut Checker, &Call) -> Checked<Typed>;

enum Action {
    /// One operation on each component, of floats.
    Float(Alu),
    /// The same, for floats, signed integers or unsigned ones.
    ByKind([Alu; 3]),
    Custom(Build),
}

pub(crate) struct Intrinsic {
    /// With `vk::`, if it is in that namespace.
    pub name: &'static str,
    arguments: RangeInclusive<usize>,
    action: Action,
}

const fn float(name: &'static str, alu: Alu) -> Intrinsic {
    Intrinsic {
        name,
        arguments: alu.arity()..=alu.arity(),
        action: Action::Float(alu),
    }
}

const fn by_kind(name: &'static str, alus: [Alu; 3]) -> Intrinsic {
    Intrinsic {
        name,
        arguments: alus[0].arity()..=alus[0].arity(),
        action: Action::ByKind(alus),
    }
}

const fn custom(name: &'static str, count: usize, build: Build) -> Intrinsic {
    ranged(name, count..=count, build)
}

const fn ranged(name: &'static str, arguments: RangeInclusive<usize>, build: Build) -> Intrinsic {
    Intrinsic {
        name,
        arguments,
        action: Action::Custom(build),
    }
}

fn all() -> impl Iterator<Item = &'static Intrinsic> {
    [
        maths::TABLE,
        matrix::TABLE,
        bits::TABLE,
        pipeline::TABLE,
        atomic::TABLE,
        wave::TABLE,
        ray::TABLE,
        vulkan::TABLE,
    ]
    .into_iter()
    .flatten()
}

pub(crate) fn names<'n>() -> impl Iterator<Item = &'n str> {
    all().map(|it| it.name)
}

/// The kinds of component that an intrinsic works on.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Any,
    /// Any but `bool`.
    Number,
    Float,
    Integer,
}

impl Checker<'_> {
    pub fn intrinsic(&mut self, path: &Path) -> Option<&'static Intrinsic> {
        let symbol = path.last.name.symbol;
        let text = self.cx.symbols.text(symbol);
        if path.qualifiers.is_empty() {
            return *self
                .intrinsics
                .entry(symbol)
                .or_insert_with(|| all().find(|it| it.name == text));
        }
        vulkan::TABLE
            .iter()
            .find(|it| it.name.strip_prefix("vk::") == Some(text) && self.is_in_vk(path))
    }

    pub fn call_intrinsic(&mut self, intrinsic: &Intrinsic, call: &Call) -> Checked<Typed> {
        self.require_count(call, intrinsic.arguments.clone())?;
        let (class, alus) = match intrinsic.action {
            Action::Custom(build) => return build(self, call),
            Action::Float(alu) => (Class::Float, [alu; 3]),
            Action::ByKind(alus) => (Class::Number, alus),
        };
        let (ty, operands) = self.unify_literals(call.arguments, class)?;
        Ok(self.each(alus[kind(ty)], ty, &operands))
    }

    pub fn call_builtin_method(&mut self, object: &Val, call: &Call) -> Checked<Typed> {
        match self.types.kind(object.ty) {
            Some(ObjectKind::Texture(_)) => self.texture_method(object, call),
            Some(ObjectKind::Buffer { kind, .. }) => self.buffer_method(object, kind, call),
            Some(ObjectKind::RayQuery) => self.query_method(object, call),
            Some(ObjectKind::Stream(_)) => self.stream_method(object, call),
            _ => Err(self.no_method(object.ty, call)),
        }
    }

    fn no_method(&self, ty: Ty, call: &Call) -> Fault {
        match is_unsupported(call.name) {
            true => fault!(self.cx.span, "`{}` is not supported", call.name),
            false => fault!(
                self.cx.span,
                "`{}` has no method `{}`",
                self.types.name(ty),
                call.name
            ),
        }
    }

    fn unsuitable(&self, call: &Call) -> Fault {
        let types: Vec<String> = call
            .arguments
            .iter()
            .map(|it| self.types.name(it.ty))
            .collect();
        fault!(
            self.cx.span,
            "`{}` cannot take ({})",
            call.name,
            types.join(", ")
        )
    }

    fn require_count(&self, call: &Call, counts: RangeInclusive<usize>) -> Checked<()> {
        if counts.contains(&call.arguments.len()) {
            Ok(())
        } else {
            Err(self.unsuitable(call))
        }
    }

    /// Converts `arguments` to the type at which they meet.
    fn unify(&mut self, arguments: &[Val], class: Class) -> Checked<(Numeric, Vec<ExprId>)> {
        let mut ty = self.common_type(arguments.iter().map(|it| it.ty))?;
        ty.base = match (class, ty.base.concrete()) {
            (Class::Float, base) if !base.is_float() => Base::Float,
            (Class::Integer, base) if base.is_float() => Base::Uint,
            (Class::Number | Class::Integer, Base::Bool) => Base::Int,
            (_, base) => base,
        };
        Ok((
            ty,
            arguments
                .iter()
                .map(|it| self.convert(it, ty.into()))
                .collect::<Checked<_>>()?,
        ))
    }

    /// The same for an operation that folds, whose literals stay literals.
    fn unify_literals(
        &mut self,
        arguments: &[Val],
        class: Class,
    ) -> Checked<(Numeric, Vec<ExprId>)> {
        if class != Class::Number || !arguments.iter().all(|it| it.ty.is_literal()) {
            return self.unify(arguments, class);
        }
        let ty = self.common_type(arguments.iter().map(|it| it.ty))?;
        Ok((ty, self.convert_all(arguments, &[ty.into(); 3])?))
    }

    /// Converts each of `arguments` to its type.
    fn convert_all(&mut self, arguments: &[Val], types: &[Ty]) -> Checked<Vec<ExprId>> {
        arguments
            .iter()
            .zip(types)
            .map(|(argument, &ty)| self.convert(argument, ty))
            .collect()
    }

    /// Stores `value` in an `out` argument.
    fn write_back(&mut self, place: &Val, value: Typed) -> Checked<ExprId> {
        let converted = self.convert_value(value, place.ty)?;
        self.store(place, converted)
    }
}

/// 0 for floats, 1 for signed integers and 2 for the rest.
fn kind(ty: Numeric) -> usize {
    match ty.base.scalar() {
        scalar if scalar.is_float() => 0,
        scalar if scalar.is_signed() => 1,
        _ => 2,
    }
}
