//! What `eval` is asked to measure, and by which exam.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use base::text::{file_name, quote};
use checkout::Project;
use format::RepoPath;
use format::{BeforeAndAfter, Content, ProposalName};
use format::{EvalMode, SKILL_FILE, Unit};
use owner::proposals::{Dossier, Store};
use system::terminal;
use system::{disk, real_path};

use eval::benchmark::Benchmark;
use eval::grading::pattern_of;
use eval::version::{self, Version};
use format::suite::Suite;
use owner::results::{self, Binding, Source};

pub struct Target {
    pub title: String,
    pub exams: Vec<Exam>,
    pub mode: EvalMode,
    pub is_one_file: bool,
    /// Why the text may not run commands, if nobody has signed it.
    pub unsigned: Option<Error>,
    pub proposal: Option<(Project, ProposalName, Binding)>,
}

/// One skill, and what it is measured by.
pub struct Exam {
    /// The skill's folder.
    pub skill: String,
    pub benchmarks: Vec<Benchmark>,
    pub suite: Suite,
    /// All of the live skill's files, by their paths from its folder.
    pub live: Content,
    /// One version; or the live one, then the shadow.
    pub versions: Vec<Version>,
}

impl Exam {
    /// The exam is that of the first version, so a proposal cannot set its own.
    fn of(folder: &RepoPath, live: &Content, shadow: Option<&Content>) -> Result<Self> {
        let benchmarks = results::benchmarks(live, folder).into_iter();
        let benchmarks = benchmarks.map(|(path, bytes)| Benchmark::parse(path, bytes));
        let benchmarks = benchmarks.collect::<Result<Vec<_>>>()?;
        let suite = match Suite::of_skill(live, folder) {
            // The benchmarks must be able to pass the proposal that mends the evals.
            Err(error) if shadow.is_some() && !benchmarks.is_empty() => {
                terminal::warn(&error.note("these evals are left out"));
                Suite::default()
            }
            suite => suite?,
        };
        let mut exam = Self {
            benchmarks,
            suite,
            ..Self::blank(folder, version::below(live, folder))
        };
        if let Some(shadow) = shadow {
            if let (Ok(_), Err(error)) = (
                Suite::of_skill(live, folder),
                Suite::of_skill(shadow, folder),
            ) {
                terminal::warn(&error.note("the proposal would leave these evals unreadable"));
            }
            let shadow = Version::new(folder.file_name(), &version::below(shadow, folder));
            if shadow.listing() == exam.versions[0].listing() {
                exam.suite.triggers.clear();
            }
            exam.versions.push(shadow);
        }
        Ok(exam)
    }

    fn blank(folder: &str, live: Content) -> Self {
        Self {
            skill: folder.to_owned(),
            benchmarks: Vec::new(),
            suite: Suite::default(),
            versions: vec![Version::new(file_name(folder), &live)],
            live,
        }
    }

    fn is_empty(&self) -> bool {
        self.benchmarks.is_empty() && self.suite.is_empty()
    }

    /// What will not run as its author meant.
    pub fn warn_of_gaps(&self) {
        for task in &self.suite.tasks {
            let (id, skill) = (&task.id, &self.skill);
            for file in version::inputs(task, &self.live).1 {
                let message = format!("the task {id} runs without {file}, which is not in {skill}");
                let help = "put its inputs in evals/files, where git does not ignore them";
                terminal::warn(&Error::input(message).help(help));
            }
            for expectation in &task.expectations {
                if let (Some(search), None) = (&expectation.search, pattern_of(expectation)) {
                    let message = format!("the task {id} has a pattern that cannot be run");
                    let warning = Error::input(message).note(&search.needle);
                    terminal::warn(&warning.note("a model grades that expectation's text instead"));
                }
            }
        }
    }
}

impl Target {
    pub fn gather(subject: Option<&str>, skill: Option<&str>) -> Result<Self> {
        let is_file = |path: &str| {
            [".yaml", ".yml", ".json"]
                .iter()
                .any(|it| path.to_lowercase().ends_with(it))
        };
        match (subject, skill) {
            (Some(path), _) if is_file(path) => Self::of_file(path, skill),
            (Some(id), None) => {
                let project = Project::here()?;
                let name = Store::open(&project)?.find(id)?;
                Self::of_proposal(project, &name)?
            }
            (Some(_), Some(_)) => {
                Err(Error::input("a proposal names its own skill").help("leave out --skill"))
            }
            (None, name) => Self::of_skill(name.unwrap_or_default()),
        }
    }

    fn of_skill(name: &str) -> Result<Self> {
        let project = Project::here()?;
        let unit = project.unit_named(name)?;
        let exam = Exam::of(unit.path(), &without_ignored(&project, &unit)?, None)?;
        if exam.is_empty() {
            return Err(no_exam(&unit));
        }
        Ok(Self {
            title: exam.skill.clone(),
            exams: vec![exam],
            mode: project.policy()?.settings.eval.mode,
            is_one_file: false,
            unsigned: unsigned_edits(&project, &unit)?,
            proposal: None,
        })
    }

