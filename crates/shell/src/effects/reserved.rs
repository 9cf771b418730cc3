//! The commands that are reserved for a person: signing, sending their conversations to a model,
//! answering a checkpoint, and removing hooks.

use base::text::is_among;
use format::SSH_NAMESPACE;

use super::effect::Effect;
use crate::script::Call;
use crate::word::Word;

const OWNERS_COMMANDS: &str = "review sign revoke add drop learn migrate draft init uninstall";

/// The options of gpg that take a value.
pub const GPG_VALUED: &str = "-o --output -u --local-user -r";

pub fn effect(call: &Call) -> Option<Effect> {
    match call.program() {
        "skill-patch" => own_command(call),
        "ssh-keygen" if signs_with_ssh(call) => Some(Effect::OwnersCommand("sign".to_owned())),
        "gpg" | "gpg2" | "sq" if signs_with_gpg(call) => Some(Effect::Sign),
        _ if answers_checkpoint(call) => Some(Effect::AnswerCheckpoint),
        _ if removes_hooks(call) => Some(Effect::SkipHooks {
            folder: call.folder.clone(),
        }),
        _ => None,
    }
}

fn own_command(call: &Call) -> Option<Effect> {
    let arguments = call.parse(
        "--reason --confirm --key --signer --rationale --accept --expect --correction --episode",
    );
    match arguments.operand(0) {
        _ if arguments.has("-h --help") => None,
        "retire" => Some(Effect::Retire {
            proposal: arguments.operands.get(1)?.clone(),
            folder: call.folder.clone(),
        }),
        // Without `--json`, and given a terminal, it offers each proposal for signing.
        "review" if arguments.has("--json") => None,
        // The person's other conversations are not an agent's to send. To list them is to send them to its own model.
        "learn" if arguments.has("--here --correction --lessons") => None,
        name if is_among(name, OWNERS_COMMANDS) => Some(Effect::OwnersCommand(name.to_owned())),
        _ => None,
    }
}

/// Signing a commit or a file takes another namespace, and is none of our business.
fn signs_with_ssh(call: &Call) -> bool {
    let arguments = call.parse("-Y -n -f -O -I -s -r -w");
    let mut operations = arguments.values("-Y");
    let mut namespaces = arguments.values("-n");
    operations.any(|word| word.text.starts_with("sign") || word.has_unknown())
        && namespaces.any(|word| word.text == SSH_NAMESPACE || word.has_unknown())
}

fn signs_with_gpg(call: &Call) -> bool {
    // Gpg takes any unambiguous start of an option's name.
    const STARTS: [&str; 3] = ["--detach", "--clear", "--sign"];
    let arguments = call.parse(GPG_VALUED);
    let mut names = arguments.names();
    names.any(|name| STARTS.iter().any(|start| name.starts_with(start)))
        || arguments.has("-b -s")
        || arguments.operand(0) == "sign"
}

fn answers_checkpoint(call: &Call) -> bool {
    // `npx` takes a version after the name.
    match call.program().split('@').next() {
        Some("skill-runbook" | "skill-pipeline" | "agent-bober" | "bober") => {
            let arguments = call.parse("--feedback --command --edit");
            matches!(arguments.operand(0), "approve" | "reject") && !arguments.has("-h --help")
        }
        // These give a program a terminal to type into.
        Some("script" | "expect" | "unbuffer" | "socat" | "tmux" | "screen") => {
            call.arguments().iter().any(names_an_asker)
        }
        _ => false,
    }
}

fn names_an_asker(word: &Word) -> bool {
    word.text.contains("skill-runbook") || word.text.contains("skill-pipeline")
}

fn removes_hooks(call: &Call) -> bool {
    let program = call.program().to_lowercase();
    matches!(&*program, "pre-commit" | "lefthook" | "husky") && call.has_word("uninstall")
}
