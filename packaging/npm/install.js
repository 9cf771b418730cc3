// Puts each program in the place of its launcher, so that no hook waits for Node to start.
const fs = require("node:fs")
const path = require("node:path")

// Other package managers, and npm on Windows, write scripts that hand the launcher to Node.
const startsItDirectly = process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/")

try {
  for (const name of startsItDirectly ? fs.readdirSync(path.join(__dirname, "bin")) : []) {
    const launcher = path.join(__dirname, "bin", name)
    fs.copyFileSync(path.join(require("./pick.js").folder(), name), `${launcher}.new`, fs.constants.COPYFILE_FICLONE)
    fs.renameSync(`${launcher}.new`, launcher)
  }
} catch (error) {
  console.error(`warning: skill-patch will start through Node, which is slower: ${error.message}`)
}
