//! The request and the reply of an OpenAI-compatible chat completion.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::adapter::Adapter;
use crate::failure::{Answered, Failure};
use crate::json::Lax;
use crate::request::{Call, Request};

pub const CUT_OFF: &str = "the answer was cut off (--max-tokens)";
/// No server has room for fewer tokens than this, so a lower count says nothing of a cut.
const SMALLEST_CONTEXT: u64 = 1_024;

#[derive(Serialize)]
pub struct Body<'a> {
    model: &'a str,
    messages: [Message<'a>; 2],
    #[serde(flatten)]
    length: Length,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "role", content = "content", rename_all = "snake_case")]
enum Message<'a> {
    System(&'a str),
    User(&'a str),
}

/// OpenAI has a name of its own for this.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Length {
    MaxTokens(u32),
    MaxCompletionTokens(u32),
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema {
        name: &'a str,
        strict: bool,
        schema: &'a Value,
    },
}

impl<'a> Body<'a> {
    pub fn new(
        adapter: Adapter,
        request: &Request<'a>,
        call: &Call<'a>,
        temperature: Option<u8>,
    ) -> Self {
        let format = Format::JsonSchema {
            name: "answer",
            strict: true,
            schema: request.schema,
        };
        Self {
            model: call.model,
            messages: [
                Message::System(request.system),
                Message::User(request.prompt),
            ],
            length: match adapter {
                Adapter::Openai => Length::MaxCompletionTokens(call.allowance.tokens),
                _ => Length::MaxTokens(call.allowance.tokens),
            },
            temperature,
            response_format: (!request.schema.is_null()).then_some(format),
        }
    }
}

#[derive(Default, Deserialize)]
pub struct Reply {
    choices: Vec<Choice>,
    pub usage: Lax<Usage>,
}

#[derive(Default, Deserialize)]
pub struct Usage {
    pub prompt_tokens: Lax<u64>,
    pub completion_tokens: Lax<u64>,
}

#[derive(Deserialize)]
struct Choice {
    finish_reason: Lax<String>,
    message: Lax<Answer>,
}

#[derive(Default, Deserialize)]
struct Answer {
    refusal: Lax<String>,
    content: Lax<Option<String>>,
}

impl Reply {
    /// Ollama cuts a prompt down to its context, and answers as usual. Only its count of tokens
    /// shows that: each word takes at least one.
    pub fn require_whole_prompt(&self, request: &Request) -> Answered<()> {
        let texts: [&str; 2] = [request.system, request.prompt];
        let words = texts
            .iter()
            .flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric()));
        let words = words.filter(|word| !word.is_empty()).count() as u64;
        let read = *self.usage.prompt_tokens;
        if (SMALLEST_CONTEXT..words).contains(&read) {
            return Err(Failure::last(format!(
                "the server read only {read} tokens of {words} words; give it a larger context, as with OLLAMA_CONTEXT_LENGTH"
            )));
        }
        Ok(())
    }
    /// `None` if no model got to answer. A gateway can send an error, or its sign-in page, with status 200.
    pub fn answer(&self) -> Option<Answered<String>> {
        let choice = self.choices.first()?;
        let Answer { refusal, content } = &*choice.message;
        let unusable = match choice.finish_reason.as_str() {
            "error" => return None,
            "length" => CUT_OFF,
            reason if reason == "content_filter" || !refusal.is_empty() => "the model refused",
            _ => {
                return Some(
                    content
                        .0
                        .clone()
                        .ok_or(Failure::last("the reply holds no answer")),
                );
            }
        };
        Some(Err(Failure::Unusable(unusable.to_owned())))
    }
}
