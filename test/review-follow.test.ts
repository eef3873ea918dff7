import { cpSync, existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, test, vi } from "vitest";
import {
  buildDrama,
  checkDrama,
  checkMementos,
  exportDrama,
  exportMementos,
  formatResponse,
  settleReview,
  trainMementos,
} from "../dist/index.js";
import { annotation } from "./support/annotations.js";
import { reviewer } from "./support/reviewer.js";
import { readJsonl } from "./support/shared-data.js";
import { driftingVideo } from "./support/videos.js";
import { cli, traces, visionModel, workspace } from "./support/workspace.js";

const REVIEW = "recapkit-review.jsonl";
const LAPSED = { code: "review_lapsed" };
const SMALL_BLOCKS = { meanBlockTokens: [200, 300], threads: 1, overwrite: true };
const LARGE_BLOCKS = { meanBlockTokens: [600, 900], threads: 1, overwrite: true };
const TRAINING = { base: "some/model", python: "test/stored/scripted-trainer.js", dryRun: true };

beforeEach(() => void vi.stubEnv("RECAPKIT_CACHE", workspace().root));

/** The report, with the text of the rows and the number that ends each problem. */
async function exported(input, options = {}) {
  const out = workspace().path("sft");
  const report = await exportMementos({ input, to: "trl", out, threads: 1, ...options });
  const rows = readJsonl(join(out, "train.jsonl"));
  return {
    ...report,
    text: JSON.stringify(rows),
    towns: rows.map(({ messages }) => messages[0].content.at(-2)).join(""),
  };
}

/** A row as OpenMementos has it, which has no id. */
const published = (number, texts = ["One.", "Two."], summary = "Thought.") => ({
  problem: `Problem ${number}.`,
  response: formatResponse({
    blocks: texts.map((text) => ({ text: `${text} Of ${number}.`, summary })),
    answer: "Done.",
  }),
});

