//! LLVM's operations, as `llc` selects them for the vector and the scalar ALU, beside what Rust
//! makes of them.

use shaderkiln_ir::Scalar;
use shaderkiln_ir::eval::{from_f64, to_f64};

use crate::calibration::{compile, noise, run};

/// A type; IR that makes `%r` of `%a`, `%b` and `%c`, all of that type, which it calls `T`; and the
/// same in Rust.
type Row = (&'static str, &'static str, Box<dyn Fn([u64; 3]) -> u64>);

macro_rules! integers {
    ($rows:ident, $name:literal, $unsigned:ty, $signed:ty) => {{
        const BITS: $unsigned = <$unsigned>::BITS as $unsigned;
        fn signed(value: $unsigned) -> $signed {
            value as $signed
        }
        let table: &[(&str, fn($unsigned, $unsigned, $unsigned) -> $unsigned)] = &[
            ("%r = add T %a, %b", |a, b, _| a.wrapping_add(b)),
            ("%r = sub T %a, %b", |a, b, _| a.wrapping_sub(b)),
            ("%r = mul T %a, %b", |a, b, _| a.wrapping_mul(b)),
            ("%p = add T %a, %b; %r = add T %p, %c", |a, b, c| {
                a.wrapping_add(b).wrapping_add(c)
            }),
            ("%p = and T %a, %b; %r = or T %p, %c", |a, b, c| a & b | c),
            (
                "%p = xor T %b, %c; %q = and T %p, %a; %r = xor T %q, %c",
                |a, b, c| a & b | !a & c,
            ),
            ("%p = xor T %b, -1; %r = or T %a, %p", |a, b, _| a | !b),
            ("%p = shl T %a, 3; %r = add T %p, %b", |a, b, _| {
                (a << 3).wrapping_add(b)
            }),
            ("%n = urem T %b, BITS; %r = shl T %a, %n", |a, b, _| {
                a << (b % BITS)
            }),
            ("%n = urem T %b, BITS; %r = lshr T %a, %n", |a, b, _| {
                a >> (b % BITS)
            }),
            ("%n = urem T %b, BITS; %r = ashr T %a, %n", |a, b, _| {
                (signed(a) >> (b % BITS)) as _
            }),
            ("%p = shl T %a, 5; %r = ashr T %p, 9", |a, _, _| {
                (signed(a << 5) >> 9) as _
            }),
            ("%p = lshr T %a, 5; %r = and T %p, 127", |a, _, _| {
                a >> 5 & 127
            }),
            (
                "%p = lshr T %b, 9; %d = or T %p, 1; %r = udiv T %a, %d",
                |a, b, _| a / (b >> 9 | 1),
            ),
            (
                "%p = lshr T %b, 9; %d = or T %p, 1; %r = srem T %a, %d",
                |a, b, _| (signed(a) % signed(b >> 9 | 1)) as _,
            ),
            ("%r = sdiv T %a, 7", |a, _, _| (signed(a) / 7) as _),
            (
                "%p = icmp slt T %a, %b; %r = select i1 %p, T %c, T 5",
                |a, b, c| if signed(a) < signed(b) { c } else { 5 },
            ),
            (
                "%p = icmp uge T %a, 9999; %r = select i1 %p, T %c, T %b",
                |a, b, c| if a >= 9999 { c } else { b },
            ),
            ("%r = call T @llvm.smin.T(T %a, T %b)", |a, b, _| {
                signed(a).min(signed(b)) as _
            }),
            ("%r = call T @llvm.umax.T(T %a, T %b)", |a, b, _| a.max(b)),
            ("%r = call T @llvm.abs.T(T %a, i1 false)", |a, _, _| {
                signed(a).unsigned_abs()
            }),
            ("%r = call T @llvm.uadd.sat.T(T %a, T %b)", |a, b, _| {
                a.saturating_add(b)
            }),
            ("%r = call T @llvm.ssub.sat.T(T %a, T %b)", |a, b, _| {
                signed(a).saturating_sub(signed(b)) as _
            }),
            ("%r = call T @llvm.ctpop.T(T %a)", |a, _, _| {
                a.count_ones() as _
            }),
            ("%r = call T @llvm.ctlz.T(T %a, i1 false)", |a, _, _| {
                a.leading_zeros() as _
            }),
            ("%r = call T @llvm.cttz.T(T %a, i1 false)", |a, _, _| {
                a.trailing_zeros() as _
            }),
            ("%r = call T @llvm.bitreverse.T(T %a)", |a, _, _| {
                a.reverse_bits()
            }),
            ("%r = call T @llvm.bswap.T(T %a)", |a, _, _| a.swap_bytes()),
            ("%r = call T @llvm.fshr.T(T %a, T %a, T 11)", |a, _, _| {
                a.rotate_right(11)
            }),
            (
                "%p = sitofp T %a to float; %q = fmul float %p, 0.25; %r = fptosi float %q to T",
                |a, _, _| (signed(a) as f32 * 0.25) as $signed as _,
            ),
            (
                "%p = uitofp T %a to double; %q = fmul double %p, 0.75; %r = fptoui double %q to T",
                |a, _, _| (a as f64 * 0.75) as _,
            ),
        ];
        for &(ir, rule) in table {
            $rows.push((
                $name,
                ir,
                Box::new(move |[a, b, c]| rule(a as _, b as _, c as _).into()),
            ));
        }
    }};
}

