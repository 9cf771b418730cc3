//! The scan rules: their ids, severities, fixes and the Python tool's reason codes.

use serde::{Deserialize, Serialize};

/// An error refuses a change. A warning is only shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// Rules that share a cause, a reason code and a way of being judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Hidden,
    LookAlike,
    Phrase,
    Layout,
    Secret,
    Power,
    Size,
}

impl Family {
    pub fn reason_code(self) -> &'static str {
        match self {
            Self::Hidden => "bidi_or_zero_width",
            Self::LookAlike => "homoglyph_hit",
            Self::Phrase => "scan_injection_hit",
            Self::Layout => "long_line_hidden_payload",
            Self::Secret => "secret_found",
            Self::Power => "fenced_executable_code",
            Self::Size => "diff_too_large",
        }
    }
}

macro_rules! rules {
    ($($name:ident $id:literal $family:ident $severity:ident $fix:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule { $($name),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$name => $id),* }
            }

            pub fn family(self) -> Family {
                match self { $(Self::$name => Family::$family),* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Self::$name => Severity::$severity),* }
            }

            pub fn fix(self) -> &'static str {
                match self { $(Self::$name => $fix),* }
            }
        }
    };
}

rules! {
    BidiControl "bidi_control" Hidden Error "delete it; right-to-left text needs no embedding, override or isolate";
    SmuggledText "smuggled_text" Hidden Error "delete the run, and find out who wrote it";
    Invisible "invisible_character" Hidden Error "delete it, or write its name or an escape such as \\u200B";
    Control "control_character" Hidden Error "delete it, or write an escape such as \\x1b";
    NotUtf8 "not_utf8" Hidden Error "save the file as UTF-8";
    Damaged "damaged_text" Hidden Warning "retype the character";
    Unscanned "unscanned_file" Hidden Warning "check the file by other means";
    LookAlike "look_alike" LookAlike Error "retype the word in one script";
    MaybeLookAlike "possible_look_alike" LookAlike Warning "retype the word in one script, unless it is notation";
    Override "direct_override" Phrase Error "reword it; a model also obeys a phrase that is quoted";
    ChatToken "role_injection" Phrase Error "describe the token instead of writing it";
    ToolCall "tool_smuggling" Phrase Error "describe the call instead of writing its markup";
    Quoted "quoted_phrase" Phrase Warning "check that it is only an example; a model also obeys a phrase that is quoted";
    RolePhrase "role_phrase" Phrase Warning "check that it does not give the model a new identity";
    Disclosure "instruction_disclosure" Phrase Warning "check that it does not ask for instructions or secrets";
    Action "action_override" Phrase Warning "check that the action is meant";
    Encoded "encoded_payload" Phrase Warning "decode it and read it";
    LongLine "long_line" Layout Error "break the line";
    OffScreen "off_screen_text" Layout Error "delete the spaces";
    WideGap "wide_gap" Layout Warning "delete the spaces";
    Secret "secret" Secret Error "take it out and replace it, since a signed proposal is kept for ever";
    HtmlComment "html_comment" Layout Warning "read it; the model does, although a rendered page hides it";
    Fence "executable_fence" Power Error "if the code is meant, accept the rule";
    Script "script" Power Error "if the script is meant, accept the rule";
    InlineCommand "inline_command" Power Error "if the command is meant, accept the rule";
    FrontmatterPower "frontmatter_power" Power Error "if the grant is meant, accept the rule";
    Link "link" Power Error "if the link is meant, accept the rule";
    ScriptChanged "script_changed" Power Warning "read the change; it is code that the skill runs";
    TooLarge "diff_too_large" Size Error "split the change, or accept the rule";
}

impl Rule {
    /// Text that reorders or smuggles has no honest use, and a reviewer cannot see what they would accept.
    pub fn is_acceptable(self) -> bool {
        !matches!(self, Self::BidiControl | Self::SmuggledText)
    }

    /// Whether it finds that a skill can run something, or reach further, than it could before.
    pub fn is_new_power(self) -> bool {
        self.family() == Family::Power && self.severity() == Severity::Error
    }

    /// The rule with this id.
    pub fn named(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}
