// npm run release:check [-- --tag v1.2.3]
// Checks the versions and the lockfiles. Then the install suite packs the package, checks its files, installs it and runs it.
import { parseArgs } from "node:util";
import { findLockfileProblems, findVersionProblems, LOCKFILES, readVersionedFiles } from "./release-rules.js";
import { readJson, runOrExit } from "./run.js";

const { tag } = parseArgs({ options: { tag: { type: "string" } } }).values;
const problems = [
  ...findVersionProblems(readVersionedFiles(), tag),
  ...LOCKFILES.flatMap((path) => findLockfileProblems(readJson(path))),
];
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exit(1);

console.log("The versions agree, and the lockfiles are sound.");
runOrExit(process.execPath, ["scripts/test.js", "--suite=install"]);
