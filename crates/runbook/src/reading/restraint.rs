//! What a step may not do by itself, although each of its bullets is well formed.

use shell::own_state::Purpose;

use super::bullet::{Bullet, Kind};
use super::problems::Problems;
use super::step::Step;
use super::wording::plain_command;
use crate::conditions::placeholder::Names;
use crate::conditions::wait::Since;

/// Hands to a person what must not run by itself, and reports what cannot run at all.
pub fn apply(step: &mut Step, previous: Option<&Step>, problems: &mut Problems) {
    for action in step.execute.iter_mut().chain(&mut step.rollback) {
        never_repeat(action, problems);
        refuse_lost_change(action, Purpose::Effect, problems);
    }
    let conditions = [&mut step.preconditions, &mut step.postconditions];
    for condition in conditions.into_iter().flatten() {
        refuse_lost_change(condition, Purpose::ExitCode, problems);
    }
    one_risky_command(step, problems);
    if previous.is_some_and(Step::is_by_hand) {
        ask_about_delays(&mut step.preconditions);
    }
    if step.is_by_hand() {
        ask_about_delays(&mut step.postconditions);
    }
}

/// Each command has a shell of its own. After `cd cache`, the next one would act on the wrong folder.
fn refuse_lost_change(bullet: &mut Bullet, purpose: Purpose, problems: &mut Problems) {
    let command = bullet.any_command();
    let Some(change) = command.and_then(|command| command.unused_change(purpose)) else {
        return;
    };
    // Without backticks, "set the flag" and "export the report" are sentences.
    let is_plainly_shell = change.split(' ').count() <= 2
        && (change.starts_with("cd ") || change.contains(['=', '/']));
    if bullet.needs_a_person() && !is_plainly_shell {
        bullet.kind = Kind::Prose;
        return;
    }
    let message =
        format!("`{change}` changes only its own shell, and no later command would see that");
    let help = format!(
        "put it before each command that needs it, as in `{change} && COMMAND`, or pass a value on with `— keep as NAME`; \
         if no later command needs it, put this whole command in (brackets)"
    );
    problems.error(bullet.line, message, help);
}

/// A wait runs its command again and again.
fn never_repeat(action: &mut Bullet, problems: &mut Problems) {
    let (Kind::Command(command) | Kind::Offer(command)) = &mut action.kind else {
        return;
    };
    if command.risk.is_none() || command.expectation.wait.is_once() {
        return;
    }
    match command.expectation.as_literal() {
        Some(literal) => command.expectation = literal,
        None => action.kind = Kind::Prose,
    }
    let message = "an action is never repeated, so this cannot wait";
    let help = "put the wait under postcondition-check";
    problems.warning(action.line, message, help);
}

/// Each command of a risky step gets its own approval. Those with a comparison can be offered one by one.
fn one_risky_command(step: &mut Step, problems: &mut Problems) {
    const HELP: &str = "give each command a step of its own, so that each gets its own approval";
    if crowding(step).is_none() {
        return;
    }
    for bullet in &mut step.execute {
        if let Some(command) = bullet.command()
            && plain_command(&bullet.text, &Names::new()).is_none()
        {
            bullet.kind = Kind::Offer(command.clone());
            let message = "this is not the only command of a risky step, so it is only offered";
            problems.warning(bullet.line, message, HELP);
        }
    }
    if let Some((why, line)) = crowding(step) {
        let number = step.number;
        let message = format!("step {number} has more than one command, and is risky: {why}");
        problems.error(line, message, HELP);
    }
}

/// Why a step with more than one command is risky, and the line of the second.
fn crowding(step: &Step) -> Option<(String, usize)> {
    let actions = step.execute.iter();
    let second = actions.filter(|action| action.command().is_some()).nth(1)?;
    let why = match step.says_risky {
        true => "the runbook says so".to_owned(),
        false => step.execute.iter().find_map(Bullet::risk)?,
    };
    Some((why, second.line))
}

/// Only the person who acted knows when that was. If they are asked about the list anyway, they answer for this too.
fn ask_about_delays(conditions: &mut [Bullet]) {
    if !conditions.iter().any(Bullet::needs_a_person) {
        return;
    }
    for bullet in conditions {
        if matches!(bullet.kind, Kind::Delay(delay) if delay.since == Since::LastAction) {
            bullet.kind = Kind::Prose;
        }
    }
}
