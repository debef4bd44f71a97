//! Constructors, lists of initialisers and casts between aggregates. All of them *flatten*: they
//! take the scalars of their operands in order, whatever the braces and the types.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::limits;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::Op;

use super::{Checker, Typed, Val};
use crate::syntax::{Expr, ExprKind};
use crate::types::{Shape, Ty};

/// The greatest [weight](crate::types::Types::weight) of a value that is built part by part.
const MOST_WEIGHT: u64 = 1 << 19;

impl<'a> Checker<'a> {
    pub fn require_few_parts(&self, count: u64) -> Checked<()> {
        if count > limits::PARTS.into() || self.cx.tree.exprs.len() > limits::OPERATIONS {
            return Err(fault!(
                self.cx.span,
                "this has more parts than the limit of {}",
                limits::PARTS
            )
            .fatal());
        }
        Ok(())
    }

    /// Refuses a type that is too large to be taken part by part.
    pub fn require_light(&self, ty: Ty) -> Checked<()> {
        if self.types.weight(ty) > MOST_WEIGHT {
            let name = self.types.name(ty);
            return Err(fault!(
                self.cx.span,
                "`{name}` has more parts in all than the limit of {MOST_WEIGHT}"
            )
            .fatal());
        }
        self.require_few_parts(0)
    }

    /// The parts one level down. An object has none.
    pub fn split(&mut self, value: Typed) -> Checked<Option<Vec<Typed>>> {
        let mut parts = Vec::new();
        if let Some((element, length)) = self.types.as_array(value.ty) {
            let length = length.unwrap_or(u32::MAX);
            self.require_few_parts(length.into())?;
            parts.extend(
                (0..length).map(|index| Typed::new(element, self.cx.extract(value.expr, index))),
            );
        } else if let Ty::Struct(id) = value.ty {
            self.require_light(value.ty)?;
            for field in self.types.fields(id).iter() {
                let mut expr = self.cx.extract(value.expr, field.member);
                if let Some(bits) = field.bits {
                    expr = self.read_bits(Typed::new(field.ty, expr), bits, field.ty)?;
                }
                parts.push(Typed::new(field.ty, expr));
            }
        } else if let Some(numeric) = self
            .types
            .as_numeric(value.ty)
            .filter(|it| it.shape != Shape::Scalar)
        {
            parts.extend(
                self.cells(value.expr, numeric)
                    .into_iter()
                    .map(|cell| Typed::new(Ty::scalar(numeric.base), cell)),
            );
        } else {
            return Ok(None);
        }
        Ok(Some(parts))
    }

    /// An array or a struct whose parts `part` makes, in order.
    pub fn aggregate(
        &mut self,
        ty: Ty,
        part: &mut dyn FnMut(&mut Self, Ty) -> Checked<ExprId>,
    ) -> Checked<ExprId> {
        self.require_light(ty)?;
        let mut members: Vec<ExprId> = Vec::new();
        if let Ty::Struct(id) = ty {
            for field in self.types.fields(id).iter() {
                let mut value = part(self, field.ty)?;
                if let Some(bits) = field.bits {
                    let word = if bits.offset > 0 { members.pop() } else { None };
                    let word = word.unwrap_or_else(|| self.cx.scalar(self.cx.ty(value), 0));
                    value = self.write_bits(Typed::new(field.ty, word), bits, value);
                }
                members.push(value);
            }
        } else if let Some((element, Some(length))) = self.types.as_array(ty) {
            self.require_few_parts(length.into())?;
            for _ in 0..length {
                members.push(part(self, element)?);
            }
        } else {
            refuse!(
                self.cx.span,
                "cannot make a value of type `{}`",
                self.types.name(ty)
            );
        }
        let ir = self.ir(ty);
        if members.is_empty() {
            let empty = self.cx.module.zero(ir);
            return Ok(self.cx.constant(empty));
        }
        Ok(self.cx.op(Op::Construct, ir, &members))
    }

    /// A `ty` with `scalar` in every leaf. Objects in it have no value.
    pub(super) fn spread(&mut self, scalar: Typed, ty: Ty) -> Checked<ExprId> {
        let ir = self.ir(ty);
        let constant = match ty {
            Ty::Numeric(_) | Ty::Enum(_) | Ty::Pointer(_) => return self.cast(&scalar.into(), ty),
            Ty::Object(_) => self.cx.module.undef(ir),
            _ if self.cx.constant_bits(scalar.expr) == Some(0) && !self.types.has_objects(ty) => {
                self.cx.module.zero(ir)
            }
            _ => return self.aggregate(ty, &mut |this, part| this.spread(scalar, part)),
        };
        Ok(self.cx.constant(constant))
    }

