//! Drafts that change the policy: its signers, and its lists.

use std::path::Path;

use base::error::{Error, Result};
use base::text::count;
use checkout::Project;
use format::{Content, File, Fingerprint, Mode, Patterns, Policy, Unit};
use keys::SignatureChecker;
use scan::Rule;
use toml_edit::{Array, DocumentMut, Item, Table, Value};

use super::drafting::Request;
use signing::{public_key, publish, publish_key, unlist};

impl Request {
    /// Lists a signer, or publishes the key of one again. `key` is a file, or a key of gpg's.
    pub fn adding_signer(project: &Project, key: &str) -> Result<Self> {
        let mut request = Self::for_unit(project, Unit::Policy)?;
        let (facts, armoured) = public_key(key)?;
        let policy = project.policy()?;
        // Renewing the key of a path's owner must not give them all other paths too.
        match (&policy.everyone() - &policy.signers).contains(&facts.primary) {
            true => publish_key(&mut request.after, &facts, armoured)?,
            false => publish(&mut request.after, &facts, armoured)?,
        }
        let (name, signer) = (facts.name, facts.primary);
        request.rationale = format!("Publishes the key of signer {name}, {signer}.");
        request.of_any_size(project)
    }

    /// Makes a key's holder one of the owners of some paths, who alone approve the units there.
    pub fn adding_owner(
        project: &Project,
        key: &str,
        paths: &[String],
        threshold: Option<u16>,
    ) -> Result<Self> {
        let mut request = Self::for_unit(project, Unit::Policy)?;
        let (facts, armoured) = public_key(key)?;
        let listed = match facts.primary.is_ssh() {
            true => String::from_utf8_lossy(&armoured).into_owned(),
            false => facts.primary.to_string(),
        };
        let paths = paths.iter().map(|path| pattern_for(project, path));
        let paths: Vec<String> = paths.collect::<Result<_>>()?;
        publish_key(&mut request.after, &facts, armoured)?;
        edit_settings(&mut request.after, |settings| {
            let owners = owners_of(settings, &paths)?;
            let signers = owners["signers"].as_array_mut()?;
            signers.retain(|line| !lists(line, &facts.primary));
            signers.push(listed);
            if let Some(threshold) = threshold {
                owners["threshold"] = toml_edit::value(i64::from(threshold));
            }
            Some(())
        })?;
        let (name, signer, paths) = (facts.name, facts.primary, paths.join(", "));
        request.rationale = format!("Makes {name}, {signer}, an owner of {paths}.");
        request.of_any_size(project)
    }

