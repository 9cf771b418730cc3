//! The programs that only read, and the arguments under which they do.

use std::sync::LazyLock;

use base::text::is_among;
use regex::bytes::{Regex, RegexBuilder};

use super::web;
use crate::arguments::Arguments;
use crate::script::Call;
use crate::word::{UNKNOWN, Word};

/// To write to these changes nothing.
pub const SINKS: &str = "/dev/null /dev/stdout /dev/stderr";

/// No argument makes these write.
const ALWAYS: &str = ": basename cat cd cksum cmp column comm cut df diff dig dirname du echo egrep exit expr false \
    fgrep fold free getent grep head hexdump host htop id iostat jq ls lsof md5sum netstat nl nproc nslookup od paste \
    pg_isready pgrep pidof ping printenv ps pwd readlink realpath rev seq sha1sum sha256sum shasum sleep stat strings \
    tac tail top tr traceroute true type uname uptime vmstat wc which whoami zcat";

const JOURNALCTL_WRITING: &str = "--vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync \
    --relinquish-var --smart-relinquish-var --setup-keys --update-catalog --cursor-file";
const YQ_WRITING: &str = "-i --inplace --in-place -s --split-exp --split-exp-file";

/// A program with subcommands.
struct Tool {
    /// With spaces between, where several programs are alike.
    name: &'static str,
    /// The options that may come before the subcommand: those that take a value, and those that do not.
    leading: (&'static str, &'static str),
    /// The subcommands that only read, with commas between.
    reads: &'static str,
    /// The options with which even those may write or run something.
    unless: &'static str,
}

const TOOLS: &[Tool] = &[
    Tool {
        name: "docker",
        leading: ("-H -c --host --context", ""),
        reads: "ps,logs,inspect,images,version,info,top,port,stats,container ls,container inspect,container logs,\
                image ls,image inspect,network ls,volume ls,compose ps,compose logs",
        unless: "",
    },
    Tool {
        name: "git",
        leading: ("-C", "-P --no-pager"),
        reads: "log,diff,show,blame,status,rev-parse,rev-list,describe,ls-files,ls-tree,cat-file,merge-base,shortlog,\
                show-ref,for-each-ref,grep,stash list,worktree list",
        unless: "--output --ext-diff -O --open-files-in-pager",
    },
    Tool {
        name: "helm",
        leading: ("-n --namespace --kube-context", ""),
        reads: "list,ls,status,history,get,version",
        unless: "",
    },
    Tool {
        name: "kubectl oc",
        leading: ("-n --namespace --context --cluster --request-timeout", ""),
        reads: "get,describe,logs,top,version,explain,events,wait,api-resources,config view,config current-context,\
                config get-contexts,rollout status,rollout history,auth can-i,adm top,projects,status,whoami",
        unless: "--config --kubeconfig --profile --profile-output --log-file --log-dir",
    },
    Tool {
        name: "systemctl",
        leading: ("", "-q --quiet --user --no-pager"),
        reads: "status,is-active,is-enabled,is-failed,show,cat,list-units,list-timers",
        unless: "",
    },
    Tool {
        name: "terraform",
        leading: ("", ""),
        reads: "show,output,version,state list,state show",
        unless: "",
    },
];

const CURL_VALUED: &str = "-m --max-time --connect-timeout --retry --retry-delay --retry-max-time -H --header -A \
    --user-agent -u --user -w --write-out -o --output -X --request --resolve --cacert --noproxy --unix-socket";
const CURL_FLAGS: &str = "-s --silent -S --show-error -f --fail --fail-with-body -L --location -I --head -i --include \
    -k --insecure -v --verbose -4 -6 -g --compressed --retry-connrefused --retry-all-errors";

/// Whether one call is known to change nothing.
pub fn only_reads(call: &Call) -> bool {
    let words = call.arguments();
    let first = words.first();
    let mut texts = words.iter().map(|word| word.text.as_str());
    match call.program() {
        program if is_among(program, ALWAYS) => true,
        "test" | "[" => !words
            .windows(2)
            .any(|pair| may_run_subscript(&pair[0], &pair[1])),
        // With `-v` it sets a variable.
        "printf" => first
            .is_some_and(|format| !format.text.starts_with(['-', UNKNOWN]) && !format.may_split()),
        _ if words.iter().any(Word::may_split) => false,
        "command" => matches!(call.subcommand(), "-v" | "-V"),
        "env" | "xargs" | "mount" => words.is_empty(),
        // What `-exec` runs is judged as a call of its own.
        "find" => !texts.any(may_make_find_write),
        "kill" => texts.next() == Some("-0") && (words.len() == 2 || texts.all(is_number)),
        "tee" => texts.all(|file| is_among(file, SINKS)),
        program => match TOOLS.iter().find(|tool| is_among(program, tool.name)) {
            Some(tool) => subcommand_reads(tool, words) && raw_request_reads(words),
            None => options_read(program, words) == Some(true),
        },
    }
}

