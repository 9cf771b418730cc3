//! Git cannot write a covered file, and would leave a branch half switched. So to git inside the
//! view, the checkout is a sparse one that leaves those files out.
//!
//! That takes a mark on each in the index, which is shared with git outside. A file that someone
//! edits there loses its mark at once, so that git shows the edit.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::Result;
use checkout::{Project, home};
use format::{Paths, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, ObjectId, Snapshot};
use git::{Repo, Site};
use system::{real_path, variable};

use super::covered_by;
use super::journal::Journal;
use crate::unix::cover::{Cover, Covers};
use crate::unix::files::rewrite;
use crate::unix::session::{Opening, Session};
use crate::unix::text::Text;

/// Another git may hold the index for a moment.
const TRIES: u32 = 40;

/// What the index holds in the covered places.
pub struct Index {
    pub roots: Paths,
    pub entries: Entries,
    pub in_conflict: Paths,
    marked: Paths,
}

pub fn lies_in(path: &RepoPath, folders: &Paths) -> bool {
    path.prefixes().any(|folder| folders.contains(folder))
}

fn relative(site: &Site, covers: &Covers, kind: &Cover) -> Paths {
    let paths = covered_by(covers, kind).into_iter();
    paths.filter_map(|path| site.relative(&path)).collect()
}

impl Index {
    pub fn read(repo: &Repo, covers: &Covers) -> Result<Self> {
        Self::read_at(repo, &relative(repo.site(), covers, &Cover::Text))
    }

    pub fn read_at(repo: &Repo, roots: &Paths) -> Result<Self> {
        let mut index = Self {
            roots: roots.clone(),
            entries: Entries::new(),
            in_conflict: Paths::new(),
            marked: Paths::new(),
        };
        let listed = repo.ask(&["ls-files", "--stage", "--sparse", "-t", "-z"], "")?;
        for (fields, path) in listed.split('\0').filter_map(|line| line.split_once('\t')) {
            let path = RepoPath::new(path);
            if !lies_in(path, roots) {
                continue;
            }
            let [tag, mode, id, "0"] = Vec::from_iter(fields.split(' '))[..] else {
                index.in_conflict.insert(path.to_owned());
                continue;
            };
            // A sparse index has whole folders among its entries.
            if let (Ok(mode), Ok(id)) = (mode.parse(), hex::decode(id)) {
                let id = ObjectId(id.into());
                index.entries.insert(path.to_owned(), Entry { mode, id });
                index.marked.extend((tag == "S").then(|| path.to_owned()));
            }
        }
        Ok(index)
    }

    /// Whether git has left the covered files as they were.
    pub fn has_noted_files(&self, journal: &Journal) -> bool {
        self.entries == journal.agreed
    }

    pub fn is_as_noted(&self, journal: &Journal) -> bool {
        self.has_noted_files(journal) && self.marked.is_superset(&journal.marked)
    }

    /// The same files in HEAD, and in each commit that is being merged into it.
    pub fn committed(&self, project: &Project) -> Result<Vec<Entries>> {
        let merged = project.repo.merge_heads()?.into_iter().map(Some);
        let mut all = Vec::new();
        for tip in [project.head].into_iter().chain(merged) {
            let (tree, mut entries) = (project.repo.tree_of(tip)?, Entries::new());
            for root in &self.roots {
                entries.extend(tree.list(root)?);
            }
            all.push(entries);
        }
        Ok(all)
    }

    /// Notes each file on which the disk, the index and a commit agree.
    pub fn note(&self, project: &Project, text: &Text, journal: &mut Journal) -> Result<()> {
        let committed = self.committed(project)?;
        let noted = journal
            .agreed
            .keys()
            .filter(|path| lies_in(path, &self.roots));
        let paths = Paths::from_iter(noted.chain(self.entries.keys()).cloned());
        for path in paths {
            let (staged, on_disk) = (self.entries.get(&path), text.on_disk.get(&path));
            let is_committed = committed.iter().any(|tip| tip.get(&path) == staged);
            if let Some(entry) = staged.filter(|_| staged == on_disk && is_committed) {
                journal.agreed.insert(path, entry.clone());
            } else if journal.agreed.get(&path) != on_disk {
                journal.agreed.remove(&path);
            }
        }
        journal.roots.extend(self.roots.clone());
        journal
            .open
            .extend(relative(&project.site, &text.shown.covers, &Cover::Open));
        journal
            .users_marks
            .get_or_insert_with(|| self.marked.clone());
        journal.save()
    }

    /// Marks the files that nobody has edited, and no others. Returns those that are marked now.
    pub fn mark(&self, project: &Project, text: &Text, journal: &mut Journal) -> Result<Paths> {
        let is_wanted = |path: &&RepoPathBuf| {
            let (agreed, on_disk) = (journal.agreed.get(*path), text.on_disk.get(*path));
            // Git inside has marked a file that it did not write.
            let is_unwritten = on_disk.is_none() && journal.refused.contains(*path);
            !lies_in(path, &journal.open)
                && ((agreed.is_some() && agreed == on_disk) || is_unwritten)
        };
        let mut wanted = Paths::from_iter(self.entries.keys().filter(is_wanted).cloned());
        wanted.extend(self.users(journal));
        let repo = &project.repo;
        update(repo, "--no-skip-worktree", self.marked.difference(&wanted))?;
        update(repo, "--skip-worktree", wanted.difference(&self.marked))?;
        journal.marked.clone_from(&wanted);
        journal.save()?;
        Ok(wanted)
    }

