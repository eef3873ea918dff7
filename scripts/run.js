// What the scripts share.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The absolute form of a path that starts at the repository's root. */
export const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const readJson = (path) => JSON.parse(readFileSync(fromRoot(path), "utf8"));

/** Runs a program in the repository's root, with its output shown, and returns its exit code. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: fromRoot(""), stdio: "inherit", ...options });
  if (error) throw error;
  return status ?? 1;
}

export function runOrExit(program, args, options) {
  const status = run(program, args, options);
  if (status !== 0) process.exit(status);
}
