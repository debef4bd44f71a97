//! Scalars, vectors and matrices.

use std::fmt;

use shaderkiln_ir::Scalar;

/// The type of a component, in the order of the usual arithmetic conversions: two operands meet at
/// the later one. Several have the same bits, and differ only to overloading.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) enum Base {
    Bool,
    /// Of a constant that is made only of numbers with no suffix. It has 64 bits.
    LiteralInt,
    MinInt,
    MinUint,
    Int16,
    Uint16,
    Int,
    Uint,
    Int64,
    Uint64,
    LiteralFloat,
    MinFloat,
    Float16,
    /// `half`, when that has 32 bits.
    Half,
    Float,
    Double,
}

/// Each name, with its meaning without and with 16-bit types.
const NAMES: [(&str, Base, Base); 23] = {
    use Base::*;
    [
        ("float", Float, Float),
        ("uint", Uint, Uint),
        ("int", Int, Int),
        ("bool", Bool, Bool),
        ("half", Half, Float16),
        ("double", Double, Double),
        ("dword", Uint, Uint),
        ("min16float", MinFloat, Float16),
        ("min10float", MinFloat, Float16),
        ("min16int", MinInt, Int16),
        ("min12int", MinInt, Int16),
        ("min16uint", MinUint, Uint16),
        ("float16_t", Float16, Float16),
        ("float32_t", Float, Float),
        ("float64_t", Double, Double),
        ("int16_t", Int16, Int16),
        ("uint16_t", Uint16, Uint16),
        ("int32_t", Int, Int),
        ("uint32_t", Uint, Uint),
        ("int64_t", Int64, Int64),
        ("uint64_t", Uint64, Uint64),
        ("int8_t4_packed", Uint, Uint),
        ("uint8_t4_packed", Uint, Uint),
    ]
};

impl Base {
    pub fn scalar(self) -> Scalar {
        match self {
            Base::Bool => Scalar::Bool,
            Base::MinInt | Base::Int => Scalar::I32,
            Base::MinUint | Base::Uint => Scalar::U32,
            Base::Int16 => Scalar::I16,
            Base::Uint16 => Scalar::U16,
            Base::LiteralInt | Base::Int64 => Scalar::I64,
            Base::Uint64 => Scalar::U64,
            Base::Float16 => Scalar::F16,
            Base::MinFloat | Base::Half | Base::Float => Scalar::F32,
            Base::LiteralFloat | Base::Double => Scalar::F64,
        }
    }

    pub fn is_float(self) -> bool {
        self as u8 >= Base::LiteralFloat as u8
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Base::LiteralInt | Base::LiteralFloat)
    }

    /// Whether a device may compute it with fewer than its 32 bits.
    pub fn is_minimum(self) -> bool {
        matches!(self, Base::MinInt | Base::MinUint | Base::MinFloat)
    }

    /// What a literal is when nothing else decides.
    pub fn concrete(self) -> Base {
        match self {
            Base::LiteralInt => Base::Int,
            Base::LiteralFloat => Base::Float,
            other => other,
        }
    }

    pub fn unsigned(self) -> Base {
        match self {
            Base::MinInt => Base::MinUint,
            Base::Int16 => Base::Uint16,
            Base::Int | Base::LiteralInt => Base::Uint,
            Base::Int64 => Base::Uint64,
            other => other,
        }
    }

    /// The type in which an operator works on `self` and `other`.
    pub fn meet(self, other: Base) -> Base {
        let later = self.max(other);
        if self.is_literal() && other.is_literal() {
            later
        } else {
            later.concrete()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Shape {
    Scalar,
    Vector(u8),
    /// Rows, then columns.
    Matrix(u8, u8),
}

impl Shape {
    /// A vector, or a scalar for one component.
    pub fn of(count: u32) -> Shape {
        if count == 1 {
            Shape::Scalar
        } else {
            Shape::Vector(count as u8)
        }
    }

    pub fn count(self) -> u32 {
        match self {
            Shape::Scalar => 1,
            Shape::Vector(size) => size.into(),
            Shape::Matrix(rows, columns) => (rows * columns).into(),
        }
    }

    /// How many vectors hold it in the IR, and their size. A matrix of one row or one column is
    /// one vector.
    pub fn vectors(self) -> (u32, u32) {
        match self {
            Shape::Matrix(rows @ 2.., columns @ 2..) => (rows.into(), columns.into()),
            other => (1, other.count()),
        }
    }

    /// Whether it is one vector, of which a Direct3D constant buffer has a component in each
    /// register.
    pub fn is_spread(self, row_major: bool) -> bool {
        matches!(
            (self, row_major),
            (Shape::Matrix(1, 2..), false) | (Shape::Matrix(2.., 1), true)
        )
    }

    /// The shape in which an operator works on `self` and `other`: a scalar spreads, and the larger
    /// is cut down.
    pub fn meet(self, other: Shape) -> Option<Shape> {
        use Shape::*;
        Some(match (self, other) {
            (_, Scalar) => self,
            _ if self.count() == 1 => other,
            _ if other.count() == 1 => self,
            (Vector(a), Vector(b)) => Vector(a.min(b)),
            (Matrix(a, b), Matrix(c, d)) if a <= c && b <= d => self,
            (Matrix(a, b), Matrix(c, d)) if c <= a && d <= b => other,
            (Matrix(..), Matrix(..)) => return None,
            _ if self.count() == other.count() => self,
            _ if self.vectors().0 > 1 || other.vectors().0 > 1 => return None,
            _ if self.count() < other.count() => self,
            _ => other,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Numeric {
    pub base: Base,
    pub shape: Shape,
}

impl Numeric {
    pub const fn new(base: Base, shape: Shape) -> Numeric {
        Numeric { base, shape }
    }

    pub fn with_base(self, base: Base) -> Numeric {
        Numeric { base, ..self }
    }

    pub fn with_shape(self, shape: Shape) -> Numeric {
        Numeric { shape, ..self }
    }

    /// The type that a name such as `half3x2` stands for.
    pub fn named(text: &str, has_16_bit_types: bool) -> Option<Numeric> {
        let (name, shape) = match *text.as_bytes() {
            [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => (
                &text[..text.len() - 3],
                Shape::Matrix(rows - b'0', columns - b'0'),
            ),
            [.., size @ b'1'..=b'4'] => (&text[..text.len() - 1], Shape::Vector(size - b'0')),
            _ => (text, Shape::Scalar),
        };
        if !matches!(
            name.as_bytes(),
            [b'f' | b'u' | b'i' | b'b' | b'h' | b'd' | b'm', ..]
        ) {
            return None;
        }
        let row = NAMES.iter().find(|row| row.0 == name)?;
        Some(Numeric::new(
            if has_16_bit_types { row.2 } else { row.1 },
            shape,
        ))
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let base = self.base.concrete();
        out.write_str(
            NAMES
                .iter()
                .find(|row| row.1 == base)
                .map_or("", |row| row.0),
        )?;
        match self.shape {
            Shape::Scalar => Ok(()),
            Shape::Vector(size) => write!(out, "{size}"),
            Shape::Matrix(rows, columns) => write!(out, "{rows}x{columns}"),
        }
    }
}
