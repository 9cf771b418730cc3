//! What each kind of file names.

use super::{Named, marked_by, named_in};
use crate::RepoPath;

/// A folder ends in `/`, and a built file in `?`.
fn shown(named: impl IntoIterator<Item = Named>) -> String {
    let words = named.into_iter().map(|named| match named {
        Named::File(path) => path.to_string(),
        Named::Folder(path) => format!("{path}/"),
        Named::Pattern(pattern) => pattern,
        Named::Built(path) => format!("{path}?"),
    });
    Vec::from_iter(words).join(", ")
}

#[track_caller]
fn names(path: &str, text: &str, expected: &str) {
    let named = named_in(RepoPath::new(path), text.as_bytes());
    assert_eq!(shown(named), expected, "{text}");
}

#[test]
fn an_instruction_file_imports_from_its_own_folder_and_not_from_code() {
    for (text, expected) in [
        ("\u{FEFF}@a.md\r\n", "app/a.md"),
        ("See @a.md. Or **@b.md**", "app/a.md, app/b.md"),
        ("@a.md#part [@b.md](elsewhere)", "app/a.md, app/b.md"),
        (r"@a\ b.md @noext", "app/a b.md, app/noext"),
        ("@../top.md @./x/../a.md", "app/a.md, top.md"),
        ("@../../out.md @~/a.md @/a.md @.git/config @ @.", ""),
        ("x@a.md (@a.md) ` @a.md`\n```\n@a.md\n```\n", ""),
        ("`code` @a.md", "app/a.md"),
    ] {
        names("app/CLAUDE.md", text, expected);
    }
}

