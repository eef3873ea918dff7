import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PYTHON } from "./programs.js";

const FORK_SERVER = fileURLToPath(new URL("fork_server.py", import.meta.url));
let started;

/**
 * The path of a program that acts as Python with PyTorch and TRL already imported, which saves about 10 s a start.
 * Its server lasts as long as this process. A test of signals or of several processes should use the real `PYTHON`.
 */
export function preloadedPython() {
  started ??= process.platform === "linux" ? startForkServer() : Promise.resolve(PYTHON);
  return started;
}

async function startForkServer() {
  const folder = mkdtempSync(join(tmpdir(), "recapkit-python-"));
  const [address, program] = [join(folder, "socket"), join(folder, "python")];
  writeFileSync(program, `#!/bin/sh\nexec "${PYTHON}" -S "${FORK_SERVER}" run "${address}" "$@"\n`, { mode: 0o755 });
  const server = spawn(PYTHON, ["-u", FORK_SERVER, "serve", address], {
    // The libraries read these as they load.
    env: { ...process.env, HF_HUB_DISABLE_PROGRESS_BARS: "1", HF_HUB_DISABLE_TELEMETRY: "1" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  await new Promise((resolve, reject) => {
    server.stdout.once("data", resolve);
    server.on("error", reject).on("exit", () => reject(new Error(`${PYTHON} could not import PyTorch and TRL.`)));
  });
  for (const handle of [server, server.stdin, server.stdout]) handle.unref();
  return program;
}
