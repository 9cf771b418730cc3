//! What lets a skill run code or use tools: fences, inline commands, scripts and frontmatter grants.

use std::collections::BTreeMap;
use std::ops::Range;

use base::text::is_among;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde::de::IgnoredAny;

use super::lines::lines;
use super::{Finding, Rule};
use base::frontmatter;
use base::text::{excerpt, file_name};

/// Fence languages and file extensions that name something to run.
const RUNNABLE: &str = "\
    applescript awk bash bat batch c c# c++ cjs cmd console cpp cs csh csharp dash deno elixir \
    exs fish go golang groovy ipynb ipython java javascript jl js jsx julia kotlin ksh kts lua \
    make makefile mjs node nu osascript perl php pl powershell ps ps1 psm1 pwsh py py3 pycon \
    python python2 python3 r rb rs ruby rust scala sh shell shell-session shellscript \
    shellsession sql swift tcl terminal ts tsx typescript vbs zsh";
const GRANTS: [&str; 2] = ["allowed-tools", "hooks"];

pub struct CodeBlock {
    pub span: Range<usize>,
    /// The first word of the fence's info string, in lower case.
    language: String,
    body: Range<usize>,
}

pub fn code_blocks(text: &str) -> Vec<CodeBlock> {
    let mut blocks: Vec<CodeBlock> = Vec::new();
    let mut open = false;
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let word = info
                    .trim_start_matches(['{', '.', ' '])
                    .split([' ', '\t', ',', '{', '}', ':'])
                    .next();
                blocks.push(CodeBlock {
                    span,
                    language: word.unwrap_or_default().to_lowercase(),
                    body: 0..0,
                });
                open = true;
            }
            Event::End(TagEnd::CodeBlock) => open = false,
            Event::Text(_) if open => {
                if let Some(CodeBlock { body, .. }) = blocks.last_mut() {
                    extend(body, span);
                }
            }
            _ => {}
        }
    }
    blocks
}

/// A fence's text may come in several pieces.
fn extend(body: &mut Range<usize>, piece: Range<usize>) {
    if body.end == 0 {
        body.start = piece.start;
    }
    body.end = piece.end;
}

pub fn is_in_code(blocks: &[CodeBlock], at: usize) -> bool {
    let next = blocks.partition_point(|block| block.span.end <= at);
    blocks
        .get(next)
        .is_some_and(|block| block.span.contains(&at))
}

/// One finding for each line of code, so that a line added to an old fence counts as new.
pub fn find_in_markdown(text: &str, found: &mut Vec<Finding>) {
    for CodeBlock { language, body, .. } in code_blocks(text) {
        let code = &text[body.clone()];
        let (rule, message) = if language.starts_with('!') {
            (
                Rule::InlineCommand,
                "commands in a ! fence run as the skill loads".to_owned(),
            )
        } else if is_runnable(&language) {
            (Rule::Fence, format!("code in a {language} fence"))
        } else if code.starts_with("#!") {
            (Rule::Fence, "a script in a fence".to_owned())
        } else {
            continue;
        };
        each_line(code, body.start, rule, &message, found);
    }
    for (start, _) in text.match_indices("!`") {
        // `unreachable!` and the like end a code span; a command starts a word.
        let starts_a_word = !text[..start].ends_with(|c: char| c.is_alphanumeric() || c == '`');
        let command = &text[start + 2..];
        if let Some(length) = command
            .find('`')
            .filter(|length| starts_a_word && *length > 0)
        {
            let message = format!(
                "`{}` runs as the skill loads",
                excerpt(&command[..length], 60)
            );
            found.push(Finding::at(
                Rule::InlineCommand,
                start..start + length + 3,
                message,
            ));
        }
    }
    find_grants(text, found);
}

fn each_line(code: &str, offset: usize, rule: Rule, message: &str, found: &mut Vec<Finding>) {
    for (start, line) in lines(code).filter(|(_, line)| !line.trim().is_empty()) {
        found.push(Finding::at(
            rule,
            offset + start..offset + start + line.len(),
            message,
        ));
    }
}

fn find_grants(text: &str, found: &mut Vec<Finding>) {
    let Some((yaml, body)) = frontmatter::split(text) else {
        return;
    };
    let offset = text[..text.len() - body.len()]
        .rfind(yaml)
        .unwrap_or_default();
    let mut seen = Vec::new();
    let mut grant = None;
    for (start, line) in lines(yaml) {
        if !line.is_empty() && !line.starts_with([' ', '\t', '-', '#']) {
            let key = line
                .split(':')
                .next()
                .unwrap_or_default()
                .trim_matches(['"', '\'', ' ']);
            grant = GRANTS
                .into_iter()
                .find(|grant| key.eq_ignore_ascii_case(grant));
        }
        if let Some(grant) = grant {
            seen.push(grant);
            each_line(
                line,
                offset + start,
                Rule::FrontmatterPower,
                &format!("`{grant}` in the frontmatter"),
                found,
            );
        }
    }
    // YAML has many other spellings. Where a grant's own lines cannot be told, the whole block counts as the grant.
    let keys: BTreeMap<String, IgnoredAny> = frontmatter::parse(yaml).unwrap_or_default();
    let aliased = yaml.contains('&') && yaml.contains('*');
    if let Some(grant) = GRANTS
        .into_iter()
        .find(|grant| keys.contains_key(*grant) && (aliased || !seen.contains(grant)))
    {
        let message = format!("`{grant}` in the frontmatter");
        found.push(Finding::at(
            Rule::FrontmatterPower,
            offset..offset + yaml.len(),
            message,
        ));
    }
}

fn is_runnable(name: &str) -> bool {
    is_among(name, RUNNABLE)
}

pub fn is_script(path: &str, bytes: &[u8]) -> bool {
    let name = file_name(path).to_lowercase();
    let extension = name.rsplit('.').next().unwrap_or_default();
    is_runnable(extension) || bytes.starts_with(b"#!")
}
