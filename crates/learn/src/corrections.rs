//! Telling a correction from a person's other words, with no model. It goes by common turns of
//! phrase, so it misses some, and the person sees each one before it is used.

use std::sync::LazyLock;

use regex::Regex;

/// A correction says so early. Later words are often pasted.
const OPENING_CHARS: usize = 200;

/// How a correction starts, in English and in a few other languages.
const STARTS: &str = "no[,.!:;]|no$|no (not|i|you|it|that|the|use|we)\\b|(nope|wrong|stop|wait|actually|not|never|always|don'?t|do not|undo|revert|\
    nein|falsch|non|não|errado|incorrecto)\\b|нет|не так|不对|不是|错了|不要|違う|違います|아니";
const ANYWHERE: &str = "(that|this|it)('?s| is| was) (wrong|incorrect|not)|not what i|\
    you (forgot|missed|skipped|ignored|broke|left out|didn'?t|did not|should|were supposed|must)|\
    i (said|told you|asked (for|you)|meant)|why did(n'?t)? you|should(n'?t| not)? have|should(n'?t| not)? be|\
    instead|(doesn'?t|does not|didn'?t|did not) work|(is|are) (missing|wrong)|the wrong|next time|from now on|\
    please (don'?t|do not)|try again";
/// These start like one, and are none.
const CONTENT: &str = "(no,? (problem|worries|thanks|thank you|need|that'?s (all|fine|it))|not bad|don'?t worry|never ?mind)";

static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let patterns = [
        format!("^({STARTS})|\\b({ANYWHERE})\\b"),
        format!("^{CONTENT}"),
    ];
    patterns.map(|pattern| {
        model::pattern::builder(&pattern)
            .build()
            .expect("the patterns are constants")
    })
});

pub fn is_correction(words: &str) -> bool {
    let opening = base::text::cut(words, OPENING_CHARS, "");
    let opening = opening.to_lowercase().replace('’', "'");
    // People start with a mark of emphasis, and `opencode run` puts a message in quotes.
    let opening = opening.trim_matches(['"', '\'', '*', '_', '“', '”', ' ']);
    let [corrects, is_content] = &*PATTERNS;
    corrects.is_match(opening) && !is_content.is_match(opening)
}

#[cfg(test)]
mod tests {
    use super::is_correction;

    #[test]
    fn a_correction_is_told_from_thanks_and_from_the_next_request() {
        for words in [
            "No, date each note",
            "\"No, date it\"",
            "**Wrong** file",
            "That’s not the order",
            "hm, you forgot the date",
            "Use tabs instead",
            "不对，要加日期",
        ] {
            assert!(is_correction(words), "{words}");
        }
        for words in [
            "Thanks!",
            "No problem, go on",
            "\"No problem\"",
            "Now do the notes",
            "Note this down",
            "no, that's all",
            "Nothing else",
        ] {
            assert!(!is_correction(words), "{words}");
        }
    }
}
