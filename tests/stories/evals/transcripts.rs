//! What `learn --list` makes of each client's transcripts. The records have the shapes that the
//! real clients write, without the keys that play no part.

use serde_json::{Value, json};

use crate::support::World;

const TIME: &str = "2099-01-01T12:00:00.000Z";
const OUTPUT: &str = "No, TOOL_OUTPUT";

fn write(world: &World, path: &str, records: &[Value]) {
    let lines = records.iter().cloned().map(|mut record| {
        record["timestamp"] = json!(TIME);
        format!("{record}\n")
    });
    world.write(&format!("../{path}"), String::from_iter(lines));
}

pub fn said(content: Value) -> Value {
    json!({"type": "user", "message": {"content": content}})
}

fn called(tool: &str, input: Value, is_error: bool, result: &str) -> [Value; 2] {
    let call = json!({"type": "tool_use", "id": "t", "name": tool, "input": input});
    let result =
        json!({"type": "tool_result", "tool_use_id": "t", "is_error": is_error, "content": result});
    [
        json!({"type": "assistant", "message": {"content": [call]}}),
        said(json!([result])),
    ]
}

pub fn loaded(skill: &str) -> [Value; 2] {
    called("Skill", json!({"skill": skill}), false, "Launching")
}

pub fn claude(world: &World, session: &str, records: &[Value]) {
    let records = records.iter().map(|own| {
        let mut record = json!({"cwd": world.root, "sessionId": session, "entrypoint": "cli"});
        record
            .as_object_mut()
            .unwrap()
            .extend(own.as_object().unwrap().clone());
        record
    });
    write(
        world,
        &format!(".claude/projects/p/{session}.jsonl"),
        &Vec::from_iter(records),
    );
}

fn exchange(request: &str, reply: &str) -> Vec<Value> {
    [
        &[said(json!(request))][..],
        &loaded("demo"),
        &[said(json!(reply))],
    ]
    .concat()
}

/// A request, a load of `demo`, and the person's reply.
pub fn conversation(world: &World, session: &str, request: &str, reply: &str) {
    claude(world, session, &exchange(request, reply));
}

fn codex(world: &World, name: &str, source: Value) {
    let item =
        |item| json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
    let says =
        |text| item(json!({"type": "UserMessage", "content": [{"type": "text", "text": text}]}));
    let read = json!([{"type": "read", "path": ".claude/skills/demo/SKILL.md"}]);
    let records = [
        json!({"type": "session_meta", "payload": {"id": name, "cwd": world.root, "source": source}}),
        says(name),
        item(json!({"type": "CommandExecution", "exit_code": 0, "parsed_cmd": read})),
        item(json!({"type": "CommandExecution", "exit_code": 3, "aggregated_output": OUTPUT})),
        json!({"type": "response_item", "payload": {"role": "user", "content": [{"text": OUTPUT}]}}),
        says("No, date it"),
    ];
    write(
        world,
        &format!(".codex/sessions/2099/01/01/rollout-{name}.jsonl"),
        &records,
    );
}

fn gemini(world: &World) {
    let says = |id, part| json!({"id": id, "type": "user", "content": [part, {"text": OUTPUT}]});
    let calls = |id, call| json!({"id": id, "type": "gemini", "toolCalls": [call]});
    let result = json!({"functionResponse": {"response": {"output": format!("Output: {OUTPUT}\nExit Code: 3\nProcess Group PGID: 5")}}});
    let failed = calls(
        "3",
        json!({"name": "run_shell_command", "status": "success", "result": [result]}),
    );
    let records = [
        json!({"sessionId": "g", "kind": "main"}),
        says("0", json!({"text": "<session_context>\nHello"})),
        says("1", json!({"text": "Gemini CLI"})),
        json!({"$set": {}}),
        calls(
            "2",
            json!({"name": "activate_skill", "status": "success", "args": {"name": "demo"}}),
        ),
        failed.clone(),
        failed,
        says("4", result),
        says("5", json!({"text": "No, date it"})),
    ];
    write(world, ".gemini/tmp/project/chats/session-1.jsonl", &records);
    world.write(
        "../.gemini/tmp/project/.project_root",
        world.root.to_str().unwrap(),
    );
}

fn copilot(world: &World) {
    let records = [
        (
            "session.start",
            json!({"sessionId": "c", "context": {"cwd": world.root}}),
        ),
        ("user.message", json!({"content": "Copilot CLI"})),
        ("skill.invoked", json!({"name": "demo"})),
        (
            "tool.execution_complete",
            json!({"success": true, "shellExecution": {"exitCode": 3}, "result": {"content": OUTPUT}}),
        ),
        (
            "user.message",
            json!({"content": OUTPUT, "source": "skill-demo"}),
        ),
        ("user.message", json!({"content": "No, date it"})),
    ];
    let records = records.map(|(kind, data)| json!({"type": kind, "data": data}));
    write(world, ".copilot/session-state/c/events.jsonl", &records);
}

