// Written by `skill-patch init`. It hands each of OpenCode's events to skill-patch-sentinel.
import { spawnSync } from "node:child_process"
import { fileURLToPath } from "node:url"

const ON_ERROR = "allow"
const PROGRAM_FOLDER = ""
const PROGRAM = "skill-patch-sentinel"
const MISSING = "skill-patch is not installed, so this session does not check skills. " +
  "Get its source or a release archive, then run here: FOLDER/install.sh --init"

const run = (program, words, options) =>
  spawnSync(program, words, { encoding: "utf8", timeout: 30000, ...options })

// The folders that `init` noted come before PATH.
function findSentinel(cwd) {
  const git = (...words) => run("git", words, { cwd }).stdout?.trim()
  const relative = git("config", "skill-patch.relativeBin")
  const folders = [
    PROGRAM_FOLDER || git("config", "skill-patch.bin"),
    relative && `${git("rev-parse", "--path-format=absolute", "--git-common-dir")}/${relative}`,
  ]
  const candidates = [...folders.filter(Boolean).map((folder) => `${folder}/${PROGRAM}`), PROGRAM]
  return candidates.find((program) => run(program, ["--help"]).status === 0)
}

// The hooks, under the names that version 1 gives them.
function hooksFor({ directory, client }) {
  const sentinel = findSentinel(directory)
  // OpenCode keeps its skills for as long as its process lasts.
  const session_id = `opencode-${process.pid}-${Date.now()}`

  const failure = (text) => (ON_ERROR === "deny" ? { deny: text } : { warning: text })
  const ask = (hook_event_name, input, output) => {
    if (!sentinel) return hook_event_name === "plugin.start" || ON_ERROR === "deny" ? failure(MISSING) : {}
    const event = JSON.stringify({ hook_event_name, session_id, cwd: directory, input, output })
    const done = run(sentinel, [], { input: event, cwd: directory })
    return done.status === 0 ? JSON.parse(done.stdout || "{}") : failure(`${PROGRAM} failed`)
  }
  // OpenCode shows the user nothing of an error that a prompt's hook throws.
  const tell = (message) => {
    if (!message) return
    console.error(message)
    client?.tui?.showToast({ body: { message, variant: "error" } })?.catch(() => {})
  }
  const obey = ({ deny, warning }, isForUser) => {
    tell(warning ?? (isForUser && deny))
    if (deny) throw new Error(deny)
  }
  const plain = ({ text, uri, url = uri }) => ({ text, path: url?.startsWith("file:") ? fileURLToPath(url) : undefined })

  const start = ask("plugin.start")
  tell(start.deny ?? start.warning)
  return {
    "tool.execute.before": async (input, output) => obey(ask("tool.execute.before", input, output)),
    "tool.execute.after": async (input, output) => {
      const { deny, warning } = ["bash", "shell"].includes(input.tool) ? ask("tool.execute.after", input) : {}
      if (deny ?? warning) output.output += `\n\n${deny ?? warning}`
    },
    "command.execute.before": async (input) => obey(ask("command.execute.before", input), true),
    "chat.message": async (input, { parts }) => obey(ask("chat.message", input, { parts: parts.map(plain) }), true),
  }
}

// Version 1 calls `server`, and version 2 calls `setup`.
export default {
  id: "skill-patch",
  server: async (input) => hooksFor(input),
  async setup(context) {
    if (!context.location) return
    const hooks = hooksFor(context.location)
    await context.tool.hook("execute.before", ({ tool, input }) => hooks["tool.execute.before"]({ tool }, { args: input }))
    await context.tool.hook("execute.after", async ({ tool, input, result }) => {
      const added = { output: "" }
      await hooks["tool.execute.after"]({ tool, args: input }, added)
      if (added.output) result?.content?.push?.({ type: "text", text: added.output })
    })
    await context.session.hook("prompt", ({ prompt }) => hooks["chat.message"]({}, { parts: [prompt, ...(prompt.files ?? [])] }))
  },
}
