//! A sprint's contract, and the results of its tries.

use base::text::{excerpt, file_name};
use bober::{FOLDER, stem};
use serde::Serialize;
use serde_json::Value;

use crate::json::{self, field, items, text, text_or_field};

/// What one sprint must deliver.
#[derive(Clone)]
pub struct Contract {
    pub id: String,
    /// Its file, from `.bober`.
    pub file: String,
    pub json: Value,
}

/// One thing that must be true when a sprint is done.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Criterion {
    pub criterion_id: String,
    pub description: String,
    pub required: bool,
}

impl Contract {
    pub fn new(file: String, json: Value) -> Self {
        let id = field(&json, &["contractId", "id"]).unwrap_or_else(|| name_of(&file).into());
        Self { id, file, json }
    }

    pub fn path(&self) -> String {
        format!("{FOLDER}/{}", self.file)
    }

    pub fn number(&self) -> Option<u32> {
        number(&self.json["sprintNumber"]).or_else(|| last_number(&self.id))
    }

    pub fn title(&self) -> String {
        let title = field(&self.json, &["title", "feature", "description"]);
        title.map_or_else(|| self.id.clone(), |title| excerpt(&title, 120))
    }

    pub fn status(&self) -> String {
        json::status(&self.json, "proposed")
    }

    pub fn is_done(&self) -> bool {
        matches!(self.status().as_str(), "completed" | "passed")
    }

    pub fn is_dropped(&self) -> bool {
        ["cancelled", "canceled", "abandoned", "skipped"].contains(&self.status().as_str())
    }

    pub fn depends_on(&self) -> Vec<String> {
        json::texts(&self.json["dependsOn"])
    }

    pub fn criteria(&self) -> Vec<Criterion> {
        let numbered = items(&self.json["successCriteria"]).iter().zip(1..);
        let criteria = numbered.map(|(json, at)| Criterion {
            criterion_id: field(json, &["criterionId", "id"]).unwrap_or(format!("c{at}")),
            description: text_or_field(json, &["description"]).unwrap_or_default(),
            required: json["required"] != false,
        });
        criteria.collect()
    }

    pub fn briefing_file(&self) -> String {
        format!("briefings/{}-briefing.md", stem(&self.id))
    }

    /// The file for what a try's generator answered.
    pub fn report_file(&self, iteration: u32) -> String {
        format!("handoffs/gen-report-{}-{iteration}.json", stem(&self.id))
    }

    pub fn result_id(&self, iteration: u32) -> String {
        format!("eval-{}-{iteration}", stem(&self.id))
    }

    pub fn result_file(&self, iteration: u32) -> String {
        format!("eval-results/{}.json", self.result_id(iteration))
    }
}

/// The gist of a try's result, whether we or agent-bober wrote it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    pub contract_id: String,
    pub iteration: u32,
    pub passed: bool,
    summary: String,
}

impl Evaluation {
    /// A file is named like `eval-CONTRACT-ITERATION.json`.
    pub fn new(file: String, json: Value) -> Self {
        let name = name_of(&file);
        let parts = name.trim_start_matches("eval-").rsplit_once('-');
        let named = parts.map_or(name, |(contract, _)| contract);
        let iteration = last_number(name).or(number(&json["iteration"]));
        Self {
            contract_id: text(&json["contractId"]).unwrap_or_else(|| named.to_owned()),
            iteration: iteration.unwrap_or(1),
            passed: verdict(&json) == Some(true),
            summary: text(&json["summary"]).unwrap_or_default(),
        }
    }
}

/// Whether a result says pass or fail, if it says either.
pub fn verdict(result: &Value) -> Option<bool> {
    let Some(word) = text(&result["overallResult"]) else {
        return result["passed"].as_bool();
    };
    match word.to_lowercase().as_str() {
        "pass" | "passed" => Some(result["passed"] != false),
        "fail" | "failed" => Some(false),
        _ => None,
    }
}

/// A file's name without its folder and `.json`.
pub fn name_of(file: &str) -> &str {
    let name = file_name(file);
    name.rsplit_once('.').map_or(name, |(name, _)| name)
}

/// The number in `2` or in `"2"`.
fn number(json: &Value) -> Option<u32> {
    text(json)?.parse().ok()
}

/// The number that an id ends with.
fn last_number(id: &str) -> Option<u32> {
    let digits = id.rsplit(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}
