//! `init` and `uninstall` are killed, or meet a full disk, at each step. The same command then
//! leaves what one undisturbed run does.

use crate::clients::own_skills::HOLDING_STORE;
use crate::support::{World, can_trace};

const RENAMES: &str = "?rename,?renameat,?renameat2";
/// The system calls at which a run is stopped, and how.
const SOME_FAULTS: [(&str, &str); 2] = [(RENAMES, "signal=KILL"), (RENAMES, "error=ENOSPC")];
const OTHER_FAULTS: [(&str, &str); 2] = [
    ("?unlink,?unlinkat,?rmdir", "signal=KILL"),
    ("?mkdir,?mkdirat,?symlink,?symlinkat", "error=ENOSPC"),
];

const CLONE: &str = r#"ssh-keygen -q -t ed25519 -N '' -f ../id; skill .claude/skills/demo; mkdir ~/.codex
    echo '{"env": {"TOKEN": "private"}}' | tee .claude/settings.local.json > ../local
    printf '#!/bin/sh\n: mine\n' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg"#;
const HOME: &str =
    "cd; ssh-keygen -q -t ed25519 -N '' -f id; skill .claude/skills/mine; mkdir .codex";
const INIT: &str = "init --signer ~/id.pub";

/// The files that a user would notice, but for the signed ones, which differ from run to run.
const STATE: &str = "cd; find project .claude/ .agents/ .codex .skill-patch -type f 2>/dev/null |
    grep -v -e /proposals/SP- -e '/\\.git/[^h]' | sort | xargs cksum; ls -d .skill-patch/.git/skill-patch/in-use 2>&1 || :";

fn is_finished_by_a_second_run(before: &str, command: &str, faults: &[(&str, &str)]) {
    let world = World::empty();
    let parts = "project .claude .agents .codex .skill-patch";
    world.ok(&format!(
        "{before}\ncd; tar -cf saved.tar --ignore-failed-read {parts}"
    ));
    world.ok(&format!("skill-patch {command}"));
    let (wanted, mut stops) = (world.ok(STATE).out, 0);
    for (calls, fault) in faults {
        for nth in 1.. {
            world.ok(&format!("cd; rm -rf {parts}; tar -xf saved.tar"));
            let strace = format!(
                "strace -o ~/trace -e 'trace={calls}' -e 'inject={calls}:{fault}:when={nth}'"
            );
            world.run(&format!("{strace} skill-patch {command}"));
            if world.run("grep -q -e INJECTED -e 'killed by' ~/trace").code != 0 {
                break;
            }
            stops += 1;
            // A git that the killed command started may still be at work.
            world.ok("await 'test -z \"$(find ~ -name \\*.lock)\"'");
            let again = world.run(&format!("skill-patch {command}"));
            let found = world.ok(STATE).out;
            assert!(
                again.code == 0 && found == wanted,
                "{fault} at {calls} {nth}: {again:#?}\n{found}\n{wanted}"
            );
        }
    }
    assert!(stops > 0, "{command} was never stopped");
}

fn each_command(faults: &[(&str, &str)]) {
    if !can_trace() {
        return;
    }
    for (before, command) in [
        (CLONE.to_owned(), INIT.to_owned()),
        (
            format!("{CLONE}; skill-patch {INIT} --commit"),
            "uninstall".to_owned(),
        ),
        (HOME.to_owned(), format!("{INIT} --user")),
        (
            format!("{HOME}; skill-patch {INIT} --user"),
            "uninstall --user".to_owned(),
        ),
        (HOLDING_STORE.to_owned(), "init --user".to_owned()),
        (HOLDING_STORE.to_owned(), "uninstall --user".to_owned()),
    ] {
        is_finished_by_a_second_run(&before, &command, faults);
    }
}

#[test]
fn stopped_at_any_rename_they_finish_when_run_again() {
    each_command(&SOME_FAULTS);
}

#[test]
#[ignore = "it takes several minutes"]
fn stopped_at_any_removal_or_new_folder_they_finish_when_run_again() {
    each_command(&OTHER_FAULTS);
}
