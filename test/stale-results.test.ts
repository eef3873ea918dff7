import Database from "libsql";
import { expect, it } from "vitest";
import { evaluateMementos } from "../dist/index.js";
import { statePath } from "../dist/jobs/state/state-folder.js";
import { evaluatedModel, workspace } from "./support/workspace.js";

/** Edits each stored result, to make it as the first release would have left it. */
function rewriteResults(out, edit) {
  const db = new Database(statePath(out, "state.db"));
  for (const { key, value } of db.prepare("SELECT key, value FROM results").all())
    db.prepare("UPDATE results SET value = ? WHERE key = ?").run(JSON.stringify(edit(JSON.parse(value))), key);
  db.close();
}

it("a comparison that does not end is a recorded failure, and no score", { tags: "stress" }, async () => {
  const { write, path } = workspace();
  const slow = String.raw`\boxed{10^{200}+\sum_{k=1}^{4000}\sin(k)\ln(k)}`;
  const input = write("in.jsonl", [{ problem: "What is it?", answer: "1", responses: [slow, "\\boxed{2/2}"] }]);
  const report = await evaluateMementos({ input, out: path("out"), threads: 1 });
  expect(report.verdicts).toMatchObject({ correct: 1, unparsed: 0, failed: 1 });
  expect(report.failed_by_cause).toEqual({ comparison_failed: 1 });
});

it("a timed-out comparison that the first release stored is made again, with no call", async () => {
  const { write, path } = workspace();
  const server = await evaluatedModel(() => "It is \\boxed{0.5}.");
  const input = write("in.jsonl", [{ problem: "What is it?", answer: "1/2" }]);
  const run = () => evaluateMementos({ input, out: path("out"), ...server.options });
  await run();
  rewriteResults(path("out"), ({ rules, ...marked }) => ({ ...marked, verdict: "unparsed" }));
  expect([(await run()).verdicts, server.count]).toEqual([expect.objectContaining({ correct: 1, unparsed: 0 }), 1]);
});

it("a huge block that the first release stored is cut again", async () => {
  const { build, path } = workspace();
  const rows = [{ problem: "Count.", response: `<think>${"we count one more crate ".repeat(2000)}</think>Done.` }];
  const first = await build(rows, { out: "o" });
  rewriteResults(path("o"), ({ sentenceLengths, blocks }) => ({
    sentenceLengths: [sentenceLengths.reduce((a, b) => a + b)],
    scores: [],
    blocks: [{ ...blocks[0], range: [0, 0], tokens: 10_000 }],
  }));
  expect((await build(rows, { out: "o" })).rows).toEqual(first.rows);
});
