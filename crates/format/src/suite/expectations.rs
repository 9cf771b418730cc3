//! Reading what a task is graded by: statements for a model to check, and searches.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::text::{excerpt, is_among};
use serde_json::Value;

use super::keys::{Keys, as_truth, as_words, list, plain};
use super::{Expectation, Search};

const WANTED: &str = "expectations assertions assert expect expectedbehavior expectedbehaviors \
    expectedbehaviour expectedbehaviours checks criteria successcriteria rubric must should";
const UNWANTED: &str = "antiexpectations antipatterns negativeassertions negativeexpectations forbidden \
    forbiddenbehavior forbiddenbehaviors mustnot shouldnot";
const STATEMENT: &str =
    "text description check criterion assertion statement expectation requirement";
const NEEDLE: &str = "phrase phrases value values substring keyword keywords expected";
/// These would weigh an expectation, so they are nothing to show a grader.
const WEIGHTS: &str = "weight points score required critical optional severity threshold";
/// Types that only say that a model grades the statement.
const GRADED: &str =
    "semantic llm llmjudge llmrubric judge model rubric qualitative behavior behavioral manual";

/// The names of searches, as an expectation's type or as a key of their own.
const HOLDS: &str = "contains containsphrase containsall containsany containstext icontains includes \
    mustcontain mustinclude shouldcontain shouldinclude outputcontains expectedcontains expectedkeywords";
const LACKS: &str = "notcontains notcontainsphrase notcontainsany noticontains doesnotcontain excludes \
    mustnotcontain mustnotinclude shouldnotcontain shouldnotinclude outputnotcontains forbiddenphrases";
const MATCHES: &str =
    "containspattern regex regexmatch matches matchesregex matchespattern mustmatch";
const MISMATCHES: &str = "notcontainspattern notregex regexnotmatch notmatches mustnotmatch";

/// What a file's reader has to tell its user.
#[derive(Default)]
pub struct Remarks {
    pub sentences: BTreeSet<String>,
    pub unused_keys: BTreeSet<String>,
}

impl Remarks {
    pub fn name_unread(&mut self, keys: Keys) {
        let unread = keys.unread().map(|(key, _)| key.to_owned());
        self.unused_keys.extend(unread);
    }
}

/// A case with nothing else to fulfil must give its expected output.
pub fn of_case(
    case: &mut Keys,
    expected_output: Option<&str>,
    remarks: &mut Remarks,
) -> Result<Vec<Expectation>> {
    let mut all = Vec::new();
    for given in case.all(WANTED).into_iter().flat_map(list) {
        all.extend(read(given, remarks)?);
    }
    if all.is_empty() {
        all.extend(expected_output.map(statement));
    }
    all.extend(searches_by_key(case));
    for given in case.all(UNWANTED).into_iter().flat_map(list) {
        all.extend(read(given, remarks)?.into_iter().map(forbidden));
    }
    Ok(all)
}

fn statement(text: impl Into<String>) -> Expectation {
    let text = text.into();
    Expectation { text, search: None }
}

/// Authors write both "Deletes a note" and "Does not delete a note" in such a list, and mean the same.
fn forbidden(expectation: Expectation) -> Expectation {
    match expectation.search {
        Some(search) => searching(Search {
            is_wanted: false,
            ..search
        }),
        None => statement(format!(
            "It avoids the fault that this describes or forbids: {}",
            expectation.text
        )),
    }
}

fn searching(search: Search) -> Expectation {
    let verb = match search.is_wanted {
        true => "holds",
        false => "does not hold",
    };
    Expectation {
        text: format!("The output {verb} {}", search.needles.join(" or ")),
        search: Some(search),
    }
}

fn read(given: &Value, remarks: &mut Remarks) -> Result<Vec<Expectation>> {
    if let Some(text) = as_words(given) {
        return Ok(vec![statement(text)]);
    }
    let mut keys = Keys::of(given);
    let kind = keys.words("type");
    let mut searches = searches_by_key(&mut keys);
    if let Some(kind) = kind.as_deref().map(plain).filter(|kind| is_search(kind)) {
        searches.extend(searches_of_type(&kind, &mut keys, remarks));
    }
    let said = Vec::from_iter(std::iter::from_fn(|| keys.words(STATEMENT)));
    let text = Some(said.join(": ")).filter(|text| !text.is_empty());
    let text = text.or_else(|| keys.words("name"));
    if searches.is_empty() {
        return for_grader(text, kind, keys, remarks).map(|graded| vec![graded]);
    }
    remarks.name_unread(keys);
    if let (Some(text), [only]) = (text, &mut searches[..]) {
        only.text = text;
    }
    Ok(searches)
}

