//! "Did you mean".

use crate::lean::CollectVec;

/// Longer names are not compared, as the distance takes time in the product of two lengths.
const LONGEST_NAME: usize = 96;

/// The candidate that `wrong` most likely misspells, if any is close: it differs in case alone, or
/// in at most a third of its letters. Ties go to the first in alphabetical order, so the order of
/// `candidates` does not matter.
pub fn closest_name<'a>(wrong: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    if wrong.len() > LONGEST_NAME {
        return None;
    }
    let allowed = wrong.len() / 3;
    candidates
        .filter(|name| *name != wrong && name.len().abs_diff(wrong.len()) <= allowed)
        .map(|name| (distance(wrong.as_bytes(), name.as_bytes()), name))
        .filter(|(edits, _)| *edits <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// Insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`, ignoring
/// case.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let same = |i: usize, j: usize| a[i].eq_ignore_ascii_case(&b[j]);
    // Three rows of the table of distances between prefixes. A swap looks two rows up.
    let mut above: Vec<usize> = (0..=b.len()).collect_vec();
    let mut two_above = above.clone();
    let mut row = above.clone();
    for i in 0..a.len() {
        row[0] = i + 1;
        for j in 0..b.len() {
            row[j + 1] = (above[j] + usize::from(!same(i, j)))
                .min(above[j + 1] + 1)
                .min(row[j] + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                row[j + 1] = row[j + 1].min(two_above[j - 1] + 1);
            }
        }
        std::mem::swap(&mut two_above, &mut above);
        std::mem::swap(&mut above, &mut row);
    }
    above[b.len()]
}

#[cfg(test)]
mod tests {
    use super::closest_name;

    #[test]
    fn suggests_only_close_names() {
        let closest = |wrong| closest_name(wrong, ["normalize", "length", "uv", "x"].into_iter());
        assert_eq!(closest("normalise"), Some("normalize"));
        assert_eq!(closest("lenght"), Some("length"));
        assert_eq!(closest("UV"), Some("uv"));
        assert_eq!(closest("y"), None);
        assert_eq!(closest("colour"), None);
    }
}
