//! What `eval` is asked to measure: a proposal, a skill as it stands, or one file of cases.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use base::text::quote;
use checkout::Project;
use format::suite::Suite;
use format::{BeforeAndAfter, Content, EvalMode, ProposalName, RepoPath, SKILL_FILE, Unit};
use owner::proposals::{Dossier, Store};
use owner::results::{self, Source};
use system::{disk, real_path, terminal};

use crate::benchmark::Benchmark;
use crate::exam::Exam;
use crate::shelf::Shelf;
use crate::{surroundings, version};

/// The skills that one measurement covers, each with its exam.
pub struct Target {
    pub title: String,
    pub(crate) exams: Vec<Exam>,
    pub(crate) mode: EvalMode,
    /// The user named one benchmark's file.
    pub(crate) is_one_benchmark: bool,
    /// Why the text may not run commands, if nobody has signed it.
    pub(crate) unsigned: Option<Error>,
    /// Only a proposal's results are stored.
    pub(crate) shelf: Option<Shelf>,
}

/// Why a proposal was not measured.
pub enum NoTarget {
    /// It is sound, and there is nothing to measure it by.
    NoExam(Error),
    Failed(Error),
}

impl NoTarget {
    pub fn error(&self) -> &Error {
        let (Self::NoExam(error) | Self::Failed(error)) = self;
        error
    }
}

impl From<Error> for NoTarget {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Target {
    /// `subject` is a proposal's id, or the path of a file of cases.
    pub fn named(subject: &str, skill: Option<&str>) -> Result<Self> {
        let lower = subject.to_lowercase();
        if let Some((_, ending @ ("yaml" | "yml" | "json"))) = lower.rsplit_once('.') {
            return Self::of_file(subject, ending != "json", skill);
        }
        if skill.is_some() {
            return Err(Error::input("a proposal names its own skill").help("leave out --skill"));
        }
        let project = Project::here()?;
        let name = Store::open(&project)?.find(subject)?;
        Self::of_proposal(project, &name).map_err(|why| why.error().clone())
    }

    pub fn of_skill(name: &str) -> Result<Self> {
        let project = Project::here()?;
        let unit = project.unit_named(name)?;
        let exam = Exam::of_skill(unit.path(), &without_ignored(&project, &unit)?)?;
        if exam.is_empty() {
            return Err(no_exam(&unit));
        }
        Self::alone(exam, unsigned_edits(&project, &unit)?)
    }

    pub fn of_proposal(
        project: Project,
        name: &ProposalName,
    ) -> std::result::Result<Self, NoTarget> {
        let dossier = Dossier::open(&project, name)?;
        dossier.require_open()?;
        let contents = dossier.require_sound(&project)?;
        let (units, id) = (&dossier.stored.units, &dossier.handle);
        let skills = units.iter().filter(|unit| is_skill(&contents.after, unit));
        let exams =
            skills.map(|unit| Exam::of_change(unit.path(), &contents.before, &contents.after));
        let mut exams = exams.collect::<Result<Vec<_>>>()?;
        exams.retain(|exam| !exam.is_empty());
        if exams.is_empty() {
            return Err(NoTarget::NoExam(nothing_to_measure(&dossier, contents)));
        }
        if results::needed(contents, units.iter().map(Unit::path)).contains(&Source::Panel) {
            let message = format!("the exam does not cover all that {id} changes");
            let note = "tasks cover the body of SKILL.md, and triggers its frontmatter";
            let help = format!("have the rest reviewed: skill-patch panel {id}");
            terminal::warn(&Error::input(message).note(note).help(help));
        }
        let skills = Vec::from_iter(exams.iter().map(|exam| exam.skill.as_str()));
        Ok(Self {
            title: format!("{} for {}", dossier.id(), skills.join(", ")),
            exams,
            mode: dossier.policy.settings.eval.mode,
            is_one_benchmark: false,
            unsigned: dossier.require_shadow().err(),
            shelf: Some(Shelf::new(project, &dossier.stored.proposal, contents)),
        })
    }

