//! A spec, with the questions that its planner asked.

use std::collections::HashSet;

use bober::{FOLDER, stem};
use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use serde_json::Value;

use super::contract::{Contract, name_of};
use crate::json::{self, field, items, text, text_or_field};

/// The planner's description of a whole task.
#[derive(Clone)]
pub struct Spec {
    pub id: String,
    /// Its file, from `.bober`.
    pub file: String,
    pub json: Value,
}

/// Something that the planner needs a person to decide.
pub struct Question<'a> {
    pub id: String,
    pub json: &'a Value,
}

impl Spec {
    pub fn new(file: String, json: Value) -> Self {
        let id = field(&json, &["specId", "id"]).unwrap_or_else(|| name_of(&file).into());
        Self { id, file, json }
    }

    pub fn path(&self) -> String {
        format!("{FOLDER}/{}", self.file)
    }

    pub fn title(&self) -> String {
        text(&self.json["title"]).unwrap_or_else(|| self.id.clone())
    }

    pub fn task(&self) -> String {
        field(&self.json, &["task", "description"]).unwrap_or_else(|| self.title())
    }

    /// Whether it was planned for exactly these words.
    pub fn is_for(&self, task: &str) -> bool {
        text(&self.json["task"]).as_deref() == Some(task)
    }

    pub fn status(&self) -> String {
        json::status(&self.json, "draft")
    }

    pub fn is_abandoned(&self) -> bool {
        self.status() == "abandoned"
    }

    pub fn is_over(&self) -> bool {
        self.status() == "completed" || self.is_abandoned()
    }

    pub fn is_blocked(&self) -> bool {
        self.status() == "needs-clarification" || !self.open_questions().is_empty()
    }

    /// When it was made, if it states a time or a day that can be read.
    pub fn created(&self) -> Option<DateTime<Utc>> {
        let stated = text(&self.json["createdAt"])?;
        if let Ok(time) = stated.parse() {
            return Some(time);
        }
        let (day, _) = NaiveDate::parse_and_remainder(&stated, "%F").ok()?;
        Some(day.and_time(NaiveTime::MIN).and_utc())
    }

    /// A question that states no id is known by its place.
    pub fn questions(&self) -> Vec<Question<'_>> {
        let numbered = items(&self.json["clarificationQuestions"]).iter().zip(1..);
        let questions = numbered.map(|(json, at)| Question {
            id: field(json, &["questionId", "id"]).unwrap_or(format!("Q{at}")),
            json,
        });
        questions.collect()
    }

    pub fn open_questions(&self) -> Vec<Question<'_>> {
        let answers = items(&self.json["resolvedClarifications"]);
        let answered: HashSet<_> = answers.iter().filter_map(answered_question).collect();
        let mut questions = self.questions();
        questions.retain(|question| !answered.contains(&question.id.to_lowercase()));
        questions
    }

    /// The ids of the contracts that it names.
    pub fn listed(&self) -> impl Iterator<Item = String> {
        let sprints = items(&self.json["sprints"]).iter();
        sprints.filter_map(|sprint| text_or_field(sprint, &["contractId", "id"]))
    }

    /// The contracts that it holds whole. Each gets a file of its own when its status first changes.
    pub fn embedded(&self) -> impl Iterator<Item = Contract> {
        let numbered = items(&self.json["sprints"]).iter().zip(1..);
        let whole = numbered.filter(|(sprint, _)| sprint.is_object());
        whole.map(|(sprint, at)| {
            let id = field(sprint, &["contractId", "id"]);
            let id = id.unwrap_or(format!("sprint-{}-{at}", self.id));
            let mut json = sprint.clone();
            json["contractId"] = id.as_str().into();
            json["specId"] = self.id.as_str().into();
            Contract::new(format!("contracts/{}.json", stem(&id)), json)
        })
    }
}

/// The id of the question that an answer is for, in lower case.
pub fn answered_question(answer: &Value) -> Option<String> {
    field(answer, &["questionId", "id"]).map(|id| id.to_lowercase())
}
