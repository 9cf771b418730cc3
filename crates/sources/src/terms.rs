//! The terms on which a source is followed: as the policy holds them, and as the Owner reads them.

use base::error::Result;
use base::text::count;
use checkout::Project;
use format::Source;
use keys::SignatureChecker;
use toml_edit::{DocumentMut, Table, value};

use crate::address::Address;
use crate::offer::Offer;

/// Rule 6 holds for what was brought under a name, so no name is used twice.
pub fn free_name(project: &Project, address: &Address) -> Result<String> {
    let entries = project.trust()?.ledger().values();
    let policies = Vec::from_iter(entries.filter_map(|entry| entry.statement.policy.as_ref()));
    let is_free = |name: &String| {
        policies
            .iter()
            .all(|one| !one.settings.sources.contains_key(name))
    };
    let first = address.name();
    let numbered = (2_usize..).map(|number| format!("{first}-{number}"));
    let mut names = [first.clone()].into_iter().chain(numbered);
    Ok(names.find(is_free).unwrap_or_default())
}

pub fn write_table(settings: &mut DocumentMut, name: &str, source: &Source) -> Option<()> {
    let mut all = Table::new();
    all.set_implicit(true);
    let all = settings["sources"].or_insert(all.into()).as_table_mut()?;
    let own = all
        .entry(name)
        .or_insert(toml_edit::table())
        .as_table_mut()?;
    own["url"] = value(&source.url);
    own["policy"] = value(source.policy.to_string());
    if let Some(branch) = &source.branch {
        own["branch"] = value(branch);
    }
    if let Some(days) = source.soak_days {
        own["soak_days"] = value(i64::from(days));
    }
    if source.bans_everywhere {
        own["bans_everywhere"] = value(true);
    }
    for (unit, folder) in &source.units {
        own["units"].or_insert(toml_edit::table())[&unit.to_string()] = value(folder.as_str());
    }
    Some(())
}

/// What the Owner must know of a source before they trust it.
pub fn terms(
    project: &Project,
    offer: &Offer,
    source: &Source,
) -> Result<Vec<(&'static str, String)>> {
    let policy = &offer.policy.1;
    let keys = SignatureChecker::default().published(&policy.keyring).keys;
    let mut terms = vec![
        ("source", source.url.clone()),
        ("its root", offer.trust.root().to_string()),
    ];
    for signer in policy.everyone() {
        let key = keys.iter().find(|key| key.primary == signer);
        if key.is_some_and(|key| key.revoked) {
            continue;
        }
        let name = key.map_or("a key that is not published", |key| &key.name);
        terms.push(("trusts", format!("{signer}, who calls themself {name}")));
    }
    if !source.units.is_empty() {
        let days = project.policy()?.wait_for(source).num_days();
        let days = count(days.try_into().unwrap_or(0), "day");
        terms.push((
            "follows",
            format!("what they sign from now on, {days} after it arrives"),
        ));
    }
    if source.bans_everywhere {
        terms.push(("hears", "their bans, for every unit here".to_owned()));
    }
    Ok(terms)
}
