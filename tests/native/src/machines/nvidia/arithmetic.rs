//! The instructions that are functions of their operands, as the PTX manual defines them.

use std::cmp::Ordering::{self, *};

use shaderkiln_ir::Scalar;
use shaderkiln_ir::eval::{from_f64, to_f64};

use super::parse::{Instruction, Type};

/// The integer that `bits` stand for in `ty`.
pub fn integer(ty: Type, bits: u64) -> i128 {
    let unused = 64 - ty.1;
    if ty.0 == b's' {
        ((bits << unused) as i64 >> unused).into()
    } else {
        (bits & ty.mask()).into()
    }
}

fn format(ty: Type) -> Scalar {
    match ty.1 {
        16 => Scalar::F16,
        32 => Scalar::F32,
        _ => Scalar::F64,
    }
}

fn flushed(instruction: &Instruction, ty: Type, x: f64) -> f64 {
    if instruction.has("ftz") && ty.1 == 32 && x.abs() < f32::MIN_POSITIVE.into() {
        0f64.copysign(x)
    } else {
        x
    }
}

/// The result, whose spare bits the caller clears; `None` if the instruction is not known.
pub fn apply(instruction: &Instruction, operands: [u64; 3]) -> Option<u64> {
    match (instruction.name, &instruction.types[..]) {
        ("cvt", &[to, from]) => convert(instruction, to, from, operands[0]),
        ("dp4a", &[left, right]) => {
            let byte = |ty: Type, word: u64, at: u32| integer(Type(ty.0, 8), word >> (8 * at));
            let products =
                (0..4).map(|at| byte(left, operands[0], at) * byte(right, operands[1], at));
            Some((products.sum::<i128>() as u64).wrapping_add(operands[2]))
        }
        ("setp", &[ty]) => {
            let [a, b, _] = operands;
            let order = match ty.0 {
                b'f' => to_f64(format(ty), a).partial_cmp(&to_f64(format(ty), b)),
                _ => Some(integer(ty, a).cmp(&integer(ty, b))),
            };
            compare(&instruction.modifiers, order).map(u64::from)
        }
        ("mov" | "cvta", _) => Some(operands[0]),
        ("add" | "sub" | "mul" | "fma" | "min" | "max", []) if instruction.has("f16x2") => {
            let half = |at: u32| {
                float(
                    instruction,
                    Type(b'f', 16),
                    operands.map(|pair| pair >> at & 0xffff),
                )
            };
            Some(half(0)? | half(16)? << 16)
        }
        (_, &[ty @ Type(b'f', _)]) => float(instruction, ty, operands),
        (_, &[ty]) => whole(instruction.name, &instruction.modifiers, ty, operands),
        _ => None,
    }
}

fn compare(modifiers: &[&str], order: Option<Ordering>) -> Option<bool> {
    let &[test] = modifiers else { return None };
    let holds =
        |orders: &[Ordering]| order.map_or(test.len() == 3, |order| orders.contains(&order));
    Some(match test {
        "eq" | "equ" => holds(&[Equal]),
        "ne" | "neu" => holds(&[Less, Greater]),
        "lt" | "ltu" | "lo" => holds(&[Less]),
        "le" | "leu" | "ls" => holds(&[Less, Equal]),
        "gt" | "gtu" | "hi" => holds(&[Greater]),
        "ge" | "geu" | "hs" => holds(&[Greater, Equal]),
        "nan" => order.is_none(),
        "num" => order.is_some(),
        _ => return None,
    })
}

