//! `eval --suggest`: drafts evals for a skill that has none, as an ordinary proposal.

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use format::{File, Mode};
use owner::proposals::Request;
use system::terminal;

use super::Arguments;
use crate::commands::judge;
use crate::ui::drafting::submit;
use crate::ui::exit::Exit;
use eval::suggestion;
use eval::version::{self, Version};
use format::suite::{self, Suite};
use model::Model;
use system::process;

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let unit = project.unit_named(arguments.skill.as_deref().unwrap_or_default())?;
    let folder = unit.path();
    let approved = project.approved(&unit)?.unwrap_or_default();
    let existing = Suite::of_skill(&approved, folder)?;
    let own_file = approved
        .files
        .get(&folder.join(suite::FOLDER).join(suite::TASKS_FILE));
    let own_cases = own_file.and_then(|it| Suite::parse("", it.bytes.as_deref()?).ok());
    if !existing.tasks.is_empty() || own_cases.is_some_and(|it| !it.is_empty()) {
        let help = format!("to run them: skill-patch eval --skill {}", quote(folder));
        return Err(Error::input(format!("{unit} has evals already")).help(help));
    }
    let skill = Version::new(folder.file_name(), &version::below(&approved, folder));
    if skill.text().is_empty() {
        let error = Error::input(format!(
            "{unit} has no approved SKILL.md to draft evals from"
        ));
        return Err(error.help("the Owner signs it first: skill-patch sign"));
    }
    let name = arguments.model.model.as_deref();
    let model = match Model::new(arguments.model.adapter(), name, &arguments.limits) {
        Err(error) if arguments.skip_if_no_key => {
            return Ok(judge::skip(
                &error.message,
                serde_json::json!({}),
                arguments.json,
            ));
        }
        model => model?,
    };
    process::catch_interrupts();
    let drafted = suggestion::draft(&model, &skill);
    terminal::tell(format!("Cost: {}", model.spent()));
    let mut files = drafted?;
    if !existing.triggers.is_empty() {
        files.retain(|(name, _)| *name == suite::TASKS_FILE);
    }

    let _lock = project.lock()?;
    let mut request = Request::for_unit(&project, unit.clone())?;
    for (name, text) in files {
        let file = File::new(Mode::Plain, text.into_bytes());
        request
            .after
            .files
            .insert(folder.join(suite::FOLDER).join(name), file);
    }
    request.rationale = format!(
        "These evals are model-written: {} drafted them from the live skill, and nobody has \
         checked them. Later proposals are measured by them, so read each one.",
        model.name
    );
    submit(&project, request, arguments.json)
}
