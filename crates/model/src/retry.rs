//! Whether to ask a server again after an error, and how soon.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;

use crate::json::Lax;

/// The `error` of a reply. OpenAI gives a code, and Gemini gives details.
#[derive(Default, Deserialize)]
struct Problem {
    code: Lax<String>,
    details: Lax<Vec<Lax<Detail>>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detail {
    retry_delay: Lax<String>,
    violations: Lax<Vec<Violation>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Violation {
    quota_id: Lax<String>,
}

impl Problem {
    /// The day's quota is used up, or the account's credit.
    fn is_out_of_quota(&self) -> bool {
        let mut violations = self.details.iter().flat_map(|detail| &*detail.violations);
        *self.code == "insufficient_quota"
            || violations.any(|violation| violation.quota_id.contains("PerDay"))
    }
}

/// The least wait before another try, or `None` if that would fail too.
pub fn wait(status: u16, retry_after: Option<&str>, reply: &Value) -> Option<Duration> {
    // Gemini may wrap the reply in an array.
    let problem = Lax::<Problem>::of(&reply.get(0).unwrap_or(reply)["error"]);
    if !matches!(status, 408 | 429 | 500..) || problem.is_out_of_quota() {
        return None;
    }
    let in_body = problem
        .details
        .iter()
        .find_map(|detail| seconds(&detail.retry_delay));
    let in_header = retry_after.and_then(|text| seconds(text).or_else(|| time_until(text)));
    Some(in_body.max(in_header).unwrap_or(Duration::ZERO))
}

/// Services have no common code for this, and some name the parameter only in their message.
pub fn refuses_temperature(status: u16, body: &str) -> bool {
    matches!(status, 400 | 422) && body.to_lowercase().contains("temperature")
}

/// `44`, or `45.8s`. Any other text asks for no wait.
fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().trim_end_matches('s').parse().ok()?).ok()
}

/// Nor does a date that is malformed or past.
fn time_until(date: &str) -> Option<Duration> {
    let time = DateTime::parse_from_rfc2822(date).ok()?.with_timezone(&Utc);
    (time - Utc::now()).to_std().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_wait_comes_from_the_header_or_the_body_and_a_spent_quota_is_final() {
        let delay = json!({"retryDelay": "45.5s"});
        let reply = json!({"error": {"details": [delay]}});
        for reply in [json!([reply]), reply] {
            let wait = wait(429, Some("3"), &reply);
            assert_eq!(wait, Some(Duration::from_millis(45_500)));
        }
        let daily = json!({"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]});
        assert_eq!(
            wait(429, None, &json!({"error": {"details": [daily, delay]}})),
            None
        );
        assert_eq!(
            wait(429, None, &json!({"error": {"code": "insufficient_quota"}})),
            None
        );
        assert_eq!(wait(401, Some("3"), &Value::Null), None);
        assert_eq!(
            wait(503, Some("3"), &Value::Null),
            Some(Duration::from_secs(3))
        );
    }
}
