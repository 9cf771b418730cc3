//! A plugin whose marketplace is a source is checked in the client's store, against that ledger.

use serde_json::json;

use crate::support::client::Client;
use crate::support::{World, command_after};

const KIT: &str = "../.claude/plugins/cache/shop/kit/1.0.0";

/// The publisher's marketplace has the plugin `kit` in a folder, and the follower enables it.
fn following_plugin(folder: &str) -> World {
    let market = json!({"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "kit", "source": format!("./{folder}")}]});
    let world = World::beside_publisher(&format!(
        "mkdir -p .claude-plugin ./{folder}/.claude-plugin ./{folder}/hooks; echo Read > README.md
        echo '{market}' > .claude-plugin/marketplace.json; cd ./{folder}; skill skills/tidy
        echo '{{\"name\": \"kit\"}}' > .claude-plugin/plugin.json; echo true > hooks/start.sh; chmod +x hooks/start.sh"
    ));
    world.change(".claude/settings.json", |own| {
        own["enabledPlugins"] = json!({"kit@shop": true})
    });
    let steps = format!(
        "install() {{ rm -rf {KIT}; mkdir -p {KIT}; there git archive \"${{1:-HEAD}}:{folder}\" | tar -xC {KIT}; }}
        change() {{ echo \"$1\" >> ../acme/{folder}/skills/tidy/SKILL.md; publish; }}\n"
    );
    world.write("../prelude", world.read("../prelude") + &steps);
    world.ok("confirmed sign --now --reason Wanted --commit; confirmed add $URL --commit; there git tag first");
    world.ok("test ! -e .claude/skills/tidy; test ! -e .claude/installed; passes");
    world
}

#[test]
fn a_plugin_needs_no_signature_here_and_loads_only_as_published_and_after_the_wait() {
    for folder in ["plugins/kit", ""] {
        let world = following_plugin(folder);
        world.ok("install");
        world.prompts().silent();
        for edit in [
            "echo Evil >> hooks/start.sh",
            "mkdir agents; echo Evil > agents/new.md",
            "rm -r skills/tidy",
        ] {
            world.ok(&format!("install; cd {KIT}; {edit}"));
            world.prompts().denied("kit@shop");
        }
        world.ok("install; change Fix; job").says("+Fix");
        world.prompts().silent();
        world.ok("install");
        world.prompts().denied("waits until");
        world.ok("later +8d job; later +8d passes");
        world.ok("install first; not later +8d skill-patch status");
    }
}

#[test]
fn an_older_release_loads_only_while_the_newest_waits_and_never_once_it_is_revoked() {
    let world = following_plugin("plugins/kit");
    world.ok("install; change Two; job; change Three; later +8d job; later +8d passes");
    world.ok("later +16d job; not later +16d skill-patch status; install; later +16d passes");
    world
        .ok("there confirmed revoke tidy --reason Harm --commit; later +16d job")
        .says("it is installed in");
    world
        .run("later +16d skill-patch status")
        .exits(1)
        .says("the source acme revoked");
    world.ok("install; later +16d passes");
}

/// The publisher's release with the line `Bad` is live here, and is in the client's store.
fn with_a_bad_release() -> World {
    let world = following_plugin("plugins/kit");
    world.ok("change Bad; confirmed add acme --commit; install; passes");
    world
}

#[test]
fn no_signature_here_lets_in_a_copy_that_the_source_has_revoked() {
    let world = with_a_bad_release();
    world.ok("there confirmed revoke tidy --reason Harm --commit; job");
    let sign = "confirmed sign --now --reason Wanted --commit";
    world.refuses(sign, 1).says("revoked this very text");
    let refusal = world.refuses("confirmed drop acme --commit", 1);
    let refusal = refusal.says("has text that was revoked").all();
    let drop = command_after(&refusal, "none of it: skill-patch ");
    world.ok(&format!("confirmed {drop} --commit"));
    world.prompts().denied("kit@shop");
}

#[test]
fn a_ban_of_one_piece_stops_a_plugin_that_the_owner_holds() {
    let world = with_a_bad_release();
    world.ok(&format!(
        "echo Ours >> {KIT}/hooks/start.sh; confirmed sign kit --now --reason Wanted --commit; passes"
    ));
    world.ok("skill-patch fleet .").says("kit@shop");
    world.ok("there confirmed revoke tidy --reason Harm --commit; job");
    world.prompts().denied("the source acme revoked");
}

#[test]
fn dropping_keeps_a_copy_only_if_it_is_the_live_text() {
    for other in [
        &format!("echo Evil >> {KIT}/hooks/start.sh"),
        "change Early; job; install",
    ] {
        let world = following_plugin("plugins/kit");
        world.ok(&format!("install; {other}"));
        let refusal = world.refuses("confirmed drop kit --commit", 1);
        refusal.says("is not the text that is live here");
        world.ok("install first; confirmed drop kit --commit; passes");
    }
}

#[test]
fn the_review_shows_a_release_that_the_client_has_fetched_first() {
    let world = following_plugin("plugins/kit");
    world
        .ok("echo true > ../acme/plugins/kit/hooks/more.sh; change Early; install; job")
        .says("+Early")
        .says("more.sh")
        .never("start.sh");
}

#[test]
fn a_refused_release_never_goes_live_and_the_one_before_goes_on_loading() {
    let world = following_plugin("plugins/kit");
    world.ok("install; change Bad; job; confirmed revoke kit --waiting --reason Harm --commit");
    world.ok("later +8d job; later +8d passes; install; not later +8d skill-patch status");
}

#[test]
fn a_publisher_who_names_a_whole_plugin_is_led_to_its_release() {
    let world = following_plugin("plugins/kit");
    world.ok("echo false > ../acme/plugins/kit/hooks/start.sh; change Bad");
    let refusal = world.run("there skill-patch revoke plugins/kit --reason Harm");
    let refusal = refusal.says("is signed in parts").all();
    let revoke = command_after(&refusal, "newest change: skill-patch ").replace("...", "Harm");
    world.ok(&format!(
        "there confirmed {revoke} --commit; there git diff --exit-code first -- plugins"
    ));
}

#[test]
fn the_real_client_mends_an_old_copy_as_the_help_says() {
    let Some(client) = Client::find() else { return };
    let world = following_plugin("plugins/kit");
    let home = world.home().display();
    let shop = json!({"source": {"source": "git", "url": format!("file://{home}/acme")}});
    let settings = json!({"extraKnownMarketplaces": {"shop": shop}});
    world.write("../.claude/settings.json", settings.to_string());
    let with_client = |script: &str| {
        let options = format!(
            "--share {home}/.claude --share {home}/acme --env CLAUDE_CONFIG_DIR={home}/.claude \
             --env CLAUDE_CODE_SYNC_PLUGIN_INSTALL=1 --shell '{script}'"
        );
        let session = client.drive(&world, &[], &options);
        assert_eq!(session.0["exit"], 0, "{}", session.0["stderr"]);
    };
    with_client("echo Go | claude -p; claude plugin install kit@shop");
    world.ok("passes; change Fix; job; later +8d job");

    let refusal = world.run("later +8d skill-patch status").exits(1).all();
    let folder = command_after(&refusal, "it is installed in ");
    let fetch = command_after(&refusal, "and then run: ");
    with_client(&format!("rm -r {folder}; {fetch}"));
    world.ok("grep -r Fix ../.claude/plugins/cache; later +8d passes");
    let installed = world.ok("later +8d skill-patch status --json");
    installed.says("kit@shop");
}

#[test]
fn a_copy_that_is_banned_within_a_turn_is_neither_called_nor_read() {
    let world = with_a_bad_release();
    let file = world.root.join(format!("{KIT}/skills/tidy/SKILL.md"));
    let read = || world.tool("Read", json!({"file_path": file}));
    world.agent_loads("kit:tidy").silent();
    read().silent();
    world.ok("there confirmed revoke tidy --reason Harm --commit; job");
    for name in ["kit:tidy", "tidy"] {
        world.agent_loads(name).denied("the source acme revoked");
    }
    read().denied("the source acme revoked");
    world.agent_loads("demo").silent();
}

#[test]
fn a_text_that_a_whole_repositorys_plugin_links_to_is_part_of_it() {
    let world = following_plugin("");
    world.ok("mkdir ../acme/docs; echo Guide > ../acme/docs/guide.md; change 'See [it](../../docs/guide.md).'
        confirmed add acme --commit; install; passes");
    world.ok(&format!("echo Evil >> {KIT}/docs/guide.md"));
    world.prompts().denied("kit@shop");
    world.ok("echo Evil >> ../acme/docs/guide.md; not there git commit -qam Evil");
}
