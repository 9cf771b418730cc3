//! `init`: writes the policy and signs the root where there is none, and registers the hooks.

mod all;
mod policy;
pub mod user;

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::quote;
use ceremony::Committed;
use checkout::history::pin;
use checkout::{Project, Site, WorkTree, home};
use format::{Mode, Paths, RepoPath, SKILL_FILE, SKILLS_FOLDER};
use gate::Layout;
use git::Repo;
use keys::SignatureChecker;
use setup::ignored::require_committable;
use setup::{blocks, coverage, formatters, git_hooks, lefthook, managers, programs, settings};
use system::terminal::{self, say};
use system::{disk, real_path};

use crate::ui::ceremony::{Flags, resume};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skill-patch init --all\n  skill-patch init --user\n  skill-patch init --signer ~/.ssh/skills.pub\n  skill-patch init --signer you@example.com --signer alice.asc"
)]
pub struct Arguments {
    /// A signer: a key in your keyring, or an SSH or OpenPGP public key file; may be repeated [default: your only GPG key]
    #[arg(long, value_name = "KEY")]
    signer: Vec<String>,
    /// Cover every client: its skills, commands, subagents and rules, and its hooks
    #[arg(long, conflicts_with = "user")]
    all: bool,
    /// Start again from a new root of trust, after a key is lost. This deletes the old records
    #[arg(long)]
    new_root: bool,
    /// Trust this root here, once the Owner has confirmed it: its id, or a commit that holds it
    #[arg(long, value_name = "ID|COMMIT", conflicts_with = "new_root")]
    root: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments, is_for_user: bool) -> Result<Exit> {
    if is_for_user || Project::site_here().is_ok_and(|site| home::is_store(&site)) {
        return for_user(arguments);
    }
    if let Some(repo) = server()? {
        return on_server(&repo, arguments);
    }
    let site = Project::site_here()?;
    let root = &site.root;
    if root.join(".claude").is_symlink() {
        return Err(Error::input(
            ".claude is a link, so git would not hold the policy where verify looks for it",
        )
        .help("make .claude a folder; .claude/skills may be a link"));
    }
    // Whatever can be refused is refused before the first write.
    for file in &[settings::SHARED, settings::LOCAL] {
        settings::load(&root.join(file)).map(drop)?;
    }
    let repo = Repo::open(root)?;
    git_hooks::folder(root)?;
    require_own_files(&repo)?;
    move_pin(&repo, arguments)?;
    let has_resumed = resume(&arguments.flags)?;
    let makes_root = !has_resumed && (arguments.new_root || policy::needs_root(&site)?);
    match arguments.new_root {
        true if makes_root => policy::settle_anew(&site, &arguments.signer)?,
        _ => policy::settle(&site, &arguments.signer)?,
    }
    let is_all = arguments.all || all::is_wanted(&Project::here()?)?;
    // Our own command must be there before the folder of commands is signed as it stands.
    register(&Project::here()?)?;
    say(format!(
        "registered the Claude Code hooks in {} and {}",
        settings::SHARED,
        settings::LOCAL
    ));
    if is_all {
        all::cover_every_client(&Project::here()?)?;
    }
    let project = Project::here()?;
    let of_clients = all::register_in_repository(&project, is_all)?;
    let spelled = |paths: &[PathBuf]| -> Vec<String> {
        let inside = paths.iter().map(|it| it.strip_prefix(root).unwrap_or(it));
        inside.map(|it| quote(&it.to_string_lossy())).collect()
    };
    let hooks = managers::register(&site)?;
    say(format!(
        "registered the git hooks in {}",
        spelled(&hooks.places).join(" and ")
    ));
    let formatters = formatters::exclude_signed_files(root, project.layout())?;
    for file in spelled(&formatters.changed) {
        say(format!("kept formatters away from signed files in {file}"));
    }
    let any_skill = SKILLS_FOLDER.join("any").join(SKILL_FILE);
    let of_git = [
        require_committable(&repo),
        project.live()?.require_not_in_lfs(&any_skill),
        if is_all {
            all::require_signable(&project)
        } else {
            coverage::require_all_covered(&project)
        },
    ];
    let of_git: Vec<_> = of_git.into_iter().filter_map(Result::err).collect();
    let warnings = hooks.warnings.iter().chain(&formatters.warnings);
    warnings.chain(&of_git).for_each(terminal::warn);
    let to_commit = [of_clients, hooks.to_commit, formatters.changed].concat();
    if makes_root {
        return sign_root(&site, arguments, &to_commit).map(|()| Exit::Done);
    }
    if !to_commit.is_empty() {
        say(format!(
            "so that teammates get them too, commit: {}",
            spelled(&to_commit).join(" ")
        ));
    }
    // This also searches the history once, so that no hook has to.
    let mut findings = project.reopen()?.findings()?;
    findings.retain(checkout::Finding::is_error);
    match findings.iter().find(|finding| finding.is_general) {
        Some(cause) => terminal::warn(&cause.to_error()),
        None if findings.is_empty() => {}
        None => terminal::warn(
            &Error::input("some protected files are not approved")
                .help("see which: skill-patch status"),
        ),
    }
    Ok(Exit::Done)
}

