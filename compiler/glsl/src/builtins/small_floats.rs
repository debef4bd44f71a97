//! The built-in functions of the floats that have no arithmetic: their bits, and saturating
//! conversions.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, ExprKind};
use shaderkiln_ir::Alu as A;
use shaderkiln_ir::Scalar::*;
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{Capability, Opcode};

use super::common;
use super::table::Action::{Alu, Custom};
use super::table::{Group, Overload};
use crate::check::{assign, construct, values};
use crate::extensions::Stages;
use crate::language::Context;

const ALL: Stages = Stages::ALL;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Group] = &[
    functions! { gate!(EXT_bfloat16), ALL;
        "bfloat16BitsToIntEXT": "<int16_t>(T)", &[BF16] => Alu(A::Bitcast);
        "bfloat16BitsToUintEXT": "<uint16_t>(T)", &[BF16] => Alu(A::Bitcast);
        "intBitsToBFloat16EXT": "<bfloat16_t>(T)", &[I16] => Alu(A::Bitcast);
        "uintBitsToBFloat16EXT": "<bfloat16_t>(T)", &[U16] => Alu(A::Bitcast);
    },
    functions! { gate!(EXT_float_e4m3), ALL;
        "floate4m3BitsToIntEXT": "<int8_t>(T)", &[F8E4M3] => Alu(A::Bitcast);
        "floate4m3BitsToUintEXT": "<uint8_t>(T)", &[F8E4M3] => Alu(A::Bitcast);
        "intBitsToFloate4m3EXT": "<floate4m3_t>(T)", &[I8] => Alu(A::Bitcast);
        "uintBitsToFloate4m3EXT": "<floate4m3_t>(T)", &[U8] => Alu(A::Bitcast);
    },
    functions! { gate!(EXT_float_e5m2), ALL;
        "floate5m2BitsToIntEXT": "<int8_t>(T)", &[F8E5M2] => Alu(A::Bitcast);
        "floate5m2BitsToUintEXT": "<uint8_t>(T)", &[F8E5M2] => Alu(A::Bitcast);
        "intBitsToFloate5m2EXT": "<floate5m2_t>(T)", &[I8] => Alu(A::Bitcast);
        "uintBitsToFloate5m2EXT": "<floate5m2_t>(T)", &[U8] => Alu(A::Bitcast);
    },
    functions! { gate!(EXT_float_ue8m0), ALL;
        "floatue8m0BitsToIntEXT": "<int8_t>(T)", &[F8E8M0] => Alu(A::Bitcast);
        "floatue8m0BitsToUintEXT": "<uint8_t>(T)", &[F8E8M0] => Alu(A::Bitcast);
        "intBitsToFloatue8m0EXT": "<floatue8m0_t>(T)", &[I8] => Alu(A::Bitcast);
        "uintBitsToFloatue8m0EXT": "<floatue8m0_t>(T)", &[U8] => Alu(A::Bitcast);
    },
    functions! { gate!(EXT_float_mxint8), ALL;
        "floatmxint8BitsToIntEXT": "<int8_t>(T)", &[MxInt8] => Alu(A::Bitcast);
        "floatmxint8BitsToUintEXT": "<uint8_t>(T)", &[MxInt8] => Alu(A::Bitcast);
        "intBitsToFloatmxint8EXT": "<floatmxint8_t>(T)", &[I8] => Alu(A::Bitcast);
        "uintBitsToFloatmxint8EXT": "<floatmxint8_t>(T)", &[U8] => Alu(A::Bitcast);
    },
    functions! { gate!(EXT_float_e2m3), ALL;
        "packFloat4xfe2m3EXT": "u8vec3(fe2m3vec4)" => Alu(A::Bitcast);
        "packFloat8xfe2m3EXT": "u16vec3(floate2m3_t*8)" => Alu(A::Bitcast);
        "packFloat16xfe2m3EXT": "uvec3(floate2m3_t*16)" => Alu(A::Bitcast);
        "unpackFloat4xfe2m3EXT": "fe2m3vec4(u8vec3)" => Alu(A::Bitcast);
        "unpackFloat8xfe2m3EXT": "floate2m3_t*8(u16vec3)" => Alu(A::Bitcast);
        "unpackFloat16xfe2m3EXT": "floate2m3_t*16(uvec3)" => Alu(A::Bitcast);
        "bitcastExtractfe2m3EXT": "<floate2m3_t>(T,uint)", &[U8] => Custom(extract_bits);
    },
    functions! { gate!(EXT_float_e3m2), ALL;
        "packFloat4xfe3m2EXT": "u8vec3(fe3m2vec4)" => Alu(A::Bitcast);
        "packFloat8xfe3m2EXT": "u16vec3(floate3m2_t*8)" => Alu(A::Bitcast);
        "packFloat16xfe3m2EXT": "uvec3(floate3m2_t*16)" => Alu(A::Bitcast);
        "unpackFloat4xfe3m2EXT": "fe3m2vec4(u8vec3)" => Alu(A::Bitcast);
        "unpackFloat8xfe3m2EXT": "floate3m2_t*8(u16vec3)" => Alu(A::Bitcast);
        "unpackFloat16xfe3m2EXT": "floate3m2_t*16(uvec3)" => Alu(A::Bitcast);
        "bitcastExtractfe3m2EXT": "<floate3m2_t>(T,uint)", &[U8] => Custom(extract_bits);
    },
    functions! { gate!(EXT_float_e2m1), ALL;
        "packFloat2xfe2m1EXT": "uint8_t(fe2m1vec2)" => Alu(A::Bitcast);
        "packFloat4xfe2m1EXT": "uint16_t(fe2m1vec4)" => Alu(A::Bitcast);
        "packFloat8xfe2m1EXT": "uint(floate2m1_t*8)" => Alu(A::Bitcast);
        "packFloat16xfe2m1EXT": "uvec2(floate2m1_t*16)" => Alu(A::Bitcast);
        "unpackFloat2xfe2m1EXT": "fe2m1vec2(uint8_t)" => Alu(A::Bitcast);
        "unpackFloat4xfe2m1EXT": "fe2m1vec4(uint16_t)" => Alu(A::Bitcast);
        "unpackFloat8xfe2m1EXT": "floate2m1_t*8(uint)" => Alu(A::Bitcast);
        "unpackFloat16xfe2m1EXT": "floate2m1_t*16(uvec2)" => Alu(A::Bitcast);
        "bitcastExtractfe2m1EXT": "<floate2m1_t>(T,uint)", &[U8] => Custom(extract_bits);
    },
];

