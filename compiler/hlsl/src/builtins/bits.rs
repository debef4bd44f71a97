//! Bits: reading them as another type, counting them, and packing.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::{Alu as A, Op, Scalar, Type};

use super::{Call, Class, Intrinsic, custom, ranged};
use crate::check::{Checker, Typed};
use crate::types::{Base, Bits, Numeric, Shape, Ty};

#[rustfmt::skip]
pub(super) const TABLE: &[Intrinsic] = &[
    custom("asfloat", 1, reinterpret), custom("asint", 1, reinterpret), ranged("asuint", 1..=3, reinterpret),
    custom("asfloat16", 1, reinterpret), custom("asint16", 1, reinterpret), custom("asuint16", 1, reinterpret),
    custom("asdouble", 2, join_double), custom("f16tof32", 1, half), custom("f32tof16", 1, half),
    custom("countbits", 1, count), custom("reversebits", 1, count),
    custom("firstbitlow", 1, count), custom("firstbithigh", 1, count),
    custom("pack_u8", 1, pack), custom("pack_s8", 1, pack),
    custom("pack_clamp_u8", 1, pack), custom("pack_clamp_s8", 1, pack),
    custom("unpack_u8u32", 1, unpack), custom("unpack_s8s32", 1, unpack),
    custom("unpack_u8u16", 1, unpack), custom("unpack_s8s16", 1, unpack),
    custom("dot4add_u8packed", 3, packed_dot), custom("dot4add_i8packed", 3, packed_dot),
    custom("msad4", 3, masked_differences),
    custom("dot2add", 3, half_dot), custom("D3DCOLORtoUBYTE4", 1, colour_bytes),
];

const PAIR: Type = Type::vector(Scalar::U32, 2);

fn reinterpret(this: &mut Checker, call: &Call) -> Checked<Typed> {
    if call.arguments.len() > 1 {
        return split_double(this, call);
    }
    let base = match call.name {
        "asfloat" => Base::Float,
        "asint" => Base::Int,
        "asuint" => Base::Uint,
        "asfloat16" => Base::Float16,
        "asint16" => Base::Int16,
        _ => Base::Uint16,
    };
    let given = this.numeric(call.arguments[0].ty)?;
    let bits = base.scalar().bits();
    let source = match given.base {
        Base::LiteralInt | Base::Bool if bits == 16 => Base::Int16,
        Base::LiteralFloat if bits == 16 => Base::Float16,
        Base::Bool => Base::Int,
        other if other.concrete().scalar().bits() == bits => other.concrete(),
        _ => return Err(this.unsuitable(call)),
    };
    let value = this.convert(&call.arguments[0], given.with_base(source).into())?;
    Ok(
        this.by_rows(given.with_base(base), &[value], |this, _, rows| {
            this.reinterpret(rows[0], base.scalar())
        }),
    )
}

impl Checker<'_> {
    /// The scalars of `call`'s argument at `index`, converted to `base`.
    fn argument_cells(&mut self, call: &Call, index: usize, ty: Numeric) -> Checked<Vec<ExprId>> {
        let value = self.convert(&call.arguments[index], ty.into())?;
        Ok(self.cells(value, ty))
    }

    /// The four bytes of a word, each widened to `base`.
    fn bytes(&mut self, word: ExprId, base: Base) -> Checked<ExprId> {
        let wide = if base.scalar().is_signed() {
            Ty::INT
        } else {
            Ty::UINT
        };
        let mut cells = Vec::new();
        for offset in [0, 8, 16, 24] {
            let byte =
                self.read_bits(Typed::new(Ty::UINT, word), Bits { offset, width: 8 }, wide)?;
            cells.push(self.cx.convert(byte, base.scalar()));
        }
        Ok(self.assemble_cells(Numeric::new(base, Shape::Vector(4)), &cells))
    }
}

fn split_double(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_count(call, 3..=3)?;
    let ty = this.numeric(call.arguments[0].ty)?.with_base(Base::Double);
    let pairs: Vec<ExprId> = this
        .argument_cells(call, 0, ty)?
        .into_iter()
        .map(|it| this.cx.alu(A::Bitcast, PAIR, &[it]))
        .collect();
    let ty = ty.with_base(Base::Uint);
    let mut stores = Vec::new();
    for (index, place) in (0..).zip(&call.arguments[1..]) {
        let words: Vec<ExprId> = pairs
            .iter()
            .map(|&pair| this.cx.extract(pair, index))
            .collect();
        let words = this.assemble_cells(ty, &words);
        stores.push(this.write_back(place, Typed::new(ty, words))?);
    }
    Ok(this.void(&stores))
}

