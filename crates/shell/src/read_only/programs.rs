//! The programs that only read, and the arguments under which they do.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::{SINKS, may_split, web};
use crate::word::UNKNOWN;
use crate::{Arguments, Call, Word};

/// No argument makes these write.
const ALWAYS: &str = ": basename cat cd cksum cmp column comm cut df diff dig dirname du echo egrep exit expr false \
    fgrep fold free getent grep head hexdump host htop id iostat jq ls lsof md5sum netstat nl nproc nslookup od paste \
    pg_isready pgrep pidof ping printenv ps pwd readlink realpath rev seq sha1sum sha256sum shasum sleep stat strings \
    tac tail top tr traceroute true type uname uptime vmstat wc which whoami zcat";

/// Each with its options that take a value, and those that write or run something.
const UNLESS: &[(&str, &str, &str)] = &[
    ("ag", "", "--pager"),
    ("base64", "", "-o --output"),
    ("file", "", "-C --compile"),
    (
        "journalctl",
        "-u -n -p -S -U --unit --since --until",
        "--vacuum-size --vacuum-time --vacuum-files --rotate --flush --sync --relinquish-var \
         --smart-relinquish-var --setup-keys --update-catalog --cursor-file",
    ),
    ("rg", "-e -g -t", "--pre --hostname-bin"),
    ("sort", "-k -t", "-o --output --compress-program"),
    ("ss", "", "-K --kill -D --diag"),
    (
        "yq",
        "-o -p",
        "-i --inplace --in-place -s --split-exp --split-exp-file",
    ),
];

