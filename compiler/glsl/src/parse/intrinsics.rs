//! `GL_EXT_spirv_intrinsics`: declarations that spell SPIR-V directly.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::tree::ExprKind;
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::{Capability, Decoration, ExecutionMode, Opcode, StorageClass};
use shaderkiln_ir::{Flags, Op, Scalar, Type, Value};

use super::parser::Parser;
use crate::check::values;
use crate::keywords::Keyword;

/// The arguments of one of the `spirv_` qualifiers.
struct Arguments {
    set: Option<String>,
    /// The value of `id =`, or else the first argument that has no name.
    number: u32,
    operands: Vec<Value>,
}

/// What the operands of a qualifier become, unless `spirv_id` says otherwise.
#[derive(Clone, Copy, PartialEq)]
enum Operands {
    Literals,
    /// The ids of constants.
    Constants,
    /// Those, or the ids of global variables.
    ConstantsOrVariables,
}

impl Parser<'_, '_> {
    /// Reads the arguments, and declares the extensions and capabilities among them.
    fn spirv_arguments(&mut self, kind: Operands) -> Checked<Arguments> {
        let start = self.cursor.loc();
        self.expect(TokenKind::LeftParen)?;
        self.nest()?;
        let mut set = None;
        let mut number = None;
        let mut operands = Vec::new();
        loop {
            let is_named = self.cursor.peek() == TokenKind::Identifier
                && self.cursor.token_ahead(1).kind == TokenKind::Assign;
            if is_named {
                let name = self.word()?;
                self.cursor.advance();
                match self.cx.text(name.symbol) {
                    "set" => set = Some(self.string_text()?),
                    "id" => number = Some(self.spirv_number()?),
                    "extensions" => self.spirv_list(|parser| {
                        parser
                            .string_text()
                            .map(|name| parser.cx.add_extension(name))
                    })?,
                    "capabilities" => self.spirv_list(|parser| {
                        parser
                            .spirv_number()
                            .map(|number| parser.cx.add_capability(Capability(number)))
                    })?,
                    other => refuse!(
                        name.loc,
                        "unknown argument `{other}`; expected `extensions`, `capabilities`, `set` or `id`"
                    ),
                }
            } else if number.is_none() {
                number = Some(self.spirv_number()?);
            } else {
                self.spirv_operand(kind, &mut operands)?;
            }
            if !self.cursor.eat(TokenKind::Comma) {
                break;
            }
        }
        self.unnest();
        self.expect(TokenKind::RightParen)?;
        let Some(number) = number else {
            refuse!(
                self.cursor.since(start),
                "this needs the number that SPIR-V gives it"
            )
        };
        Ok(Arguments {
            set,
            number,
            operands,
        })
    }

    fn spirv_list(&mut self, mut item: impl FnMut(&mut Self) -> Checked<()>) -> Checked<()> {
        self.expect(TokenKind::LeftBracket)?;
        item(self)?;
        while self.cursor.eat(TokenKind::Comma) {
            item(self)?;
        }
        self.expect(TokenKind::RightBracket)
    }

    fn spirv_number(&mut self) -> Checked<u32> {
        let number = self.sound_conditional()?;
        values::unsigned_constant(self.cx, number, "a SPIR-V number")
    }

