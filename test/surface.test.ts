import { Command } from "commander";
import { expect, test } from "vitest";
import * as recapkit from "../dist/index.js";
import { commands } from "./surface/read/commands.js";
import { changes, complaint, HAS_PYTHON, PARTS, promised } from "./surface/surface.js";

// These are not Vitest's snapshots, so `vitest -u` cannot accept a removal.
test.for(Object.keys(PARTS))("the public surface is as promised: %s", (part, { skip }) => {
  skip(part === "python" && !HAS_PYTHON);
  const found = complaint(part, changes(promised(part), PARTS[part]()));
  if (found) expect.fail(found);
});

test("every function that the types promise is there when the library runs", () => {
  const declared = promised("library").flatMap((line) => /^(\w+)\(\) requires/.exec(line)?.[1] ?? []);
  expect(Object.keys(recapkit).sort()).toEqual(declared.sort());
});

test("a flag that goes, or becomes required, breaks the promise", () => {
  const before = commands(new Command("x").option("--old").option("--out <dir>"));
  const now = commands(new Command("x").option("--new").requiredOption("--out <dir>"));
  expect(changes(before, now)).toEqual({ removed: ["x", "x --old"], added: ["x --new", "x requires --out"] });
  expect(complaint("commands", changes(before, now))).toMatch(/must keep working.*- x --old.*npm run surface/s);
});

test.for([
  ["extractGraphs", recapkit.extractGraphs, { input: "in.jsonl", out: "out.json" }],
  ["scoreCaption", recapkit.scoreCaption, { reference: "A.", candidate: "B." }],
  ["serveRewards", recapkit.serveRewards, { port: 0 }],
])("%s refuses an option that it does not know", async ([, call, options]) => {
  await expect(call({ ...options, promt: "x" })).rejects.toMatchObject({ code: "bad_option" });
});
