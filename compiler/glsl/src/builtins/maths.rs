//! The built-in functions that compute with numbers.

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::tree::{ExprId, ExprKind, Passing};
use shaderkiln_ir::Scalar::*;
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{Capability, Opcode};
use shaderkiln_ir::{Alu as A, Op, Scalar, Type};

use super::common;
use super::table::Action::{Alu, ByKind, Compare, Custom, Pure};
use super::table::{Action, Group, Overload};
use crate::check::operators;
use crate::extensions::{Gate, NEVER, Stages};
use crate::keywords::{DOUBLE, INT64};
use crate::language::Context;

/// The floats that transcendental functions take.
const SHORT_FLOATS: &[Scalar] = &[F32, F16];

pub(super) const FLOATS: &[Scalar] = &[F32, F64, F16];

const SIGNED: &[Scalar] = &[F32, I32, F64, F16, I64, I16, I8];

pub(super) const NUMBERS: &[Scalar] = &[F32, I32, U32, F64, F16, I64, U64, I16, U16, I8, U8];

pub(super) const NUMBERS_AND_BOOL: &[Scalar] =
    &[F32, I32, U32, Bool, F64, F16, I64, U64, I16, U16, I8, U8];

pub(super) const INTEGERS_AND_BOOL: &[Scalar] = &[I32, U32, Bool, I64, U64, I16, U16, I8, U8];

const NARROW: &[Scalar] = &[I16, U16, I8, U8];

const WORDS: &[Scalar] = &[I32, U32];

const ALL: Stages = Stages::ALL;

