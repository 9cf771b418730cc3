//! `skill-runbook`.

use insta::assert_snapshot;

use crate::support::World;
use crate::support::runbooks::{makes, step};

fn safe(precondition: &str) -> String {
    step("safe", [precondition, "`echo Hello`", "`true`", ""])
}

#[test]
fn a_runbook_is_checked_before_any_of_it_runs() {
    let world = World::with_runbook(&[safe("`true`")]);
    assert_snapshot!(world.shows("skill-runbook check book.md"), @"
    exit: 0
    --- stdout
    book is well formed: 1 step, 0 risky
    Automatic: 3 of 3 bullets
    ");
    world.runbook("book.md", &[safe("`true`").replace("safe", "mild")]);
    assert_snapshot!(world.shows("skill-runbook check book.md"), @r#"
    exit: 1
    --- stdout
    error: book.md:7: "mild" is no blastRadius
    help: write `safe` or `risky`
    book.md has 1 error
    "#);
    assert_snapshot!(world.shows("skill-runbook run book.md"), @r#"
    exit: 2
    --- stderr
    error: book.md:7: "mild" is no blastRadius
    help: write `safe` or `risky`
    error: book.md has 1 error, so nothing was run
    help: correct it, then run it again
    "#);
}

#[test]
fn a_playbook_is_found_by_its_symptom() {
    let world = World::empty();
    let head =
        "---\nname: disk\nclassification: standard\napplicableSymptoms:\n  - disk is full\n---";
    let playbook = format!("{head}\n## Step 1: Look\n{}", safe("`true`"));
    world.write(".bober/playbooks/disk.md", playbook);
    assert_snapshot!(world.shows("skill-runbook find the disk is full"), @"
    exit: 0
    --- stdout
    1.00  follow   disk  (disk is full)
    To see the best one: skill-runbook run .bober/playbooks/disk.md --dry-run
    ");
    assert_snapshot!(world.shows("skill-runbook find slow queries"), @"
    exit: 1
    --- stdout
    No playbook in .bober/playbooks has such a symptom.
    ");
}

#[test]
fn a_run_stops_at_the_first_step_that_does_not_succeed() {
    let world = World::with_runbook(&[safe("`test -e ready`"), safe("`true`")]);
    assert_snapshot!(world.shows("skill-runbook run book.md --incident i"), @"
    exit: 1
    --- stdout
    book (standard, 2 steps)
    Logs: .bober/incidents/i

    Step 1 of 2: Part 1
      Precondition
        $ test -e ready
        exited with 1
    --- stderr
    error: book step 1 stopped the run: precondition_failed
      Precondition: `test -e ready` exited with 1
    help: to go on from this step: skill-runbook run book.md --incident i --resume
    ");
    world.ok("touch ready");
    assert_snapshot!(world.shows("skill-runbook run book.md --incident i --resume"), @"
    exit: 0
    --- stdout
    book (standard, 2 steps)
    Logs: .bober/incidents/i

    Step 1 of 2: Part 1
      Precondition
        $ test -e ready
        ok
      Execute
        $ echo Hello
      │ Hello
        ok
      Postcondition
        $ true
        ok

    Step 2 of 2: Part 2
      Precondition
        $ true
        ok
      Execute
        $ echo Hello
      │ Hello
        ok
      Postcondition
        $ true
        ok

    book is complete: 2 steps succeeded
    ");
}

#[test]
fn a_risky_step_runs_once_it_is_approved() {
    let world = World::with_runbook(&[makes("a")]);
    assert_snapshot!(world.shows("skill-runbook run book.md --dry-run"), @"
    exit: 0
    --- stdout
    book (standard, 1 step)

    Step 1: Part 1  (risky: needs an approval)
      Precondition
        $ test ! -e a
          read-only
      Execute
        $ touch a
          needs an approval: `touch a` is not known to be read-only
      Postcondition
        $ test -e a
          read-only

    This was a dry run: nothing was run or written.
    ");
    let run = world.in_background("skill-runbook run book.md --incident i --approval-timeout 60");
    world.ok("waiting");
    assert_snapshot!(world.shows("skill-runbook pending"), @"
    exit: 0
    --- stdout
    risky-action-[ID]-1  until [TIME]
      │ book, step 1: Part 1 (i)
      │ This step is risky: the runbook marks it risky; `touch a` is not known to be read-only.
      │ It will:
      │   $ touch a
      │ Then check:
      │   $ test -e a
      │ Rollback: none
      │ Approve?
    To answer: skill-runbook approve ID, or skill-runbook reject ID
    ");
    assert_snapshot!(world.shows("skill-runbook approve $(waiting)"), @"
    exit: 0
    --- stdout
      │ book, step 1: Part 1 (i)
      │ This step is risky: the runbook marks it risky; `touch a` is not known to be read-only.
      │ It will:
      │   $ touch a
      │ Then check:
      │   $ test -e a
      │ Rollback: none
      │ Approve?
    risky-action-[ID]-1 is approved
    ");
    assert_snapshot!(run.ending(), @"
    exit: 0
    --- stdout
    book (standard, 1 step)
    Logs: .bober/incidents/i

    Step 1 of 1: Part 1
      Precondition
        $ test ! -e a
        ok
      This step is risky: the runbook marks it risky; `touch a` is not known to be read-only.
      It will:
        $ touch a
      Then check:
        $ test -e a
      Rollback: none
      Precondition again
        $ test ! -e a
        ok
      Execute
        $ touch a
        ok
      Postcondition
        $ test -e a
        ok

    book is complete: 1 step succeeded
    --- stderr
      Approve? Waiting up to 60 s for one of:
        skill-runbook approve risky-action-[ID]-1
        skill-runbook reject risky-action-[ID]-1
      approved (unknown)
    ");
    assert_snapshot!(world.shows("skill-runbook approve step-1"), @"
    exit: 2
    --- stderr
    error: no checkpoint step-1 is waiting in [HOME]/project/.bober/approvals
      it may have been answered or timed out, or its run may have ended
    help: list those that are: skill-runbook pending
    ");
}

#[test]
fn a_rejection_stops_the_run() {
    let world = World::with_runbook(&[makes("a")]);
    let run = world.in_background("skill-runbook run book.md --incident i --approval-timeout 60");
    assert_snapshot!(world.shows("skill-runbook reject $(waiting) --feedback 'Not today'"), @"
    exit: 0
    --- stdout
    risky-action-[ID]-1 is rejected
    ");
    assert_snapshot!(run.ending(), @"
    exit: 1
    --- stdout
    book (standard, 1 step)
    Logs: .bober/incidents/i

    Step 1 of 1: Part 1
      Precondition
        $ test ! -e a
        ok
      This step is risky: the runbook marks it risky; `touch a` is not known to be read-only.
      It will:
        $ touch a
      Then check:
        $ test -e a
      Rollback: none
    --- stderr
      Approve? Waiting up to 60 s for one of:
        skill-runbook approve risky-action-[ID]-1
        skill-runbook reject risky-action-[ID]-1
      the answer was no: Not today (unknown)
    error: book step 1 stopped the run: checkpoint_rejected
      Approval: the answer was no: Not today
    help: to go on from this step: skill-runbook run book.md --incident i --resume
    ");
}

#[test]
fn an_interrupted_run_says_how_to_go_on() {
    let world = World::with_runbook(&[makes("a")]);
    let run = world.in_background("skill-runbook run book.md --incident i --approval-timeout 60");
    world.ok("waiting");
    assert_snapshot!(run.interrupted(), @"
    exit: 130
    --- stdout
    book (standard, 1 step)
    Logs: .bober/incidents/i

    Step 1 of 1: Part 1
      Precondition
        $ test ! -e a
        ok
      This step is risky: the runbook marks it risky; `touch a` is not known to be read-only.
      It will:
        $ touch a
      Then check:
        $ test -e a
      Rollback: none
    --- stderr
      Approve? Waiting up to 60 s for one of:
        skill-runbook approve risky-action-[ID]-1
        skill-runbook reject risky-action-[ID]-1
      the run was interrupted
    error: book step 1 was interrupted: checkpoint_rejected
    help: to go on from this step: skill-runbook run book.md --incident i --resume
    ");
}
