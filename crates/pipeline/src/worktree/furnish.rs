//! Copying into a worktree the files that git leaves out, and that checks and hooks commonly need.

use std::path::Path;
use std::process::Command;

use base::error::{Error, Result};
use bober::config::{self, Config};
use bober::read_json;
use format::{RepoPath, RepoPathBuf};
use git::Git;
use serde_json::{Map, Value, json};
use setup::settings;
use system::{disk, real_path, terminal};

use super::workspace::Workspace;

/// Ignored folders that hold dependencies, and still work once they are copied.
const DEPENDENCIES: [&str; 2] = ["node_modules", "vendor"];

impl Workspace {
    /// Copies what is no secret, and whatever the settings name.
    pub fn furnish(&mut self, config: &Config) -> Result<()> {
        let installs = config.command("install").is_some();
        let mut paths = self.users().ignored()?;
        paths.retain(|path| match path.file_name() {
            name if DEPENDENCIES.contains(&name) => !installs,
            name => name.starts_with("lefthook-local."),
        });
        paths.push(RepoPathBuf::new(".husky/_"));
        for given in &config.pipeline.copy_to_worktree {
            let path = RepoPath::parse(given.trim_start_matches("./").trim_end_matches('/'));
            let path = path.map_err(|error| error.in_file(config::FILE))?;
            paths.push(self.project.join(path));
        }
        for path in paths {
            if self.copy_in(&path)? {
                self.keep_if_ignored(path)?;
            }
        }
        Ok(())
    }

    /// The user's `.env` files, which git ignores.
    pub fn secret_files(&self) -> Result<Vec<RepoPathBuf>> {
        let mut paths = self.users().ignored()?;
        paths.retain(|path| {
            let is_named_so = path.file_name() == ".env" || path.file_name().starts_with(".env.");
            is_named_so && self.checkout.root.join(path).is_file()
        });
        Ok(paths)
    }

    /// Does a job that needs the secrets. They are in the tree for that long, when no agent runs.
    pub fn with_secrets<T>(&self, job: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut lent = Vec::new();
        for path in self.secret_files()? {
            if self.copy_in(&path)? {
                lent.push(self.root.join(path));
            }
        }
        let outcome = job();
        for path in lent.iter().filter(|path| path.exists()) {
            std::fs::remove_file(path).map_err(|error| disk::failed("remove", path, &error))?;
        }
        outcome
    }

    /// Claude Code's settings for this checkout alone.
    pub fn local_settings(&self) -> Result<Map<String, Value>> {
        let path = self.checkout.root.join(settings::LOCAL);
        if path.exists() {
            read_json(&path)
        } else {
            Ok(Map::new())
        }
    }

    /// Copies the part of the local settings that holds an agent back. The rest can hold secrets.
    pub fn copy_hooks(&mut self) -> Result<()> {
        let mut local = self.local_settings()?;
        let path = self.root.join(settings::LOCAL);
        if local.is_empty() || !self.is_free(&path) {
            return Ok(());
        }
        let permissions = local.remove("permissions").unwrap_or(Value::Null);
        let kept = json!({
            "hooks": local.remove("hooks").unwrap_or(Map::new().into()),
            "permissions": {"deny": permissions.get("deny").unwrap_or(&Value::Array(Vec::new()))},
        });
        disk::replace(&path, format!("{kept:#}\n").as_bytes(), 0o600)?;
        self.keep_if_ignored(settings::LOCAL.to_owned())
    }

    /// An agent can commit a link in the place of a folder, and a copy would go where that leads.
    fn is_free(&self, path: &Path) -> bool {
        path.symlink_metadata().is_err() && real_path(path).starts_with(&self.root)
    }

    /// Says whether there was something to copy, and room for it.
    fn copy_in(&self, path: &RepoPath) -> Result<bool> {
        let (from, to) = (self.checkout.root.join(path), self.root.join(path));
        if !from.exists() || !self.is_free(&to) {
            return Ok(false);
        }
        let copied = copy(&from, &to).and_then(|()| self.turn_links(&to));
        copied.map_err(|error| disk::failed("copy", &from, &error))?;
        Ok(true)
    }

    /// A link into the checkout, as `npm link` makes, would have the checks judge the user's files.
    fn turn_links(&self, folder: &Path) -> std::io::Result<()> {
        for entry in walkdir::WalkDir::new(folder) {
            let entry = entry?;
            if entry.path_is_symlink()
                && let target = real_path(entry.path())
                && !target.starts_with(&self.root)
                && let Ok(inside) = target.strip_prefix(&self.checkout.root)
            {
                std::fs::remove_file(entry.path())?;
                system::platform::symlink(self.root.join(inside), entry.path())?;
            }
        }
        Ok(())
    }

    /// The worktree has only the committed rules, and `git add -A` must not take a secret.
    fn keep_if_ignored(&mut self, path: RepoPathBuf) -> Result<()> {
        let unignored = ["ls-files", "--others", "--exclude-standard"];
        let question = [&unignored[..], &["--directory", "--no-empty-directory"]].concat();
        let exposed = Git::new(&self.root, &question).on(&[&path]).run()?;
        if exposed.is_empty() {
            self.litter.insert(path);
            return Ok(());
        }
        let clean = Git::new(&self.root, &["clean", "-ffdxq"]);
        clean.on(&[&path]).run()?;
        let message = format!("the run goes without {path}, since an agent could commit it");
        terminal::warn(&Error::refused(message).help("name it in .gitignore, and commit that"));
        Ok(())
    }
}

/// Links inside a folder stay links. One at the top is followed, or writes would reach the user's.
fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    to.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let output = Command::new("cp").arg("-RHp").args([from, to]).output()?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(std::io::Error::other(said.trim()))
}
