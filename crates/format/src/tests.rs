//! Statements and records have one spelling and one name, and bad ones are refused.

use base::limits;

use crate::diff::Diff;
use crate::{
    Change, Content, Digest, EnvelopeSignature, File, Mode, Policy, Proposal, ProposalName, Record,
    RepoPathBuf, Statement, StatementId, Time, Unit, Unwritten,
};

fn statement() -> Statement {
    let change = Change {
        digest: Digest::of("new"),
        ..Change::default()
    };
    Statement {
        under: [StatementId(Digest::of("root"))].into(),
        changes: [(Unit::from_target("s"), change)].into(),
        name: ProposalName::of_file("SP-001-s-1970-01-01.md").unwrap(),
        ..Statement::default()
    }
}

/// A proposal of that diff, whose other parts try to pass for frontmatter and for a fence.
pub fn written(diff: &Diff) -> (Proposal, Record) {
    let unwritten = Unwritten {
        statement: statement(),
        target: &Unit::from_target("s"),
        archetype: "a: b\n#",
        source_lessons: &[],
        rationale: "```diff\n---\n~~~",
        origins: &[],
        diff,
    };
    unwritten.write().unwrap()
}

fn one_file(path: &str, mode: Mode) -> Content {
    Content::from_iter([(RepoPathBuf::new(path), File::new(mode, b"".as_slice()))])
}

fn as_on_windows(bytes: &[u8]) -> Vec<u8> {
    let text = std::str::from_utf8(bytes).unwrap();
    format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n")).into_bytes()
}

fn read_back(record: &Record) -> base::error::Result<Record> {
    Record::parse(&record.name().record_path(), &record.to_bytes())
}

#[test]
fn a_statement_has_only_one_spelling() {
    let text = String::from_utf8(statement().to_bytes()).unwrap();
    assert_eq!(Statement::parse(text.as_bytes()).unwrap(), statement());
    let change = serde_json::to_string(&Change::default()).unwrap();
    for other in [
        format!("{text}\n"),
        text.replace(r#""changes":{"#, &format!(r#""changes":{{"s":{change},"#)),
        text.replace(r#""changes":"#, r#""unknown":1,"changes":"#),
        text.replace(r#""s":"#, r#""./s":"#),
        text.replace("statement:3", "statement:4"),
        text.replace("Statement/v1", "Statement/v2"),
    ] {
        assert!(Statement::parse(other.as_bytes()).is_err(), "{other}");
    }
}

#[test]
fn a_statement_that_means_nothing_is_refused() {
    let refusal = |flawed: Statement| Statement::parse(&flawed.to_bytes()).unwrap_err().message;
    for target in ["policy", "../s", "/s", ".git/hooks"] {
        let changes = [(Unit::from_target(target), Change::default())].into();
        assert!(
            refusal(Statement {
                changes,
                ..statement()
            })
            .contains("cannot be a unit")
        );
    }
    let root_without_policy = Statement {
        under: [].into(),
        ..statement()
    };
    assert!(refusal(root_without_policy).contains("neither names a policy"));

    let waiting_policy = Statement {
        policy: Some(Policy::parse(&one_file(Policy::SIGNERS, Mode::Plain)).unwrap()),
        ready: Some(Time::UNIX_EPOCH),
        ..statement()
    };
    assert!(refusal(waiting_policy).contains("makes a policy wait"));

    let bans = [Digest::ABSENT].into();
    assert!(
        refusal(Statement {
            bans,
            ..statement()
        })
        .contains("bans the absence")
    );
}

#[test]
fn a_record_is_read_under_its_own_name_only() {
    let record = Record::of(statement());
    assert_eq!(read_back(&record).unwrap(), record);
    let elsewhere = statement().name.record_path();
    let error = Record::parse(&elsewhere, &record.to_bytes()).unwrap_err();
    assert!(error.message.contains("renamed or copied"));
}

#[test]
fn a_records_mark_and_line_ends_do_not_change_what_is_signed() {
    let record = Record::of(statement());
    let marked = Record {
        is_promoted: true,
        ..record.clone()
    };
    let saved = as_on_windows(&marked.to_bytes());
    let read = Record::parse(&record.name().record_path(), &saved).unwrap();
    assert!(read.is_promoted);
    assert_eq!(read.id, record.id);
    assert_eq!(read.signed_bytes(), record.signed_bytes());
}

#[test]
fn a_record_holds_only_so_many_signatures_of_only_such_a_size() {
    let is_read = |count: usize, size: usize| {
        let signature = EnvelopeSignature {
            keyid: String::new(),
            sig: vec![0; size],
        };
        let signatures = vec![signature; count];
        read_back(&Record {
            signatures,
            ..Record::of(statement())
        })
        .is_ok()
    };
    assert!(is_read(limits::SIGNATURES, limits::SIGNATURE_BYTES));
    assert!(!is_read(limits::SIGNATURES + 1, 1));
    assert!(!is_read(1, limits::SIGNATURE_BYTES + 1));
}

#[test]
fn a_proposal_and_its_statement_name_each_other() {
    let (proposal, record) = written(&Diff::default());
    let is_its_file = |bytes: &[u8]| Proposal::is_of(bytes, record.id, &record.statement);
    assert_eq!(proposal.statement(), Some(record.id));
    assert!(is_its_file(&proposal.bytes));
    assert!(is_its_file(&as_on_windows(&proposal.bytes)));
    assert!(!is_its_file(&[&proposal.bytes[..], b"More.\n"].concat()));
}

#[test]
fn a_units_digest_covers_the_paths_and_modes_inside_it_but_not_its_name() {
    let digest = |unit, path, mode| one_file(path, mode).digest_as(&Unit::from_target(unit));
    let original = digest("a", "a/SKILL.md", Mode::Plain);
    assert_eq!(digest("b/c", "b/c/SKILL.md", Mode::Plain), original);
    assert_ne!(digest("a", "a/OTHER.md", Mode::Plain), original);
    assert_ne!(digest("a", "a/SKILL.md", Mode::Executable), original);
    assert_ne!(digest("a", "a/SKILL.md", Mode::Link), original);
}
