// node scripts/test.js [--suite=NAME] [VITEST ARGUMENTS…]
// Builds if a source has changed, and runs one slow suite, or with no name the tests that need only Node.
import { readdirSync, readFileSync } from "node:fs";
import { TEST_PATH } from "../test/support/programs.js";
import { installEngines } from "./install-engines.js";
import { fromRoot, run, runOrExit } from "./run.js";
import { SUITES, tagsFilter } from "./suites.js";

const args = process.argv.slice(2);
const suite = args[0]?.startsWith("--suite=") ? args.shift().slice("--suite=".length) : undefined;

const missing = suite ? SUITES[suite].needs.filter((need) => !need.isPresent()) : [];
for (const { name, remedy } of missing) console.error(`test:${suite} needs ${name}. ${remedy}`);
if (missing.length > 0) process.exit(2);

/** Vitest sees a tag only by importing its file, so a search of the text spares it the files that cannot have the tag. */
function filesThatMayHaveTag(tag) {
  return ["src", "test"]
    .flatMap((folder) => readdirSync(fromRoot(folder), { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((file) => file.endsWith(".test.ts"))
    .filter((file) => {
      const text = readFileSync(fromRoot(file), "utf8");
      return text.includes(`"${tag}"`) ? /\btags\b/.test(text) : text.includes(`@module-tag ${tag}`);
    });
}

installEngines();
runOrExit(process.execPath, ["scripts/build.js", "--if-changed"]);

const namesFiles = args.some((arg) => /^[^-].*(?:\/|\.test)/.test(arg));
const files = suite && !namesFiles ? filesThatMayHaveTag(suite) : [];
const statuses = [];
const pytest = suite && !namesFiles ? SUITES[suite].pytest : undefined;
if (pytest) {
  const env = { ...process.env, PATH: TEST_PATH, OMP_NUM_THREADS: "1", PYTHONDONTWRITEBYTECODE: "" };
  statuses.push(run(pytest.python, ["-m", "pytest", ...pytest.args], { env }));
}
const vitest = ["node_modules/vitest/vitest.mjs", "run", `--tags-filter=${tagsFilter(suite)}`];
statuses.push(run(process.execPath, [...vitest, ...files, ...args]));
process.exitCode = Math.max(...statuses);
