//! Taking composites apart, and putting vectors and matrices together.

use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::{Alu, Op, Scalar, Type};

use super::state::{Builder, Language};
use crate::limits;
use crate::tree::{ExprId, ExprKind};

impl<L: Language> Builder<L> {
    /// A part of `base`, which keeps its precision and its memory qualifiers.
    pub fn part_node(&mut self, kind: ExprKind, ty: Type, args: &[ExprId]) -> ExprId {
        let base = self.tree[args[0]];
        let part = self.node(kind, ty, args);
        self.tree[part].precision = base.precision;
        self.tree[part].marks |= base.marks;
        part
    }

    /// The part of `base` at a fixed index, which is in range.
    pub fn part(&mut self, base: ExprId, index: u32) -> ExprId {
        if let ExprKind::Swizzle(lanes) = self.tree[base].kind {
            return self.part(self.tree.arg(base, 0), lanes[index as usize].into());
        }
        let ty = self
            .module
            .types
            .part(self.ty(base), index)
            .unwrap_or(Type::VOID);
        let part = self.part_node(ExprKind::Part(index), ty, &[base]);
        if let Some(value) = self.fold(Op::Extract(index), ty, &[base]) {
            self.become_constant(part, value);
        }
        part
    }

    /// The member of a struct or block at `index`, with its own precision and memory qualifiers.
    pub fn member(&mut self, base: ExprId, index: u32) -> ExprId {
        let member = self.part(base, index);
        if let Some(record) = self.records.get(&self.ty(base)) {
            let field = &record.fields[index as usize];
            let expr = &mut self.tree[member];
            expr.precision = field.precision;
            expr.marks |= field.marks;
        }
        member
    }

    /// The part of a constant at an index that is a specialisation constant, where the result must
    /// be one too. SPIR-V has no such operation, so it is a chain of selections.
    pub fn specialised_part(&mut self, base: ExprId, index: ExprId) -> Option<ExprId> {
        self.constant_value(index)
            .filter(|_| self.wants_constant())?;
        let count = self
            .module
            .part_count(self.ty(base))
            .filter(|&count| count <= limits::CONDITION_CHAIN)?;
        let mut chosen = self.part(base, 0);
        let ty = Some(self.ty(chosen)).filter(|ty| ty.is_scalar_or_vector())?;
        for position in 1..count {
            let part = self.part(base, position);
            let position = self.scalar(self.ty(index), position.into());
            let matches = self.alu(Alu::IEqual, Type::BOOL, &[index, position]);
            let matches = self.splat(matches, ty);
            chosen = self.alu(Alu::Select, ty, &[matches, part, chosen]);
        }
        Some(chosen)
    }

    /// The components of a scalar or vector at `lanes`, which are in range.
    pub fn pick(&mut self, mut base: ExprId, lanes: &[u8]) -> ExprId {
        let source = self.ty(base);
        let ty = Type::vector(
            source.component().unwrap_or(Scalar::F32),
            lanes.len() as u32,
        );
        if source.is_scalar() {
            return self.splat(base, ty);
        }
        if let &[lane] = lanes {
            return self.part(base, lane.into());
        }
        let mut picked = [0; 4];
        picked[..lanes.len()].copy_from_slice(lanes);
        if let ExprKind::Swizzle(inner) = self.tree[base].kind {
            for lane in &mut picked[..lanes.len()] {
                *lane = inner[*lane as usize];
            }
            base = self.tree.arg(base, 0);
        }
        let swizzle = self.part_node(ExprKind::Swizzle(picked), ty, &[base]);
        if let Some(value) = self.fold(Op::Shuffle(picked), ty, &[base, base]) {
            self.become_constant(swizzle, value);
        }
        swizzle
    }

    /// Whether `expr` is a swizzle that names a component twice, and so is no place.
    pub fn repeats_a_component(&self, expr: ExprId) -> bool {
        let ExprKind::Swizzle(lanes) = self.tree[expr].kind else {
            return false;
        };
        (1..self.ty(expr).rows() as usize).any(|index| lanes[..index].contains(&lanes[index]))
    }

    /// The first `size` components of a scalar or vector value.
    pub fn leading(&mut self, value: ExprId, size: u32) -> ExprId {
        let ty = self.ty(value);
        match (size, ty.component()) {
            (_, None) => value,
            _ if size == ty.rows() => value,
            (1, _) => self.extract(value, 0),
            (_, Some(scalar)) => {
                let lanes = if size == 2 {
                    [0, 1, 0, 0]
                } else {
                    [0, 1, 2, 0]
                };
                self.op(
                    Op::Shuffle(lanes),
                    Type::vector(scalar, size),
                    &[value, value],
                )
            }
        }
    }

    /// The components of scalars and vectors, in order.
    pub fn scalars(&mut self, pieces: &[ExprId]) -> Vec<ExprId> {
        let mut scalars = Vec::new();
        for &piece in pieces {
            match self.ty(piece).rows() {
                1 => scalars.push(piece),
                size => scalars.push_each((0..size).map(|index| self.extract(piece, index))),
            }
        }
        scalars
    }

    /// A vector from scalars and vectors. A constant one takes each component alone.
    pub fn assemble(&mut self, ty: Type, pieces: &[ExprId]) -> ExprId {
        if ty.is_numeric()
            && !pieces
                .iter()
                .all(|&piece| self.constant_value(piece).is_some())
        {
            return self.op(Op::Construct, ty, pieces);
        }
        let scalars = self.scalars(pieces);
        self.op(Op::Construct, ty, &scalars)
    }

    /// The matrix whose cells `cell` gives by column and row, with zero where it gives none.
    pub fn matrix_of(
        &mut self,
        ty: Type,
        mut cell: impl FnMut(&mut Self, u32, u32) -> Option<ExprId>,
    ) -> ExprId {
        let zero = self.small_number(ty.component_type(), 0);
        self.each_column(ty, |builder, column| {
            let cells: Vec<ExprId> = (0..ty.rows())
                .map(|row| cell(builder, column, row).unwrap_or(zero))
                .collect_vec();
            builder.op(Op::Construct, ty.column_type(), &cells)
        })
    }

    /// Takes the cells that `matrix` has, and the rest from the identity.
    pub fn resize_matrix(&mut self, ty: Type, matrix: ExprId) -> ExprId {
        let source = self.ty(matrix);
        let scalar = ty.component().unwrap_or(Scalar::F32);
        self.each_column(ty, |builder, column| {
            let mut pieces = Vec::new();
            let mut filled = 0;
            if column < source.columns() {
                filled = source.rows().min(ty.rows());
                let kept = builder.extract(matrix, column);
                let kept = builder.leading(kept, filled);
                pieces.push(builder.convert(kept, scalar));
            }
            pieces.push_each(
                (filled..ty.rows())
                    .map(|row| builder.small_number(ty.component_type(), u8::from(row == column))),
            );
            if pieces.len() == 1 {
                pieces[0]
            } else {
                builder.assemble(ty.column_type(), &pieces)
            }
        })
    }
}
