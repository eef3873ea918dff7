// Memory of the coordinator, two workers and Redis in each fifth of a long --queue run. The argument is the number of rows.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildMementos } from "../../dist/index.js";
import { startRedis } from "../../test/support/redis.js";
import { inScratchFolder } from "../scratch.js";
import { startTimedServer } from "./server.js";

const ROWS = Number(process.argv[2] ?? 50_000);

const shortTrace = (id) => ({
  problem: `What is twice ${id}?`,
  response: `<think>${"Doubling a number means adding it to itself, which is all that is asked here. ".repeat(8)}So it is ${2 * id}.</think>${2 * id}`,
});
const residentMb = ({ pid }) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

await inScratchFolder(async (folder) => {
  const input = join(folder, "traces.jsonl");
  writeFileSync(input, Array.from({ length: ROWS }, (_, id) => `${JSON.stringify(shortTrace(id))}\n`).join(""));
  const [redis, server] = [await startRedis(), await startTimedServer(50)];
  const workers = [1, 2].map(() =>
    spawn(process.execPath, ["dist/cli/main.js", "worker", "--queue", redis.url], { stdio: "ignore" }),
  );
  const fifths = [];
  const sample = ({ done }) => {
    const now = {
      "coordinator MB": residentMb(process),
      "a worker's MB": Math.max(...workers.map(residentMb)),
      "Redis MB": /used_memory:(\d+)/.exec(redis.command("info", "memory"))[1] / 2 ** 20,
    };
    const at = Math.min(4, Math.floor((5 * done) / ROWS));
    fifths[at] ??= {};
    for (const [name, mb] of Object.entries(now)) fifths[at][name] = Math.max(fifths[at][name] ?? 0, Math.round(mb));
  };
  try {
    const { rows, usage } = await buildMementos({
      input,
      out: join(folder, "out"),
      queue: redis.url,
      onProgress: sample,
      model: "scripted",
      baseUrl: server.url,
      workers: 64,
      scorer: "builtin",
      judge: "none",
    });
    console.table(fifths);
    console.log(rows, `${usage.calls} calls`);
  } finally {
    for (const worker of workers) worker.kill();
    server.end(1);
    await redis.close();
  }
});
