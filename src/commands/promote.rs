//! `promote`: makes a proposal live. The text comes from the signed proposal, never from the shadow.

use base::error::{Error, Result, Violation};
use base::text::{count, moment, quote};
use checkout::Project;
use format::{ProposalName, Status};
use owner::proposals::{self, Dossier, Promotion, Store};
use system::terminal;

use crate::commands::ready;
use crate::commands::show;
use crate::ui::evidence::{Use, lack, require_results, results_of};
use crate::ui::exit::Exit;
use crate::ui::lifecycle::{confirm, promotable, waiver_of};
use owner::results;

/// With more files than this, a promotion's message only counts them.
const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skill-patch promote SP-001 --commit\n  skill-patch promote --ready --commit"
)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Arguments {
    /// The proposal's id, or its file name where two share an id
    #[arg(value_name = "SP-NNN", group = "which")]
    id: Option<String>,
    /// The same, as an option
    #[arg(long, value_name = "SP-NNN", group = "which")]
    proposal: Option<String>,
    /// Promote every proposal whose wait is over. This needs no key and no phrase
    #[arg(long, group = "which", conflicts_with = "confirm")]
    ready: bool,
    /// The phrase "I have read SP-NNN", in place of the prompt
    #[arg(long, value_name = "PHRASE")]
    confirm: Option<String>,
    /// Commit just this change, with its trailer
    #[arg(long)]
    commit: bool,
}

/// What `promote` and `apply --promote` can be asked to do beside promoting.
pub struct Options {
    pub commit: bool,
    /// `--force-recover` was given, perhaps in the hope of skipping the wait.
    pub is_forced: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let Some(given) = arguments.id.as_ref().or(arguments.proposal.as_ref()) else {
        return ready::promote_all(arguments.commit);
    };
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let name = store.find(given)?;
    let dossier = Dossier::read(&store, &name)?;
    if !dossier.stored.status.is_final() {
        if arguments.confirm.is_none() {
            // Nobody should type the phrase only to hear that it is too early.
            require_due(&project, &dossier, false)?;
            show::sheet_of(&store, &dossier)?.tell();
        }
        confirm(dossier.id(), arguments.confirm.as_deref())?;
    }
    promote_now(&project, &name, arguments.commit).map(|()| Exit::Done)
}

/// Takes the lock, and promotes a proposal as it is then. Its name ends in its statement's id, so
/// it is still the one that was shown.
pub fn promote_now(project: &Project, name: &ProposalName, commit: bool) -> Result<()> {
    let _lock = project.lock()?;
    let project = project.reopen()?;
    let store = Store::open(&project)?;
    let dossier = Dossier::read(&store, name)?;
    promote(
        &store,
        &dossier,
        &Options {
            commit,
            is_forced: false,
        },
    )
}

pub fn promote(store: &Store, dossier: &Dossier, options: &Options) -> Result<()> {
    let project = store.project;
    if dossier.stored.status == Status::Promoted && options.commit {
        // An earlier run may have left its commit undone.
        let promotion = promotion_of(store, dossier)?;
        if promotion.is_due() {
            return conclude(project, dossier, &promotion, true);
        }
    }
    require_due(project, dossier, options.is_forced)?;
    for result in results_of(project, dossier) {
        terminal::tell(format!(
            "{}: {}: {}",
            result.source,
            result.state.name(),
            result.summary
        ));
    }
    let used = Use::of(project, dossier);
    proposals::promote(store, dossier)?;
    if let Some(used) = used {
        terminal::tell(format!("{}: {used}", dossier.id()));
    }

    let project = project.reopen()?;
    let promotion = promotion_of(&Store::open(&project)?, dossier)?;
    conclude(&project, dossier, &promotion, options.commit)
}

fn promotion_of(store: &Store, dossier: &Dossier) -> Result<Promotion> {
    Promotion::of(store, dossier, |file_name| {
        results::is_of(dossier.id(), file_name)
    })
}

fn require_due(project: &Project, dossier: &Dossier, is_forced: bool) -> Result<()> {
    dossier.require_shadow()?;
    dossier.require_sound(project)?;
    require_soaked(project, dossier, is_forced)?;
    require_results(project, dossier)
}

fn require_soaked(project: &Project, dossier: &Dossier, is_forced: bool) -> Result<()> {
    let Some(until) = dossier.waits_until(project.now) else {
        return Ok(());
    };
    let days = dossier.policy.settings.soak_days;
    let passed = (project.now - (until - dossier.policy.wait())).num_days();
    let passed = count(usize::try_from(passed).unwrap_or(0), "day");
    let message = format!(
        "{} has been in shadow for {passed} of {days}",
        dossier.handle
    );
    let mut error = Error::new(Violation::TooEarly, message).note(format!(
        "it {}",
        promotable(Some(until), lack(project, dossier))
    ));
    if let Some(signer) = dossier
        .signers
        .iter()
        .find(|signer| signer.signed_at > project.now)
    {
        let time = moment(signer.signed_at);
        error = error.note(format!(
            "a clock is wrong: it was signed on {time}, which is in the future here"
        ));
    }
    if is_forced {
        error = error.note("--force-recover rebuilds a shadow, and never skips the wait");
    }
    Err(error.help(format!(
        "to go ahead now, on the record: {}",
        waiver_of(dossier)
    )))
}

/// Prints the commit message, and commits if asked.
fn conclude(
    project: &Project,
    dossier: &Dossier,
    promotion: &Promotion,
    commit: bool,
) -> Result<()> {
    let id = &dossier.handle;
    terminal::raw(promotion.message.as_bytes());
    terminal::tell("");
    if !commit {
        let listed = match promotion.files.len() {
            ..=MOST_LISTED => {
                Vec::from_iter(promotion.files.keys().map(|path| quote(path))).join(" ")
            }
            many => format!("its {}", count(many, "file")),
        };
        terminal::tell(format!(
            "{id} is promoted. Commit these with the message above: {listed}"
        ));
        terminal::tell(format!(
            "or let this do it: skill-patch promote {id} --commit"
        ));
        return Ok(());
    }
    let help = format!("the change is live; mend that, then: skill-patch promote {id} --commit");
    if promotion
        .commit(project)
        .map_err(|error| error.help(help))?
    {
        terminal::tell(format!("{id} is promoted and committed"));
    } else {
        terminal::tell(format!(
            "{id} is promoted and staged; to finish the merge: git commit"
        ));
    }
    Ok(())
}
