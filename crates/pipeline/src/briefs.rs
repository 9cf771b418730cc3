//! What each agent is told. Instructions are ours; everything that others wrote goes in as JSON.

use base::error::Result;
use serde_json::{Value, json};

use super::agents::{Brief, Role};
use super::checking::Checking;
use super::documents::{Contract, Spec, field};
use super::plan::Plan;
use super::state::{Phase, Run};
use super::supervisor::Supervisor;
use bober::config::is;
use bober::{FOLDER, stem, timestamp};
use eval::object_schema;
use eval::panel::{self, Lens};

fn brief(
    role: Role,
    instructions: &str,
    facts: Value,
    variables: Vec<(&'static str, String)>,
) -> Brief {
    Brief {
        role,
        instructions: instructions.to_owned(),
        facts,
        schema: Value::Null,
        variables,
    }
}

pub fn planner(
    supervisor: &Supervisor,
    task: &str,
    spec_id: &str,
    existing: Option<&Spec>,
    others: &[Spec],
) -> Brief {
    let config = &supervisor.config;
    let size = if config.is_brownfield() {
        "small"
    } else {
        "medium"
    };
    let facts = json!({
        "task": task, "specId": spec_id, "spec": existing.map(|spec| &spec.json), "now": timestamp(),
        "project": config.project.name, "mode": config.mode(), "preset": config.project.preset,
        "maxSprints": config.sprint.max_sprints.unwrap_or(10),
        "sprintSize": config.sprint.sprint_size.as_deref().unwrap_or(size),
        "maxClarifications": config.planner.max_clarifications.unwrap_or(5),
        "checks": supervisor.described_checks(), "principles": supervisor.principles,
        "existingSpecs": others.iter().map(|spec| &spec.id).collect::<Vec<_>>(),
    });
    brief(
        Role::Planner,
        include_str!("prompts/planner.md"),
        facts,
        vec![("SPEC", spec_id.to_owned())],
    )
}

/// One sprint as it stands. The contract is the one that the run began with, whatever its file says by now.
pub struct BriefContext<'a> {
    pub supervisor: &'a Supervisor,
    pub plan: &'a Plan,
    pub run: &'a Run,
    pub contract: &'a Contract,
}

pub fn briefing_file(contract: &Contract) -> String {
    format!("briefings/{}-briefing.md", stem(&contract.id))
}

pub fn report_file(contract: &Contract, iteration: u32) -> String {
    format!(
        "handoffs/gen-report-{}-{iteration}.json",
        stem(&contract.id)
    )
}

pub fn result_file(contract: &Contract, iteration: u32) -> String {
    format!("eval-results/{}.json", contract.result_id(iteration))
}