    /// The inner error is for a sound proposal that there is nothing to measure by.
    pub fn of_proposal(project: Project, name: &ProposalName) -> Result<Result<Self>> {
        let dossier = Dossier::open(&project, name)?;
        dossier.require_open()?;
        let contents = dossier.require_sound(&project)?;
        let BeforeAndAfter { before, after } = contents;
        let mut exams = Vec::new();
        for folder in dossier.stored.units.iter().map(Unit::path) {
            if after.files.contains_key(&folder.join(SKILL_FILE)) {
                exams.push(Exam::of(folder, before, Some(after))?);
            }
        }
        exams.retain(|exam| !exam.is_empty());
        let id = &dossier.handle;
        if exams.is_empty() {
            return Ok(Err(nothing_to_measure(&dossier, contents)));
        }
        let needed = results::needed(contents, dossier.stored.units.iter().map(Unit::path));
        let mode = dossier.policy.settings.eval.mode;
        if needed.contains(&Source::Panel) {
            let message = format!("the exam does not cover all that {id} changes");
            let note = "tasks cover the body of SKILL.md, and triggers its frontmatter";
            let help = format!("have the rest reviewed: skill-patch panel {id}");
            terminal::warn(&Error::input(message).note(note).help(help));
        }
        let skills: Vec<_> = exams.iter().map(|it| it.skill.as_str()).collect();
        let binding = Binding::of(&dossier.stored.proposal, contents);
        Ok(Ok(Self {
            title: format!("{} for {}", dossier.id(), skills.join(", ")),
            exams,
            mode,
            is_one_file: false,
            unsigned: dossier.require_shadow().err(),
            proposal: Some((project, name.clone(), binding)),
        }))
    }

    /// The skill is the one whose folder holds the file, or else the one that is named.
    fn of_file(path: &str, skill: Option<&str>) -> Result<Self> {
        let bytes = disk::read_argument(Path::new(path), limits::PROPOSAL_BYTES)?;
        let (benchmarks, suite) = if path.to_lowercase().ends_with(".json") {
            (Vec::new(), Suite::parse(path, &bytes)?)
        } else {
            (vec![Benchmark::parse(path, &bytes)?], Suite::default())
        };
        let project = Project::here();
        let above = real_path(Path::new(path));
        let above = above
            .ancestors()
            .nth(2)
            .filter(|it| it.join(SKILL_FILE).exists());
        let (exam, unsigned) = match (above, skill, benchmarks.first()) {
            // A benchmark needs SKILL.md alone, and works outside any repository.
            (Some(folder), None, Some(_)) => {
                let file = real_path(&folder.join(SKILL_FILE));
                if let Ok(project) = &project
                    && let Some(inside) = project.site.relative(&file)
                    && !project.repo.ignored(&[&inside])?.is_empty()
                {
                    return Err(is_ignored(&inside));
                }
                let text = disk::read_text(&file, limits::FILE_BYTES)?;
                (
                    Exam::blank(&folder.to_string_lossy(), version::skill_file(&text)),
                    None,
                )
            }
            (_, _, benchmark) => {
                let project = project.as_ref().map_err(Error::clone)?;
                let inside = above.and_then(|it| project.site.relative(it));
                let name = skill.or(inside.as_ref().map(|it| it.as_str()));
                let name = name
                    .or(benchmark.map(|it| it.skill.as_str()))
                    .ok_or_else(|| {
                        Error::input(format!("{path} lies in no skill"))
                            .help("name one, with --skill")
                    })?;
                let unit = project.unit_named(name)?;
                let live = version::below(&without_ignored(project, &unit)?, unit.path());
                (
                    Exam::blank(unit.path(), live),
                    unsigned_edits(project, &unit)?,
                )
            }
        };
        if benchmarks.is_empty() && suite.is_empty() {
            let error = Error::input(format!("{path} has no cases"));
            return Err(error.help("add some, or have them drafted with --suggest"));
        }
        let policy = project.and_then(|project| project.policy());
        Ok(Self {
            title: path.to_owned(),
            is_one_file: !benchmarks.is_empty(),
            exams: vec![Exam {
                benchmarks,
                suite,
                ..exam
            }],
            mode: policy.map(|it| it.settings.eval.mode).unwrap_or_default(),
            unsigned,
            proposal: None,
        })
    }
}

/// The unit's live files, but for those that git ignores, which are often secrets.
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
    let message = format!("git ignores {path}, so it is sent to no model");
    Error::input(message).help(format!(
        "if it may be sent, have git track it: git add --force -- {}",
        quote(path)
    ))
}

fn unsigned_edits(project: &Project, unit: &Unit) -> Result<Option<Error>> {
    let mut findings = project.findings()?.into_iter();
    Ok(findings
        .find(|finding| finding.bears_on(unit))
        .map(|finding| finding.to_error()))
}

fn no_exam(unit: &Unit) -> Error {
    let message =
        format!("{unit} has no evals/evals.json or benchmarks/*.yaml in its live version");
    let skill = quote(unit.path());
    Error::input(message).help(format!(
        "have evals drafted: skill-patch eval --skill {skill} --suggest"
    ))
}

fn nothing_to_measure(dossier: &Dossier, contents: &BeforeAndAfter) -> Error {
    let id = &dossier.handle;
    let is_in =
        |content: &Content, unit: &Unit| content.files.contains_key(&unit.path().join(SKILL_FILE));
    let mut units = dossier.stored.units.iter();
    let error = match units.find(|it| is_in(&contents.before, it) && is_in(&contents.after, it)) {
        Some(unit) => no_exam(unit),
        None => Error::input(format!(
            "{id} edits no skill that has a live version to compare"
        )),
    };
    error.help(format!("or have it reviewed: skill-patch panel {id}"))
}
