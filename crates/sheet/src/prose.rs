//! Which lines of a proposal's own text a review quotes. A signature covers them all, so a line is
//! left out only if it has no room for a message.

use base::frontmatter;
use base::text::compact_json;
use format::{Origin, Proposal};

use crate::lines::Line;

/// The keys of the frontmatter that are for programs, or that the review shows in its own words.
const PLUMBING: &str = "id skill_slug proposed_at scan_injection_pass diff_size_added \
    diff_size_removed sha256_of_diff claims_declared format_version file_name proposal_type \
    proposal_target accepted statement repository units target follows digest_before \
    digest_after revokes origins";

/// The lines that a draft has when it has nothing to say.
const BLANKS: [&str; 6] = [
    "archetype: none",
    "source_lessons: []",
    "## Rationale",
    "None given.",
    "## Proposed diff",
    "## Proposed manifest",
];

/// The rationale, and then what is unusual in the frontmatter. `shown` are the origins that the
/// review gives in its own words.
pub fn quoted(proposal: &Proposal, shown: &[Origin]) -> Vec<Line> {
    let (header, body) = frontmatter::split(&proposal.prose).unwrap_or(("", &proposal.prose));
    let mut known = Vec::from(BLANKS.map(str::to_owned));
    known.push(format!("# {}", proposal.id()));
    for origin in shown {
        known.push(format!("  - {}", compact_json(origin)));
    }
    let unusual = header.lines().filter(|line| !is_plumbing(line));
    let mut lines = Vec::from_iter(body.lines().chain(unusual));
    lines.retain(|line| !line.is_empty() && !known.iter().any(|known| known == line));
    lines.into_iter().map(Line::quoted).collect()
}

/// Whether a line is one of our keys, with at most one word as its value.
fn is_plumbing(line: &str) -> bool {
    let Some((key, value)) = line.trim_start_matches([' ', '-']).split_once(':') else {
        return false;
    };
    PLUMBING.split_whitespace().any(|known| known == key)
        && !value.trim().contains(char::is_whitespace)
}
