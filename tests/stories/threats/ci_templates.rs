//! The checks of the CI templates and of the action, run as each service would run them.

use serde_json::Value;

use super::scene::{NO_SOAK, Scene};
use crate::support::{Run, source};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Service {
    GitHub,
    Action,
    GitLab,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    /// HEAD asks to be merged into main.
    Request,
    /// The same, once it is next in a merge queue.
    Queue,
    /// HEAD was pushed to main.
    Push,
}

impl Service {
    fn template(self) -> Value {
        let file = match self {
            Self::GitHub => "hooks/github-actions.yml",
            Self::Action => "action.yml",
            Self::GitLab => "hooks/gitlab-ci.yml",
        };
        let text = std::fs::read_to_string(source().join(file)).unwrap();
        serde_saphyr::from_str(&text).unwrap()
    }

    fn job(self) -> Value {
        match self {
            Self::GitHub => self.template()["jobs"]["skill-patch"].clone(),
            Self::Action => self.template()["runs"].clone(),
            Self::GitLab => self.template()["skill-patch"].clone(),
        }
    }

    /// The job's commands. The first gets the verifier, and the others check.
    fn commands(self) -> Vec<String> {
        let job = self.job();
        let commands: Vec<&Value> = match self {
            Self::GitLab => list(&job["script"]).collect(),
            _ => list(&job["steps"]).map(|step| &step["run"]).collect(),
        };
        let scripts = commands.into_iter().filter_map(Value::as_str);
        scripts.map(str::to_owned).collect()
    }

    /// A script that leaves the shell in the job's clone, with the service's variables set.
    fn set_up(self, event: Event) -> String {
        match self {
            Self::GitLab => format!("cd ../job\n{GITLAB_CHECKOUT}\n{}", gitlab_variables(event)),
            _ => format!("cd ../job\n{}", github_variables(&self.job(), event)),
        }
    }
}

const GITLAB_CHECKOUT: &str = "git fetch -q --depth 1 origin $tip; git switch -q --detach $tip";

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn gitlab_variables(event: Event) -> &'static str {
    match event {
        Event::Push => "export CI_DEFAULT_BRANCH=main CI_COMMIT_SHA=$tip CI_PIPELINE_SOURCE=push",
        Event::Request | Event::Queue => {
            "export CI_DEFAULT_BRANCH=main CI_COMMIT_SHA=$tip CI_PIPELINE_SOURCE=merge_request_event
            export CI_MERGE_REQUEST_PROJECT_URL=file://$HOME/project
            export CI_MERGE_REQUEST_TARGET_BRANCH_NAME=$target"
        }
    }
}

fn github_variables(job: &Value, event: Event) -> String {
    let mut script = "export GITHUB_STEP_SUMMARY=$HOME/summary.md\n".to_owned();
    script += "export GITHUB_PATH=$HOME/path RUNNER_TEMP=$TMPDIR\n";
    let parts = list(&job["steps"]).chain([job]);
    for (name, expression) in parts.filter_map(|part| part["env"].as_object()).flatten() {
        let expression = expression.as_str().unwrap();
        let value = expression
            .trim_matches(['$', '{', '}'])
            .split("||")
            .find_map(|name| github_context(name.trim(), event))
            .unwrap_or_default();
        script += &format!("export {name}=\"{value}\"\n");
    }
    script
}

/// What a name in a workflow's expression stands for, as a word of the shell.
fn github_context(name: &str, event: Event) -> Option<String> {
    if let Some(variable) = name.strip_prefix("vars.").or(name.strip_prefix("secrets.")) {
        return Some(format!("${variable}"));
    }
    if let Some(input) = name.strip_prefix("inputs.") {
        return Some(format!("$SKILL_PATCH_{}", input.to_uppercase()));
    }
    let value = match (name, event) {
        ("github.event.repository.default_branch", _) => "main",
        ("github.event.merge_group.base_sha", Event::Queue) => "$base",
        ("github.sha", Event::Push | Event::Queue) => "$tip",
        ("github.sha", Event::Request) => "$(git rev-parse origin/main)",
        ("github.event.pull_request.head.sha", Event::Request) => "$tip",
        ("github.event.pull_request.base.ref", Event::Request) => "$target",
        _ => return None,
    };
    Some(value.to_owned())
}

