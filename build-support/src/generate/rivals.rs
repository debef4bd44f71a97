//! Names for the things in a module, of which several may want the same one.

use shaderkiln_compiler::Stage;
use shaderkiln_compiler::info::LayoutRules;

use super::names::{Scope, camel_case};
use super::variants::word;
use crate::interner::Interner;
use crate::variants::Matrix;

/// Where something is declared. These are the facets that tell apart different things of one name.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub rules: Option<LayoutRules>,
    pub stage: Stage,
    pub variant: usize,
}

/// Something that a module needs a name for.
pub(super) struct Wanted {
    /// What it is called if nothing else is.
    pub name: String,
    pub place: Place,
}

/// An identifier for each of `wanted`, which are all different things. Those that want one name all
/// get a suffix, so none of them answers to it by chance.
pub(super) fn assign_names(
    wanted: &[Wanted],
    matrix: &Matrix,
    scope: &mut Scope,
    case: fn(&str) -> String,
) -> Vec<String> {
    let mut names = Vec::new();
    let mut wishes = Interner::default();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, it) in wanted.iter().enumerate() {
        names.push(case(&it.name));
        match groups.get_mut(wishes.number(&it.name)) {
            Some(rivals) => rivals.push(index),
            None => groups.push(vec![index]),
        }
    }
    for rivals in &groups {
        if rivals.len() > 1 {
            let mut words = Vec::new();
            for &index in rivals {
                words.push(facets(wanted[index].place, matrix));
            }
            for (at, suffix) in distinguish(&words).iter().enumerate() {
                let index = rivals[at];
                names[index] = case(&(wanted[index].name.clone() + &suffix.concat()));
            }
        }
    }
    scope.claim_all(names)
}

/// The words that a suffix may use for `place`, the most telling first.
fn facets(place: Place, matrix: &Matrix) -> Vec<String> {
    let rules = match place.rules {
        Some(rules) => format!("{rules:?}"),
        None => String::new(),
    };
    let mut words = vec![rules, camel_case(place.stage.extension())];
    for (index, axis) in matrix.axes.iter().enumerate() {
        let choice = matrix.variants[place.variant][index];
        words.push(camel_case(&axis.name) + &word(axis, choice));
    }
    words
}

/// Suffixes that tell apart things that want one name. Each has a word for every facet, such as its
/// stage; a facet is used only if it separates some that the facets before it do not.
fn distinguish(facets: &[Vec<String>]) -> Vec<Vec<String>> {
    let mut suffixes = vec![Vec::new(); facets.len()];
    let mut most_distinct = 1;
    for facet in 0..facets[0].len() {
        let mut longer = suffixes.clone();
        let mut distinct = Interner::default();
        for (index, words) in facets.iter().enumerate() {
            longer[index].push(words[facet].clone());
            distinct.insert(&longer[index]);
        }
        if distinct.len() > most_distinct {
            suffixes = longer;
            most_distinct = distinct.len();
        }
    }
    suffixes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_facets_that_separate_are_used() {
        let facets = [["Std140", "Vert", "Low"], ["Std140", "Frag", "High"]]
            .map(|row| row.map(str::to_owned).to_vec());
        assert_eq!(distinguish(&facets), [["Vert"], ["Frag"]]);
        assert_eq!(distinguish(&facets[..1]), [[""; 0]]);
    }
}
