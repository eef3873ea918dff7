// Runs each command past its limit, under the cap.
import { once } from "node:events";
import { createReadStream, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { startDramaModel } from "../../test/support/scripted-drama.js";
import { CLI, rowOf, startCapped } from "./capped.js";
import { Inputs } from "./inputs.js";
import { CASES } from "./refusal-cases.js";

export const HEAD = ["Limit", "Past it", "Far past it", "Refusal"];

export async function* rows(folder, isWanted) {
  const models = await startDramaModel();
  for (const [name, sizes, unit, expected, prepare] of CASES.filter(([label]) => isWanted(label))) {
    const outcomes = [];
    for (const size of sizes) {
      const files = new Inputs(join(folder, "case"));
      const order = await prepare(files, size);
      const { args = [], script = CLI, stdin } = Array.isArray(order) ? { args: order } : order;
      const given = [script, ...args.map((arg) => arg.replace("MODELS_URL", models.url))];
      outcomes.push({ input: `${size.toLocaleString("en-US")} ${unit}`, ...(await measured(given, files, stdin)) });
      rmSync(files.folder, { recursive: true });
    }
    yield rowOf(name, outcomes, expected);
  }
  models.close();
}

async function measured(args, files, stdin) {
  const child = startCapped(args, files.folder, { wrapper: ["time", "-q", "-o", "usage", "-f", "%U %S %M"] });
  if (stdin) pipeline(createReadStream(files.path(stdin)), child.stdin, () => {});
  else child.stdin.end();
  const [errors, output] = await Promise.all([text(child.stderr), text(child.stdout), once(child, "close")]);
  const [user, system, kilobytes] = readFileSync(files.path("usage"), "utf8").split(" ").map(Number);
  return { seconds: user + system, bytes: kilobytes * 1024, said: `${errors}\n${output}` };
}
