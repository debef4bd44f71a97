//! Arithmetic, logic and geometry.

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::{Alu as A, Scalar};

use super::{Call, Class, Intrinsic, by_kind, custom, float, kind};
use crate::check::{Checker, Typed};
use crate::types::{Base, Numeric, Shape, Ty};

#[rustfmt::skip]
pub(super) const TABLE: &[Intrinsic] = &[
    by_kind("min", [A::NMin, A::SMin, A::UMin]), by_kind("max", [A::NMax, A::SMax, A::UMax]),
    by_kind("clamp", [A::FClamp, A::SClamp, A::UClamp]),
    custom("saturate", 1, saturate), custom("abs", 1, abs), custom("sign", 1, sign),
    float("lerp", A::FMix), float("step", A::Step), float("smoothstep", A::SmoothStep),
    float("floor", A::Floor), float("ceil", A::Ceil), float("trunc", A::Trunc),
    float("round", A::RoundEven), float("frac", A::Fract), float("fma", A::Fma),
    float("sqrt", A::Sqrt), float("rsqrt", A::InverseSqrt), float("pow", A::Pow),
    float("exp", A::Exp), float("exp2", A::Exp2), float("log", A::Log), float("log2", A::Log2),
    float("sin", A::Sin), float("cos", A::Cos), float("tan", A::Tan),
    float("asin", A::Asin), float("acos", A::Acos), float("atan", A::Atan), float("atan2", A::Atan2),
    float("sinh", A::Sinh), float("cosh", A::Cosh), float("tanh", A::Tanh),
    float("radians", A::Radians), float("degrees", A::Degrees),
    custom("rcp", 1, formula), custom("log10", 1, formula), custom("ldexp", 2, formula),
    custom("fmod", 2, formula), custom("mad", 3, multiply_add),
    custom("sincos", 3, sine_and_cosine), custom("modf", 2, split), custom("frexp", 2, split),
    custom("isnan", 1, classify), custom("isinf", 1, classify), custom("isfinite", 1, classify),
    custom("any", 1, reduce), custom("all", 1, reduce),
    custom("and", 2, logical), custom("or", 2, logical), custom("select", 3, select),
    custom("dot", 2, dot), custom("length", 1, geometry), custom("distance", 2, geometry),
    custom("normalize", 1, geometry), custom("cross", 2, geometry), custom("reflect", 2, geometry),
    custom("refract", 3, geometry), custom("faceforward", 3, geometry),
    custom("lit", 3, lighting), custom("dst", 2, distance_vector),
];

fn saturate(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Float)?;
    let [zero, one] = [0.0, 1.0].map(|bound| this.number(ty, bound));
    Ok(this.each(A::FClamp, ty, &[operands[0], zero, one]))
}

fn abs(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify_literals(call.arguments, Class::Number)?;
    Ok(match [A::FAbs, A::SAbs].get(kind(ty)) {
        Some(&alu) => this.each(alu, ty, &operands),
        None => Typed::new(ty, operands[0]),
    })
}

fn sign(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Number)?;
    let one = this.number(ty, 1.0);
    let sign = match [A::FSign, A::SSign].get(kind(ty)) {
        Some(&alu) => this.each(alu, ty, &operands),
        None => this.each(A::UMin, ty, &[operands[0], one]),
    };
    let result = ty.with_base(Base::Int);
    Ok(Typed::new(
        result,
        this.convert_numeric(sign.expr, ty, result),
    ))
}

fn formula(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Float)?;
    Ok(match call.name {
        "rcp" => {
            let one = this.number(ty, 1.0);
            this.each(A::FDiv, ty, &[one, operands[0]])
        }
        "log10" => {
            let factors = [
                this.each(A::Log2, ty, &operands).expr,
                this.number(ty, std::f64::consts::LOG10_2),
            ];
            this.each(A::FMul, ty, &factors)
        }
        "ldexp" => {
            let power = this.each(A::Exp2, ty, &operands[1..]);
            this.each(A::FMul, ty, &[operands[0], power.expr])
        }
        _ => this.by_rows(ty, &operands, |this, ty, rows| {
            this.float_remainder(ty, rows[0], rows[1])
        }),
    })
}

fn multiply_add(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Number)?;
    if ty.base.is_float() {
        return Ok(this.each(A::Fma, ty, &operands));
    }
    let product = this.each(A::IMul, ty, &operands[..2]);
    Ok(this.each(A::IAdd, ty, &[product.expr, operands[2]]))
}

fn sine_and_cosine(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, angle) = this.unify(&call.arguments[..1], Class::Float)?;
    let [sine, cosine] = [A::Sin, A::Cos].map(|alu| this.each(alu, ty, &angle));
    let stores = [
        this.write_back(&call.arguments[1], sine)?,
        this.write_back(&call.arguments[2], cosine)?,
    ];
    Ok(this.void(&stores))
}

/// `modf` and `frexp`.
fn split(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(&call.arguments[..1], Class::Float)?;
    let (alu, second) = if call.name == "modf" {
        (A::ModfStruct, ty)
    } else {
        (A::FrexpStruct, ty.with_base(Base::Int))
    };
    let mut seconds = Vec::new();
    let first = this.by_rows(ty, &operands, |this, row, rows| {
        let pair = this
            .cx
            .pair_type(row, row.with_component(second.base.scalar()));
        let pair = this.cx.alu(alu, pair, rows);
        seconds.push(this.cx.extract(pair, 1));
        this.cx.extract(pair, 0)
    });
    let seconds = this.assemble_rows(second, &seconds);
    let store = this.write_back(&call.arguments[1], Typed::new(second, seconds))?;
    Ok(Typed::new(
        ty,
        this.cx.sequence(&[first.expr, store, first.expr]),
    ))
}

