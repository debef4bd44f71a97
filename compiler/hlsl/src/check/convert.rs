//! Conversions, and how far each is for the sake of overloading.

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::{Alu, Op, Scalar};

use super::{Checker, Form, Typed, Val};
use crate::types::{Base, Numeric, Shape, Ty};

/// What a conversion costs. Each rank outweighs any number of those before it.
pub(super) mod cost {
    pub const LITERAL: u64 = 1;
    pub const SPREAD: u64 = 1 << 10;
    pub const PROMOTION: u64 = 1 << 20;
    pub const CONVERSION: u64 = 1 << 30;
    pub const TRUNCATION: u64 = 1 << 44;
}

fn shape_cost(from: Shape, to: Shape) -> Option<u64> {
    let fits = match (from, to) {
        _ if from == to => return Some(0),
        _ if from.count() == 1 => return Some(cost::SPREAD + u64::from(to.count() > 1)),
        _ if to.count() == 1 => true,
        (Shape::Matrix(a, b), Shape::Matrix(c, d)) => a >= c && b >= d,
        _ if from.count() == to.count() => return Some(cost::SPREAD),
        _ => from.vectors().0 == 1 && to.vectors().0 == 1 && from.count() > to.count(),
    };
    fits.then_some(cost::TRUNCATION)
}

fn base_cost(from: Base, to: Base) -> u64 {
    let is_same_kind = from.is_float() == to.is_float() && from != Base::Bool && to != Base::Bool;
    let is_same_sign = from.scalar().is_signed() == to.scalar().is_signed();
    match () {
        _ if from == to || from.concrete() == to => 0,
        _ if from.is_literal() && is_same_kind => cost::LITERAL + u64::from(to != Base::Uint),
        _ if is_same_kind && is_same_sign && to > from => {
            cost::PROMOTION + (to as u64 - from as u64)
        }
        _ if is_same_kind => {
            cost::CONVERSION + u64::from(from.scalar().bits() != to.scalar().bits())
        }
        _ => 2 * cost::CONVERSION + u64::from(!matches!(to, Base::Float | Base::Int)),
    }
}

