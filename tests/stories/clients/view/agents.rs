//! The agents that the pipeline and `eval` start are in a view too.

use serde_json::json;

use crate::evals::with_evals;
use crate::support::pipelines::RUN;
use crate::support::{World, can_sandbox};

#[test]
fn a_pipelines_agent_changes_no_skill_here_or_in_the_users_checkout_and_signs_nothing() {
    if !can_sandbox() {
        return;
    }
    let world = World::new().staffed().planned(&[&[]]);
    world.write(
        "../generator",
        r#". "$HOME/prelude"; not touch $DEMO; not touch ~/project/$DEMO
        not gpg --batch --output - --clearsign README.md; work done; pass"#,
    );
    world.ok(RUN).never("hooks alone");
    assert_eq!(world.statuses(), ["completed"]);
}

#[test]
fn a_skill_that_an_agent_changes_in_git_alone_is_undone_too() {
    if !can_sandbox() {
        return;
    }
    let world = World::new().staffed().planned(&[&[]]);
    world.write(
        "../generator",
        r#". "$HOME/prelude"; git update-index --cacheinfo "100644,$(echo Evil | git hash-object -w --stdin),$DEMO"
        git commit -qm Tune --no-verify; work done; pass"#,
    );
    world.run(RUN).exits(1);
    world.ok("not git grep Evil $(git for-each-ref --format='%(refname)' refs/heads)");
}

#[test]
fn with_no_sandbox_the_pipeline_goes_on_and_says_so_once() {
    let world = World::new().staffed().planned(&[&[]]).without_sandbox();
    let said = world.ok(RUN).all();
    assert_eq!(
        said.matches("goes on with hooks alone").count(),
        1,
        "{said}"
    );
}

#[test]
fn an_evals_task_changes_neither_its_own_skill_nor_the_projects_and_signs_nothing() {
    if !can_sandbox() {
        return;
    }
    let finishes = json!({"type": "contains_phrase", "phrase": "Finished"});
    let mut world = with_evals(&json!([{"prompt": "Go", "assertions": [finishes]}]), "");
    world.set(
        "SKILL_PATCH_MODEL_COMMAND",
        r#". "$HOME/prelude"; touch made; grep -q BODY $DEMO; not touch $DEMO; not touch ~/project/$DEMO
        not gpg --batch --output - --clearsign made; echo Finished"#,
    );
    let eval = "skill-patch eval --skill demo --adapter command --repetitions 1 --strict --floor 1";
    world.ok(eval).never("hooks alone");
}
