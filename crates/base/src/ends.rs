//! What two lists have in common at their ends, so that a comparison can leave it out.

/// How many items two lists share at the start, and how many more at the end.
pub fn shared_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let is_same = |(old, new): &(&T, &T)| old == new;
    let head = old.iter().zip(new).take_while(is_same).count();
    let from_the_end = old[head..].iter().rev().zip(new[head..].iter().rev());
    (head, from_the_end.take_while(is_same).count())
}

#[cfg(test)]
mod tests {
    use super::shared_ends;

    #[test]
    fn no_item_is_counted_at_both_ends() {
        assert_eq!(shared_ends(b"abXc", b"abYZc"), (2, 1));
        assert_eq!(shared_ends(b"aa", b"aaa"), (2, 0));
        assert_eq!(shared_ends(b"", b"a"), (0, 0));
    }
}
