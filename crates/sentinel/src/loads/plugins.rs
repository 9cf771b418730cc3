//! Plugins. A client takes in their descriptions, styles and hooks as it starts, so any part of one
//! that is not approved holds the prompt back.

use std::path::{Path, PathBuf};

use checkout::{Finding, Origin, Project, Site, home, plugins};
use format::clients::Client;
use format::named::{Named, marked_by};
use system::{disk, real_path, variable};

use crate::answer::{Check, Stop};
use crate::places::folders_after;
use crate::session::Session;
use crate::skills::definitions::plugin_name;

/// The folder of each plugin that the client has on, whoever enabled it.
fn folders(session: &Session) -> Vec<PathBuf> {
    let (root, client) = (&session.project.site.root, session.event.client);
    let mut enabled = session.project.plugins().to_vec();
    enabled.extend(plugins::personal(root));
    enabled.retain(|plugin| plugin.client == client);
    let mut folders = folders_after("--plugin-dir", session.event);
    let named = variable("CLAUDE_CODE_PLUGIN_DIRS").filter(|_| client == Client::Claude);
    folders.extend(named.iter().flat_map(std::env::split_paths));
    let folders = folders.iter().map(|folder| real_path(folder));
    folders
        .chain(enabled.into_iter().map(|plugin| plugin.folder))
        .collect()
}

/// All that belongs to those of them that lie in this repository.
pub fn parts_here(session: &Session) -> Vec<Named> {
    let site = &session.project.site;
    let tops = folders(session)
        .into_iter()
        .filter_map(|folder| site.relative(&folder));
    let manifests = tops.map(|top| top.join(".claude-plugin/plugin.json"));
    let parts = manifests.flat_map(|file| {
        marked_by(&file, false)
            .into_iter()
            .chain([Named::File(file)])
    });
    parts.collect()
}

/// A worktree loads the plugins of the main checkout, so those must be approved there.
pub fn check_other_checkouts(session: &Session) -> Check {
    let own = &session.project.site;
    for plugin in session.project.plugins() {
        let site = Site::of(&plugin.folder).filter(|site| site != own && Project::may_be_at(site));
        if plugin.client == session.event.client
            && let Some(project) = site.map(Project::for_hook).transpose()?.flatten()
            && let Some(top) = project.site.relative(&plugin.folder)
        {
            let mut findings = project.findings()?.into_iter().filter(Finding::is_error);
            let is_of_plugin = |finding: &Finding| {
                finding.is_general || top.is_top() || finding.unit.path().is_within(&top)
            };
            if let Some(finding) = findings.find(is_of_plugin) {
                return Err(Stop::for_finding(&finding).at(&project.site));
            }
        }
    }
    Ok(())
}

/// A plugin's code that runs inside Claude Code can overrule any denial of ours, except that of a
/// prompt. So while there is such code, no prompt goes through with anything unapproved.
pub fn check_overruling(session: &Session, finding: &Finding) -> Check {
    if session.event.client != Client::Claude {
        return Ok(());
    }
    let mut all = folders(session);
    let homes =
        home::claude_folder()
            .into_iter()
            .chain([session.project.site.root.join(".claude")]);
    for skills in homes.map(|home| home.join("skills")) {
        all.extend(disk::names_in(&skills).iter().map(|name| skills.join(name)));
    }
    let has_code =
        |folder: &&PathBuf| !plugins::read(&folder.join("hooks/hooks.json"))["modules"].is_null();
    let Some(plugin) = all.iter().find(has_code) else {
        return Ok(());
    };
    let note = format!(
        "the plugin in {} could let that text load, whatever we answer",
        plugin.display()
    );
    Err(Stop::for_finding(&finding.clone().notes([note])))
}

/// A ban may arrive in the middle of a turn, so a call of a plugin's skill or command is checked too.
pub fn check_called(session: &Session, findings: &[Finding], name: &str) -> Check {
    for finding in findings {
        if let Some(plugin) = session.project.installed_as(&finding.unit)
            && let Origin::Plugin(client, id) = &plugin.origin
            && *client == session.event.client
            && offers(id, &plugin.folder, name)
        {
            return Err(Stop::for_finding(finding));
        }
    }
    Ok(())
}

/// A skill is called by `kit:tidy`, or by the bare `tidy`.
fn offers(id: &str, folder: &Path, name: &str) -> bool {
    match name.split_once(':') {
        Some((plugin, _)) => {
            id.split('@').next() == Some(plugin) || plugin_name(folder).as_deref() == Some(plugin)
        }
        None => [format!("skills/{name}"), format!("commands/{name}.md")]
            .iter()
            .any(|part| folder.join(part).exists()),
    }
}
