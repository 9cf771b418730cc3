//! The door of the shell. It stops the obvious early; whatever slips through is caught when the skill loads.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text;
use checkout::Project;
use format::{Mode, RepoPath, SKILLS_FOLDER};
use gate::Class;
use git::Site;
use setup::others;
use shell::{Effect, Script, StandsFor, Word};
use system::{real_path, variable};

use super::target::{Locator, Target, tidy};
use super::{Answer, Event, checkpoints, guard, opened, owners, reading, restoring, write};

/// A glob that matches more than this is judged by its first matches.
const MOST_MATCHES: usize = 2_000;

pub fn check(event: &Event, command: &str) -> Result<Answer> {
    let mut known: Vec<_> = ["HOME", "CLAUDE_PROJECT_DIR"]
        .into_iter()
        .filter_map(|it| Some((it, variable(it)?)))
        .collect();
    if command.contains("--show-toplevel") {
        known.extend(
            event
                .site()
                .map(|site| (shell::TOP_LEVEL, site.root.to_string_lossy().into_owned())),
        );
    }
    let script = shell::analyse(command, &event.folder.to_string_lossy(), &known)?;
    if let Some((name, _)) = script
        .variables
        .iter()
        .find(|(name, _)| opened::is_opener(name))
    {
        let error = Error::refused(format!("only the Owner sets {name}"))
            .help("propose the skill: skill-patch propose --help");
        return Ok(Answer::refuse(guard::RULE, error));
    }
    let checker = Checker::new(event);
    for effect in shell::effects(&script) {
        if let Some(answer) = checker.effect(&effect, &script)? {
            return Ok(answer);
        }
    }
    reading::check(&checker, &script)
}

/// Judges the paths that a command would change.
pub struct Checker<'a> {
    pub locator: Locator<'a>,
}

/// The first denial among several checks.
fn first<T>(
    items: impl IntoIterator<Item = T>,
    check: impl Fn(T) -> Result<Option<Answer>>,
) -> Result<Option<Answer>> {
    items
        .into_iter()
        .find_map(|item| check(item).transpose())
        .transpose()
}

