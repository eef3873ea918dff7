// Fuzzes the parsers, each target for a span of its own CPU time. It needs Linux, whose /proc gives that time.
// node bench/fuzz/run.js [--seconds 600] [--seed 1] [--parser NAME] [--out out/fuzz] [TARGET…]
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { fuzzTarget } from "./supervisor.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: "string", default: "600" },
    seed: { type: "string", default: "1" },
    parser: { type: "string" },
    out: { type: "string", default: "out/fuzz" },
    "hang-seconds": { type: "string", default: "2" },
    jobs: { type: "string", default: "9" },
  },
});
const folder = new URL("targets/", import.meta.url);
const waiting = positionals.length > 0 ? positionals : readdirSync(folder).map((file) => file.replace(/\.js$/, ""));
const total = waiting.length;
let findings = 0;

async function work() {
  for (let name = waiting.shift(); name; name = waiting.shift()) {
    const result = await fuzzTarget(fileURLToPath(new URL(`${name}.js`, folder)), {
      seconds: Number(values.seconds),
      seed: Number(values.seed),
      hangSeconds: Number(values["hang-seconds"]),
      parser: values.parser,
      out: values.out,
      onFinding: ({ kind, parser, message, file }) =>
        console.log(`FINDING ${kind} in ${parser}: ${message}\n  ${file}`),
    });
    findings += result.findings.length;
    const lines = result.parsers.map(
      ({ name, runs, accepted, seconds }) =>
        `  ${name.padEnd(20)} ${String(runs).padStart(9)} runs ${String(Math.round((100 * accepted) / runs)).padStart(4)}% accepted ${seconds.toFixed(0).padStart(5)} s`,
    );
    const head = `DONE ${name}: ${result.seconds.toFixed(0)} s of CPU, ${result.findings.length} findings`;
    console.log([head, ...lines].join("\n"));
  }
}

await Promise.all(Array.from({ length: Number(values.jobs) }, work));
console.log(`FINISHED: ${total} targets, ${findings} findings, seed ${values.seed}`);
process.exitCode = findings > 0 ? 1 : 0;
