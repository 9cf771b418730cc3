//! The two variables with which the Owner opens a new skill to an agent, in this checkout alone.

use system::variable;

/// The slug that the two bootstrap variables open the door for, if they do.
pub fn bootstrap_slug() -> Option<String> {
    variable("CEO_SKILL_BOOTSTRAP_ACK").filter(|answer| answer == "I-ACCEPT")?;
    variable("CEO_SKILL_BOOTSTRAP").filter(|slug| is_slug(slug))
}

fn is_slug(text: &str) -> bool {
    (2..=64).contains(&text.len())
        && text.starts_with(|first: char| first.is_ascii_lowercase())
        && text
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
