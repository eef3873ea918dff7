// The Python package's own parsers, in a process that answers one line for each input.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { rollout } from "../../../test/support/scripted-drama.js";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const python = spawn(process.env.RECAPKIT_TEST_PYTHON ?? "python3", ["-B", pathOf("../parsers.py")], {
  env: { ...process.env, PYTHONPATH: pathOf("../../../python/src") },
  stdio: ["pipe", "pipe", "inherit"],
}).on("exit", () => process.exit(1));
const replies = createInterface({ input: python.stdout })[Symbol.asyncIterator]();

const inPython = (name) => async (text) => {
  python.stdin.write(`${JSON.stringify([name, text.toWellFormed()])}\n`);
  const { error, outcome } = JSON.parse((await replies.next()).value);
  assert(!error, error);
  return outcome;
};

export const parsers = [
  {
    name: "caption tokens",
    seeds: [rollout("Mara 打了 Theo.", "B")],
    run: inPython("caption"),
    tokens: ["<caption>", "</caption>", "<CAPTION>", "<think>", "</answer>"],
  },
  {
    name: "packed references",
    run: inPython("reference"),
    tokens: ["NaN", "Infinity", '"graph":', '"answer":'],
    seeds: ['{"answer": "B", "video_id": "v1", "graph": {"nodes": [{"id": 1.5}]}}', "B", "[1, 2]"],
  },
  { name: "error replies", seeds: ['{"error": {"code": "busy", "message": "Wait."}}'], run: inPython("message") },
];
