//! Runs that are killed, interrupted, or started twice.

use crate::support::pipelines::RUN;
use crate::support::{World, can_trace};

const STALL: &str = r#"if [ "$N" = 2 ] && [ ! -e "$HOME/stalled" ]; then echo half > half.txt; echo $$ > "$HOME/pid"; touch "$HOME/stalled"; exec sleep 600; fi"#;

fn stalling(role: &str) -> World {
    let world = World::with_plan(&[&[], &[1], &[2]]);
    world.agent(
        role,
        &format!("{STALL}\n{}", world.read(&format!("../{role}"))),
    );
    world
}

fn is_whole(world: &World) {
    assert_eq!(world.statuses(), ["completed"; 3]);
    assert_eq!(
        ["sprint-started", "sprint-completed", "plan-completed"].map(|event| world.happened(event)),
        [3, 3, 1]
    );
    world
        .ok("git ls-tree -r --name-only bober/the-plan")
        .says("docs/1.md\ndocs/2.md\ndocs/3.md\npart1.txt\npart2.txt\npart3.txt\n")
        .never("half");
}

#[test]
fn killed_in_any_role_it_ends_the_agent_and_does_only_that_step_again() {
    let roles = ["curator", "generator", "evaluator", "documenter"];
    for stalled in roles {
        let world = stalling(stalled);
        world.ok(&format!(
            "{RUN} >/dev/null 2>&1 & await 'test -e ../stalled'; kill -KILL $!; await 'is_gone $(cat ../pid)'"
        ));
        world.ok(RUN).says("were set aside: half.txt");
        is_whole(&world);
        for role in roles {
            let calls: &[&str] = if role == stalled {
                &["1.1", "2.1", "2.1", "3.1"]
            } else {
                &["1.1", "2.1", "3.1"]
            };
            assert_eq!(
                world.calls(role),
                calls,
                "{role}, after a stalled {stalled}"
            );
        }
        assert!(world.set_aside().contains("+half"));
    }
}

#[test]
fn a_second_run_is_refused_and_an_interrupt_costs_no_try() {
    let world = stalling("generator");
    let second = format!("{RUN} 2> ../second || echo \"exit $?\" >> ../second");
    world
        .run(&format!(
            "{RUN} & run=$!; await 'test -e ../stalled'; {second}; kill -TERM $run; wait $run"
        ))
        .exits(130);
    world
        .ok("cat ../second; is_gone $(cat ../pid)")
        .says("running in this repository already")
        .says("exit 2");
    world.ok(RUN);
    is_whole(&world);
    assert_eq!(world.calls("generator"), ["1.1", "2.1", "2.1", "3.1"]);
}

#[test]
fn killed_at_any_save_it_loses_and_repeats_no_sprint() {
    if !can_trace() {
        return;
    }
    let kill = "strace -o /dev/null -e 'inject=?rename,?renameat,?renameat2:signal=KILL:when=";
    let mut kills = 0;
    loop {
        let world = World::with_plan(&[&[], &[1]]);
        // Work that is committed already is not committed again.
        world.agent(
            "generator",
            r#"[ -e "part$N.txt" ] || work good; echo '{}'"#,
        );
        if world.run(&format!("{kill}{}' {RUN}", kills + 1)).code == 0 {
            break;
        }
        kills += 1;
        let done = world
            .statuses()
            .iter()
            .filter(|status| *status == "completed")
            .count();
        world.ok(&format!(": > ../calls; {RUN}"));
        let repeated = world
            .calls("generator")
            .into_iter()
            .chain(world.calls("evaluator"));
        assert_eq!(
            repeated
                .filter(|call| call[..1].parse::<usize>().unwrap() <= done)
                .count(),
            0,
            "kill {kills}"
        );
        assert_eq!(world.statuses(), ["completed"; 2], "kill {kills}");
        let events = [
            "sprint-iteration-started",
            "sprint-completed",
            "plan-completed",
        ];
        assert_eq!(
            events.map(|event| world.happened(event)),
            [2, 2, 1],
            "kill {kills}"
        );
        assert_eq!(
            world.ok("git rev-list --count main..bober/the-plan").out,
            "4\n",
            "kill {kills}"
        );
    }
    assert!(kills > 40, "it was killed only {kills} times");
}

#[test]
fn the_journal_of_a_later_release_is_refused_and_kept() {
    let world = World::with_plan(&[&[]]);
    let journal = world
        .ok(&format!("{RUN} > /dev/null; find .git -name pipeline.json"))
        .out
        .trim()
        .to_owned();
    world.change(&journal, |saved| saved["formatVersion"] = 2.into());
    world.run(RUN).exits(2).says("upgrade skill-patch");
    assert_eq!(world.json(&journal)["formatVersion"], 2);
}

#[test]
fn what_another_role_committed_before_a_kill_does_not_pass_for_work() {
    for role in ["curator", "evaluator", "documenter"] {
        let world = stalling(role);
        let commit = "echo half > half.txt; git add half.txt; git commit -qm Half;";
        let script = world.read(&format!("../{role}"));
        world.agent(role, &script.replace("echo half > half.txt;", commit));
        world.ok(&format!(
            "{RUN} >/dev/null 2>&1 & await 'test -e ../stalled'; kill -KILL $!; await 'is_gone $(cat ../pid)'"
        ));
        world.ok(RUN).says("were set aside: half.txt");
        is_whole(&world);
    }
}