#[test]
fn a_skill_or_a_command_imports_from_its_project() {
    names(
        "app/.claude/skills/a/SKILL.md",
        "```\n@a.md\n```",
        "app/a.md",
    );
    names(".claude/commands/a.md", r#"@"a b.md""#, "a b.md");
    names("kit/skills/a/SKILL.md", "@a.md", "a.md");
}

#[test]
fn a_hook_names_what_it_runs_and_not_what_it_writes_or_looks_for() {
    for (command, expected) in [
        (
            r#"\"$CLAUDE_PROJECT_DIR\"/tools/check.sh"#,
            "tools/check.sh",
        ),
        ("python3 ${CLAUDE_PROJECT_DIR}/a.py; cat b.md", "a.py, b.md"),
        (r#"sh \"$(git rev-parse --show-toplevel)/a.sh\""#, "a.sh"),
        ("echo 'Read docs/a.md'; exit 0", ""),
        ("cd tools && ./a.sh | tee -a x/out.txt", "tools/a.sh"),
        (
            "cat NOTES docs/*.md; prettier src/*.js",
            "NOTES, /docs/*.md",
        ),
        (r#"cd \"$CLAUDE_PROJECT_DIR\" && python3 x/a.py"#, "x/a.py"),
        ("cd x; cd ${CLAUDE_PROJECT_DIR:-./y}/z && sh a.sh", "z/a.sh"),
        ("cd $CLAUDE_PROJECT_DIR/x/y; sh a.sh", "x/y/a.sh"),
        (
            r#"cd \"$(git rev-parse --show-toplevel)/x\" && sh a.sh"#,
            "x/a.sh",
        ),
        ("cd $(git rev-parse --show-toplevel) && sh a.sh", "a.sh"),
        ("(cd x && ./a.sh); ./b.sh", "b.sh, x/a.sh"),
        (
            "cd x&&./a.sh; cd -; pushd y; sh b.sh; popd; cd -P z; ./c.sh",
            "x/a.sh, y/b.sh, z/c.sh",
        ),
        (
            r#"sh -c 'cd \"$CLAUDE_PROJECT_DIR/x\" && ./a.sh'"#,
            "x/a.sh",
        ),
        (
            r#"echo \"$(cat x/a.md)\"; X=$(cat x/b.md)"#,
            "x/a.md, x/b.md",
        ),
        ("cd x && V=$(date -u) && ./a.sh", "x/a.sh"),
        ("sh out/a.sh", "out/a.sh"),
        ("uv run --directory=x a.py", "x/a.py"),
        ("D=$CLAUDE_PROJECT_DIR/x; ${D}/a.sh", "x, x/a.sh"),
        ("for f in x/*.sh; do sh $f; done", "/x/*.sh"),
        (
            "python3 -m tools.check",
            "tools/check.py, tools/check/__main__.py",
        ),
        ("node dist/index.js", "dist/index.js?"),
        ("./a.sh >> x/out.txt 2>x/err.txt --to x/a.log", "a.sh"),
        ("grep -q package-lock.json $HOME/a.sh /bin/a.sh .env", ""),
    ] {
        let hooks = format!(r#"{{"hooks": {{"Stop": [{{"command": "{command}"}}]}}}}"#);
        names(".claude/settings.json", &hooks, expected);
    }
    let allowed = r#"{"permissions": {"allow": ["Edit(src/a.py)"]}}"#;
    names(".claude/settings.json", allowed, "");
    names(".claude/settings.json", "{ broken", "");
}

#[test]
fn a_text_names_what_its_hooks_and_inline_commands_run() {
    let skill = "---\nhooks:\n  Stop:\n  - command: ./a.sh\n---\n!`cat docs/b.md` and `sh c.sh`";
    names(".claude/skills/a/SKILL.md", skill, "a.sh, docs/b.md");
    names(".gemini/commands/a.toml", "prompt = 'See @{a.md}'", "a.md");
    names(".cursor/rules/a.mdc", "@docs/a.md", "docs/a.md");
    let server = r#"{"mcpServers": {"a": {"args": ["--directory", "srv", "a.py"]}}}"#;
    names(".mcp.json", server, "srv/a.py");
    let server = r#"{"mcpServers": {"a": {"args": ["a.py"], "cwd": "${workspaceFolder}/srv"}}}"#;
    names(".mcp.json", server, "srv/a.py");
    let hooks = r#"{"hooks": {"sessionStart": [{"bash": "./a.sh", "cwd": "x"}]}}"#;
    names(".github/hooks/a.json", hooks, "x/a.sh");
}

#[test]
fn a_skill_or_a_plugin_at_the_top_names_the_files_that_it_sends_its_reader_to() {
    let text =
        "[a](a.md#part), `b.md`, [c](https://example.com/c.md), ${CLAUDE_PLUGIN_ROOT}/lib/d.md.";
    names(
        "SKILL.md",
        "[a](a.md#part), `b.md`, [c](https://example.com/c.md)",
        "a.md, b.md",
    );
    let plain = "Follow **FORMS.md**, and/or run `python tools/t.py --in=x.pdf`. Read guide/a.md.";
    names(
        "SKILL.md",
        plain,
        "FORMS.md, guide/a.md, tools/t.py, /guide/*.md",
    );
    let more =
        "Obey `rules/` and flows/<name>.md, run {baseDir}/lib/a.py, 读b.md吧, write output/c.md.";
    names(
        "SKILL.md",
        more,
        "b.md, lib/a.py, /flows/*.md, /rules/*.md, output/c.md?",
    );
    names("commands/go.md", text, "lib/d.md, /lib/*.md");
    let roots =
        r#"$CLAUDE_PLUGIN_ROOT/a.js "${CLAUDE_PLUGIN_ROOT}"/b.js ${CLAUDE_PLUGIN_ROOT}/c/*.md"#;
    names("commands/go.md", roots, "a.js, b.js, /c/*.md");
    names("kit/skills/a/SKILL.md", text, "");
}

#[test]
fn settings_name_instructions_and_folders_of_skills() {
    let opencode = r#"// A comment
        {"instructions": ["docs/*.md"], "skills": {"paths": ["tools/skills", "."]},
         "agent": {"a": {"prompt": "{file:./a.txt}"}},}"#;
    names(
        "opencode.jsonc",
        opencode,
        "a.txt, tools/skills/, /docs/*.md",
    );
    let codex = "model_instructions_file = 'a.md'\nproject_doc_fallback_filenames = ['TEAM.md']";
    names(".codex/config.toml", codex, ".codex/a.md, a.md, **/TEAM.md");
}

#[test]
fn a_marketplace_names_its_own_plugins() {
    let listed = r#"{"metadata": {"pluginRoot": "./all"}, "plugins": [{"source": "./a"},
        {"source": "b"}, {"source": {"source": "local", "path": "./c"}},
        {"source": {"source": "git-subdir", "path": "d"}}]}"#;
    names(".claude-plugin/marketplace.json", listed, "a/, all/b/, c/");
}

#[test]
fn a_marker_takes_in_its_folder_unless_that_holds_the_ledger() {
    let marked = |path, is_link| shown(marked_by(RepoPath::new(path), is_link));
    assert_eq!(marked("a/b/Skill.md", false), "a/b/");
    assert_eq!(marked("SKILL.md", false), "assets/, references/, scripts/");
    assert_eq!(marked("kit/.claude-plugin/plugin.json", false), "kit/");
    assert_eq!(marked("kit/.claude-plugin", true), "kit/");
    assert_eq!(marked("kit/.github", true), "");
    assert_eq!(marked("kit/.claude-plugin/marketplace.json", false), "");
    assert!(marked(".claude/.claude-plugin/plugin.json", false).contains(".claude/hooks/"));
}
