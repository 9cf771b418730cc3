//! A repository that receives refs: what each is held against.

use std::collections::{BTreeSet, HashMap, HashSet};

use base::error::Result;
use format::{FOLDER, StatementId, Unit};
use gate::{Layout, ledger_of, migration, present_policy};
use git::{Branch, CommitId, Repo, TreeId};
use ledger::Trust;

use super::answer::relax_on;
use super::examiner::Examiner;
use super::report::Report;
use super::span::Span;
use crate::history::History;
use crate::stated::has_records;

/// A ref that a push creates or moves.
pub struct Update {
    /// Its full name, and that of the ref which it stands for if it is symbolic.
    pub names: Vec<String>,
    pub old: Option<CommitId>,
    pub new: CommitId,
    /// It is the receiver's default branch.
    pub is_default: bool,
}

/// What is said of one ref.
pub struct Judged {
    pub report: Report,
    /// The units whose edits wait for their signature, on a branch that is not guarded.
    pub unsigned: BTreeSet<Unit>,
}

/// The repository that a push goes to, as far as this end knows it.
pub struct Receiver<'a> {
    repo: &'a Repo,
    examiner: Examiner,
    /// The tip of its default branch.
    main: Option<CommitId>,
    /// The new tips of this push that the default branch already has behind it.
    received: HashSet<CommitId>,
    /// For each state of the proposals, one of those that passed.
    passed: HashMap<Option<TreeId>, (CommitId, Layout)>,
}

impl<'a> Receiver<'a> {
    pub fn new(
        repo: &'a Repo,
        mut examiner: Examiner,
        main: Option<CommitId>,
        branches: &[Branch],
        updates: &[Update],
    ) -> Result<Self> {
        if examiner.remembered.is_none() {
            examiner.remembered = root_of_branches(repo, &examiner, main, branches)?;
        }
        let created = updates.iter().filter(|update| update.old.is_none());
        let mut received: HashSet<_> = created.map(|update| update.new).collect();
        if !received.is_empty() {
            for commit in repo.commits(&Vec::from_iter(received.clone()), main.as_slice(), &[])? {
                received.remove(&commit);
            }
        }
        Ok(Self {
            repo,
            examiner,
            main,
            received,
            passed: HashMap::new(),
        })
    }

    /// The root that it holds every ref to. The first one that passes is the only one from then on.
    pub fn root(&self) -> Option<StatementId> {
        self.examiner.remembered
    }

    /// `None` for a ref that brings nothing to judge.
    pub fn judge(&mut self, update: &Update) -> Result<Option<Judged>> {
        if self.brings_nothing(update)? {
            return Ok(None);
        }
        let mut judged = self.judge_as(update, self.span(update)?)?;
        // A branch that was here before the hook may have another root, which is no pin for it.
        let roots = judged.report.root().zip(self.root());
        if roots.is_some_and(|(own, pinned)| own != pinned) && self.examiner.chosen.is_none() {
            judged = self.judge_as(update, Span::Arrival(update.new))?;
        }
        if !judged.report.passes()
            && let Some(span) = self.span_from_default_branch(update)
            && let second = self.judge_as(update, span)?
            && second.report.passes()
        {
            judged = second;
        }
        if judged.report.passes() {
            self.accept(update, &judged)?;
        }
        Ok(Some(judged))
    }

    fn accept(&mut self, update: &Update, judged: &Judged) -> Result<()> {
        self.examiner.remembered = self.root().or(judged.report.root());
        if judged.unsigned.is_empty() && self.is_another_name(update) {
            let proposals = self.repo.tree_of(Some(update.new))?.subtree(FOLDER)?.id();
            let layout = judged.report.verdict.layout.clone();
            self.passed.insert(proposals, (update.new, layout));
        }
        Ok(())
    }

    fn is_another_name(&self, update: &Update) -> bool {
        update.old.is_none() && self.received.contains(&update.new)
    }