describe("mementos", () => {
  async function built(rows = traces(4)) {
    const space = workspace();
    const { out } = await space.build(rows, SMALL_BLOCKS);
    const rebuild = (input = rows) => space.build(input, { ...LARGE_BLOCKS, out });
    return { space, out, rebuild, person: await reviewer(out) };
  }

  test("a rejection follows its trace through other settings, a renamed input and ids that shift", async () => {
    const rows = traces(4).map(({ id, ...row }) => row);
    const { space, out, rebuild, person } = await built(rows);
    await person.decide(2, "reject");
    await rebuild(space.write("renamed.jsonl", [rows[3], rows[2], rows[1], rows[0]]));
    for (const config of ["default", "full"])
      expect(await exported(out, { config })).toMatchObject({
        towns: "320",
        skipped_by_reason: { rejected_in_review: 1 },
      });
    expect((await trainMementos({ ...TRAINING, input: out })).rows).toMatchObject({ written: 3, skipped: 1 });

    const later = await reviewer(out);
    expect((await later.list("review=rejected")).rows.map(({ number }) => number)).toEqual([3]);
    await later.decide(3, "clear");
    await space.build(rows, { ...SMALL_BLOCKS, out });
    expect((await exported(out)).towns).toBe("0123");
  });

  test("a rejection passes to a dataset that is built from the reviewed one, where it can be taken back", async () => {
    const { space, out, person } = await built();
    await person.decide(1, "reject");
    const again = () => space.build(out, { ...LARGE_BLOCKS, out: "again" });
    expect((await exported((await again()).out)).towns).toBe("123");
    await (await reviewer(space.path("again"))).decide(1, "clear");
    expect((await exported((await again()).out)).towns).toBe("0123");
  });

  test("a lapsed edit or acceptance stops export and training, fails check, and says how to decide", async () => {
    const { space, out, rebuild, person } = await built();
    await person.edit(1, { memento_1: "Mended." });
    await person.decide(2, "accept");
    await person.edit(3, { memento_1: "In vain." });
    await person.decide(3, "reject");
    await rebuild();
    const { code, stderr } = await cli(["memento", "export", out, "--to", "trl", "--out", space.path("sft")]);
    expect(code).toBe(2);
    expect(stderr).toMatch(
      /2 rows no longer applies:\n {2}t0 was edited.*\n {2}t1 was accepted.*\n.*recapkit view.*\n.*recapkit review/,
    );
    expect(existsSync(space.path("sft"))).toBe(false);
    await expect(trainMementos({ ...TRAINING, input: out })).rejects.toMatchObject(LAPSED);
    expect((await checkMementos({ input: out, threads: 1 })).lapsed_review).toMatchObject([{ id: "t0" }, { id: "t1" }]);

    const kept = await cli(["review", out, "--keep", "--json"]);
    expect([kept.code, JSON.parse(kept.stdout)]).toMatchObject([
      1,
      { settled: [{ id: "t1" }], lapsed: [{ id: "t0" }] },
    ]);
    await settleReview({ input: out, choice: "discard" });
    expect(await exported(out)).toMatchObject({ towns: "013", review: { accepted: 1, edited: 0, rejected: 1 } });
  });

  test("--keep carries an edit whose block is unchanged", async () => {
    const space = workspace();
    const file = space.write("rows.jsonl", [published(1)]);
    await (await reviewer(file)).edit(1, { memento_2: "Mended." });
    space.write("rows.jsonl", [published(1, ["One.", "Two."], "Other.")]);
    await expect(exported(file)).rejects.toMatchObject(LAPSED);
    await settleReview({ input: file, choice: "keep" });
    expect((await exported(file)).text).toMatch(/One.*Other\..*Two.*Mended\./);
  });

  test("the viewer decides on the rows of a list at once, and undoes that at once", async () => {
    const { out, rebuild, person } = await built();
    for (const number of [1, 2, 3]) await person.decide(number, "accept");
    await rebuild();
    const later = await reviewer(out);
    expect(await later.open(1)).toMatchObject({ review: { verdict: null }, lapsed: { verdict: "accepted" } });
    expect(await later.settle("reject", "listed", "q=t1")).toEqual({ settled: 1, left: 0 });
    expect(await later.settle("keep", "listed")).toEqual({ settled: 2, left: 0 });
    expect((await exported(out, { acceptedOnly: true })).towns).toBe("02");
    await later.undo();
    expect((await later.list("review=lapsed")).rows.map(({ id }) => id)).toEqual(["t0", "t2"]);
  });

  test("an edit whose row is gone waits, but not one whose row is in another file of the folder", async () => {
    const space = workspace();
    const [a, b] = [space.write("a.jsonl", [published(1), published(2)]), space.write("b.jsonl", [published(3)])];
    const person = await reviewer(a);
    await person.edit(1, { memento_1: "Mended." });
    await person.decide(2, "reject");
    expect((await exported(b)).towns).toBe("3");
    space.write("a.jsonl", [published(4)]);
    await expect(exported(a)).rejects.toThrow(/1 row no longer applies:\n {2}row-1 was edited, and cannot be found/);
    const later = await reviewer(a);
    expect((await later.list()).lapsed).toEqual({ changed: 0, gone: 1, goneIds: ["row-1"] });
    await later.settle("discard", "gone");
    expect((await exported(a)).towns).toBe("4");
  });

  test("however rows are cut, ordered and dropped, exactly the rejected ones stay out", async () => {
    const space = workspace();
    const numbers = [1, 2, 3, 4, 5, 6];
    const cut = (number, at) => {
      const thinking = `First I think of ${number} and then I am done.`;
      const blocks = [thinking.slice(0, at), thinking.slice(at)].map((text) => ({ text, summary: `Cut at ${at}.` }));
      return { problem: `Problem ${number}.`, response: formatResponse({ blocks, answer: "Done." }) };
    };
    const file = space.write(
      "rows.jsonl",
      numbers.map((number) => cut(number, 9)),
    );
    const person = await reviewer(file);
    for (const number of [2, 5]) await person.decide(number, "reject");
    await fc.assert(
      fc.asyncProperty(
        fc.shuffledSubarray(numbers, { minLength: 3 }),
        fc.integer({ min: 1, max: 30 }),
        async (order, at) => {
          space.write(
            "rows.jsonl",
            order.map((number) => cut(number, at)),
          );
          expect((await exported(file)).towns).toBe(order.filter((number) => number % 3 !== 2).join(""));
        },
      ),
      { numRuns: 12 },
    );
  });

  test("only an edit that is in the export is counted as one", async () => {
    const { out, person } = await built();
    await person.edit(1, { memento_1: "Mended." });
    await person.decide(2, "accept");
    const { review, towns } = await exported(out, { acceptedOnly: true });
    expect([towns, review]).toMatchObject(["1", { edited: 0, edited_not_accepted: 1 }]);
    expect((await exported(out, { maxTokens: 5 })).review.edited).toBe(0);
    expect((await exported(out)).review).toEqual({ accepted: 1, rejected: 0, edited: 1, unmatched: 0 });
  });
});

describe("decisions that the first release stored", () => {
  function released() {
    const space = workspace();
    for (const name of ["mementos", "inputs"]) cpSync(`test/stored/v1/${name}`, space.path(name), { recursive: true });
    const [out, input] = [space.path("mementos"), readJsonl(space.path("inputs/traces.jsonl"))];
    return { space, out, input };
  }

  test("follow a rebuild that reorders the rows and takes their ids away", async () => {
    const { space, out, input } = released();
    const before = readFileSync(join(out, REVIEW), "utf8");
    await space.build(
      input
        .map(({ id, ...row }) => row)
        .reverse()
        .concat(traces(9).slice(8)),
      { ...LARGE_BLOCKS, out },
    );
    expect((await settleReview({ input: out, choice: "discard" })).settled).toMatchObject([
      { id: "row-3", was: "edited" },
      { id: "row-1", was: "accepted" },
    ]);
    expect((await exported(out)).towns).toBe("208");
    expect(readFileSync(join(out, REVIEW), "utf8").startsWith(before)).toBe(true);
  });

  test("stop an export, even a rejection, where the rows were replaced with no build to link them", async () => {
    const { space, out, input } = released();
    const { out: other } = await space.build(input, LARGE_BLOCKS);
    cpSync(join(out, REVIEW), join(other, REVIEW));
    await expect(exported(other)).rejects.toThrow("t1 was rejected, and has changed");
    await settleReview({ input: other, choice: "keep", id: "t1" });
    await settleReview({ input: other, choice: "discard" });
    expect((await exported(other)).towns).toBe("02");
  });
});

