//! Reaching an OpenAI-compatible server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base::text::compact_json;
use serde_json::Value;
use system::{process, variable};
use ureq::http::Response;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::adapter::{Adapter, Lack, required};
use crate::chat::{Body, Reply};
use crate::failure::{Answered, Failure, gist};
use crate::json::Lax;
use crate::request::{Call, Request};
use crate::retry;
use crate::spent::Spent;

const OPENAI: &str = "https://api.openai.com/v1";
const GEMINI: &str = "https://generativelanguage.googleapis.com/v1beta/openai";

/// The system's certificates, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
static TLS: LazyLock<TlsConfig> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs().certs;
    let roots = found
        .iter()
        .map(|der| Certificate::from_der(der).to_owned());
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
    pub fn of(adapter: Adapter) -> Result<Self, Lack> {
        let (base, key) = match adapter {
            Adapter::Openai => (
                variable("OPENAI_BASE_URL").unwrap_or_else(|| OPENAI.to_owned()),
                Some(required("OPENAI_API_KEY")?),
            ),
            Adapter::Gemini => (
                variable("GEMINI_BASE_URL").unwrap_or_else(|| GEMINI.to_owned()),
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

    pub fn ask(&self, request: &Request, call: &mut Call) -> Answered<String> {
        let temperature = (!self.refuses_temperature.load(Ordering::Relaxed)).then_some(0);
        let body = compact_json(&Body::new(self.adapter, request, call, temperature));
        let response = self.post(body, call.allowance.deadline)?;
        let (status, text) = (response.status(), self.without_key(response.body()));
        if temperature.is_some() && retry::refuses_temperature(status.as_u16(), &text) {
            self.refuses_temperature.store(true, Ordering::Relaxed);
            return self.ask(request, call);
        }
        // A page that is not JSON holds no answer, and is quoted below.
        let document: Value = serde_json::from_str(&text).unwrap_or_default();
        let reply = Lax::<Reply>::of(&document);
        let Some(answer) = reply.answer().filter(|_| status.is_success()) else {
            let message = format!("{} answered {status}: {}", self.adapter.name(), gist(&text));
            let header = response.headers().get("retry-after");
            let header = header.map(|value| String::from_utf8_lossy(value.as_bytes()));
            let wait = retry::wait(status.as_u16(), header.as_deref(), &document);
            return Err(Failure::Unreachable(message, wait));
        };
        let usage = &reply.usage;
        call.spent = Spent::one_call(*usage.prompt_tokens, *usage.completion_tokens, None);
        reply.require_whole_prompt(request).and(answer)
    }

    fn post(&self, body: String, deadline: Duration) -> Answered<Response<String>> {
        let config = ureq::Agent::config_builder()
            .tls_config(TLS.clone())
            .timeout_global(Some(deadline))
            .http_status_as_error(false)
            .max_redirects(0);
        let mut call = config.build().new_agent().post(&self.url);
        if let Some(key) = &self.key {
            call = call.header("Authorization", format!("Bearer {key}"));
        }
        let finished = process::until_interrupted(move || {
            let (head, mut body) = call
                .content_type("application/json")
                .send(body)?
                .into_parts();
            Ok(Response::from_parts(head, body.read_to_string()?))
        });
        let response = finished.ok_or_else(Failure::interrupted)?;
        response.map_err(|error| self.broken(&error))
    }

    fn broken(&self, error: &ureq::Error) -> Failure {
        let said = gist(&self.without_key(&error.to_string()));
        let message = format!("{}: {said}", self.adapter.name());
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
        match &self.key {
            Some(key) if key.len() >= 8 => text.replace(key, "[API_KEY]"),
            _ => text.to_owned(),
        }
    }
}
