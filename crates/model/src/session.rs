//! What Claude Code prints with `--output-format json`.

use base::text::excerpt;
use format::SKILLS_FOLDER;
use serde::Deserialize;
use serde_json::Value;
use system::process::Finished;

use crate::failure::{Answered, Failure, failed, gist};
use crate::json::Lax;
use crate::spent::Spent;

/// So much of a tool's input or result goes into the transcript.
const STEP_CHARS: usize = 600;

/// One run of the client.
pub struct Session {
    /// The messages that led to the result. It prints them only when it is verbose.
    messages: Vec<Message>,
    result: Outcome,
    has_exited_well: bool,
}

#[derive(Default, Deserialize)]
struct Message {
    r#type: Lax<String>,
    /// The first message lists the skills that the client found.
    skills: Lax<Option<Vec<Value>>>,
    message: Lax<Body>,
}

#[derive(Default, Deserialize)]
struct Body {
    content: Vec<Lax<Block>>,
}

#[derive(Default, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: Lax<String>,
        name: String,
        input: Lax<Value>,
    },
    ToolResult {
        tool_use_id: Lax<String>,
        content: Lax<Value>,
    },
    #[default]
    Other,
}

#[derive(Default, Deserialize)]
struct Outcome {
    subtype: Lax<String>,
    is_error: Lax<bool>,
    num_turns: Lax<Option<u64>>,
    result: Lax<Option<String>>,
    structured_output: Lax<Value>,
    usage: Lax<Usage>,
    total_cost_usd: Lax<Option<f64>>,
}

#[derive(Default, Deserialize)]
struct Usage {
    input_tokens: Lax<u64>,
    cache_creation_input_tokens: Lax<u64>,
    cache_read_input_tokens: Lax<u64>,
    output_tokens: Lax<u64>,
}

impl Session {
    pub fn of(finished: &Finished) -> Answered<Self> {
        let printed = match serde_json::from_str(&finished.stdout) {
            Ok(Value::Array(messages)) => messages,
            Ok(result @ Value::Object(_)) => vec![result],
            _ => Vec::new(),
        };
        let result = printed.iter().rfind(|message| is_result(message));
        Ok(Self {
            result: Lax::of(result.ok_or_else(|| failed("claude", finished))?).0,
            messages: printed.iter().map(|message| Lax::of(message).0).collect(),
            has_exited_well: finished.succeeded(),
        })
    }

    /// A prompt that a hook blocks still ends in "success", after no turn.
    fn has_answered(&self) -> bool {
        self.has_exited_well && !*self.result.is_error && *self.result.num_turns != Some(0)
    }

    /// The model's last message.
    pub fn text(&self) -> Answered<String> {
        match &*self.result.result {
            Some(text) if self.has_answered() => Ok(text.clone()),
            _ => Err(self.failure()),
        }
    }

    pub(crate) fn structured_answer(self) -> Answered<Value> {
        if self.result.structured_output.is_object() && self.has_exited_well {
            return Ok(self.result.structured_output.0);
        }
        // It exits 0 with no `structured_output` when the model never gives one.
        if self.has_answered() || *self.result.subtype == "error_max_structured_output_retries" {
            let message = format!("claude gave no structured answer: {}", self.gist());
            return Err(Failure::Unusable(message));
        }
        Err(self.failure())
    }

    pub fn ran_out_of_turns(&self) -> bool {
        *self.result.subtype == "error_max_turns"
    }

    pub fn spent(&self) -> Spent {
        let usage = &self.result.usage;
        let input = usage
            .input_tokens
            .saturating_add(*usage.cache_creation_input_tokens)
            .saturating_add(*usage.cache_read_input_tokens);
        Spent::one_call(input, *usage.output_tokens, *self.result.total_cost_usd)
    }

    /// A run without the skill would be graded as if it were the skill's.
    pub(crate) fn require_listed(&self, skill: &str) -> Answered<()> {
        let mut lists = self.messages.iter().flat_map(|message| &*message.skills);
        if lists.any(|listed| !listed.contains(&skill.into())) {
            let message = format!("claude did not find the skill {skill}");
            return Err(Failure::last(message));
        }
        Ok(())
    }

    pub(crate) fn has_loaded(&self, skill: &str) -> bool {
        self.blocks().any(|block| match block {
            Block::ToolUse { name, input, .. } if name == "Skill" => (input["skill"].as_str())
                .is_some_and(|typed| typed.trim_start_matches('/') == skill),
            _ => false,
        })
    }

    /// The transcript, for a grader. What the agent read of the skill is left out, since it would
    /// tell which version ran.
    pub(crate) fn steps(&self) -> Vec<String> {
        let reads: Vec<_> = self.blocks().filter_map(Block::read_of_skill).collect();
        let steps = self.blocks().filter_map(|block| match block {
            Block::Text { text } => Some(format!("said: {text}")),
            Block::ToolUse { name, input, .. } => Some(format!("called {name}: {}", input.0)),
            Block::ToolResult { tool_use_id, .. } if reads.contains(&tool_use_id.as_str()) => None,
            Block::ToolResult { content, .. } => Some(format!("got: {}", content.0)),
            Block::Other => None,
        });
        steps.map(|step| excerpt(&step, STEP_CHARS)).collect()
    }

    /// What the model said, and the results of its tools. The skill's own text comes as the user's,
    /// and is left out so that it cannot speak to a grader.
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.messages.iter().flat_map(|message| {
            let blocks = message.message.content.iter().map(|block| &block.0);
            blocks.filter(|block| {
                *message.r#type == "assistant" || matches!(block, Block::ToolResult { .. })
            })
        })
    }

    fn failure(&self) -> Failure {
        Failure::last(format!("claude: {}", self.gist()))
    }

    fn gist(&self) -> String {
        gist(self.result.result.as_ref().unwrap_or(&self.result.subtype))
    }
}

impl Block {
    /// The id of a call by which a file tool looks into the skill's folder.
    fn read_of_skill(&self) -> Option<&str> {
        let Self::ToolUse { id, name, input } = self else {
            return None;
        };
        let is_in_skill = input.to_string().contains(SKILLS_FOLDER.as_str());
        (name != "Bash" && is_in_skill).then_some(id)
    }
}

fn is_result(message: &Value) -> bool {
    message["type"] == "result" || message["type"].is_null()
}
