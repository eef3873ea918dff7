// Runs the command line under a memory cap, and judges a refusal.
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
export const CAP_MB = 1024;
const AT_ONCE_SECONDS = 10;

/** The kernel refuses the process, and each program that it starts, more writable memory than the cap. */
export function startCapped(args, cwd, { wrapper = [], capMb = CAP_MB } = {}) {
  const node = [process.execPath, `--max-old-space-size=${0.75 * capMb}`];
  const [program, ...rest] = [...wrapper, "prlimit", `--data=${capMb * 2 ** 20}`, "--core=0", ...node, ...args];
  return spawn(program, rest, { cwd, env: { ...process.env, RECAPKIT_CACHE: cwd, NO_COLOR: "1" } });
}

/** A row of the table, from one outcome just past the limit and one far past it. */
export function rowOf(name, outcomes, expected) {
  const figures = outcomes.map(
    ({ input, seconds, bytes }) => `${input}: ${seconds.toFixed(1)} s, ${Math.round(bytes / 2 ** 20)} MB`,
  );
  const wrong = outcomes.find(({ said }) => !expected.test(said));
  const { said } = wrong ?? outcomes[0];
  const line = said.split("\n").find((each) => (wrong ? /\w/ : expected).test(each)) ?? "";
  return {
    cells: [
      name,
      figures[0],
      figures[1] ?? "",
      line
        .trim()
        .replace(/\/\S+\//, "")
        .replaceAll("|", "/")
        .slice(0, 160),
    ],
    isMiss: wrong !== undefined || outcomes.some(({ seconds }) => seconds > AT_ONCE_SECONDS),
  };
}