fn for_user(arguments: &Arguments) -> Result<Exit> {
    if arguments.new_root || arguments.root.is_some() {
        let from_here = |key: &String| match Path::new(key).is_file() {
            true => real_path(key.as_ref()).to_string_lossy().into_owned(),
            false => key.clone(),
        };
        let signers = Vec::from_iter(arguments.signer.iter().map(from_here));
        user::enter_store()?;
        move_pin(&Repo::from_environment()?, arguments)?;
        if arguments.new_root {
            policy::settle_anew(&Project::site_here()?, &signers)?;
            policy::sign_root(
                &Flags {
                    commit: true,
                    ..arguments.flags.clone()
                },
                true,
            )?;
        }
        return user::run(&signers, &arguments.flags);
    }
    user::run(&arguments.signer, &arguments.flags)
}

/// `written` are the files outside `.claude` that `init` has changed.
fn sign_root(site: &Site, arguments: &Arguments, written: &[PathBuf]) -> Result<()> {
    let written = Paths::from_iter(
        written
            .iter()
            .filter_map(|path| site.relative(&site.root.join(path))),
    );
    let mut others = written.clone();
    others.extend([settings::SHARED, setup::COMMAND_PATH].map(RepoPath::to_owned));
    let done = policy::sign_root_with(&arguments.flags, arguments.new_root, others)?;
    if done.committed == Committed::No {
        let project = Project::here()?;
        let mut places = covered_places(&project, project.layout().clone())?;
        places.extend(written.iter().map(|path| quote(path)));
        say("next, commit it:");
        say(format!(
            "  git add {} && git commit -m \"{}\"",
            places.join(" "),
            done.message.trim()
        ));
    }
    if arguments.new_root {
        say(format!(
            "every other clone, server and CI job must be given: --root {}",
            done.statement
        ));
    }
    Ok(())
}

/// `.claude`, and the protected places outside it that exist.
fn covered_places(project: &Project, layout: Layout) -> Result<Vec<String>> {
    let mut all = project.skills()?;
    all.extend(layout.skill_folders.iter().map(RepoPath::to_owned));
    all.extend(layout.protect.anchors());
    all.extend(layout.links.targets.into_values().flatten());
    all.retain(|it| !it.is_top() && project.site.root.join(it).exists());
    let mut places = vec![RepoPath::new(".claude")];
    for place in &all {
        if !places.iter().any(|it| place.is_within(it)) {
            places.push(place);
        }
    }
    let ignored = project.repo.ignored(&places[1..])?;
    places.retain(|it| !ignored.contains(*it));
    Ok(places.iter().map(|it| quote(it)).collect())
}