fn opencode(world: &World) {
    let parts = json!([
        ["user", {"type": "text", "text": "OpenCode"}],
        ["assistant", {"tool": "skill", "state": {"status": "completed", "input": {"name": "demo"}}}],
        ["assistant", {"tool": "bash", "state": {"status": "completed", "output": OUTPUT, "metadata": {"exit": 3}}}],
        ["user", {"type": "text", "text": OUTPUT, "synthetic": true}],
        ["user", {"type": "text", "text": "No, date it"}],
    ]);
    let script = r#"
import json, os, sqlite3, sys
base = sqlite3.connect(os.path.expanduser("~/.local/share/opencode/opencode.db"))
base.executescript("""create table session (id, parent_id, directory, time_created);
    create table message (id, time_created, data); create table part (id, message_id, session_id, time_created, data)""")
base.execute("insert into session values ('s', null, ?, 0)", [os.getcwd()])
for at, (role, part) in enumerate(json.load(sys.stdin)):
    base.execute("insert into message values (?, ?, ?)", [at, at, json.dumps({"role": role})])
    base.execute("insert into part values (?, ?, 's', ?, ?)", [at, at, at, json.dumps(part)])
base.commit()"#;
    world.write("../.local/share/opencode/fill.py", script);
    let fill = "python3 ../.local/share/opencode/fill.py";
    world.feed(fill, parts.to_string().as_bytes()).exits(0);
}

fn requests(world: &World, flags: &str) -> Vec<String> {
    let all = world
        .ok(&format!("skill-patch learn --list --json {flags}"))
        .json();
    let requests = all
        .as_array()
        .unwrap()
        .iter()
        .map(|episode| episode["request"].as_str().unwrap().to_owned());
    let mut requests = Vec::from_iter(requests);
    requests.sort();
    requests
}

#[test]
fn all_five_clients_give_the_same_episode_and_no_tools_output() {
    let world = World::new();
    let mut records = exchange("Claude Code", "No, date it");
    records.splice(
        3..3,
        called("Bash", json!({}), true, &format!("Exit code 3\n{OUTPUT}")),
    );
    claude(&world, "a", &records);
    codex(&world, "Codex", json!("cli"));
    gemini(&world);
    copilot(&world);
    opencode(&world);
    let listed = world
        .ok("skill-patch learn --list --json")
        .never("TOOL_OUTPUT")
        .never("warning")
        .json();
    assert_eq!(listed.as_array().unwrap().len(), 5);
    for episode in listed.as_array().unwrap() {
        assert_eq!(episode["request"], episode["client"]);
        assert_eq!(episode["exit_codes"], json!([3]), "{episode}");
        assert_eq!(episode["correction"], "No, date it");
    }
}

#[test]
fn opencode_2_is_read_and_its_copy_of_an_older_conversation_counts_once() {
    let world = World::new();
    opencode(&world);
    let call = |name, input, exit| {
        let state = json!({"status": "completed", "input": input, "metadata": {"exit": exit}});
        json!({"content": [{"type": "text", "text": OUTPUT}, {"name": name, "state": state}]})
    };
    let records = json!([
        ["user", {"text": "OpenCode"}],
        ["assistant", call("skill", json!({"name": "demo"}), 0)],
        ["assistant", call("bash", json!({}), 3)],
        ["synthetic", {"text": OUTPUT}],
        ["user", {"text": "No, date it"}],
        ["user", {"text": "called"}],
        ["assistant", call("skill", json!({"id": "demo"}), 0)],
        ["assistant", call("shell", json!({}), 4)],
        ["user", {"text": "mentioned", "skills": [{"id": "demo"}]}],
        ["idle", {"outcome": "interrupted"}],
        ["user", {"text": "Sort it"}],
    ]);
    let script = r#"
import json, os, sqlite3, sys
base = sqlite3.connect(os.path.expanduser("~/.local/share/opencode/opencode.db"))
base.executescript("""create table session_v2 as select * from session;
    create table session_message (session_id, type, seq, time_created, data)""")
for at, (kind, data) in enumerate(json.load(sys.stdin)):
    base.execute("insert into session_message values ('s', ?, ?, ?, ?)", [kind, at, at, json.dumps(data)])
base.commit()"#;
    world.write("../upgrade.py", script);
    let records = records.to_string();
    world
        .feed("python3 ../upgrade.py", records.as_bytes())
        .exits(0);
    assert_eq!(requests(&world, ""), ["OpenCode", "called", "mentioned"]);
    world
        .ok("skill-patch learn --list")
        .never("TOOL_OUTPUT")
        .never("warning");
}