fn classify(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Float)?;
    let result = ty.with_base(Base::Bool);
    let [is_nan, is_infinite] = [A::IsNan, A::IsInf].map(|alu| this.each(alu, result, &operands));
    Ok(match call.name {
        "isnan" => is_nan,
        "isinf" => is_infinite,
        _ => {
            let either = this.each(A::LogicalOr, result, &[is_nan.expr, is_infinite.expr]);
            this.each(A::LogicalNot, result, &[either.expr])
        }
    })
}

fn reduce(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = this.numeric(call.arguments[0].ty)?.with_base(Base::Bool);
    let value = this.convert(&call.arguments[0], ty.into())?;
    let alu = if call.name == "any" { A::Any } else { A::All };
    let bool = shaderkiln_ir::Type::BOOL;
    let reduce = |this: &mut Checker, row: ExprId| {
        if this.cx.ty(row) == bool {
            row
        } else {
            this.cx.alu(alu, bool, &[row])
        }
    };
    let rows: Vec<ExprId> = this
        .rows(value, ty)
        .into_iter()
        .map(|row| reduce(this, row))
        .collect();
    let joined = this.assemble_rows(ty.with_shape(Shape::of(rows.len() as u32)), &rows);
    Ok(Typed::new(Ty::BOOL, reduce(this, joined)))
}

fn logical(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let [left, right] = [
        this.load(&call.arguments[0])?,
        this.load(&call.arguments[1])?,
    ];
    this.binary(
        if call.name == "and" {
            Binary::And
        } else {
            Binary::Or
        },
        left,
        right,
    )
}

fn select(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let condition = this.load(&call.arguments[0])?;
    let arms = [
        this.load(&call.arguments[1])?,
        this.load(&call.arguments[2])?,
    ];
    this.select(condition, arms)
}

impl Checker<'_> {
    /// The dot product of two scalars or vectors of one type.
    pub(super) fn dot(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let ty = self.cx.ty(left);
        let scalar = ty.component_type();
        if ty.component().is_some_and(Scalar::is_float) {
            return self.cx.alu(
                if ty.is_scalar() { A::FMul } else { A::Dot },
                scalar,
                &[left, right],
            );
        }
        let products = self.cx.alu(A::IMul, ty, &[left, right]);
        let terms = self.cx.scalars(&[products]);
        terms[1..].iter().fold(terms[0], |sum, &term| {
            self.cx.alu(A::IAdd, scalar, &[sum, term])
        })
    }
}

fn dot(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Number)?;
    if ty.shape.vectors().0 > 1 {
        return Err(this.unsuitable(call));
    }
    Ok(Typed::new(
        Ty::scalar(ty.base),
        this.dot(operands[0], operands[1]),
    ))
}

fn geometry(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let vectors = &call.arguments[..call.arguments.len() - usize::from(call.name == "refract")];
    let (mut ty, mut operands) = this.unify(vectors, Class::Float)?;
    if ty.shape.vectors().0 > 1 {
        return Err(this.unsuitable(call));
    }
    let alu = match call.name {
        "length" => A::Length,
        "distance" => A::Distance,
        "normalize" => A::Normalize,
        "reflect" => A::Reflect,
        "faceforward" => A::FaceForward,
        "refract" => {
            operands.push(this.convert(&call.arguments[2], Ty::scalar(ty.base))?);
            A::Refract
        }
        _ => {
            ty.shape = Shape::Vector(3);
            operands = this.convert_all(vectors, &[ty.into(); 2])?;
            A::Cross
        }
    };
    if matches!(alu, A::Length | A::Distance) {
        ty.shape = Shape::Scalar;
    }
    Ok(this.each(alu, ty, &operands))
}

fn lighting(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = Numeric::new(Base::Float, Shape::Scalar);
    let operands = this.convert_all(call.arguments, &[Ty::FLOAT; 3])?;
    let [zero, one] = [0.0, 1.0].map(|it| this.number(ty, it));
    let diffuse = this.each(A::NMax, ty, &[operands[0], zero]).expr;
    let least = this.each(A::NMin, ty, &operands[..2]).expr;
    let is_dark = this
        .each(A::FOrdLessThan, ty.with_base(Base::Bool), &[least, zero])
        .expr;
    // DXC multiplies here, for SPIR-V, and does not raise to the power.
    let power = this.each(A::FMul, ty, &operands[1..]).expr;
    let specular = this.each(A::Select, ty, &[is_dark, zero, power]).expr;
    let result = ty.with_shape(Shape::Vector(4));
    Ok(Typed::new(
        result,
        this.assemble_cells(result, &[one, diffuse, specular, one]),
    ))
}

fn distance_vector(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = this
        .unify(call.arguments, Class::Number)?
        .0
        .with_shape(Shape::Vector(4));
    let operands = this.convert_all(call.arguments, &[ty.into(); 2])?;
    let cells = this.cx.scalars(&operands);
    let scalar = ty.with_shape(Shape::Scalar);
    let picked = [
        this.number(scalar, 1.0),
        this.dot(cells[1], cells[5]),
        cells[2],
        cells[7],
    ];
    Ok(Typed::new(ty, this.assemble_cells(ty, &picked)))
}
