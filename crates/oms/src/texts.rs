//! The text in a certificate, whichever of its fields or extensions holds it.

use x509_cert::der::{AnyRef, Decode, Reader, SliceReader};

/// A shorter run of printable bytes may be chance.
const SHORTEST: usize = 16;
/// An ordinary certificate nests its values half as deep.
const DEPTH: usize = 24;

/// The stretches of some DER that can be read as text.
pub fn texts_in(der: &[u8]) -> Vec<String> {
    texts_below(der, DEPTH)
}

/// Each value is read by itself, since a tag or a length may be a letter that would join its text.
fn texts_below(bytes: &[u8], depth: usize) -> Vec<String> {
    if let Some(depth) = depth.checked_sub(1)
        && let Some(values) = values_in(bytes)
    {
        return Vec::from_iter(values.iter().flat_map(|value| texts_below(value, depth)));
    }
    let is_binary = |c: char| c.is_control() && !c.is_ascii_whitespace();
    let valid = bytes.utf8_chunks().map(|chunk| chunk.valid());
    let runs = valid.flat_map(|text| text.split(is_binary));
    let long = runs.filter(|run| run.len() >= SHORTEST);
    long.map(str::to_owned).collect()
}

/// `None` unless the bytes are DER values, one after another.
fn values_in(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut reader = SliceReader::new(bytes).ok()?;
    let mut values = Vec::new();
    while !reader.is_finished() {
        values.push(AnyRef::decode(&mut reader).ok()?.value());
    }
    Some(values)
}
