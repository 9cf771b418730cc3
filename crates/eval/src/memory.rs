//! The live skill's results, kept so that each proposal need not pay for them again.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use checkout::{Site, cache};
use format::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use system::disk;

use model::Answered;

/// A service can change what a model's name stands for.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// What to do with the cache for one version of a skill.
#[derive(Clone, Copy, PartialEq)]
pub enum Caching {
    Off,
    /// Measure, and keep the result.
    Refresh,
    Reuse,
}

pub struct Memory {
    folder: Option<PathBuf>,
    reused: AtomicUsize,
}

impl Memory {
    pub fn open(site: Option<&Site>) -> Self {
        let folder = site.map(|site| site.shared_state("evals"));
        if let Some(folder) = &folder {
            for file in disk::names_in(folder).iter().map(|it| folder.join(it)) {
                let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
                if age().is_some_and(|age| age > LIFETIME) {
                    let _ = std::fs::remove_file(file);
                }
            }
        }
        let reused = AtomicUsize::new(0);
        Self { folder, reused }
    }

    /// `key` holds everything that the result depends on. A failure is never kept.
    pub fn recall<T: Serialize + DeserializeOwned>(
        &self,
        caching: Caching,
        key: &Value,
        measure: impl FnOnce() -> Answered<T>,
    ) -> Answered<T> {
        let Some(file) = self.file(key).filter(|_| caching != Caching::Off) else {
            return measure();
        };
        let kept = || serde_json::from_str(&cache::load::<String>(&file)?).ok();
        if caching == Caching::Reuse
            && let Some(result) = kept()
        {
            self.reused.fetch_add(1, Ordering::Relaxed);
            return Ok(result);
        }
        let result = measure()?;
        cache::save(&file, &serde_json::to_string(&result).unwrap_or_default());
        Ok(result)
    }

    pub fn reused(&self) -> usize {
        self.reused.load(Ordering::Relaxed)
    }

    fn file(&self, key: &Value) -> Option<PathBuf> {
        let name = Digest::of(key.to_string()).to_string();
        Some(self.folder.as_ref()?.join(name))
    }
}
