import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { onTestFinished } from "vitest";

const PRIVATE = ["--user", "--map-root-user", "--mount"];

export const HAS_MOUNTS = spawnSync("unshare", [...PRIVATE, "mount", "-t", "tmpfs", "none", "."]).status === 0;

/** A real file system of 32 MB at `path`, seen only by the commands that are run `inside` it, and at `outside`. */
export async function smallDisk(path) {
  mkdirSync(path);
  const holder = spawn("unshare", [
    ...PRIVATE,
    "sh",
    "-c",
    'mount -t tmpfs -o size=32m none "$0" && echo && cat',
    path,
  ]);
  onTestFinished(() => holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const outside = `/proc/${holder.pid}/root${path}`;
  return {
    outside,
    inside: ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"],
    fill() {
      try {
        writeFileSync(`${outside}/filler`, Buffer.alloc(32 * 2 ** 20));
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(`${outside}/filler`),
  };
}
