//! What a unit can do or reach after a change, and could not before.

use std::collections::{BTreeMap, BTreeSet};

use base::text::count;
use checkout::ScanHit;
use format::{
    BeforeAndAfter, Content, File, Fingerprint, Mode, Policy, RepoPath, SKILL_FILE, Unit,
};
use scan::{Rule, Severity, reach};

use crate::UnitChange;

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
        let is_fence = |hit: &&ScanHit| hit.finding.rule == Rule::Fence;
        let fences = change.hits.iter().filter(is_fence).count();
        powers.add(Power::Code, (fences > 0).then(|| count(fences, "block")));
        let binaries = change.opaque.iter().filter(|(_, it)| it.mode.is_regular());
        powers.add(
            Power::Binaries,
            binaries.map(|(it, _)| inside(&change.unit, it)),
        );
        powers.add(Power::Hosts, newly(contents, |_, text| reach::hosts(text)));
        powers.add(Power::Includes, newly(contents, includes));
        let skill_file = change.unit.path().join(SKILL_FILE);
        let is_manual = |it: &Content| Some(scan::is_manual(it.files.get(&skill_file)?.text()?));
        if is_manual(&contents.before) == Some(true) && is_manual(&contents.after) == Some(false) {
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
        let weight = |power: &Power| 1 << (Power::Code as u32 - *power as u32);
        self.0.keys().map(weight).sum()
    }

    fn add(&mut self, power: Power, instances: impl IntoIterator<Item = String>) {
        for instance in instances {
            self.0.entry(power).or_default().insert(instance);
        }
    }

    fn add_hit(&mut self, unit: &Unit, hit: &ScanHit, contents: &BeforeAndAfter) {
        let path = RepoPath::new(&hit.path);
        let name = inside(unit, path);
        let old = contents.before.files.get(path);
        let new = contents.after.files.get(path);
        let new_text = new.and_then(File::text).unwrap_or_default();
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
                let command = new_text.get(hit.finding.span.clone()).unwrap_or_default();
                self.add(
                    Power::Commands,
                    [command.trim_start_matches('!').to_owned()],
                );
            }
            Rule::FrontmatterPower => {
                let old_text = old.and_then(File::text).unwrap_or_default();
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
        self.add(
            Power::Signers,
            new.difference(&old).map(|it| format!("adds {it}")),
        );
        self.add(
            Power::Signers,
            old.difference(&new).map(|it| format!("removes {it}")),
        );
    }
}

/// A list that cannot be read has none, and its lines are still in the diff.
fn signers_in(policy: &Content) -> BTreeSet<Fingerprint> {
    let list = policy
        .files
        .get(Policy::SIGNERS)
        .and_then(|file| file.bytes.as_deref());
    Policy::parse_signers(list.unwrap_or_default()).unwrap_or_default()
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
    let all_in = |content: &Content| -> BTreeSet<String> {
        let files = content.files.iter();
        files
            .flat_map(|(path, file)| find(path, file.text().unwrap_or_default()))
            .collect()
    };
    &all_in(&contents.after) - &all_in(&contents.before)
}

/// A file's path from its unit's folder.
fn inside(unit: &Unit, path: &RepoPath) -> String {
    let rest = path.strip_prefix(unit.path().as_str());
    let rest = rest.and_then(|it| it.strip_prefix('/'));
    rest.unwrap_or(path.file_name()).to_owned()
}
