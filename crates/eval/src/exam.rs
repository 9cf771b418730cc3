//! One skill, and what it is measured by.

use base::error::Result;
use base::text::file_name;
use format::suite::{Suite, Task};
use format::{Content, RepoPath};
use owner::results;
use system::terminal;

use crate::benchmark::Benchmark;
use crate::memory::Caching;
use crate::sides::Sides;
use crate::version::{Version, below};

/// A skill's benchmarks and evals, and the versions of it that take them. The exam is always the
/// live skill's, so a proposal cannot set its own.
pub struct Exam {
    /// The skill's folder.
    pub skill: String,
    pub benchmarks: Vec<Benchmark>,
    pub suite: Suite,
    /// All of the live skill's files, by their paths from its folder. The inputs come from here.
    pub live: Content,
    pub versions: Sides<Version>,
    /// The tasks that only the shadow has. They are run and shown, and play no part in the verdict.
    pub added: Vec<Task>,
    /// All of the shadow's files, for the inputs of those tasks.
    pub proposed: Content,
    pub shadow_caching: Caching,
}

impl Exam {
    /// An exam for the live skill alone, whose files are given by their paths from its folder.
    pub fn new(folder: &str, live: Content, benchmarks: Vec<Benchmark>, suite: Suite) -> Self {
        Self {
            skill: folder.to_owned(),
            benchmarks,
            suite,
            versions: Sides {
                live: Version::new(file_name(folder), &live),
                shadow: None,
            },
            live,
            added: Vec::new(),
            proposed: Content::default(),
            shadow_caching: Caching::Off,
        }
    }

    pub fn of_skill(folder: &RepoPath, live: &Content) -> Result<Self> {
        let (benchmarks, suite) = (benchmarks(folder, live)?, Suite::of_skill(live, folder)?);
        Ok(Self::new(folder, below(live, folder), benchmarks, suite))
    }

    pub fn of_change(folder: &RepoPath, live: &Content, shadow: &Content) -> Result<Self> {
        let benchmarks = benchmarks(folder, live)?;
        let (suite, mut added) = match (
            Suite::of_skill(live, folder),
            Suite::of_skill(shadow, folder),
        ) {
            // The benchmarks must be able to pass the proposal that mends the evals.
            (Err(error), _) if !benchmarks.is_empty() => {
                terminal::warn(&error.note("these evals are left out"));
                (Suite::default(), Vec::new())
            }
            (Err(error), _) => return Err(error),
            (Ok(suite), Err(error)) => {
                terminal::warn(&error.note("the proposal would leave these evals unreadable"));
                (suite, Vec::new())
            }
            (Ok(mut suite), Ok(proposed)) => {
                suite.remarks.extend(proposed.remarks);
                (suite, proposed.tasks)
            }
        };
        added.retain(|task| !suite.tasks.iter().any(|old| old.is_same_as(task)));
        let mut exam = Self {
            added,
            proposed: below(shadow, folder),
            ..Self::new(folder, below(live, folder), benchmarks, suite)
        };
        let shadow = Version::new(folder.file_name(), &exam.proposed);
        // Triggers test the frontmatter alone.
        if shadow.listing() == exam.versions.live.listing() {
            exam.suite.triggers.clear();
        }
        exam.versions.shadow = Some(shadow);
        Ok(exam)
    }

    pub fn is_empty(&self) -> bool {
        self.benchmarks.is_empty() && self.suite.is_empty() && self.added.is_empty()
    }

    pub fn all_tasks(&self) -> impl Iterator<Item = &Task> {
        self.suite.tasks.iter().chain(&self.added)
    }

    /// As a rule, only the live skill's results are kept. One that is measured alone is always measured afresh.
    pub fn caching(&self, version: &Version) -> Caching {
        match self.versions.shadow {
            None => Caching::Refresh,
            Some(_) if version.files == self.versions.live.files => Caching::Reuse,
            Some(_) => self.shadow_caching,
        }
    }
}

fn benchmarks(folder: &RepoPath, live: &Content) -> Result<Vec<Benchmark>> {
    let files = results::benchmarks(live, folder).into_iter();
    files
        .map(|(path, bytes)| Benchmark::parse(path, bytes))
        .collect()
}