struct Pipeline {
    scene: Scene,
    service: Service,
}

impl Pipeline {
    /// The job's clone is made now, so its copy of main goes stale as the story goes on.
    fn on_each_service() -> [Self; 3] {
        [Service::GitHub, Service::Action, Service::GitLab].map(|service| {
            let mut scene = Scene::team(NO_SOAK);
            let signers = scene.ok("printf %s $(fpr owner),$(fpr mate)").out;
            scene.set("SKILL_PATCH_TRUST", &signers);
            scene.set("target", "main");
            scene.ok("git clone -q --depth 1 \"file://$PWD\" ../job");
            Self { scene, service }
        })
    }

    fn run(&self, event: Event) -> Run {
        let script = format!(
            "# {:?}\ntip=$(git rev-parse HEAD) base=$(git rev-parse refs/heads/$target)\n{}\n{}",
            self.service,
            self.service.set_up(event),
            self.service.commands()[1..].join("\n")
        );
        self.scene.run(&script)
    }
}

#[test]
fn a_signed_change_passes_and_an_unsigned_one_fails() {
    for pipeline in Pipeline::on_each_service() {
        pipeline.scene.ok("git switch -qc topic; ship demo Signed");
        for event in [Event::Request, Event::Queue, Event::Push] {
            pipeline.run(event).exits(0);
        }

        pipeline.scene.ok("echo Unsigned >> $DEMO; sneak");
        for event in [Event::Request, Event::Queue, Event::Push] {
            pipeline.run(event).exits(1).says("unsigned_change");
        }
    }
}

