//! Programs in the manner of a compute kernel, for the passes that only native targets run: vectors
//! of halves, neighbouring accesses to shared memory and buffers, and loops with invariants.
//!
//! Every float is a whole number of at most 2,048, so no half rounds.

use crate::types::Random;

const INVOCATIONS: usize = 64;
/// The elements that each invocation owns, in each shared array and in the output.
const OWNED: usize = 8;
/// The floats in each of the two inputs.
const INPUTS: usize = 1024;
/// The largest magnitude in a variable or in memory, and in an expression.
const STORED: u32 = 30;
const EXACT: u32 = 2048;
/// More than any loop's counter reaches.
const TRIPS: usize = 4;

/// A vector of floats or halves, or with one component a scalar.
#[derive(Clone, Copy, PartialEq)]
struct Type {
    is_half: bool,
    size: usize,
}

const fn halves(size: usize) -> Type {
    Type {
        is_half: true,
        size,
    }
}

const fn floats(size: usize) -> Type {
    Type {
        is_half: false,
        size,
    }
}

/// Each has a shared array, and a view of an input.
const IN_MEMORY: [Type; 5] = [halves(1), halves(2), halves(4), floats(1), floats(2)];

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.is_half, self.size) {
            (true, 1) => out.write_str("float16_t"),
            (false, 1) => out.write_str("float"),
            (true, size) => write!(out, "f16vec{size}"),
            (false, size) => write!(out, "vec{size}"),
        }
    }
}

/// An expression, and a bound on its magnitude.
type Bounded = (String, u32);

struct Writer {
    random: Random,
    text: String,
    variables: Vec<Type>,
    /// The loops around the statement at hand, whose counters are `i0`, `i1` and so on.
    loops: usize,
    /// Whether invocations may be writing shared memory, so that each may read only its own part.
    is_writing: bool,
    /// Whether an invocation's own elements are neighbours, and not `INVOCATIONS` apart.
    owns_runs: bool,
}

/// The kernel with this seed. It runs as one workgroup on [`inputs`].
pub fn generate(seed: u64) -> String {
    let mut random = Random(Random(seed).next());
    let mut writer = Writer {
        owns_runs: random.one_in(2),
        random,
        text: String::new(),
        variables: Vec::new(),
        loops: 0,
        is_writing: false,
    };
    writer.declarations();
    writer.main();
    writer.text
}

/// What the buffers of the kernel with this seed start with, by binding: halves, floats, and zeros.
/// The first float is -1.
pub fn inputs(seed: u64) -> [Vec<u8>; 3] {
    const HALVES: [u16; 6] = [0, 0x3c00, 0x4000, 0x4200, 0x4400, 0x4500];
    let mut random = Random(!seed);
    let mut half = || random.pick(&HALVES) | (random.below(2) as u16) << 15;
    let halves = (0..INPUTS).flat_map(|_| half().to_le_bytes()).collect();
    let floats = (1..INPUTS).map(|_| random.below(11) as f32 - 5.0);
    let floats = [-1.0].into_iter().chain(floats).flat_map(f32::to_le_bytes);
    let output = vec![0; 64 * OWNED * INVOCATIONS];
    [halves, floats.collect(), output]
}

impl Writer {
    fn line(&mut self, depth: usize, text: &str) {
        self.text += &format!("{}{text}\n", "    ".repeat(depth));
    }

    fn declarations(&mut self) {
        self.line(0, "#version 450");
        for name in ["explicit_arithmetic_types_float16", "16bit_storage"] {
            self.line(0, &format!("#extension GL_EXT_shader_{name} : require"));
        }
        self.line(0, &format!("layout(local_size_x = {INVOCATIONS}) in;"));
        let count = OWNED * INVOCATIONS;
        let mut outputs = String::new();
        for ty in IN_MEMORY {
            let binding = usize::from(!ty.is_half);
            let block = format!("readonly buffer In_{ty} {{ {ty} in_{ty}[]; }}");
            self.line(0, &format!("layout(binding = {binding}) {block};"));
            self.line(0, &format!("shared {ty} shared_{ty}[{count}];"));
            outputs += &format!("{ty} out_{ty}[{count}]; ");
        }
        let block = format!("buffer Out {{ {outputs}float results[]; }}");
        self.line(0, &format!("layout(binding = 2) {block};"));
    }