fn floats(rows: &mut Vec<Row>, name: &'static str, scalar: Scalar) {
    type Rule = fn(f64, f64, f64) -> f64;
    let table: &[(&str, Rule)] = &[
        ("%r = fadd T %a, %b", |a, b, _| a + b),
        (
            "%p = call T @llvm.fabs(T %a); %r = fsub T %b, %p",
            |a, b, _| b - a.abs(),
        ),
        ("%p = fneg T %a; %r = fmul T %p, %b", |a, b, _| -a * b),
        ("%r = call T @llvm.fma(T %a, T 4.0, T %c)", |a, _, c| {
            a * 4.0 + c
        }),
        ("%r = call T @llvm.fma(T %a, T 8.0, T %c)", |a, _, c| {
            a * 8.0 + c
        }),
        (
            "%p = call T @llvm.minnum(T %a, T %b); %r = call T @llvm.minnum(T %p, T %c)",
            |a, b, c| a.min(b).min(c),
        ),
        (
            "%p = call T @llvm.maxnum(T %a, T 0.0); %r = call T @llvm.minnum(T %p, T 1.0)",
            |a, _, _| a.clamp(0.0, 1.0),
        ),
        (
            "%p = call T @llvm.maxnum(T %a, T -2.0); %r = call T @llvm.minnum(T %p, T 4.0)",
            |a, _, _| a.clamp(-2.0, 4.0),
        ),
        ("%r = call T @llvm.floor(T %a)", |a, _, _| a.floor()),
        ("%r = call T @llvm.ceil(T %a)", |a, _, _| a.ceil()),
        ("%r = call T @llvm.roundeven(T %a)", |a, _, _| {
            a.round_ties_even()
        }),
        ("%r = call T @llvm.round(T %a)", |a, _, _| a.round()),
        ("%r = call T @llvm.copysign(T %a, T %b)", |a, b, _| {
            a.copysign(b)
        }),
        ("%r = call T @llvm.ldexp(T %a, i32 -3)", |a, _, _| a / 8.0),
        (
            "%p = fcmp ule T %a, %b; %r = select i1 %p, T %c, T 0.5",
            |a, b, c| if a <= b { c } else { 0.5 },
        ),
        (
            "%p = call i1 @llvm.is.fpclass(T %a, i32 8); %r = select i1 %p, T %b, T %c",
            |a, b, c| if a < 0.0 { b } else { c },
        ),
        (
            "%p = fptosi T %a to i32; %r = sitofp i32 %p to T",
            |a, _, _| f64::from(a as i32),
        ),
    ];
    for &(ir, rule) in table {
        let apply = move |bits: [u64; 3]| {
            let [a, b, c] = bits.map(|bits| to_f64(scalar, bits));
            from_f64(scalar, rule(a, b, c))
        };
        rows.push((name, ir, Box::new(apply)));
    }
}

