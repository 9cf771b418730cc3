//! Drafts that change the policy: its signers, and its lists.

use std::path::Path;

use base::error::{Error, Result};
use base::text::count;
use checkout::Project;
use format::{File, Fingerprint, Mode, Patterns, Policy, Unit};
use keys::SignatureChecker;
use scan::Rule;
use toml_edit::{Array, DocumentMut};

use super::drafting::Request;
use signing::{public_key, publish, unlist};

impl Request {
    /// Lists a signer, or publishes the key of one again. `key` is a file, or a key of gpg's.
    pub fn adding_signer(project: &Project, key: &str) -> Result<Self> {
        let mut request = Self::for_unit(project, Unit::Policy)?;
        let (facts, armoured) = public_key(key)?;
        publish(&mut request.after, &facts, armoured)?;
        let (name, signer) = (facts.name, facts.primary);
        request.rationale = format!("Publishes the key of signer {name}, {signer}.");
        request.of_any_size(project)
    }

    /// `key` is a signer's fingerprint, email address or public key file.
    pub fn removing_signer(project: &Project, key: &str) -> Result<Self> {
        let mut request = Self::for_unit(project, Unit::Policy)?;
        let signer = signer_named(&project.policy()?, key)?;
        unlist(&mut request.after, &signer)?;
        request.rationale = format!("Removes signer {signer}.");
        request.of_any_size(project)
    }

    /// A key's armour is long, and there is nothing in it to read.
    fn of_any_size(mut self, project: &Project) -> Result<Self> {
        let files = self.before.files.values().chain(self.after.files.values());
        let lines = files.filter_map(File::text).flat_map(str::lines).count();
        if lines > project.policy()?.settings.max_diff_lines {
            self.accepted.push(Rule::TooLarge);
        }
        Ok(self)
    }
}

fn signer_named(policy: &Policy, given: &str) -> Result<Fingerprint> {
    if Path::new(given).is_file() {
        return Ok(public_key(given)?.0.primary);
    }
    if !given.contains('@') {
        return given.parse();
    }
    let address = format!("<{}>", given.trim_matches(['<', '>']).to_lowercase());
    let mut keys = SignatureChecker::default().published(&policy.keyring).keys;
    keys.retain(|key| {
        // An SSH key's name is the comment on its line, which is mostly a bare address.
        let name = format!("<{}>", key.name.to_lowercase());
        policy.signers.contains(&key.primary) && name.contains(&address)
    });
    if let [one] = &keys[..] {
        return Ok(one.primary.clone());
    }
    let message = format!("{given} is the address of {}", count(keys.len(), "signer"));
    Err(Error::input(message).help("give a fingerprint from: skill-patch signers list"))
}

pub(super) fn ignoring(project: &Project, given: &[String], request: Request) -> Result<Request> {
    let patterns = Policy::parse(&request.before)?.settings.ignore;
    let (mut request, paths) = with_paths(project, "ignore", patterns, given, request)?;
    request.rationale = format!("Passes over {paths} while untracked.");
    Ok(request)
}

pub(super) fn leaving_out(
    project: &Project,
    given: &[String],
    request: Request,
) -> Result<Request> {
    let patterns = Policy::parse(&request.before)?.settings.leave_out;
    let (mut request, paths) = with_paths(project, "leave_out", patterns, given, request)?;
    request.rationale = format!("Leaves {paths} unguarded.");
    Ok(request)
}

/// Adds files to one of the policy's lists, and keeps the rest of its text. Also returns their names.
fn with_paths(
    project: &Project,
    key: &str,
    patterns: Patterns,
    given: &[String],
    mut request: Request,
) -> Result<(Request, String)> {
    // A list that is set replaces the default one, so it must hold the defaults too.
    let mut patterns = Vec::from(patterns);
    let mut paths = Vec::new();
    for path in given {
        let path = project.spelling(path)?;
        let pattern = format!("/{}", glob::Pattern::escape(&path));
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
        paths.push(path.to_string());
    }

    let path = Policy::SETTINGS;
    let old = request.before.files.get(path);
    let settings = old
        .and_then(File::text)
        .unwrap_or("")
        .parse::<DocumentMut>();
    let mut settings = settings.map_err(|error| Error::input(format!("{path}: {error}")))?;
    settings[key] = toml_edit::value(Array::from_iter(patterns));
    let mode = old.map_or(Mode::Plain, |file| file.mode);
    let file = File::new(mode, settings.to_string().into_bytes());
    request.after.files.insert(path.to_owned(), file);
    Ok((request, paths.join(", ")))
}
