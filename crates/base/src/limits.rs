//! Every size and time limit. `docs/reference.md` lists them for users.

use std::time::Duration;

use crate::error::{Error, Result};

const MIB: usize = 1 << 20;

/// A hook payload on standard input.
pub const PAYLOAD_BYTES: usize = 32 * MIB;
/// Any file that is read whole: a file of a skill, a scanned file, a patch.
pub const FILE_BYTES: usize = 64 * MIB;
/// A proposal.
pub const PROPOSAL_BYTES: usize = 4 * MIB;
/// A lesson, a settings file or a file of the policy.
pub const SMALL_FILE_BYTES: usize = MIB;
/// A runbook, a file of evals, or a JSON file in `.bober`.
pub const DOCUMENT_BYTES: usize = 4 * MIB;
/// A text that is compared, shown and scanned line by line. A longer one is signed like a binary file.
pub const SHOWN_BYTES: usize = 4 * MIB;
pub const SHOWN_LINES: usize = 200_000;
/// Files and folders in one commit.
pub const TREE_PATHS: usize = 5_000_000;
/// The paths and folder listings of one commit, together.
pub const TREE_BYTES: usize = 512 * MIB;
/// Files and folders in one plugin, or behind one link out of the repository.
pub const INSTALLED_FILES: usize = 20_000;
/// Units in one statement.
pub const UNITS: usize = 20_000;
/// Policies that one statement is signed under. There are several only where it mends a dispute.
pub const RIVAL_POLICIES: usize = 8;
/// What one fetch of a source may take on the disk, and all of its files once they are unpacked.
pub const SOURCE_BYTES: usize = 512 * MIB;
/// Files in a source's newest commit.
pub const SOURCE_FILES: usize = 200_000;
/// The records in a source's ledger.
pub const SOURCE_RECORDS: usize = 20_000;
/// Those records together.
pub const SOURCE_LEDGER_BYTES: usize = 64 * MIB;
/// The files of one skill or plugin from a source, together.
pub const FOLLOWED_BYTES: usize = 32 * MIB;
/// A source's address.
pub const URL_BYTES: usize = 2 << 10;
/// A record, which may hold a copy of its proposal.
pub const RECORD_BYTES: usize = 8 * MIB;
/// One detached signature.
pub const SIGNATURE_BYTES: usize = 16 << 10;
/// Signatures in one record.
pub const SIGNATURES: usize = 32;
/// Claims that are checked in one rationale.
pub const CLAIMS: usize = 200;
/// All the files that they name, together.
pub const CLAIMED_BYTES: usize = 16 * MIB;
/// Tasks and trigger queries in one file of evals.
pub const EVAL_CASES: usize = 1_000;
/// A shell command.
pub const COMMAND_BYTES: usize = MIB;
/// A runbook's command whose placeholders can take any value.
pub const TEMPLATE_BYTES: usize = 16 << 10;
/// Shell constructs inside one another.
pub const SHELL_DEPTH: usize = 100;
/// YAML collections inside one another.
pub const YAML_DEPTH: usize = 32;
/// YAML aliases in one document.
pub const YAML_ALIASES: usize = 100;
/// The audit log, before a new file is started.
pub const LOG_BYTES: u64 = 4 << 20;
/// Full audit logs that are kept.
pub const EARLIER_LOGS: usize = 4;
/// Hidden characters and look-alikes that a scanned file may already hold, and still be written.
pub const OLD_BLEMISHES: usize = 20_000;
/// Findings printed as text. JSON and SARIF hold them all.
pub const PRINTED_FINDINGS: usize = 100;

/// For a hook's payload to arrive.
pub const STDIN_DEADLINE: Duration = Duration::from_secs(3);
/// For parsing one shell command.
pub const SHELL_DEADLINE: Duration = Duration::from_secs(2);
/// For the whole answer on a shell command, with every file that it names.
pub const COMMAND_DEADLINE: Duration = Duration::from_secs(4);
/// For any one wait in a runbook.
pub const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// For one fetch of a source, which may include typing a password.
pub const FETCH_DEADLINE: Duration = Duration::from_secs(600);
/// For gpg to list or export keys.
pub const KEYRING_DEADLINE: Duration = Duration::from_secs(8);
/// For a program to sign, which may include typing a passphrase or touching a hardware key.
pub const SIGN_DEADLINE: Duration = Duration::from_secs(120);
/// For the sentinel's whole answer. The registered timeout is longer, since the client lets a late call through.
pub const SENTINEL_DEADLINE: Duration = Duration::from_secs(25);

/// A byte limit as a message states it.
pub fn describe(bytes: usize) -> String {
    if bytes >= MIB {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{} KiB", bytes >> 10)
    }
}

/// Refuses bytes before they are parsed, which takes many times their size in memory.
pub fn require(bytes: &[u8], limit: usize) -> Result<()> {
    if bytes.len() > limit {
        let message = format!("it is over the limit of {}", describe(limit));
        return Err(
            Error::input(message).help("shorten it, or move its data into files of their own")
        );
    }
    Ok(())
}
