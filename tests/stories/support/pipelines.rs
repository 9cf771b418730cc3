//! Plans, and agents that are shell scripts.

use serde_json::{Value, json};

use super::World;

pub const BRANCH: &str = "bober/the-plan";
pub const RUN: &str = "skill-pipeline run";

pub fn contract(number: u32, depends_on: &[u32]) -> Value {
    json!({
        "contractId": format!("sprint-plan-{number}"), "specId": "plan", "sprintNumber": number, "status": "proposed",
        "title": format!("Part {number}"), "dependsOn": depends_on.iter().map(|other| format!("sprint-plan-{other}")).collect::<Vec<_>>(),
        "successCriteria": [{"criterionId": "sc-1", "description": "The part is good", "required": true}],
    })
}

impl World {
    /// Agents that do well, and a check that fails on any part that says `bad`.
    pub fn staffed(self) -> Self {
        self.write("../agent", include_str!("agent.sh"));
        self.write("../calls", "");
        self.agent("curator", r#"echo '{"briefing": "Read README.md."}'"#);
        self.agent("generator", "work good; echo '{}'");
        self.agent("evaluator", "pass");
        self.agent(
            "documenter",
            r#"mkdir -p docs; echo "Part $N" > "docs/$N.md"; echo '{}'"#,
        );
        self.write(
            "check.sh",
            "echo ran >> \"$HOME/checks\"\n! grep -s bad part*.txt\n",
        );
        self.ok("git add check.sh; git commit -qm 'Add the check'");
        let settings = json!({"commands": {"test": "sh check.sh"}, "pipeline": {"agentCommand": "sh \"$HOME/agent\""}});
        self.write("bober.config.json", settings.to_string());
        self
    }

    /// A sprint for each item, which lists the sprints that it depends on.
    pub fn planned(self, sprints: &[&[u32]]) -> Self {
        self.write(
            ".bober/specs/plan.json",
            json!({"specId": "plan", "title": "The plan", "status": "ready"}).to_string(),
        );
        for (depends_on, number) in sprints.iter().zip(1..) {
            self.write(
                &format!(".bober/contracts/sprint-plan-{number}.json"),
                contract(number, depends_on).to_string(),
            );
        }
        self
    }

    pub fn with_plan(sprints: &[&[u32]]) -> Self {
        Self::empty().staffed().planned(sprints)
    }

    pub fn agent(&self, role: &str, script: &str) {
        self.write(&format!("../{role}"), script);
    }

    pub fn configure(&self, section: &str, key: &str, value: Value) {
        self.change("bober.config.json", |settings| {
            settings[section][key] = value
        });
    }

    /// Each call of the role so far, as `SPRINT.TRY`.
    pub fn calls(&self, role: &str) -> Vec<String> {
        self.read("../calls")
            .lines()
            .filter_map(|call| Some(call.strip_prefix(role)?.trim().to_owned()))
            .collect()
    }

    /// The status of each contract of the first spec.
    pub fn statuses(&self) -> Vec<String> {
        let status = self.ok("skill-pipeline status --json").json();
        let contracts = status["specs"][0]["contracts"].as_array().unwrap();
        contracts
            .iter()
            .map(|contract| contract["status"].as_str().unwrap().to_owned())
            .collect()
    }

    /// A file as the feature branch has it.
    pub fn built(&self, path: &str) -> Option<String> {
        let run = self.run(&format!("git show {BRANCH}:{path}"));
        (run.code == 0).then_some(run.out)
    }

    /// Everything that runs have set aside, with the reasons.
    pub fn set_aside(&self) -> String {
        self.ok("git for-each-ref --format='%(refname)' refs/skill-pipeline | while read -r it; do git log -p main..$it; done").out
    }

    pub fn result(&self, sprint: u32, iteration: u32) -> Value {
        self.json(&format!(
            ".bober/eval-results/eval-sprint-plan-{sprint}-{iteration}.json"
        ))
    }

    /// How often the history has this event.
    pub fn happened(&self, event: &str) -> usize {
        self.lines(".bober/history.jsonl")
            .iter()
            .filter(|line| line["event"] == event)
            .count()
    }
}