/// A kernel that applies every row to the three values at the lane's, or the workgroup's, place in
/// the input.
fn kernel(rows: &[Row], bits: u32, id: &str) -> String {
    let ty = rows[0].0;
    let mut ir = format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) #0 {{
         %id = call i32 @llvm.amdgcn.{id}.id.x()\n"
    );
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        ir += &format!(
            "%from.{name} = getelementptr [3 x i64], ptr addrspace(1) %in, i32 %id, i32 {index}\n"
        );
        ir += &format!("%{name} = load {ty}, ptr addrspace(1) %from.{name}, align 8\n");
    }
    for (index, (_, row, _)) in rows.iter().enumerate() {
        let row = row
            .replace("BITS", &bits.to_string())
            .replace('T', ty)
            .replace("; ", "\n");
        ir += &["%p", "%q", "%n", "%d", "%r"]
            .iter()
            .fold(row, |row, name| {
                row.replace(name, &format!("{name}{index}"))
            });
        ir += &format!(
            "\n%to{index} = getelementptr [{} x i64], ptr addrspace(1) %out, i32 %id, i32 {index}\n",
            rows.len()
        );
        ir += &format!("store {ty} %r{index}, ptr addrspace(1) %to{index}, align 8\n");
    }
    ir + "ret void\n}\n"
}

fn check(rows: &[Row], bits: u32, value: impl Fn(u64) -> u64) {
    const CASES: usize = 40;
    let random = noise(6 * CASES as u32);
    let values: Vec<u64> = random
        .chunks(2)
        .map(|pair| value(u64::from(pair[0]) << 32 | u64::from(pair[1])))
        .collect();
    let input: Vec<u32> = values
        .iter()
        .flat_map(|&value| [value as u32, (value >> 32) as u32])
        .collect();
    for (chip, is_scalar) in
        crate::whole_generations().flat_map(|chip| [(chip, false), (chip, true)])
    {
        let object = compile(
            chip,
            &kernel(rows, bits, if is_scalar { "workgroup" } else { "workitem" }),
        );
        let (workgroups, size) = if is_scalar {
            (CASES as u32, 1)
        } else {
            (1, CASES as u32)
        };
        let output = run(&object, workgroups, size, &input)
            .unwrap_or_else(|fault| panic!("{chip:?}: {fault}"));
        for (sources, results) in values
            .as_chunks()
            .0
            .iter()
            .zip(output.chunks(2 * rows.len()))
        {
            for ((ty, ir, rule), found) in rows.iter().zip(results.chunks(2)) {
                let found = u64::from(found[1]) << 32 | u64::from(found[0]);
                assert_eq!(
                    found,
                    rule(*sources),
                    "{chip:?}, {ty}, scalar: {is_scalar}, `{ir}` of {sources:x?}"
                );
            }
        }
    }
}

/// Of any size, and now and then at an end of the range.
fn integer(bits: u32) -> impl Fn(u64) -> u64 {
    move |random| {
        [0, u64::MAX, 1 << 63, random >> (random >> 58)]
            .get(random as usize >> 8 & 7)
            .unwrap_or(&random)
            >> (64 - bits)
    }
}

#[test]
fn integers_agree() {
    let (mut short, mut word, mut long): (Vec<Row>, Vec<Row>, Vec<Row>) = Default::default();
    integers!(short, "i16", u16, i16);
    integers!(word, "i32", u32, i32);
    integers!(long, "i64", u64, i64);
    [(short, 16), (word, 32), (long, 64)]
        .into_iter()
        .for_each(|(rows, bits)| check(&rows, bits, integer(bits)));
}

#[test]
fn floats_agree() {
    for (name, scalar) in [
        ("half", Scalar::F16),
        ("float", Scalar::F32),
        ("double", Scalar::F64),
    ] {
        let mut rows = Vec::new();
        floats(&mut rows, name, scalar);
        check(&rows, 0, |random| {
            from_f64(scalar, random as i64 as f64 / 1e18)
        });
    }
}