impl Checker<'_> {
    /// The vectors that hold a number.
    pub fn rows(&mut self, expr: ExprId, numeric: Numeric) -> Vec<ExprId> {
        match numeric.shape.vectors().0 {
            1 => vec![expr],
            count => (0..count).map(|row| self.cx.extract(expr, row)).collect(),
        }
    }

    pub fn assemble_rows(&mut self, numeric: Numeric, rows: &[ExprId]) -> ExprId {
        if let [only] = rows {
            return *only;
        }
        let ty = self.ir(numeric);
        self.cx.op(Op::Construct, ty, rows)
    }

    /// The scalars of a number, row by row.
    pub fn cells(&mut self, expr: ExprId, numeric: Numeric) -> Vec<ExprId> {
        let rows = self.rows(expr, numeric);
        self.cx.scalars(&rows)
    }

    pub fn assemble_cells(&mut self, numeric: Numeric, cells: &[ExprId]) -> ExprId {
        let size = numeric.shape.vectors().1;
        let row = numeric.with_shape(Shape::of(size));
        let rows: Vec<ExprId> = cells
            .chunks(size as usize)
            .map(|cells| self.assemble_rows(row, cells))
            .collect();
        self.assemble_rows(numeric, &rows)
    }

    /// Builds a `result` from what `work` makes of each row of `operands`, which have its shape.
    pub fn by_rows(
        &mut self,
        result: Numeric,
        operands: &[ExprId],
        mut work: impl FnMut(&mut Self, shaderkiln_ir::Type, &[ExprId]) -> ExprId,
    ) -> Typed {
        let (count, size) = result.shape.vectors();
        let ty = shaderkiln_ir::Type::vector(result.base.scalar(), size);
        let mut work = |this: &mut Self, ty, rows: &[ExprId]| {
            let first = this.cx.tree.exprs.len() as u32;
            let row = work(this, ty, rows);
            // What `work` passes through unchanged keeps its own precision.
            if result.base.is_minimum() && row.0 >= first {
                this.relaxed.push(row);
            }
            row
        };
        if count == 1 {
            return Typed::new(result, work(self, ty, operands));
        }
        let mut rows = Vec::new();
        for row in 0..count {
            let parts: Vec<ExprId> = operands
                .iter()
                .map(|&it| self.cx.extract(it, row))
                .collect();
            rows.push(work(self, ty, &parts));
        }
        Typed::new(result, self.assemble_rows(result, &rows))
    }

    /// `!=` on floats is false for a NaN.
    pub fn ordered_not_equal(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let ty = self.cx.ty(left).with_component(Scalar::Bool);
        let sides = [Alu::FOrdLessThan, Alu::FOrdGreaterThan]
            .map(|alu| self.cx.alu(alu, ty, &[left, right]));
        self.cx.alu(Alu::LogicalOr, ty, &sides)
    }

    /// A scalar or a vector with another component type.
    pub fn convert_components(&mut self, expr: ExprId, to: Scalar) -> ExprId {
        let ty = self.cx.ty(expr);
        if to == Scalar::Bool && ty.component().is_some_and(Scalar::is_float) {
            let zero = self.cx.small_number(ty, 0);
            return self.ordered_not_equal(expr, zero);
        }
        self.cx.convert(expr, to)
    }

    /// Converts between numbers whose shapes allow it.
    pub fn convert_numeric(&mut self, expr: ExprId, from: Numeric, to: Numeric) -> ExprId {
        let scalar = to.base.scalar();
        let (rows, size) = to.shape.vectors();
        if from.shape.count() == 1 {
            let one = self.convert_components(expr, scalar);
            let row = self
                .cx
                .splat(one, shaderkiln_ir::Type::vector(scalar, size));
            return self.assemble_rows(to, &[row; 4][..rows as usize]);
        }
        if from.shape == to.shape && from.base.scalar() == scalar {
            return expr;
        }
        let (from_rows, from_size) = from.shape.vectors();
        let is_column = matches!(to.shape, Shape::Matrix(2.., 1)) && from_rows > 1;
        if from_rows >= rows && from_size >= size && !is_column {
            let mut kept = self.rows(expr, from);
            kept.truncate(rows as usize);
            for row in &mut kept {
                let leading = self.cx.leading(*row, size);
                *row = self.convert_components(leading, scalar);
            }
            return self.assemble_rows(to, &kept);
        }
        let step = if is_column { from_size as usize } else { 1 };
        let cells = self
            .cells(expr, from)
            .into_iter()
            .step_by(step)
            .take(to.shape.count() as usize);
        let cells: Vec<ExprId> = cells
            .map(|cell| self.convert_components(cell, scalar))
            .collect();
        self.assemble_cells(to, &cells)
    }

    /// What it costs to convert without being asked to, if that is allowed.
    pub(super) fn conversion_cost(&self, from: Ty, to: Ty) -> Option<u64> {
        if from == to {
            return Some(0);
        }
        if let (Some(source), Ty::Numeric(target)) = (self.types.as_numeric(from), to) {
            let naming = match from {
                Ty::Enum(id) if self.types.enumerations[id as usize].is_scoped => return None,
                Ty::Pointer(_) => return None,
                Ty::Enum(_) => cost::PROMOTION,
                _ => 0,
            };
            return Some(
                naming
                    + shape_cost(source.shape, target.shape)?
                    + base_cost(source.base, target.base),
            );
        }
        if let (Some((from, length)), Some((to, wanted))) =
            (self.types.as_array(from), self.types.as_array(to))
        {
            let fits = length == wanted && self.types.leaves(from) == self.types.leaves(to);
            return self
                .conversion_cost(from, to)
                .filter(|_| fits)
                .map(|cost| cost + cost::LITERAL);
        }
        // `Texture2D<float4>` and `Texture2D<half4>` hold the same image.
        if let (Some((source, from)), Some((target, to))) = (self.texture(from), self.texture(to)) {
            let is_same = source == target
                && from.shape.count() == to.shape.count()
                && from.base.scalar() == to.base.scalar();
            return is_same.then_some(cost::CONVERSION);
        }
        if let Some(steps) = self.types.derivation(from, to) {
            return Some(cost::CONVERSION + u64::from(steps));
        }
        (self.options.is_2018 && self.have_same_fields(from, to)).then_some(2 * cost::CONVERSION)
    }

    /// Whether two structs differ only in names. Before HLSL 2021, such ones convert.
    fn have_same_fields(&self, first: Ty, second: Ty) -> bool {
        let (Ty::Struct(first), Ty::Struct(second)) = (first, second) else {
            return false;
        };
        let [first, second] = [first, second].map(|it| self.types.fields(it));
        first.len() == second.len() && first.iter().zip(second.iter()).all(|(a, b)| a.ty == b.ty)
    }

    pub(super) fn argument_cost(&self, val: &Val, to: Ty) -> Option<u64> {
        match val.form {
            Form::Heap { .. } => self.types.as_object(to).map(|_| cost::CONVERSION),
            _ => self.conversion_cost(val.ty, to),
        }
    }

    pub(super) fn mismatch(&self, from: Ty, to: Ty) -> Fault {
        fault!(
            self.cx.span,
            "cannot convert `{}` to `{}`",
            self.types.name(from),
            self.types.name(to)
        )
    }

    /// Converts without a cast.
    pub fn convert(&mut self, val: &Val, to: Ty) -> Checked<ExprId> {
        if let Form::Heap {
            of_samplers,
            index: Some(index),
        } = val.form
        {
            let resource = self.heap_element(of_samplers, index, to)?;
            return Ok(self.load(&resource)?.expr);
        }
        if val.ty == to {
            let value = self.load(val)?.expr;
            // A choice between literals now has its type for good.
            self.untyped.remove(&value.0);
            return Ok(value);
        }
        match self.conversion_cost(val.ty, to) {
            None => return Err(self.mismatch(val.ty, to)),
            Some(cost::TRUNCATION..)
                if !self.options.allows_truncation && self.is_first_warning() =>
            {
                let message = format!(
                    "`{}` is cut down to `{}` without a cast",
                    self.types.name(val.ty),
                    self.types.name(to)
                );
                self.cx.messages.warn(self.cx.span, message);
            }
            Some(_) => {}
        }
        self.cast(val, to)
    }

    /// Whether this place has had no warning yet, in another instance of its function.
    fn is_first_warning(&mut self) -> bool {
        self.functions.warned.insert(self.cx.span.first.0)
    }

    pub fn convert_value(&mut self, value: Typed, to: Ty) -> Checked<ExprId> {
        self.convert(&value.into(), to)
    }

    /// `(to)val`.
    pub fn cast(&mut self, val: &Val, to: Ty) -> Checked<ExprId> {
        if val.ty == to && to != Ty::Void || matches!(val.form, Form::Heap { index: Some(_), .. }) {
            return self.convert(val, to);
        }
        if self.types.derivation(val.ty, to).is_some() {
            let base = self.as_base(val.clone(), to)?;
            return Ok(self.load(&base)?.expr);
        }
        let value = self.load(val)?;
        match (self.types.as_numeric(val.ty), self.types.as_numeric(to)) {
            _ if to == Ty::Void => Ok(self.void(&[value.expr]).expr),
            (Some(from), Some(target)) if shape_cost(from.shape, target.shape).is_some() => {
                let value = self.widened(value, target.base)?;
                Ok(self.convert_numeric(value.expr, self.numeric(value.ty)?, target))
            }
            (Some(_), Some(_)) => Err(self.mismatch(val.ty, to)),
            _ if self.texture(to).is_some() && self.conversion_cost(val.ty, to).is_some() => {
                Ok(value.expr)
            }
            _ if val.ty == Ty::Void
                || self.types.kind(to).is_some() && self.types.as_array(to).is_none() =>
            {
                Err(self.mismatch(val.ty, to))
            }
            (Some(from), None) if from.shape.count() == 1 => self.spread(value, to),
            _ if self.types.leaves(val.ty) >= self.types.leaves(to) => {
                self.fill(to, &mut vec![value])
            }
            _ => Err(self.mismatch(val.ty, to)),
        }
    }

    /// Gives a literal the type that it has when nothing else decides.
    pub fn concrete(&mut self, value: Typed) -> Typed {
        match value.ty {
            Ty::Numeric(from) if from.base.is_literal() => {
                let base = match self.cx.constant_integer(value.expr) {
                    Some(number) if i32::try_from(number).is_ok() => Base::Int,
                    Some(number) if u32::try_from(number).is_ok() => Base::Uint,
                    Some(_) => Base::Int64,
                    None => from.base.concrete(),
                };
                Typed::new(
                    from.with_base(base),
                    self.convert_numeric(value.expr, from, from.with_base(base)),
                )
            }
            _ => value,
        }
    }

    /// The type at which numbers meet.
    pub fn common_type(&self, types: impl IntoIterator<Item = Ty>) -> Checked<Numeric> {
        let mut common: Option<Numeric> = None;
        for ty in types {
            let next = self.numeric(ty)?;
            let so_far = common.unwrap_or(next);
            let Some(shape) = so_far.shape.meet(next.shape) else {
                refuse!(
                    self.cx.span,
                    "the shapes of `{so_far}` and `{next}` do not fit together"
                );
            };
            common = Some(Numeric::new(so_far.base.meet(next.base), shape));
        }
        Ok(common.unwrap_or(Numeric::new(Base::Int, Shape::Scalar)))
    }
}
