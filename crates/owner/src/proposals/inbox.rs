//! The Owner's inbox: what each open proposal needs next.

use format::{ProposalName, Status};
use serde::Serialize;

use super::applying::record_for;
use super::dossier::Dossier;
use super::evidence::{Lack, Use};
use super::listing::Row;
use super::store::Store;

/// The next step for an open proposal. In JSON, all that is signed and has its results needs `promotion`.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Redraft,
    Signature,
    /// Plain gpg has signed it, and `apply` starts its shadow.
    #[serde(rename = "promotion")]
    Shadow,
    Evidence,
    #[serde(rename = "promotion")]
    Time,
    Promotion,
}

/// An open proposal, as `review` shows it.
#[derive(Serialize)]
pub struct Item {
    #[serde(flatten)]
    pub row: Row,
    pub needs: Need,
    pub shadow_use: Option<Use>,
    #[serde(skip)]
    pub name: ProposalName,
    /// The need in words, with the command that meets it.
    #[serde(skip)]
    pub next: String,
}

impl Item {
    /// `None` for a proposal that is gone, or whose life is over.
    pub fn of(store: &Store, name: &ProposalName) -> Option<Self> {
        if !store.names.contains(name) || store.status(name).is_final() {
            return None;
        }
        // Its row says why one cannot be read.
        let dossier = Dossier::read(store, name).ok();
        let need = dossier.as_ref().and_then(|dossier| need_of(store, dossier));
        let (needs, next) = need.unwrap_or_else(|| {
            let id = store.handle(name);
            let next = format!("a redraft; to see why: skill-patch show {id}");
            (Need::Redraft, next)
        });
        Some(Self {
            shadow_use: dossier.and_then(|dossier| dossier.shadow_use(store.project)),
            row: Row::of(store, name),
            name: name.clone(),
            needs,
            next,
        })
    }
}

/// `None` if it can never go on as it is.
fn need_of(store: &Store, dossier: &Dossier) -> Option<(Need, String)> {
    let (project, id) = (store.project, &dossier.handle);
    let (Ok(contents), false) = (&dossier.contents, dossier.fails_the_scan()) else {
        return None;
    };
    let is_signed_beside = dossier.stored.record.is_none() && dossier.has_enough_signatures();
    Some(
        if is_signed_beside && record_for(store, dossier, contents).is_ok() {
            let phrase = dossier.id().phrase();
            let next = format!("its shadow: skill-patch apply {id} --confirm \"{phrase}\"");
            (Need::Shadow, next)
        } else if dossier.stored.status == Status::Draft {
            let next = format!("a signature: skill-patch sign {id}");
            (Need::Signature, next)
        } else if let Some(Lack { source, .. }) = dossier.lack(project) {
            let next = format!("evidence; measure it: skill-patch {source} {id}");
            (Need::Evidence, next)
        } else if dossier.waits_until(project.now).is_some() {
            (Need::Time, format!("time: it {}", dossier.outlook(project)))
        } else {
            let next = "promotion: skill-patch promote --ready --commit";
            (Need::Promotion, next.to_owned())
        },
    )
}
