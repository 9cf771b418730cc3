//! `calibrate --grade`: a person grades answers without seeing what the judge gave them.

use std::path::Path;

use base::error::{Error, Result};
use base::text::{count, quote};
use eval::calibration::{Grades, add_grade};
use eval::judge::JudgedAnswer;
use system::terminal::{self, BOLD, PLAIN, Page};

use crate::ui::exit::Exit;

const QUESTION: &str = "Your grade from 0 to 10, \"refuse\", \"quit\", or nothing to skip it:";

enum Reply {
    Grade(u8),
    Refuse,
    Skip,
    Quit,
}

pub fn run(path: &Path, grades: &Grades) -> Result<Exit> {
    let mut waiting = JudgedAnswer::all()?;
    if waiting.is_empty() {
        let help = "run `skill-patch judge`, or `eval --judge-mode llm` on a benchmark";
        return Err(Error::input("no judge has graded an answer in this clone").help(help));
    }
    waiting.retain(|answer| !grades.has(&answer.id));
    let mut added = 0;
    for (answer, number) in waiting.iter().zip(1..) {
        show(answer, &format!("Answer {number} of {}", waiting.len()));
        let human = match ask() {
            Reply::Quit => break,
            Reply::Skip => continue,
            Reply::Refuse => None,
            Reply::Grade(grade) => Some(grade),
        };
        // Each grade is saved at once, so that Ctrl-C loses none.
        add_grade(path, answer, human)?;
        added += 1;
    }
    let left = waiting.len() - added;
    terminal::say(format!("{} added, {left} left", count(added, "grade")));
    let file = quote(&path.to_string_lossy());
    terminal::tell(format!("next: skill-patch calibrate --grades {file}"));
    Ok(Exit::Done)
}

fn show(answer: &JudgedAnswer, title: &str) {
    let mut page = Page::default();
    page.line("").styled(BOLD, title);
    page.line("The task:").quoted(PLAIN, &answer.task);
    page.line(if answer.rubric.is_all_or_nothing() {
        "The rubric (10 if every item is met, and otherwise 0):"
    } else {
        "The rubric (10: all is met; 7: the heaviest items are; 4: an important one is missed; 0: none is):"
    });
    for item in &answer.rubric.items {
        let line = format!("{} (weight {})", item.description, item.weight);
        page.quoted(PLAIN, &line);
    }
    page.line("The response:").quoted(PLAIN, &answer.response);
    page.print();
}

fn ask() -> Reply {
    while let Some(typed) = terminal::ask(QUESTION) {
        match (typed.to_lowercase().as_str(), typed.parse()) {
            (_, Ok(grade @ 0..=10)) => return Reply::Grade(grade),
            ("r" | "refuse", _) => return Reply::Refuse,
            ("", _) => return Reply::Skip,
            ("q" | "quit", _) => break,
            _ => terminal::tell("a grade is a whole number from 0 to 10"),
        }
    }
    Reply::Quit
}