    fn main(&mut self) {
        self.line(0, "void main() {");
        self.line(1, "uint id = gl_LocalInvocationID.x;");
        self.line(1, "uint minus = uint(int(in_float[0]));");
        for ty in IN_MEMORY {
            let own = format!("shared_{ty}[id * {OWNED} + at]");
            let fill = format!("{own} = in_{ty}[id + at * 5];");
            self.line(1, &format!("for (uint at = 0; at < {OWNED}; at++) {fill}"));
        }
        self.line(1, "barrier();");
        for index in 0..self.random.between(3, 6) {
            let ty = self.any_type();
            let (first, _) = self.load(ty);
            self.line(1, &format!("{ty} v{index} = {first};"));
            self.variables.push(ty);
        }
        for _ in 0..self.random.between(3, 7) {
            self.statement(1, true);
        }
        let mut at = 0;
        for (index, ty) in self.variables.clone().into_iter().enumerate() {
            for component in "xyzw".chars().take(ty.size) {
                let result = format!("results[id * 24 + {at}]");
                self.line(1, &format!("{result} = float(v{index}.{component});"));
                at += 1;
            }
        }
        self.line(0, "}");
    }

    fn any_type(&mut self) -> Type {
        Type {
            is_half: !self.random.one_in(3),
            size: self.random.pick(&[1, 2, 2, 3, 4, 4]),
        }
    }

    /// A number below [`TRIPS`].
    fn counter(&mut self) -> String {
        match self.random.below(self.loops + 1).checked_sub(1) {
            Some(index) => format!("i{index}"),
            None => "0".into(),
        }
    }

    /// The index of one of this invocation's elements. It may wrap on the way.
    fn own_index(&mut self) -> String {
        let within = self.random.below(OWNED - TRIPS + 1);
        let counter = self.counter();
        match (self.owns_runs, self.random.below(3)) {
            (true, 0) => format!("id * {OWNED} + minus + {counter} + {}", within + 1),
            (true, _) => format!("id * {OWNED} + {counter} + {within}"),
            (false, _) => format!("id + ({counter} + {within}) * {INVOCATIONS}"),
        }
    }

    /// An index below 256.
    fn any_index(&mut self) -> String {
        let starts = ["id", "id * 2", "(id ^ 5)", "id / 4 * 4", "minus + 1", "0"];
        let start = self.random.pick(&starts);
        let step = self.random.pick(&[1, 1, 1, 2, 16]);
        format!(
            "{start} + {} + {}",
            self.counter(),
            step * self.random.below(6)
        )
    }

    /// `text`, of the type `from`, as a `to`.
    fn fitted(&mut self, text: String, from: Type, to: Type) -> String {
        if from == to && !self.random.one_in(3) {
            return text;
        }
        let count = if self.random.one_in(4) { 1 } else { to.size };
        let components = &['x', 'y', 'z', 'w'][..from.size];
        let picked: String = (0..count).map(|_| self.random.pick(components)).collect();
        format!("{to}({text}.{picked})")
    }

    fn load(&mut self, ty: Type) -> Bounded {
        let from = match self.random.pick(&IN_MEMORY) {
            _ if IN_MEMORY.contains(&ty) && self.random.one_in(2) => ty,
            any => any,
        };
        let text = match self.random.below(6) {
            0 => format!("out_{from}[{}]", self.own_index()),
            1 | 2 => format!("in_{from}[{}]", self.any_index()),
            _ if self.is_writing => format!("shared_{from}[{}]", self.own_index()),
            _ => {
                let far = self.random.pick(&[0, 0, 64, 256]);
                format!("shared_{from}[{} + {far}]", self.any_index())
            }
        };
        (self.fitted(text, from, ty), STORED)
    }

    fn leaf(&mut self, ty: Type) -> Bounded {
        let scalar = Type { size: 1, ..ty };
        let parts: Vec<String> = match self.random.below(10) {
            0 => vec![self.random.pick(&["-1", "0", "2", "3", "4"]).into()],
            1 => (0..ty.size)
                .map(|_| self.random.below(5).to_string())
                .collect(),
            2 => (0..ty.size).map(|_| self.load(scalar).0).collect(),
            3..6 => return self.load(ty),
            _ => {
                let alike = self.variables.iter().position(|&it| it == ty);
                let any = self.random.below(self.variables.len());
                let index = alike.filter(|_| self.random.one_in(2)).unwrap_or(any);
                let text = self.fitted(format!("v{index}"), self.variables[index], ty);
                return (text, STORED);
            }
        };
        (format!("{ty}({})", parts.join(", ")), STORED)
    }

    fn within(&mut self, ty: Type, depth: usize, limit: u32) -> Bounded {
        match self.expression(ty, depth) {
            (text, bound) if bound <= limit => (text, bound),
            (text, _) => (
                format!("clamp({text}, {ty}(-{STORED}), {ty}({STORED}))"),
                STORED,
            ),
        }
    }

