// Builds a dataset of OpenMementos's size with no model, opens it with Python's `datasets`, and deletes it.
// It needs about 45 GB of disk. The argument is the number of rows.
import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { buildMementos } from "../dist/index.js";
import { tracesOfMean, writeCopies } from "./long-traces.js";
import { inScratchFolder } from "./scratch.js";

const ROWS = Number(process.argv[2] ?? 228_557);
const PUBLISHED_TOKENS_A_TRACE = 10_900;

const OPEN = `
import sys, time, datasets
for config in ("default", "full"):
    start = time.time()
    rows = datasets.load_dataset(sys.argv[1], config, split="train", cache_dir=sys.argv[2])
    print(config, len(rows), "rows in", round(time.time() - start), "s; the last problem ends", rows[-1]["problem"][-7:])
    for file in rows.cache_files:
        open(file["filename"], "w").close()
`;

const gigabytes = (path) => (Number.parseInt(execFileSync("du", ["-sk", path]), 10) * 1024) / 1e9;

await inScratchFolder(async (folder) => {
  const [input, out] = [join(folder, "traces.jsonl"), join(folder, "out")];
  const tokens = writeCopies(input, tracesOfMean(PUBLISHED_TOKENS_A_TRACE), ROWS);
  console.log(`${ROWS} rows, ${tokens} tokens, ${(statSync(input).size / 1e9).toFixed(1)} GB`);

  const tenths = [];
  const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
  const { rows } = await buildMementos({
    input,
    out,
    onProgress({ done }) {
      const at = Math.min(9, Math.floor((10 * done) / ROWS));
      const { user, system } = process.cpuUsage(cpuBefore);
      if (!tenths[at] && tenths.length > 0) console.error(JSON.stringify(tenths.at(-1)));
      tenths[at] = {
        rows: done,
        minutes: Number(((performance.now() - start) / 60_000).toFixed(1)),
        "CPU minutes": Number(((user + system) / 6e7).toFixed(1)),
        "peak MB": Math.max(tenths[at]?.["peak MB"] ?? 0, Math.round(process.memoryUsage.rss() / 1e6)),
      };
    },
  });
  console.table(tenths);
  console.log(rows, `peak ${Math.round((process.resourceUsage().maxRSS * 1024) / 1e6)} MB`);
  for (const part of ["data", "full", ".recapkit"]) console.log(`${part}: ${gigabytes(join(out, part)).toFixed(1)} GB`);

  rmSync(input);
  const env = { ...process.env, HF_DATASETS_DISABLE_PROGRESS_BARS: "1" };
  const python = process.env.RECAPKIT_TEST_PYTHON ?? "python3";
  execFileSync(python, ["-c", OPEN, out, join(folder, "arrow")], { stdio: "inherit", env });
});
