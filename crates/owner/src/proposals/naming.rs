//! What people call proposals, and the giving out of their numbers.

use base::error::{Error, Result};
use base::limits;
use base::text::{file_name, quote};
use checkout::Project;
use format::{FOLDER, ProposalId, ProposalName};
use system::disk;

use super::store::Store;

/// Holds the last number that was given out, so that none is used again after its draft is deleted.
const LAST_ID: &str = "last-id";

impl Store<'_> {
    /// The proposals that people are told of: not the root, nor one that was signed again.
    pub fn listed(&self) -> impl Iterator<Item = &ProposalName> {
        let names = self.names.iter();
        names.filter(|name| name.id() != ProposalId::ROOT && !self.is_superseded(name))
    }

    /// The proposal that a number, a path, or a file's name or the start of it stands for.
    pub fn find(&self, wanted: &str) -> Result<ProposalName> {
        let wanted = file_name(wanted.trim());
        let mut found = self.called(wanted);
        if found.iter().any(|name| !self.is_superseded(name)) {
            found.retain(|name| !self.is_superseded(name));
        }
        match found[..] {
            [one] => Ok(one.clone()),
            [] => Err(Error::malformed(format!("there is no proposal {wanted}"))
                .help("see what there is: skill-patch list")),
            _ => Err(Error {
                notes: found.iter().map(|name| name.stem().to_owned()).collect(),
                ..Error::malformed(format!("{} proposals are called {wanted}", found.len()))
            }
            .help("give one of those names")),
        }
    }

    fn called(&self, wanted: &str) -> Vec<&ProposalName> {
        if let Ok(number) = wanted.parse() {
            return self.numbered(number).collect();
        }
        let name = ProposalName::of_file(wanted)
            .or_else(|| ProposalName::of_file(&format!("{wanted}.md")));
        let Some(name) = name else {
            return Vec::new();
        };
        if let Some(exact) = self.names.get(&name) {
            return vec![exact];
        }
        let start = format!("{}-", name.stem());
        self.numbered(name.id())
            .filter(|other| other.stem().starts_with(&start))
            .collect()
    }

    fn numbered(&self, number: ProposalId) -> impl Iterator<Item = &ProposalName> {
        let from = self.names.range(ProposalName::first_of(number)..);
        from.take_while(move |name| name.id() == number)
    }

    /// What to call a proposal in a command: its number, unless that would find another.
    pub fn handle(&self, name: &ProposalName) -> String {
        let mut numbered = self.numbered(name.id());
        if numbered.any(|other| other != name && !self.is_superseded(other)) {
            quote(name.stem())
        } else {
            name.id().to_string()
        }
    }

    /// A number that no branch uses, and that this clone has never given out.
    pub fn next_id(&self) -> Result<ProposalId> {
        let Project { site, repo, .. } = self.project;
        let last = disk::read_if_there(&site.shared_state(LAST_ID), limits::SMALL_FILE_BYTES)?;
        // Where that file is damaged, the names still keep a number from being taken twice.
        let last = last.and_then(|bytes| String::from_utf8_lossy(&bytes).parse().ok());
        let mut names = repo.proposals_on_branches()?;
        // Another process may have drafted one while this one waited for the lock.
        for file in disk::names_in(&site.root.join(FOLDER)) {
            names.extend(ProposalName::of_file(&file));
        }
        let numbers = self.names.iter().chain(&names).map(ProposalName::id);
        Ok(numbers.chain(last).max().unwrap_or(ProposalId::ROOT).next())
    }

    pub fn remember_id(&self, id: ProposalId) -> Result<()> {
        let path = self.project.site.shared_state(LAST_ID);
        disk::replace(&path, id.to_string().as_bytes(), 0o666)
    }
}
