// The viewer in Chromium on 228,557 rows, beside the same on a few hundred. Linux only.
// Usage: node bench/viewer.js [small built download jsonl]. Needs RECAPKIT_TEST_DATA, and RECAPKIT_TEST_PYTHON for download.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, linkSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildMementos } from "../dist/index.js";
import { launch, openTab } from "../test/support/browser.js";
import { seeded } from "../test/support/reuploads.js";
import { realTraces } from "../test/support/shared-data.js";
import { inScratchFolder } from "./scratch.js";

const ROWS = 228_557;
/** About as many as a build puts in one file. */
const SHARD_ROWS = 4000;
const OPENED = 30;
const AS_PUBLISHED = `
import datasets, sys
datasets.disable_progress_bars()
rows = datasets.Dataset.from_parquet(sys.argv[1], cache_dir=sys.argv[2] + ".cache")
rows.select_columns(["problem", "response", "domain", "source"]).to_parquet(sys.argv[2])`;

// The longer ones, whose mean is near the published rows'.
const traces = realTraces().filter(
  ({ looks_cut_off, response }) => !looks_cut_off && response.includes("</think>") && response.length > 25_000,
);

async function built(scratch, rows, format) {
  const [input, out] = [join(scratch, `${rows}.jsonl`), join(scratch, `${rows}-${format}`)];
  const lines = Array.from({ length: rows }, (_, at) => {
    const trace = traces[at % traces.length];
    return `${JSON.stringify({ ...trace, id: `row${at}`, problem: `${trace.problem} (${at})` })}\n`;
  });
  writeFileSync(input, lines.join(""));
  const report = await buildMementos({ input, out, format });
  if (report.rows.written !== rows) throw new Error(`Only ${report.rows.written} of ${rows} rows were built.`);
  return out;
}

/** One shard under many names, and a last one for the rest. */
async function large(scratch, layout) {
  const format = layout === "jsonl" ? "jsonl" : "parquet";
  const [whole, rest] = [await built(scratch, SHARD_ROWS, format), await built(scratch, ROWS % SHARD_ROWS, format)];
  const [shard, last] = [whole, rest].map((out) => {
    const file = join(out, "full", format === "jsonl" ? "train.jsonl" : "train-00000-of-00001.parquet");
    if (layout !== "download") return file;
    execFileSync(process.env.RECAPKIT_TEST_PYTHON, ["-c", AS_PUBLISHED, file, `${out}.parquet`]);
    return `${out}.parquet`;
  });
  const [folder, config] = [join(scratch, layout), layout === "download" ? "data" : "full"];
  mkdirSync(join(folder, config), { recursive: true });
  if (layout !== "download") copyFileSync(join(whole, "report.json"), join(folder, "report.json"));
  const shards = Math.ceil(ROWS / SHARD_ROWS);
  for (let at = 0; at < shards; at++) {
    const name = `train-${String(at).padStart(5, "0")}-of-${String(shards).padStart(5, "0")}.${format}`;
    linkSync(at < shards - 1 ? shard : last, join(folder, config, name));
  }
  return folder;
}

async function timed(work) {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}

/** From following a link to the frame after the row's blocks are drawn. */
function openRow(path) {
  return new Promise((resolve) => {
    const [start, old] = [performance.now(), document.querySelector("[data-block]")];
    history.pushState(null, "", path);
    const look = () => {
      const block = document.querySelector("[data-block]");
      requestAnimationFrame(block && block !== old ? () => resolve(performance.now() - start) : look);
    };
    look();
  });
}

async function measure(browser, folder, rows, canSeek) {
  const url = "http://127.0.0.1:8769";
  const page = await openTab(browser, url);
  const env = { ...process.env, RECAPKIT_CACHE: `${folder}.index` };
  // A new tab is busy for a while.
  await sleep(3000);
  const start = performance.now();
  const server = spawn(process.execPath, ["dist/cli/main.js", "view", folder, "--port", "8769"], { env });
  try {
    await once(server.stdout, "data");
    const figures = { "start, ms": Math.round(performance.now() - start) };
    figures["first page, ms"] = await timed(async () => {
      await page.goto("/", { waitUntil: "commit" });
      await page.waitForFunction(() => document.querySelector("a[data-row]"));
    });
    const path = new URL(page.url()).pathname;
    const ask = async (rest) =>
      (await fetch(`${url}/api/folders${path.replace("/traces", "/tables/traces")}${rest}`)).json();
    const random = seeded(1);
    const openRows = async () => {
      const times = [];
      for (let count = 0; count < OPENED; count++) {
        // A reader looks at a page before leaving it.
        await sleep(1000);
        times.push(await page.evaluate(openRow, `${path}/${1 + Math.floor(random() * rows)}`));
      }
      times.sort((a, b) => a - b);
      return `${Math.round(times[OPENED / 2])} / ${Math.round(times.at(-1))}`;
    };
    if (canSeek) figures["a row while indexing, median / worst"] = await openRows();
    while ((await ask("")).indexing.share < 1) await sleep(1000);
    figures["indexed, s"] = Math.round((performance.now() - start) / 1000);
    if ((await ask("")).matches !== rows) throw new Error("Not every row was listed.");
    figures["a row, median / worst"] = await openRows();
    for (const [name, query] of Object.entries({ sort: "?sort=-ratio", search: "?q=triangle", overview: "/facts" }))
      figures[`${name}, ms`] = await timed(() => ask(query));
    figures["peak MB"] = Math.round(
      /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1] / 1024,
    );
    return figures;
  } finally {
    server.kill();
    await Promise.all([once(server, "exit"), page.context().close()]);
  }
}

const layouts = process.argv.length > 2 ? process.argv.slice(2) : ["small", "built", "download", "jsonl"];
const browser = await launch();
await inScratchFolder(async (scratch) => {
  for (const layout of layouts) {
    const rows = layout === "small" ? ROWS % SHARD_ROWS : ROWS;
    const folder = await (layout === "small" ? built(scratch, rows, "parquet") : large(scratch, layout));
    console.log(layout, await measure(browser, folder, rows, layout === "built" || layout === "download"));
  }
});
await browser.close();
