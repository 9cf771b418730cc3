//! OpenAI-compatible chat completions.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base::text::excerpt;
use serde_json::{Value, json};
use system::variable;
use ureq::http::Response;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::{Adapter, Allowance, Answered, Failure, Request, Spent, redact, required, retry};
use system::process;

/// The system's certificates, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
static TLS: LazyLock<TlsConfig> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs().certs;
    let roots = found.iter().map(|it| Certificate::from_der(it).to_owned());
    let roots = RootCerts::from(roots);
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and builds far faster than what has it"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(roots)
        .build()
});

pub struct Server {
    adapter: Adapter,
    pub url: String,
    key: Option<String>,
    refuses_temperature: AtomicBool,
}

impl Server {
    /// Addresses and keys come from the environment alone, so that no file in a repository can redirect a key.
    pub fn of(adapter: Adapter) -> Result<Self, String> {
        let or = |name, default: &str| variable(name).unwrap_or_else(|| default.to_owned());
        let (base, key) = match adapter {
            Adapter::Openai => (
                or("OPENAI_BASE_URL", "https://api.openai.com/v1"),
                Some(required("OPENAI_API_KEY")?),
            ),
            Adapter::Gemini => (
                or(
                    "GEMINI_BASE_URL",
                    "https://generativelanguage.googleapis.com/v1beta/openai",
                ),
                Some(required("GEMINI_API_KEY")?),
            ),
            _ => (
                required("SKILL_PATCH_LOCAL_URL")?,
                variable("SKILL_PATCH_LOCAL_KEY"),
            ),
        };
        let base = base
            .trim_end_matches('/')
            .trim_end_matches("/chat/completions");
        Ok(Self {
            adapter,
            url: format!("{base}/chat/completions"),
            key,
            refuses_temperature: AtomicBool::new(false),
        })
    }

    pub fn ask(
        &self,
        model: &str,
        request: &Request,
        allowance: Allowance,
        spent: &mut Spent,
    ) -> Answered<String> {
        let with_temperature = !self.refuses_temperature.load(Ordering::Relaxed);
        let body = self.body(model, request, allowance, with_temperature);
        let response = self.post(body, allowance.deadline)?;
        let (status, text) = (response.status(), response.body());
        if with_temperature && retry::refuses_temperature(status.as_u16(), text) {
            self.refuses_temperature.store(true, Ordering::Relaxed);
            return self.ask(model, request, allowance, spent);
        }
        let reply: Value = serde_json::from_str(&self.without_key(text)).unwrap_or_default();
        // A gateway can send an error, or its sign-in page, with status 200.
        let choice = &reply["choices"][0];
        if !status.is_success() || !choice.is_object() || choice["finish_reason"] == "error" {
            let header = response.headers().get("retry-after");
            let header = header.and_then(|it| it.to_str().ok());
            let wait = retry::wait(status.as_u16(), header, retry::error_in(&reply));
            let name = self.adapter.name();
            let message = format!("{name} answered {status}: {}", self.quote(text));
            return Err(Failure::Unreachable(message, wait));
        }
        let tokens = |key: &str| reply["usage"][key].as_u64().unwrap_or_default();
        spent.input_tokens = tokens("prompt_tokens");
        spent.output_tokens = tokens("completion_tokens");
        content_of(choice)
    }

    fn body(
        &self,
        model: &str,
        request: &Request,
        allowance: Allowance,
        with_temperature: bool,
    ) -> Value {
        let length = match self.adapter {
            Adapter::Openai => "max_completion_tokens",
            _ => "max_tokens",
        };
        let messages = json!([
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ]);
        let mut body = json!({"model": model, "messages": messages, length: allowance.tokens});
        if with_temperature {
            body["temperature"] = json!(0);
        }
        if !request.schema.is_null() {
            let schema = json!({"name": "answer", "strict": true, "schema": request.schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        body
    }

    fn post(&self, body: Value, deadline: Duration) -> Answered<Response<String>> {
        let config = ureq::Agent::config_builder()
            .tls_config(TLS.clone())
            .timeout_global(Some(deadline))
            .http_status_as_error(false)
            .max_redirects(0);
        let mut call = config.build().new_agent().post(&self.url);
        if let Some(key) = &self.key {
            call = call.header("Authorization", format!("Bearer {key}"));
        }
        let exchange = move || {
            let call = call.content_type("application/json");
            let (head, mut body) = call.send(body.to_string())?.into_parts();
            Ok(Response::from_parts(head, body.read_to_string()?))
        };
        let finished = process::until_interrupted(exchange).ok_or_else(Failure::interrupted)?;
        finished.map_err(|error| self.broken(&error))
    }

    fn broken(&self, error: &ureq::Error) -> Failure {
        let message = format!(
            "{}: {}",
            self.adapter.name(),
            self.quote(&error.to_string())
        );
        match error {
            // This is how rustls reports a certificate that it does not accept.
            ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                Failure::last(format!(
                    "{message}; SSL_CERT_FILE can name the certificates to trust"
                ))
            }
            ureq::Error::Io(_) | ureq::Error::ConnectionFailed => {
                Failure::Unreachable(message, Some(Duration::ZERO))
            }
            _ => Failure::last(message),
        }
    }

    /// Some servers repeat a key that they reject. A very short one is a placeholder, and would match anywhere.
    fn without_key(&self, text: &str) -> String {
        self.key
            .as_ref()
            .filter(|key| key.len() >= 8)
            .map_or_else(|| text.to_owned(), |key| text.replace(key, "[API_KEY]"))
    }

    fn quote(&self, text: &str) -> String {
        excerpt(&redact(self.without_key(text).trim()), 200)
    }
}

fn content_of(choice: &Value) -> Answered<String> {
    let (reason, message) = (&choice["finish_reason"], &choice["message"]);
    let unusable = |why: &str| Err(Failure::Unusable(why.to_owned()));
    if reason == "length" {
        return unusable("the answer was cut off (--max-tokens)");
    }
    let has_refused = message["refusal"].as_str().is_some_and(|it| !it.is_empty());
    if reason == "content_filter" || has_refused {
        return unusable("the model refused");
    }
    match message["content"].as_str() {
        Some(content) => Ok(content.to_owned()),
        None => Err(Failure::last("the reply holds no answer")),
    }
}
