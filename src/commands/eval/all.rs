//! `eval --all`: every proposal in shadow. One that cannot be measured holds no other back.

use base::error::{Error, Result};
use checkout::Project;
use format::{ProposalName, Status};
use owner::proposals::Store;
use serde_json::{Value, json};
use system::terminal::{self, Page, YELLOW};

use super::measure::Lab;
use super::table::Writer;
use super::target::Target;
use super::{Arguments, open_lab, record};
use crate::ui::exit::Exit;
use system::process;

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let shadows = Vec::from_iter(
        store
            .listed()
            .filter(|name| store.status(name) == Status::Shadow),
    );
    let mut documents = Vec::new();
    if shadows.is_empty() {
        terminal::tell("nothing is in shadow");
    } else {
        let Some(lab) = open_lab(arguments)? else {
            return Ok(Exit::Done);
        };
        for name in shadows {
            if process::is_interrupted() {
                return Err(Error::input(format!("interrupted before {}", name.id())));
            }
            let outcome = measure(&lab, name);
            let mut document =
                outcome.unwrap_or_else(|error| unmeasured(arguments, name, &error, false));
            document["id"] = json!(name.id().to_string());
            documents.push(document);
        }
    }
    if arguments.json {
        terminal::json(&documents);
    }
    Ok(Exit::no_unless(
        documents.iter().all(|it| it["passed"] != false),
    ))
}

fn measure(lab: &Lab, name: &ProposalName) -> Result<Value> {
    let arguments = lab.arguments;
    let target = match Target::of_proposal(Project::here()?, name)? {
        Ok(target) => target,
        Err(no_exam) => return Ok(unmeasured(arguments, name, &no_exam, true)),
    };
    let report = lab.measure(&target)?;
    show(arguments, report.page(&target.title, arguments.markdown));
    record::keep(lab, &target, &report)?;
    Ok(report.to_json())
}

/// A proposal without evals has neither passed nor failed.
fn unmeasured(arguments: &Arguments, name: &ProposalName, why: &Error, is_excused: bool) -> Value {
    let mut writer = Writer::titled(&name.id().to_string(), arguments.markdown);
    writer.paragraph(YELLOW, &format!("Not measured: {}", why.message));
    writer.list(&why.help);
    show(arguments, writer.page);
    let passed = if is_excused { None } else { Some(false) };
    json!({"passed": passed, "not_measured": why.message})
}

fn show(arguments: &Arguments, mut page: Page) {
    if !arguments.json {
        page.line("").print();
    }
}
