//! `doctor`: proves the gate by firing the registered hooks, and gives the fix for each thing wrong.

mod others;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use base::error::{Error, Result};
use base::text::moment;
use checkout::{Finding, Project};
use chrono::TimeDelta;
use format::Policy;
use gate::Snapshot;
use keys::SignatureChecker;
use serde_json::json;
use setup::git_hooks::{self, Hook};
use setup::ignored::require_committable;
use setup::{coverage, hook_lists, managers, settings};
use signing::{SigningKey, require_workable};
use system::disk;
use system::terminal::{self, GREEN, PLAIN, Page};

use crate::ui::exit::Exit;

const PROBE: &str = ".claude/skills/skill-patch-doctor-probe/SKILL.md";
const REINSTALL: &str = "if a program is missing, install it again; then run: skill-patch init";
const NOTICE: TimeDelta = TimeDelta::days(30);

pub fn run(json: bool) -> Result<Exit> {
    let project = Project::here()?;
    // Each with whether its failure leaves the gate open, or only needs attention.
    let checks = [
        ("the policy is sound", true, sound(&project)),
        ("the policy is committed", false, committed(&project)),
        (
            "git ignores nothing that must be committed",
            false,
            require_committable(&project.repo),
        ),
        (
            "each signer's key is published and usable",
            true,
            keys(&project, TimeDelta::zero()),
        ),
        (
            "no usable key expires within 30 days",
            false,
            keys(&project, NOTICE),
        ),
        (
            "no signer's key here signs without a passphrase or a touch",
            false,
            guarded(&project),
        ),
        (
            "Claude Code's settings hold the hooks",
            true,
            registered(&project),
        ),
        (
            "the sentinel denies an unsigned write",
            true,
            probe_sentinel(&project),
        ),
        (
            "the other clients' hooks are in place, where the policy covers them",
            true,
            others::registered(&project),
        ),
        (
            "the policy covers all that agents take text from",
            false,
            coverage::require_all_covered(&project),
        ),
        (
            "commit-msg refuses an unsigned commit",
            true,
            probe_commit(&project),
        ),
        ("pre-push runs", true, probe_push(&project)),
        ("the caches can be written", false, caches(&project)),
        (
            "everything protected is approved",
            false,
            approved(&project),
        ),
    ];
    let passed = checks
        .iter()
        .all(|(_, is_vital, outcome)| outcome.is_ok() || !is_vital);
    let mut rows = Vec::new();
    let mut page = Page::default();
    for (name, is_vital, outcome) in &checks {
        match outcome {
            Ok(()) => page.parts(&[(GREEN, "ok  "), (PLAIN, name)]),
            Err(error) => page.problem(*is_vital, error),
        };
        let (error, severity) = (
            outcome.as_ref().err(),
            if *is_vital { "error" } else { "warning" },
        );
        let message = error.map(|error| &error.message);
        let help = error.map(|error| &error.help);
        rows.push(
            json!({"check": name, "ok": error.is_none(), "severity": severity, "message": message, "help": help}),
        );
    }
    let wanted = others::wanted(&project).into_iter();
    let notes: Vec<_> = wanted.filter_map(|it| it.registration.caveat).collect();
    for note in &notes {
        page.line(format!("note: {note}"));
    }
    if json {
        terminal::json(&json!({"ok": passed, "checks": rows, "notes": notes}))
    } else {
        page.print()
    }
    Ok(Exit::no_unless(passed))
}

fn require(holds: bool, message: impl Into<String>, help: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::input(message).help(help))
    }
}

/// With no root, or in an older format, no skill loads.
fn sound(project: &Project) -> Result<()> {
    project.trust()?;
    require_workable(&project.policy()?, &[])
}

fn committed(project: &Project) -> Result<()> {
    let is_committed = match project.trust() {
        Ok(_) => project.is_rooted(),
        Err(_) => project.repo.tree_of(project.head)?.has(Policy::SIGNERS)?,
    };
    require(
        is_committed,
        "the policy is not committed, so nobody can verify",
        "git add .claude && git commit",
    )
}

fn approved(project: &Project) -> Result<()> {
    require(
        !project.findings()?.iter().any(Finding::is_error),
        "some protected files are not approved",
        "skill-patch status",
    )
}

fn caches(project: &Project) -> Result<()> {
    let probe = project.site.state("probe");
    disk::replace(&probe, b"probe", 0o666)
        .map_err(|error| error.note("without its caches, each check reads the whole history"))?;
    std::fs::remove_file(&probe).map_err(|error| disk::failed("remove", &probe, &error))
}

fn keys(project: &Project, notice: TimeDelta) -> Result<()> {
    let policy = project.policy()?;
    let published = SignatureChecker::default().published(&policy.keyring).keys;
    for signer in &policy.signers {
        let publish = format!("skill-patch signers add {signer}");
        let facts = published.iter().find(|facts| facts.primary == *signer);
        let expiry = facts.and_then(|facts| facts.expires);
        let is_due =
            |time: &_| *time <= project.now + notice && (notice.is_zero() || *time > project.now);
        if let Some(time) = expiry.filter(is_due) {
            let tense = if notice.is_zero() {
                "expired"
            } else {
                "expires"
            };
            return Err(
                Error::input(format!("key {signer} {tense} on {}", moment(time))).help(format!(
                    "renew it, then publish it: gpg --quick-set-expire {signer} 2y && {publish}"
                )),
            );
        }
        if notice.is_zero() {
            require(
                facts.is_some(),
                format!("key {signer} is not published in {}", Policy::KEYS),
                &publish,
            )?;
            let remove = format!("skill-patch signers remove {signer}");
            require(
                facts.is_some_and(|facts| !facts.revoked),
                format!("key {signer} is revoked"),
                &remove,
            )?;
        }
    }
    Ok(())
}

