//! Whether the keys that the policy publishes can sign, today and in a month.

use base::error::{Error, Result};
use base::text::moment;
use checkout::Project;
use chrono::TimeDelta;
use format::{Fingerprint, Policy};
use keys::SignatureChecker;

const NOTICE: TimeDelta = TimeDelta::days(30);

pub fn require_usable(project: &Project) -> Result<()> {
    let policy = project.policy()?;
    let published = SignatureChecker::default().published(&policy.keyring).keys;
    for signer in &policy.everyone() {
        let Some(key) = published.iter().find(|key| key.primary == *signer) else {
            let error = Error::input(format!("key {signer} is not published in {}", Policy::KEYS));
            return Err(error.help(format!("skill-patch signers add {signer}")));
        };
        if let Some(end) = key.expires.filter(|end| *end <= project.now) {
            return Err(needs_renewal(
                signer,
                &format!("expired on {}", moment(end)),
            ));
        }
        if key.revoked {
            let error = Error::input(format!("key {signer} is revoked"));
            return Err(error.help(format!("skill-patch signers remove {signer}")));
        }
    }
    Ok(())
}

pub fn require_lasting(project: &Project) -> Result<()> {
    let policy = project.policy()?;
    for key in SignatureChecker::default().published(&policy.keyring).keys {
        if let Some(end) = key.expires
            && project.now < end
            && end <= project.now + NOTICE
            && policy.everyone().contains(&key.primary)
        {
            return Err(needs_renewal(
                &key.primary,
                &format!("expires on {}", moment(end)),
            ));
        }
    }
    Ok(())
}

fn needs_renewal(signer: &Fingerprint, why: &str) -> Error {
    Error::input(format!("key {signer} {why}")).help(format!(
        "renew it, then publish it: gpg --quick-set-expire {signer} 2y && skill-patch signers add {signer}"
    ))
}
