//! Finding a lesson's rules among the story of how it was learnt.

use base::error::{Error, Result};
use base::frontmatter;
use base::text::is_among;
use serde_json::Value;

/// A heading or a label that starts with one of these has rules under it.
const RULE_WORDS: &str = "remember rule rules next lesson lessons takeaway takeaways fix prevention do don't always never";
/// One that starts with one of these tells what happened.
const STORY_WORDS: &str =
    "what context background story timeline symptom symptoms cause why evidence example examples";

/// It ends a block that leads into a fence of code, and is not whole without that.
const CODE: &str = " ```";

/// Each rule, on one line.
pub fn of(path: &str, text: &str) -> Result<Vec<String>> {
    let found = if path.to_lowercase().ends_with(".json") {
        let fields = serde_json::from_str(text)
            .map_err(|error| Error::input(format!("this is not a JSON lesson: {error}")))?;
        stated(&fields)
    } else {
        of_markdown(text)
    };
    let lines = found
        .iter()
        .map(|rule| Vec::from_iter(rule.split_whitespace()).join(" "));
    let rules = Vec::from_iter(lines.filter(|rule| !rule.is_empty()));
    if let Some(start) = rules.iter().find_map(|rule| rule.strip_suffix(CODE)) {
        let error = Error::refused(format!(
            "\"{start}\" leads into code, which no lesson may add"
        ));
        return Err(error.help("say it in a sentence, or edit a copy of the skill and use --from"));
    }
    if rules.is_empty() {
        return Err(Error::input("this lesson says nothing").help(
            "give it a `remember:` line or a paragraph; in JSON, a \"remember_this\" string",
        ));
    }
    Ok(rules)
}

fn stated(fields: &Value) -> Vec<String> {
    let rules = strings_under(fields, &["remember_this", "remember", "rule", "rules"]);
    match rules[..] {
        [] => strings_under(fields, &["summary"]),
        _ => rules,
    }
}

