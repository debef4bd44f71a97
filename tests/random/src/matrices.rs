//! Programs of cooperative matrices, which need a whole subgroup and so are a kind of their own.
//!
//! Nothing in one depends on which lane holds which element, or on the size of a subgroup: every
//! subgroup computes and stores the same. All numbers are whole, and small enough for a `float16_t`.

use crate::program::INPUT_WORDS;
use crate::types::Random;

/// The elements of each array that matrices are loaded from.
const ELEMENTS: usize = 1024;
/// Sums are kept below this between statements. Factors are at most 2 and the depth at most 32, so
/// one statement cannot take a sum past 2,048.
const MODULUS: usize = 61;

/// The type of a matrix's elements.
#[derive(Clone, Copy)]
struct Element {
    name: &'static str,
    /// What the names of its vectors start with.
    vector: &'static str,
    bytes: usize,
}

const fn element(name: &'static str, vector: &'static str, bytes: usize) -> Element {
    Element {
        name,
        vector,
        bytes,
    }
}

const HALF: Element = element("float16_t", "f16vec", 2);
const BRAIN: Element = element("bfloat16_t", "bf16vec", 2);
const FLOAT: Element = element("float", "vec", 4);
const BYTE: Element = element("int8_t", "i8vec", 1);
const UNSIGNED_BYTE: Element = element("uint8_t", "u8vec", 1);
const SHORT: Element = element("int16_t", "i16vec", 2);
const INT: Element = element("int", "ivec", 4);

/// Those of A, B and the sums. The commonest come twice.
const ELEMENT_TYPES: [[Element; 3]; 11] = [
    [HALF, HALF, FLOAT],
    [HALF, HALF, FLOAT],
    [HALF, HALF, HALF],
    [HALF, HALF, HALF],
    [BRAIN, BRAIN, FLOAT],
    [FLOAT, FLOAT, FLOAT],
    [BYTE, BYTE, INT],
    [BYTE, BYTE, INT],
    [UNSIGNED_BYTE, BYTE, INT],
    [BYTE, UNSIGNED_BYTE, INT],
    [BYTE, BYTE, SHORT],
];

/// One of the three types of matrix in a program, with the shared array that feeds it.
#[derive(Clone, Copy)]
struct Role {
    /// The macro for the type. In lower case it starts the names of its variables.
    letter: char,
    usage: &'static str,
    element: Element,
    rows: usize,
    columns: usize,
    /// The components in each of the array's elements.
    width: usize,
}

struct Writer {
    random: Random,
    roles: [Role; 3],
    text: String,
}

/// The program with this seed. It reads binding 0, and writes binding 2.
pub fn generate(seed: u64) -> String {
    let mut random = Random(Random(seed).next());
    let elements = random.pick(&ELEMENT_TYPES);
    let [m, n, k] = match random.below(4) {
        0 => [(); 3].map(|()| random.pick(&[1, 2, 4, 8, 12, 16, 24])),
        1 => random.pick(&[
            [16, 8, 16],
            [16, 8, 8],
            [8, 8, 32],
            [32, 16, 16],
            [16, 16, 32],
        ]),
        _ => [16; 3],
    };
    let sides = [[m, k], [k, n], [m, n]];
    let roles = [0, 1, 2].map(|at| Role {
        letter: ['A', 'B', 'C'][at],
        usage: ["A", "B", "Accumulator"][at],
        element: elements[at],
        rows: sides[at][0],
        columns: sides[at][1],
        width: random.pick(&[1, 2, 4]),
    });
    let mut writer = Writer {
        random,
        roles,
        text: String::new(),
    };
    writer.declarations();
    writer.main();
    writer.text
}

impl Role {
    fn array(self) -> String {
        format!("{}s", self.letter.to_ascii_lowercase())
    }

    fn array_element(self) -> String {
        match self.width {
            1 => self.element.name.into(),
            width => format!("{}{width}", self.element.vector),
        }
    }
}

