//! Getting the parameters' values: from `--set`, from the run that is resumed, from defaults, or from a person.

use base::error::{Error, Result};
use base::text;
use system::terminal;

use super::bullet::Kind;
use super::document::Runbook;
use super::parameters::Parameter;
use super::placeholder::Values;
use bober::keyboard;

pub fn given(settings: &[String], runbook: &Runbook) -> Result<Values> {
    let mut values = Values::new();
    for setting in settings {
        let Some((name, value)) = setting.split_once('=') else {
            let help = format!("write --set {}=VALUE", text::quote(setting));
            return Err(Error::input(format!("--set {setting} gives no value")).help(help));
        };
        let name = name.trim().to_lowercase();
        if !runbook.parameters.contains_key(&name) {
            let names: Vec<_> = runbook.parameters.keys().map(String::as_str).collect();
            let help = match names.as_slice() {
                [] => "leave out --set: it has none".to_owned(),
                names => format!("its parameters are {}", names.join(", ")),
            };
            return Err(
                Error::input(format!("{} has no parameter {name}", runbook.name)).help(help),
            );
        }
        if values
            .insert(name.clone(), value.to_owned())
            .is_some_and(|it| it != value)
        {
            return Err(Error::input(format!("--set gives {name} two values")).help("give one"));
        }
    }
    Ok(values)
}

/// A run that has done something goes on with the values that it did it with.
pub fn resumed(mut given: Values, earlier: &Values, has_acted: bool) -> Result<Values> {
    for (name, value) in earlier {
        let now = given.entry(name.clone()).or_insert(value.clone());
        if has_acted && now != value {
            return Err(Error::refused(format!(
                "this run began with {name} set to {}",
                text::quote(value)
            ))
            .help(format!(
                "leave out --set {name}, or start afresh: --incident NEW-ID, without --resume"
            )));
        }
    }
    Ok(given)
}

pub fn add_defaults(values: &mut Values, runbook: &Runbook) {
    for (name, parameter) in &runbook.parameters {
        if let Some(default) = &parameter.default {
            values.entry(name.clone()).or_insert(default.clone());
        }
    }
}

/// Asks at the terminal for what is missing. Without one, a missing value that a command needs stops the run.
pub fn complete(values: &mut Values, runbook: &Runbook) -> Result<()> {
    add_defaults(values, runbook);
    let mut missing = Vec::new();
    for (name, parameter) in &runbook.parameters {
        let is_wanted = parameter.is_required || is_offered_with(name, runbook);
        if values.contains_key(name) || !is_wanted || is_redirection(name, parameter) {
            continue;
        }
        match ask(name, parameter) {
            Some(value) => _ = values.insert(name.clone(), value),
            None if parameter.is_required => missing.push(name.as_str()),
            None => {}
        }
    }
    if missing.is_empty() {
        // A value that some command cannot take is refused before the first step.
        return runbook
            .steps
            .iter()
            .try_for_each(|step| step.filled(values).map(drop));
    }
    let options: Vec<_> = missing
        .iter()
        .map(|name| format!("--set {name}=VALUE"))
        .collect();
    Err(Error::input(format!(
        "{} needs a value for {}",
        runbook.name,
        missing.join(", ")
    ))
    .note("nothing was run")
    .help(format!("add {}", options.join(" "))))
}

/// In `sort <names> sorted`, bash reads the file `names`.
fn is_redirection(name: &str, parameter: &Parameter) -> bool {
    !parameter.is_declared && std::path::Path::new(name).is_file()
}

fn is_offered_with(name: &String, runbook: &Runbook) -> bool {
    let mut bullets = runbook.steps.iter().flat_map(|step| step.bullets());
    runbook.parameters[name].is_for_an_offer
        && bullets.any(|bullet| match &bullet.kind {
            Kind::Offer(command) => {
                command.mentions().contains(name) && super::command::is_installed(command)
            }
            _ => false,
        })
}

fn ask(name: &str, parameter: &Parameter) -> Option<String> {
    if !keyboard::is_attended() {
        return None;
    }
    let about = parameter.description.as_ref().map(|it| format!(" ({it})"));
    keyboard::forget();
    terminal::ask(format!("The value of {name}{}:", about.unwrap_or_default()))
        .filter(|it| !it.is_empty())
}
