//! `propose`: drafts a proposal, or records why it was rejected.

use std::path::PathBuf;

use base::error::{Error, Result};
use base::limits::FILE_BYTES;
use base::text;
use checkout::Project;
use format::{FOLDER, Paths, Unit};
use owner::proposals::Source;
use scan::Rule;
use system::{disk, terminal};

use crate::ui::drafting::{accepted_rules, submit};
use crate::ui::exit::Exit;
use crate::ui::lifecycle::locked;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch propose --skill review --from ~/SKILL.md --rationale \"Check migrations too\"
  skill-patch propose --skill review --worktree
  skill-patch propose --skill review --lessons '.claude/lessons/*.md'
  skill-patch propose --policy --from ~/skill-patch.toml
  skill-patch propose --revert SP-004")]
pub struct Arguments {
    /// The skill: its slug, or its folder where two share a slug. A new slug makes a new skill
    #[arg(long, group = "target", required_unless_present_any = ["policy", "file", "revert", "worktree"])]
    skill: Option<String>,
    /// Change the policy
    #[arg(long, group = "target")]
    policy: bool,
    /// Change a file that the policy protects
    #[arg(long, group = "target", value_name = "PATH")]
    file: Option<String>,
    #[command(flatten)]
    source: SourceFlags,
    /// Why, for the Owner
    #[arg(long)]
    rationale: Option<String>,
    /// Accept a scan rule, in the text that the Owner signs; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    accept: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct SourceFlags {
    /// Add the rules of these lessons, unmeasured: files, folders or globs of .md and .json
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
    #[arg(long, value_name = "PATH", requires = "policy", conflicts_with_all = ["skill", "file"])]
    ignore: Vec<String>,
    /// With --policy: stop guarding this file or folder; may be repeated
    #[arg(long, value_name = "PATH", requires = "policy", conflicts_with_all = ["skill", "file"])]
    leave_out: Vec<String>,
}

impl SourceFlags {
    fn chosen(&self) -> Source {
        match (&self.from, &self.patch, &self.revert) {
            (Some(copy), ..) => Source::Copy(copy.clone()),
            (_, Some(patch), _) => Source::Patch(patch.clone()),
            (.., Some(id)) => Source::Revert(id.clone()),
            _ if self.worktree => Source::Worktree,
            _ if self.delete => Source::Delete,
            _ if !self.leave_out.is_empty() => Source::LeaveOut(self.leave_out.clone()),
            _ if self.ignore.is_empty() => Source::Lessons(self.lessons.clone()),
            _ => Source::Ignore(self.ignore.clone()),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let accepted = accepted_rules(&arguments.accept)?;
    let source = arguments.source.chosen();
    let (project, _lock) = locked()?;
    let target = match (&arguments.skill, &arguments.file) {
        (Some(name), _) => Some(skill_named(&project, name, &source)?),
        (_, Some(path)) => Some(project.unit_at(path)?),
        _ => arguments.policy.then_some(Unit::Policy),
    };
    let mut request = source.request(&project, target, accepted)?;
    request.rationale = arguments.rationale.clone().unwrap_or(request.rationale);
    let hands_over = arguments.source.worktree && !arguments.json;
    let edited = hands_over.then(|| project.changed()).transpose()?;
    let exit = submit(&project, request, arguments.json)?;
    if let Some(edited) = edited {
        let paths = to_push(&project.reopen()?, edited)?;
        let git = project.git();
        terminal::tell(format!(
            "so that they get it, push it: {git} add {paths} && {git} commit -m Propose && {git} push"
        ));
    }
    Ok(exit)
}

/// The proposals, and the files that only the change brings under guard, such as a new import.
/// Those are in no diff, and the signer reads them as they stand.
fn to_push(project: &Project, mut files: Paths) -> Result<String> {
    files.retain(|path| !project.layout().judges(path) && project.site.root.join(path).exists());
    let ignored = project
        .repo
        .ignored(&Vec::from_iter(files.iter().map(|path| path.as_path())))?;
    let mut words = FOLDER.to_string();
    for path in files.difference(&ignored) {
        let bytes = disk::read(&project.site.root.join(path), FILE_BYTES).unwrap_or_default();
        let mut found = scan::file(path, &bytes).into_iter();
        if text::is_dotenv(path) || found.any(|finding| finding.rule == Rule::Secret) {
            let warning = Error::input(format!(
                "the change pulls in {path}, which may hold secrets"
            ));
            terminal::warn(&warning.help("push it only if it holds none"));
        } else {
            words += &format!(" {}", text::quote(path));
        }
    }
    Ok(words)
}

/// A name that no skill has makes a new one, with a warning if it looks like a slip.
fn skill_named(project: &Project, name: &str, source: &Source) -> Result<Unit> {
    if let Some(unit) = project.skill_named(name)? {
        return Ok(unit);
    }
    let (unit, skills) = (source.new_skill(project, name)?, project.skills()?);
    if let Some(near) = text::nearest(name, skills.iter().map(|folder| folder.file_name())) {
        let message = format!("there is no skill called {name}, so this drafts a new one");
        let help = format!("if you meant {near}, retire this proposal and draft another");
        terminal::warn(&Error::input(message).help(help));
    }
    Ok(unit)
}
