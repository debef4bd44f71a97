//! Deducing a template's arguments from the types that it is used with.

use shaderkiln_front::symbol::Symbol;

use super::{Argument, Checker};
use crate::syntax::*;
use crate::types::{Numeric, Shape, Ty};

/// What is known of a template's arguments so far.
pub(super) struct Deduction<'a> {
    pub parameters: &'a [TemplateParameter],
    pub known: Vec<Option<Argument>>,
    /// How many were written out. Those are not deduced.
    given: usize,
    /// Whether what is learnt now may differ from what is known.
    pub is_lenient: bool,
    /// A parameter for which two arguments have been deduced.
    pub conflict: Option<Symbol>,
}

impl<'a> Deduction<'a> {
    pub fn new(parameters: &'a [TemplateParameter], given: &[Argument]) -> Self {
        Deduction {
            parameters,
            known: (0..parameters.len())
                .map(|index| given.get(index).copied())
                .collect(),
            given: given.len(),
            is_lenient: false,
            conflict: None,
        }
    }

    /// Whether `symbol` is a parameter. The first argument that is found for one stands.
    fn learn(&mut self, symbol: Symbol, argument: Argument) -> bool {
        let index = self
            .parameters
            .iter()
            .position(|it| it.name.symbol == symbol);
        if let Some(index) = index
            && *self.known[index].get_or_insert(argument) != argument
            && index >= self.given
            && !self.is_lenient
        {
            self.conflict = Some(symbol);
        }
        index.is_some()
    }

    fn learn_value(&mut self, pattern: &Expr, value: i64) {
        if let ExprKind::Path(path) = &pattern.kind {
            self.learn(path.last.name.symbol, Argument::Value(value));
        }
    }
}

impl Checker<'_> {
    /// Learns what it can from an `actual` that should fit `pattern`. Whether it does fit is found
    /// out afterwards, by resolving the pattern.
    pub(super) fn deduce(
        &self,
        deduction: &mut Deduction,
        pattern: &TypeExpr,
        dimensions: &Dimensions,
        mut actual: Ty,
    ) {
        for dimension in dimensions {
            let Some((element, length)) = self.types.as_array(actual) else {
                return;
            };
            if let (Some(dimension), Some(length)) = (dimension, length) {
                deduction.learn_value(dimension, length.into());
            }
            actual = element;
        }
        let TypeName::Path(path) = &pattern.name else {
            return;
        };
        if let Ty::Numeric(numeric) = &mut actual {
            numeric.base = numeric.base.concrete();
        }
        if !path.is_qualified() && deduction.learn(path.last.name.symbol, Argument::Type(actual)) {
            return;
        }
        let size = |size: u8| Argument::Value(size.into());
        let arguments = match (actual, self.types.as_object(actual)) {
            (_, Some(object)) => vec![
                Argument::Type(object.element),
                Argument::Value(object.count.into()),
            ],
            (
                Ty::Numeric(Numeric {
                    base,
                    shape: Shape::Vector(count),
                }),
                _,
            ) => vec![Argument::Type(Ty::scalar(base)), size(count)],
            (
                Ty::Numeric(Numeric {
                    base,
                    shape: Shape::Matrix(rows, columns),
                }),
                _,
            ) => vec![Argument::Type(Ty::scalar(base)), size(rows), size(columns)],
            _ => self
                .templates
                .origins
                .get(&actual)
                .map_or(Vec::new(), |origin| origin.1.clone()),
        };
        self.deduce_arguments(deduction, &path.last, &arguments);
    }

    pub(super) fn deduce_arguments(
        &self,
        deduction: &mut Deduction,
        pattern: &Segment,
        arguments: &[Argument],
    ) {
        for pair in pattern.arguments.iter().flatten().zip(arguments) {
            match pair {
                (TemplateArgument::Type(ty, dimensions), &Argument::Type(actual)) => {
                    self.deduce(deduction, ty, dimensions, actual)
                }
                (TemplateArgument::Value(expr), &Argument::Value(value)) => {
                    deduction.learn_value(expr, value)
                }
                _ => {}
            }
        }
    }
}
