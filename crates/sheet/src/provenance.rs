//! The part of a review that says who signed a vendor's text, and where it is said to come from.
//!
//! All of it is worked out from the text that is shown. A line starts with its verdict, so that one
//! which is cut short never gives more credit than the whole.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::text::excerpt;
use checkout::Project;
use format::{Origin, Time};
use gate::Snapshot;
use owner::proposals::Dossier;
use owner::vendors::{
    ANCHORS, Anchors, Clones, Differences, Doubt, Fit, Locks, SIGNATURE_FILE, Signature, Signed,
    Signer, Stated, signatures_in, stated_in_frontmatter,
};

use crate::changes::{Changes, UnitChange};
use crate::lines::{Line, Sheet, Tone};
use crate::summary::OTHER_LINES;

/// What is known of the vendors behind some changes.
#[derive(Default)]
pub struct Provenance {
    /// Each remark, with the names of all that it is about.
    remarks: BTreeMap<Remark, Vec<String>>,
    origins: Vec<Origin>,
}

/// It reads `VERDICT SUBJECT (NAMES; BASIS)`, and has the files that differ below it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Remark {
    verdict: Verdict,
    subject: String,
    basis: String,
    files: Vec<String>,
}

/// The worst comes first, since the summary has little room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Differs,
    SignatureFails,
    SignatureRemoved,
    Problem,
    SignerNotChecked,
    SaidToBeFrom,
    SignedBy,
    From,
}

impl Verdict {
    fn words(self) -> (Tone, &'static str) {
        match self {
            Self::Differs => (Tone::Bad, "differs from "),
            Self::SignatureFails => (Tone::Bad, "vendor's signature fails: "),
            Self::SignatureRemoved => (Tone::Warning, "vendor's signature removed: "),
            Self::Problem => (Tone::Warning, "passed over: "),
            Self::SignerNotChecked => (Tone::Warning, "signer not checked: "),
            Self::SaidToBeFrom => (Tone::Bold, "said to be from "),
            Self::SignedBy => (Tone::Good, "signed by "),
            Self::From => (Tone::Bold, "from "),
        }
    }
}

/// Where to look, and as of when.
struct Inquiry<'a> {
    locks: Locks<'a>,
    clones: Option<Clones<'a>>,
    anchors: Anchors<'a>,
    time: Time,
    /// What a signer's own program found when it signed, by unit.
    recorded: BTreeMap<&'a str, &'a Origin>,
}

impl<'a> Inquiry<'a> {
    fn new(project: &'a Project, files: &'a dyn Snapshot) -> Self {
        Self {
            locks: Locks::among(files),
            clones: Some(Clones::of(project)),
            anchors: Anchors::of(project),
            time: project.now,
            recorded: BTreeMap::new(),
        }
    }

    /// A lock file may have moved on since the signing, and a clone's history is gone by then.
    fn stated(&mut self, change: &UnitChange) -> Option<Stated> {
        let (unit, text) = (&change.unit, &change.exact.after);
        let mut stated = None;
        if !text.is_empty() {
            stated = (self.clones.as_mut())
                .and_then(|clones| clones.stated(unit, text))
                .or_else(|| self.locks.stated(unit, text));
        }
        let mut folders = unit.path().prefixes().rev();
        match (
            folders.find_map(|folder| self.recorded.get(folder.as_str())),
            stated,
        ) {
            (None, stated) => stated,
            (Some(then), Some(now)) if now.origin == **then && now.fit == Fit::Same => Some(now),
            (Some(then), _) => Some(Stated {
                origin: Origin::clone(then),
                fit: Fit::Unchecked,
            }),
        }
    }
}

impl Provenance {
    /// By the lock files and the clones on the disk.
    pub fn in_work_tree(project: &Project, changes: &Changes) -> Result<Self> {
        Self::of(Inquiry::new(project, &project.live()?), changes)
    }