const SMALL_TYPES: Gate = gate!(
    EXT_shader_explicit_arithmetic_types_int8
        | EXT_shader_explicit_arithmetic_types_int16
        | EXT_shader_explicit_arithmetic_types_int32
        | EXT_shader_explicit_arithmetic_types_int64
        | EXT_shader_explicit_arithmetic_types_float16
        | AMD_gpu_shader_half_float
        | AMD_gpu_shader_int16
);

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Group] = &[
    functions! { Gate::OPEN, ALL;
        "dot": "S(T,T)", &[F32, F64, F16, BF16] => Custom(dot);
        "normalize": "T(T)", FLOATS => Alu(A::Normalize);
        "length": "S(T)", FLOATS => Alu(A::Length);
        "distance": "S(T,T)", FLOATS => Alu(A::Distance);
        "cross": "S3(S3,S3)", FLOATS => Alu(A::Cross);
        "faceforward": "T(T,T,T)", FLOATS => Alu(A::FaceForward);
        "reflect": "T(T,T)", FLOATS => Alu(A::Reflect);
        "refract": "T(T,T,S)", FLOATS => Alu(A::Refract);

        "min": "T(T,T)", NUMBERS => ByKind([A::FMin, A::SMin, A::UMin]);
        "min": "V(V,S)", NUMBERS => ByKind([A::FMin, A::SMin, A::UMin]);
        "max": "T(T,T)", NUMBERS => ByKind([A::FMax, A::SMax, A::UMax]);
        "max": "V(V,S)", NUMBERS => ByKind([A::FMax, A::SMax, A::UMax]);
        "clamp": "T(T,T,T)", NUMBERS => ByKind([A::FClamp, A::SClamp, A::UClamp]);
        "clamp": "V(V,S,S)", NUMBERS => ByKind([A::FClamp, A::SClamp, A::UClamp]);
        "mix": "T(T,T,T)", FLOATS => Alu(A::FMix);
        "mix": "V(V,V,S)", FLOATS => Alu(A::FMix);
        "mix": "T(T,T,<bool>)", FLOATS => Custom(select);
        "step": "T(T,T)", FLOATS => Alu(A::Step);
        "step": "V(S,V)", FLOATS => Alu(A::Step);
        "smoothstep": "T(T,T,T)", FLOATS => Alu(A::SmoothStep);
        "smoothstep": "V(S,S,V)", FLOATS => Alu(A::SmoothStep);
        "mod": "T(T,T)", FLOATS => Alu(A::FMod);
        "mod": "V(V,S)", FLOATS => Alu(A::FMod);
        "modf": "T(T,out T)", FLOATS => Custom(two_results);
        "abs": "T(T)", SIGNED => ByKind([A::FAbs, A::SAbs, A::SAbs]);
        "sign": "T(T)", SIGNED => ByKind([A::FSign, A::SSign, A::SSign]);
        "floor": "T(T)", FLOATS => Alu(A::Floor);
        "ceil": "T(T)", FLOATS => Alu(A::Ceil);
        "trunc": "T(T)", FLOATS => Alu(A::Trunc);
        "round": "T(T)", FLOATS => Alu(A::Round);
        "roundEven": "T(T)", FLOATS => Alu(A::RoundEven);
        "fract": "T(T)", FLOATS => Alu(A::Fract);
        "isnan": "<bool>(T)", FLOATS => Alu(A::IsNan);
        "isinf": "<bool>(T)", FLOATS => Alu(A::IsInf);

        "sqrt": "T(T)", FLOATS => Alu(A::Sqrt);
        "inversesqrt": "T(T)", FLOATS => Alu(A::InverseSqrt);
        "pow": "T(T,T)", SHORT_FLOATS => Alu(A::Pow);
        "exp": "T(T)", SHORT_FLOATS => Alu(A::Exp);
        "exp2": "T(T)", SHORT_FLOATS => Alu(A::Exp2);
        "log": "T(T)", SHORT_FLOATS => Alu(A::Log);
        "log2": "T(T)", SHORT_FLOATS => Alu(A::Log2);
        "radians": "T(T)", SHORT_FLOATS => Alu(A::Radians);
        "degrees": "T(T)", SHORT_FLOATS => Alu(A::Degrees);
        "sin": "T(T)", SHORT_FLOATS => Alu(A::Sin);
        "cos": "T(T)", SHORT_FLOATS => Alu(A::Cos);
        "tan": "T(T)", SHORT_FLOATS => Alu(A::Tan);
        "asin": "T(T)", SHORT_FLOATS => Alu(A::Asin);
        "acos": "T(T)", SHORT_FLOATS => Alu(A::Acos);
        "atan": "T(T)", SHORT_FLOATS => Alu(A::Atan);
        "atan": "T(T,T)", SHORT_FLOATS => Alu(A::Atan2);
        "sinh": "T(T)", SHORT_FLOATS => Alu(A::Sinh);
        "cosh": "T(T)", SHORT_FLOATS => Alu(A::Cosh);
        "tanh": "T(T)", SHORT_FLOATS => Alu(A::Tanh);
        "asinh": "T(T)", SHORT_FLOATS => Alu(A::Asinh);
        "acosh": "T(T)", SHORT_FLOATS => Alu(A::Acosh);
        "atanh": "T(T)", SHORT_FLOATS => Alu(A::Atanh);

        "matrixCompMult": "M(M,M)", FLOATS => Custom(|cx, call, args| Ok(cx.componentwise(A::FMul, call.result, args)));
        "transpose": "M(M)", FLOATS => Custom(transpose);
        "inverse": "Q(Q)", FLOATS => Alu(A::MatrixInverse);
        "outerProduct": "V(V,S2)", FLOATS => Custom(outer_product);
        "outerProduct": "V(V,S3)", FLOATS => Custom(outer_product);
        "outerProduct": "V(V,S4)", FLOATS => Custom(outer_product);

        "lessThan": "<bool>(V,V)", NUMBERS => Compare(Binary::Less);
        "lessThanEqual": "<bool>(V,V)", NUMBERS => Compare(Binary::LessEqual);
        "greaterThan": "<bool>(V,V)", NUMBERS => Compare(Binary::Greater);
        "greaterThanEqual": "<bool>(V,V)", NUMBERS => Compare(Binary::GreaterEqual);
        "equal": "<bool>(V,V)", NUMBERS_AND_BOOL => Compare(Binary::Equal);
        "notEqual": "<bool>(V,V)", NUMBERS_AND_BOOL => Compare(Binary::NotEqual);
        "any": "S(V)", &[Bool] => Alu(A::Any);
        "all": "S(V)", &[Bool] => Alu(A::All);
        "not": "V(V)", &[Bool] => Alu(A::LogicalNot);
    },
    functions! { gate!(150, 0), ALL;
        "determinant": "S(Q)", FLOATS => Alu(A::Determinant);
    },
    functions! { gate!(450, 0, EXT_shader_integer_mix), ALL;
        "mix": "T(T,T,<bool>)", INTEGERS_AND_BOOL => Custom(select);
    },
    functions! { gate!(330, 0, ARB_shader_bit_encoding | ARB_gpu_shader5), ALL;
        "floatBitsToInt": "highp <int>(T)", &[F32] => Alu(A::Bitcast);
        "floatBitsToUint": "highp <uint>(T)", &[F32] => Alu(A::Bitcast);
        "intBitsToFloat": "highp <float>(T)", &[I32] => Alu(A::Bitcast);
        "uintBitsToFloat": "highp <float>(T)", &[U32] => Alu(A::Bitcast);
    },
    functions! { gate!(400, 320, ARB_gpu_shader5 | EXT_gpu_shader5 | ARB_gpu_shader_fp64), ALL;
        "fma": "T(T,T,T)", FLOATS => Alu(A::Fma);
    },
    functions! { gate!(400, 0, ARB_gpu_shader5 | ARB_gpu_shader_fp64), ALL;
        "frexp": "highp T(T,out <int>)", FLOATS => Custom(two_results);
        "frexp": "highp T(T,out <int16_t>)", &[F16] => Custom(two_results);
        "ldexp": "highp T(T,<int>)", FLOATS => Alu(A::Ldexp);
        "uaddCarry": "highp T(T,T,out T)", &[U32] => Custom(two_results);
        "usubBorrow": "highp T(T,T,out T)", &[U32] => Custom(two_results);
        "umulExtended": "highp void(T,T,out T,out T)", &[U32] => Custom(two_results);
        "imulExtended": "highp void(T,T,out T,out T)", &[I32] => Custom(two_results);
        "bitfieldExtract": "T(T,int,int)", WORDS => ByKind([A::BitFieldSExtract, A::BitFieldSExtract, A::BitFieldUExtract]);
        "bitfieldInsert": "T(T,T,int,int)", WORDS => Alu(A::BitFieldInsert);
        "bitfieldReverse": "highp T(T)", WORDS => Alu(A::BitReverse);
        "bitCount" "findLSB" "findMSB": "highp <int>(T)", &[I32, U32, I64, U64] => Custom(count_bits);
        "bitCount" "findLSB" "findMSB": "<int16_t>(T)", &[I16, U16] => Custom(count_bits);
        "bitCount" "findLSB" "findMSB": "<int8_t>(T)", &[I8, U8] => Custom(count_bits);
        "bitfieldExtract": "T(T,int,int)", NARROW => Custom(narrow_bit_field);
        "bitfieldInsert": "T(T,T,int,int)", NARROW => Custom(narrow_bit_field);
        "bitfieldReverse": "T(T)", NARROW => Custom(narrow_bit_field);
    },
    functions! { gate!(400, 0, ARB_shading_language_packing | ARB_gpu_shader5), ALL;
        "packUnorm2x16": "highp uint(vec2)" => Alu(A::PackUnorm2x16);
        "packSnorm2x16": "highp uint(vec2)" => Alu(A::PackSnorm2x16);
        "packUnorm4x8": "highp uint(vec4)" => Alu(A::PackUnorm4x8);
        "packSnorm4x8": "highp uint(vec4)" => Alu(A::PackSnorm4x8);
        "packHalf2x16": "highp uint(vec2)" => Alu(A::PackHalf2x16);
        "unpackUnorm2x16": "highp vec2(uint)" => Alu(A::UnpackUnorm2x16);
        "unpackSnorm2x16": "highp vec2(uint)" => Alu(A::UnpackSnorm2x16);
        "unpackUnorm4x8": "highp vec4(uint)" => Alu(A::UnpackUnorm4x8);
        "unpackSnorm4x8": "highp vec4(uint)" => Alu(A::UnpackSnorm4x8);
        "unpackHalf2x16": "highp vec2(uint)" => Alu(A::UnpackHalf2x16);
    },
    functions! { DOUBLE, ALL;
        "packDouble2x32": "double(uvec2)" => Alu(A::PackDouble2x32);
        "unpackDouble2x32": "highp uvec2(double)" => Alu(A::UnpackDouble2x32);
    },
    functions! { INT64, ALL;
        "doubleBitsToInt64": "<int64_t>(T)", &[F64] => Alu(A::Bitcast);
        "doubleBitsToUint64": "<uint64_t>(T)", &[F64] => Alu(A::Bitcast);
        "int64BitsToDouble": "<double>(T)", &[I64] => Alu(A::Bitcast);
        "uint64BitsToDouble": "<double>(T)", &[U64] => Alu(A::Bitcast);
    },
    // The last two give 64-bit integers, which a shader needs these to take apart.
    functions! { gate!(EXT_shader_explicit_arithmetic_types_int64 | ARB_gpu_shader_int64 | ARB_shader_ballot | ARB_shader_clock), ALL;
        "packInt2x32": "int64_t(ivec2)" => Alu(A::Bitcast);
        "packUint2x32": "uint64_t(uvec2)" => Alu(A::Bitcast);
        "unpackInt2x32": "highp ivec2(int64_t)" => Alu(A::Bitcast);
        "unpackUint2x32": "highp uvec2(uint64_t)" => Alu(A::Bitcast);
    },
    functions! { SMALL_TYPES, ALL;
        "ldexp": "T(T,<int16_t>)", &[F16] => Alu(A::Ldexp);
        "halfBitsToInt16" "float16BitsToInt16": "<int16_t>(T)", &[F16] => Alu(A::Bitcast);
        "halfBitsToUint16" "float16BitsToUint16": "<uint16_t>(T)", &[F16] => Alu(A::Bitcast);
        "int16BitsToHalf" "int16BitsToFloat16": "<float16_t>(T)", &[I16] => Alu(A::Bitcast);
        "uint16BitsToHalf" "uint16BitsToFloat16": "<float16_t>(T)", &[U16] => Alu(A::Bitcast);
        "packFloat2x16": "highp uint(f16vec2)" => Alu(A::Bitcast);
        "unpackFloat2x16": "f16vec2(uint)" => Alu(A::Bitcast);
        "pack16": "int16_t(i8vec2)" => Alu(A::Bitcast);
        "pack16": "uint16_t(u8vec2)" => Alu(A::Bitcast);
        "pack32": "highp int(i8vec4)" => Alu(A::Bitcast);
        "pack32": "highp uint(u8vec4)" => Alu(A::Bitcast);
        "pack32" "packInt2x16": "highp int(i16vec2)" => Alu(A::Bitcast);
        "pack32" "packUint2x16": "highp uint(u16vec2)" => Alu(A::Bitcast);
        "pack64" "packInt4x16": "int64_t(i16vec4)" => Alu(A::Bitcast);
        "pack64" "packUint4x16": "uint64_t(u16vec4)" => Alu(A::Bitcast);
        "pack64": "int64_t(ivec2)" => Alu(A::Bitcast);
        "pack64": "uint64_t(uvec2)" => Alu(A::Bitcast);
        "unpack8": "i8vec2(int16_t)" => Alu(A::Bitcast);
        "unpack8": "u8vec2(uint16_t)" => Alu(A::Bitcast);
        "unpack8": "i8vec4(int)" => Alu(A::Bitcast);
        "unpack8": "u8vec4(uint)" => Alu(A::Bitcast);
        "unpack16" "unpackInt2x16": "i16vec2(int)" => Alu(A::Bitcast);
        "unpack16" "unpackUint2x16": "u16vec2(uint)" => Alu(A::Bitcast);
        "unpack16" "unpackInt4x16": "i16vec4(int64_t)" => Alu(A::Bitcast);
        "unpack16" "unpackUint4x16": "u16vec4(uint64_t)" => Alu(A::Bitcast);
        "unpack32": "highp ivec2(int64_t)" => Alu(A::Bitcast);
        "unpack32": "highp uvec2(uint64_t)" => Alu(A::Bitcast);
    },
    functions! { gate!(EXT_integer_dot_product), ALL;
        "dotPacked4x8EXT": "highp int(int,int)" => Custom(integer_dot);
        "dotPacked4x8EXT": "highp int(int,uint)" => Custom(integer_dot);
        "dotPacked4x8EXT": "highp int(uint,int)" => Custom(integer_dot);
        "dotPacked4x8EXT": "highp uint(uint,uint)" => Custom(integer_dot);
        "dotPacked4x8AccSatEXT": "highp int(int,int,int)" => Custom(integer_dot);
        "dotPacked4x8AccSatEXT": "highp int(int,uint,int)" => Custom(integer_dot);
        "dotPacked4x8AccSatEXT": "highp int(uint,int,int)" => Custom(integer_dot);
        "dotPacked4x8AccSatEXT": "highp uint(uint,uint,uint)" => Custom(integer_dot);
        "dotEXT": "highp int(V,V)", &[I32, I16, I8] => Custom(integer_dot);
        "dotEXT": "highp uint(V,V)", &[U32, U16, U8] => Custom(integer_dot);
        "dotEXT": "S(V,V)", &[I64, U64] => Custom(integer_dot);
        "dotEXT": "highp int(V,<uint8_t>)", &[I8] => Custom(integer_dot);
        "dotEXT": "highp int(V,<int8_t>)", &[U8] => Custom(integer_dot);
        "dotEXT": "highp int(V,<uint16_t>)", &[I16] => Custom(integer_dot);
        "dotEXT": "highp int(V,<int16_t>)", &[U16] => Custom(integer_dot);
        "dotEXT": "highp int(V,<uint>)", &[I32] => Custom(integer_dot);
        "dotEXT": "highp int(V,<int>)", &[U32] => Custom(integer_dot);
        "dotEXT": "int64_t(V,<uint64_t>)", &[I64] => Custom(integer_dot);
        "dotEXT": "int64_t(V,<int64_t>)", &[U64] => Custom(integer_dot);
        "dotAccSatEXT": "highp int(V,V,int)", &[I32, I16, I8] => Custom(integer_dot);
        "dotAccSatEXT": "highp uint(V,V,uint)", &[U32, U16, U8] => Custom(integer_dot);
        "dotAccSatEXT": "S(V,V,S)", &[I64, U64] => Custom(integer_dot);
        "dotAccSatEXT": "highp int(V,<uint8_t>,int)", &[I8] => Custom(integer_dot);
        "dotAccSatEXT": "highp int(V,<int8_t>,int)", &[U8] => Custom(integer_dot);
        "dotAccSatEXT": "highp int(V,<uint16_t>,int)", &[I16] => Custom(integer_dot);
        "dotAccSatEXT": "highp int(V,<int16_t>,int)", &[U16] => Custom(integer_dot);
        "dotAccSatEXT": "highp int(V,<uint>,int)", &[I32] => Custom(integer_dot);
        "dotAccSatEXT": "highp int(V,<int>,int)", &[U32] => Custom(integer_dot);
        "dotAccSatEXT": "int64_t(V,<uint64_t>,int64_t)", &[I64] => Custom(integer_dot);
        "dotAccSatEXT": "int64_t(V,<int64_t>,int64_t)", &[U64] => Custom(integer_dot);
    },
    functions! { gate!(EXT_expect_assume), ALL;
        "assumeEXT": "void(bool)" => Action::Generic(Opcode::AssumeTrueKHR);
        "expectEXT": "T(T,T)", INTEGERS_AND_BOOL => Pure(Opcode::ExpectKHR);
    },
    functions! { gate!(NEVER, NEVER, AMD_shader_trinary_minmax), ALL;
        "min3" "max3" "mid3": "T(T,T,T)", &[F32, I32, U32, F16, I16, U16] => Custom(trinary);
    },
];