pub fn whole(name: &str, modifiers: &[&str], ty: Type, [a, b, c]: [u64; 3]) -> Option<u64> {
    let (x, y, width) = (integer(ty, a), integer(ty, b), u64::from(ty.1));
    let (unsigned, count) = (a & ty.mask(), (b as u32).min(ty.1));
    let result = match (name, modifiers) {
        ("add", []) => x + y,
        ("sub", []) => x - y,
        ("mul", ["lo" | "wide"]) => x.wrapping_mul(y),
        ("mad", ["lo" | "wide"]) => x.wrapping_mul(y).wrapping_add(c.into()),
        ("mul", ["hi"]) => x.wrapping_mul(y) >> width,
        // The manual leaves the value open.
        ("div" | "rem", []) if y == 0 => -1,
        ("div", []) => x / y,
        ("rem", []) => x % y,
        ("neg", []) => -x,
        ("abs", []) => x.abs(),
        ("min", []) => x.min(y),
        ("max", []) => x.max(y),
        ("not", []) => !x,
        ("and", []) => x & y,
        ("or", []) => x | y,
        ("xor", []) => x ^ y,
        ("shl", []) => x << count,
        ("shr", []) => x >> count,
        ("popc", []) => unsigned.count_ones().into(),
        ("clz", []) => (unsigned.leading_zeros() + ty.1 - 64).into(),
        ("brev", []) => (unsigned.reverse_bits() >> (64 - width)).into(),
        ("bfind", [] | ["shiftamt"]) => match (if x < 0 { !x } else { x }).checked_ilog2() {
            Some(bit) if modifiers.is_empty() => bit.into(),
            Some(bit) => (ty.1 - 1 - bit).into(),
            None => -1,
        },
        ("bfe", []) => match (x >> (b & 255).min(width), (c & 255).min(width) as u32) {
            (_, 0) => 0,
            (field, length) => integer(Type(ty.0, length), field as u64),
        },
        _ => return None,
    };
    Some(result as u64)
}

pub fn add_floats(ty: Type, a: u64, b: u64) -> u64 {
    from_f64(format(ty), to_f64(format(ty), a) + to_f64(format(ty), b))
}

fn float(instruction: &Instruction, ty: Type, operands: [u64; 3]) -> Option<u64> {
    instruction
        .modifiers
        .iter()
        .all(|it| ["rn", "ftz", "approx", "full", "f16x2"].contains(it))
        .then_some(())?;
    let [x, y, z] = operands.map(|bits| flushed(instruction, ty, to_f64(format(ty), bits)));
    let (sign, least) = (1 << (ty.1 - 1), |x: f64, y: f64| {
        if x.is_nan() || y.total_cmp(&x) == Less && !y.is_nan() {
            y
        } else {
            x
        }
    });
    // A double has over twice the digits of a narrower format, so rounding twice changes no basic
    // operation.
    let result = match instruction.name {
        "neg" => return Some(operands[0] ^ sign),
        "abs" => return Some(operands[0] & !sign),
        "add" => x + y,
        "sub" => x - y,
        "mul" => x * y,
        "div" => x / y,
        "rcp" => 1.0 / x,
        "fma" if ty.1 == 32 => (x as f32).mul_add(y as f32, z as f32).into(),
        "fma" => x.mul_add(y, z),
        "min" => least(x, y),
        "max" => -least(-x, -y),
        "sqrt" => x.sqrt(),
        "rsqrt" => 1.0 / x.sqrt(),
        "ex2" => x.exp2(),
        "lg2" => x.log2(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        _ => return None,
    };
    Some(from_f64(format(ty), flushed(instruction, ty, result)))
}

fn convert(instruction: &Instruction, to: Type, from: Type, bits: u64) -> Option<u64> {
    if from.0 != b'f' {
        let whole = integer(from, bits);
        return match (to, &instruction.modifiers[..]) {
            (Type(b'f', 32), ["rn"]) => Some((whole as f32).to_bits().into()),
            (Type(b'f', _), ["rn"]) => Some(from_f64(format(to), whole as f64)),
            (Type(b's' | b'u', _), []) => Some(integer(to, whole as u64) as u64),
            _ => None,
        };
    }
    let x = to_f64(format(from), bits);
    let x = match instruction.modifiers[..] {
        [] | ["rn"] => x,
        ["rni"] => x.round_ties_even(),
        ["rzi"] => x.trunc(),
        ["rmi"] => x.floor(),
        ["rpi"] => x.ceil(),
        ["sat"] if x > 0.0 => x.min(1.0),
        ["sat"] => 0.0,
        _ => return None,
    };
    let most = i128::from(to.mask() >> u32::from(to.0 == b's'));
    Some(match to.0 {
        b'f' => from_f64(format(to), x),
        b's' => (x as i128).clamp(-most - 1, most) as u64,
        _ => (x as i128).clamp(0, most) as u64,
    })
}