    /// By a commit's lock files. The vendors' keys are still those that are approved here.
    pub(crate) fn in_commit(
        project: &Project,
        files: &dyn Snapshot,
        changes: &Changes,
    ) -> Result<Self> {
        let mut inquiry = Inquiry::new(project, files);
        inquiry.clones = None;
        Self::of(inquiry, changes)
    }

    /// A certificate is judged as of the day on which a signer signed the proposal.
    pub(crate) fn of_dossier(
        project: &Project,
        dossier: &Dossier,
        changes: &Changes,
    ) -> Result<Self> {
        let live = project.live()?;
        let mut inquiry = Inquiry::new(project, &live);
        let recorded = dossier.origins().iter();
        inquiry.recorded = BTreeMap::from_iter(recorded.map(|origin| (&*origin.target, origin)));
        if let Some(statement) = dossier.stored.statement()
            && dossier.is_from_ceremony()
        {
            inquiry.time = statement.made;
        }
        Self::of(inquiry, changes)
    }

    fn of(mut inquiry: Inquiry, changes: &Changes) -> Result<Self> {
        let mut all = Self::default();
        for change in &changes.units {
            let label = String::from_iter(change.label.iter().map(|label| format!(" [{label}]")));
            let name = change.name() + &label;
            if let Some(stated) = inquiry.stated(change) {
                let is_new = all.origins.last() != Some(&stated.origin);
                if is_new && !matches!(stated.fit, Fit::Differs(_)) {
                    all.origins.push(stated.origin.clone());
                }
                all.add(&name, of_stated(&stated));
            } else if let Some(stated) = stated_in_frontmatter(&change.unit, &change.exact) {
                all.add(&name, of_stated(&stated));
            }
            let signatures = signatures_in(&change.exact, &mut inquiry.anchors, inquiry.time)?;
            for (folder, signature) in signatures {
                // A signature outside any skill is a unit by itself, and covers none of this text.
                let Some(below) = folder.strip_prefix(change.unit.path().as_str()) else {
                    continue;
                };
                let name = format!("{}{below}{label}", change.name());
                for remark in of_signature(&signature) {
                    all.add(&name, remark);
                }
            }
        }
        for problem in inquiry
            .locks
            .problems
            .iter()
            .chain(&inquiry.anchors.problems)
        {
            all.remarks.entry(of_problem(problem)).or_default();
        }
        Ok(all)
    }

    fn add(&mut self, name: &str, remark: Remark) {
        let names = self.remarks.entry(remark).or_default();
        names.push(name.to_owned());
    }

    /// The sources to sign with the text. One that the text is known to differ from is left out,
    /// and so is what a skill says of itself.
    pub fn origins(&self) -> Vec<Origin> {
        self.origins.clone()
    }

    /// All that it shows, as plain text.
    pub fn words(&self) -> Vec<String> {
        let pieces = self.lines().into_iter().flat_map(|line| line.0);
        pieces.map(|(_, text)| text).collect()
    }

    fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for (remark, names) in &self.remarks {
            let (tone, verdict) = remark.verdict.words();
            let mut line = Line::of(tone, format!("  {verdict}")).and(Tone::Plain, &remark.subject);
            if !names.is_empty() {
                let about = format!(" ({}; {})", names.join(", "), remark.basis);
                line = line.and(Tone::Dim, about);
            }
            lines.push(line);
            let files = remark.files.iter();
            lines.extend(files.map(|files| Line::of(Tone::Plain, format!("    {files}"))));
        }
        lines
    }
}

impl Sheet {
    pub(crate) fn add_provenance(&mut self, provenance: &Provenance) {
        self.add_list("Where it came from", provenance.lines(), OTHER_LINES);
    }
}

impl Remark {
    fn new(verdict: Verdict, subject: impl Into<String>, basis: impl Into<String>) -> Self {
        Self {
            verdict,
            subject: subject.into(),
            basis: basis.into(),
            files: Vec::new(),
        }
    }

