//! Number and string literals.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::{Token, TokenKind};
use shaderkiln_front::tree::ExprId;
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::{Scalar, Type, Value};

use super::parser::Parser;
use crate::keywords;
use crate::language::arithmetic_gate;
use crate::number::{Number, parse_number};

impl Parser<'_, '_> {
    pub(super) fn number(&mut self) -> Checked<ExprId> {
        let token = self.cursor.advance();
        let index = token.symbol.index();
        if let Some(value) = self.literals[index] {
            return Ok(self.cx.constant(value));
        }
        if let Some(value) = self.microscaling_literal(token)? {
            return Ok(self.cx.constant(value));
        }
        let number = parse_number(self.cx.text(token.symbol))
            .map_err(|message| fault!(token.loc, "{message}"))?;
        let scalar = match number {
            Number::Int { unsigned, bits, .. } => Scalar::integer(bits.into(), !unsigned),
            Number::Float { bits: 16, .. } => Scalar::F16,
            Number::Float { bits: 32, .. } => Scalar::F32,
            Number::Float { .. } => Scalar::F64,
        };
        let gate = match scalar {
            Scalar::F64 => &keywords::DOUBLE,
            Scalar::I64 | Scalar::U64 => &keywords::INT64,
            _ => arithmetic_gate(scalar),
        };
        let ty = Type::scalar(scalar);
        if !self.cx.language.is_open(gate) {
            self.cx.language.require(
                gate,
                token.loc,
                format_args!("a `{}` literal", self.cx.type_name(ty)),
            )?;
        }
        let value = match number {
            Number::Int { value, .. } => self.cx.module.constant(ty, value),
            Number::Float { value, .. } => self.cx.module.float_constant(ty, value),
        };
        self.literals[index] = Some(value);
        Ok(self.cx.constant(value))
    }

    /// A float whose suffix names a microscaling format, such as `1.5fe2m1`.
    fn microscaling_literal(&mut self, token: Token) -> Checked<Option<Value>> {
        let text = self.cx.text(token.symbol);
        if !text.as_bytes().last().is_some_and(u8::is_ascii_digit) || !text.contains('f') {
            return Ok(None);
        }
        let mut formats = keywords::SCALAR_NAMES
            .iter()
            .filter(|row| row.2.is_microscaling());
        let Some((digits, &(name, _, scalar, gate))) =
            formats.find_map(|row| Some((text.strip_suffix(row.1)?, row)))
        else {
            return Ok(None);
        };
        self.cx
            .language
            .require(&gate, token.loc, format_args!("a `{name}` literal"))?;
        let Ok(Number::Float { value, .. }) = parse_number(digits) else {
            return Ok(None);
        };
        Ok(Some(
            self.cx.module.float_constant(Type::scalar(scalar), value),
        ))
    }

    /// A string, which only some built-in functions take. It has the type `void`.
    pub(super) fn string(&mut self) -> Checked<ExprId> {
        self.cx.language.require(
            &gate!(EXT_debug_printf | EXT_abort | EXT_spirv_intrinsics),
            self.cursor.loc(),
            "a string literal",
        )?;
        let text = self.string_text()?;
        let value = self.cx.module.string(&text);
        Ok(self.cx.constant(value))
    }

    /// The string at the cursor, with its escapes replaced.
    pub(super) fn string_text(&mut self) -> Checked<String> {
        if self.cursor.peek() != TokenKind::String {
            return Err(self.unexpected("a string"));
        }
        let token = self.cursor.advance();
        let mut text = String::new();
        let mut chars = self.cx.text(token.symbol).chars().peekable();
        while let Some(c) = chars.next() {
            let escaped = if c == '\\' { chars.next() } else { None };
            let (radix, mut code, most) = match escaped {
                Some('x') => (16, 0, u32::MAX),
                Some(digit @ '0'..='7') => (8, digit as u32 - '0' as u32, 2),
                Some(letter) => (
                    0,
                    "abtnvfr"
                        .find(letter)
                        .map_or(letter as u32, |index| index as u32 + 7),
                    0,
                ),
                None => (0, c as u32, 0),
            };
            for _ in 0..most {
                let Some(digit) = chars
                    .next_if(|c| c.is_digit(radix))
                    .and_then(|c| c.to_digit(radix))
                else {
                    break;
                };
                code = code.saturating_mul(radix).saturating_add(digit);
            }
            match char::from_u32(code) {
                Some(c) if c != '\0' => text.push(c),
                _ => refuse!(
                    token.loc,
                    "this string has an escape for zero, or for no character at all"
                ),
            }
        }
        Ok(text)
    }
}
