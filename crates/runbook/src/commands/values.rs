//! Getting the parameters' values: from `--set`, from the run that is resumed, from defaults, or from a person.

use std::path::Path;

use base::error::{Error, Result};
use base::text::quote;
use bober::keyboard;
use system::terminal;

use crate::conditions::placeholder::Values;
use crate::reading::bullet::Kind;
use crate::reading::document::Runbook;
use crate::reading::parameters::Parameter;
use crate::run::bash;
use crate::run::progress::Progress;

pub fn given(settings: &[String], runbook: &Runbook) -> Result<Values> {
    let mut values = Values::new();
    for setting in settings {
        let Some((name, value)) = setting.split_once('=') else {
            let help = format!("write --set {}=VALUE", quote(setting));
            return Err(Error::input(format!("--set {setting} gives no value")).help(help));
        };
        let name = name.trim().to_lowercase();
        if !runbook.parameters.contains_key(&name) {
            return Err(unknown(&name, runbook));
        }
        let earlier = values.insert(name.clone(), value.to_owned());
        if earlier.is_some_and(|earlier| earlier != value) {
            return Err(Error::input(format!("--set gives {name} two values")).help("give one"));
        }
    }
    Ok(values)
}

fn unknown(name: &str, runbook: &Runbook) -> Error {
    let names: Vec<_> = runbook.parameters.keys().map(String::as_str).collect();
    let help = match names.as_slice() {
        [] => "leave out --set: it has none".to_owned(),
        names => format!("its parameters are {}", names.join(", ")),
    };
    Error::input(format!("{} has no parameter {name}", runbook.name)).help(help)
}

/// A run that has done something goes on with the values that it did it with.
pub fn resumed(mut given: Values, last: &Progress) -> Result<Values> {
    let has_acted = last.in_doubt || !last.done.is_empty();
    for (name, earlier) in &last.parameters {
        let value = given.entry(name.clone()).or_insert(earlier.clone());
        if has_acted && value != earlier {
            let message = format!("this run began with {name} set to {}", quote(earlier));
            return Err(Error::refused(message).help(format!(
                "leave out --set {name}, or start afresh: --incident NEW-ID, without --resume"
            )));
        }
    }
    Ok(given)
}

pub fn with_defaults(mut values: Values, runbook: &Runbook) -> Values {
    for (name, parameter) in &runbook.parameters {
        if let Some(default) = &parameter.default {
            values.entry(name.clone()).or_insert(default.clone());
        }
    }
    values
}

/// Asks at the terminal for what is missing. Without one, a missing value that a command needs stops the run.
pub fn completed(values: Values, runbook: &Runbook) -> Result<Values> {
    let mut values = with_defaults(values, runbook);
    let mut missing = Vec::new();
    for (name, parameter) in &runbook.parameters {
        if values.contains_key(name) || !is_wanted(name, parameter, runbook) {
            continue;
        } else if let Some(value) = ask(name, parameter) {
            values.insert(name.clone(), value);
        } else if parameter.is_required {
            missing.push(name.as_str());
        }
    }
    if !missing.is_empty() {
        let message = format!("{} needs a value for {}", runbook.name, missing.join(", "));
        let options = missing.iter().map(|name| format!(" --set {name}=VALUE"));
        let help = format!("add{}", options.collect::<String>());
        return Err(Error::input(message).note("nothing was run").help(help));
    }
    // A value that some command cannot take is refused before the first step.
    for bullet in runbook.bullets() {
        bullet.filled(&values)?;
    }
    Ok(values)
}

/// Whether a command needs the parameter, or one that can be offered here would take it.
fn is_wanted(name: &String, parameter: &Parameter, runbook: &Runbook) -> bool {
    // In `sort <names> sorted`, bash reads the file `names`.
    let is_redirection = !parameter.is_declared && Path::new(name).is_file();
    let mut offers = runbook.bullets().filter_map(|bullet| match &bullet.kind {
        Kind::Offer(offer) if offer.mentions().contains(name) => Some(offer),
        _ => None,
    });
    !is_redirection
        && (parameter.is_required || (parameter.is_for_an_offer && offers.any(bash::is_installed)))
}

fn ask(name: &str, parameter: &Parameter) -> Option<String> {
    if !keyboard::is_attended() {
        return None;
    }
    let question = match &parameter.description {
        Some(description) => format!("The value of {name} ({description}):"),
        None => format!("The value of {name}:"),
    };
    keyboard::forget();
    terminal::ask(question).filter(|value| !value.is_empty())
}
