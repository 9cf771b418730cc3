//! What a ceremony says once it is over: how things stand, and the next command.

use base::error::Result;
use base::text::count;
use ceremony::{Committed, Done, Outcome};
use checkout::Project;
use format::{EvalMode, ProposalId, Time};
use owner::proposals::{Dossier, promotable};
use system::terminal::{self, say};

use crate::ui::lifecycle::tell_what_to_commit;

pub fn tell(project: &Project, done: &Done) -> Result<()> {
    let id = done.name.id();
    match done.outcome {
        Outcome::Short { has, needs } => tell_of_too_few(done, has, needs),
        _ if id == ProposalId::ROOT => say(format!(
            "{id} is signed. The root of trust, for --root, is {}",
            done.statement
        )),
        Outcome::Waits(ready) => tell_of_shadow(project, done, ready)?,
        Outcome::Live => tell_of_live(done),
    }
    if done.committed == Committed::Staged {
        terminal::tell("its files are staged; to finish the merge: git commit");
    }
    for older in &done.overtaken {
        terminal::tell(format!(
            "{older} was waiting, and cannot follow this as it is; to carry it over: skill-patch sign {older}"
        ));
    }
    Ok(())
}

fn tell_of_too_few(done: &Done, has: usize, needs: usize) {
    let id = done.name.id();
    let has = count(has, "valid signature");
    say(format!("{id} has {has} and needs {needs}"));
    if done.bans {
        say("its ban counts already, so the bad text no longer loads");
    }
    let signer = match done.needs_files {
        true => "another signer, with the same files in place,",
        false => "another signer",
    };
    let first = first_step(done);
    terminal::tell(format!("{first}{signer} runs: skill-patch sign {id}"));
}

fn tell_of_shadow(project: &Project, done: &Done, ready: Time) -> Result<()> {
    let mut steps = first_step(done).to_owned();
    let mut lack = None;
    if project.policy()?.settings.eval.mode != EvalMode::Advisory {
        let project = project.reopen()?;
        let dossier = Dossier::open(&project, &done.name)?;
        lack = dossier.lack(&project);
        if let Some(lack) = &lack {
            steps += &format!("run `skill-patch {} {}`; ", lack.source, dossier.handle);
        }
    }
    let when = promotable(Some(ready), lack);
    say(format!("{} is in shadow, and {when}", done.name.id()));
    terminal::tell(format!(
        "{steps}when its wait is over, anyone can run: skill-patch promote --ready --commit"
    ));
    Ok(())
}

fn first_step(done: &Done) -> &'static str {
    match done.committed {
        Committed::No => "commit its files; ",
        Committed::Staged | Committed::Yes => "",
    }
}

fn tell_of_live(done: &Done) {
    let id = done.name.id();
    for retired in &done.retired {
        say(format!("{retired} is retired"));
    }
    terminal::raw(done.message.as_bytes());
    terminal::tell("");
    let state = if done.changes_files {
        "promoted"
    } else {
        "signed"
    };
    match done.committed {
        Committed::Yes => terminal::tell(format!("{id} is {state} and committed")),
        Committed::Staged => terminal::tell(format!("{id} is {state}")),
        Committed::No => tell_what_to_commit(&id.to_string(), state, done.paths.iter()),
    }
}
