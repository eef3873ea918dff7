import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** Starts a private Redis on loopback, which logs every write. */
export async function startRedis({ password } = {}) {
  const [port, dir] = [await freePort(), mkdtempSync(join(tmpdir(), "recapkit-redis-"))];
  const settings = {
    port,
    dir,
    bind: "127.0.0.1",
    save: "",
    appendonly: "yes",
    ...(password && { requirepass: password }),
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  let child;
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    async start() {
      child = spawn("redis-server", args, { stdio: ["ignore", "pipe", "inherit"] });
      await new Promise((ready, failed) => {
        child.stdout.on("data", (text) => /Ready to accept/.test(text) && ready());
        child.on("error", failed).on("exit", () => failed(new Error("Redis ended.")));
      });
    },
    async kill({ losesData = false } = {}) {
      if (child.kill("SIGKILL")) await once(child, "exit");
      if (losesData) for (const name of readdirSync(dir)) rmSync(join(dir, name), { recursive: true });
    },
    async close() {
      await redis.kill();
      rmSync(dir, { recursive: true });
    },
    command: (...words) =>
      spawnSync("redis-cli", ["-p", port, ...words].map(String))
        .stdout.toString()
        .trim(),
    /** Returns everything that was ever written to this Redis. */
    written: () =>
      readdirSync(dir, { recursive: true })
        .filter((name) => name.endsWith(".aof"))
        .map((name) => readFileSync(join(dir, name), "utf8"))
        .join(""),
  };
  await redis.start();
  return redis;
}
