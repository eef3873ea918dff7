// Builds dist/: the library and the CLI with tsc, and the viewer's pages with Vite.
// With --if-changed, it does nothing if no source has changed since the last build.
import { chmodSync, readdirSync, rmSync, statSync } from "node:fs";
import { hasEngines } from "./install-engines.js";
import { fromRoot, runOrExit } from "./run.js";

/** Written by the last step, so a build that failed has no such file. */
const LAST_OUTPUT = "dist/viewer/app/index.html";

const modifiedAt = (path) => statSync(fromRoot(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function isUpToDate() {
  // Folders are included, because deleting a file changes only its folder.
  const sources = readdirSync(fromRoot("src"), { recursive: true }).map((name) => `src/${name}`);
  const builtAt = modifiedAt(LAST_OUTPUT);
  return ["src", ...sources, "tsconfig.json", "package-lock.json"].every((path) => modifiedAt(path) < builtAt);
}

if (!process.argv.includes("--if-changed") || !isUpToDate()) {
  rmSync(fromRoot("dist"), { recursive: true, force: true });
  // Checking types needs the engines' declarations. The output is the same without the check.
  runOrExit(process.execPath, ["node_modules/typescript/bin/tsc", ...(hasEngines() ? [] : ["--noCheck"])]);
  chmodSync(fromRoot("dist/cli/main.js"), 0o755);
  runOrExit(process.execPath, ["node_modules/vite/bin/vite.js", "build", "src/viewer/app", "--logLevel", "warn"]);
}
