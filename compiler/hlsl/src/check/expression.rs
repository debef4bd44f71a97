//! Walks an expression.

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{self, DeclId, ExprId};
use shaderkiln_ir::Type;
use shaderkiln_ir::source::Span;

use super::{Access, Binding, Checker, Form, Typed, Val};
use crate::number::Number;
use crate::syntax::{Expr, ExprKind, Path, TemplateArgument, Unary};
use crate::types::{Base, Ty};

/// How many expressions may be open at once. The parser cannot bound that: checking one may read a
/// signature or a template, which has more.
const DEPTH: u32 = 2048;

fn misplaced_string(span: Span) -> Fault {
    fault!(
        span,
        "a string can only be the format of `printf`, or in an attribute"
    )
}

impl<'a> Checker<'a> {
    pub fn value(&mut self, expr: &'a Expr) -> Checked<Typed> {
        let val = self.expression(expr)?;
        self.load(&val)
    }

    pub fn condition(&mut self, expr: &'a Expr) -> Checked<ExprId> {
        let value = self.value(expr)?;
        let numeric = self.numeric(value.ty)?;
        if numeric.shape.count() > 1 {
            refuse!(
                expr.span,
                "a condition must be a scalar, not `{numeric}`: use `any` or `all`"
            );
        }
        self.cast(&value.into(), Ty::BOOL)
    }

    /// The value of an integer constant, which is `what`.
    pub fn integer(&mut self, expr: &'a Expr, what: &str) -> Checked<i64> {
        let value = self.value(expr)?;
        let number = self.cast(&value.into(), Ty::scalar(Base::Int64))?;
        self.cx
            .constant_integer(number)
            .ok_or_else(|| self.cx.not_constant(value.expr, what))
    }

    pub fn unsigned(&mut self, expr: &'a Expr, what: &str) -> Checked<u32> {
        let number = self.integer(expr, what)?;
        u32::try_from(number).map_err(|_| fault!(expr.span, "{what} cannot be {number}"))
    }

    /// Afterwards, new nodes have the span of `expr`.
    pub fn expression(&mut self, expr: &'a Expr) -> Checked<Val> {
        if self.open_expressions >= DEPTH {
            return Err(fault!(
                expr.span,
                "this depends on itself, or nests deeper than the limit of {DEPTH}"
            )
            .fatal());
        }
        self.open_expressions += 1;
        let val = self.unguarded_expression(expr);
        self.open_expressions -= 1;
        val
    }

    fn unguarded_expression(&mut self, expr: &'a Expr) -> Checked<Val> {
        self.cx.span = expr.span;
        let val = match &expr.kind {
            ExprKind::Number(number) => self.literal(*number).into(),
            ExprKind::Bool(value) => {
                Typed::new(Ty::BOOL, self.cx.scalar(Type::BOOL, (*value).into())).into()
            }
            ExprKind::This => self.this()?,
            ExprKind::Path(path) => self.path(path)?,
            ExprKind::Call(callee, arguments) => self.call(callee, arguments)?,
            ExprKind::Member(whole, path) => {
                let mut whole = self.expression(whole)?;
                self.cx.span = expr.span;
                if let Some(space) = self.qualifier(path)? {
                    whole = self.as_owner_of(whole, space)?;
                }
                self.member(whole, path.last.name)?
            }
            ExprKind::Index(whole, index) => {
                let whole = self.expression(whole)?;
                let index = self.expression(index)?;
                self.cx.span = expr.span;
                match whole.ty {
                    Ty::Struct(_) => self.overloaded("[]", whole, vec![index])?,
                    _ => self.index(whole, &index)?,
                }
            }
            ExprKind::Cast(target, operand) => {
                let ty = self.type_with_dimensions(&target.0, &target.1)?.ty;
                if let ExprKind::List(_) = operand.kind {
                    return Ok(self.initializer(ty, operand)?.into());
                }
                let operand = self.expression(operand)?;
                self.cx.span = expr.span;
                self.cast_place(operand, ty)?
            }
            ExprKind::SizeOf(operand) => self.size_of(operand)?.into(),
            ExprKind::Unary(operator, operand) => {
                let operand = self.expression(operand)?;
                self.cx.span = expr.span;
                if let Ty::Struct(_) = operand.ty {
                    let spelling = match operator {
                        Unary::Plus => "+",
                        Unary::Minus => "-",
                        Unary::Not => "!",
                        Unary::Complement => "~",
                    };
                    return self.overloaded(spelling, operand, Vec::new());
                }
                let operand = self.load(&operand)?;
                self.unary(*operator, operand)?.into()
            }
            ExprKind::Step {
                operator,
                is_prefix,
                place,
            } => {
                let mut steps = Vec::new();
                let place = self.target(place, &mut steps)?;
                self.cx.span = expr.span;
                steps.push(self.step(*operator, *is_prefix, &place)?.expr);
                Typed::new(place.ty, self.cx.sequence(&steps)).into()
            }
            ExprKind::Binary(operator, sides) => self.binary_expression(*operator, sides)?,
            ExprKind::Assign(operator, sides) => {
                let mut steps = Vec::new();
                let place = self.assignment(*operator, sides, &mut steps)?;
                Typed::new(place.ty, self.cx.sequence(&steps)).into()
            }
            ExprKind::Conditional(parts) => self.conditional(parts)?.into(),
            ExprKind::Comma(sides) => {
                let [left, right] = [self.value(&sides[0])?, self.value(&sides[1])?];
                let right = self.concrete(right);
                Typed::new(right.ty, self.cx.sequence(&[left.expr, right.expr])).into()
            }
            ExprKind::String(_) => return Err(misplaced_string(expr.span)),
            ExprKind::List(_) | ExprKind::Table(_) => {
                refuse!(expr.span, "a list in braces can only initialise a variable")
            }
        };
        self.cx.span = expr.span;
        Ok(val)
    }

