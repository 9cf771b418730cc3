//! One version of a skill as a model meets it: without its exam, in a scratch folder or as text.

use base::error::Result;
use base::frontmatter;
use format::{Content, File, Mode, RepoPath, RepoPathBuf, SKILL_FILE, suite};
use model::Mask;
use serde_json::{Value, json};

use crate::scratch::Scratch;

/// Beside SKILL.md, so much of a skill is shown to a model that cannot open files. The inputs of a
/// task get as much again.
const SHOWN_BYTES: usize = 48_000;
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

/// A skill's files as they are live, or in a shadow.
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

    /// Its SKILL.md, or nothing if it has none.
    pub fn text(&self) -> &str {
        let file = self.files.files.get(RepoPath::new(SKILL_FILE));
        file.and_then(File::text).unwrap_or("")
    }

    /// The frontmatter, by which an agent decides whether to load the skill.
    pub fn listing(&self) -> &str {
        frontmatter::split(self.text()).map_or("", |(yaml, _)| yaml)
    }

    /// Whether the frontmatter keeps an agent from loading the skill by itself.
    pub fn is_only_typed(&self) -> bool {
        let settings = frontmatter::parse::<Value>(self.listing());
        settings.is_ok_and(|keys| keys["disable-model-invocation"] == true)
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

fn is_exam(path: &RepoPath) -> bool {
    path.is_within(RepoPath::new(suite::FOLDER)) || path.is_within(RepoPath::new("benchmarks"))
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
        let (path, (body, rest)) = (path.as_str(), whole.split_at(end));
        let mark = if rest.is_empty() {
            ""
        } else {
            "[the rest is left out]"
        };
        all += &format!("\n\n<{tag} path={path:?}>\n{body}{mark}\n</{tag}>");
    }
    all
}
