// Speed and memory of a build with no model, at one and at ten times the rows, beside the cost of only tokenising.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "../dist/models/tokenizer.js";
import { extractThinking } from "../test/support/shared-data.js";
import { tracesOfMean, writeCopies } from "./long-traces.js";
import { inScratchFolder } from "./scratch.js";

const BASE_COPIES = Number(process.argv[2] ?? 5);
const traces = tracesOfMean(0);

const started = performance.now();
const tokens = traces.reduce((total, { trace }) => total + countTokens(extractThinking(trace)), 0);
console.log(
  `Baseline, tokenising alone on one core: ${Math.round((tokens * 1000) / (performance.now() - started))} tokens/s`,
);

const REPORT_MEMORY = "data:text/javascript,process.on('exit',()=>console.log(process.resourceUsage().maxRSS))";
await inScratchFolder((folder) => {
  const results = [BASE_COPIES, BASE_COPIES * 10].map((copies) => {
    const [input, out] = [join(folder, `${copies}.jsonl`), join(folder, "out")];
    writeCopies(input, traces, traces.length * copies);
    const start = performance.now();
    const stdout = execFileSync(process.execPath, [
      "--import",
      REPORT_MEMORY,
      "dist/cli/main.js",
      "memento",
      "build",
      input,
      "--out",
      out,
    ]);
    const seconds = (performance.now() - start) / 1000;
    rmSync(out, { recursive: true });
    const peakKb = Number(String(stdout).trim().split("\n").at(-1));
    return {
      rows: traces.length * copies,
      seconds: Math.round(seconds),
      "tokens/s": Math.round((tokens * copies) / seconds),
      "peak MB": Math.round(peakKb / 1024),
    };
  });
  console.table(results);
});
