//! Parses functions and instructions.

use super::{Parser, Result, named_bit, source_name};
use crate::source::Loc;
use crate::spv::{LoopControl, Opcode, StorageClass, Table};
use crate::text::{COHERENCES, LOOP_OPERANDS};
use crate::{
    Alu, Case, Flags, FunctionId, Intrinsic, Label, Loop, LoopHints, MemoryAccess, Op, Region,
    Scalar, Switch, Type, Value, Variable,
};

/// Marks a shuffle's unused indices until its type has been read from their number.
const NO_PICK: u8 = u8::MAX;

/// A name that is being defined. Its type is void until something says what it is.
pub struct Binding<'a> {
    name: &'a str,
    ty: Type,
    flags: Flags,
}

/// A function whose body is still to be read.
pub struct Body<'a> {
    function: FunctionId,
    params: Vec<Binding<'a>>,
    first_token: usize,
}

/// An instruction, but for its type and its place.
struct Operation {
    op: Op,
    operands: Vec<Value>,
    flags: Flags,
}

impl<'a> Parser<'a> {
    fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) = named_bit(Flags::NAMES, self.peek()) {
            flags |= flag;
            self.next();
        }
        flags
    }

    fn binding(&mut self) -> Result<Binding<'a>> {
        let name = self.take("a name that starts with %", |_, word| {
            word.starts_with('%').then_some(word)
        })?;
        let ty = if self.eat(":") {
            self.ty()?
        } else {
            Type::VOID
        };
        Ok(Binding {
            name,
            ty,
            flags: self.flags(),
        })
    }

    fn bindings(&mut self) -> Result<Vec<Binding<'a>>> {
        let mut bindings = Vec::new();
        while self.peek().starts_with('%') {
            bindings.push(self.binding()?);
            self.eat(",");
        }
        Ok(bindings)
    }

    fn params(&mut self, bindings: &[Binding]) -> Vec<Value> {
        let loc = self.loc();
        bindings
            .iter()
            .map(|binding| {
                self.module
                    .add(Op::Param, binding.ty, &[], binding.flags, loc)
            })
            .collect()
    }

    fn label(&mut self, bindings: &[Binding]) -> Label {
        let label = self.module.add_label();
        self.module[label] = self.params(bindings);
        label
    }

    fn bind(&mut self, bindings: &[Binding<'a>], label: Label) {
        self.values.extend(
            bindings
                .iter()
                .map(|binding| binding.name)
                .zip(self.module[label].iter().copied()),
        );
    }

    /// Gives each parameter of `label` that has no type yet the type of its argument.
    fn infer_params(&mut self, label: Label, arguments: &[Value]) {
        for (param, &argument) in self.module[label].clone().into_iter().zip(arguments) {
            if self.module.ty(param) == Type::VOID {
                self.module[param].ty = self.module.ty(argument);
            }
        }
    }

    pub(super) fn signature(&mut self) -> Result<Body<'a>> {
        let loc = self.loc();
        let name = self.identifier()?;
        let bindings = self.in_parentheses(Self::bindings)?;
        let result = if self.eat("->") {
            self.ty()?
        } else {
            Type::VOID
        };
        let id = self.module.add_function(source_name(name), result, loc);
        self.module[id].params = self.params(&bindings);
        self.module[id].inline = if self.eat("@inline") {
            Some(true)
        } else {
            self.eat("@noinline").then_some(false)
        };
        if self.eat("@entry") || (name == "main" && !self.has_entry) {
            self.module.entry = id;
            self.has_entry = true;
        }
        self.functions.insert(name, id);
        Ok(Body {
            function: id,
            params: bindings,
            first_token: self.at,
        })
    }

    pub(super) fn body(&mut self, body: Body<'a>) -> Result<()> {
        let id = body.function;
        for (binding, param) in body.params.iter().zip(self.module[id].params.clone()) {
            self.name(binding.name, param);
        }
        self.at = body.first_token;
        self.module[id].body = self.region(&[], Op::Return)?;
        Ok(())
    }

    /// Binds a name that the module remembers.
    fn name(&mut self, name: &'a str, value: Value) {
        self.values.insert(name, value);
        let name = source_name(name);
        if !name.is_empty() {
            self.module.names.insert(value, name);
        }
    }

    /// A region in braces, in which `labels` can be reached. If its text has no exit, it ends with
    /// `implied`.
    fn region(&mut self, labels: &[(Label, &'static str)], implied: Op) -> Result<Region> {
        self.expect("{")?;
        self.labels.extend(labels);
        let mut values = Vec::new();
        while self.skip_breaks() != "}" {
            values.push(self.instruction(false)?);
        }
        self.labels.truncate(self.labels.len() - labels.len());
        let region = self.region_of(values, implied, &[]);
        self.expect("}").map(|()| region)
    }

    /// A region of `values`. If they lack an exit, it ends with `implied`, which takes `arguments`.
    fn region_of(&mut self, mut values: Vec<Value>, implied: Op, arguments: &[Value]) -> Region {
        if !values
            .last()
            .is_some_and(|&last| self.module[last].op.is_exit())
        {
            values.push(
                self.module
                    .add(implied, Type::VOID, arguments, Flags::NONE, self.loc()),
            );
        }
        let region = self.module.add_region();
        self.module[region] = values;
        region
    }

    /// Reads a line, or a whole construct. Outside a function, an operation is a specialised
    /// global.
    pub(super) fn instruction(&mut self, is_global: bool) -> Result<Value> {
        let loc = self.loc();
        let results = self.bindings()?;
        if !results.is_empty() {
            self.expect("=")?;
        }
        if matches!(self.peek(), "if" | "switch" | "loop") {
            let merge = self.label(&results);
            let Operation {
                op,
                operands,
                flags,
            } = match self.next() {
                "if" => self.selection(merge)?,
                "switch" => self.switch(merge)?,
                _ => self.looping(merge)?,
            };
            // Only now, as a construct's results are not in scope within it.
            self.bind(&results, merge);
            return Ok(self.module.add(op, Type::VOID, &operands, flags, loc));
        }
        let (name, ty) = results
            .first()
            .map_or(("", Type::VOID), |result| (result.name, result.ty));
        let value = if self.eat("var") {
            self.variable(name, loc)?
        } else if let Some(id) = self
            .peek()
            .strip_prefix("spec.")
            .and_then(|id| id.parse().ok())
        {
            self.next();
            let default = self.value()?;
            let Some(bits) = self.module.constant_bits(default) else {
                return self.fail("a scalar before this");
            };
            self.module
                .spec_constant(self.module.ty(default), id, bits, loc)
        } else {
            let Operation {
                mut op,
                operands,
                flags,
            } = self.operation()?;
            let ty = if ty == Type::VOID && !name.is_empty() {
                self.implied_type(op, &operands)
            } else {
                Some(ty)
            };
            let Some(ty) = ty else {
                return self.fail("a type for the result before this");
            };
            if let Op::Shuffle(picks) = &mut op {
                *picks = picks.map(|pick| if pick == NO_PICK { 0 } else { pick });
            }
            match is_global {
                true => self
                    .module
                    .specialise(op, ty, &operands)
                    .map_or_else(|| self.fail("a specialisation"), Ok)?,
                false => self.module.add(op, ty, &operands, flags, loc),
            }
        };
        if self.module.is_specialised(value) {
            self.name(name, value);
        }
        self.values.insert(name, value);
        if matches!(self.peek(), "\n" | ";" | "}" | "") {
            Ok(value)
        } else {
            self.fail("the end of the line")
        }
    }

    fn variable(&mut self, name: &str, loc: Loc) -> Result<Value> {
        // A struct may have the name of a storage class, but then no type follows it.
        let after = self.tokens.get(self.at + 1).map_or("", |token| token.text);
        let has_storage = after
            .starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '_' | '['));
        let storage = match has_storage && self.peek() != "[" {
            true => StorageClass(self.enumerant(&StorageClass::TABLE)?),
            false => StorageClass::Function,
        };
        let ty = self.ty()?;
        let mut variable = Variable {
            name: source_name(name).into(),
            ..Variable::default()
        };
        if self.eat("=") {
            variable.initializer = Some(self.value()?);
        }
        while self.peek().starts_with('@') {
            self.qualifier(&mut variable.qualifiers)?;
        }
        Ok(self.module.add_variable(variable, ty, storage, loc))
    }

    pub(super) fn function(&mut self) -> Result<FunctionId> {
        self.take("a function", |parser, word| {
            parser.functions.get(word).copied()
        })
    }

    fn operation(&mut self) -> Result<Operation> {
        let mut op = if self.eat("call") {
            Op::Call(self.function()?)
        } else if self.eat("stop") {
            Op::Stop(Opcode(self.enumerant(&Opcode::TABLE)? as u16))
        } else if self.eat("ext") {
            let set = self.string()?;
            let number = match Table::of_extended_set(&set) {
                Some(table) => self.enumerant(table)?,
                None if set == Intrinsic::SET => self.take("an intrinsic", |_, word| {
                    Intrinsic::ALL
                        .iter()
                        .find(|it| format!("{it:?}") == word)
                        .map(|&it| it as u32)
                })?,
                None => self.number()?,
            };
            Op::Extended {
                set: self.module.intern_string(&set),
                number,
            }
        } else {
            self.take("an operation", Self::operation_named)?
        };
        let operands = self.list()?;
        let mut flags = self.flags();
        while let (Op::Load(access) | Op::Store(access), true) =
            (&mut op, self.peek().starts_with('@'))
        {
            self.memory_access(access)?;
            flags |= self.flags();
        }
        if let Op::Jump(label) = op {
            self.infer_params(label, &operands);
        }
        Ok(Operation {
            op,
            operands,
            flags,
        })
    }

    fn operation_named(&self, word: &str) -> Option<Op> {
        Some(match word.split_once('.').unwrap_or((word, "")) {
            ("construct", "") => Op::Construct,
            ("extract", index) => Op::Extract(index.parse().ok()?),
            ("insert", index) => Op::Insert(index.parse().ok()?),
            ("shuffle", digits) => {
                let mut picks = [NO_PICK; 4];
                for (index, digit) in digits.chars().enumerate() {
                    *picks.get_mut(index)? = digit.to_digit(8)? as u8;
                }
                Op::Shuffle(picks)
            }
            ("access", "") => Op::Access,
            ("load", "") => Op::Load(MemoryAccess::PLAIN),
            ("store", "") => Op::Store(MemoryAccess::PLAIN),
            ("length", member) => Op::ArrayLength(member.parse().ok()?),
            ("return", "") => Op::Return,
            ("unreachable", "") => Op::Unreachable,
            ("op", number) => Op::Generic(Opcode(number.parse().ok()?)),
            _ => match self.labels.iter().rev().find(|(_, jump)| *jump == word) {
                Some((label, _)) => Op::Jump(*label),
                None => Alu::from_name(word)
                    .map(Op::Alu)
                    .or_else(|| Opcode::from_name(word).map(Op::Generic))?,
            },
        })
    }

    fn memory_access(&mut self, access: &mut MemoryAccess) -> Result<()> {
        if self.eat("@volatile") {
            access.volatile = true;
        } else if self.eat("@nontemporal") {
            access.nontemporal = true;
        } else if self.eat("@align") {
            access.alignment = self.in_parentheses(Self::number)?;
        } else {
            access.coherence = self.take("an attribute of memory accesses", |_, word| {
                named_bit(&COHERENCES, word)
            })?;
        }
        Ok(())
    }

    /// The likeliest type of a result, for a line that gives none.
    fn implied_type(&mut self, op: Op, operands: &[Value]) -> Option<Type> {
        let module = &mut self.module;
        let types: Vec<_> = operands.iter().map(|&operand| module.ty(operand)).collect();
        let first = types.first().copied();
        let last = types.last().copied();
        match op {
            Op::Call(function) => Some(module[function].result),
            Op::ArrayLength(_) => Some(Type::U32),
            Op::Load(_) => Some(module.types.logical(module.types.as_pointer(first?)?.0)),
            Op::Extract(index) => module.types.part(first?, index),
            Op::Shuffle(picks) => {
                let size = picks.iter().filter(|pick| **pick != NO_PICK).count().max(1);
                Some(Type::vector(first?.component()?, size as u32))
            }
            Op::Construct => {
                let size = types.iter().map(|ty| ty.rows()).sum();
                first?
                    .component()
                    .filter(|_| size <= 4)
                    .map(|scalar| Type::vector(scalar, size))
            }
            Op::Access => {
                let (mut ty, storage) = module.types.as_pointer(first?)?;
                for &index in &operands[1..] {
                    ty = module
                        .types
                        .part(ty, module.constant_bits(index).unwrap_or(0) as u32)?;
                }
                Some(module.types.pointer(ty, storage))
            }
            Op::Alu(alu) if alu.name().contains("Convert") || alu == Alu::Bitcast => None,
            Op::Alu(alu)
                if ["Equal", "Than", "IsNan", "IsInf"]
                    .iter()
                    .any(|part| alu.name().contains(part)) =>
            {
                Some(first?.with_component(Scalar::Bool))
            }
            Op::Alu(Alu::Select) => last,
            Op::Alu(
                Alu::Any
                | Alu::All
                | Alu::Dot
                | Alu::Length
                | Alu::Distance
                | Alu::VectorExtractDynamic,
            ) => first?.component().map(Type::scalar),
            Op::Alu(Alu::MatrixTimesVector) => Some(first?.column_type()),
            Op::Alu(_) | Op::Insert(_) => first,
            _ => None,
        }
    }

    fn selection(&mut self, merge: Label) -> Result<Operation> {
        let condition = self.value()?;
        let flags = self.flags();
        let then = self.region(&[(merge, "yield")], Op::Jump(merge))?;
        let otherwise = match self.eat("else") {
            true => self.region(&[(merge, "yield")], Op::Jump(merge))?,
            false => self.region_of(Vec::new(), Op::Jump(merge), &[]),
        };
        let op = Op::If {
            then,
            otherwise,
            merge,
        };
        Ok(Operation {
            op,
            operands: vec![condition],
            flags,
        })
    }

    fn switch(&mut self, merge: Label) -> Result<Operation> {
        let selector = self.value()?;
        let flags = self.flags();
        let mask = self.module.ty(selector).component().map_or(0, Scalar::mask);
        let mut cases = Vec::new();
        let mut default = None;
        self.expect("{")?;
        while self.skip_breaks() != "}" {
            if self.eat("default") {
                default = Some(self.region(&[(merge, "leave")], Op::Jump(merge))?);
                continue;
            }
            self.expect("case")?;
            let listed = self.list()?;
            let values = listed
                .iter()
                .map(|&value| Some(self.module.constant_bits(value)? & mask))
                .collect();
            let Some(values) = values else {
                return self.fail("scalars before this");
            };
            cases.push(Case {
                values,
                region: self.region(&[(merge, "leave")], Op::Jump(merge))?,
            });
        }
        let default = default.unwrap_or_else(|| self.region_of(Vec::new(), Op::Jump(merge), &[]));
        self.expect("}")?;
        let id = self.module.add_switch(Switch {
            cases,
            default,
            merge,
        });
        Ok(Operation {
            op: Op::Switch(id),
            operands: vec![selector],
            flags,
        })
    }

    fn looping(&mut self, merge: Label) -> Result<Operation> {
        let mut carried = Vec::new();
        let mut arguments = Vec::new();
        if self.eat("(") {
            while !self.eat(")") {
                carried.push(self.binding()?);
                self.expect("=")?;
                arguments.push(self.value()?);
                self.eat(",");
            }
        }
        let flags = self.flags();
        let mut hints = LoopHints::NONE;
        while let Some(name) = self.peek().strip_prefix('@') {
            hints.control =
                hints.control | self.take("a loop control", |_, _| LoopControl::from_name(name))?;
            if let Some(index) = LOOP_OPERANDS.iter().position(|known| *known == name) {
                hints.operands[index] = self.in_parentheses(Self::number)?;
            }
        }
        let header = self.label(&carried);
        let next = self.module.add_label();
        self.infer_params(header, &arguments);
        self.bind(&carried, header);
        let body = self.region(&[(merge, "break"), (next, "continue")], Op::Jump(next))?;

        // With no continuing region, `continue` gives the values for the next iteration.
        let is_written = self.eat("continuing");
        let passed = match is_written {
            true if self.peek() == "(" => self.in_parentheses(Self::bindings)?,
            true => Vec::new(),
            false => carried,
        };
        self.module[next] = self.params(&passed);
        let mut jumps = Vec::new();
        self.module.walk(body, &mut |value| {
            jumps.extend((self.module[value].op == Op::Jump(next)).then_some(value))
        });
        let continuing = if is_written {
            let first = jumps
                .first()
                .map_or(Vec::new(), |&jump| self.module.operands(jump).to_vec());
            self.infer_params(next, &first);
            self.bind(&passed, next);
            self.region(&[(header, "repeat")], Op::Jump(header))?
        } else {
            self.infer_params(next, &arguments);
            self.region_of(Vec::new(), Op::Jump(header), &self.module[next].clone())
        };
        let id = self.module.add_loop(Loop {
            header,
            body,
            next,
            continuing,
            merge,
            hints,
        });
        Ok(Operation {
            op: Op::Loop(id),
            operands: arguments,
            flags,
        })
    }
}
