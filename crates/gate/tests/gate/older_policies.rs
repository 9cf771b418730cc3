//! Following a policy of format 1 or 2 through its signed proposals.

use format::diff::Diff;
use format::older::{Filed, State, name_of};
use format::{Content, Digest, Keyring, Policy, ProposalName, Unit};
use skill_patch_gate::migration::{Fault, Past, Start, signed_at};
use skill_patch_gate::{KeyMaterial, Question, Sound, Verifier};

use crate::world::{Letters, NEVER, content, day, policy, policy_with, signature};

/// An older state holds its signatures as text, so there they are written in hex.
pub struct InHex;

impl Verifier for InHex {
    fn keys(&self, keyring: &Keyring) -> Vec<KeyMaterial> {
        Letters.keys(keyring)
    }

    fn check(&self, questions: &[Question]) -> Vec<Vec<Sound>> {
        let answers = questions.iter().flat_map(|question| {
            let digits = str::from_utf8(question.signature).unwrap_or_default();
            let pairs = (0..digits.len() / 2)
                .map(|at| u8::from_str_radix(digits.get(2 * at..2 * at + 2)?, 16).ok());
            let decoded: Option<Vec<u8>> = pairs.collect();
            let decoded = decoded.filter(|bytes| !bytes.is_empty());
            let signature = decoded.as_deref().unwrap_or(question.signature);
            Letters.check(&[Question {
                signature,
                ..*question
            }])
        });
        answers.collect()
    }
}

/// A promoted proposal of an older format, as its two files.
#[derive(Clone)]
pub struct Older {
    name: ProposalName,
    text: String,
    signatures: Vec<String>,
}

impl Older {
    pub fn new(number: u32, header: &str, language: &str, body: &str) -> Self {
        let name = ProposalName::of_file(&format!("SP-{number:03}-old.md")).unwrap();
        let (id, stem, sha) = (name.id(), name.stem(), Digest::of(body));
        let text = format!(
            "---\nid: {id}\nfile_name: {stem}.md\nsha256_of_diff: \"{sha}\"\n{header}---\n```{language}\n{body}```\n"
        );
        Self {
            name,
            text,
            signatures: Vec::new(),
        }
    }

    /// A diff of format 1 that states no digests.
    fn by_hand(number: u32, old: &Policy, new: &Policy) -> Self {
        Self::new(
            number,
            "",
            "diff",
            &Diff::between(old.files(), new.files()).unwrap().to_string(),
        )
    }

    /// An adoption of format 2.
    pub fn adopting(number: u32, unit: &Unit, new: &Content, follows: Digest, more: &str) -> Self {
        let lines = new
            .files
            .iter()
            .map(|(path, file)| format!("100644 {} {path}\n", file.digest));
        let header = format!(
            "format_version: 2\nproposal_type: adopt\n{more}\nunits:\n  - target: {unit}\n    follows: [\"{follows}\"]\n    digest_after: \"{}\"\n",
            new.digest()
        );
        Self::new(number, &header, "manifest", &String::from_iter(lines))
    }

    pub fn by(mut self, keys: &str, date: i64) -> Self {
        for key in keys.chars() {
            let bytes = signature(key, date, self.text.as_bytes()).sig;
            self.signatures
                .push(bytes.iter().map(|byte| format!("{byte:02x}")).collect());
        }
        self
    }

    fn state(&self) -> String {
        format!(
            "{{\"status\": \"promoted\", \"signatures\": {:?}}}",
            self.signatures
        )
    }

    pub fn filed(&self) -> Filed {
        Filed::read(
            self.name.clone(),
            self.text.clone().into(),
            self.state().as_bytes(),
        )
        .unwrap()
    }

    pub fn files(&self) -> Content {
        content(&[
            (&self.name.text_path(), &self.text),
            (&State::path(&self.name), &self.state()),
        ])
    }
}

/// A history that began with `first`, and held the files of `others` too.
pub fn past(first: &Policy, proposals: &[&Older], others: &[&Policy]) -> Past {
    let files = others
        .iter()
        .flat_map(|policy| policy.files().files.values());
    Past {
        starts: vec![Start {
            policy: first.files().clone(),
            repository: "ours".to_owned(),
            spent: [].into(),
        }],
        promoted: proposals.iter().map(|older| older.filed()).collect(),
        retired: [].into(),
        policy_files: files.map(|file| (file.digest, file.clone())).collect(),
    }
}

fn last(past: &Past) -> Result<Policy, Fault> {
    past.last_policy(&past.starts[0], &InHex)
}

fn fork(older: &Older) -> Result<Policy, Fault> {
    Err(Fault::Fork(older.name.clone()))
}

fn adoption(number: u32, new: &Policy, follows: Digest) -> Older {
    Older::adopting(
        number,
        &Unit::Policy,
        new.files(),
        follows,
        "repository: ours",
    )
}

fn name(policy: &Policy) -> Digest {
    name_of(&Unit::Policy, policy.files())
}

#[test]
fn each_step_needs_the_signers_before_it() {
    let [first, second, third] = [policy("AB", 2), policy("AC", 1), policy("D", 1)];
    let after = |one: &str, two: &str| {
        let one = Older::by_hand(1, &first, &second).by(one, 1);
        let two = adoption(2, &third, one.filed().name()).by(two, 2);
        last(&past(&first, &[&one, &two], &[&third])).unwrap()
    };
    assert_eq!(after("AB", "C"), third);
    assert_eq!(after("AB", "D"), second);
    assert_eq!(after("AB", "B"), second);
    assert_eq!(after("AA", "C"), first);
    assert_eq!(after("AC", "D"), first);
}