fn dot(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    if call.result == Type::scalar(BF16) {
        if call.generic.is_scalar() {
            refuse!(cx.span, "the `dot` of `bfloat16_t` takes vectors");
        }
        cx.add_capability(Capability::BFloat16DotProductKHR);
    }
    Ok(cx.alu(
        if call.generic.is_scalar() {
            A::FMul
        } else {
            A::Dot
        },
        call.result,
        args,
    ))
}

fn select(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let chosen = cx.alu(A::Select, call.result, &[args[2], args[1], args[0]]);
    Ok(cx.after(args, chosen))
}

fn transpose(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let ty = Type::matrix(
        call.generic.component().unwrap_or(F32),
        call.generic.rows(),
        call.generic.columns(),
    );
    Ok(cx.alu(A::Transpose, ty, args))
}

fn outer_product(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let Some(scalar) = call.generic.component() else {
        refuse!(cx.span, "`outerProduct` takes no long vectors")
    };
    Ok(cx.alu(
        A::OuterProduct,
        Type::matrix(scalar, call.params[1].ty.rows(), call.generic.rows()),
        args,
    ))
}

/// The functions whose instruction gives a pair: its second half goes to the first `out` argument,
/// and its first half is the result or goes to the second.
fn two_results(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let alu = match call.name {
        "modf" => A::ModfStruct,
        "frexp" => A::FrexpStruct,
        "uaddCarry" => A::IAddCarry,
        "usubBorrow" => A::ISubBorrow,
        "umulExtended" => A::UMulExtended,
        _ => A::SMulExtended,
    };
    let inputs = call
        .params
        .iter()
        .take_while(|param| param.passing == Passing::In)
        .count();
    let second_type = if alu == A::FrexpStruct {
        cx.with_component(call.generic, I32)
    } else {
        call.generic
    };
    let pair = cx.pair_type(call.generic, second_type);
    let pair = cx.node(ExprKind::Op(Op::Alu(alu)), pair, &args[..inputs]);
    let first = cx.extract(pair, 0);
    let second = cx.extract(pair, 1);
    let second = cx.convert(second, cx.component(call.params[inputs].ty).unwrap_or(I32));
    let mut steps = vec![pair, common::write_back(cx, args[inputs], second)?];
    steps.push(match args.get(inputs + 1) {
        Some(&place) => common::write_back(cx, place, first)?,
        None => first,
    });
    Ok(if call.result == Type::VOID {
        cx.void_sequence(&steps)
    } else {
        cx.sequence(&steps)
    })
}