/// `None` for a program that we do not know, or arguments that are unclear.
fn options_read(program: &str, words: &[Word]) -> Option<bool> {
    Some(match program {
        "ag" => !may_have(&parse(words, "")?, "--pager"),
        "awk" | "gawk" | "mawk" => awk_reads(&parse(words, "-F -v")?),
        "base64" => !may_have(&parse(words, "")?, "-o --output"),
        "curl" => curl_reads(&parse(words, CURL_VALUED)?),
        "date" => date_reads(&parse(words, "-d --date -r")?),
        "file" => !may_have(&parse(words, "")?, "-C --compile"),
        "hostname" => has_nothing_but(&parse(words, "")?, "-f -s -i -I"),
        "journalctl" => {
            let valued = "-u -n -p -S -U --unit --since --until";
            !may_have(&parse(words, valued)?, JOURNALCTL_WRITING)
        }
        "less" => less_reads(&parse(words, "")?),
        "nc" => nc_reads(&parse(words, "-w")?),
        "rg" => !may_have(&parse(words, "-e -g -t")?, "--pre --hostname-bin"),
        "sed" => sed_reads(&parse(words, "-e")?),
        "set" => set_reads(&parse(words, "-o")?),
        "sort" => !may_have(&parse(words, "-k -t")?, "-o --output --compress-program"),
        "ss" => !may_have(&parse(words, "")?, "-K --kill -D --diag"),
        "uniq" => uniq_reads(&parse(words, "-f -s -w")?),
        "yq" => !may_have(&parse(words, "-o -p")?, YQ_WRITING),
        _ => return None,
    })
}

/// After `-v`, bash runs any substitution in the name's subscript.
fn may_run_subscript(option: &Word, name: &Word) -> bool {
    (option.text == "-v" || option.has_unknown()) && name.text.contains(['[', UNKNOWN])
}

