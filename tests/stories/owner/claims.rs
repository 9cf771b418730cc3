//! The claims of a rationale are checked, and checking them runs nothing.

use insta::assert_snapshot;

use crate::support::World;

const CODE: &str = r#"open("ran", "w")
"""
def only_in_a_string(): pass
"""
class TestThings:
    async def test_one(self):
        def inner(): pass
"#;

#[test]
fn each_kind_of_claim_holds_or_fails_without_running_anything() {
    let world = World::new();
    world.write("tool/__init__.py", CODE);
    world.write("conftest.py", CODE.replace('\n', "\r\n"));
    world.write("broken.py", "def f(:\n");
    world.write("os.py", "");
    world.ok("ln -s ../prelude outside; git tag abcdef0");
    let commit = world.ok("git rev-parse --short=12 HEAD").out;
    let claims = format!(
        "path_exists:README.md. path_exists:gone path_exists:../prelude path_exists:outside
        function_exists:`conftest.py:inner` function_exists:conftest.py:only_in_a_string
        function_exists:broken.py:f function_exists:conftest.py:TestThings
        sha_exists:{commit} sha_exists:abcdef0
        line_range:conftest.py:2-7 line_range:conftest.py:2-8 line_range:conftest.py:3-2
        test_passes:conftest.py::TestThings::test_one test_passes:conftest.py::test_one
        import_resolves:tool.part import_resolves:os import_resolves:missing
        is_good:trust_me"
    );
    let tokens = claims.split_whitespace().map(|it| format!("CLAIM:{it}\n"));
    world.write("../rationale", tokens.collect::<String>());
    world.ok("echo A >> $DEMO; signs 1 --rationale \"$(cat ../rationale)\"");
    world.ok("grep -qx 'claims_declared: true' $P/SP-001-*.md");

    let shown = world.ok("skill-patch show SP-001 --json").json();
    let checked = shown["claims"].as_array().unwrap().iter();
    let lines = checked.map(|it| {
        format!(
            "{} {} {}: {}\n",
            it["outcome"], it["kind"], it["arguments"], it["why"]
        )
    });
    let lines = lines
        .collect::<String>()
        .replace('"', "")
        .replace(commit.trim(), "COMMIT");
    assert_snapshot!(lines, @"
    holds path_exists README.md: null
    fails path_exists gone: there is no such path
    fails path_exists ../prelude: it lies outside the repository
    fails path_exists outside: it lies outside the repository
    holds function_exists conftest.py:inner: null
    fails function_exists conftest.py:only_in_a_string: the file defines no such function
    fails function_exists broken.py:f: the file is not valid Python
    fails function_exists conftest.py:TestThings: the file defines no such function
    holds sha_exists COMMIT: null
    fails sha_exists abcdef0: this clone has no one object of that name
    holds line_range conftest.py:2-7: null
    fails line_range conftest.py:2-8: the file has 7 lines
    fails line_range conftest.py:3-2: the range is empty
    unproven test_passes conftest.py::TestThings::test_one: the test exists, and was not run
    fails test_passes conftest.py::test_one: the file defines no such test
    holds import_resolves tool.part: null
    fails import_resolves os: that is Python's own module
    fails import_resolves missing: the top of the repository has no such module
    fails is_good trust_me: there is no such kind of claim
    ");
    assert!(!world.has("ran") && !world.has("tool/__pycache__"));
}

#[test]
fn claims_past_the_limit_are_not_taken_for_checked() {
    let world = World::new();
    world.ok("echo A >> $DEMO; signs 1 --rationale \"$(yes CLAIM:path_exists:README.md | head -n 201)\"")
        .says("claim unproven: path_exists README.md (only the first 200 are checked, and there are 201)");
}