    fn differs(subject: String, basis: String, differences: &Differences) -> Self {
        let mut remark = Self::new(Verdict::Differs, subject, basis);
        for (kind, files) in [
            ("changed", &differences.changed),
            ("missing", &differences.missing),
            ("not the vendor's", &differences.added),
        ] {
            if !files.is_empty() {
                remark.files.push(format!("{kind}: {}", files.join(", ")));
            }
        }
        remark
    }
}

fn of_stated(Stated { origin, fit }: &Stated) -> Remark {
    let source = match &origin.revision {
        Some(revision) => format!("{} at {revision}", origin.source),
        None => origin.source.clone(),
    };
    let by = format!("stated by {}", origin.stated_by);
    match fit {
        Fit::Same => Remark::new(Verdict::From, source, by + ", and the hashes match"),
        Fit::Unchecked => Remark::new(Verdict::SaidToBeFrom, source, by + ", and not checked"),
        Fit::Differs(differences) => Remark::differs(source, by, differences),
    }
}

fn of_signature(signature: &Signature) -> Vec<Remark> {
    let remark = match signature {
        Signature::Read(signed) => return of_signed(signed),
        Signature::Unreadable(error) => {
            let basis = format!("{SIGNATURE_FILE} cannot be read");
            Remark::new(Verdict::SignatureFails, &error.message, basis)
        }
        Signature::Removed => {
            let subject = "nothing shows who published this text";
            let basis = format!("it had a {SIGNATURE_FILE}");
            Remark::new(Verdict::SignatureRemoved, subject, basis)
        }
    };
    vec![remark]
}

/// A certificate's own word for its subject is shown only once a trusted root stands behind it.
fn of_signed(signed: &Signed) -> Vec<Remark> {
    let differences = &signed.differences;
    match &signed.signer {
        Ok(signer) if differences.is_empty() => {
            let basis = "every file is as signed";
            vec![Remark::new(Verdict::SignedBy, name_of(signer), basis)]
        }
        Ok(signer) => {
            let subject = format!("the signed release of {}", name_of(signer));
            let basis = format!("by {SIGNATURE_FILE}");
            vec![Remark::differs(subject, basis, differences)]
        }
        Err(doubt) if differences.is_empty() => {
            vec![of_doubt(
                doubt,
                format!("the files are as {SIGNATURE_FILE} lists"),
            )]
        }
        Err(doubt) => {
            let subject = format!("the list in {SIGNATURE_FILE}");
            let basis = "its signer is not known".to_owned();
            let differs = Remark::differs(subject, basis, differences);
            vec![differs, of_doubt(doubt, format!("in {SIGNATURE_FILE}"))]
        }
    }
}

fn name_of(Signer { anchor, subject }: &Signer) -> String {
    match subject {
        Some(subject) => format!("{subject}, under {anchor}"),
        None => format!("the key in {anchor}"),
    }
}

fn of_doubt(doubt: &Doubt, basis: String) -> Remark {
    let why = match doubt {
        Doubt::NoAnchor => &format!("{ANCHORS} has no key or root for it"),
        Doubt::Keyless => "it needs Sigstore's log, which is not read",
        Doubt::OtherKey => &format!("no key in {ANCHORS} made it"),
        Doubt::OtherRoot => &format!("it is under no root in {ANCHORS}"),
        Doubt::Broken => "its own certificate's key did not make it",
        Doubt::OutOfDate => "a certificate has expired, or is not valid yet",
        Doubt::NotForSigning => "its certificate is not for signing code",
        Doubt::BadChain(fault) => &format!("its certificates have a fault: {fault}"),
    };
    let verdict = match doubt {
        Doubt::NoAnchor | Doubt::Keyless => Verdict::SignerNotChecked,
        _ => Verdict::SignatureFails,
    };
    Remark::new(verdict, why, basis)
}

fn of_problem(error: &Error) -> Remark {
    let mut remark = Remark::new(Verdict::Problem, excerpt(&error.message, 300), "");
    remark.files.clone_from(&error.help);
    remark
}
