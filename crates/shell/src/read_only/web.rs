//! Whether a web request only reads. A GET can still name an action, in its address or in a header.

use crate::word::UNKNOWN;

/// These choose or shape an answer. Any other parameter may set something.
const READING_PARAMETERS: &str = "after before count cursor dir end expand field fields filter format \
    from full h id include interval job key label labels limit match max name namespace offset order \
    output page per_page pretty q query range recurse s search service since size sort start step \
    tag target time timeout to token type until v verbose view wait_for_status wt";
/// These name an action, and are harmless with one of [`READING_ACTIONS`].
const ACTION_PARAMETERS: &str = "action cmd command op";
const READING_ACTIONS: &str = "clusterstatus get health info list ping stats status version";
const READING_HEADERS: &str = "accept accept-encoding accept-language authorization cache-control \
    content-type cookie host if-modified-since if-none-match origin range referer user-agent \
    x-github-api-version x-request-id x-scope-orgid";
/// A word that starts so names a change, as `flushall` does.
const CHANGE_STEMS: &str = "clear delete destroy disable drop reset flush invalidate purge reboot reindex remove \
    rollback shutdown terminate truncate wipe";
const CHANGE_WORDS: &str = "abort activate add alter apply approve ban build cancel cleanup \
    close commit compact create deactivate decommission del deploy drain empty enable erase evict \
    exec execute expire failover grant import insert install kill lock logout merge migrate move off \
    optimize patch pause post promote prune publish put quit quitquitquit rebalance rebuild refresh \
    reload rename restart restore resume retry revoke rm rotate run save scale send set start \
    stop submit suspend switch sync toggle trigger uninstall unlock unsubscribe update upgrade vacuum write";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// `-H @file` has no name that we can know.
pub fn header_reads(header: &str) -> bool {
    let name = header
        .split_once(':')
        .map_or("", |(name, _)| name)
        .trim()
        .to_lowercase();
    let is_credential = name.ends_with("key") || name.ends_with("token");
    (is_in(READING_HEADERS, &name) || is_credential) && !header.contains('\n')
}

/// An address, with or without its scheme and host. Only the host may come from a variable.
pub fn address_reads(address: &str) -> bool {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let rest = rest.find(['/', '?']).map_or("", |at| &rest[at..]);
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut parameters = query.split(['&', ';']).filter(|part| !part.is_empty());
    !names_a_change(path) && parameters.all(parameter_reads)
}

fn parameter_reads(parameter: &str) -> bool {
    let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
    match name.trim_end_matches("[]") {
        "key" | "token" => true,
        name if is_in(ACTION_PARAMETERS, name) => is_in(READING_ACTIONS, value),
        // A metric's name, such as `cache_write_total`, is one word.
        name => is_in(READING_PARAMETERS, name) && !names_a_change(&value.replace('_', "0")),
    }
}

fn names_a_change(text: &str) -> bool {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    let mut spaced = String::new();
    let mut is_after_small = false;
    for letter in decoded.chars() {
        // `clearCache` is two words.
        spaced.extend((is_after_small && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        is_after_small = letter.is_lowercase();
    }
    text.contains(UNKNOWN) || spaced.split(|c: char| !c.is_alphanumeric()).any(is_change)
}

fn is_change(word: &str) -> bool {
    is_in(CHANGE_WORDS, word) || CHANGE_STEMS.split(' ').any(|stem| word.starts_with(stem))
}