#[test]
fn the_verifier_comes_from_an_archive_only_if_its_checksum_is_the_pinned_one() {
    let pack = "mkdir -p ../release/bin; cd ..
        printf '#!/bin/sh\\necho pinned\\n' > release/bin/skill-patch; chmod +x release/bin/*
        tar -czf release.tar.gz release; shasum -a 256 release.tar.gz | cut -c-64";
    for Pipeline { scene, service } in Pipeline::on_each_service() {
        let pinned = scene.ok(pack).out;
        let get = |sum: &str| {
            scene.run(&format!(
                "export SKILL_PATCH_ARCHIVE=file://$HOME/release.tar.gz SKILL_PATCH_SHA256={sum}
                tip=$(git rev-parse HEAD); : > ../path\n{}\n{}
                PATH=$(cat ~/path):$PATH skill-patch",
                service.set_up(Event::Push),
                service.commands()[0]
            ))
        };
        get(pinned.trim()).exits(0).says("pinned");
        get(&"0".repeat(64)).exits(1).says("FAILED").never("pinned");
        assert_ne!(get("").code, 0);
    }
}

#[test]
fn the_review_is_posted_although_the_check_fails() {
    for pipeline in Pipeline::on_each_service() {
        let scene = &pipeline.scene;
        scene.ok("git switch -qc topic; echo Unsigned >> $DEMO; ln -s ../spared skill-review.html; sneak");
        pipeline.run(Event::Request).exits(1);
        let review = match pipeline.service {
            Service::GitHub | Service::Action => "../summary.md",
            Service::GitLab => "../job/skill-review.html",
        };
        assert!(scene.read(review).contains("Unsigned"));
        assert!(!scene.has("../spared"));
    }
}

#[test]
fn a_branch_that_is_only_behind_its_target_passes() {
    for pipeline in Pipeline::on_each_service() {
        pipeline.scene.ok("ship demo Newer; branch_off topic root");
        pipeline.run(Event::Request).exits(0);
    }
}

#[test]
fn a_request_is_judged_against_the_target_as_it_is_now() {
    for pipeline in Pipeline::on_each_service() {
        let scene = &pipeline.scene;
        scene.ok("git switch -qc topic; signer=mate; ship demo Late");
        pipeline.run(Event::Request).exits(0);

        scene.ok("git switch -q main; enact signers remove $(fpr mate); git switch -q topic");
        pipeline.run(Event::Request).exits(1).says("bad_signature");

        // A tag with the target's name must not stand in for the branch.
        scene.ok("git tag main root");
        pipeline.run(Event::Request).exits(1).says("bad_signature");
    }
}

#[test]
fn gitlab_asks_the_target_project_and_not_the_fork() {
    let [.., pipeline] = Pipeline::on_each_service();
    let scene = &pipeline.scene;
    scene.ok("git switch -qc topic; signer=mate; ship demo Late");
    scene
        .ok("git clone -q --bare . ../fork; git -C ../job remote set-url origin file://$HOME/fork");
    pipeline.run(Event::Request).exits(0);

    scene.ok("git switch -q main; enact signers remove $(fpr mate); git switch -q topic");
    pipeline.run(Event::Request).exits(1).says("bad_signature");
}

#[test]
fn a_request_may_mend_a_target_that_fails() {
    for pipeline in Pipeline::on_each_service() {
        let scene = &pipeline.scene;
        scene.ok("echo Unsigned >> $DEMO; sneak; branch_off topic main");
        pipeline.run(Event::Request).exits(1);

        scene.ok("git checkout -q root -- $DEMO; git commit -qm Mend");
        pipeline.run(Event::Request).exits(0);
    }
}

#[test]
fn the_job_fails_unless_the_roots_signers_are_trusted() {
    for mut pipeline in Pipeline::on_each_service() {
        pipeline.scene.ok("branch_off topic main");
        pipeline.run(Event::Request).exits(0);

        let stranger = pipeline
            .scene
            .ok("key stranger; printf %s $(fpr stranger)")
            .out;
        pipeline.scene.set("SKILL_PATCH_TRUST", &stranger);
        pipeline.run(Event::Request).exits(1).says("untrusted_root");

        pipeline.scene.set("SKILL_PATCH_TRUST", "");
        assert_ne!(pipeline.run(Event::Request).code, 0);
    }
}

#[test]
fn a_pinned_root_refuses_a_rewritten_history_with_the_same_signers() {
    for mut pipeline in Pipeline::on_each_service() {
        let root = pipeline.scene.ok("root_of root").out;
        pipeline.scene.set("SKILL_PATCH_ROOT", root.trim());
        pipeline.scene.ok("branch_off topic main");
        pipeline.run(Event::Request).exits(0);

        let rewrite = "orphan rewritten 'skill-patch init --new-root --signer owner@'";
        pipeline.scene.ok(rewrite);
        pipeline.run(Event::Push).exits(1).says("untrusted_root");
    }
}

#[test]
fn a_request_is_judged_with_its_own_commits_and_no_long_history() {
    let work = "for n in $(seq 110); do git commit -q --allow-empty --no-verify -m $n; done";
    for pipeline in Pipeline::on_each_service() {
        let scene = &pipeline.scene;
        scene.ok(&format!(
            "{work}; ship demo First; branch_off topic main; ship other Second"
        ));
        scene.ok("rm -rf ../job; git clone -q --depth 1 -b main \"file://$PWD\" ../job");
        pipeline.run(Event::Request).exits(0).says("2 commits");
        scene.ok("not git -C ../job cat-file -e $(git rev-parse root)");

        scene.ok(&format!(
            "git tag signed; commit_like main signed; {work}; git switch -qC topic"
        ));
        pipeline
            .run(Event::Request)
            .exits(1)
            .says("evidence_altered");
    }
}

#[test]
fn a_push_is_judged_with_all_its_history() {
    for pipeline in Pipeline::on_each_service() {
        pipeline
            .scene
            .ok("ship demo Fix; commit_like root main; git switch -qC main");
        pipeline.run(Event::Push).exits(1).says("evidence_altered");
    }
}

#[test]
fn a_request_that_is_older_than_the_policy_passes_unless_it_edits_a_skill() {
    for service in [Service::GitHub, Service::Action, Service::GitLab] {
        let mut scene = Scene::set_up(
            NO_SOAK,
            "git add .claude/skills; git commit -qm Before; skill-patch init",
        );
        let owner = scene.ok("printf %s $(fpr owner)").out;
        scene.set("SKILL_PATCH_TRUST", &owner);
        scene.set("target", "main");
        scene.ok("git clone -q --depth 1 \"file://$PWD\" ../job; branch_off topic root~1");
        let pipeline = Pipeline { scene, service };
        pipeline.run(Event::Request).exits(0);

        pipeline.scene.ok("echo Unsigned >> $DEMO; sneak");
        pipeline
            .run(Event::Request)
            .exits(1)
            .says("unsigned_change");
    }
}

#[test]
fn a_request_for_a_release_branch_hears_the_default_branch() {
    for mut pipeline in Pipeline::on_each_service() {
        pipeline.scene.set("target", "release");
        pipeline
            .scene
            .ok("git branch release; git switch -qc topic; signer=mate; ship demo Late");
        pipeline.run(Event::Request).exits(0);

        pipeline
            .scene
            .ok("git switch -q main; enact signers remove $(fpr mate); git switch -q topic");
        pipeline.run(Event::Request).exits(1).says("bad_signature");
    }
}

#[test]
fn github_runs_the_default_branchs_workflow_and_restores_no_cache() {
    let template = Service::GitHub.template();
    let events: Vec<_> = template["on"].as_object().unwrap().keys().collect();
    assert_eq!(events, ["pull_request_target", "merge_group", "push"]);

    let job = Service::GitHub.job();
    let actions: Vec<_> = list(&job["steps"])
        .filter(|step| step["uses"].is_string())
        .collect();
    let [checkout] = actions[..] else {
        panic!("wanted only the checkout: {actions:#?}");
    };
    let action = checkout["uses"].as_str().unwrap();
    assert!(action.starts_with("actions/checkout@"));
    assert_eq!(checkout["with"], Value::Null);
}

#[test]
fn gitlab_clones_afresh_and_takes_nothing_from_other_jobs() {
    let job = Service::GitLab.job();
    assert_eq!(job["variables"]["GIT_STRATEGY"], "clone");
    assert_eq!(job["inherit"]["default"], false);
    assert_eq!(job["inherit"]["variables"], false);
    assert_eq!(list(&job["cache"]).count(), 0);
    assert_eq!(list(&job["needs"]).count(), 0);
}

#[test]
fn a_private_archive_is_asked_for_with_its_token() {
    for Pipeline { scene, service } in Pipeline::on_each_service() {
        scene.write("../bin/curl", "#!/bin/sh\nprintf '<%s>' \"$@\"; exit 22\n");
        let (set_up, get) = (service.set_up(Event::Push), &service.commands()[0]);
        let run = |token: &str| {
            scene.run(&format!(
            "chmod +x ../bin/curl; PATH=~/bin:$PATH; export SKILL_PATCH_ARCHIVE=a SKILL_PATCH_ARCHIVE_TOKEN={token} SKILL_PATCH_TOKEN={token}
            tip=$(git rev-parse HEAD)\n{set_up}\n{get}"
        ))
        };
        run("secret").says("<--oauth2-bearer><secret>");
        run("").says("<--url>").never("bearer");
    }
}

#[test]
fn each_action_is_pinned_by_commit_and_gitlabs_job_is_in_the_reserved_stage() {
    let used = crate::support::World::empty().ok(&format!(
        "cd '{}'; grep -h 'uses:' action.yml hooks/*.yml",
        source().display()
    ));
    let pinned = regex::Regex::new(r"@[0-9a-f]{40} ").unwrap();
    assert!(
        used.out.lines().all(|line| pinned.is_match(line)),
        "{used:?}"
    );
    assert_eq!(Service::GitLab.job()["stage"], ".pipeline-policy-pre");
}
