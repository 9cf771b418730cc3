//! `eval --all`: every proposal in shadow. One that cannot be measured holds no other back.

use base::error::{Error, Result};
use checkout::Project;
use eval::{Document, Lab, NoTarget, Report, Target};
use format::{ProposalName, Status};
use owner::proposals::Store;
use serde::Serialize;
use system::process;
use system::terminal::{self, YELLOW};

use super::arguments::Arguments;
use super::one;
use super::table::Writer;
use crate::ui::exit::Exit;

type Measured = std::result::Result<Report, NoTarget>;

/// One item of the list that `--json` prints.
#[derive(Serialize)]
#[serde(untagged)]
enum Entry<'a> {
    Measured {
        #[serde(flatten)]
        report: Box<Document<'a>>,
        id: String,
    },
    Unmeasured {
        passed: Option<bool>,
        not_measured: &'a str,
        id: String,
    },
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let shadows = Vec::from_iter(
        store
            .listed()
            .filter(|name| store.status(name) == Status::Shadow),
    );
    let mut results = Vec::new();
    if shadows.is_empty() {
        terminal::tell("nothing is in shadow");
    } else {
        let lab = Lab::open(&arguments.settings)?;
        for name in &shadows {
            if process::is_interrupted() {
                return Err(Error::input(format!("interrupted before {}", name.id())));
            }
            let result = measure(&lab, name, arguments);
            if let (Err(why), false) = (&result, arguments.json) {
                excuse(name, why.error(), arguments.markdown);
            }
            results.push(result);
        }
    }
    if arguments.json {
        let entries = shadows.iter().zip(&results);
        terminal::json(&Vec::from_iter(
            entries.map(|(name, result)| entry(name, result)),
        ));
    }
    let has_failed = results.iter().any(|result| passed(result) == Some(false));
    Ok(Exit::no_unless(!has_failed))
}

fn measure(lab: &Lab, name: &ProposalName, arguments: &Arguments) -> Measured {
    let target = Target::of_proposal(Project::here()?, name)?;
    Ok(one::measure(lab, &target, arguments)?)
}

/// A proposal without evals has neither passed nor failed.
fn passed(result: &Measured) -> Option<bool> {
    match result {
        Ok(report) => Some(report.has_passed()),
        Err(NoTarget::NoExam(_)) => None,
        Err(NoTarget::Failed(_)) => Some(false),
    }
}

fn entry<'a>(name: &ProposalName, result: &'a Measured) -> Entry<'a> {
    let id = name.id().to_string();
    match result {
        Ok(report) => Entry::Measured {
            report: Box::new(report.document()),
            id,
        },
        Err(why) => Entry::Unmeasured {
            passed: passed(result),
            not_measured: &why.error().message,
            id,
        },
    }
}

fn excuse(name: &ProposalName, why: &Error, is_markdown: bool) {
    let mut writer = Writer::titled(&name.id().to_string(), is_markdown);
    writer.paragraph(YELLOW, &format!("Not measured: {}", why.message));
    writer.list(&why.help);
    writer.page.line("").print();
}