impl<'a> Checker<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self {
            locator: Locator::new(event),
        }
    }

    fn effect(&self, effect: &Effect, script: &Script) -> Result<Option<Answer>> {
        match effect {
            Effect::Write(word) => first(self.paths(word)?, |path| self.touching(&path, false)),
            Effect::Alter(word) => first(self.paths(word)?, |path| {
                self.touching(&path, word.stands_for != StandsFor::Some)
            }),
            Effect::Copy { from, to } => {
                let sources = self.paths(from)?;
                first(self.paths(to)?, |to| {
                    first(&sources, |source| self.copying(source, from, &to))
                })
            }
            Effect::Checkout { revision, path } => {
                first(self.paths(path)?, |path| self.checking_out(revision, &path))
            }
            Effect::OwnersCommand(name) => Ok(owners::command(self.locator.event, name)),
            Effect::Retire { proposal, folder } => {
                Ok(owners::retiring(self.locator.event, proposal, folder))
            }
            Effect::AnswerCheckpoint => Ok(Some(checkpoints::answering())),
            Effect::Sign => Ok(owners::signing(self.locator.event, script)),
            Effect::SkipHooks { folder } => owners::skipping_hooks(self.locator.event, folder),
        }
    }

    /// The paths that a word stands for. An unknown start is taken to be the current folder.
    pub fn paths(&self, word: &Word) -> Result<Vec<PathBuf>> {
        let path = self.locator.event.folder.join(&word.text);
        match &word.stands_for {
            StandsFor::Itself | StandsFor::Some if !word.text.contains('*') => Ok(vec![path]),
            StandsFor::Named(names) => self.named_below(&path, names),
            _ => {
                let options = glob::MatchOptions {
                    require_literal_leading_dot: true,
                    ..Default::default()
                };
                // The glob crate never yields a hidden name under that option, even for a pattern that starts with a dot.
                let wants_hidden = word
                    .text
                    .split('/')
                    .any(|part| part.starts_with('.') && part.contains(['*', '?', '[']));
                let options = if wants_hidden {
                    glob::MatchOptions::new()
                } else {
                    options
                };
                let matches = glob::glob_with(&path.to_string_lossy().replace("**", "*"), options)
                    .into_iter()
                    .flatten();
                let matches = matches.flatten().filter(|path| {
                    !path.ends_with("..") && !path.to_string_lossy().ends_with("/.")
                });
                let found: Vec<_> = matches.take(MOST_MATCHES).collect();
                Ok(if found.is_empty() { vec![path] } else { found })
            }
        }
    }

    /// The protected files below a folder that a search by name would pick.
    fn named_below(&self, folder: &Path, names: &[String]) -> Result<Vec<PathBuf>> {
        let Some((site, protected, relative)) = self.locator.governed(&real_path(folder))? else {
            return Ok(Vec::new());
        };
        let patterns: Vec<_> = names
            .iter()
            .filter_map(|name| glob::Pattern::new(&name.to_lowercase()).ok())
            .collect();
        let is_inside = protected
            .layout
            .classify(&relative, Mode::Plain)
            .is_guarded();
        let starts: Vec<_> = if is_inside {
            vec![relative.as_path()]
        } else {
            protected.below(&relative).collect()
        };
        let mut pending = starts
            .into_iter()
            .map(|start| site.root.join(start))
            .collect::<Vec<_>>();
        let mut found = vec![];
        while found.len() < MOST_MATCHES
            && let Some(path) = pending.pop()
        {
            let name = text::file_name(&path.to_string_lossy()).to_lowercase();
            if path.is_dir() && !path.is_symlink() {
                pending.extend(
                    path.read_dir()
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|child| child.path()),
                );
            }
            if patterns.iter().any(|pattern| pattern.matches(&name)) {
                found.push(path);
            }
        }
        Ok(found)
    }

    /// The denial for changing a path; with `whole`, also for everything below it.
    pub fn touching(&self, path: &Path, whole: bool) -> Result<Option<Answer>> {
        if path.starts_with("/dev") {
            return Ok(None);
        }
        // Removing a link that leads to a skill leaves the skill alone. With a final slash, the path is no link.
        let is_bare_link = whole && path.is_symlink();
        let target = if is_bare_link {
            self.locator.classify(&tidy(path))?
        } else {
            self.locator.locate(path)?
        };
        match target {
            None
            | Some(Target::Governed {
                class: Class::Scanned | Class::Litter,
                ..
            }) => {}
            Some(Target::Governed {
                site,
                path,
                class: Class::Evidence(name),
            }) if write::is_draft(&site, &name, &path)
                || (whole && write::is_junk(&site, &path)) => {}
            Some(target) if opened::may_write(&target)? => {}
            Some(target) => return write::refusal(&target).map(Some),
        }
        if whole && !is_bare_link {
            self.holding(&real_path(path), &|_| true)
        } else {
            Ok(None)
        }
    }

    /// The denial for a folder that holds something guarded, of which `is_hit` gets the path from that folder.
    fn holding(&self, folder: &Path, is_hit: &dyn Fn(&Path) -> bool) -> Result<Option<Answer>> {
        if !folder.is_dir() {
            return Ok(None);
        }
        let mut guarded: Vec<_> = [
            "commit-msg",
            "pre-push",
            "commit-msg.legacy",
            "pre-push.legacy",
        ]
        .map(|hook| folder.join(hook))
        .into();
        guarded.retain(|hook| setup::blocks::holds_ours(hook));
        let mut sites = self.locator.event.all_sites();
        // A whole clone or worktree elsewhere may go, since this session loads nothing from it.
        sites.extend(Site::of(folder).filter(|site| site.root != folder));
        for site in sites {
            let hooks = others::in_repository(&site).into_iter();
            let inside = hooks.filter(|it| it.path.starts_with(folder) && it.is_present());
            guarded.extend(inside.map(|it| it.path));
            if let Some(protected) = self.locator.protected(&site)? {
                guarded.extend(
                    protected
                        .below(RepoPath::TOP)
                        .map(|root| site.root.join(root))
                        .chain([site.state("")]),
                );
            }
        }
        let hit = guarded
            .into_iter()
            .find(|path| path.strip_prefix(folder).is_ok_and(is_hit) && path.exists());
        Ok(hit.map(|hit| {
            let error = Error::refused(format!("{} holds {}, which is protected", folder.display(), hit.display()))
                .help("name the other files one by one; to remove a skill: skill-patch propose --skill NAME --delete");
            Answer::refuse(checkout::Rule::Unsigned.id(), error)
        }))
    }

    fn copying(&self, source: &Path, spelled: &Word, to: &Path) -> Result<Option<Answer>> {
        let is_into =
            (to.is_dir() || to.to_string_lossy().ends_with('/')) && !spelled.text.ends_with("/.");
        let landing = match source.file_name() {
            Some(name) if is_into => to.join(name),
            _ => to.to_owned(),
        };
        if let Some(answer) = self.touching(&landing, false)? {
            return Ok(Some(answer));
        }
        if source.join(SKILLS_FOLDER).exists()
            && self.locator.governed(&real_path(&landing))?.is_some()
        {
            return self.touching(&landing.join(SKILLS_FOLDER), false);
        }
        let is_unseen = !source.exists() && landing.ends_with(".claude");
        self.holding(&real_path(&landing), &|below| {
            is_unseen || source.join(below).exists()
        })
    }

    /// Putting files back as they are trusted is always fine, whichever commit they come from.
    fn checking_out(&self, revision: &str, path: &Path) -> Result<Option<Answer>> {
        if revision == "HEAD" {
            return Ok(None);
        }
        let denial = self.touching(path, true)?;
        if denial.is_none() {
            return Ok(None);
        }
        let Some((site, _, relative)) = self.locator.governed(&real_path(path))? else {
            return Ok(denial);
        };
        let Some(project) = Project::for_hook(site)? else {
            return Ok(denial);
        };
        // `git checkout a b` restores two paths when the first is no commit.
        let Ok(commit) = project.repo.commit_named(revision) else {
            return Ok(None);
        };
        let is_trusted = restoring::is_repair(&project, commit, &relative)?;
        Ok(if is_trusted { None } else { denial })
    }
}
