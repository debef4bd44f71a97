//! Structs and enumerations.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::limits;
use shaderkiln_front::scope::Name;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::{Member, Scalar, Struct, Type};

use super::names::Viewpoint;
use super::{Binding, Checker, Declared};
use crate::syntax::{Decl, Declarator, EnumDecl, Modifiers, StructDecl, Variables};
use crate::types::{Base, Bits, Enumeration, Field, Record, Shape, Ty};

impl<'a> Checker<'a> {
    /// Declares the namespace `vk`, and the structs of ray tracing.
    pub(super) fn predeclare(&mut self) {
        let vk = Name {
            symbol: self.cx.symbols.intern("vk"),
            loc: Loc::NONE,
        };
        let space = self.names.add_space(true);
        let _ = self.bind(vk, Binding::Namespace(space));
        let float3 = Ty::vector(Base::Float, 3);
        let structs: [(&str, &[(&str, Ty)]); 2] = [
            (
                "RayDesc",
                &[
                    ("Origin", float3),
                    ("TMin", Ty::FLOAT),
                    ("Direction", float3),
                    ("TMax", Ty::FLOAT),
                ],
            ),
            (
                "BuiltInTriangleIntersectionAttributes",
                &[("barycentrics", Ty::vector(Base::Float, 2))],
            ),
        ];
        for (name, members) in structs {
            let name = Name {
                symbol: self.cx.symbols.intern(name),
                loc: Loc::NONE,
            };
            let Ok(record) = self.add_record(name) else {
                continue;
            };
            let mut fields = Vec::new();
            for (index, &(name, ty)) in members.iter().enumerate() {
                let name = Name {
                    symbol: self.cx.symbols.intern(name),
                    loc: Loc::NONE,
                };
                let id = self.add_declaration(name, Binding::Field(record, index));
                self.names
                    .insert(self.names.members[&Ty::Struct(record)], name.symbol, id);
                fields.push(Field::new(name, ty, index as u32));
            }
            self.complete_record(record, fields, None);
        }
    }

    /// A struct with no definition yet, which no name finds.
    pub fn anonymous_record(&mut self, name: String) -> u32 {
        self.types.records.push(Record {
            name,
            base: None,
            fields: [].into(),
            ir: None,
            leaves: 0,
            weight: 1,
            depth: 0,
            has_objects: false,
            has_precise: false,
        });
        self.types.records.len() as u32 - 1
    }

    pub(super) fn add_record(&mut self, name: Name) -> Checked<u32> {
        let record = self.anonymous_record(self.cx.text(name.symbol).to_owned());
        let space = self.names.add_space(false);
        self.names.add_members(Ty::Struct(record), space);
        self.bind(name, Binding::Type(Ty::Struct(record).into()))?;
        Ok(record)
    }

    /// Ends a struct's definition. `ir` is its IR type, if that has been made already.
    pub fn complete_record(&mut self, id: u32, fields: Vec<Field<'a>>, ir: Option<Type>) {
        let ir = ir.unwrap_or_else(|| {
            let mut members = Vec::with_capacity(fields.len());
            for field in fields
                .iter()
                .filter(|it| it.bits.is_none_or(|bits| bits.offset == 0))
            {
                let ty = self.ir(field.ty);
                members.push(Member::new(self.cx.text(field.name.symbol), ty));
            }
            self.cx.module.types.add_struct(Struct {
                name: self.types.records[id as usize].name.clone(),
                members,
                ..Struct::default()
            })
        });
        let types = &self.types;
        let leaves = fields
            .iter()
            .fold(0u64, |sum, it| sum.saturating_add(types.leaves(it.ty)));
        let weight = fields
            .iter()
            .fold(1u64, |sum, it| sum.saturating_add(types.weight(it.ty)));
        let depth = 1 + fields
            .iter()
            .map(|it| types.depth(it.ty))
            .max()
            .unwrap_or(0);
        let has_objects = fields.iter().any(|it| types.has_objects(it.ty));
        let has_precise = fields
            .iter()
            .any(|it| it.modifiers.has(Modifiers::PRECISE) || types.has_precise(it.ty));
        let record = &mut self.types.records[id as usize];
        *record = Record {
            name: std::mem::take(&mut record.name),
            base: record.base,
            fields: fields.into(),
            ir: Some(ir),
            leaves,
            weight,
            depth,
            has_objects,
            has_precise,
        };
    }