/// `bitCount`, `findLSB` and `findMSB`. Vulkan has these only for 32 bits, so other widths are
/// built from that.
fn count_bits(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let scalar = cx.component(call.generic).unwrap_or(U32);
    let alu = match call.name {
        "bitCount" => A::BitCount,
        "findLSB" => A::FindILsb,
        _ if scalar.is_signed() && scalar.bits() <= 32 => A::FindSMsb,
        _ => A::FindUMsb,
    };
    let ty = cx.with_component(call.result, I32);
    let mut value = args[0];
    if scalar.bits() <= 32 {
        if alu == A::BitCount && scalar.bits() < 32 {
            value = cx.convert(value, Scalar::integer(scalar.bits(), false));
        }
        value = cx.convert(value, Scalar::integer(32, scalar.is_signed()));
        let count = cx.alu(alu, ty, &[value]);
        return Ok(cx.convert(count, Scalar::integer(scalar.bits(), true)));
    }
    if alu == A::FindUMsb && scalar.is_signed() {
        let top = cx.small_number(Type::U32, 63);
        let sign = operators::binary(cx, Binary::ShiftRight, value, top)?;
        value = operators::binary(cx, Binary::BitXor, value, sign)?;
    }
    let width = cx.small_number(ty, 32);
    let high = operators::binary(cx, Binary::ShiftRight, value, width)?;
    let mut of_half = |half| {
        let half = cx.convert(half, U32);
        cx.alu(alu, ty, &[half])
    };
    let low = of_half(value);
    let high = of_half(high);
    if alu == A::BitCount {
        return Ok(cx.alu(A::IAdd, ty, &[low, high]));
    }
    // "None" is -1, which setting a bit leaves alone, and which is the greatest unsigned and the
    // least signed answer.
    let high = cx.alu(A::BitwiseOr, ty, &[high, width]);
    if alu == A::FindUMsb {
        return Ok(cx.alu(A::SMax, ty, &[low, high]));
    }
    let low = cx.convert(low, U32);
    let high = cx.convert(high, U32);
    let least = cx.alu(A::UMin, cx.ty(low), &[low, high]);
    Ok(cx.convert(least, I32))
}