impl Writer {
    fn line(&mut self, text: &str) {
        self.text += text;
        self.text.push('\n');
    }

    fn declarations(&mut self) {
        self.line("#version 450");
        for extension in [
            "KHR_cooperative_matrix",
            "KHR_memory_scope_semantics",
            "EXT_shader_explicit_arithmetic_types",
            "EXT_bfloat16",
        ] {
            self.line(&format!("#extension GL_{extension} : require"));
        }
        self.line("layout(local_size_x = 64) in;\n#define me gl_LocalInvocationIndex");
        self.line(&format!(
            "layout(binding = 0) readonly buffer Input {{ uint words[{INPUT_WORDS}]; }};"
        ));
        self.line("layout(binding = 2) buffer Output { int results[]; };");
        self.line("layout(constant_id = 0) const int chosen = 1;");
        self.line(&format!(
            "int number(uint at) {{ return int((at * at + words[at % {INPUT_WORDS}u]) % 5u) - 2; }}"
        ));
        for role in self.roles {
            let Role { rows, columns, .. } = role;
            self.line(&format!(
                "#define {}_OF(T) coopmat<T, gl_ScopeSubgroup, {rows}, {columns}, gl_MatrixUse{}>",
                role.letter, role.usage
            ));
            self.line(&format!(
                "#define {0} {0}_OF({1})",
                role.letter, role.element.name
            ));
            let length = ELEMENTS / role.width;
            self.line(&format!(
                "shared {} {}[{length}];",
                role.array_element(),
                role.array()
            ));
        }
        let sum = self.roles[2].element.name;
        self.line(&format!(
            "C cut(C c) {{ for (int i = 0; i < c.length(); i++) \
             c[i] = {sum}((int(c[i]) + {offset}) % {MODULUS} - {half}); return c; }}",
            offset = MODULUS * 64,
            half = MODULUS / 2,
        ));
    }

    /// Fills the array of `role` with numbers from -2 to 2, or from 0 if they are unsigned.
    fn fill(&mut self, role: Role) {
        let Role { width, element, .. } = role;
        let magnitude = if element.name.starts_with('u') {
            "abs"
        } else {
            ""
        };
        let salt = self.random.below(1000);
        let number = |at| {
            format!(
                "{}(float({magnitude}(number({width}u * i + {}u))))",
                element.name,
                salt + at
            )
        };
        let numbers: Vec<String> = (0..width).map(number).collect();
        self.line(&format!(
            "for (uint i = me; i < {}u; i += 64u) {}[i] = {}({});",
            ELEMENTS / width,
            role.array(),
            role.array_element(),
            numbers.join(", ")
        ));
    }

    /// The array, element, stride and layout of a load or a store, aligned as Vulkan demands.
    fn place(&mut self, role: Role) -> String {
        let is_row_major = self.random.one_in(2);
        let (lines, length) = match is_row_major {
            true => (role.rows, role.columns),
            false => (role.columns, role.rows),
        };
        // In components, and then in the array's elements.
        let step = 16 / role.element.bytes;
        let mut stride = length.next_multiple_of(step);
        if lines * (stride + step) <= ELEMENTS && self.random.one_in(2) {
            stride += step;
        }
        let starts = (ELEMENTS - lines * stride) / step + 1;
        let [step, stride] = [step, stride].map(|it| it / role.width);
        let word = self.random.below(INPUT_WORDS);
        let start = match self.random.one_in(2) {
            true => format!("words[{word}] % {starts}u * {step}u"),
            false => (self.random.below(starts) * step).to_string(),
        };
        // The compiler cannot know that this sum is the stride.
        let unknown = self.random.pick(&["", "", " + gl_WorkGroupID.x"]);
        let layout = if is_row_major { "Row" } else { "Column" };
        format!(
            "{}, {start}, {stride}u{unknown}, gl_CooperativeMatrixLayout{layout}Major",
            role.array()
        )
    }

