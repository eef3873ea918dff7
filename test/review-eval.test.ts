import { cpSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { evaluateDrama, settleReview } from "../dist/index.js";
import { optionsOf } from "./stored/v1-options.js";
import { annotation } from "./support/annotations.js";
import { reviewer } from "./support/reviewer.js";
import { rollout } from "./support/scripted-drama.js";
import { readJsonl } from "./support/shared-data.js";
import { evaluatedModel, workspace } from "./support/workspace.js";

const ROWS = [1, 2, 3].map((n) => annotation(n, { qid: `test_${n}`, question: `Who is ${n}?`, stage: "test" }));
const OPEN = { ...ROWS[0], q_type: "OE", candidates: null, answer: "Mara" };

beforeEach(() => void vi.stubEnv("RECAPKIT_CACHE", workspace().root));

async function benchmark(rows = ROWS) {
  const space = workspace();
  const input = space.write("set/test.jsonl", rows);
  const server = await evaluatedModel(() => rollout("A slap.", "C"));
  const base = { input, out: space.path("out"), threads: 1 };
  return {
    space,
    input,
    server,
    person: await reviewer(input),
    run: (options) => evaluateDrama({ ...base, blind: true, samples: 1, ...server.options, ...options }),
    score: (saved, options) => evaluateDrama({ ...base, predictions: space.write("saved.jsonl", saved), ...options }),
  };
}

const prediction = ({ qid, video_id, question, candidates, answer, q_type }, pred = "C") => ({
  qid,
  video_id,
  question,
  candidates,
  q_type,
  gt: answer,
  pred: `<answer>${pred}</answer>`,
});

test("a resumed evaluation marks by the corrected answer and skips the rejected row, with no new call", async () => {
  const { run, person, server } = await benchmark();
  expect((await run()).scores.mc_at_1).toMatchObject({ mean: 0, items: 3 });
  await person.edit(1, { answer: "C" });
  await person.decide(2, "reject");
  const calls = server.count;
  expect(await run()).toMatchObject({
    scores: { mc_at_1: { mean: 0.5, items: 2 } },
    rows: { read: 3, skipped: 1, failed: 0 },
    skipped_by_reason: { rejected_in_review: 1 },
  });
  expect(server.count).toBe(calls);
});

test("--limit counts no rejected row, and a faulty row is mended or skipped by its review", async () => {
  const { run, person } = await benchmark([{ ...ROWS[0], answer: "Z" }, { ...ROWS[1], answer: "Z" }, ROWS[2]]);
  await person.decide(1, "reject");
  await person.edit(2, { answer: "C" });
  expect(await run({ limit: 1 })).toMatchObject({ scores: { mc_at_1: { mean: 1, items: 1 } }, rows: { failed: 0 } });
});

test("saved predictions are marked by the corrected answer, whatever gt they hold", async () => {
  const { score, person } = await benchmark();
  await person.edit(1, { answer: "C" });
  await person.decide(2, "reject");
  const bare = ({ video_id, question }) => ({ video_id, question, gt: "B", pred: "<answer>C</answer>" });
  for (const saved of [ROWS.map((row) => prediction(row)), ROWS.map(bare)])
    expect(await score(saved)).toMatchObject({
      scores: { mc_at_1: { mean: 0.5, items: 2 } },
      rows: { failed: 0 },
      skipped_by_reason: { rejected_in_review: 1 },
    });
});

test("a prediction for wording or options that were since edited is not marked", async () => {
  const { score, person } = await benchmark();
  await person.edit(1, { question: "Who is not 1?" });
  await person.edit(2, { candidates: "A. Iris\nB. Omar\nC. Zed" });
  expect(await score(ROWS.map((row) => prediction(row)))).toMatchObject({
    scores: { mc_at_1: { items: 1 } },
    failed_by_cause: { edited_in_review: 2 },
  });
});

test("a saved verdict on an answer that was corrected is not trusted", async () => {
  const { score, person } = await benchmark([OPEN]);
  const saved = [{ ...prediction(OPEN, "Theo"), reviewer: "old judge", response: "<answer>0.0</answer>" }];
  expect((await score(saved)).scores.oe_at_1.mean).toBe(0);
  await person.edit(1, { answer: "Theo" });
  expect((await score(saved)).scores.oe_at_1.mean).toBe(1);
});

test("a lapsed correction stops it before any call, and a lapsed acceptance does not", async () => {
  const { run, person, space, input, server } = await benchmark();
  await person.edit(1, { answer: "C" });
  await person.decide(2, "accept");
  space.write(
    input,
    ROWS.map((row) => ({ ...row, thinking: "Rewritten." })),
  );
  await expect(run()).rejects.toThrow(/1 row no longer applies:\n {2}test_1 was edited/);
  expect(server.count).toBe(0);
  await settleReview({ input, choice: "keep", id: "test_1" });
  expect((await run()).verdicts.MC.correct).toBe(1);
});

test("an evaluation of the first release asks its edited question, and not its rejected summary", {
  tags: "video",
}, async () => {
  const space = workspace();
  for (const name of ["drama", "drama-eval"]) cpSync(`test/stored/v1/${name}`, space.path(name), { recursive: true });
  const server = await evaluatedModel(() => rollout("A slap.", "A"));
  const report = await evaluateDrama({ ...optionsOf(space.path)["drama-eval"], ...server.options, sameModel: true });
  expect(report).toMatchObject({ questions: 3, skipped_by_reason: { rejected_in_review: 1 } });
  expect(server.requests.map(({ text }) => text)).toEqual([expect.stringContaining("Edited: why the slap?")]);
  expect(readJsonl(space.path("drama-eval/samples.jsonl")).map(({ q_type }) => q_type)).not.toContain("summary");
});
