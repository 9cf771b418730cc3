//! The checks of `doctor`. Each fails with the fix for what is wrong.

mod hooks;
mod signers;

use base::error::{Error, Result};
use checkout::{Finding, Project, home, plugins};
use format::{Policy, clients};
use gate::Snapshot;
use serde::Serialize;

use crate::others::{self, Hooks};
use crate::{files, ignored, managed};

/// What it means if a check fails.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The gate is open, or no skill loads.
    Error,
    /// Something needs attention.
    Warning,
}

/// One thing that should hold, and whether it does.
pub struct Check {
    pub claim: &'static str,
    pub severity: Severity,
    pub outcome: Result<()>,
}

/// The outcomes that the caller brings, since they take the code that signs.
pub struct Signing {
    /// Whether enough signers can sign under the policy.
    pub is_workable: Result<()>,
    /// Whether each of the user's listed keys asks before it signs.
    pub is_guarded: Result<()>,
}

/// The outcomes that take the code which starts a sandbox.
pub struct Sandboxing {
    pub can_start: Result<()>,
    /// Whether the keys that an agent cannot reach there sign nothing but skills.
    pub has_own_key: Result<()>,
    /// Whether each view has been cleared up.
    pub is_tidy: Result<()>,
}

/// Runs every check, also after one has failed.
pub fn examine(project: &Project, signing: Signing, sandboxing: Sandboxing) -> Vec<Check> {
    vec![
        // With no root, or in an older format, there is no trust.
        must(
            "the policy is sound",
            project.trust().and(signing.is_workable),
        ),
        should("the policy is committed", require_committed(project)),
        should(
            "git ignores nothing that must be committed",
            ignored::require_committable(&project.repo),
        ),
        must(
            "each signer's key is published and usable",
            signers::require_usable(project),
        ),
        should(
            "no usable key expires within 30 days",
            signers::require_lasting(project),
        ),
        should(
            "no signer's key here signs without a passphrase or a touch",
            signing.is_guarded,
        ),
        must(
            "Claude Code's settings hold the hooks",
            hooks::require_claude_settings(project),
        ),
        must(
            "the sentinel denies an unsigned write",
            hooks::probe_claude(project),
        ),
        must(
            "the other clients' hooks are in place, for those that are in use",
            hooks::probe_other_clients(project),
        ),
        must(
            "no managed setting switches the hooks off",
            managed::require_hooks_allowed(),
        ),
        should(
            "each pattern of the policy matches a file",
            require_no_slip(project),
        ),
        must(
            "commit-msg refuses an unsigned commit",
            hooks::probe_commit(project),
        ),
        must("pre-push runs", hooks::probe_push(project)),
        should("`run` can start a sandbox", sandboxing.can_start),
        should(
            "no signer's key here is also needed to commit or push",
            sandboxing.has_own_key,
        ),
        should("no view was cut off", sandboxing.is_tidy),
        should(
            "the caches can be written",
            require_writable_caches(project),
        ),
        should(
            "everything protected is approved",
            require_approved(project),
        ),
    ]
}

/// What the user must do in the clients themselves, which no check can see, and what agents take
/// text from that no signature covers.
pub fn caveats(project: &Project) -> Vec<String> {
    let clients = others::wanted(project);
    let mut notes = Vec::from_iter(clients.iter().filter_map(Hooks::caveat).map(str::to_owned));
    let left_out = Vec::from(project.layout().leave_out.clone());
    if !left_out.is_empty() {
        notes.push(format!("the policy leaves out {}", left_out.join(", ")));
    }
    let own = personal_text(project);
    if !own.is_empty() {
        notes.push(format!(
            "these are your own, and nobody signs them: {}",
            own.join(", ")
        ));
    }
    notes
}

fn personal_text(project: &Project) -> Vec<String> {
    let root = &project.site.root;
    let mut own = clients::of_all(|places| places.personal);
    own.retain(|place| root.join(place).exists());
    let mut own = Vec::from_iter(own.into_iter().map(str::to_owned));
    let mut in_home = vec!["CLAUDE.md", "rules", "commands", "agents"];
    in_home.extend(home::store_in_use().is_none().then_some("skills"));
    let in_home = in_home
        .iter()
        .filter_map(|name| Some(home::claude_folder()?.join(name)));
    own.extend(
        in_home
            .filter(|path| path.exists())
            .map(|path| path.display().to_string()),
    );
    let plugins = plugins::personal(root).into_iter();
    own.extend(plugins.map(|plugin| format!("the plugin {}", plugin.id)));
    own
}

fn require_no_slip(project: &Project) -> Result<()> {
    match &project.slips_in(&project.policy()?.settings)?[..] {
        [] => Ok(()),
        slips => Err(Error::input(slips.join("; ")).help(format!(
            "correct {}, and run: skill-patch sign policy",
            Policy::SETTINGS
        ))),
    }
}

fn must(claim: &'static str, outcome: Result<()>) -> Check {
    Check {
        claim,
        severity: Severity::Error,
        outcome,
    }
}

fn should(claim: &'static str, outcome: Result<()>) -> Check {
    Check {
        severity: Severity::Warning,
        ..must(claim, outcome)
    }
}

fn require_committed(project: &Project) -> Result<()> {
    let is_committed = match project.trust() {
        Ok(_) => project.is_rooted(),
        Err(_) => project.repo.tree_of(project.head)?.has(Policy::SIGNERS)?,
    };
    if is_committed {
        return Ok(());
    }
    let error = Error::input("the policy is not committed, so nobody can verify");
    Err(error.help("git add .claude && git commit"))
}

fn require_writable_caches(project: &Project) -> Result<()> {
    let probe = project.site.state("probe");
    files::write(&probe, "probe")
        .map_err(|error| error.note("without its caches, each check reads the whole history"))?;
    files::remove(&probe)
}

fn require_approved(project: &Project) -> Result<()> {
    if project.findings()?.iter().any(Finding::is_error) {
        let error = Error::input("some protected files are not approved");
        return Err(error.help("skill-patch status"));
    }
    Ok(())
}