    /// One of the two variables of a role, perhaps chosen at run time.
    fn variable(&mut self, role: usize) -> String {
        let index = match self.random.below(12) {
            0 => format!("words[{}] % 2u", self.random.below(INPUT_WORDS)),
            other => (other % 2).to_string(),
        };
        format!("{}[{index}]", self.roles[role].letter.to_ascii_lowercase())
    }

    fn load(&mut self, role: usize) -> String {
        let variable = self.variable(role);
        format!("coopMatLoad({variable}, {});", self.place(self.roles[role]))
    }

    /// A statement that leaves every sum below the modulus.
    fn statement(&mut self) -> String {
        let [a, b, c, other] = [0, 1, 2, 2].map(|role| self.variable(role));
        let [factor, _, sum] = self.roles.map(|role| role.element.name);
        let word = format!("words[{}]", self.random.below(INPUT_WORDS));
        let product = format!("coopMatMulAdd({a}, {b}, {other})");
        match self.random.below(12) {
            0 | 1 => {
                let role = self.random.below(3);
                self.load(role)
            }
            2 => {
                let [then, otherwise] = [(); 2].map(|()| self.statement());
                format!("if ({word} % 2u == uint(chosen) % 2u) {{ {then} }} else {{ {otherwise} }}")
            }
            3 | 4 => {
                let loads = self.load(0) + &self.load(1);
                format!(
                    "{{ for (uint k = 0u; k <= {word} % 4u; k++) \
                     {{ {loads} {c} = coopMatMulAdd({a}, {b}, {c}); }} {c} = cut({c}); }}"
                )
            }
            5 => format!("{c} = cut(coopMatMulAdd({a}, {b}, C({word} % 2u)) * {sum}(2));"),
            6 => format!("{c} = cut(coopMatMulAdd({a}, {b}, C(0)) - {product});"),
            7 => format!("{c} = cut(C(C_OF(float)({c}) * 3.0) + -{other});"),
            8 => format!(
                "for (int i = 0; i < {a}.length(); i++) {a}[i] = {factor}(2.0 - abs(float({a}[i])));"
            ),
            9 => format!("{a} = A({factor}(float({word} % 3u)));"),
            10 if self.roles[2].element.vector.starts_with('i') => format!(
                "{c} = cut(coopMatMulAdd({a}, {b}, {other}, gl_MatrixOperandsSaturatingAccumulation));"
            ),
            _ => format!("{c} = cut({product});"),
        }
    }

    fn main(&mut self) {
        self.line("void main() {");
        for role in self.roles {
            self.fill(role);
        }
        self.line("barrier();\nA a[2]; B b[2]; C c[2];");
        for (role, index) in self.roles.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
            let place = self.place(role);
            let name = role.letter.to_ascii_lowercase();
            self.line(&format!("coopMatLoad({name}[{index}], {place});"));
        }
        for _ in 0..self.random.between(1, 5) {
            let statement = self.statement();
            self.line(&statement);
        }
        // One sum leaves through its array, and the other directly.
        let sums = self.roles[2];
        let place = self.place(sums);
        self.line(&format!(
            "barrier();\ncoopMatStore(coopMatMulAdd(a[0], b[1], c[0]), {place});\nbarrier();"
        ));
        let component = match sums.width {
            1 => "cs[i]".into(),
            width => format!("cs[i / {width}u][i % {width}u]"),
        };
        self.line(&format!(
            "for (uint i = me; i < {ELEMENTS}u; i += 64u) results[i] = int({component});"
        ));
        let layout = self.random.pick(&["Row", "Column"]);
        self.line(&format!(
            "coopMatStore(C_OF(int)(c[1]), results, {ELEMENTS}, 32, \
             gl_CooperativeMatrixLayout{layout}Major);\n}}"
        ));
    }
}