fn may_make_find_write(word: &str) -> bool {
    let may_be_any = word.starts_with(UNKNOWN) || (word.starts_with('-') && word.contains(UNKNOWN));
    may_be_any
        || ["-delete", "-fprint", "-fls"]
            .iter()
            .any(|action| word.starts_with(action))
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `None` if a word that the text does not tell could be an option.
fn parse(words: &[Word], valued: &str) -> Option<Arguments> {
    let arguments = Arguments::parse(words, valued);
    let before_dashes = arguments.before_dashes.unwrap_or(usize::MAX);
    let mut open = arguments.operands.iter().take(before_dashes);
    let is_unclear = open.any(|word| word.text.starts_with(UNKNOWN))
        || arguments.names().any(|name| name.contains(UNKNOWN));
    (!is_unclear).then_some(arguments)
}

fn has_nothing_but(arguments: &Arguments, names: &str) -> bool {
    arguments.operands.is_empty() && arguments.has_only(names)
}

/// Most programs take any unambiguous start of a long option.
fn may_have(arguments: &Arguments, names: &str) -> bool {
    let mut given = arguments.names();
    given.any(|start| names.split_whitespace().any(|name| name.starts_with(start)))
}

fn subcommand_reads(tool: &Tool, words: &[Word]) -> bool {
    let (valued, flags) = tool.leading;
    let leading = Arguments::parse_leading(words, valued);
    let is_branch_query = tool.name == "git"
        && leading.operands.len() == 2
        && is_given(&leading, "branch --show-current");
    let is_reading = is_branch_query || tool.reads.split(',').any(|name| is_given(&leading, name));
    let has_harmless_options = tool.unless.is_empty()
        || parse(words, &format!("{valued} -l --selector"))
            .is_some_and(|all| !may_have(&all, tool.unless));
    // An unknown option could take the word that looks like the subcommand as its value.
    leading.has_only(&format!("{valued} {flags}")) && is_reading && has_harmless_options
}

fn is_given(arguments: &Arguments, subcommand: &str) -> bool {
    let mut words = subcommand.split(' ').enumerate();
    words.all(|(at, word)| arguments.operand(at) == word)
}

/// `kubectl get --raw PATH` sends a GET to any service of the cluster.
fn raw_request_reads(words: &[Word]) -> bool {
    let arguments = Arguments::parse(words, "--raw");
    let mut paths = arguments
        .values("--raw")
        .filter(|_| arguments.operands.iter().any(|word| word.text == "get"));
    paths.all(|path| !path.has_unknown() && web::address_reads(&path.text))
}

fn curl_reads(arguments: &Arguments) -> bool {
    let mut options = arguments.options.iter();
    arguments.has_only(&format!("{CURL_VALUED} {CURL_FLAGS}"))
        && options.all(|(name, value)| {
            value
                .iter()
                .all(|value| curl_option_reads(name, &value.text))
        })
        && arguments
            .operands
            .iter()
            .all(|url| is_web(&url.text) && web::address_reads(&url.text))
}

fn curl_option_reads(name: &str, value: &str) -> bool {
    match name {
        "-X" | "--request" => matches!(value, "GET" | "HEAD"),
        "-o" | "--output" => value == "-" || is_among(value, SINKS),
        "-w" | "--write-out" => !value.contains("%output") && !value.contains(['@', UNKNOWN]),
        "-H" | "--header" => web::header_reads(value),
        _ => true,
    }
}

/// Other schemes can send any bytes to a port.
fn is_web(url: &str) -> bool {
    matches!(url.split_once("://"), None | Some(("http" | "https", _)))
}

/// An operand that is no format sets the clock.
fn date_reads(arguments: &Arguments) -> bool {
    let mut operands = arguments.operands.iter();
    !may_have(arguments, "-s --set") && operands.all(|word| word.text.starts_with('+'))
}

/// An operand that starts with `+` is a command.
fn less_reads(arguments: &Arguments) -> bool {
    let mut operands = arguments.operands.iter();
    arguments.has_only("-N -R -S -F -X") && !operands.any(|word| word.text.starts_with('+'))
}

/// With `-z` it sends nothing.
fn nc_reads(arguments: &Arguments) -> bool {
    arguments.has("-z") && arguments.has_only("-z -v -w -n -4 -6")
}

/// After `set -o keyword`, any later argument may set a variable.
fn set_reads(arguments: &Arguments) -> bool {
    let mut names = arguments.values("-o");
    has_nothing_but(arguments, "-e -u -x -o")
        && !names.any(|name| name.text == "keyword" || name.has_unknown())
}

/// A second file is written.
fn uniq_reads(arguments: &Arguments) -> bool {
    arguments.operands.len() <= 1 && arguments.operands.iter().all(Word::is_itself)
}

fn awk_reads(arguments: &Arguments) -> bool {
    let program = arguments.operand(0);
    arguments.has_only("-F -v")
        && !program.contains("system")
        && !program.replace("||", "").contains(['|', '@', UNKNOWN])
        && !program.split("print").skip(1).any(may_redirect)
}

/// A `>` is a comparison unless it follows `print` in the same action. A string, a pattern or a
/// comment can hide where that action ends.
fn may_redirect(after_print: &str) -> bool {
    match after_print.split_once('}') {
        Some((action, _)) if !action.contains(['"', '/', '#']) => action.contains('>'),
        _ => after_print.contains('>'),
    }
}

fn sed_reads(arguments: &Arguments) -> bool {
    let operand = arguments.operands.first().filter(|_| !arguments.has("-e"));
    let mut scripts = arguments.values("-e").chain(operand);
    arguments.has_only("-n -E -r -e") && scripts.all(|script| sed_script_reads(&script.text))
}

/// Only printing, deleting from the output, quitting, and substituting without the `w` and `e` flags.
fn sed_script_reads(script: &str) -> bool {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let address = format!(r"(\d+|\$|/{})", sed_text_up_to('/'));
        let substitutions = ['/', '#', ',']
            .map(|end| format!("s{end}{0}{0}[gpI0-9]*", sed_text_up_to(end)))
            .join("|");
        let command = format!(r" *({address}(,{address})?!?)? *([pdq=]|{substitutions}) *");
        let pattern = format!("^{command}(;{command})*;?$");
        RegexBuilder::new(&pattern)
            .unicode(false)
            .build()
            .expect("the pattern is a constant")
    });
    !script.contains(UNKNOWN) && PLAIN.is_match(script.as_bytes())
}

/// A bracket can hold the delimiter, so one is allowed only where it closes before the next.
fn sed_text_up_to(end: char) -> String {
    format!(r"([^{end}\\\[\n]|\\.|\[[^{end}\\\n\]]+\])*{end}")
}
