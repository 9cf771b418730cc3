//! Partial clones, which lack objects until git fetches them. Libgit2 cannot fetch them.

use base::error::Result;
use git2::Oid;

use crate::Repo;

/// Which objects a walk of the history will ask for: every commit's folders, and then the files
/// of each `.claude`. Each list takes one request, where one object at a time would take thousands.
const WANTED: [&[&str]; 2] = [
    &["--filter=blob:none"],
    &["--full-history", "--", ".claude", "*/.claude/*"],
];

impl Repo {
    /// The remote that has promised the objects which this clone lacks, if it is a partial one.
    fn promisor(&self) -> Result<Option<String>> {
        let keys = r"^(remote\..*\.promisor|extensions\.partialclone)$";
        let settings = self.ask(&["config", "--get-regexp", keys], "")?;
        let remote = settings.lines().find_map(|line| {
            let promising = line.strip_suffix(".promisor true");
            let promising = promising.and_then(|key| key.strip_prefix("remote."));
            promising.or(line.strip_prefix("extensions.partialclone "))
        });
        Ok(remote.map(str::to_owned))
    }

    /// Fetches an object, if it was promised. The first time, it fetches the history's too.
    pub(crate) fn fetch_promised(&self, id: Oid) -> Result<()> {
        let Some(remote) = self.promisor()? else {
            return Ok(());
        };
        self.fetch_history_from(&remote)?;
        if self.holds(id) {
            return Ok(());
        }
        self.fetch(&remote, &[&id.to_string()])
    }

    /// Fetches what a search of the history reads, if it was promised. Git would do that too, but
    /// with a request for each folder.
    pub(crate) fn fetch_history(&self) -> Result<()> {
        let filters = self.settings_matching(r"^remote\..*\.partialclonefilter$")?;
        let lacks_folders = filters.iter().any(|filter| !filter.starts_with("blob:"));
        if lacks_folders && let Some(remote) = self.promisor()? {
            // What cannot be fetched fails the search, if the search needs it.
            let _ = self.fetch_history_from(&remote);
        }
        Ok(())
    }

    fn fetch_history_from(&self, remote: &str) -> Result<()> {
        if self.has_fetched.replace(true) {
            return Ok(());
        }
        for wanted in WANTED {
            let list = ["rev-list", "--all", "--objects", "--missing=print"];
            // What cannot be listed is still fetched, as it is asked for.
            let objects = self.ask(&[&list, wanted].concat(), "").unwrap_or_default();
            let missing = objects.lines().filter_map(|line| line.strip_prefix('?'));
            self.fetch(remote, &missing.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn fetch(&self, remote: &str, ids: &[&str]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let command = "-c fetch.negotiationAlgorithm=noop fetch --quiet --no-tags --no-auto-gc \
            --no-write-fetch-head --recurse-submodules=no --filter=blob:none --stdin --";
        let arguments: Vec<_> = command.split_whitespace().chain([remote]).collect();
        self.ask(&arguments, &(ids.join("\n") + "\n")).map(drop)
    }
}
