//! Specs, contracts and results. Models write them, in many shapes, so each stays the JSON that it was and is only
//! looked at through these views.

use base::text::excerpt;
use chrono::{DateTime, NaiveDate, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use bober::{FOLDER, stem};

/// The first of these keys that holds text or a number.
pub fn field(json: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| scalar(&json[key]))
}

pub fn scalar(json: &Value) -> Option<String> {
    let text = json
        .as_str()
        .map(|text| text.trim().to_owned())
        .filter(|text| !text.is_empty());
    text.or_else(|| json.as_number().map(ToString::to_string))
}

/// An item that is plain text, or else an object that holds its text under one of these keys.
pub fn text_of(item: &Value, keys: &[&str]) -> Option<String> {
    scalar(item).or_else(|| field(item, keys))
}

/// A list's items. A lone item is a list of one.
pub fn items(json: &Value) -> &[Value] {
    match json {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

fn status(json: &Value, default: &str) -> String {
    field(json, &["status"]).map_or_else(
        || default.to_owned(),
        |it| it.to_lowercase().replace(['_', ' '], "-"),
    )
}

pub fn contract_status(json: &Value) -> String {
    status(json, "proposed")
}

/// The digits that an id ends with.
fn last_number(id: &str) -> Option<u32> {
    id.rsplit(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// A file's name without its folder and `.json`.
fn name_of(file: &str) -> &str {
    let name = base::text::file_name(file);
    name.rsplit_once('.').map_or(name, |(name, _)| name)
}

/// The planner's description of a whole task.
#[derive(Clone)]
pub struct Spec {
    pub id: String,
    /// From `.bober`.
    pub file: String,
    pub json: Value,
}

impl Spec {
    pub fn new(file: String, json: Value) -> Self {
        Self {
            id: field(&json, &["specId", "id"]).unwrap_or_else(|| name_of(&file).to_owned()),
            file,
            json,
        }
    }

    pub fn path(&self) -> String {
        format!("{FOLDER}/{}", self.file)
    }

    pub fn title(&self) -> String {
        field(&self.json, &["title"]).unwrap_or_else(|| self.id.clone())
    }

    pub fn task(&self) -> String {
        field(&self.json, &["task", "description"]).unwrap_or_else(|| self.title())
    }

    pub fn status(&self) -> String {
        status(&self.json, "draft")
    }

    pub fn is_over(&self) -> bool {
        matches!(self.status().as_str(), "completed" | "abandoned")
    }

    pub fn is_blocked(&self) -> bool {
        self.status() == "needs-clarification" || !self.open_questions().is_empty()
    }

    pub fn created(&self) -> Option<DateTime<Utc>> {
        let text = field(&self.json, &["createdAt"])?;
        let day = || {
            Some(
                NaiveDate::parse_and_remainder(&text, "%F")
                    .ok()?
                    .0
                    .and_hms_opt(0, 0, 0)?
                    .and_utc(),
            )
        };
        text.parse().ok().or_else(day)
    }

    /// Each question with its id, which is its place if it states none.
    pub fn questions(&self) -> Vec<(String, &Value)> {
        let id = |question, at| {
            field(question, &["questionId", "id"]).unwrap_or_else(|| format!("Q{at}"))
        };
        items(&self.json["clarificationQuestions"])
            .iter()
            .zip(1..)
            .map(|(it, at)| (id(it, at), it))
            .collect()
    }

    pub fn open_questions(&self) -> Vec<(String, &Value)> {
        let answers = items(&self.json["resolvedClarifications"]);
        let answered: std::collections::HashSet<_> =
            answers.iter().filter_map(answered_question).collect();
        self.questions()
            .into_iter()
            .filter(|(id, _)| !answered.contains(&id.to_lowercase()))
            .collect()
    }

    /// The contracts that the spec names.
    pub fn listed(&self) -> Vec<String> {
        let id = |sprint| text_of(sprint, &["contractId", "id"]);
        items(&self.json["sprints"]).iter().filter_map(id).collect()
    }

    /// The contracts that the spec holds whole. Each gets a file of its own when its status first changes.
    pub fn embedded(&self) -> Vec<Contract> {
        let whole = items(&self.json["sprints"])
            .iter()
            .zip(1..)
            .filter(|(sprint, _)| sprint.is_object());
        let contract = |(sprint, at): (&Value, u32)| {
            let id = field(sprint, &["contractId", "id"])
                .unwrap_or_else(|| format!("sprint-{}-{at}", self.id));
            let mut json = sprint.clone();
            (json["contractId"], json["specId"]) = (json!(id), json!(self.id));
            Contract::new(format!("contracts/{}.json", stem(&id)), json)
        };
        whole.map(contract).collect()
    }
}

/// The id of the question that an answer is for, in lower case.
pub fn answered_question(answer: &Value) -> Option<String> {
    field(answer, &["questionId", "id"]).map(|id| id.to_lowercase())
}

/// What one sprint must deliver.
#[derive(Clone)]
pub struct Contract {
    pub id: String,
    /// From `.bober`.
    pub file: String,
    pub json: Value,
}

impl Contract {
    pub fn new(file: String, json: Value) -> Self {
        Self {
            id: field(&json, &["contractId", "id"]).unwrap_or_else(|| name_of(&file).to_owned()),
            file,
            json,
        }
    }

    pub fn path(&self) -> String {
        format!("{FOLDER}/{}", self.file)
    }

    pub fn number(&self) -> Option<u32> {
        field(&self.json, &["sprintNumber"])
            .and_then(|number| number.parse().ok())
            .or_else(|| last_number(&self.id))
    }

    pub fn title(&self) -> String {
        field(&self.json, &["title", "feature", "description"])
            .map_or_else(|| self.id.clone(), |it| excerpt(&it, 120))
    }

    pub fn status(&self) -> String {
        contract_status(&self.json)
    }

    pub fn is_done(&self) -> bool {
        matches!(self.status().as_str(), "completed" | "passed")
    }

    pub fn is_dropped(&self) -> bool {
        matches!(
            self.status().as_str(),
            "cancelled" | "canceled" | "abandoned" | "skipped"
        )
    }

    pub fn depends_on(&self) -> Vec<String> {
        items(&self.json["dependsOn"])
            .iter()
            .map(|it| scalar(it).unwrap_or_else(|| it.to_string()))
            .collect()
    }

    pub fn criteria(&self) -> Vec<Criterion> {
        let criterion = |(json, at): (&Value, u32)| Criterion {
            criterion_id: field(json, &["criterionId", "id"]).unwrap_or_else(|| format!("c{at}")),
            description: text_of(json, &["description"]).unwrap_or_default(),
            required: json["required"] != false,
        };
        items(&self.json["successCriteria"])
            .iter()
            .zip(1..)
            .map(criterion)
            .collect()
    }

    pub fn result_id(&self, iteration: u32) -> String {
        format!("eval-{}-{iteration}", stem(&self.id))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Criterion {
    pub criterion_id: String,
    pub description: String,
    pub required: bool,
}

/// An evaluation's result, in any of its three shapes.
pub struct Evaluation {
    pub contract_id: String,
    pub iteration: u32,
    pub json: Value,
}

impl Evaluation {
    pub fn new(file: &str, json: Value) -> Self {
        let name = name_of(file);
        let named = || {
            name.trim_start_matches("eval-")
                .rsplit_once('-')
                .map_or(name, |(id, _)| id)
                .to_owned()
        };
        let iteration = last_number(name).or_else(|| field(&json, &["iteration"])?.parse().ok());
        let contract_id = field(&json, &["contractId"]).unwrap_or_else(named);
        Self {
            contract_id,
            iteration: iteration.unwrap_or(1),
            json,
        }
    }

    pub fn passed(&self) -> bool {
        verdict(&self.json) == Some(true)
    }

    pub fn summary(&self) -> String {
        field(&self.json, &["summary"]).unwrap_or_default()
    }
}

/// Whether a result says pass or fail, if it says either.
pub fn verdict(result: &Value) -> Option<bool> {
    match field(result, &["overallResult"])
        .map(|word| word.to_lowercase())
        .as_deref()
    {
        Some("pass" | "passed") => Some(result["passed"] != false),
        Some("fail" | "failed") => Some(false),
        Some(_) => None,
        None => result["passed"].as_bool(),
    }
}
