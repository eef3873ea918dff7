import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A folder of real public traces. Tests that need it are skipped when it is unset, and fail when a file is missing. */
export const DATA = process.env.RECAPKIT_TEST_DATA;

export function dataPath(...parts) {
  if (!DATA) throw new Error("Set RECAPKIT_TEST_DATA to the folder of test data (see docs/benchmark-data.md).");
  return join(DATA, ...parts);
}

export function readJsonl(path) {
  return readFileSync(path, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function realTraces() {
  return readdirSync(dataPath("traces"))
    .sort()
    .flatMap((name) => readJsonl(dataPath("traces", name)));
}

/** Extracts a real trace's thinking, without using the product's own reader. */
export function extractThinking({ response }) {
  return response.split(/<\/think>|<\|end_of_thought\|>/)[0].replace(/^\s*(<think>|<\|begin_of_thought\|>)/, "");
}
