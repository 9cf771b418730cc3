//! What a judge grades an answer against.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use system::disk;

const SHAPE: &str = r#"a rubric is {"items": [{"id": "r1", "description": "...", "weight": 1}]}"#;

/// A weighted list of what a good answer does. Its names and its version are only passed on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rubric {
    #[serde(default)]
    version: Value,
    #[serde(default)]
    rubric_id: Value,
    scoring: Option<String>,
    pub items: Vec<Item>,
}

/// One thing that a good answer does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    #[serde(default)]
    pub id: Value,
    pub description: String,
    #[serde(default)]
    pub weight: f64,
}

impl Rubric {
    /// A rubric whose items, each an id and a description, all weigh the same.
    pub(crate) fn even(id: String, items: Vec<(&str, String)>) -> Self {
        let items = items.into_iter().map(|(id, description)| Item {
            id: id.into(),
            description,
            weight: 1.0,
        });
        Self {
            version: 1.into(),
            rubric_id: id.into(),
            scoring: Some("weighted_average".to_owned()),
            items: items.collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let source = disk::read_text(path, limits::SMALL_FILE_BYTES)?;
        Self::parse(&source).map_err(|error| error.help(SHAPE).in_file(path.display()))
    }

    pub(crate) fn parse(source: &str) -> Result<Self> {
        let rubric: Self =
            serde_json::from_str(source).map_err(|error| Error::input(error.to_string()))?;
        if rubric.items.is_empty() || !(rubric.is_weighted() || rubric.is_all_or_nothing()) {
            let message = "it needs items, whose weights add up to more than 0";
            return Err(Error::input(message));
        }
        Ok(rubric)
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.items.iter().map(|item| item.weight).sum()
    }

    fn is_weighted(&self) -> bool {
        let total = self.total_weight();
        total > 0.0 && total.is_finite() && self.items.iter().all(|item| item.weight >= 0.0)
    }

    pub fn is_all_or_nothing(&self) -> bool {
        self.scoring
            .iter()
            .any(|scoring| scoring.eq_ignore_ascii_case("all_or_nothing"))
    }
}
