//! A plugin whose marketplace is a source is checked in the client's store, against that ledger.

use serde_json::json;

use crate::support::World;

const KIT: &str = "../.claude/plugins/cache/shop/kit/1.0.0";

/// The publisher's marketplace has the plugin `kit` in a folder, and the follower enables it.
fn following_plugin(folder: &str) -> World {
    let market =
        json!({"name": "shop", "plugins": [{"name": "kit", "source": format!("./{folder}")}]});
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