    fn spirv_operand(&mut self, kind: Operands, operands: &mut Vec<Value>) -> Checked<()> {
        let may_name_variables = kind == Operands::ConstantsOrVariables;
        let mut is_id = kind != Operands::Literals;
        if self.cursor.peek() == TokenKind::Identifier
            && self.cx.text(self.cursor.token().symbol) == "spirv_id"
        {
            self.cursor.advance();
            is_id = true;
        }
        if self.at_declaration()? && matches!(self.keyword(), None | Some(Keyword::Type(_))) {
            let ty = self.type_specifier()?;
            operands.push(self.cx.module.type_operand(ty));
            return Ok(());
        }
        let expr = self.sound_conditional()?;
        if let (ExprKind::Variable(variable), true) = (self.cx.tree[expr].kind, may_name_variables)
        {
            if matches!(
                self.cx.tree[variable].storage,
                StorageClass::Function | StorageClass::Private
            ) || self.cx.tree[variable].is_stand_in
            {
                refuse!(
                    self.cx.tree[expr].span,
                    "a decoration can name only a variable of the shader's interface"
                );
            }
            let placeholder = self.cx.module.add(
                Op::Undef,
                Type::U32,
                &[],
                Flags::GLOBAL,
                self.cx.tree[expr].span.first,
            );
            self.cx.tree.named_variables.push((placeholder, variable));
            operands.push(placeholder);
            return Ok(());
        }
        let Some(value) = self.cx.constant_value(expr) else {
            return Err(self.cx.not_constant(expr, "this operand"));
        };
        match self.cx.module.constant_bits(value).filter(|_| !is_id) {
            Some(bits) => {
                let words = self
                    .cx
                    .ty(expr)
                    .component()
                    .map_or(1, |scalar| scalar.bits().div_ceil(32));
                operands.push_each(
                    (0..words).map(|word| self.cx.module.literal((bits >> (32 * word)) as u32)),
                );
            }
            None => operands.push(value),
        }
        Ok(())
    }

    fn spirv_opcode(&self, number: u32) -> Checked<Opcode> {
        u16::try_from(number).map(Opcode).map_err(|_| {
            fault!(
                self.cursor.since(self.cx.span.first),
                "{number} is not an opcode"
            )
        })
    }

    pub(super) fn spirv_decoration(
        &mut self,
        takes_ids: bool,
    ) -> Checked<(Decoration, Vec<Value>)> {
        let arguments = self.spirv_arguments(if takes_ids {
            Operands::ConstantsOrVariables
        } else {
            Operands::Literals
        })?;
        Ok((Decoration(arguments.number), arguments.operands))
    }

    pub(super) fn spirv_storage_class(&mut self) -> Checked<StorageClass> {
        Ok(StorageClass(
            self.spirv_arguments(Operands::Literals)?.number,
        ))
    }

    pub(super) fn spirv_instruction(&mut self) -> Checked<Op> {
        let Arguments { set, number, .. } = self.spirv_arguments(Operands::Literals)?;
        Ok(match set {
            Some(set) => Op::Extended {
                set: self.cx.module.intern_string(&set),
                number,
            },
            None => Op::Generic(self.spirv_opcode(number)?),
        })
    }

    pub(super) fn spirv_execution_mode(&mut self, takes_ids: bool) -> Checked<()> {
        self.cursor.advance();
        let arguments = self.spirv_arguments(if takes_ids {
            Operands::Constants
        } else {
            Operands::Literals
        })?;
        self.cx
            .module
            .info
            .modes
            .push((ExecutionMode(arguments.number), arguments.operands));
        self.expect(TokenKind::Semicolon)
    }

    /// SPIR-V declares a scalar type once, so one that the IR has is that type.
    pub(super) fn spirv_type(&mut self) -> Checked<Type> {
        let Arguments {
            number, operands, ..
        } = self.spirv_arguments(Operands::Literals)?;
        let opcode = self.spirv_opcode(number)?;
        let ops: Vec<Op> = operands
            .iter()
            .map(|&operand| self.cx.module[operand].op)
            .collect_vec();
        Ok(match (opcode, ops.as_slice()) {
            (Opcode::TypeBool, []) => Type::BOOL,
            (Opcode::TypeFloat, [Op::Literal(16)]) => Type::scalar(Scalar::F16),
            (Opcode::TypeFloat, [Op::Literal(32)]) => Type::F32,
            (Opcode::TypeFloat, [Op::Literal(64)]) => Type::scalar(Scalar::F64),
            (Opcode::TypeInt, &[Op::Literal(bits @ (8 | 16 | 32 | 64)), Op::Literal(signed)]) => {
                Type::scalar(Scalar::integer(bits, signed != 0))
            }
            _ => self.cx.generic_type(opcode, operands, None),
        })
    }
}