struct Tool {
    /// With spaces between, where several programs are alike.
    name: &'static str,
    /// The options that may come before the subcommand: those that take a value, and those that do not.
    leading: (&'static str, &'static str),
    /// The subcommands that only read, with commas between.
    reads: &'static str,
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

pub fn only_reads(call: &Call) -> bool {
    let program = call.program();
    let words = call.arguments();
    if ALWAYS.split(' ').any(|name| name == program) {
        return true;
    }
    if matches!(program, "test" | "[") {
        // After -v, bash runs any substitution in the name's subscript.
        return !words.windows(2).any(|pair| {
            let may_ask = pair[0].text == "-v" || pair[0].text.contains(UNKNOWN);
            may_ask && pair[1].text.contains(['[', UNKNOWN])
        });
    }
    if program == "printf" {
        return words
            .first()
            .is_some_and(|format| !format.text.starts_with(['-', UNKNOWN]) && !may_split(format));
    }
    if words.iter().any(may_split) {
        return false;
    }
    if let Some(tool) = TOOLS
        .iter()
        .find(|tool| tool.name.split(' ').any(|name| name == program))
    {
        return subcommand_reads(tool, words) && raw_request_reads(words);
    }
    let holds = |valued, test: &dyn Fn(&Arguments) -> bool| {
        parse(words, valued).is_some_and(|it| test(&it))
    };
    if let Some((_, valued, writing)) = UNLESS.iter().find(|(name, ..)| *name == program) {
        return holds(valued, &|it| !may_have(it, writing));
    }
    let all =
        |words: &[Word], test: &dyn Fn(&str) -> bool| words.iter().all(|word| test(&word.text));
    match program {
        "awk" | "gawk" | "mawk" => holds("-F -v", &|it| {
            it.has_only("-F -v") && awk_reads(it.operand(0))
        }),
        "command" => words
            .first()
            .is_some_and(|word| matches!(&*word.text, "-v" | "-V")),
        "curl" => holds(CURL_VALUED, &curl_reads),
        "date" => holds("-d --date -r", &|it| {
            !may_have(it, "-s --set") && all(&it.operands, &|operand| operand.starts_with('+'))
        }),
        "env" | "xargs" | "mount" => words.is_empty(),
        // What `-exec` runs is judged as a call of its own.
        "find" => all(words, &|word| {
            let may_be_any =
                word.starts_with(UNKNOWN) || (word.starts_with('-') && word.contains(UNKNOWN));
            !may_be_any
                && !["-delete", "-fprint", "-fls"]
                    .iter()
                    .any(|action| word.starts_with(action))
        }),
        "hostname" => holds("", &|it| {
            it.operands.is_empty() && it.has_only("-f -s -i -I")
        }),
        "kill" => match words {
            [signal, pids @ ..] => {
                signal.text == "-0" && (pids.len() == 1 || all(pids, &|it| is_number(it)))
            }
            [] => false,
        },
        "less" => holds("", &|it| {
            it.has_only("-N -R -S -F -X") && all(&it.operands, &|it| !it.starts_with('+'))
        }),
        "nc" => holds("-w", &|it| it.has("-z") && it.has_only("-z -v -w -n -4 -6")),
        "sed" => holds("-e", &|it| {
            let mut scripts: Vec<_> = it.values("-e").collect();
            if !it.has("-e") {
                scripts.extend(it.operands.first());
            }
            it.has_only("-n -E -r -e") && scripts.iter().all(|script| sed_reads(&script.text))
        }),
        "set" => {
            holds("-o", &|it| {
                it.operands.is_empty() && it.has_only("-e -u -x -o")
            }) && !words
                .iter()
                .any(|word| word.text == "keyword" || word.text.contains(UNKNOWN))
        }
        "tee" => all(words, &|word| SINKS.contains(&word)),
        "uniq" => holds("-f -s -w", &|it| {
            it.operands.len() <= 1 && it.operands.iter().all(is_one_file)
        }),
        _ => false,
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_one_file(word: &Word) -> bool {
    word.stands_for == crate::StandsFor::Itself
}

/// `None` if a word that the text does not tell could be an option.
fn parse(words: &[Word], valued: &str) -> Option<Arguments> {
    let arguments = Arguments::parse(words, valued);
    let mut open = arguments
        .operands
        .iter()
        .take(arguments.before_dashes.unwrap_or(usize::MAX));
    let is_unclear = open.any(|word| word.text.starts_with(UNKNOWN))
        || arguments
            .options
            .iter()
            .any(|(name, _)| name.contains(UNKNOWN));
    (!is_unclear).then_some(arguments)
}

/// Most programs take any unambiguous start of a long option.
fn may_have(arguments: &Arguments, names: &str) -> bool {
    arguments.options.iter().any(|(given, _)| {
        names
            .split_whitespace()
            .any(|name| name.starts_with(given.as_str()))
    })
}

fn subcommand_reads(tool: &Tool, words: &[Word]) -> bool {
    let (valued, flags) = tool.leading;
    // An unknown option could take the word that looks like the subcommand as its value.
    let leading = Arguments::parse_leading(words, valued);
    let is_given = |command: &str| {
        command
            .split(' ')
            .enumerate()
            .all(|(at, word)| leading.operand(at) == word)
    };
    let is_branch_query =
        tool.name == "git" && leading.operands.len() == 2 && is_given("branch --show-current");
    leading.has_only(&format!("{valued} {flags}"))
        && (tool.reads.split(',').any(is_given) || is_branch_query)
        && (tool.unless.is_empty()
            || parse(words, &format!("{valued} -l --selector"))
                .is_some_and(|it| !may_have(&it, tool.unless)))
}

/// `kubectl get --raw PATH` sends a GET to any service of the cluster.
fn raw_request_reads(words: &[Word]) -> bool {
    let arguments = Arguments::parse(words, "--raw");
    let mut paths = arguments
        .values("--raw")
        .filter(|_| arguments.operands.iter().any(|word| word.text == "get"));
    paths.all(|path| !path.text.contains(UNKNOWN) && web::address_reads(&path.text))
}

fn curl_reads(arguments: &Arguments) -> bool {
    let all =
        |names, test: &dyn Fn(&str) -> bool| arguments.values(names).all(|value| test(&value.text));
    // Other schemes can send any bytes to a port.
    let is_web = |url: &Word| {
        url.text
            .split_once("://")
            .is_none_or(|(scheme, _)| matches!(scheme, "http" | "https"))
    };
    arguments.has_only(&format!("{CURL_VALUED} {CURL_FLAGS}"))
        && all("-X --request", &|method| matches!(method, "GET" | "HEAD"))
        && all("-o --output", &|file| file == "-" || SINKS.contains(&file))
        && all("-w --write-out", &|format| {
            !format.contains("%output") && !format.contains(['@', UNKNOWN])
        })
        && all("-H --header", &web::header_reads)
        && arguments
            .operands
            .iter()
            .all(|url| is_web(url) && web::address_reads(&url.text))
}

/// A `>` is a comparison unless it follows `print` in the same action.
fn awk_reads(program: &str) -> bool {
    let mut after_print = program.split("print").skip(1);
    let may_redirect = |rest: &str| {
        let action = rest.split_once('}').map_or(rest, |(action, _)| action);
        if action.contains(['"', '/', '#']) {
            rest.contains('>')
        } else {
            action.contains('>')
        }
    };
    !program.contains("system")
        && !program.replace("||", "").contains(['|', '@', UNKNOWN])
        && !after_print.any(may_redirect)
}

/// Only printing, deleting from the output, quitting, and substituting without the `w` and `e` flags.
fn sed_reads(script: &str) -> bool {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        // A bracket can hold the delimiter, so one is allowed only where it closes before the next.
        let part = |end: char| format!(r"([^{end}\\\[\n]|\\.|\[[^{end}\\\n\]]+\])*{end}");
        let address = format!(r"(\d+|\$|/{})", part('/'));
        let substitutions = ['/', '#', ',']
            .map(|end| format!("s{end}{0}{0}[gpI0-9]*", part(end)))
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