    fn path(&mut self, path: &'a Path) -> Checked<Val> {
        let found = self.lookup(path)?.last().copied();
        self.scopes.refer(path.last.name, found);
        if let (None, Some((name, ty))) = (found, self.body.initialising)
            && name.symbol == path.last.name.symbol
        {
            // It has no value yet, so any variable stands for it.
            let ir = self.ir(ty);
            return Ok(Val::place(ty, self.cx.temporary(ir), Access::Local));
        }
        match found {
            Some(id) => {
                let id = self.instantiate_variable(id, &path.last)?;
                self.named(id, path.last.name)
            }
            None => self
                .builtin_value(path)
                .ok_or_else(|| self.unknown(path, "name")),
        }
    }

    /// What the declaration `id` stands for in an expression.
    pub(super) fn named(&mut self, id: DeclId, name: Name) -> Checked<Val> {
        self.evaluate_table(id)?;
        Ok(match *self.names.binding(id) {
            Binding::Failed => return Err(Fault::reported()),
            Binding::Undefined => {
                refuse!(
                    name.loc,
                    "`{}` is declared but never defined",
                    self.cx.text(name.symbol)
                )
            }
            Binding::String(_) => return Err(misplaced_string(name.loc.into())),
            Binding::Spread {
                variable,
                member,
                stored,
                ty,
            } => {
                let whole = self.cx.use_variable(variable);
                let place = member.map_or(whole, |index| self.cx.part(whole, index));
                Typed::new(ty, self.fill(ty, &mut vec![Typed::new(stored, place)])?).into()
            }
            Binding::Variable(variable, ty, access) => {
                Val::place(ty, self.cx.use_variable(variable), access)
            }
            Binding::Constant(value, ty) => Typed::new(ty, self.cx.constant(value)).into(),
            Binding::Uniform(block, index, ty) => {
                let block = self.cx.use_variable(block);
                Val::place(ty, self.cx.part(block, index), Access::Uniform)
            }
            Binding::Fixed(ref val) => val.clone(),
            Binding::Field(record, index) => {
                let this = self.this()?;
                self.field(this, record, index)?
            }
            _ => refuse!(name.loc, "`{}` is not a value", self.cx.text(name.symbol)),
        })
    }

