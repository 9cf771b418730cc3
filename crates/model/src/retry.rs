//! Whether to ask a server again after an error, and how soon.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::Value;

/// The error in a reply. Gemini may wrap the reply in an array.
pub fn error_in(reply: &Value) -> &Value {
    &reply.get(0).unwrap_or(reply)["error"]
}

/// The least wait before another try, or `None` if that would fail too.
pub fn wait(status: u16, retry_after: Option<&str>, error: &Value) -> Option<Duration> {
    if !matches!(status, 408 | 429 | 500..) || is_out_of_quota(error) {
        return None;
    }
    let in_body = details(error).find_map(|it| seconds(it["retryDelay"].as_str()?));
    let in_header = retry_after.and_then(|it| seconds(it).or_else(|| time_until(it)));
    Some(in_body.max(in_header).unwrap_or_default())
}

/// Services have no common code for this, and some name the parameter only in their message.
pub fn refuses_temperature(status: u16, body: &str) -> bool {
    matches!(status, 400 | 422) && body.to_lowercase().contains("temperature")
}

/// The day's quota is used up, or the account's credit.
fn is_out_of_quota(error: &Value) -> bool {
    let mut violations = details(error)
        .flat_map(|it| it["violations"].as_array())
        .flatten();
    let is_daily = |it: &Value| {
        it["quotaId"]
            .as_str()
            .is_some_and(|id| id.contains("PerDay"))
    };
    error["code"] == "insufficient_quota" || violations.any(is_daily)
}

fn details(error: &Value) -> impl Iterator<Item = &Value> {
    error["details"].as_array().into_iter().flatten()
}

/// `44`, or `45.8s`.
fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().trim_end_matches('s').parse().ok()?).ok()
}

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
            let wait = wait(429, Some("3"), error_in(&reply));
            assert_eq!(wait, Some(Duration::from_millis(45_500)));
        }
        let daily = json!({"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]});
        assert_eq!(wait(429, None, &json!({"details": [daily, delay]})), None);
        assert_eq!(
            wait(429, None, &json!({"code": "insufficient_quota"})),
            None
        );
        assert_eq!(wait(401, Some("3"), &Value::Null), None);
        assert_eq!(
            wait(503, Some("3"), &Value::Null),
            Some(Duration::from_secs(3))
        );
    }
}
