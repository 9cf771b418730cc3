//! Small pieces of the names and messages that a run makes.

use system::terminal::{BOLD, Page};

pub const PROGRAM: &str = "skill-pipeline";

/// A page that starts with a heading.
pub fn banner(title: &str) -> Page {
    let mut page = Page::default();
    page.line("").styled(BOLD, format!("=== {title} ==="));
    page
}

/// The first few, for a message.
pub fn some_of(paths: &[impl ToString]) -> String {
    let shown: Vec<_> = paths.iter().take(5).map(ToString::to_string).collect();
    match paths.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The first of `name`, `name-2`, `name-3` and so on that is not taken.
pub fn first_free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut free, mut number) = (name.to_owned(), 1);
    while is_taken(&free) {
        number += 1;
        free = format!("{name}-{number}");
    }
    free
}
