//! The scheduled jobs, run as each service would run them, with stand-ins for `gh` and `curl`.

use crate::support::{World, last_step};

/// It logs its call, keeps the description, and lists one request once there is one.
const SERVICE: &str = r#"#!/bin/sh
echo "$@" >> $HOME/calls
for word; do case ${word#description@} in $TMPDIR/*) cp "${word#description@}" $HOME/description ;; esac; done
case "$*" in
  'pr list'*) [ ! -e $HOME/description ] || echo 7 ;;
  *state=opened*) [ -e $HOME/description ] && echo '[{"id":1234,"iid":7,"author":{"id":1,"iid":2}}]' || echo '[]' ;;
esac
"#;

#[test]
fn each_opens_one_request_whose_description_is_the_review_and_keeps_it_fresh() {
    let services = [
        ("github", "pr create", "pr edit 7"),
        ("gitlab", "title=Update skills", "merge_requests/7"),
    ];
    for (service, opens, edits) in services {
        let world = World::following();
        world.write("../bin/gh", SERVICE);
        world.write("../bin/curl", SERVICE);
        world.write(
            "../steps",
            last_step(&format!("hooks/{service}-update.yml"), "update"),
        );
        let job = "chmod +x ../bin/*; rm -rf ../job; git clone -q . ../job; cd ../job
            export PATH=$HOME/bin:$PATH GNUPGHOME=/nonexistent CI_SERVER_URL=https://localhost CI_DEFAULT_BRANCH=main
            export CI_COMMIT_SHA=$(git rev-parse HEAD) CI_PROJECT_URL=$HOME/project";
        world.ok(&format!("{job}; sh -e ../steps; test ! -e ../calls"));

        world.ok(&format!(
            "release '@everyone </details>'; {job}; sh -e ../steps"
        ));
        world.ok("cat ../calls").says(opens).never(edits);
        world
            .ok("cat ../description")
            .says("```diff")
            .says("+@everyone")
            .says("waits");
        world
            .ok(&format!("{job}; later +5d sh -e ../steps; cat ../calls"))
            .says(edits);
        world.ok("later +5d skill-patch verify main...skill-patch/update; git merge -q skill-patch/update");
        world.ok(&format!(
            "{job}; later +13d sh -e ../steps; grep everyone $PDF"
        ));
    }
}
