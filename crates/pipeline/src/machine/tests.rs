//! Whole runs of the machine, with any plan and any verdicts.

use proptest::prelude::*;
use serde_json::json;

use super::{Action, Event, Next, Rules, Run, Stop};
use crate::plan::{Catalog, Contract, Plan, Spec};

/// A sprint for each item, which lists the places of those that it depends on.
fn plan(needs: &[Vec<usize>]) -> Option<Plan> {
    let contract = |(at, needs): (usize, &Vec<usize>)| {
        Contract::new(
            format!("contracts/sprint-plan-{at}.json"),
            json!({"dependsOn": needs}),
        )
    };
    let mut catalog = Catalog::default();
    catalog.shelve(
        vec![Spec::new("specs/plan.json".to_owned(), json!({}))],
        needs.iter().enumerate().map(contract).collect(),
    );
    Plan::of(&catalog, &catalog.specs[0], Contract::is_done).ok()
}

fn event(action: Action, mut passes: impl FnMut() -> bool) -> Event {
    match action {
        Action::AskHalfway => Event::HalfwayApproved,
        Action::AskApproval => Event::Approved,
        Action::Claim => Event::Claimed,
        Action::CheckBuild => Event::Started,
        Action::Curate => Event::Curated,
        Action::BeginTry => Event::TryBegan {
            base: "ba5e".repeat(10).try_into().unwrap(),
            head: "4ead".repeat(10).try_into().unwrap(),
        },
        Action::Generate => Event::Generated { committed: true },
        Action::Evaluate if passes() => Event::Passed,
        Action::Evaluate => Event::TryFailed {
            is_rejected: true,
            fails_checks: None,
        },
        Action::Document | Action::Close => Event::Closed,
        Action::GiveUp => Event::GaveUp {
            is_undone: false,
            is_skipped: passes(),
        },
    }
}

/// Every action of a run. With `restarts`, the run is saved and opened again before each.
fn play(
    plan: &Plan,
    rules: &Rules,
    verdicts: &[bool],
    restarts: bool,
) -> (Vec<(Action, usize)>, Stop, Run) {
    let (mut run, mut actions, mut verdicts) =
        (Run::default(), Vec::new(), verdicts.iter().cycle());
    run.open(plan, |_| 0);
    loop {
        if restarts {
            run = serde_json::from_value(json!(run)).unwrap();
            run.open(plan, |_| 0);
        }
        match run.next(plan, rules) {
            Next::Stop(stop) => return (actions, stop, run),
            Next::Do(action, at) => {
                let contract = &plan.sprints[at];
                let is_met = |id: &String| {
                    run.has_done(
                        plan.sprints
                            .iter()
                            .find(|sprint| sprint.id == format!("sprint-plan-{id}"))
                            .unwrap(),
                    )
                };
                assert!(contract.depends_on().iter().all(is_met) && actions.len() < 1_000);
                run.apply(contract, event(action, || *verdicts.next().unwrap()));
                actions.push((action, at));
            }
        }
    }
}

proptest! {
    #[test]
    fn any_run_keeps_its_order_and_limits_and_a_restart_changes_nothing(
        needs in prop::collection::vec(prop::collection::vec(0..7_usize, 0..3), 1..8),
        verdicts in prop::collection::vec(any::<bool>(), 1..12),
        (tries, budget) in (1..4_u32, 0..16_u32),
        [needs_approval, asks_halfway, curates, documents] in any::<[bool; 4]>(),
    ) {
        // Only on later sprints, so that there is no cycle and the order is never the given one.
        let later = |(at, wanted): (usize, &Vec<usize>)| wanted.iter().copied().filter(|other| *other > at && *other < needs.len()).collect();
        let plan = plan(&needs.iter().enumerate().map(later).collect::<Vec<_>>()).unwrap();
        let rules = Rules { tries, budget, needs_approval, asks_halfway, curates, documents, only: None };
        let played = play(&plan, &rules, &verdicts, false);
        prop_assert_eq!(&played, &play(&plan, &rules, &verdicts, true));
        let (actions, stop, run) = played;
        let times = |action, at| actions.iter().filter(|taken| **taken == (action, at)).count() as u32;
        for (at, contract) in plan.sprints.iter().enumerate() {
            let has_started = times(Action::Generate, at) > 0;
            prop_assert!(times(Action::Generate, at) <= tries);
            prop_assert_eq!(times(Action::Curate, at), u32::from(curates && has_started));
            prop_assert_eq!(times(Action::AskApproval, at), u32::from(needs_approval && has_started));
            prop_assert_eq!(times(Action::Document, at), u32::from(documents && run.has_done(contract)));
        }
        prop_assert!((0..needs.len()).map(|at| times(Action::Generate, at)).sum::<u32>() <= budget);
        prop_assert_eq!(stop == Stop::Complete, run.completed() == needs.len());
    }
}

#[test]
fn a_long_chain_is_ordered_and_any_cycle_is_refused() {
    let mut chain: Vec<_> = (1..20_000).map(|next| vec![next]).chain([vec![]]).collect();
    assert_eq!(plan(&chain).unwrap().sprints[0].id, "sprint-plan-19999");
    chain[19_999] = vec![5];
    assert!(plan(&chain).is_none() && plan(&[vec![0]]).is_none());
}
