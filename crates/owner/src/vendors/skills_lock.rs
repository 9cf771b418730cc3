//! `skills-lock.json` of `npx skills`, and `skills.lock` of `skills-lock`. Both list the skills by
//! name. The first has one hash for each skill's whole folder.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use format::{Content, File, Origin, RepoPath, Unit};
use serde_json::Value;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::differences::inside;
use super::locks::{Lock, LockedSource, stated_path};
use super::{Differences, Fit, address};

/// All that sorts before the digits and the letters in English, in its order.
const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/// Other programs write these, each in its own shape, so only a few keys are looked up.
pub struct SkillsLock {
    by_folder_name: BTreeMap<String, Value>,
}

impl SkillsLock {
    pub fn parse(text: &str, _folder: &RepoPath) -> Result<Box<dyn Lock>> {
        let mut lock: Value = serde_json::from_str(text)
            .map_err(|error| Error::input(format!("this is not JSON: {error}")))?;
        let Some(Value::Object(skills)) = lock.get_mut("skills").map(Value::take) else {
            return Err(Error::input("it has no table of `skills`"));
        };
        let skills = skills.into_iter();
        let by_folder_name = skills.map(|(name, entry)| (folder_name(&name), entry));
        Ok(Box::new(Self {
            by_folder_name: by_folder_name.collect(),
        }))
    }

    fn entry(&self, unit: &Unit) -> &Value {
        let entry = self.by_folder_name.get(&folder_name(unit.slug()));
        entry.unwrap_or(&Value::Null)
    }
}

impl Lock for SkillsLock {
    fn source(&self, unit: &Unit, name: &str) -> Option<LockedSource> {
        let entry = self.entry(unit);
        let source = entry["sourceUrl"].as_str().or(entry["source"].as_str())?;
        let revision = entry["commit"].as_str().or(entry["ref"].as_str());
        let url = match entry["sourceType"].as_str() {
            Some("github") => address::for_git(source).or(address::on_host("github.com", source)),
            Some("git" | "gitlab") | None => address::for_git(source),
            Some(_) => None,
        };
        let skill_file = entry["skillPath"].as_str().and_then(stated_path);
        Some(LockedSource {
            origin: Origin {
                target: unit.to_string(),
                source: address::without_secrets(source),
                revision: revision.map(address::short),
                stated_by: name.to_owned(),
            },
            url,
            branch: entry["ref"].as_str().map(str::to_owned),
            path: skill_file.map(|file| file.parent().to_owned()),
        })
    }

    fn fit(&self, unit: &Unit, text: &Content) -> Fit {
        let Some(stated) = self.entry(unit)["computedHash"].as_str() else {
            return Fit::Unchecked;
        };
        if !text.is_whole() {
            return Fit::Unchecked;
        }
        let files = text.files.iter();
        let files = files.map(|(path, file)| (inside(unit.path(), path), file));
        let (hashed, others): (Vec<_>, Vec<_>) = files.partition(is_hashed);
        if !hash_of(hashed).eq_ignore_ascii_case(stated) {
            return Fit::Differs(Differences::default());
        }
        Fit::from(Differences {
            added: others.iter().map(|(name, _)| (*name).to_owned()).collect(),
            ..Differences::default()
        })
    }

    fn lists_names(&self) -> bool {
        true
    }
}

/// The installer puts the skill "PDF Tools" into the folder `pdf-tools`.
fn folder_name(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_'));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
}

/// The hash passes over links and dependencies, so it says nothing for those.
fn is_hashed((name, file): &(&str, &File)) -> bool {
    let mut folders = base::text::parent(name).split('/');
    file.mode.is_regular() && !folders.any(|folder| matches!(folder, ".git" | "node_modules"))
}

/// One SHA-256 over each file's path and then its bytes.
fn hash_of(mut files: Vec<(&str, &File)>) -> String {
    files.sort_by_cached_key(|(name, _)| place_in_english(name));
    let mut hash = Sha256::new();
    for (name, file) in files {
        hash.update(name);
        hash.update(file.bytes.as_deref().unwrap_or_default());
    }
    hex::encode(hash.finalize())
}

/// The order of JavaScript's `localeCompare`: by letter, then by accent, and then small letters first.
/// It is exact for ASCII. Where it is not, an honest copy only fails to match.
fn place_in_english(name: &str) -> (Vec<usize>, String, Vec<bool>) {
    let small = String::from_iter(name.to_lowercase().nfd());
    let letters = small.chars().filter(|c| !is_combining_mark(*c));
    let ranks = letters.map(|c| SIGNS.find(c).unwrap_or(SIGNS.len() + c as usize));
    let capitals = name.chars().map(char::is_uppercase);
    (ranks.collect(), small, capitals.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_sort_as_javascript_sorts_them() {
        let sorted = "_a .a 10 2 a_b a-b a.b a/b a1 ab aB Ab e é ez references/a SKILL.md z";
        let mut names = Vec::from_iter(sorted.rsplit(' '));
        names.sort_by_key(|name| place_in_english(name));
        assert_eq!(names.join(" "), sorted);
    }
}
