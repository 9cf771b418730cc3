//! Telling an agent that could not work from one that worked and failed.

use std::sync::LazyLock;

use regex::Regex;
use system::process::{Ending, Finished};

/// EX_TEMPFAIL, by which a command says so itself, and the shell's codes for one that never started.
const CODES: [i32; 3] = [75, 126, 127];
/// Other people's agents share no exit code for this, so their last words are all that there is.
const WORDS: &str = r"(?i)\b(api error|rate.?limit|usage limit|too many requests|overloaded|(insufficient_)?quota|credit balance|(status|http|code|error)\W+(401|429|50[0234]|529)\b|unauthori[sz]ed|not logged in|(please|must) (run /|re-?)?log.?in|authentication.(error|failed|required)|failed to authenticate|(invalid|missing|incorrect) api.?key|(token|session) (has )?expired|service unavailable|connection (error|refused|reset)|ECONNRE|ENOTFOUND)";
const LAST_LINES: usize = 3;

static PATTERN: LazyLock<Regex> =
    LazyLock::new(|| model::pattern::builder(WORDS).build().expect("a constant"));

/// Why a command that failed could not work at all, if it could not.
pub fn of_command(finished: &Finished) -> Option<String> {
    let tail = model::redact(&finished.tail(LAST_LINES));
    let mut lines = tail.lines().rev();
    let said = match finished.ending {
        Ending::Exited(0) => lines.find(|line| line.starts_with("API Error"))?,
        Ending::Exited(code) if CODES.contains(&code) => lines.next().unwrap_or(""),
        Ending::Exited(_) => lines.find(|line| PATTERN.is_match(line))?,
        Ending::WantedTerminal => "",
        _ => return None,
    };
    let why = format!("it {}: {}", finished.ending, base::text::excerpt(said, 200));
    Some(why.trim_end_matches([':', ' ']).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_known_by_its_code_or_its_last_words() {
        let is_outage = |code, stderr: &str| {
            let (ending, stdout, stderr) = (Ending::Exited(code), String::new(), stderr.to_owned());
            of_command(&Finished {
                ending,
                stdout,
                stderr,
            })
            .is_some()
        };
        for said in [
            "API Error: 529 Overloaded",
            "ERROR: You've hit your usage limit. Try again later.",
            "stream error: exceeded retry limit, last status: 429",
            "Not logged in · Please run /login",
            "Error: connect ECONNREFUSED 127.0.0.1:443",
        ] {
            assert!(is_outage(1, said), "{said}");
        }
        assert!(is_outage(127, "") && is_outage(75, ""));
        assert!(!is_outage(1, "") && !is_outage(1, "panic at line 429"));
        for said in [
            "FAILED test_authentication.py",
            "FAILED test_rate_limit.py",
            "I broke authentication",
        ] {
            assert!(!is_outage(1, said), "{said}");
        }
        assert!(!is_outage(0, "I added the rate limit"));
        assert!(!is_outage(
            1,
            "Adding the rate limit\n1\n2\n3\nSegmentation fault"
        ));
    }
}