    pub(super) fn declare_struct(&mut self, definition: &'a StructDecl) -> Checked<Ty> {
        let name = definition.name.name;
        let earlier = self
            .names
            .own(self.names.view.space, name.symbol)
            .first()
            .filter(|_| !self.names.view.sees_locals && !self.cx.text(name.symbol).is_empty());
        let record = match earlier.map(|&id| self.names.binding(id)) {
            Some(&Binding::Type(Declared {
                ty: Ty::Struct(id), ..
            })) if definition.members.is_none() || self.types.records[id as usize].ir.is_none() => {
                id
            }
            _ => self.add_record(name)?,
        };
        self.define_struct(record, definition)?;
        Ok(Ty::Struct(record))
    }

    pub(super) fn define_struct(&mut self, record: u32, definition: &'a StructDecl) -> Checked<()> {
        let Some(members) = &definition.members else {
            return Ok(());
        };
        let space = self.names.members[&Ty::Struct(record)];
        let mut fields = Vec::new();
        if let Some(path) = &definition.base {
            let found = self.lookup(path)?;
            let Some(Declared {
                ty: ty @ Ty::Struct(base),
                ..
            }) = self.path_type(path, &found)?
            else {
                return Err(self.unknown(path, "struct"));
            };
            self.cx.span = path.last.name.loc.into();
            self.require_complete(ty)?;
            self.types.records[record as usize].base = Some(base);
            self.names.add_fallback(space, self.names.members[&ty]);
            fields.push(Field::new(path.last.name, ty, 0));
        }
        let outer = self.names.view;
        let inner = Viewpoint {
            space,
            sees_locals: false,
            ..outer
        };
        self.viewing(inner, |this| {
            for member in members {
                let result = match member {
                    Decl::Variables(variables)
                        if !variables.ty.modifiers.has(Modifiers::STATIC) =>
                    {
                        // A local struct's fields may have local types.
                        this.names.view.sees_locals = outer.sees_locals;
                        let result = this.add_fields(record, variables, &mut fields);
                        this.names.view = inner;
                        result
                    }
                    _ => this.declare(member, Some(record)),
                };
                this.recover(result)?;
            }
            Ok(())
        })?;
        self.cx.span = definition.name.name.loc.into();
        if fields.len() > limits::CASES_OR_MEMBERS {
            refuse!(
                self.cx.span,
                "this struct has more members than the limit of {}",
                limits::CASES_OR_MEMBERS
            );
        }
        self.complete_record(record, fields, None);
        self.require_within_limits(Ty::Struct(record))
            .map_err(|fault| fault.fatal())
    }

    fn add_fields(
        &mut self,
        record: u32,
        variables: &'a Variables,
        fields: &mut Vec<Field<'a>>,
    ) -> Checked<()> {
        let declared = self.resolve(&variables.ty)?;
        self.check_attributes(&variables.attributes)?;
        self.add_stated_needs(&variables.attributes)?;
        for declarator in &variables.declarators {
            let name = declarator.name;
            let ty = self.with_dimensions(declared.ty, &declarator.dimensions)?;
            let ty = self.decayed(ty);
            self.cx.span = name.loc.into();
            self.require_complete(ty)?;
            if declarator.initializer.is_some() {
                refuse!(name.loc, "only a static member can have an initialiser");
            }
            let mut field = Field::new(name, ty, fields.last().map_or(0, |it| it.member + 1));
            field.modifiers = self.with_order(declared.modifiers);
            field.attributes = &variables.attributes;
            field.semantic = declarator.annotations.semantic;
            field.offset = self.attribute_number(&variables.attributes, "vk::offset")?;
            self.place_bits(&mut field, declarator, fields.last())?;
            let space = self.names.members[&Ty::Struct(record)];
            if !self.names.own(space, name.symbol).is_empty()
                && !self.cx.text(name.symbol).is_empty()
            {
                refuse!(
                    name.loc,
                    "`{}` is declared twice",
                    self.cx.text(name.symbol)
                );
            }
            let id = self.add_declaration(name, Binding::Field(record, fields.len()));
            self.names.insert(space, name.symbol, id);
            fields.push(field);
        }
        Ok(())
    }

