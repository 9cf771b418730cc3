//! Telling whether two adapters reach the same model.

use serde::Serialize;
use ureq::http::Uri;

/// What a local server is asked for when the user names no model. It answers with whichever it has.
pub const UNNAMED: &str = "default";

/// Which model answers, and where.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    /// A server's host and port, or the user's command.
    pub endpoint: String,
    pub model: String,
    /// The whole URL. A gateway can serve other models at other paths.
    address: String,
}

impl Identity {
    pub(crate) fn at(url: &str, model: &str) -> Self {
        Self {
            endpoint: origin(url),
            ..Self::of_command(url, model)
        }
    }

    pub(crate) fn of_command(script: &str, model: &str) -> Self {
        Self {
            endpoint: script.to_owned(),
            model: model.to_owned(),
            address: script.to_owned(),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let is_unnamed = self.model == UNNAMED || other.model == UNNAMED;
        self.endpoint == other.endpoint && (is_unnamed || self.has_name_of(other))
    }

    pub fn has_name_of(&self, other: &Self) -> bool {
        self.model != UNNAMED && self.bare_name() == other.bare_name()
    }

    /// A gateway puts the maker in front of a name, as in `openai/gpt-4.1`.
    fn bare_name(&self) -> String {
        base::text::file_name(self.model.trim()).to_lowercase()
    }
}

/// A URL's host and port, spelled one way.
fn origin(url: &str) -> String {
    let Ok(uri) = url.parse::<Uri>() else {
        return url.to_owned();
    };
    let host = uri.host().unwrap_or("").to_lowercase();
    let host = match host.trim_end_matches('.') {
        "127.0.0.1" | "0.0.0.0" | "[::1]" => "localhost",
        other => other,
    };
    let usual = match uri.scheme_str() {
        Some("http") => 80,
        _ => 443,
    };
    format!("{host}:{}", uri.port_u16().unwrap_or(usual))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_model_is_known_under_any_spelling_and_two_are_told_apart() {
        let at = Identity::at;
        let small = at("http://127.0.0.1:80/v1", "small");
        assert!(small.is_same(&at("http://LOCALHOST/other/", "Maker/Small")));
        assert!(small.is_same(&at("http://[::1]/v1", UNNAMED)));
        assert!(!small.is_same(&at("http://127.0.0.1:81/v1", "small")));
        assert!(!small.is_same(&at("http://127.0.0.1/v1", "large")));
    }
}