impl BriefContext<'_> {
    fn iteration(&self) -> u32 {
        self.run.sprint(self.contract).iteration
    }

    fn brief(&self, role: Role, instructions: &str, facts: Value) -> Brief {
        let variables = vec![
            ("SPEC", self.plan.spec.id.clone()),
            ("CONTRACT", self.contract.id.clone()),
            ("ITERATION", self.iteration().max(1).to_string()),
        ];
        brief(role, instructions, facts, variables)
    }

    /// Other sprints by their titles. With `contextReset: never`, their reports and verdicts are carried along.
    fn context(&self) -> Value {
        let carries = is(
            self.supervisor.config.pipeline.context_reset.as_ref(),
            "never",
        );
        let describe = |contract: &Contract| {
            let iteration = self.run.sprint(contract).iteration;
            let summary = field(&contract.json, &["description"]);
            let mut sprint =
                json!({"contractId": contract.id, "title": contract.title(), "summary": summary});
            if carries {
                sprint["generatorReport"] =
                    self.supervisor.saved(&report_file(contract, iteration));
                sprint["evaluation"] =
                    self.supervisor.saved(&result_file(contract, iteration))["summary"].clone();
            }
            sprint
        };
        let those = |phase| {
            self.plan
                .sprints
                .iter()
                .filter(move |it| self.run.sprint(it).phase == phase)
                .map(describe)
        };
        let spec = &self.plan.spec;
        json!({
            "plan": spec.title(), "specFile": spec.path(), "projectOverview": spec.json["description"],
            "techStack": spec.json["techStack"], "resolvedClarifications": spec.json["resolvedClarifications"],
            "completedSprints": those(Phase::Done).collect::<Vec<_>>(),
            "failedSprints": those(Phase::Failed).collect::<Vec<_>>(),
            "currentBranch": self.run.branch, "relevantFiles": self.contract.json["estimatedFiles"],
        })
    }

    pub fn curator(&self) -> Brief {
        let facts = json!({"contract": self.contract.json, "context": self.context(), "principles": self.supervisor.principles});
        self.brief(Role::Curator, include_str!("prompts/curator.md"), facts)
    }

    /// Also gives the name of the file that the hand-off is kept in.
    pub fn generator(&self) -> (Brief, String) {
        let iteration = self.iteration();
        let briefing = briefing_file(self.contract);
        let id = format!("handoff-{}-gen-{iteration}", stem(&self.contract.id));
        let handoff = json!({
            "handoffId": id, "type": "to-generator", "contractId": self.contract.id, "specId": self.plan.spec.id,
            "timestamp": timestamp(), "iteration": iteration, "context": self.context(), "contract": self.contract.json,
            "briefing": self.supervisor.bober.path(&briefing).exists().then(|| format!("{FOLDER}/{briefing}")),
            "config": {"commands": self.supervisor.config.commands}, "checks": self.supervisor.described_checks(),
            "principles": self.supervisor.principles, "evaluatorFeedback": self.feedback(iteration),
            "instructionsFromUser": self.run.sprint(self.contract).instructions,
        });
        let mut brief = self.brief(
            Role::Generator,
            include_str!("prompts/generator.md"),
            handoff,
        );
        let file = format!("handoffs/{id}.json");
        brief
            .variables
            .push(("HANDOFF", format!("{FOLDER}/{file}")));
        (brief, file)
    }

    /// The last result. If that try never got to the checks, the last one that did comes with it.
    fn feedback(&self, iteration: u32) -> Value {
        let earlier = (1..iteration)
            .rev()
            .map(|earlier| self.supervisor.saved(&result_file(self.contract, earlier)));
        let mut earlier = earlier.take_while(Value::is_object);
        let was_evaluated = |result: &Value| result["evaluator"] != super::evaluation::UNEVALUATED;
        let mut last = earlier.next().unwrap_or_default();
        if !was_evaluated(&last)
            && let Some(result) = earlier.find(was_evaluated)
        {
            last["earlierEvaluation"] = result;
        }
        last
    }

    fn work(&self) -> Result<Value> {
        let base = match self.run.sprint(self.contract).base {
            Some(base) => base,
            None => self.supervisor.workspace.head()?,
        };
        let changed = self.supervisor.workspace.changed_since(&base)?;
        Ok(json!({
            "contract": self.contract.json, "context": self.context(), "principles": self.supervisor.principles,
            "generatorReport": self.supervisor.saved(&report_file(self.contract, self.iteration())),
            "diff": self.supervisor.workspace.diff_since(&base, &changed)?, "changedFiles": changed,
        }))
    }

    /// One brief, or one for each lens.
    pub fn evaluators(&self, checking: &Checking, lenses: &[Lens]) -> Result<Vec<Brief>> {
        let mut facts = self.work()?;
        facts["criteria"] = json!(self.contract.criteria());
        facts["checks"] = json!(checking.results);
        facts["changedChecks"] = json!(checking.changed);
        if lenses.is_empty() {
            let brief = self.brief(Role::Evaluator, include_str!("prompts/evaluator.md"), facts);
            return Ok(vec![Brief {
                schema: verdict_schema(),
                ..brief
            }]);
        }
        let through = |lens: &Lens| {
            let mut brief = self.brief(
                Role::Evaluator,
                &(lens.instructions() + "\n"),
                facts.clone(),
            );
            brief.variables.push(("LENS", lens.name.clone()));
            Brief {
                schema: panel::schema(),
                ..brief
            }
        };
        Ok(lenses.iter().map(through).collect())
    }

    pub fn documenter(&self) -> Result<Brief> {
        let mut facts = self.work()?;
        let settings = &self.supervisor.config.documenter;
        let folder = match &settings.docs_dir {
            _ if !settings.commits_docs() => format!("{FOLDER}/docs"),
            folder => folder.clone().unwrap_or_else(|| "docs/sprints".to_owned()),
        };
        facts["record"] = json!(format!(
            "{}/{}.md",
            folder.trim_end_matches('/'),
            stem(&self.contract.id)
        ));
        Ok(self.brief(
            Role::Documenter,
            include_str!("prompts/documenter.md"),
            facts,
        ))
    }
}

fn verdict_schema() -> Value {
    let text = json!({"type": "string"});
    let one_of = |words: &[&str]| json!({"type": "string", "enum": words});
    let list = |properties| json!({"type": "array", "items": object_schema(properties)});
    let result = one_of(&["pass", "fail", "skipped"]);
    object_schema(json!({
        "criteriaResults": list(json!({"criterionId": text, "evidence": text, "result": result, "feedback": text})),
        "generatorFeedback": list(json!({"priority": one_of(&["critical", "high", "medium", "low"]), "description": text})),
        "summary": text, "overallResult": one_of(&["pass", "fail"]), "lesson": text,
    }))
}