#[test]
fn a_signed_change_that_is_out_of_order_or_a_rival_is_never_passed_over() {
    let [first, second, third] = [policy("AB", 1), policy("BC", 1), policy("C", 1)];
    let one = adoption(1, &second, name(&first)).by("A", 1);
    let two = adoption(2, &third, one.filed().name()).by("C", 2);
    let rival = adoption(3, &third, name(&first)).by("A", 3);
    let after = |proposals: &[&Older]| last(&past(&first, proposals, &[&second, &third]));
    assert_eq!(after(&[&one, &two]), Ok(third.clone()));
    assert_eq!(after(&[&two, &one]), fork(&two));
    assert_eq!(after(&[&one, &rival]), fork(&rival));
    assert_eq!(after(&[&rival, &one]), fork(&one));
}

#[test]
fn a_change_of_format_1_must_not_be_older_than_the_one_before_it() {
    let [first, second, third] = [policy("A", 1), policy("AB", 1), policy("AC", 1)];
    let one = Older::by_hand(1, &first, &second).by("A", 5);
    for date in [4, 5, 6] {
        let two = Older::by_hand(2, &second, &third).by("A", date);
        let expected = if date < 5 {
            fork(&two)
        } else {
            Ok(third.clone())
        };
        assert_eq!(last(&past(&first, &[&one, &two], &[])), expected);
    }
}

#[test]
fn a_change_that_was_retired_is_for_another_repository_or_lacks_its_files_does_not_land() {
    let [first, second] = [policy("A", 1), policy("AB", 1)];
    let own = adoption(1, &second, name(&first)).by("A", 1);
    let mut history = past(&first, &[&own], &[&second]);
    assert_eq!(last(&history), Ok(second.clone()));
    history.retired.insert(own.filed().name());
    assert_eq!(last(&history), fork(&own));
    assert_eq!(last(&past(&first, &[&own], &[])), fork(&own));

    let foreign = Older::adopting(
        1,
        &Unit::Policy,
        second.files(),
        name(&first),
        "repository: theirs",
    )
    .by("A", 1);
    assert_eq!(last(&past(&first, &[&foreign], &[&second])), fork(&foreign));
}

#[test]
fn a_start_stands_in_for_what_it_holds_as_promoted_and_other_units_play_no_part() {
    let [first, second] = [policy("A", 1), policy("AB", 1)];
    let spent = adoption(1, &first, Digest::ABSENT).by("A", 1);
    let notes = content(&[("notes.md", "A note\n")]);
    let other = Older::adopting(
        2,
        &Unit::from_target("notes.md"),
        &notes,
        Digest::ABSENT,
        "",
    )
    .by("A", 1);
    let next = adoption(3, &second, spent.filed().name()).by("A", 2);
    let mut history = past(&first, &[&spent, &other, &next], &[&first, &second]);
    history.starts[0].spent.insert(spent.filed().name());
    assert_eq!(last(&history), Ok(second));
}

#[test]
fn a_proposal_is_signed_when_the_last_signer_that_it_needs_first_signed() {
    let two = policy("ABC", 2);
    let older = Older::by_hand(1, &two, &policy("A", 1))
        .by("C", 9)
        .by("B", 5)
        .by("B", 3)
        .by("B", 7)
        .by("A", 1);
    assert_eq!(signed_at(&older.filed(), &two, None, &InHex), Some(day(3)));
    for (settings, is_signed) in [
        ("min_format = 1", true),
        ("min_format = 2", false),
        ("threshold = 0", false),
    ] {
        let policy = policy_with(&[('A', NEVER)], settings);
        assert_eq!(
            signed_at(&older.filed(), &policy, None, &InHex).is_some(),
            is_signed
        );
    }
}

#[test]
fn an_expired_key_signs_only_its_renewal_and_a_new_subkey_nothing() {
    let first = policy_with(&[('A', 10)], "");
    let after = |keys: &[(char, i64)], by: &str, date| {
        let new = policy_with(keys, "soak_days = 1\n");
        last(&past(
            &first,
            &[&Older::by_hand(1, &first, &new).by(by, date)],
            &[],
        )) == Ok(new)
    };
    assert!(after(&[('A', 10)], "A", 9));
    assert!(!after(&[('A', 10)], "A", 11));
    assert!(after(&[('A', 20)], "A", 11));
    assert!(!after(&[('A', 20), ('a', NEVER)], "a", 9));
}

#[test]
fn a_removal_that_states_no_digests_follows_no_change_by_the_signer_whom_it_removes() {
    let [first, second] = [policy("AB", 1), policy("ABC", 1)];
    for (by, third, lands) in [("A", "AC", true), ("B", "AC", false), ("B", "ABCD", true)] {
        let third = policy(third, 1);
        let one = Older::by_hand(1, &first, &second).by(by, 1);
        let two = Older::by_hand(2, &second, &third).by("A", 2);
        let expected = if lands { Ok(third) } else { fork(&two) };
        assert_eq!(last(&past(&first, &[&one, &two], &[])), expected);
    }
}