    /// A cast that only drops parts leaves a place.
    fn cast_place(&mut self, operand: Val, ty: Ty) -> Checked<Val> {
        match (operand.ty, ty, &operand.form) {
            (from, ..) if self.types.derivation(from, ty).is_some() => self.as_base(operand, ty),
            (from, _, Form::Place(..) | Form::Buffer { .. }) if from == ty => Ok(operand),
            (Ty::Numeric(from), Ty::Numeric(to), Form::Place(..))
                if from.base == to.base
                    && from.shape.vectors().0 == 1
                    && to.shape.vectors().0 == 1
                    && to.shape.count() < from.shape.count() =>
            {
                Ok(Val {
                    ty,
                    form: Form::Lanes(Box::new(operand), (0..to.shape.count() as u8).collect()),
                })
            }
            _ => Ok(Typed::new(ty, self.cast(&operand, ty)?).into()),
        }
    }

    fn size_of(&mut self, operand: &'a TemplateArgument) -> Checked<Typed> {
        let ty = match operand {
            TemplateArgument::Type(ty, dimensions) => self.type_with_dimensions(ty, dimensions)?.ty,
            TemplateArgument::Value(expr) => {
                let value = self.unevaluated(true, |this| this.value(expr))?;
                self.concrete(value).ty
            }
        };
        self.require_complete(ty)?;
        if self.types.has_objects(ty) {
            refuse!(self.cx.span, "`{}` has no size", self.types.name(ty));
        }
        let size = self.layouts.size_of(&self.types, ty).size;
        Ok(Typed::new(Ty::UINT, self.cx.unsigned(size as u32)))
    }

    /// Runs `work`, on code that never runs if `is_dead`.
    pub(super) fn unevaluated<R>(&mut self, is_dead: bool, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.cx.position.is_dead;
        self.cx.position.is_dead |= is_dead;
        let result = work(self);
        self.cx.position.is_dead = outer;
        result
    }

    fn step(&mut self, operator: Binary, is_prefix: bool, place: &Val) -> Checked<Typed> {
        let old = self.load(place)?;
        if self.numeric(old.ty)?.base == Base::Bool {
            refuse!(self.cx.span, "a `bool` cannot be counted up or down");
        }
        let one = self.literal(Number::Integer {
            value: 1,
            is_unsigned: false,
            longs: 0,
        });
        let new = self.binary(operator, old, one)?;
        let new = self.convert_value(new, place.ty)?;
        let store = self.store(place, new)?;
        let result = if is_prefix {
            self.stored_value(place, new)?
        } else {
            old.expr
        };
        Ok(Typed::new(
            place.ty,
            self.cx.sequence(&[old.expr, store, result]),
        ))
    }

    /// What `place` holds once `value` is stored in it. A bit-field cuts that down.
    fn stored_value(&mut self, place: &Val, value: ExprId) -> Checked<ExprId> {
        if !matches!(place.form, Form::Bits(..)) {
            return Ok(value);
        }
        let stored = self.refreshed(place);
        Ok(self.load(&stored)?.expr)
    }

    /// What is to be written. As in C++, that may be what an assignment or `++x` has just written,
    /// and `steps` then gains those.
    fn target(&mut self, expr: &'a Expr, steps: &mut Vec<ExprId>) -> Checked<Val> {
        let place = match &expr.kind {
            ExprKind::Assign(operator, sides) => self.assignment(*operator, sides, steps)?,
            ExprKind::Step {
                operator,
                is_prefix: true,
                place,
            } => {
                let place = self.target(place, steps)?;
                steps.push(self.step(*operator, true, &place)?.expr);
                place
            }
            _ => return self.expression(expr),
        };
        Ok(self.refreshed(&place))
    }

    /// An argument, which may be for a parameter that is written.
    pub(super) fn argument(&mut self, expr: &'a Expr) -> Checked<Val> {
        if !matches!(
            expr.kind,
            ExprKind::Step {
                is_prefix: true,
                ..
            }
        ) {
            return self.expression(expr);
        }
        let mut steps = Vec::new();
        let place = self.target(expr, &mut steps)?;
        Ok(Val {
            ty: place.ty,
            form: Form::After(self.cx.sequence(&steps), Box::new(place)),
        })
    }

