#!/usr/bin/env python3
"""Drive a real Codex, Gemini CLI, Copilot CLI or OpenCode, headless and offline, through scripted tool calls.

    drive_other.py codex|gemini|copilot|opencode CLIENT PROJECT SCRIPT [options] [-- CLIENT_FLAGS...]

SCRIPT, the isolation and the printed object are those of drive.py. Tools
go by the client's own names, and "input" is a string for a free-form tool such
as apply_patch.

Every tool call is approved and the project is trusted, so whatever stops a call
is a hook. Do not rely on "is_error": it is null in OpenAI's API, and Copilot
leaves it false on a denial. Look at the disk, or at "content".
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from drive import INSIDE, SYSTEM_PATH, Json, isolate, stream, under_run

GPT, CLAUDE, GEMINI = "gpt-5.5", "claude-sonnet-4-5", "gemini-2.5-pro"


class StandIn(ThreadingHTTPServer):
    """Plays the script in whichever of three APIs it is asked, and records every request."""

    def __init__(self, script: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = iter(script)
        self.calls: dict[str, str] = {}
        self.results: dict[str, Json] = {}
        self.requests: list[Json] = []

    def step(self, request: Json) -> Json:
        """The next reply: {"text"}, or {"id", "name", "input"}."""
        self.requests.append(request)
        # Titles and summaries are asked for without tools, and must not use up a scripted call.
        step: Json = next(self.script, {}) if offers_tools(request) else {}
        time.sleep(step.get("wait", 0))
        if "name" not in step:
            return {"text": step.get("text", "done")}
        call_id = f"call_{len(self.calls) + 1:02}"
        self.calls[call_id] = step["name"]
        return {"id": call_id, "name": step["name"], "input": step["input"]}

    def record(self, call_id: str, is_error: bool | None, content: object) -> None:
        # Gemini puts the tool's name in front of the id.
        for known, name in self.calls.items():
            if call_id.endswith(known):
                self.results.setdefault(known, {"name": name, "is_error": is_error, "content": content})

    def anthropic(self, request: Json) -> list[Json]:
        for message in request["messages"]:
            for block in message["content"] if isinstance(message["content"], list) else []:
                if block["type"] == "tool_result":
                    self.record(block["tool_use_id"], bool(block.get("is_error")), block.get("content"))
        step = self.step(request)
        block = {"type": "text" if "text" in step else "tool_use", **step}
        return stream(block, request["model"], f"msg_{len(self.requests):02}")

    def openai(self, request: Json) -> list[Json]:
        for item in request["input"]:
            if item.get("type") in ("function_call_output", "custom_tool_call_output"):
                self.record(item["call_id"], None, item["output"])
        step = self.step(request)
        item = {"id": f"item_{len(self.requests):02}", "status": "completed"}
        deltas = []
        if "text" in step:
            part = {"type": "output_text", "text": step["text"], "annotations": []}
            item |= {"type": "message", "role": "assistant", "content": [part]}
            where = {"item_id": item["id"], "output_index": 0, "content_index": 0}
            deltas = [{"type": "response.output_text.delta", "delta": step["text"], **where}]
        elif isinstance(step["input"], str):
            item |= {"type": "custom_tool_call", "call_id": step["id"], "name": step["name"], "input": step["input"]}
        else:
            arguments = json.dumps(step["input"])
            item |= {"type": "function_call", "call_id": step["id"], "name": step["name"], "arguments": arguments}
        response = {"id": f"resp_{len(self.requests):02}", "created_at": 0, "model": request["model"], "output": []}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        whole = {**response, "status": "completed", "output": [item], "usage": usage}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.added", "output_index": 0, "item": {**item, "content": []}},
            *deltas,
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": whole},
        ]

    def google(self, request: Json) -> list[Json]:
        for content in request["contents"]:
            for part in content["parts"]:
                if result := part.get("functionResponse"):
                    answer = result["response"]
                    self.record(result["id"], "error" in answer, answer.get("error", answer.get("output")))
        step = self.step(request)
        if "text" not in step:
            step = {"functionCall": {"id": step["id"], "name": step["name"], "args": step["input"]}}
        candidate = {"content": {"role": "model", "parts": [step]}, "finishReason": "STOP", "index": 0}
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        return [{"candidates": [candidate], "usageMetadata": usage}]


def offers_tools(request: Json) -> bool:
    """Codex lists a newer model's tools among the input items."""
    return any(part.get("tools") for part in [request, *request.get("input", [])])


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        api = {
            "messages": self.server.anthropic,
            "responses": self.server.openai,
            "streamGenerateContent": self.server.google,
            "generateContent": self.server.google,
        }.get(route)
        if api is None:
            self.send_error(404)
            return
        events = api(json.loads(body))
        whole = route == "generateContent"
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if whole else "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write((json.dumps(event) if whole else f"{name}data: {json.dumps(event)}\n\n").encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep stderr for real errors."""


@dataclass(frozen=True)
class Run:
    home: Path
    project: Path
    url: str
    prompt: str
    model: str | None
    trusted: bool
    resumed: bool

    def add(self, path: str, settings: Json | str) -> None:
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(settings if isinstance(settings, str) else json.dumps(settings), encoding="utf-8")


Launch = tuple[list[str], dict[str, str]]


