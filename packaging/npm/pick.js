// Finds the programs for this system. They are in a package of their own, which npm has chosen.
const { spawnSync } = require("node:child_process")
const path = require("node:path")

const PACKAGE = `skill-patch-${process.platform}-${process.arch}`

function folder() {
  return path.join(path.dirname(require.resolve(`${PACKAGE}/package.json`)), "bin")
}

function start(name) {
  let program
  try {
    program = path.join(folder(), name)
  } catch {
    console.error(`error: the package ${PACKAGE}, which has the programs for this system, is not installed`)
    console.error("help: install skill-patch again with its optional dependencies, or build it from its source")
    // An agent's client blocks a call at 2, and git's hook at 1. This code says "not installed".
    process.exit(127)
  }
  // Ctrl-C reaches the program too, and we stay until it has cleared up.
  process.on("SIGINT", () => {})
  const { status, signal, error } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" })
  if (error) console.error(`error: ${error.message}`)
  process.exit(status ?? (signal ? 128 + require("node:os").constants.signals[signal] : 126))
}

module.exports = { folder, start }
