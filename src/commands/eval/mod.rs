//! `eval`: measures a proposal's shadow beside the live skill, or one version of a skill.

mod all;
mod arguments;
mod one;
mod page;
mod progress;
mod table;

use base::error::Result;
use checkout::Project;
use eval::suggestion::Unexamined;
use eval::{Lab, Target};
use system::{process, terminal};

use crate::ui::drafting::submit;
use crate::ui::exit::Exit;
pub use arguments::Arguments;

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let target = match (&arguments.subject, &arguments.skill) {
        (Some(subject), skill) => Target::named(subject, skill.as_deref())?,
        (None, Some(skill)) if arguments.suggest => return suggest(skill, arguments),
        (None, Some(skill)) => Target::of_skill(skill)?,
        (None, None) => return all::run(arguments),
    };
    let report = one::measure(&Lab::open(&arguments.settings)?, &target, arguments)?;
    Ok(Exit::no_unless(report.has_passed()))
}

fn suggest(name: &str, arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let skill = Unexamined::named(&project, name)?;
    let model = arguments.settings.model.open(&arguments.settings.limits)?;
    process::catch_interrupts();
    let draft = skill.draft(&model);
    terminal::tell(format!("Cost: {}", model.spent()));
    let draft = draft?;
    let _lock = project.lock()?;
    submit(&project, draft.request(&project)?, arguments.json)
}
