//! A vendor's signature is one long line of base64, which would be a finding anywhere else.
//!
//! So it is decoded, and the text in it is scanned in its place. A file of that name which holds
//! anything more is scanned as any other.

use std::collections::BTreeSet;

use base::text::file_name;
use oms::Bundle;

use crate::Finding;
use crate::standing::standing;

/// A name that is longer than this, or has more words, has room for a message.
const NAME_BYTES: usize = 255;
const NAME_WORDS: usize = 8;
/// All the names that are no file's, together. A review names a listed file that is not there, and
/// shows none of these.
const UNSHOWN_BYTES: usize = 2 << 10;

/// The first finding of each rule in what a signature encodes. `None` unless the file is just that.
pub fn findings(path: &str, text: &str) -> Option<Vec<Finding>> {
    if file_name(path) != oms::FILE_NAME {
        return None;
    }
    let bundle = Bundle::parse(text.as_bytes()).ok()?;
    let mut names = bundle.other_text()?;
    let unshown: usize = names.iter().map(String::len).sum();
    names.extend(bundle.files.into_keys());
    if unshown > UNSHOWN_BYTES || !names.iter().all(|name| is_a_name(name)) {
        return None;
    }
    let mut rules = BTreeSet::new();
    let mut found = standing(&names.join("\n"));
    found.retain(|finding| rules.insert(finding.rule));
    let of_the_file = found.into_iter().map(|finding| {
        let message = format!("encoded in the signature: {}", finding.message);
        let start = text.len() - text.trim_start_matches('\u{FEFF}').len();
        Finding::at(finding.rule, start..text.len(), message)
    });
    Some(of_the_file.collect())
}

fn is_a_name(text: &str) -> bool {
    text.len() <= NAME_BYTES && text.split_whitespace().count() <= NAME_WORDS
}
