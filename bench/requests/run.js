// The request rate and its CPU cost against a server of fixed latency: one process beside Bespoke Curator, then one worker
// beside four. The argument is a Python that has `bespokelabs-curator`; with none, Curator is left out.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createExtractor, graphQuery } from "../../dist/drama/graph/extract/extract-graph.js";
import { startRedis } from "../../test/support/redis.js";
import { tracesOfMean, writeCopies } from "../long-traces.js";
import { inScratchFolder } from "../scratch.js";
import { startTimedServer } from "./server.js";

const CURATOR_PYTHON = process.argv[2];
const MODEL = "gpt-5.4-mini";
const RECAPKIT = [process.execPath, "dist/cli/main.js"];
const WAVES = 30;
const EDGE_WAVES = 5;
const QUIET_CURATOR = {
  TELEMETRY_ENABLED: "false",
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  CURATOR_DISABLE_RICH_DISPLAY: "1",
};

const captionOf = (number) =>
  `Mara slaps Theo in room ${number}. ${"He stares at her, and then he fires her. ".repeat(20)}`;

async function cpuSeconds(command, env) {
  const timed = ["-c", 'TIMEFORMAT="%U %S"; time "$@" >/dev/null', "-", ...command.map(String)];
  const { stderr } = await promisify(execFile)("bash", timed, { env: { ...process.env, ...env }, maxBuffer: 2 ** 28 });
  const [user, system] = stderr.trim().split(/\s/).slice(-2).map(Number);
  return user + system;
}

await inScratchFolder(async (folder) => {
  const [input, out] = [join(folder, "input.jsonl"), join(folder, "out")];
  const write = (rows, rowOf) =>
    writeFileSync(input, Array.from({ length: rows }, (_, at) => `${JSON.stringify(rowOf(at))}\n`).join(""));
  const asking = (url, concurrency) => ["--model", MODEL, "--base-url", url, "--workers", concurrency];
  const jobs = {
    "drama graph": (rows, url, concurrency, more = []) => {
      write(rows, (id) => ({ id, caption: captionOf(id) }));
      return cpuSeconds([
        ...RECAPKIT,
        "drama",
        "graph",
        input,
        "--out",
        join(out, "graphs.json"),
        ...asking(url, concurrency),
        ...more,
      ]);
    },
    Curator: (rows, url, concurrency) => {
      const { prompt } = createExtractor({ model: MODEL });
      write(rows, (id) => graphQuery(captionOf(id), MODEL, prompt).messages[0].content);
      return cpuSeconds(
        [CURATOR_PYTHON, "bench/requests/curator_peer.py", input, url, concurrency, out],
        QUIET_CURATOR,
      );
    },
    "memento build": (rows, url, concurrency) => {
      rmSync(input);
      writeCopies(input, tracesOfMean(10_900), Math.ceil(rows / 6));
      return cpuSeconds([...RECAPKIT, "memento", "build", input, "--out", out, ...asking(url, concurrency)]);
    },
  };
  const measure = async (job, rows, latencyMs, ...rest) => {
    const server = await startTimedServer(latencyMs);
    const cpu = await jobs[job](rows, server.url, ...rest);
    rmSync(out, { recursive: true });
    return { cpu, ...server.end(EDGE_WAVES * rest[0]) };
  };

  const alone = [];
  const builds = [WAVES, 3 * WAVES].map((waves) => ["memento build", 4000, waves]);
  const runs = [["drama graph", 1000], ...(CURATOR_PYTHON ? [["Curator", 1000]] : []), ...builds];
  for (const [job, latencyMs, waves = WAVES] of runs) {
    const startUp = await measure(job, 1, 10, 256);
    const { requests, rate, steadyRate, cpu } = await measure(job, 256 * waves, latencyMs, 256);
    alone.push({
      job,
      requests,
      latencyMs,
      "requests/s": rate.toFixed(1),
      "of the ideal": `${((rate * latencyMs) / 2560).toFixed(1)}%`,
      "when steady": `${((steadyRate * latencyMs) / 2560).toFixed(1)}%`,
      "CPU ms a request": ((1000 * (cpu - startUp.cpu)) / requests).toFixed(2),
      "start-up CPU s": startUp.cpu.toFixed(1),
    });
  }
  console.table(alone);

  const redis = await startRedis();
  const workers = [];
  const queued = [];
  try {
    for (const count of [1, 4]) {
      while (workers.length < count) {
        workers.push(spawn(RECAPKIT[0], [RECAPKIT[1], "worker", "--queue", redis.url]));
        await once(workers.at(-1).stderr.resume(), "data");
      }
      const { requests, rate, cpu } = await measure("drama graph", count * 32 * WAVES, 1000, 32, [
        "--queue",
        redis.url,
      ]);
      queued.push({
        workers: count,
        requests,
        "requests/s": rate.toFixed(1),
        "against one": (rate / (queued[0]?.["requests/s"] ?? rate)).toFixed(2),
        "coordinator's CPU ms a request": ((1000 * cpu) / requests).toFixed(2),
      });
    }
  } finally {
    for (const worker of workers) worker.kill();
    await redis.close();
  }
  console.table(queued);
});