    /// A `ty` made from the values at the end of `rest`, which holds them last first.
    pub fn fill(&mut self, ty: Ty, rest: &mut Vec<Typed>) -> Checked<ExprId> {
        let wanted = self.types.as_numeric(ty);
        while let Some(&next) = rest.last().filter(|_| self.types.leaves(ty) > 0) {
            let found = self.types.as_numeric(next.ty);
            let is_whole = next.ty == ty
                || matches!((found, wanted), (Some(found), Some(wanted)) if found.shape == wanted.shape);
            if is_whole {
                rest.pop();
                return self.cast(&next.into(), ty);
            }
            let is_leaf =
                matches!(ty, Ty::Object(_)) || wanted.is_some_and(|it| it.shape == Shape::Scalar);
            if !is_leaf && (wanted.is_none() || found.is_some()) {
                break;
            }
            rest.pop();
            match self.split(next)? {
                Some(parts) => rest.extend(parts.into_iter().rev()),
                None => return self.convert_value(next, ty),
            }
        }
        let Some(numeric) = wanted else {
            return self.aggregate(ty, &mut |this, part| this.fill(part, rest));
        };
        if rest.is_empty() {
            refuse!(self.cx.span, "there are too few values for `{numeric}`");
        }
        // A vector takes whole vectors where they fit.
        let (rows, size) = numeric.shape.vectors();
        let mut pieces = Vec::new();
        let mut missing = if rows > 1 { rows * size } else { size };
        while missing > 0 {
            let next = rest.last().and_then(|it| self.types.as_numeric(it.ty));
            let count = match next.map(|it| it.shape) {
                _ if rows > 1 => size,
                Some(Shape::Vector(count)) if u32::from(count) <= missing => count.into(),
                _ => 1,
            };
            pieces.push(self.fill(Ty::vector(numeric.base, count), rest)?);
            missing -= count;
        }
        if rows > 1 || pieces.len() == 1 {
            return Ok(self.assemble_rows(numeric, &pieces));
        }
        let ir = self.ir(ty);
        Ok(self.cx.assemble(ir, &pieces))
    }

    /// A `ty` from exactly the scalars of `values`. An array with no length takes it from them.
    fn flatten(&mut self, mut ty: Ty, mut values: Vec<Typed>) -> Checked<Typed> {
        let given = values
            .iter()
            .fold(0u64, |sum, it| sum.saturating_add(self.types.leaves(it.ty)));
        if let Some((element, None)) = self.types.as_array(ty) {
            let length = given.div_ceil(self.types.leaves(element).max(1)).max(1);
            self.require_few_parts(length)?;
            ty = self.types.array(element, Some(length as u32));
        }
        let wanted = self.types.leaves(ty);
        if given != wanted {
            refuse!(
                self.cx.span,
                "`{}` takes {wanted} values, but there are {given}",
                self.types.name(ty)
            );
        }
        values.reverse();
        Ok(Typed::new(ty, self.fill(ty, &mut values)?))
    }

    /// `ty(arguments)`.
    pub(super) fn construct(&mut self, ty: Ty, arguments: &[Val]) -> Checked<Typed> {
        if let [only] = arguments
            && (self.types.leaves(ty) == 1 || !matches!(ty, Ty::Numeric(_)) || only.ty == ty)
        {
            return Ok(Typed::new(ty, self.cast(only, ty)?));
        }
        if !matches!(ty, Ty::Numeric(_)) {
            refuse!(
                self.cx.span,
                "`{}` has no constructor: use a cast, or a list in braces",
                self.types.name(ty)
            );
        }
        let values = arguments
            .iter()
            .map(|it| self.load(it))
            .collect::<Checked<_>>()?;
        self.flatten(ty, values)
    }

    /// The value that `initializer` gives a `ty`, whose length it may complete.
    pub fn initializer(&mut self, ty: Ty, initializer: &'a Expr) -> Checked<Typed> {
        if let ExprKind::Table(table) = &initializer.kind {
            let list = self
                .tokens
                .list(table, &mut self.cx.symbols, &mut self.cx.messages)?;
            return self.initializer(ty, list);
        }
        if let ExprKind::List(items) = &initializer.kind {
            let mut values = Vec::new();
            self.gather(items, &mut values)?;
            self.cx.span = initializer.span;
            return self.flatten(ty, values);
        }
        let val = self.expression(initializer)?;
        let ty = match (self.types.as_array(ty), self.types.as_array(val.ty)) {
            (Some((element, None)), Some((_, length))) => self.types.array(element, length),
            _ => ty,
        };
        Ok(Typed::new(ty, self.convert(&val, ty)?))
    }

    fn gather(&mut self, items: &'a [Expr], values: &mut Vec<Typed>) -> Checked<()> {
        for item in items {
            match &item.kind {
                ExprKind::List(inner) => self.gather(inner, values)?,
                _ => values.push(self.value(item)?),
            }
        }
        Ok(())
    }
}
