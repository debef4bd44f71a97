//! One sorting routine for all.

/// Sorts `items` by a number, keeping equal ones in order.
///
/// The standard sort is compiled anew for each type and closure, at a tenth of a second each in
/// every user's first build. This is compiled once.
pub fn sort_by_number<T>(items: &mut Vec<T>, key: &dyn Fn(&T) -> u64) {
    // Most lists come in order already.
    let mut rest = items.as_slice();
    while let [first, second, ..] = rest
        && key(first) <= key(second)
    {
        rest = &rest[1..];
    }
    if rest.len() < 2 {
        return;
    }
    let mut order = Vec::with_capacity(items.len());
    let mut unsorted = Vec::with_capacity(items.len());
    for item in std::mem::take(items) {
        order.push((key(&item), order.len()));
        unsorted.push(Some(item));
    }
    sort(&mut order);
    for (_, index) in order {
        if let Some(item) = unsorted[index].take() {
            items.push(item);
        }
    }
}

#[inline(never)]
fn sort(order: &mut [(u64, usize)]) {
    order.sort_unstable();
}

#[test]
fn equal_items_keep_their_order() {
    let mut words = vec!["three", "one", "four", "two"];
    sort_by_number(&mut words, &|word| word.len() as u64);
    assert_eq!(words, ["one", "two", "four", "three"]);
}