describe("drama", () => {
  /** The questions that an export has, with their answers. */
  async function asked(input, options = {}) {
    const out = workspace().path("swift");
    const report = await exportDrama({ input, to: "ms-swift", stage: "sft", out, ...options });
    const rows = readJsonl(join(out, report.files.sft.name)).map(({ messages }) => messages);
    return rows.map(([, user, reply]) => [
      />\s*(.*?\?|$)/s.exec(user.content)?.[1],
      /<answer>\s*(.*?)\s*</s.exec(reply.content)[1],
    ]);
  }

  function dataset(rows) {
    const space = workspace();
    for (const number of [1, 2, 3, 4]) space.write(`clips/video_0000${number}.mp4`, "x");
    return {
      space,
      input: space.root,
      save: (now) => space.write("train.jsonl", now),
      file: space.write("train.jsonl", rows),
    };
  }
  const question = (number, fields) => annotation(number, { question: `Who is ${number}?`, ...fields });

  test("every decision holds when ids shift, even among rows that differ only in their footage", async () => {
    const rows = [annotation(1), annotation(2), annotation(3)];
    const { input, save } = dataset(rows);
    const person = await reviewer(input);
    await person.decide(1, "reject");
    await person.edit(2, { answer: "C" });
    save(rows.map((row, at) => ({ ...row, qid: `train_${at + 2}`, video_id: `video_0000${at + 2}` })));
    expect((await asked(input)).map(([, answer]) => answer)).toEqual(["C", "B"]);
  });

  test("with shuffled options a rejection holds, and a corrected letter is never applied to them", async () => {
    const rows = [question(1), question(2), question(3)];
    const { input, save } = dataset(rows);
    const person = await reviewer(input);
    await person.decide(1, "reject");
    await person.edit(2, { answer: "C" });
    const candidates = ["A. Theo's guard", "B. Nobody; it is lost", "C. Mara, the heiress", 'D. The "nurse"'];
    save(rows.map((row) => ({ ...row, candidates, answer: "A" })));
    await expect(asked(input)).rejects.toThrow(/1 row no longer applies:\n {2}train_2 was edited/);
    expect((await checkDrama({ input })).lapsed_review).toMatchObject([{ id: "train_2" }]);
    expect((await settleReview({ input, choice: "keep" })).lapsed).toHaveLength(1);
    await (await reviewer(input)).edit(2, { answer: "D" });
    expect(await asked(input)).toEqual([
      ["Who is 2?", "D"],
      ["Who is 3?", "A"],
    ]);
  });

  test("a rejected question that was reworded waits, and one of another split stops nothing", {
    tags: "video",
  }, async () => {
    const rows = [question(1), question(2), question(3, { stage: "test" })];
    const { input, save } = dataset(rows);
    const person = await reviewer(input);
    await person.decide(1, "reject");
    await person.decide(3, "accept");
    save([rows[0], rows[1], { ...rows[2], answer: "A" }]);
    expect(await asked(input)).toHaveLength(1);
    save([{ ...rows[0], question: "And who is 1?" }, rows[1], rows[2]]);
    await expect(asked(input)).rejects.toThrow("train_1 was rejected, and has changed");
  });

  test("a rejection follows a built question through a renamed video and other settings", {
    tags: "video",
  }, async () => {
    const space = workspace();
    const video = driftingVideo(space.path("one.mp4"), { seconds: 6, shot: 3 });
    const [out, { options }] = [space.path("out"), await visionModel()];
    const build = (input, more) => buildDrama({ input, out, threads: 1, overwrite: true, ...options, ...more });
    await build(video);
    await (await reviewer(out)).decide(2, "reject");
    const left = (await asked(out)).map(([text]) => text);
    expect(left).toHaveLength(3);
    renameSync(video, space.path("two.mp4"));
    for (const more of [{}, { maxHeight: 4000 }]) {
      await build(space.path("two.mp4"), more);
      expect((await asked(out)).map(([text]) => text)).toEqual(left);
      await (await reviewer(out)).decide(2, "reject");
    }
    rmSync(join(out, REVIEW));
    expect(await asked(out)).toHaveLength(4);
  });
});