/// The repository here, if it is a bare one that receives pushes. The folder that holds a bare
/// repository and its worktrees is none.
pub fn server() -> Result<Option<Repo>> {
    let bare = Repo::from_environment().ok().filter(|repo| repo.is_bare());
    let here = real_path(Path::new("."));
    let is_above_worktrees = |repo: &Repo| {
        let git_dir = real_path(&repo.site().git_dir);
        let is_pointed_to = Site::of(&here).is_some_and(|it| real_path(&it.git_dir) == git_dir);
        is_pointed_to && !here.starts_with(git_dir)
    };
    match bare {
        Some(repo) if is_above_worktrees(&repo) => Err(Repo::needs_work_tree()),
        bare => Ok(bare),
    }
}

/// Written afresh outside a sparse checkout, these would take the place of the committed ones.
fn require_own_files(repo: &Repo) -> Result<()> {
    let layout = Layout::default();
    let live = WorkTree::new(
        repo,
        &repo.site().root,
        repo.tree_of(repo.head()?)?,
        &layout,
    );
    for path in [
        settings::SHARED,
        setup::COMMAND_PATH,
        setup::ATTRIBUTES_PATH,
    ] {
        live.require_checked_out(path)?;
    }
    Ok(())
}

fn move_pin(repo: &Repo, arguments: &Arguments) -> Result<()> {
    if let Some(name) = &arguments.root {
        let root = pin::chosen(Some(repo), name, &SignatureChecker::default())?;
        pin::save(repo.site(), &root)?;
        say(format!("the root of trust here is now {}", root.id));
    }
    Ok(())
}

fn register(project: &Project) -> Result<()> {
    let site = &project.site;
    let on_error = project.policy()?.settings.on_error;
    let root = &site.root;
    let folder = programs::folder();
    let shared = root.join(settings::SHARED);
    match setup::require_free(project, &shared) {
        Ok(()) => _ = settings::update(&shared, |found| settings::register(found, on_error))?,
        Err(_) if settings::is_registered(&settings::load(&shared)?, on_error) => {}
        Err(error) => terminal::warn(&error.note("it lacks some of the hooks")),
    }
    settings::update(&root.join(settings::LOCAL), |local| {
        settings::register(local, on_error);
        settings::set_member(local, "env", settings::BIN_VARIABLE, Some(&folder));
    })?;
    let of_this_clone = format!("/{}\n/{}.yml\n", settings::LOCAL, lefthook::LOCAL_NAME);
    blocks::set(&site.common_dir().join("info/exclude"), &of_this_clone)?;
    programs::note_in_git(site)?;
    for (path, text) in [
        (setup::COMMAND_PATH, setup::COMMAND),
        (setup::ATTRIBUTES_PATH, setup::ATTRIBUTES),
    ] {
        if project.is_rooted() && project.layout().needs_approval(path, Mode::Plain) {
            continue;
        }
        let old = disk::read_if_there(&root.join(path), base::limits::SMALL_FILE_BYTES)?;
        // The Python tool's command of this name runs its scripts, which would rewrite signed proposals.
        if old.is_none_or(|old| String::from_utf8_lossy(&old).contains("skill-patch-apply.py")) {
            disk::replace(&root.join(path), text.as_bytes(), 0o666)?;
        }
    }
    Ok(())
}

fn on_server(repo: &Repo, arguments: &Arguments) -> Result<Exit> {
    if !arguments.signer.is_empty() {
        return Err(Error::input("a bare repository has no policy to write")
            .help("to pin its signers: git config --add skill-patch.trust FINGERPRINT"));
    }
    if arguments.new_root {
        return Err(Error::input("a bare repository cannot make a root")
            .help("to let one in that the Owner has confirmed: skill-patch init --root ID"));
    }
    move_pin(repo, arguments)?;
    let root = &repo.site().root;
    git_hooks::SERVER.install(&git_hooks::folder(root)?.join(git_hooks::SERVER.name))?;
    programs::note_in_git(repo.site())?;
    say("registered the pre-receive hook");
    Ok(Exit::Done)
}