/// The bit-field functions on 8 and 16 bits, which are likewise done in 32.
fn narrow_bit_field(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let scalar = cx.component(call.generic).unwrap_or(U32);
    let wide = Scalar::integer(32, scalar.is_signed());
    let widen = |&arg: &ExprId| {
        if cx.ty(arg) == call.generic {
            cx.convert(arg, wide)
        } else {
            arg
        }
    };
    let operands: Vec<ExprId> = args.iter().map(widen).collect_vec();
    let alu = match call.name {
        "bitfieldInsert" => A::BitFieldInsert,
        "bitfieldReverse" => A::BitReverse,
        _ if scalar.is_signed() => A::BitFieldSExtract,
        _ => A::BitFieldUExtract,
    };
    let mut result = cx.alu(alu, cx.ty(operands[0]), &operands);
    if alu == A::BitReverse {
        let unused = cx.unsigned(32 - scalar.bits());
        result = operators::binary(cx, Binary::ShiftRight, result, unused)?;
    }
    Ok(cx.convert(result, scalar))
}

fn integer_dot(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let left = cx.component(call.params[0].ty).unwrap_or(I32);
    let right = cx.component(call.params[1].ty).unwrap_or(I32);
    let opcodes = match (left.is_signed(), right.is_signed()) {
        (true, true) => [Opcode::SDot, Opcode::SDotAccSat],
        (false, false) => [Opcode::UDot, Opcode::UDotAccSat],
        _ => [Opcode::SUDot, Opcode::SUDotAccSat],
    };
    let mut operands = args.to_vec();
    if right.is_signed() && !left.is_signed() {
        operands.swap(0, 1);
    }
    let input = call.params[0].ty;
    if input.is_scalar() {
        operands.push(cx.literal(0));
    }
    cx.add_capability(match (left.bits(), input.rows()) {
        _ if input.is_scalar() => Capability::DotProductInput4x8BitPacked,
        (8, 4) => Capability::DotProductInput4x8Bit,
        _ => Capability::DotProductInputAll,
    });
    let product = cx.guarded(opcodes[args.len() - 2], call.result, &operands);
    Ok(cx.after(args, product))
}

fn trinary(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let first = match call.name {
        "min3" => 1,
        "max3" => 4,
        _ => 7,
    };
    // The set lists each function for floats, unsigned integers and signed integers, in that order.
    let number = first + [0, 2, 1][cx.kind_index(call.generic)];
    Ok(cx.extended("SPV_AMD_shader_trinary_minmax", number, call.result, args))
}
