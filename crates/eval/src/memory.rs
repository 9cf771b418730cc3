//! The live skill's results, kept so that each proposal need not pay for them again.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use base::text::compact_json;
use checkout::cache;
use format::Digest;
use model::Answered;
use serde::Serialize;
use serde::de::DeserializeOwned;
use system::disk;

use crate::surroundings::site;

/// A service can change what a model's name stands for.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// What to do with the cache for one version of a skill.
#[derive(Clone, Copy, PartialEq)]
pub enum Caching {
    Off,
    /// Measure, and keep the result.
    Refresh,
    Reuse,
    /// Reuse only what was measured under this name.
    Series(&'static str),
}

pub struct Memory {
    folder: Option<PathBuf>,
    may_reuse: bool,
    reused: AtomicUsize,
}

impl Memory {
    pub fn open(may_reuse: bool) -> Self {
        let folder = site().map(|site| site.shared_state("evals"));
        if let Some(folder) = &folder {
            forget_old(folder);
        }
        Self {
            folder,
            may_reuse,
            reused: AtomicUsize::new(0),
        }
    }

    /// `key` holds everything that the result depends on. A failure is never kept.
    pub fn recall<T: Serialize + DeserializeOwned>(
        &self,
        caching: Caching,
        key: &impl Serialize,
        measure: impl FnOnce() -> Answered<T>,
    ) -> Answered<T> {
        let Some(folder) = self.folder.as_ref().filter(|_| caching != Caching::Off) else {
            return measure();
        };
        let series = match caching {
            Caching::Series(name) => name,
            _ => "",
        };
        let file = folder.join(Digest::of(compact_json(key) + series).to_string());
        if caching != Caching::Refresh
            && self.may_reuse
            && let Some(kept) = cache::load::<String>(&file)
            && let Ok(result) = serde_json::from_str(&kept)
        {
            self.reused.fetch_add(1, Ordering::Relaxed);
            return Ok(result);
        }
        let result = measure()?;
        cache::save(&file, &compact_json(&result));
        Ok(result)
    }

    /// How many results came from the cache.
    pub fn reused(&self) -> usize {
        self.reused.load(Ordering::Relaxed)
    }
}

fn forget_old(folder: &Path) {
    for file in disk::names_in(folder).iter().map(|name| folder.join(name)) {
        if let Ok(written) = file.metadata().and_then(|found| found.modified())
            && written.elapsed().is_ok_and(|age| age > LIFETIME)
        {
            // Another run may have removed it first.
            let _ = std::fs::remove_file(file);
        }
    }
}