    /// Adds its work to `steps`, of which the last is its value, and gives the place.
    fn assignment(
        &mut self,
        operator: Option<Binary>,
        sides: &'a [Expr; 2],
        steps: &mut Vec<ExprId>,
    ) -> Checked<Val> {
        let span = self.cx.span;
        let place = self.target(&sides[0], steps)?;
        let right = self.expression(&sides[1])?;
        self.cx.span = span;
        // The right side comes first, as in C++17.
        let value = match operator {
            // DXC lets an integer be assigned to an enumeration, though not initialise one.
            None if matches!((place.ty, right.ty), (Ty::Enum(_), Ty::INT | Ty::UINT)) => {
                self.cast(&right, place.ty)?
            }
            None => self.convert(&right, place.ty)?,
            Some(operator) => {
                let [left, right] = [self.load(&place)?, self.load(&right)?];
                steps.push(right.expr);
                let result = self.binary(operator, left, right)?;
                self.convert_value(result, place.ty)?
            }
        };
        steps.extend([value, self.store(&place, value)?]);
        steps.push(self.stored_value(&place, value)?);
        Ok(place)
    }

    fn binary_expression(&mut self, operator: Binary, sides: &'a [Expr; 2]) -> Checked<Val> {
        let span = self.cx.span;
        let left = self.expression(&sides[0])?;
        if let Ty::Struct(_) = left.ty {
            let right = self.expression(&sides[1])?;
            self.cx.span = span;
            return self.overloaded(operator.spelling(), left, vec![right]);
        }
        let left = self.load(&left)?;
        if self.options.is_2018 || !matches!(operator, Binary::And | Binary::Or) {
            let right = self.value(&sides[1])?;
            self.cx.span = span;
            return Ok(self.binary(operator, left, right)?.into());
        }
        let advice = if operator == Binary::And { "and" } else { "or" };
        let left = self.short_circuit_operand(left, advice)?;
        let is_settled = self.cx.constant_bits(left) == Some(u64::from(operator == Binary::Or));
        let right = self.unevaluated(is_settled, |this| this.value(&sides[1]))?;
        let right = self.short_circuit_operand(right, advice)?;
        self.cx.span = span;
        let result = if is_settled {
            None
        } else {
            self.cx.logical(operator, left, right)
        };
        Ok(Typed::new(Ty::BOOL, result.unwrap_or(left)).into())
    }

    fn short_circuit_operand(&mut self, value: Typed, advice: &str) -> Checked<ExprId> {
        let numeric = self.numeric(value.ty)?;
        if numeric.shape.count() > 1 {
            return Err(fault!(
                self.cx.span,
                "in HLSL 2021 this must be a scalar, not `{numeric}`"
            )
            .help(format!(
                "use `{advice}` on vectors, or compile as HLSL 2018"
            )));
        }
        self.cast(&value.into(), Ty::BOOL)
    }

    fn conditional(&mut self, parts: &'a [Expr; 3]) -> Checked<Typed> {
        let span = self.cx.span;
        let condition = self.value(&parts[0])?;
        if self.options.is_2018 {
            let arms = [self.value(&parts[1])?, self.value(&parts[2])?];
            self.cx.span = span;
            return self.select(condition, arms);
        }
        let test = self.short_circuit_operand(condition, "select")?;
        let known = self.cx.constant_bits(test);
        let then = self.unevaluated(known == Some(0), |this| this.value(&parts[1]))?;
        let otherwise = self.unevaluated(known == Some(1), |this| this.value(&parts[2]))?;
        self.cx.span = span;
        if [then, otherwise].iter().all(Typed::is_literal) {
            return self.select(Typed::new(Ty::BOOL, test), [then, otherwise]);
        }
        let (ty, arms) = self.balance([then, otherwise])?;
        let ir = self.cx.ty(arms[0]);
        let is_cheap = ir.is_scalar_or_vector()
            && arms
                .iter()
                .all(|&arm| self.cx.constant_value(arm).is_some());
        Ok(Typed::new(
            ty,
            match known {
                Some(known) => arms[usize::from(known == 0)],
                None if is_cheap => {
                    let test = self.cx.splat(test, ir);
                    self.cx
                        .alu(shaderkiln_ir::Alu::Select, ir, &[test, arms[0], arms[1]])
                }
                None => self
                    .cx
                    .node(tree::ExprKind::Conditional, ir, &[test, arms[0], arms[1]]),
            },
        ))
    }
}
