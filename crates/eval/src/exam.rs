//! One skill, and what it is measured by.

use base::error::Result;
use base::text::file_name;
use format::suite::Suite;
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
        }
    }

    pub fn of_skill(folder: &RepoPath, live: &Content) -> Result<Self> {
        let (benchmarks, suite) = (benchmarks(folder, live)?, Suite::of_skill(live, folder)?);
        Ok(Self::new(folder, below(live, folder), benchmarks, suite))
    }

    pub fn of_change(folder: &RepoPath, live: &Content, shadow: &Content) -> Result<Self> {
        let benchmarks = benchmarks(folder, live)?;
        let suite = match (
            Suite::of_skill(live, folder),
            Suite::of_skill(shadow, folder),
        ) {
            // The benchmarks must be able to pass the proposal that mends the evals.
            (Err(error), _) if !benchmarks.is_empty() => {
                terminal::warn(&error.note("these evals are left out"));
                Suite::default()
            }
            (Ok(suite), Err(error)) => {
                terminal::warn(&error.note("the proposal would leave these evals unreadable"));
                suite
            }
            (suite, _) => suite?,
        };
        let mut exam = Self::new(folder, below(live, folder), benchmarks, suite);
        let shadow = Version::new(folder.file_name(), &below(shadow, folder));
        // Triggers test the frontmatter alone.
        if shadow.listing() == exam.versions.live.listing() {
            exam.suite.triggers.clear();
        }
        exam.versions.shadow = Some(shadow);
        Ok(exam)
    }

    pub fn is_empty(&self) -> bool {
        self.benchmarks.is_empty() && self.suite.is_empty()
    }

    /// Only the live skill's results are kept. One that is measured alone is always measured afresh.
    pub fn caching(&self, version: &Version) -> Caching {
        match self.versions.shadow {
            None => Caching::Refresh,
            Some(_) if version.files == self.versions.live.files => Caching::Reuse,
            Some(_) => Caching::Off,
        }
    }
}

fn benchmarks(folder: &RepoPath, live: &Content) -> Result<Vec<Benchmark>> {
    let files = results::benchmarks(live, folder).into_iter();
    files
        .map(|(path, bytes)| Benchmark::parse(path, bytes))
        .collect()
}
