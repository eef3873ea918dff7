// The real vLLM servers whose replies test/vllm-replies.test.ts replays.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const VLLM_KEY = "test-key-1";

const MAKE_MODEL = fileURLToPath(new URL("vllm_models.py", import.meta.url));
const SHARED_FLAGS = "--served-model-name m --dtype float32 --enforce-eager --kv-cache-memory-bytes 200000000";

/** A model whose name has no slash is made by vllm_models.py. */
const SERVERS = {
  text: `thinking --max-model-len 256 --api-key ${VLLM_KEY} --reasoning-parser qwen3`,
  video: `video --max-model-len 4096 --trust-request-mm-kwargs --limit-mm-per-prompt {"image":8} --skip-mm-profiling`,
  embedder: "sentence-transformers/all-MiniLM-L6-v2 --runner pooling",
};

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts stock `vllm serve` on loopback. It runs beside its model, so that no reply holds a path. */
export async function startVllm(python, name) {
  const [model, ...flags] = `${SERVERS[name]} ${SHARED_FLAGS}`.split(" ");
  const cwd = mkdtempSync(join(tmpdir(), "recapkit-vllm-"));
  if (!model.includes("/")) await promisify(execFile)(python, [MAKE_MODEL, model, join(cwd, model)]);
  const port = await freePort();
  const command = ["-m", "vllm.entrypoints.cli.main", "serve", model, "--host", "127.0.0.1", "--port", String(port)];
  const env = { ...process.env, VLLM_PLUGINS: "" };
  const child = spawn(python, [...command, ...flags], { cwd, env, detached: true });
  const closed = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => {
      log += text;
    });
  const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
  const stop = async () => {
    if (!hasEnded()) process.kill(-child.pid, "SIGKILL");
    await closed;
    rmSync(cwd, { recursive: true });
  };
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (hasEnded()) {
      await stop();
      throw new Error(`vLLM ended at its start, with ${child.signalCode ?? child.exitCode}:\n${log.slice(-8000)}`);
    }
    await sleep(500);
  }
  return { url, stop };
}