    /// The skill is the one that the user names, or else the one whose folder holds the file, or else
    /// the one that the benchmark names.
    fn of_file(path: &str, is_benchmark: bool, skill: Option<&str>) -> Result<Self> {
        let bytes = disk::read_argument(Path::new(path), limits::PROPOSAL_BYTES)?;
        let (benchmarks, suite) = match is_benchmark {
            true => (vec![Benchmark::parse(path, &bytes)?], Suite::default()),
            false => (Vec::new(), Suite::parse(path, &bytes)?),
        };
        let file = real_path(Path::new(path));
        let above = file.ancestors().nth(2);
        let above = above.filter(|folder| folder.join(SKILL_FILE).exists());
        // A benchmark needs SKILL.md alone, and works outside any repository.
        let (folder, live, unsigned) =
            if let (true, None, Some(folder)) = (is_benchmark, skill, above) {
                (folder.display().to_string(), skill_file_in(folder)?, None)
            } else {
                let project = Project::here()?;
                let inside = above.and_then(|folder| project.site.relative(folder));
                let name = skill
                    .or(inside.as_ref().map(|folder| folder.as_str()))
                    .or(benchmarks.first().map(|file| file.skill.as_str()));
                let unit = project.unit_named(name.ok_or_else(|| {
                    Error::input(format!("{path} lies in no skill")).help("name one, with --skill")
                })?)?;
                let live = version::below(&without_ignored(&project, &unit)?, unit.path());
                (
                    unit.path().to_string(),
                    live,
                    unsigned_edits(&project, &unit)?,
                )
            };
        let exam = Exam::new(&folder, live, benchmarks, suite);
        if exam.is_empty() {
            let error = Error::input(format!("{path} has no cases"));
            return Err(error.help("add some, or have them drafted with --suggest"));
        }
        Ok(Self {
            title: path.to_owned(),
            is_one_benchmark: is_benchmark,
            ..Self::alone(exam, unsigned)?
        })
    }

    pub(crate) fn alone(exam: Exam, unsigned: Option<Error>) -> Result<Self> {
        Ok(Self {
            title: exam.skill.clone(),
            exams: vec![exam],
            mode: surroundings::policy()?.mode,
            is_one_benchmark: false,
            unsigned,
            shelf: None,
        })
    }
}

fn is_skill(content: &Content, unit: &Unit) -> bool {
    content.files.contains_key(&unit.path().join(SKILL_FILE))
}

fn skill_file_in(folder: &Path) -> Result<Content> {
    let file = real_path(&folder.join(SKILL_FILE));
    if let Some(site) = surroundings::site()
        && let Some(inside) = site.relative(&file)
        && !surroundings::ignored(&site, &[&inside])?.is_empty()
    {
        return Err(is_ignored(&inside));
    }
    let text = disk::read_text(&file, limits::FILE_BYTES)?;
    Ok(version::skill_file(&text))
}

/// The unit's live files, but for those that git ignores.
fn without_ignored(project: &Project, unit: &Unit) -> Result<Content> {
    let live = project.live_content(unit)?;
    let paths = Vec::from_iter(live.files.keys().map(|path| path.as_path()));
    let ignored = project.repo.ignored(&paths)?;
    let skill = unit.path().join(SKILL_FILE);
    if ignored.contains(&skill) {
        return Err(is_ignored(&skill));
    }
    Ok(live.only(|path, _| !ignored.contains(path)))
}

fn is_ignored(path: &RepoPath) -> Error {
    let command = format!("git add --force -- {}", quote(path));
    Error::input(format!("git ignores {path}, so it is sent to no model"))
        .help(format!("if it may be sent, have git track it: {command}"))
}

fn unsigned_edits(project: &Project, unit: &Unit) -> Result<Option<Error>> {
    let findings = project.findings()?;
    let first = findings.iter().find(|finding| finding.bears_on(unit));
    Ok(first.map(|finding| finding.to_error()))
}

fn no_exam(unit: &Unit) -> Error {
    let message =
        format!("{unit} has no evals/evals.json or benchmarks/*.yaml in its live version");
    let command = format!("skill-patch eval --skill {} --suggest", quote(unit.path()));
    Error::input(message).help(format!("have evals drafted: {command}"))
}

fn nothing_to_measure(
    dossier: &Dossier,
    BeforeAndAfter { before, after }: &BeforeAndAfter,
) -> Error {
    let id = &dossier.handle;
    let mut units = dossier.stored.units.iter();
    let error = match units.find(|unit| is_skill(before, unit) && is_skill(after, unit)) {
        Some(unit) => no_exam(unit),
        None => Error::input(format!(
            "{id} edits no skill that has a live version to compare"
        )),
    };
    error.help(format!("or have it reviewed: skill-patch panel {id}"))
}