    /// `key` is a signer's fingerprint, email address or public key file.
    pub fn removing_signer(project: &Project, key: &str) -> Result<Self> {
        let mut request = Self::for_unit(project, Unit::Policy)?;
        let policy = project.policy()?;
        let signer = signer_named(&policy, key)?;
        let mut owners = policy.settings.owners.iter();
        let is_owner = owners.any(|owners| owners.signers().contains(&signer));
        if is_owner {
            edit_settings(&mut request.after, |settings| disown(settings, &signer))?;
        }
        if !is_owner || policy.signers.contains(&signer) {
            unlist(&mut request.after, &signer)?;
        }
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
    let mut keys = SignatureChecker::default().published(&policy.keyring).keys;
    if !given.contains('@') && keys.iter().all(|key| key.name != given) {
        return given.parse();
    }
    let address = format!("<{}>", given.trim_matches(['<', '>']).to_lowercase());
    keys.retain(|key| {
        // An SSH key's name is the comment on its line, which is mostly a bare address.
        let name = format!("<{}>", key.name.to_lowercase());
        policy.everyone().contains(&key.primary) && name.contains(&address)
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

    edit_settings(&mut request.after, |settings| {
        settings[key] = toml_edit::value(Array::from_iter(patterns));
        Some(())
    })?;
    Ok((request, paths.join(", ")))
}

/// Changes the settings among a policy's files, and keeps their comments and line ends. `change`
/// gives `None` where it finds a list written in a form that it cannot add to.
pub fn edit_settings(
    policy: &mut Content,
    change: impl FnOnce(&mut DocumentMut) -> Option<()>,
) -> Result<()> {
    let path = Policy::SETTINGS;
    let old = policy.files.get(path).and_then(File::text).unwrap_or("");
    let settings = old.parse::<DocumentMut>();
    let mut settings = settings.map_err(|error| Error::input(format!("{path}: {error}")))?;
    let comments = take_comments_above_tables(&mut settings);
    change(&mut settings).ok_or_else(|| {
        Error::input(format!(
            "{path} has its tables in a form that cannot be added to"
        ))
        .help("edit the file yourself, and then: skill-patch sign policy")
    })?;
    put_above_tables(&mut settings, &comments);
    let mut new = settings.to_string();
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    let file = File::new(Mode::Plain, new.into_bytes());
    policy.files.insert(path.to_owned(), file);
    Ok(())
}

/// Owners are for whole units, so a skill's name or one of its files stands for the skill.
fn pattern_for(project: &Project, given: &str) -> Result<String> {
    let path = match project.unit_named(given) {
        Ok(Unit::Path(path)) => path,
        _ => project.spelling(given)?,
    };
    let mut units = project.verdict()?.units.keys();
    if !units.any(|unit| *unit != Unit::Policy && unit.path().is_within(&path)) {
        let error = Error::input(format!("nothing that is guarded lies at {path}"));
        return Err(error.help("name a skill, a guarded file, or a folder that holds some"));
    }
    Ok(format!("/{path}"))
}

/// The comments after the last plain setting show more settings to switch on. They must not go with
/// a table that is removed, and below a new one those settings would be its own.
fn take_comments_above_tables(settings: &mut DocumentMut) -> String {
    let Some(table) = first_table(settings.as_table_mut()) else {
        let comments = format!("{}\n", settings.trailing().as_str().unwrap_or(""));
        settings.set_trailing("");
        return comments;
    };
    let comments = prefix_of(table).to_owned();
    table.decor_mut().set_prefix("");
    comments
}

fn put_above_tables(settings: &mut DocumentMut, comments: &str) {
    if let Some(table) = first_table(settings.as_table_mut()) {
        let prefix = format!("{comments}{}", prefix_of(table));
        return table.decor_mut().set_prefix(prefix);
    }
    // The last line end is that of the blank line before a table.
    let is_spaced = comments.ends_with("\n\n") || comments.lines().count() <= 1;
    let comments = comments
        .strip_suffix('\n')
        .filter(|_| is_spaced)
        .unwrap_or(comments);
    let trailing = format!("{comments}{}", settings.trailing().as_str().unwrap_or(""));
    settings.set_trailing(trailing);
}

fn prefix_of(table: &Table) -> &str {
    let prefix = table.decor().prefix();
    prefix.and_then(|prefix| prefix.as_str()).unwrap_or("")
}

/// The first table inside another that has a heading of its own.
fn first_table(outer: &mut Table) -> Option<&mut Table> {
    outer.iter_mut().find_map(|(_, item)| match item {
        Item::ArrayOfTables(tables) => tables.get_mut(0),
        Item::Table(table) => match table.is_implicit() {
            true => first_table(table),
            false => Some(table),
        },
        _ => None,
    })
}

/// The `[[owners]]` table that has just these paths. It is made if there is none.
fn owners_of<'a>(settings: &'a mut DocumentMut, paths: &[String]) -> Option<&'a mut Table> {
    let all = settings["owners"].or_insert(toml_edit::array());
    let all = all.as_array_of_tables_mut()?;
    let has_the_paths = |owners: &Table| {
        let own = owners.get("paths").and_then(Item::as_array).into_iter();
        own.flatten().filter_map(Value::as_str).eq(paths)
    };
    if !all.iter().any(has_the_paths) {
        let mut owners = Table::new();
        owners["paths"] = toml_edit::value(Array::from_iter(paths));
        owners["signers"] = toml_edit::value(Array::new());
        all.push(owners);
    }
    all.iter_mut().filter(|owners| has_the_paths(owners)).last()
}

/// Paths that are left with no owner go back to the policy's own signers.
fn disown(settings: &mut DocumentMut, signer: &Fingerprint) -> Option<()> {
    let all = settings["owners"].as_array_of_tables_mut()?;
    for owners in all.iter_mut() {
        let signers = owners["signers"].as_array_mut()?;
        signers.retain(|line| !lists(line, signer));
    }
    all.retain(|owners| {
        owners["signers"]
            .as_array()
            .is_some_and(|all| !all.is_empty())
    });
    Some(())
}

fn lists(line: &Value, signer: &Fingerprint) -> bool {
    let listed = line.as_str().map(Fingerprint::listed_by);
    listed.is_some_and(|listed| listed.is_ok_and(|listed| listed == *signer))
}