/// The grader is told all that the expectation says, such as the path of a `file_exists`.
fn for_grader(
    text: Option<String>,
    kind: Option<String>,
    keys: Keys,
    remarks: &mut Remarks,
) -> Result<Expectation> {
    let mut details = Vec::new();
    if let Some(kind) = kind.filter(|kind| !is_among(&plain(kind), GRADED)) {
        details.push(format!("type: {kind}"));
        let remark = format!("a model grades each expectation of the type {kind}");
        remarks.sentences.insert(remark);
    }
    for (key, value) in keys.unread() {
        if is_among(&plain(key), WEIGHTS) {
            remarks.unused_keys.insert(key.to_owned());
        } else {
            let value = as_words(value).unwrap_or_else(|| value.to_string());
            details.push(format!("{key}: {value}"));
        }
    }
    match (text, details.join("; ")) {
        (Some(text), details) if details.is_empty() => Ok(statement(text)),
        (Some(text), details) => Ok(statement(format!("{text} ({details})"))),
        (None, details) if !details.is_empty() => Ok(statement(details)),
        (None, _) => Err(Error::input("one of its expectations has no text")),
    }
}

fn search_names() -> impl Iterator<Item = &'static str> {
    let lists = [HOLDS, LACKS, MATCHES, MISMATCHES].into_iter();
    lists.flat_map(str::split_whitespace)
}

fn is_search(kind: &str) -> bool {
    search_names().any(|name| name == kind)
}

/// As in `"must_contain": ["a", "b"]`.
fn searches_by_key(keys: &mut Keys) -> Vec<Expectation> {
    let mut found = Vec::new();
    for kind in search_names() {
        if let Some(needles) = keys.first(kind, as_needles) {
            found.extend(searches(kind, needles, false, keys));
        }
    }
    found
}

/// As in `{"type": "contains", "value": "a"}`.
fn searches_of_type(kind: &str, keys: &mut Keys, remarks: &mut Remarks) -> Vec<Expectation> {
    if let Some(patterns) = keys.first("pattern patterns", as_needles) {
        return searches(kind, patterns, true, keys);
    }
    if let Some(needles) = keys.first(NEEDLE, as_needles) {
        return searches(kind, needles, false, keys);
    }
    let needles = keys.first("text", as_needles).unwrap_or_default();
    // So long a text may be meant as a statement.
    for long in needles.iter().filter(|text| text.split(' ').count() > 3) {
        let long = excerpt(long, 60);
        let remark = format!("\"{long}\" is searched for word by word, since it has no phrase");
        remarks.sentences.insert(remark);
    }
    searches(kind, needles, false, keys)
}

fn as_needles(value: &Value) -> Option<Vec<String>> {
    let needles = list(value).iter().map(|needle| match needle {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        other => as_words(other),
    });
    let needles: Vec<_> = needles.collect::<Option<_>>()?;
    (!needles.is_empty()).then_some(needles)
}

/// Each needle is an expectation of its own, unless any one of them will do.
fn searches(
    kind: &str,
    needles: Vec<String>,
    is_pattern: bool,
    keys: &mut Keys,
) -> Vec<Expectation> {
    let is_negated = keys.first("negate negated invert", as_truth) == Some(true);
    let ignores_case = kind.contains("icontains")
        || keys.first("casesensitive", as_truth) == Some(false)
        || keys.first("ignorecase caseinsensitive", as_truth) == Some(true)
        || keys
            .first("flags", |flags| (flags == "i").then_some(()))
            .is_some();
    let groups = match kind.ends_with("any") && !needles.is_empty() {
        true => vec![needles],
        false => needles.into_iter().map(|needle| vec![needle]).collect(),
    };
    let searches = groups.into_iter().map(|needles| Search {
        needles,
        ignores_case,
        is_pattern: is_pattern || is_among(kind, MATCHES) || is_among(kind, MISMATCHES),
        is_wanted: (is_among(kind, HOLDS) || is_among(kind, MATCHES)) != is_negated,
    });
    searches.map(searching).collect()
}