#[test]
fn only_a_persons_conversations_in_this_repository_count_and_each_once() {
    let world = World::new();
    world.ok("git init -q inner; git worktree add -q ../tree");
    let with = |request: &str, key: &str, value: Value| {
        let mut records = exchange(request, "Wrong");
        records
            .iter_mut()
            .for_each(|record| record[key] = value.clone());
        claude(&world, request, &records);
    };
    with("inner", "cwd", json!(world.root.join("inner")));
    with("tree", "cwd", json!(world.home().join("tree/gone")));
    with("subagent", "isSidechain", json!(true));
    with("headless", "entrypoint", json!("sdk-cli"));
    codex(&world, "exec", json!("exec"));
    codex(&world, "spawned", json!({"subagent": "review"}));
    conversation(&world, "first", "resumed", "Wrong");
    conversation(&world, "second", "resumed", "Wrong");
    conversation(&world, "content", "thanked", "Tak for det");
    let mut denied = exchange("denied", "Wrong");
    denied.splice(
        1..3,
        called("Skill", json!({"skill": "demo"}), true, "Denied"),
    );
    claude(&world, "denied", &denied);
    let typed = said(json!(
        "<command-name>/demo</command-name>\n<command-args>this</command-args>"
    ));
    let text = json!({"type": "user", "isMeta": true, "message": {"content": "Base directory for this skill: x"}});
    claude(&world, "typed", &[typed, text, said(json!("Wrong"))]);

    assert_eq!(requests(&world, ""), ["/demo this", "resumed", "tree"]);
    assert_eq!(
        requests(&world, "--headless"),
        ["/demo this", "exec", "headless", "resumed", "tree"]
    );
    assert_eq!(
        requests(&world, "--any-reply"),
        ["/demo this", "resumed", "thanked", "tree"]
    );
    assert_eq!(requests(&world, "other"), [""; 0]);
    let here = |session: &str| {
        world.ok(&format!(
            "CLAUDE_CODE_SESSION_ID={session} skill-patch learn --list --here"
        ))
    };
    here("headless").says("│ headless").never("│ tree");
    here("unknown").says("no skill was corrected");
}

#[test]
fn another_plugins_skill_or_a_personal_one_is_not_taken_for_ours() {
    let world = World::with(
        r#"skill kit/skills/tidy; mkdir kit/.claude-plugin; echo '{"name": "box"}' > kit/.claude-plugin/plugin.json"#,
    );
    let personal = world.home().join(".claude/skills/demo");
    for (name, folder) in [
        ("box:tidy", "/store".as_ref()),
        ("foreign:tidy", "/store".as_ref()),
        ("foreign:demo", "/store".as_ref()),
        ("demo", personal.as_path()),
    ] {
        let mut text = said(json!(format!(
            "Base directory for this skill: {}\n",
            folder.display()
        )));
        text["isMeta"] = json!(true);
        let records = [
            &[said(json!(name))][..],
            &loaded(name),
            &[text, said(json!("Wrong"))],
        ];
        claude(&world, name, &records.concat());
    }
    assert_eq!(requests(&world, ""), ["box:tidy"]);
}

#[test]
fn what_is_not_understood_is_skipped_and_named() {
    let world = World::new();
    conversation(&world, "a", "Tidy", "Wrong \u{1b}[2J");
    conversation(&world, "b", "Sort", "Wrong");
    let clean = world
        .read("../.claude/projects/p/b.jsonl")
        .replace('\n', "\r\n");
    let long = json!({"type": "user", "text": "x".repeat(9 << 20)});
    let (first, rest) = clean.split_once('\n').unwrap();
    let damaged =
        format!("\u{FEFF}{first}\n\n{long}\n{{\"type\": \"user\"}}\n{rest}{{\"type\": \"us");
    world.write("../.claude/projects/p/b.jsonl", damaged);
    world.write(
        "../.codex/sessions/2099/01/01/rollout-new.jsonl",
        "{\"version\": 9}\n",
    );
    world.write(
        "../.local/share/opencode/opencode.db",
        "This is no database, though long enough to be read as one.",
    );
    world
        .ok("skill-patch learn --list")
        .says("│ Sort")
        .says("b.jsonl: skipped 3 records")
        .says("rollout-new.jsonl: skipped")
        .says("opencode.db: skipped")
        .never("\u{1b}");
}
