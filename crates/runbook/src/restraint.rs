//! What a step may not do by itself, although each of its bullets is well formed.

use super::bullet::{Bullet, Kind};
use super::comparison::Names;
use super::document::{Problems, Step};
use super::wait::Since;
use super::wording::plain_command;
use shell::own_state::Purpose;

pub fn apply(step: &mut Step, previous: Option<&Step>, problems: &mut Problems) {
    for action in step.execute.iter_mut().chain(&mut step.rollback) {
        never_repeat(action, problems);
        refuse_lost_change(action, Purpose::Effect, problems);
    }
    for condition in step
        .preconditions
        .iter_mut()
        .chain(&mut step.postconditions)
    {
        refuse_lost_change(condition, Purpose::ExitCode, problems);
    }
    one_risky_command(step, problems);
    let is_by_hand = |step: &Step| step.execute.iter().any(Bullet::needs_a_person);
    if previous.is_some_and(is_by_hand) {
        ask_about_delays(&mut step.preconditions);
    }
    if is_by_hand(step) {
        ask_about_delays(&mut step.postconditions);
    }
}

/// Each command has a shell of its own. After `cd cache`, the next one would act on the wrong folder.
fn refuse_lost_change(bullet: &mut Bullet, purpose: Purpose, problems: &mut Problems) {
    let Some(change) = bullet
        .any_command()
        .and_then(|command| command.unused_change(purpose))
    else {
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
    problems.error(bullet.line, message, &help);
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
    problems.warning(
        action.line,
        message,
        "put the wait under postcondition-check",
    );
}

/// Each command of a risky step gets its own approval. Those with a comparison can be offered one by one.
fn one_risky_command(step: &mut Step, problems: &mut Problems) {
    const HELP: &str = "give each command a step of its own, so that each gets its own approval";
    let why = |step: &Step| {
        let declared = step.says_risky.then(|| "the runbook says so".to_owned());
        declared.or(step.execute.iter().find_map(Bullet::risk))
    };
    let second = |step: &Step| {
        let mut commands = step.execute.iter().filter(|it| it.command().is_some());
        commands.nth(1).map(|it| it.line)
    };
    if why(step).is_none() || second(step).is_none() {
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
    if let Some((why, line)) = why(step).zip(second(step)) {
        let number = step.number;
        let message = format!("step {number} has more than one command, and is risky: {why}");
        problems.error(line, message, HELP);
    }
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
