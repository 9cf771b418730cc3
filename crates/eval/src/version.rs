//! One version of a skill as a model meets it: without its exam, in a scratch folder or as text.

use std::path::Path;

use base::error::Result;
use base::{frontmatter, limits, text};
use format::{Content, File, Mode};
use format::{RepoPath, RepoPathBuf};
use format::{SKILL_FILE, SKILLS_FOLDER};
use serde_json::{Value, json};
use system::disk::{self, Batch};

use format::suite::{self, Task};
use model::Mask;

/// Beside SKILL.md, so much of a skill is shown to a model that cannot open files. The inputs of a
/// task get as much again.
const SHOWN_BYTES: usize = 48_000;
const MOST_OUTPUTS: usize = 200;
/// The keys of the frontmatter that a task keeps. The others grant something, as `allowed-tools`
/// does, or keep the skill from being typed as a command.
const KEPT_KEYS: [&str; 9] = [
    "name",
    "description",
    "when_to_use",
    "arguments",
    "model",
    "effort",
    "context",
    "agent",
    "disallowed-tools",
];
const BRIEFING: &str = "Follow the skill below when you do the user's task. \
If you cannot write a file that the task asks for, give its name and contents in your answer.";

pub struct Version {
    /// The name of the skill's folder.
    pub name: String,
    /// By their paths from that folder. The evals and benchmarks hold the answers, and are left out.
    pub files: Content,
}

/// The ordinary files below a folder, by their paths from it. A link could lead anywhere.
pub fn below(content: &Content, folder: &RepoPath) -> Content {
    let prefix = format!("{folder}/");
    let files = content.files.iter().filter_map(|(path, file)| {
        let inside = RepoPathBuf::new(path.strip_prefix(&prefix)?);
        (file.mode.is_regular() && file.bytes.is_some()).then(|| (inside, file.clone()))
    });
    Content {
        files: files.collect(),
    }
}

/// A task's input files, from among all of the live skill's, and the names that match none.
pub fn inputs<'a>(task: &'a Task, live: &Content) -> (Content, Vec<&'a str>) {
    let mut found = Content::default();
    let mut missing = Vec::new();
    for given in &task.files {
        let name = given.replace('\\', "/");
        let name = name.trim_start_matches("./").trim_end_matches('/');
        let places = [name.to_owned(), format!("{}/{name}", suite::FOLDER)];
        let mut matches = places
            .iter()
            .map(|place| live.only(|path, _| path.is_within(RepoPath::new(place))));
        match matches.find(|it| !name.is_empty() && !it.is_empty()) {
            Some(content) => found.files.extend(content.files),
            None => missing.push(given.as_str()),
        }
    }
    (found, missing)
}

/// The files, with a label in the place of each secret.
pub fn masked(content: &Content, mask: &mut Mask) -> Content {
    let mut content = content.clone();
    for (path, file) in &mut content.files {
        if let Some(text) = file.text() {
            *file = File::new(file.mode, mask.file(path, text).into_bytes());
        }
    }
    content
}

impl Version {
    pub fn new(name: &str, all: &Content) -> Self {
        let is_exam = |path: &RepoPath| {
            [suite::FOLDER, "benchmarks"]
                .iter()
                .any(|it| path.is_within(RepoPath::new(it)))
        };
        Self {
            name: name.to_owned(),
            files: all.only(|path, _| !is_exam(path)),
        }
    }

    pub fn masked(&self, mask: &mut Mask) -> Self {
        Self {
            name: self.name.clone(),
            files: masked(&self.files, mask),
        }
    }

    pub fn text(&self) -> &str {
        let file = self.files.files.get(RepoPath::new(SKILL_FILE));
        file.and_then(File::text).unwrap_or_default()
    }

    /// The frontmatter, by which an agent decides whether to load the skill.
    pub fn listing(&self) -> &str {
        frontmatter::split(self.text()).map_or("", |(yaml, _)| yaml)
    }

    /// Whether the frontmatter keeps an agent from loading the skill by itself.
    pub fn is_only_typed(&self) -> bool {
        let settings = frontmatter::parse::<Value>(self.listing());
        settings.is_ok_and(|it| it["disable-model-invocation"] == true)
    }

    /// The skill and the inputs as text. The largest files are the first to be cut for room.
    pub fn briefing(&self, inputs: &Content) -> String {
        let mut others = Vec::from_iter(&self.files.files);
        others.retain(|(path, _)| path.as_str() != SKILL_FILE);
        let others = shown("skill-file", others);
        let inputs = shown("input-file", Vec::from_iter(&inputs.files));
        format!(
            "{BRIEFING}\n\n<skill>\n{}\n</skill>{others}{inputs}",
            self.text()
        )
    }