    pub fn unmark(&self, repo: &Repo, journal: &Journal) -> Result<()> {
        update(
            repo,
            "--no-skip-worktree",
            self.marked.difference(&self.users(journal)),
        )
    }

    /// The marks that were there before any view.
    fn users(&self, journal: &Journal) -> Paths {
        let before = journal.users_marks.as_ref().unwrap_or(&self.marked);
        self.marked.intersection(before).cloned().collect()
    }
}

fn update<'a>(repo: &Repo, flag: &str, paths: impl Iterator<Item = &'a RepoPathBuf>) -> Result<()> {
    let paths = String::from_iter(paths.flat_map(|path| [path.as_str(), "\0"]));
    let is_locked = || repo.site().git_dir.join("index.lock").exists();
    let attempt = || repo.ask(&["update-index", flag, "-z", "--stdin"], &paths);
    if paths.is_empty() {
        return Ok(());
    }
    for _ in 1..TRIES {
        if !is_locked() && attempt().is_ok() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    attempt().map(drop)
}

/// A line of a `.gitignore` that matches one path.
pub fn pattern(path: &RepoPath) -> String {
    let escaped = path.chars().map(|letter| match letter {
        '\n' => "?".to_owned(),
        '\\' | '*' | '?' | '[' | ' ' => format!("\\{letter}"),
        _ => letter.to_string(),
    });
    format!("/{}\n", String::from_iter(escaped))
}

/// The settings that git has inside the view, for this work tree alone.
pub struct Settings {
    git_dir: PathBuf,
    file: PathBuf,
    patterns: PathBuf,
}

impl Settings {
    pub fn write(
        session: &Session,
        project: &Project,
        text: &Text,
        marked: &Paths,
        journal: &Journal,
    ) -> Result<Self> {
        let site = &project.site;
        let own = Self {
            git_dir: real_path(&site.git_dir),
            file: session.file("git-settings"),
            patterns: session.file("git-patterns"),
        };
        let in_view = text.files().filter_map(|file| site.relative(file));
        let unmarked = in_view.filter(|path| !marked.contains(path));
        let (on_disk, only_in_view): (Paths, Paths) =
            unmarked.partition(|path| text.on_disk.contains_key(path));

        let mut patterns = match project.repo.is_sparse() {
            true => text_of(session, &site.git_dir.join("info/sparse-checkout"))?,
            false => "/*\n".to_owned(),
        };
        let roots = relative(site, &text.shown.covers, &Cover::Text);
        patterns.extend(roots.iter().map(|root| format!("!{}", pattern(root))));
        // A new draft, say, must be one that git can add.
        patterns.extend(
            on_disk
                .iter()
                .chain(&journal.open)
                .map(|path| pattern(path)),
        );
        rewrite(&own.patterns, patterns.as_bytes(), false)?;

        let mut ignored = users_ignore_file(&project.repo)
            .map_or(Ok(String::new()), |file| text_of(session, &file))?;
        let stubs = journal.stubs.keys().filter_map(|stub| site.relative(stub));
        ignored.extend(
            stubs
                .filter(|stub| roots.contains(stub))
                .map(|stub| pattern(&stub)),
        );
        if matches!(session.spec.opening, Opening::Trial(..)) {
            ignored.extend(only_in_view.iter().map(|path| pattern(path)));
        }
        let ignore_file = session.file("git-ignored");
        rewrite(&ignore_file, ignored.as_bytes(), false)?;

        let settings = format!(
            "[core]\nsparseCheckout = true\nsparseCheckoutCone = false\nexcludesFile = {ignore_file:?}\n\
            [sparse]\nexpectFilesOutsideOfPatterns = true\n[index]\nsparse = false\n"
        );
        if !own.file.exists() {
            rewrite(&own.file, settings.as_bytes(), false)?;
        }
        Ok(own)
    }

    pub fn variable(&self) -> (&'static str, Option<OsString>) {
        const NAME: &str = "GIT_CONFIG_PARAMETERS";
        let git_dir = pattern(RepoPath::new(&self.git_dir.to_string_lossy()[1..]));
        let key = format!("includeIf.gitdir:{}.path", git_dir.trim_end_matches('\n'));
        let [key, file] = [&key[..], &self.file.to_string_lossy()].map(single_quoted);
        let earlier = variable(NAME).map_or(String::new(), |earlier| earlier + " ");
        (NAME, Some(format!("{earlier}{key}={file}").into()))
    }

    pub fn cover(&self) -> [(PathBuf, Cover); 1] {
        let place = self.git_dir.join("info/sparse-checkout");
        [(place, Cover::Ours(self.patterns.clone()))]
    }
}

/// Git wants the quotes also around a plain word.
fn single_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// It ends with a line's end.
fn text_of(session: &Session, file: &Path) -> Result<String> {
    let bytes = session.read_from_disk(file)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned() + "\n")
}

fn users_ignore_file(repo: &Repo) -> Option<PathBuf> {
    let Some(named) = repo.setting("core.excludesFile") else {
        return home::path(".config/git/ignore");
    };
    let file = match named.strip_prefix("~/") {
        Some(rest) => home::folder()?.join(rest),
        None => repo.site().root.join(named),
    };
    file.is_file().then_some(file)
}
