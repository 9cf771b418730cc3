//! The `CLAIM:kind:arguments` tokens of a rationale: things that its author says are so, and that
//! a program can check.

/// One token, as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Claimed {
    pub kind: String,
    pub arguments: String,
}

/// The tokens outside fences. A drafted rationale has its fences escaped, and those count too.
pub fn find(prose: &str) -> Vec<Claimed> {
    let mut found = Vec::new();
    let mut is_fenced = false;
    for line in prose.lines() {
        let start = line.trim_start();
        if start.starts_with("```") || start.starts_with(r"\`\`\`") {
            is_fenced = !is_fenced;
        } else if !is_fenced {
            found.extend(line.split("CLAIM:").skip(1).filter_map(read));
        }
    }
    found
}

/// Arguments in backticks are taken whole. Others end at a space, without a sentence's punctuation.
fn read(token: &str) -> Option<Claimed> {
    let (kind, rest) = token.split_once(':')?;
    if kind.is_empty() || !kind.chars().all(|c| c.is_ascii_lowercase() || c == '_') {
        return None;
    }
    let arguments = match rest.strip_prefix('`') {
        Some(quoted) => quoted.split('`').next()?,
        None => {
            let word = rest.split(|c: char| c.is_whitespace() || c == '`').next()?;
            word.trim_end_matches(['.', ',', ';', ':', ')', '!', '?'])
        }
    };
    Some(Claimed {
        kind: kind.to_owned(),
        arguments: arguments.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    fn found(prose: &str) -> Vec<String> {
        let claims = super::find(prose).into_iter();
        claims
            .map(|claim| format!("{} {}", claim.kind, claim.arguments))
            .collect()
    }

    #[test]
    fn arguments_end_at_a_space_or_a_backtick_and_lose_a_full_stop() {
        let prose = "See CLAIM:path_exists:a.md. And CLAIM:line_range:`a b.py:1-2`, \
                     (CLAIM:function_exists:a.py:f) `CLAIM:sha_exists:abc1234`\r\n";
        let wanted = [
            "path_exists a.md",
            "line_range a b.py:1-2",
            "function_exists a.py:f",
            "sha_exists abc1234",
        ];
        assert_eq!(found(prose), wanted);
    }

    #[test]
    fn a_token_in_a_fence_or_without_a_kind_is_no_claim() {
        let fenced = "```\nCLAIM:a:1\n```\n\\`\\`\\`\nCLAIM:b:2\n\\`\\`\\`\nCLAIM:c:3";
        assert_eq!(found(fenced), ["c 3"]);
        assert!(found("CLAIM: it works: really. CLAIM::x CLAIM:").is_empty());
    }
}