    /// Whether there is nothing to judge, or the same has been judged already.
    fn brings_nothing(&self, update: &Update) -> Result<bool> {
        let files = self.repo.tree_of(Some(update.new))?;
        if self.is_another_name(update) {
            // Tags come by the thousand, and most differ in nothing that the gate reads.
            return match self.passed.get(&files.subtree(FOLDER)?.id()) {
                Some((commit, layout)) => {
                    Ok(!layout.judges_any(&self.repo.tree_of(Some(*commit))?.changed(&files)?))
                }
                None => Ok(!has_records(&files)? && self.never_had_a_root(update.new)?),
            };
        }
        // A line of history that never had a policy, such as one for a web site, is not guarded.
        // Its text is judged when it is merged.
        if (update.is_default && self.root().is_some()) || has_policy(self.repo, update.new)? {
            return Ok(false);
        }
        if let Some(old) = update.old
            && has_policy(self.repo, old)?
        {
            return Ok(false);
        }
        let history = History::search(self.repo, &[update.new], update.old.as_slice())?;
        Ok(history.versions().is_empty() && history.older_root().is_none())
    }

    fn never_had_a_root(&self, tip: CommitId) -> Result<bool> {
        let history = History::search(self.repo, &[tip], &[])?;
        Ok(history.versions().is_empty())
    }

    fn span(&self, update: &Update) -> Result<Span> {
        let tip = update.new;
        // A migration must continue the default branch as it is now, and not as it was when some
        // removed signer was still listed.
        if let (Some(base), None) = (self.main, self.root())
            && has_policy(self.repo, base)?
        {
            return Ok(Span::Range { base, tip });
        }
        let base = update.old.or_else(|| self.repo.merge_base(self.main?, tip));
        Ok(match base {
            Some(base) if has_records(&self.repo.tree_of(Some(base))?)? => {
                Span::Range { base, tip }
            }
            None if self.main.is_none() => Span::Whole(tip),
            Some(base) if self.root().is_none() => Span::Range { base, tip },
            _ => Span::Arrival(tip),
        })
    }

    /// A branch that holds all of the default branch may be judged as a change to that. So it can be
    /// rebased, and can drop what only a removed key signed. It cannot be rewritten in place.
    fn span_from_default_branch(&self, update: &Update) -> Option<Span> {
        let (base, old, tip) = (self.main?, update.old?, update.new);
        let is_moved_on = self.repo.is_ancestor(old, tip) || !self.repo.is_ancestor(base, old);
        let may = !update.is_default && self.repo.is_ancestor(base, tip) && is_moved_on;
        may.then_some(Span::Range { base, tip })
    }

    /// Judges a span, and takes out what need not stop a push to a branch that is not guarded. The
    /// default branch has a say in that, or an old commit could bring back a policy that guarded less.
    fn judge_as(&self, update: &Update, span: Span) -> Result<Judged> {
        let mut report = self.examiner.commits(self.repo, span)?;
        let mut unsigned = BTreeSet::new();
        if let (Some(own), false) = (&report.verdict.trust, report.passes()) {
            let main = self.examiner.default_branch.as_ref();
            let main = main.map(|records| ledger_of(records.all(), &self.examiner.verifier));
            let main = main.map(|ledger| Trust::new(ledger, own.root()));
            let policies = Vec::from_iter(main.iter().chain([own]).filter_map(present_policy));
            unsigned = relax_on(&update.names, &policies, &mut report.findings);
        }
        Ok(Judged { report, unsigned })
    }
}

/// The root of a receiver with no pin. The first branch with a policy decides, and the default
/// branch is asked first. Its root is judged, since the gate of format 2 let any such file in.
fn root_of_branches(
    repo: &Repo,
    examiner: &Examiner,
    main: Option<CommitId>,
    branches: &[Branch],
) -> Result<Option<StatementId>> {
    let others = branches.iter().map(|branch| branch.tip);
    for tip in main.into_iter().chain(others) {
        if has_policy(repo, tip)? {
            return Ok(examiner.commits(repo, Span::Whole(tip))?.root());
        }
    }
    Ok(None)
}

/// Of any format.
fn has_policy(repo: &Repo, commit: CommitId) -> Result<bool> {
    let files = repo.tree_of(Some(commit))?;
    Ok(migration::is_older(&files)? || has_records(&files)?)
}