    /// What decides whether two bit-fields may share a word. To DXC an enumeration is signed.
    fn shared_word(&self, ty: Ty) -> Option<Scalar> {
        let scalar = self.types.as_numeric(ty)?.base.scalar();
        Some(match ty {
            Ty::Enum(_) => Scalar::integer(scalar.bits(), true),
            _ => scalar,
        })
    }

    /// A bit-field joins the one before it, if that has its type and leaves room.
    fn place_bits(
        &mut self,
        field: &mut Field<'a>,
        declarator: &'a Declarator,
        previous: Option<&Field<'a>>,
    ) -> Checked<()> {
        let Some(width) = &declarator.annotations.bit_width else {
            return Ok(());
        };
        if self.options.is_2018 {
            refuse!(width.span, "bit-fields need HLSL 2021");
        }
        let word = self
            .types
            .as_numeric(field.ty)
            .filter(|it| it.shape == Shape::Scalar)
            .map(|it| it.base.scalar());
        let width = self.unsigned(width, "the width of a bit-field")?;
        let Some(word) = word.filter(|it| it.is_integer() && (1..=it.bits()).contains(&width))
        else {
            refuse!(
                field.name.loc,
                "a bit-field must be an integer, with from one bit to as many as its type has"
            );
        };
        let mut offset = 0;
        if let Some(
            previous @ Field {
                bits: Some(bits), ..
            },
        ) = previous
            && self.shared_word(previous.ty) == self.shared_word(field.ty)
            && bits.offset + bits.width + width <= word.bits()
        {
            offset = bits.offset + bits.width;
            field.member = previous.member;
        }
        field.bits = Some(Bits { offset, width });
        Ok(())
    }

    pub(super) fn declare_enum(&mut self, definition: &'a EnumDecl) -> Checked<Ty> {
        let underlying = definition
            .underlying
            .as_ref()
            .map(|it| self.resolve(it))
            .transpose()?;
        let base = match underlying.map_or(Ty::INT, |it| it.ty) {
            Ty::Numeric(numeric) if numeric.shape == Shape::Scalar && !numeric.base.is_float() => {
                numeric.base
            }
            _ => refuse!(
                definition.name.loc,
                "an enumeration must be of an integer type"
            ),
        };
        let index = self.types.enumerations.len();
        let ty = Ty::Enum(index as u32);
        let name = self.cx.text(definition.name.symbol).to_owned();
        self.types.enumerations.push(Enumeration {
            name,
            base,
            is_scoped: definition.is_scoped,
            is_natural: underlying.is_none() && !definition.is_scoped,
        });
        let space = self.names.add_space(false);
        self.names.add_members(ty, space);
        self.bind(definition.name, Binding::Type(ty.into()))?;
        let mut next = 0i64;
        for (name, value) in &definition.values {
            if let Some(value) = value {
                next = self.viewing(
                    Viewpoint {
                        space,
                        ..self.names.view
                    },
                    |this| this.integer(value, "an enumerator"),
                )?;
            }
            self.types.enumerations[index].is_natural &= next >= 0;
            let binding = Binding::Constant(
                self.cx
                    .module
                    .constant(Type::scalar(base.scalar()), next as u64),
                ty,
            );
            let id = if definition.is_scoped {
                self.add_declaration(*name, binding)
            } else {
                self.bind(*name, binding)?
            };
            self.names.insert(space, name.symbol, id);
            next = next.wrapping_add(1);
        }
        Ok(ty)
    }
}