def codex(run: Run) -> Launch:
    provider = f'model_providers.stand-in={{name="stand-in",base_url="{run.url}/v1",wire_api="responses"}}'
    flags = ["exec", "-m", run.model or GPT, "-c", provider, "-c", "model_provider=stand-in"]
    flags += ["-c", "analytics.enabled=false", "--disable", "plugins", "--sandbox", "danger-full-access"]
    if run.trusted:
        run.add(".codex/config.toml", f'\n[projects.{json.dumps(str(run.project))}]\ntrust_level = "trusted"\n')
        flags += ["--dangerously-bypass-hook-trust"]  # Stands for the user's approval of each hook in /hooks.
    flags += ["resume", "--last"] if run.resumed else []
    return [*flags, run.prompt], {}


def gemini(run: Run) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    run.add(".gemini/settings.json", settings)
    if run.trusted:
        run.add(".gemini/trustedFolders.json", {str(run.project): "TRUST_FOLDER"})
    flags = ["-m", run.model or GEMINI, "--approval-mode", "yolo", "-p", run.prompt]
    flags += ["--resume", "latest"] if run.resumed else []
    return flags, {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": run.url}


def copilot(run: Run) -> Launch:
    model = run.model or CLAUDE
    if run.trusted:
        run.add(".copilot/config.json", {"trustedFolders": [str(run.project)]})
    environment = {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": model, "COPILOT_PROVIDER_API_KEY": "dummy"}
    if model.startswith("claude"):
        environment |= {"COPILOT_PROVIDER_BASE_URL": run.url, "COPILOT_PROVIDER_TYPE": "anthropic"}
    else:
        environment |= {"COPILOT_PROVIDER_BASE_URL": f"{run.url}/v1", "COPILOT_PROVIDER_WIRE_API": "responses"}
    flags = ["--allow-all-tools", "--allow-all-paths", "-p", run.prompt]
    return flags + (["--continue"] if run.resumed else []), environment


def opencode(run: Run) -> Launch:
    model = run.model or CLAUDE
    maker = "anthropic" if model.startswith("claude") else "openai"
    provider = {"options": {"baseURL": f"{run.url}/v1", "apiKey": "dummy"}, "models": {model: {}}}
    settings = {"model": f"{maker}/{model}", "provider": {maker: provider}, "share": "disabled"}
    environment = {f"OPENCODE_DISABLE_{it}": "1" for it in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
    # It installs its plugin library before it loads a plugin; offline, npm gives up at once.
    environment |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}
    return ["run", "--auto", *(["--continue"] if run.resumed else ["--title", "test"]), run.prompt], environment


CLIENTS: dict[str, Callable[[Run], Launch]] = {it.__name__: it for it in (codex, gemini, copilot, opencode)}


def parse(argv: list[str]) -> tuple[argparse.Namespace, list[str]]:
    def existing(text: str) -> Path:
        if not os.path.exists(text):
            raise argparse.ArgumentTypeError(f"{text} does not exist")
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=CLIENTS)
    parser.add_argument("client", type=existing)
    parser.add_argument("project", type=existing)
    parser.add_argument("script")
    parser.add_argument("--prompt", default="go", help="what the user types")
    parser.add_argument("--model", help="the model's name decides which tools a client offers")
    parser.add_argument("--path", type=existing, action="append", default=[], help="put this folder on PATH")
    parser.add_argument("--home", type=existing, help="keep the client's files in this scratch folder")
    parser.add_argument("--resume", action="store_true", help="go on with the last conversation in that home")
    parser.add_argument("--untrusted", action="store_true", help="leave out the client's trust step")
    parser.add_argument("--run", metavar="SCRIPT", help="start under `skill-patch run`, and run this outside the view")
    parser.add_argument("--timeout", type=float, default=120, help="seconds")
    split = argv.index("--") if "--" in argv else len(argv)
    return parser.parse_args(argv[:split]), argv[split + 1 :]


def main(argv: list[str]) -> int:
    if argv[:1] != [INSIDE]:
        parse(argv)
        unshare = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]
        unshare += ["--map-root-user"] if os.geteuid() else []
        os.execvpe("unshare", [*unshare, sys.executable, "-B", __file__, INSIDE, *argv], {"PATH": SYSTEM_PATH})
    options, extra = parse(argv[1:])
    text = sys.stdin.read() if options.script == "-" else Path(options.script).read_text(encoding="utf-8")
    script = json.loads(text.replace("{project}", json.dumps(str(options.project))[1:-1]))
    # These clients are launchers that need the packages around them.
    installed = [it for it in options.client.parents if it.name == "node_modules"][-1:] or [options.client]
    isolate([*installed, options.project, *options.path, *filter(None, [options.home])])
    stand_in = StandIn(script)
    threading.Thread(target=stand_in.serve_forever, daemon=True).start()
    home = options.home or Path(tempfile.mkdtemp(prefix="home-", dir="/tmp"))
    url = f"http://127.0.0.1:{stand_in.server_port}"
    run = Run(home, options.project, url, options.prompt, options.model, not options.untrusted, options.resume)
    flags, environment = CLIENTS[options.kind](run)
    environment |= {
        "PATH": ":".join([*map(str, options.path), SYSTEM_PATH]),
        "HOME": str(home),
        "TMPDIR": tempfile.mkdtemp(dir="/tmp"),  # Codex makes no PATH aliases in a home under TMPDIR.
    }
    command = [options.client, *flags, *extra]
    if options.run is not None:
        command = [*under_run(options.run, options.path[0], options.project), *command]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, cwd=options.project,
            env=environment, capture_output=True, encoding="utf-8", errors="replace", timeout=options.timeout,
        )
    except subprocess.TimeoutExpired:
        sys.exit(f"the client was still running after {options.timeout:g} s")
    results = [result for _, result in sorted(stand_in.results.items())]
    report = {"exit": done.returncode, "tool_results": results, "stdout": done.stdout, "stderr": done.stderr}
    print(json.dumps({**report, "requests": stand_in.requests}))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