    /// A scratch folder for a task. The frontmatter is written anew, so that the client can read
    /// no key in it that we did not see.
    pub fn for_task(&self, inputs: &Content) -> Result<Scratch> {
        let heading = frontmatter::heading(self.text());
        let settings = frontmatter::parse::<Value>(self.listing());
        let settings = settings
            .unwrap_or_else(|_| json!({"name": heading.name, "description": heading.description}));
        let kept = KEPT_KEYS.iter().filter(|key| !settings[key].is_null());
        let listing: String = kept
            .map(|key| format!("{key}: {}\n", settings[key]))
            .collect();
        let body = frontmatter::split(self.text()).map_or(self.text(), |(_, body)| body);
        let text = format!("---\n{listing}user-invocable: true\n---\n{body}");
        let mut skill = self.files.clone();
        skill.files.extend(skill_file(&text).files);
        Scratch::with(&self.name, &skill, inputs)
    }

    /// A scratch folder in which the skill is its frontmatter and nothing more.
    pub fn for_trigger(&self) -> Result<Scratch> {
        let skill = skill_file(&format!("---\n{}---\n\nStop here.\n", self.listing()));
        Scratch::with(&self.name, &skill, &Content::default())
    }
}

/// A skill that is this SKILL.md and nothing else.
pub fn skill_file(text: &str) -> Content {
    let file = File::new(Mode::Plain, text.as_bytes());
    Content {
        files: [(RepoPathBuf::new(SKILL_FILE), file)].into(),
    }
}

fn shown(tag: &str, mut files: Vec<(&RepoPathBuf, &File)>) -> String {
    files.sort_by_key(|(_, file)| file.text().map(str::len));
    let mut room = SHOWN_BYTES;
    let mut all = String::new();
    for (path, file) in files {
        let whole = file.text().unwrap_or("[not text]");
        let end = whole.floor_char_boundary(room);
        room -= end;
        let mark = if end < whole.len() {
            "[the rest is left out]"
        } else {
            ""
        };
        let body = &whole[..end];
        all += &format!(
            "\n\n<{tag} path={:?}>\n{body}{mark}\n</{tag}>",
            path.as_str()
        );
    }
    all
}

pub struct Scratch {
    folder: tempfile::TempDir,
    start: Content,
}

impl Scratch {
    fn with(name: &str, skill: &Content, inputs: &Content) -> Result<Self> {
        // What lies under any `.claude` would be taken for the client's settings, or for more skills.
        let is_plain =
            |path: &RepoPath, _: &File| !path.folded().split('/').any(|part| part == ".claude");
        let (mut start, skill) = (inputs.only(is_plain), skill.only(is_plain));
        let home = RepoPath::new(SKILLS_FOLDER).join(name);
        for (path, file) in &skill.files {
            start.files.insert(home.join(path), file.clone());
        }
        let folder = disk::scratch()?;
        let mut batch = Batch::new(folder.path());
        for (path, file) in &start.files {
            batch.set(path, Some(file));
        }
        batch.commit()?;
        Ok(Self { folder, start })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The name and text of each file that is new or has changed.
    pub fn outputs(&self) -> Vec<(String, String)> {
        let is_litter =
            |name: &str| matches!(name, ".git" | "node_modules" | ".venv" | "__pycache__");
        let entries = walkdir::WalkDir::new(self.path())
            .sort_by_file_name()
            .into_iter();
        let entries = entries.filter_entry(|it| !is_litter(&it.file_name().to_string_lossy()));
        let files = entries.flatten().filter(|it| it.file_type().is_file());
        let outputs = files.filter_map(|it| self.output(it.path()));
        outputs.take(MOST_OUTPUTS).collect()
    }

    fn output(&self, path: &Path) -> Option<(String, String)> {
        let name = path.strip_prefix(self.path()).ok()?.to_string_lossy();
        let bytes = disk::read(path, limits::FILE_BYTES).ok()?;
        let earlier = self.start.files.get(RepoPath::new(&name));
        if earlier.and_then(|it| it.bytes.as_deref()) == Some(&bytes) {
            return None;
        }
        let text = match std::str::from_utf8(&bytes) {
            Ok(whole) => text::cut(whole, limits::SMALL_FILE_BYTES, ""),
            Err(_) => format!("[{} bytes that are not text]", bytes.len()),
        };
        Some((name.into_owned(), text))
    }
}
