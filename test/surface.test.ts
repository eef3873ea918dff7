import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as recapkit from "../dist/index.js";
import { currentNames } from "./surface/current.js";
import { brokenPromises, readPromised, userDocs } from "./surface/promise.js";

const current = await currentNames();

test("each name that a release's docs showed is still there, or has an upgrade step", () => {
  const advice = 'Put these back, or give each an upgrade step under "### Removed" in CHANGELOG.md';
  expect(brokenPromises(readPromised(), current, readFileSync("CHANGELOG.md", "utf8")), advice).toEqual([]);
});

test("a name may go only with its upgrade step", () => {
  const promised = readPromised("recapkit old: --a\nrecapkit new: --kept --gone --lost\n");
  const now = new Map([["recapkit new", ["--kept", "--added"]]]);
  const changelog =
    "### Removed\n\n| `--gone` | Use `--added` |\n\n### Other\n\n`--lost` is faster, and so is `old`.\n";
  expect(brokenPromises(promised, now, changelog)).toEqual(["recapkit old", "recapkit new: --lost"]);
  expect(brokenPromises(promised, now, "### Removed\n\n`old`, `--gone` and `--lost`")).toEqual([]);
});

test("each command line in the docs names a real command, and its flags", () => {
  const lines = [...userDocs().values()].flatMap(
    (text) => text.replaceAll("\\\n", " ").match(/(?<=^|`|… )recapkit [a-z][^`#\n]*/gm) ?? [],
  );
  const unknown = lines.filter((line) => {
    const flags = current.get(line.match(/^recapkit(?: memento| drama)? \w+/)[0]);
    // A sentence may start with the project's name too.
    if (!flags) return /^recapkit (?:memento|drama) | --/.test(line);
    return line.match(/(?<= )--[\w-]+/g)?.some((flag) => !flags.includes(flag));
  });
  expect(lines.length).toBeGreaterThan(50);
  expect(unknown).toEqual([]);
});

test.for([
  ["extractGraphs", recapkit.extractGraphs, { input: "in.jsonl", out: "out.json" }],
  ["scoreCaption", recapkit.scoreCaption, { reference: "A.", candidate: "B." }],
  ["serveRewards", recapkit.serveRewards, { port: 0 }],
])("%s refuses an option that it does not know", async ([, call, options]) => {
  await expect(call({ ...options, promt: "x" })).rejects.toMatchObject({ code: "bad_option" });
});