fn strings_under(fields: &Value, keys: &[&str]) -> Vec<String> {
    let values = keys.iter().flat_map(|key| match &fields[key] {
        Value::Array(items) => items.as_slice(),
        one => std::slice::from_ref(one),
    });
    values
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

/// What is marked as a rule. Failing that: a summary, a list, or the first paragraph.
fn of_markdown(text: &str) -> Vec<String> {
    let (yaml, body) = frontmatter::split(text).unwrap_or(("", text));
    let blocks = blocks_of(body);
    let in_front = match frontmatter::parse::<Value>(yaml) {
        Ok(fields @ Value::Object(_)) => stated(&fields),
        // Agents often write frontmatter that is no YAML, and then its lines are searched.
        _ => texts(&blocks_of(yaml), |block| {
            block.label == "summary" || is_among(&block.label, RULE_WORDS)
        }),
    };
    let marked = [in_front, texts(&blocks, Block::is_rule)].concat();
    let summary = texts(&blocks, |block| block.label == "summary");
    let list = texts(&blocks, |block| block.is_item && !block.is_story());
    let first = blocks
        .iter()
        .find(|block| !block.is_story())
        .map(|block| block.whole.clone());
    let choices = [marked, summary, list, Vec::from_iter(first)];
    let chosen = choices.into_iter().find(|rules| !rules.is_empty());
    chosen.unwrap_or_default()
}

fn texts(blocks: &[Block], is_wanted: impl Fn(&Block) -> bool) -> Vec<String> {
    let wanted = blocks.iter().filter(|block| is_wanted(block));
    wanted.map(Block::text).collect()
}

/// A paragraph, an item of a list, or a line that starts `word:`, with the lines that it wraps onto.
#[derive(Default)]
pub struct Block {
    /// The first word of the heading above it, in lower case.
    section: String,
    /// The same of its label.
    label: String,
    is_item: bool,
    pub whole: String,
}

impl Block {
    fn is_story(&self) -> bool {
        is_among(&self.section, STORY_WORDS) || is_among(&self.label, STORY_WORDS)
    }

    fn is_rule(&self) -> bool {
        let is_marked = is_among(&self.section, RULE_WORDS) || is_among(&self.label, RULE_WORDS);
        let is_order = is_among(&first_word(&self.whole), "always never")
            || self.whole.to_lowercase().starts_with("next time");
        (is_marked || (is_order && !self.is_item)) && !self.is_story()
    }

    /// A label or a heading such as "Never" is part of what the rule says, and one such as "Rule" is not.
    fn text(&self) -> String {
        let is_only_a_name =
            self.label == "summary" || (is_among(&self.label, RULE_WORDS) && !is_verb(&self.label));
        match label(&self.whole) {
            Some((_, rest)) if is_only_a_name => rest.to_owned(),
            _ if self.section == "don't" => format!("Do not: {}", self.whole),
            _ if self.section == "never" => format!("Never: {}", self.whole),
            _ => self.whole.clone(),
        }
    }
}

fn is_verb(word: &str) -> bool {
    is_among(word, "do don't always never")
}

/// "Do not" counts as one word, and "What we learned" as "lesson".
fn first_word(text: &str) -> String {
    let text = text.to_lowercase().replace('’', "'");
    let text = text.replace("do not", "don't").replace("don'ts", "don't");
    if text.starts_with("what") && ["learn", "to do"].iter().any(|words| text.contains(words)) {
        return "lesson".to_owned();
    }
    let mut words = text.split(|letter: char| !letter.is_alphabetic() && letter != '\'');
    words.find(|word| !word.is_empty()).unwrap_or("").to_owned()
}

/// The label of a line that starts `word:` or `**Two words:**`, and the rest.
fn label(line: &str) -> Option<(&str, &str)> {
    let (words, rest) = line.split_once(':')?;
    let words = words.trim_matches(['*', ' ']);
    let is_plain = words
        .chars()
        .all(|c| c.is_ascii_alphabetic() || "_ '".contains(c));
    let is_known = [RULE_WORDS, STORY_WORDS].map(|list| is_among(&first_word(words), list));
    let most_words = if is_known.contains(&true) { 3 } else { 1 };
    let is_label = is_plain && words.split(' ').count() <= most_words && !rest.starts_with("//");
    is_label.then_some((words, rest.trim_start_matches('*')))
}

/// The text of an item of a list, without its bullet or number.
fn item(line: &str) -> Option<&str> {
    let (mark, rest) = line.split_once(char::is_whitespace)?;
    let number = mark.strip_suffix(['.', ')']);
    let is_number = number.is_some_and(|digits| digits.parse::<u16>().is_ok());
    (is_number || matches!(mark, "-" | "*" | "+")).then_some(rest)
}

/// Code, comments and headings are in no block. A label that stands alone is a heading.
pub fn blocks_of(text: &str) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    let (mut section, mut is_open, mut is_in_code) = (String::new(), false, false);
    for line in text.lines().map(str::trim) {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        is_in_code ^= is_fence;
        if let Some(lead) = blocks
            .last_mut()
            .filter(|last| is_fence && last.whole.ends_with(':'))
        {
            lead.whole += CODE;
        }
        let is_ruled = line.starts_with("---") || line.starts_with("<!--");
        if is_fence || is_in_code || is_ruled || line.is_empty() {
            is_open = false;
            continue;
        }
        let words = item(line).unwrap_or(line);
        let labelled = label(words);
        if line.starts_with('#') || labelled.is_some_and(|(_, rest)| rest.trim().is_empty()) {
            // A title such as "# Lesson: lost notes" stands over the story too.
            let is_title = blocks.is_empty() && line.starts_with("# ");
            let heading = words.trim_start_matches(['#', '*', ' ']);
            section = first_word(if is_title { "" } else { heading });
            is_open = false;
        } else if let (true, None, None, Some(last)) =
            (is_open, item(line), labelled, blocks.last_mut())
        {
            last.whole += &format!(" {line}");
        } else {
            blocks.push(Block {
                section: section.clone(),
                label: first_word(labelled.map_or("", |(label, _)| label)),
                is_item: item(line).is_some(),
                whole: words.to_owned(),
            });
            is_open = true;
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rules_are_kept_and_the_story_is_not() {
        for lesson in [
            "# Lesson: notes\n\nA story.\n\n## Next time\n\n- Date\n  it.\n- Sort it.\n",
            "A story.\r\n\r\n1. Date it.\r\n2) Sort it.\r\n",
            "A story.\n\n-\tDate it.\n-\u{A0}Sort it.\n",
            "## What happened\n- A story.\n\n## What we learned\nDate it.\n\nSort it.\n",
            "**What happened:** A story.\n**Rule:** Date it.\n**Next time:** Sort it.\n",
            "A story.\n\nRules:\n* Date it.\n```\n- code\n```\n* Sort it.\n",
            "---\nremember: Date it.\n---\nA story.\n\nremember: Sort it.\nscope: x\n",
            "---\nrules: [Date it., Sort it.]\n---\nA story.\n",
        ] {
            let rules = super::of("a.md", lesson).unwrap();
            assert_eq!(rules, ["Date it.", "Sort it."], "{lesson}");
        }
    }

    #[test]
    fn a_story_or_half_a_sentence_is_no_rule() {
        for (lesson, why) in [
            (
                "# Lesson\n\n## What went wrong\n\n- Deleted it\n",
                "says nothing",
            ),
            ("Build it with:\n\n```sh\nmake\n```\n", "leads into code"),
        ] {
            assert!(super::of("a.md", lesson).unwrap_err().message.contains(why));
        }
    }

    #[test]
    fn a_ban_stays_a_ban() {
        for (lesson, rule) in [
            (
                "A story.\n\n## Do not\n- Merge notes.",
                "Do not: Merge notes.",
            ),
            ("A story.\n\nNever: merge notes.", "Never: merge notes."),
            ("A story.\n\nNever merge notes.", "Never merge notes."),
        ] {
            assert_eq!(super::of("a.md", lesson).unwrap(), [rule]);
        }
    }
}