fn guarded(project: &Project) -> Result<()> {
    // Someone who has no gpg has no key in it.
    let own = SigningKey::all(&project.repo, &[&project.policy()?], None);
    let own = own.unwrap_or_default();
    own.iter().try_for_each(SigningKey::require_guarded)
}

fn registered(project: &Project) -> Result<()> {
    let on_error = project.policy()?.settings.on_error;
    let own = [settings::SHARED, settings::LOCAL].map(|name| project.site.root.join(name));
    let users = sentinel::user_folder().map(|folder| folder.join("settings.json"));
    for path in own.iter().chain(&users) {
        let found = settings::load(path)?;
        let name = path.display();
        let is_on = found.get("disableAllHooks") != Some(&json!(true));
        require(
            is_on,
            format!("{name} sets disableAllHooks"),
            "remove that setting",
        )?;
        let is_whole = !own.contains(path) || settings::is_registered(&found, on_error);
        require(
            is_whole,
            format!("{name} lacks some of the hooks, or has outdated ones"),
            "skill-patch init",
        )?;
    }
    Ok(())
}

/// Runs a probe without a trace in the audit log, and returns all that it printed if it exited as `succeeds` says.
fn fire(project: &Project, mut command: Command, input: &str, succeeds: bool) -> Result<String> {
    let program = Path::new(command.get_program()).to_owned();
    command
        .current_dir(&project.site.root)
        .env("CEO_AUDIT_LOG_PATH", "/dev/null")
        .env_remove("CEO_SKILL_BOOTSTRAP");
    let mut run = || {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let _ = child
            .stdin
            .take()
            .map(|mut stdin| stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    };
    let output = run().map_err(|error| Error {
        help: vec!["skill-patch init".to_owned()],
        ..disk::failed("run", &program, &error)
    })?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Ok(if output.status.success() == succeeds {
        printed
    } else {
        String::new()
    })
}

fn probe_sentinel(project: &Project) -> Result<()> {
    let [shared, local] = [settings::SHARED, settings::LOCAL]
        .map(|name| settings::load(&project.site.root.join(name)));
    let shared = shared.unwrap_or_default();
    let local = local.unwrap_or_default();
    let hooks = [hook_lists::ours(&shared), hook_lists::ours(&local)].concat();
    let on_write = hooks.iter().find(|(event, matcher, _)| {
        *event == "PreToolUse" && matcher.to_string().contains("Write")
    });
    let script = on_write.and_then(|(.., hook)| hook["command"].as_str());
    require(
        script.is_some(),
        "no Claude Code hook is registered for writes",
        "skill-patch init",
    )?;
    let mut command = Command::new("sh");
    command
        .args(["-c", script.unwrap_or_default()])
        .env("CLAUDE_PROJECT_DIR", &project.site.root);
    command.envs(
        local
            .get("env")
            .and_then(|env| env[settings::BIN_VARIABLE].as_str())
            .map(|it| (settings::BIN_VARIABLE, it)),
    );
    let event = json!({
        "hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": project.site.root,
        "tool_input": {"file_path": project.site.root.join(PROBE), "content": "probe"},
    });
    let denied = fire(project, command, &event.to_string(), true)?.contains("\"deny\"");
    require(
        denied,
        "skill-patch-sentinel is missing, or let an unsigned write through",
        REINSTALL,
    )
}

/// Stages an unsigned skill in an index of its own.
fn probe_commit(project: &Project) -> Result<()> {
    let scratch = disk::scratch()?;
    let index_file = scratch.path().join("index");
    let message = scratch.path().join("message");
    let in_own_index = |arguments: &[&str]| {
        project
            .repo
            .command(arguments)
            .env("GIT_INDEX_FILE", &index_file)
    };
    if project.head.is_some() {
        in_own_index(&["read-tree", "HEAD"]).run()?;
    }
    if !project.is_rooted() {
        // With no policy in the commit, the hook would have nothing to refuse.
        in_own_index(&["add", "--force"])
            .on(&[Policy::SIGNERS.parent()])
            .run()?;
    }
    let blob = project
        .repo
        .ask(&["hash-object", "-w", "--stdin"], "probe")?;
    let entry = format!("100644 {}\t{PROBE}\n", blob.trim());
    in_own_index(&["update-index", "--index-info"]).ask(entry)?;
    disk::replace(&message, b"test: probe\n", 0o666)?;
    let [commit_msg, _] = &git_hooks::LOCAL;
    let mut command = hook_command(project, commit_msg)?;
    command.arg(&message).env("GIT_INDEX_FILE", &index_file);
    require_refusal(project, command, "[unsigned_change]")
}

fn probe_push(project: &Project) -> Result<()> {
    let [_, pre_push] = &git_hooks::LOCAL;
    require_refusal(
        project,
        hook_command(project, pre_push)?,
        "is not what git gives",
    )
}

/// Runs a hook as it is registered, and stops before the user's own part.
fn hook_command(project: &Project, hook: &Hook) -> Result<Command> {
    let mut command = Command::new("sh");
    command.args(["-c", &managers::script_of(&project.site, hook)?, hook.name]);
    Ok(command)
}

fn require_refusal(project: &Project, command: Command, sign: &str) -> Result<()> {
    let is_refused = fire(project, command, "probe\n", false)?.contains(sign);
    require(
        is_refused,
        "a git hook does not run skill-patch-git-hook, or that is missing",
        REINSTALL,
    )
}