fn join_double(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = this
        .common_type(call.arguments.iter().map(|it| it.ty))?
        .with_base(Base::Uint);
    let words = std::iter::zip(
        this.argument_cells(call, 0, ty)?,
        this.argument_cells(call, 1, ty)?,
    );
    let mut cells = Vec::new();
    for (low, high) in words {
        let pair = this.cx.op(Op::Construct, PAIR, &[low, high]);
        cells.push(this.cx.alu(A::Bitcast, Type::scalar(Scalar::F64), &[pair]));
    }
    let ty = ty.with_base(Base::Double);
    Ok(Typed::new(ty, this.assemble_cells(ty, &cells)))
}

fn half(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let packs = call.name == "f32tof16";
    let (from, to) = if packs {
        (Base::Float, Base::Uint)
    } else {
        (Base::Uint, Base::Float)
    };
    let ty = this.numeric(call.arguments[0].ty)?;
    let floats = Type::vector(Scalar::F32, 2);
    let mut cells = this.argument_cells(call, 0, ty.with_base(from))?;
    for cell in &mut cells {
        *cell = if packs {
            let zero = this.cx.scalar(Type::F32, 0);
            let pair = this.cx.op(Op::Construct, floats, &[*cell, zero]);
            this.cx.alu(A::PackHalf2x16, Type::U32, &[pair])
        } else {
            let pair = this.cx.alu(A::UnpackHalf2x16, floats, &[*cell]);
            this.cx.extract(pair, 0)
        };
    }
    Ok(Typed::new(
        ty.with_base(to),
        this.assemble_cells(ty.with_base(to), &cells),
    ))
}

fn count(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Integer)?;
    let scalar = ty.base.scalar();
    let alu = match call.name {
        "countbits" => A::BitCount,
        "reversebits" => A::BitReverse,
        "firstbitlow" => A::FindILsb,
        _ if scalar.is_signed() => A::FindSMsb,
        _ => A::FindUMsb,
    };
    let result = if alu == A::BitReverse {
        ty
    } else {
        ty.with_base(Base::Uint)
    };
    // Vulkan has these only for 32 bits.
    if scalar.bits() != 32 && call.name.starts_with("firstbit") {
        refuse!(this.cx.span, "`{}` is not supported on `{ty}`", call.name);
    }
    Ok(this.by_rows(result, &operands, |this, _, rows| {
        let value = match scalar.bits() {
            64 => count_wide(this, alu, rows[0]),
            32 => this.cx.alu(alu, this.cx.ty(rows[0]), rows),
            _ => count_narrow(this, alu, rows[0]),
        };
        this.cx.convert(value, result.base.scalar())
    }))
}

/// `alu` on each component of `value` and the number `right`.
fn with_number(this: &mut Checker, alu: A, value: ExprId, right: u64) -> ExprId {
    let ty = this.cx.ty(value);
    let right = this.cx.scalar(ty, right);
    this.cx.alu(alu, ty, &[value, right])
}

fn count_narrow(this: &mut Checker, alu: A, value: ExprId) -> ExprId {
    let bits = this.cx.convert(value, Scalar::U16);
    let word = this.cx.convert(bits, Scalar::U32);
    let result = this.cx.alu(alu, this.cx.ty(word), &[word]);
    match alu {
        A::BitReverse => with_number(this, A::ShiftRightLogical, result, 16),
        _ => result,
    }
}

fn count_wide(this: &mut Checker, alu: A, value: ExprId) -> ExprId {
    let whole = this.cx.convert(value, Scalar::U64);
    let halves = [whole, with_number(this, A::ShiftRightLogical, whole, 32)];
    let ty = this.cx.ty(whole).with_component(Scalar::U32);
    let [low, high] = halves.map(|half| {
        let word = this.cx.convert(half, Scalar::U32);
        this.cx.alu(alu, ty, &[word])
    });
    if alu == A::BitCount {
        return this.cx.alu(A::IAdd, ty, &[low, high]);
    }
    let [low, high] = [low, high].map(|it| this.cx.convert(it, Scalar::U64));
    let top = with_number(this, A::ShiftLeftLogical, low, 32);
    this.cx.alu(A::BitwiseOr, this.cx.ty(top), &[top, high])
}