    fn expression(&mut self, ty: Type, depth: usize) -> Bounded {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let form = self.random.below(12);
        let limit = if form < 4 { STORED } else { EXACT / 2 };
        let [(a, of_a), (b, of_b)] = [(); 2].map(|()| self.within(ty, depth, limit));
        match form {
            0 | 1 => {
                let (c, of_c) = self.within(ty, depth, EXACT / 2);
                (format!("fma({a}, {b}, {c})"), of_a * of_b + of_c)
            }
            2 | 3 => (format!("({a} * {b})"), of_a * of_b),
            4 => (format!("({a} + {b})"), of_a + of_b),
            5 => (format!("({a} - {b})"), of_a + of_b),
            6 => (format!("min({a}, {b})"), of_a.max(of_b)),
            7 => (format!("max(-{a}, {b})"), of_a.max(of_b)),
            8 => (format!("(abs({a}) - abs({b}))"), of_a + of_b),
            9 => (
                format!("({} ? {a} : -{b})", self.condition()),
                of_a.max(of_b),
            ),
            10 => {
                let is_half = !ty.is_half;
                let (other, bound) = self.expression(Type { is_half, ..ty }, depth);
                (format!("{ty}({other})"), bound)
            }
            _ => self.leaf(ty),
        }
    }

    fn condition(&mut self) -> String {
        match self.random.below(3) {
            0 => format!("id % {} == 1", self.random.between(2, 5)),
            1 => format!("in_float[{} + 1] > 0", self.counter()),
            _ => format!("float({}) > 0", self.leaf(halves(1)).0),
        }
    }

    fn block(&mut self, depth: usize, head: &str, is_uniform: bool) {
        self.line(depth, &format!("{head} {{"));
        for _ in 0..self.random.between(1, 3) {
            self.statement(depth + 1, is_uniform);
        }
        self.line(depth, "}");
    }

    fn repeat(&mut self, depth: usize, is_uniform: bool) {
        let name = format!("i{}", self.loops);
        let (trips, is_uniform) = match self.random.below(3) {
            0 => (format!("id % {TRIPS}"), false),
            _ => (
                format!("minus + {}", self.random.between(1, TRIPS)),
                is_uniform,
            ),
        };
        self.loops += 1;
        let head = format!("for (uint {name} = 0; {name} < {trips}; {name}++)");
        self.block(depth, &head, is_uniform);
        self.loops -= 1;
    }

    /// `is_uniform` says that the whole workgroup comes here together.
    fn statement(&mut self, depth: usize, is_uniform: bool) {
        let nests = depth < 4;
        match self.random.below(14) {
            0..3 if nests => self.repeat(depth, is_uniform),
            3 if nests => {
                let head = format!("if ({})", self.condition());
                self.block(depth, &head, false);
                if self.random.one_in(2) {
                    self.block(depth, "else", false);
                }
            }
            4 | 5 if is_uniform && !self.is_writing => {
                self.line(depth, "barrier();");
                self.is_writing = true;
                for _ in 0..self.random.between(2, 6) {
                    self.store(depth, "shared");
                }
                self.is_writing = false;
                self.line(depth, "barrier();");
            }
            6 => (0..self.random.between(1, 4)).for_each(|_| self.store(depth, "out")),
            _ => self.assignment(depth),
        }
    }

    fn store(&mut self, depth: usize, memory: &str) {
        let ty = self.random.pick(&IN_MEMORY);
        for _ in 0..self.random.between(1, 2) {
            let levels = self.random.below(2);
            let (value, _) = self.within(ty, levels, STORED);
            // The sign of a zero depends on what was fused, so none reaches the output.
            let zero = if memory == "out" {
                &format!(" + {ty}(0)")
            } else {
                ""
            };
            let index = self.own_index();
            self.line(depth, &format!("{memory}_{ty}[{index}] = {value}{zero};"));
        }
    }

    fn assignment(&mut self, depth: usize) {
        let index = self.random.below(self.variables.len());
        let mut ty = self.variables[index];
        let mut target = format!("v{index}");
        if ty.size > 1 && self.random.one_in(4) {
            let part = self.random.pick(&["x", "y", "yx"]);
            target = format!("{target}.{part}");
            ty.size = part.len();
        }
        let levels = self.random.between(1, 2);
        let (value, _) = self.within(ty, levels, STORED);
        self.line(depth, &format!("{target} = {value};"));
    }
}
