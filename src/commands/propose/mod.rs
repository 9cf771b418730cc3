//! `propose`: drafts a proposal, or records why it was rejected.

mod ignore;
mod lessons;
mod source;

use std::path::PathBuf;

use base::error::{Error, Result};
use base::text;
use checkout::Project;
use format::Unit;
use owner::proposals::{Rejection, Request, Store};
use system::terminal;

use crate::ui::drafting::{Accept, submit};
use crate::ui::exit::Exit;
use crate::ui::lifecycle::locked;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch propose --skill review --from /tmp/SKILL.md --rationale \"Check migrations too\"
  skill-patch propose --skill review --worktree
  skill-patch propose --skill review --lessons '.claude/lessons/*.md'
  skill-patch propose --policy --from /tmp/skill-patch.toml
  skill-patch propose --revert SP-004")]
pub struct Arguments {
    /// The skill: its slug, or its folder where two share a slug. A new slug makes a new skill
    #[arg(long, group = "target", required_unless_present_any = ["policy", "file", "skill_md", "revert", "worktree"])]
    skill: Option<String>,
    /// Change the policy
    #[arg(long, group = "target")]
    policy: bool,
    /// Change a file that the policy protects
    #[arg(long, group = "target", value_name = "PATH")]
    file: Option<String>,
    /// The skill, by the path of its SKILL.md
    #[arg(long, value_name = "PATH", conflicts_with_all = ["policy", "file"])]
    skill_md: Option<String>,
    #[command(flatten)]
    source: Source,
    /// The role of the agent that proposes
    #[arg(long, default_value = "none")]
    archetype: String,
    /// Why, for the Owner
    #[arg(long)]
    rationale: Option<String>,
    #[command(flatten)]
    accept: Accept,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Source {
    /// Append these lessons: files, folders or globs of .md and .json
    #[arg(long, num_args = 1..)]
    lessons: Vec<String>,
    /// An edited copy of the file, or of the skill's whole folder
    #[arg(long, value_name = "FILE_OR_DIR")]
    from: Option<PathBuf>,
    /// A unified diff, or an earlier proposal to redraft
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// Lift the edits made in place, then put the files back. With no target, all of them
    #[arg(long)]
    worktree: bool,
    /// Delete it
    #[arg(long)]
    delete: bool,
    /// Undo a promoted proposal
    #[arg(long, value_name = "SP-NNN")]
    revert: Option<String>,
    /// With --policy: pass over this file or folder while git does not track it; may be repeated
    #[arg(long, value_name = "PATH", requires = "policy", conflicts_with_all = ["skill", "file", "skill_md"])]
    ignore: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let accepted = arguments.accept.rules()?;
    let (project, _lock) = locked()?;
    let mut units = targets(&project, arguments)?.into_iter();
    let no_edits = || {
        Error::input("no guarded file differs from what is approved").help("edit the text first")
    };
    let mut request = Request::for_unit(&project, units.next().ok_or_else(no_edits)?)?;
    request.archetype = &arguments.archetype;
    request.accepted = accepted;
    source::fill(&project, &arguments.source, &mut request)?;
    for unit in units {
        let mut other = Request::for_unit(&project, unit)?;
        source::fill(&project, &arguments.source, &mut other)?;
        request.others.extend(other.edits());
    }
    request.rationale = arguments.rationale.clone().unwrap_or(request.rationale);
    submit(&project, request, arguments.source.worktree, arguments.json)
}

/// The unit that the arguments name, or else each one that has edits.
fn targets(project: &Project, arguments: &Arguments) -> Result<Vec<Unit>> {
    let names = [&arguments.skill, &arguments.file, &arguments.skill_md];
    if !arguments.source.worktree || arguments.policy || names.iter().any(|name| name.is_some()) {
        return Ok(vec![target(project, arguments)?]);
    }
    project.trust()?;
    let violations = project.verdict()?.violations.iter();
    let edited = violations.filter_map(|violation| match violation {
        gate::Violation::Unit {
            unit,
            flaw: ledger::Flaw::Unsigned,
            ..
        } => Some(unit.clone()),
        _ => None,
    });
    Ok(edited.collect())
}

fn target(project: &Project, arguments: &Arguments) -> Result<Unit> {
    if let Some(path) = arguments.file.as_ref().or(arguments.skill_md.as_ref()) {
        return project.unit_at(path);
    }
    let source = &arguments.source;
    match (&arguments.skill, &source.revert) {
        (Some(name), _) => match project.skill_named(name)? {
            Some(unit) => Ok(unit),
            None if source.lessons.is_empty() && !source.delete && !source.worktree => {
                new_skill(project, name)
            }
            None => Err(Rejection::no_target(project.no_such_skill(name)).record(project, name)),
        },
        (None, Some(id)) if !arguments.policy => {
            let store = Store::open(project)?;
            let first = store.read(&store.find(id)?)?.units.into_iter().next();
            first.ok_or_else(|| {
                Error::input(format!("{id} changed no file"))
                    .help("see what there is: skill-patch list")
            })
        }
        _ => Ok(Unit::Policy),
    }
}

fn new_skill(project: &Project, slug: &str) -> Result<Unit> {
    let unit = project.new_skill(slug)?;
    if let Some(near) = text::nearest(
        slug,
        project.skills()?.iter().map(|folder| folder.file_name()),
    ) {
        let warning = Error::input(format!(
            "there is no skill called {slug}, so this drafts a new one"
        ));
        terminal::warn(&warning.help(format!(
            "if you meant {near}, retire this proposal and draft another"
        )));
    }
    Ok(unit)
}