fn pack(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = Numeric::new(Base::Int, Shape::Vector(4));
    let mut value = this.convert(&call.arguments[0], ty.into())?;
    if call.name.contains("clamp") {
        let bounds = if call.name.ends_with("u8") {
            [0.0, 255.0]
        } else {
            [-128.0, 127.0]
        };
        let [low, high] = bounds.map(|it| this.number(ty, it));
        value = this.each(A::SClamp, ty, &[value, low, high]).expr;
    }
    let mut word = this.cx.unsigned(0);
    for (offset, cell) in [0, 8, 16, 24].into_iter().zip(this.cells(value, ty)) {
        word = this.write_bits(Typed::new(Ty::UINT, word), Bits { offset, width: 8 }, cell);
    }
    Ok(Typed::new(Ty::UINT, word))
}

fn unpack(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let base = match &call.name["unpack_u8".len()..] {
        "u32" => Base::Uint,
        "s32" => Base::Int,
        "u16" => Base::Uint16,
        _ => Base::Int16,
    };
    let word = this.convert(&call.arguments[0], Ty::UINT)?;
    Ok(Typed::new(Ty::vector(base, 4), this.bytes(word, base)?))
}

fn packed_dot(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let base = if call.name == "dot4add_i8packed" {
        Base::Int
    } else {
        Base::Uint
    };
    let operands = this.convert_all(call.arguments, &[Ty::UINT, Ty::UINT, Ty::scalar(base)])?;
    let [left, right] = [
        this.bytes(operands[0], base)?,
        this.bytes(operands[1], base)?,
    ];
    let product = this.dot(left, right);
    Ok(this.each(
        A::IAdd,
        Numeric::new(base, Shape::Scalar),
        &[product, operands[2]],
    ))
}

/// For each of four alignments of the source's bytes, the sum of their distances from those of the
/// reference that are not zero.
fn masked_differences(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = Numeric::new(Base::Int, Shape::Vector(4));
    let operands = this.convert_all(
        call.arguments,
        &[Ty::UINT, Ty::vector(Base::Uint, 2), ty.into()],
    )?;
    let mut cells = Vec::new();
    for word in this.cx.scalars(&operands[..2]) {
        let bytes = this.bytes(word, Base::Uint)?;
        let bytes = this.cx.convert(bytes, Scalar::I32);
        cells.extend(this.cells(bytes, ty));
    }
    let (reference, source) = cells.split_at(4);
    let zero = this.number(ty, 0.0);
    let mut sums = operands[2];
    for (index, &byte) in reference.iter().enumerate() {
        let sides = [
            this.assemble_cells(ty, &[byte; 4]),
            this.assemble_cells(ty, &source[index..index + 4]),
        ];
        let difference = this.each(A::ISub, ty, &sides).expr;
        let distance = this.each(A::SAbs, ty, &[difference]).expr;
        let is_masked = this
            .each(A::IEqual, ty.with_base(Base::Bool), &[sides[0], zero])
            .expr;
        let counted = this.each(A::Select, ty, &[is_masked, zero, distance]).expr;
        sums = this.each(A::IAdd, ty, &[sums, counted]).expr;
    }
    Ok(Typed::new(
        ty.with_base(Base::Uint),
        this.cx.convert(sums, Scalar::U32),
    ))
}

fn half_dot(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let floats = Ty::vector(Base::Float, 2);
    let operands = this.convert_all(call.arguments, &[floats, floats, Ty::FLOAT])?;
    let product = this.dot(operands[0], operands[1]);
    Ok(Typed::new(
        Ty::FLOAT,
        this.cx.alu(A::FAdd, Type::F32, &[product, operands[2]]),
    ))
}

fn colour_bytes(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = Numeric::new(Base::Float, Shape::Vector(4));
    let colour = this.convert(&call.arguments[0], ty.into())?;
    let factors = [
        this.cx.pick(colour, &[2, 1, 0, 3]),
        this.number(ty, 255.001953),
    ];
    let scaled = this.each(A::FMul, ty, &factors);
    Ok(Typed::new(
        ty.with_base(Base::Int),
        this.cx.convert(scaled.expr, Scalar::I32),
    ))
}
