// Kills one build at random moments, and sets the server's own bill beside --max-cost after each.
// The limit is raised a step whenever the build reaches it, so that it is met many times. Usage: node bench/kills.js [KILLS]
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { buildMementos, readStatus } from "../dist/index.js";
import { PRICE, runAndKill, totalBill } from "../test/support/killed-build.js";
import { startModel } from "../test/support/scripted-model.js";
import { realTraces } from "../test/support/shared-data.js";
import { inScratchFolder } from "./scratch.js";

const KILLS = Number(process.argv[2] ?? 200);
const [LATENCY_MS, STEP_USD] = [30, 4];

await inScratchFolder(async (folder) => {
  const server = await startModel({ latencyMs: LATENCY_MS });
  const input = join(folder, "traces.jsonl");
  const traces = realTraces().filter(({ tokens, looks_cut_off }) => tokens < 9000 && !looks_cut_off);
  writeFileSync(input, traces.map((trace) => `${JSON.stringify(trace)}\n`).join(""));
  const options = { input, model: "scripted", baseUrl: server.url, format: "jsonl", price: [PRICE.join()] };
  const rowsOf = (out) => readFileSync(join(folder, out, "full/train.jsonl"), "utf8");
  const unbroken = await buildMementos({ ...options, out: join(folder, "unbroken") });
  server.requests = [];

  const out = join(folder, "killed");
  const flags = ["--model", "scripted", "--base-url", server.url, "--format", "jsonl", "--price", PRICE.join()];
  const moments = fc.record({ requests: fc.integer({ min: 1, max: 8 }), delayMs: fc.nat(2 * LATENCY_MS) });
  let [kills, limit, stops, over, highest] = [0, STEP_USD, 0, 0, 0];
  for (const moment of fc.sample(fc.noBias(moments), { numRuns: 2 * KILLS, seed: 1 })) {
    const args = ["memento", "build", input, "--out", out, ...flags, "--workers", "4", "--max-cost", String(limit)];
    const wasKilled = await runAndKill(args, server, moment);
    await sleep(2 * LATENCY_MS);
    over += Number(totalBill(server) > limit);
    highest = Math.max(highest, totalBill(server) / limit);
    if (wasKilled && ++kills === KILLS) break;
    if (wasKilled) continue;
    if ((await readStatus(out)).status !== "cost_limit") break;
    [limit, stops] = [limit + STEP_USD, stops + 1];
  }
  const { usage, rows } = await buildMementos({ ...options, out });
  console.log({
    kills,
    stops_at_the_limit: stops,
    times_over_the_limit: over,
    highest_share_of_the_limit: highest,
    rows: rows.written,
    same_rows: rowsOf("killed") === rowsOf("unbroken"),
    unbroken_usd: unbroken.usage.cost_usd,
    billed_usd: totalBill(server),
    reported_usd: usage.cost_usd,
    lost: usage.lost,
  });
  await server.close();
  process.exitCode = Number(over > 0);
});
