//! Machine code, and its spelling as comments at the top of the `cpu` target's text.

use std::fmt::{self, Write};

/// An instruction set.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Isa {
    /// x86-64 with the next, and the parts F, DQ and VL of AVX-512.
    Avx512,
    /// x86-64 with AVX2, FMA, F16C, BMI1 and BMI2.
    Avx2,
    /// AArch64.
    Neon,
}

impl Isa {
    /// Every one, the widest first.
    pub const ALL: [Isa; 3] = [Isa::Avx512, Isa::Avx2, Isa::Neon];

    /// What the manual calls it.
    pub const fn name(self) -> &'static str {
        match self {
            Isa::Avx512 => "AVX-512",
            Isa::Avx2 => "AVX2",
            Isa::Neon => "NEON",
        }
    }

    /// The words in one of its vectors.
    pub const fn lanes(self) -> u32 {
        match self {
            Isa::Avx512 => 16,
            Isa::Avx2 => 8,
            Isa::Neon => 4,
        }
    }
}

/// A kernel for one instruction set.
#[derive(Clone, PartialEq, Debug)]
pub struct Image {
    /// What runs it.
    pub isa: Isa,
    /// A function that starts at the first byte, and may lie anywhere.
    pub code: Vec<u8>,
    /// The size of its [`context`](crate::context).
    pub context_bytes: u32,
    /// Where in the context `data` must lie.
    pub data_start: u32,
    /// Its constants.
    pub data: Vec<u8>,
}

/// A kernel's images, and what they have in common.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Compiled {
    /// The size of the argument block.
    pub argument_bytes: u32,
    /// The set, binding and element of each buffer in that block.
    pub bindings: Vec<[u32; 3]>,
    /// The message of each fault, which starts with its place and is one line.
    pub faults: Vec<String>,
    /// The code, the widest first.
    pub images: Vec<Image>,
}

/// Starts each line. The IR that follows takes it for a comment.
const PREFIX: &str = "// cpu ";

impl Compiled {
    /// The line that stands for a kernel that could not be compiled.
    pub fn refusal(reason: &str) -> String {
        format!("{PREFIX}refused {}\n", reason.replace(['\n', '\r'], " "))
    }

    /// Reads the top of `text`, with only the widest image that is for one of `isas`.
    ///
    /// # Errors
    /// With the reason why there is no such image.
    pub fn read<'a>(text: &'a str, isas: &[Isa]) -> Result<Compiled, &'a str> {
        let mut compiled = Compiled::default();
        for line in text.lines().map_while(|line| line.strip_prefix(PREFIX)) {
            let (key, rest) = line.split_once(' ').unwrap_or((line, ""));
            if key == "refused" {
                return Err(rest);
            }
            compiled
                .read_line(key, rest, isas)
                .ok_or("its machine code is damaged")?;
        }
        match compiled.images.is_empty() {
            true => Err("it has no machine code for this instruction set"),
            false => Ok(compiled),
        }
    }

    fn read_line(&mut self, key: &str, rest: &str, isas: &[Isa]) -> Option<()> {
        let wanted = isas.iter().find(|isa| isa.name() == key);
        let mut words = rest.split(' ');
        let mut number = || words.next()?.parse::<u32>().ok();
        match key {
            "arguments" => self.argument_bytes = number()?,
            "binding" => self.bindings.push([number()?, number()?, number()?]),
            "fault" => self.faults.push(rest.to_owned()),
            _ if wanted.is_some() && self.images.is_empty() => self.images.push(Image {
                isa: *wanted?,
                context_bytes: number()?,
                data_start: number()?,
                data: from_hex(words.next()?)?,
                code: from_hex(words.next()?)?,
            }),
            _ => {}
        }
        Some(())
    }
}

impl fmt::Display for Compiled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{PREFIX}arguments {}", self.argument_bytes)?;
        for [set, binding, element] in &self.bindings {
            writeln!(out, "{PREFIX}binding {set} {binding} {element}")?;
        }
        for fault in &self.faults {
            writeln!(out, "{PREFIX}fault {}", fault.replace(['\n', '\r'], " "))?;
        }
        for image in &self.images {
            let name = image.isa.name();
            write!(out, "{PREFIX}{name} {} ", image.context_bytes)?;
            write!(out, "{} {} ", image.data_start, to_hex(&image.data))?;
            out.write_str(&to_hex(&image.code))?;
            out.write_char('\n')?;
        }
        Ok(())
    }
}

// Both of these run unoptimised on megabytes, where plain loops are many times quicker than
// formatting and iterators.

fn to_hex(bytes: &[u8]) -> String {
    let digits = b"0123456789abcdef";
    let mut text = vec![0; 2 * bytes.len()];
    let room = text.as_mut_slice();
    let mut at = 0;
    while at < bytes.len() {
        room[2 * at] = digits[(bytes[at] >> 4) as usize];
        room[2 * at + 1] = digits[(bytes[at] & 15) as usize];
        at += 1;
    }
    String::from_utf8(text).expect("ASCII")
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.as_bytes();
    let mut bytes = vec![0; digits.len() / 2];
    let room = bytes.as_mut_slice();
    let mut at = 0;
    while at < digits.len() / 2 * 2 {
        let digit = match digits[at] {
            digit @ b'0'..=b'9' => digit - b'0',
            digit @ b'a'..=b'f' => digit - b'a' + 10,
            _ => return None,
        };
        room[at / 2] = room[at / 2] << 4 | digit;
        at += 1;
    }
    Some(bytes)
}
