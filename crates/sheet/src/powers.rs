//! What a unit can do or reach after a change, and could not before.

use std::collections::{BTreeMap, BTreeSet};

use base::text::count;
use checkout::ScanHit;
use format::{BeforeAndAfter, Content, Fingerprint, Mode, Policy, RepoPath, SKILL_FILE, Unit};
use scan::{Rule, Severity, reach};

use crate::changes::UnitChange;

/// The kinds of power, riskiest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    Signers,
    /// No power, but an error of the scan, such as a hidden character.
    Flagged,
    Hooks,
    Commands,
    Tools,
    /// Only a person could start it before.
    Invocation,
    Links,
    Scripts,
    Includes,
    Binaries,
    EditedScripts,
    Hosts,
    Code,
}

impl Power {
    pub fn name(self) -> &'static str {
        match self {
            Self::Signers => "signers",
            Self::Flagged => "flagged",
            Self::Hooks => "hooks",
            Self::Commands => "commands",
            Self::Tools => "tools",
            Self::Invocation => "invocation",
            Self::Links => "links",
            Self::Scripts => "scripts",
            Self::Includes => "includes",
            Self::Binaries => "binaries",
            Self::EditedScripts => "edited scripts",
            Self::Hosts => "hosts",
            Self::Code => "code",
        }
    }
}

/// The new powers of one unit, each with its instances.
#[derive(Default)]
pub struct Powers(pub BTreeMap<Power, BTreeSet<String>>);

impl Powers {
    pub fn of(change: &UnitChange) -> Self {
        let mut powers = Self::default();
        let Some(contents) = &change.contents else {
            return powers;
        };
        for hit in &change.hits {
            powers.add_hit(&change.unit, hit, contents);
        }
        let rules = change.hits.iter().map(|hit| hit.finding.rule);
        let fences = rules.filter(|rule| *rule == Rule::Fence).count();
        powers.add(Power::Code, (fences > 0).then(|| count(fences, "block")));
        let binaries = change
            .opaque
            .iter()
            .filter(|(_, file)| file.mode.is_regular());
        let names = binaries.map(|(path, _)| inside(&change.unit, path));
        powers.add(Power::Binaries, names);
        powers.add(Power::Hosts, newly(contents, |_, text| reach::hosts(text)));
        powers.add(Power::Includes, newly(contents, includes));
        let skill_file = change.unit.path().join(SKILL_FILE);
        let versions = [&contents.before, &contents.after];
        let is_manual = versions.map(|text| text_at(text, &skill_file).map(scan::is_manual));
        if is_manual == [Some(true), Some(false)] {
            let now = "the model may now start it by itself".to_owned();
            powers.add(Power::Invocation, [now]);
        }
        if change.unit == Unit::Policy {
            powers.add_signers(contents);
        }
        powers
    }

    /// Greater for a riskier set of powers.
    pub fn risk(&self) -> u32 {
        let ranks = self
            .0
            .keys()
            .map(|power| Power::Code as u32 - *power as u32);
        ranks.map(|rank| 1 << rank).sum()
    }

    fn add(&mut self, power: Power, instances: impl IntoIterator<Item = String>) {
        for instance in instances {
            self.0.entry(power).or_default().insert(instance);
        }
    }

    fn add_hit(&mut self, unit: &Unit, hit: &ScanHit, contents: &BeforeAndAfter) {
        let path = RepoPath::new(&hit.path);
        let name = inside(unit, path);
        let new = contents.after.files.get(path);
        let old_text = text_at(&contents.before, path).unwrap_or("");
        let new_text = text_at(&contents.after, path).unwrap_or("");
        match hit.finding.rule {
            Rule::Fence => {}
            Rule::Script if scan::is_manifest(path) => self.add(Power::Hooks, [name]),
            Rule::Script => self.add(Power::Scripts, [name]),
            Rule::ScriptChanged => self.add(Power::EditedScripts, [name]),
            Rule::Link => {
                let target = match new.map(|file| file.mode) {
                    Some(Mode::Link) => new_text,
                    Some(Mode::Submodule) => "a submodule",
                    _ => "Git LFS",
                };
                self.add(Power::Links, [format!("{name} → {target}")]);
            }
            Rule::InlineCommand => {
                let command = new_text.get(hit.finding.span.clone()).unwrap_or("");
                let command = command.trim_start_matches('!').to_owned();
                self.add(Power::Commands, [command]);
            }
            Rule::FrontmatterPower => {
                // Of frontmatter that cannot be understood, the reader is told to read all.
                let tools = scan::new_tools(old_text, new_text).unwrap_or_default();
                let hooks = scan::new_hooks(old_text, new_text).unwrap_or_default();
                if tools.is_empty() && hooks.is_empty() {
                    self.add(Power::Tools, [format!("read the frontmatter of {name}")]);
                }
                self.add(Power::Tools, tools);
                self.add(Power::Hooks, hooks);
            }
            rule if rule.severity() == Severity::Error => {
                self.add(Power::Flagged, [rule.id().to_owned()]);
            }
            _ => {}
        }
    }

    fn add_signers(&mut self, BeforeAndAfter { before, after }: &BeforeAndAfter) {
        let (old, new) = (signers_in(before), signers_in(after));
        let added = new.difference(&old).map(|key| format!("adds {key}"));
        let removed = old.difference(&new).map(|key| format!("removes {key}"));
        self.add(Power::Signers, added.chain(removed));
    }
}

fn text_at<'a>(content: &'a Content, path: &RepoPath) -> Option<&'a str> {
    content.files.get(path)?.text()
}

/// A list that cannot be read has none, and its lines are still in the diff.
fn signers_in(policy: &Content) -> BTreeSet<Fingerprint> {
    let list = text_at(policy, Policy::SIGNERS).unwrap_or("");
    Policy::parse_signers(list.as_bytes()).unwrap_or_default()
}

fn includes(path: &RepoPath, text: &str) -> BTreeSet<String> {
    if base::text::is_markdown(path) {
        reach::includes(text)
    } else {
        BTreeSet::new()
    }
}

/// What `find` finds in a unit's files now, and found in none of them before.
fn newly(
    contents: &BeforeAndAfter,
    find: impl Fn(&RepoPath, &str) -> BTreeSet<String>,
) -> BTreeSet<String> {
    let [before, after] = [&contents.before, &contents.after].map(|content| {
        let texts = content
            .files
            .iter()
            .filter(|(_, file)| !file.is_too_long())
            .filter_map(|(path, file)| Some((path, file.text()?)));
        BTreeSet::from_iter(texts.flat_map(|(path, text)| find(path, text)))
    });
    &after - &before
}

/// A file's path from its unit's folder.
fn inside(unit: &Unit, path: &RepoPath) -> String {
    let rest = path.strip_prefix(unit.path().as_str());
    let rest = rest.and_then(|rest| rest.strip_prefix('/'));
    rest.unwrap_or(path.file_name()).to_owned()
}
