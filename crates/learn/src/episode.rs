//! Cutting a conversation into loads of skills, each with what came of it.

use format::Time;

use crate::corrections::is_correction;
use crate::transcripts::Step;

/// The command by which a person says that the last skill went wrong.
const COMMAND: &str = "skill-learn";
/// After so many messages, the person is taken to be speaking of something else.
const MOST_REPLIES: usize = 3;
const MOST_CODES: usize = 10;

/// One load of a skill. Its words are as the person typed them, secrets included.
#[derive(Debug, PartialEq)]
pub struct Load {
    pub skill: String,
    pub time: Time,
    /// What the person had asked for.
    pub request: String,
    /// Of the commands that failed before the person spoke again.
    pub exit_codes: Vec<i64>,
    /// What the person said next.
    pub reply: Option<String>,
    pub correction: Option<String>,
}

/// A conversation so far.
#[derive(Default)]
struct Cutter {
    loads: Vec<Load>,
    /// Where the loads for the latest request that had any begin.
    latest: usize,
    /// How often the person has spoken since those.
    replies: usize,
    last_words: String,
    was_interrupted: bool,
}

pub fn loads_in(steps: Vec<(Time, Step)>) -> Vec<Load> {
    let mut cutter = Cutter::default();
    for (time, step) in steps {
        match step {
            Step::Said(words) => cutter.hear(words),
            Step::Typed { name, words } if bare(&name) == COMMAND => cutter.complain(words),
            Step::Typed { name, words } => cutter.move_on(format!("/{name} {words}").trim_end()),
            Step::Interrupted => cutter.was_interrupted = true,
            Step::Loaded(name) => cutter.load(&name, time),
            Step::Failed(code) => cutter.fail(code),
        }
    }
    cutter.loads
}

/// Our own plugin calls its command `skill-patch:skill-learn`.
fn bare(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

impl Cutter {
    fn open(&mut self) -> &mut [Load] {
        &mut self.loads[self.latest..]
    }

    fn load(&mut self, skill: &str, time: Time) {
        if self.replies > 0 {
            (self.latest, self.replies) = (self.loads.len(), 0);
        }
        if self.open().iter().all(|load| load.skill != skill) {
            self.loads.push(Load {
                skill: skill.to_owned(),
                time,
                request: self.last_words.clone(),
                exit_codes: Vec::new(),
                reply: None,
                correction: None,
            });
        }
    }

    fn fail(&mut self, code: i64) {
        if self.replies == 0 {
            let with_room = self
                .open()
                .iter_mut()
                .filter(|load| load.exit_codes.len() < MOST_CODES);
            with_room.for_each(|load| load.exit_codes.push(code));
        }
    }

    fn hear(&mut self, words: String) {
        // Whoever stops the agent at its work is about to put it right.
        let has_stopped_it = std::mem::take(&mut self.was_interrupted) && self.replies == 0;
        let corrects = self.replies < MOST_REPLIES && (has_stopped_it || is_correction(&words));
        for load in self.open() {
            load.reply.get_or_insert_with(|| words.clone());
            if corrects {
                load.correction.get_or_insert_with(|| words.clone());
            }
        }
        self.replies += 1;
        self.last_words = words;
    }

    /// With no words of its own, the command means what the person said last.
    fn complain(&mut self, words: String) {
        let last = Some(self.last_words.clone()).filter(|_| self.replies > 0);
        for load in self.open() {
            load.correction = match words.as_str() {
                "" => load.correction.take().or_else(|| last.clone()),
                words => Some(words.to_owned()),
            };
        }
        self.replies += MOST_REPLIES;
    }

    fn move_on(&mut self, command: &str) {
        self.was_interrupted = false;
        self.replies += 1;
        command.clone_into(&mut self.last_words);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `+name` loads a skill, `!` fails, `^` interrupts, `/…` is a command, and the rest is said.
    fn cut(script: &[&str]) -> Vec<(String, usize, Option<String>)> {
        let steps = script.iter().map(|line| match line.split_at(1) {
            ("+", name) => Step::Loaded(name.to_owned()),
            ("!", _) => Step::Failed(1),
            ("^", _) => Step::Interrupted,
            ("/", command) => {
                let (name, words) = command.split_once(' ').unwrap_or((command, ""));
                let (name, words) = (name.to_owned(), words.to_owned());
                Step::Typed { name, words }
            }
            _ => Step::Said(line.to_string()),
        });
        let loads = loads_in(steps.map(|step| (Time::default(), step)).collect()).into_iter();
        Vec::from_iter(loads.map(|load| (load.skill, load.exit_codes.len(), load.correction)))
    }

    fn load(skill: &str, failures: usize, correction: &str) -> (String, usize, Option<String>) {
        let correction = Some(correction.to_owned()).filter(|words| !words.is_empty());
        (skill.to_owned(), failures, correction)
    }

    #[test]
    fn a_correction_and_a_failure_go_to_the_skills_of_the_latest_request() {
        let script = [
            "Go",
            "!",
            "+a",
            "+a",
            "!",
            "Thanks",
            "!",
            "+kit:b",
            "+c",
            "Fine",
            "No, sort it",
        ];
        let expected = [
            load("a", 1, ""),
            load("kit:b", 0, "No, sort it"),
            load("c", 0, "No, sort it"),
        ];
        assert_eq!(cut(&script), expected);
    }

    #[test]
    fn late_words_correct_nothing_unless_the_person_says_so() {
        let late = ["Go", "+a", "One", "Two", "Three", "No, sort it"];
        assert_eq!(cut(&late), [load("a", 0, "")]);
        assert_eq!(
            cut(&[&late[..], &["/skill-learn", "!"]].concat()),
            [load("a", 0, "No, sort it")]
        );
        assert_eq!(
            cut(&["Go", "+a", "/skill-learn Sort it", "No, wait"]),
            [load("a", 0, "Sort it")]
        );
        assert_eq!(
            cut(&["Go", "+a", "^", "Sort it"]),
            [load("a", 0, "Sort it")]
        );
    }
}