/// `saturatedConvertEXT(out result, value)`.
pub(super) fn saturated_convert(cx: &mut Context, name: &str, args: &[ExprId]) -> Checked<ExprId> {
    cx.language.require(
        &gate!(EXT_float_e4m3 | EXT_float_e5m2),
        cx.span,
        format_args!("`{name}`"),
    )?;
    let components: Vec<_> = args
        .iter()
        .map(|&arg| cx.component(cx.ty(arg)))
        .collect_vec();
    let (from, to) = match components[..] {
        [Some(to @ (F8E4M3 | F8E5M2)), Some(from)] if from != Bool => (from, to),
        _ => {
            return Err(common::bad_arguments(
                cx,
                name,
                args,
                "it takes an 8-bit float to write, and a number of the same shape",
            ));
        }
    };
    assign::check_writable(cx, args[0])?;
    values::check_operand(cx, args[1])?;
    let value = if from.is_float() && from.bits() == to.bits() {
        cx.convert(args[1], F32)
    } else {
        args[1]
    };
    let opcode =
        [Opcode::FConvert, Opcode::ConvertSToF, Opcode::ConvertUToF][cx.kind_index(cx.ty(value))];
    let wanted = cx.ty(args[0]);
    let shaped = cx.with_component(cx.ty(value), to);
    let mut converted = cx.node(ExprKind::Saturate(opcode), shaped, &[value]);
    if cx.is_cooperative_matrix(wanted) {
        converted = construct::construct_cooperative(cx, wanted, converted)?;
    }
    common::store_result(cx, args[0], converted)
}

fn extract_bits(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    cx.add_capability(Capability::BitcastExtractEXT);
    cx.add_extension("SPV_EXT_ocp_microscaling_types");
    Ok(cx.guarded(Opcode::BitcastExtractEXT, call.result, args))
}
