//! Choosing among overloads.
//!
//! A call is resolved in three steps, of which a language does only the first by itself:
//!
//! 1. It gathers candidates. One whose parameters have [exactly](Builder::is_exact) the arguments'
//!    types wins at once, which settles nearly every call without the steps below.
//! 2. A candidate is viable if each argument converts to its parameter, and then has a
//!    [distance](Builder::distances) for each.
//! 3. The [`nearest`] is the one with the least sum. That alone is not enough: it must also
//!    [beat](beats) each rival, by being better in some argument and worse in none, or the call is
//!    ambiguous. The sum only finds the one candidate that can do so, in linear time.

use shaderkiln_ir::Type;
use shaderkiln_ir::lean::CollectVec;

use crate::builder::{Builder, Distance, Language};
use crate::tree::{ExprId, Param, Passing};

impl<L: Language> Builder<L> {
    /// Whether `args` have the very types of `params`.
    pub fn is_exact(&self, params: &[Param], args: &[ExprId]) -> bool {
        let mut at = 0;
        while at < args.len() && at < params.len() && params[at].ty.0 == self.ty(args[at]).0 {
            at += 1;
        }
        at == args.len() && at == params.len()
    }

    /// How far `from` is from `to`, if it converts by itself.
    #[inline]
    pub fn conversion_distance(&mut self, from: Type, to: Type) -> Option<Distance> {
        if from.0 == to.0 {
            Some(0)
        } else {
            L::distance(self, from, to)
        }
    }

    /// How far each of `args` is from its parameter, if all can be passed.
    pub fn distances(&mut self, params: &[Param], args: &[ExprId]) -> Option<Vec<Distance>> {
        if params.len() != args.len() {
            return None;
        }
        let mut distances = Vec::with_capacity(args.len());
        for (param, &arg) in params.iter().zip(args) {
            let distance = match param.passing {
                Passing::In | Passing::Literal => self.conversion_distance(self.ty(arg), param.ty),
                // The value travels the other way.
                Passing::Out => self.conversion_distance(param.ty, self.ty(arg)),
                Passing::InOut | Passing::Reference => (param.ty == self.ty(arg)).then_some(0),
            };
            distances.push(distance?);
        }
        Some(distances)
    }

    /// `name(type, type)`, for messages.
    pub fn describe_call(&self, name: &str, args: &[ExprId]) -> String {
        let types: Vec<String> = args
            .iter()
            .map(|&arg| self.type_name(self.ty(arg)))
            .collect_vec();
        format!("{name}({})", types.join(", "))
    }
}

/// A candidate that can take a call's arguments.
pub struct Viable<T> {
    /// What the language knows it by.
    pub callee: T,
    /// How far each argument is from its parameter.
    pub distances: Vec<Distance>,
}

/// The index of the candidate with the least sum of distances; of equals, the first.
pub fn nearest<T>(viable: &[Viable<T>]) -> Option<usize> {
    let sum = |index: &usize| -> u32 {
        viable[*index]
            .distances
            .iter()
            .map(|&it| u32::from(it))
            .sum()
    };
    (0..viable.len()).min_by_key(sum)
}

/// Whether `one` is better than `other` in some argument, and worse in none.
pub fn beats<T>(language: &impl Language, one: &Viable<T>, other: &Viable<T>) -> bool {
    let gains = |first: &Viable<T>, second: &Viable<T>| {
        let mut pairs = first.distances.iter().zip(&second.distances);
        pairs.any(|(&first, &second)| language.is_nearer(first, second))
    };
    gains(one, other) && !gains(other, one)
}
