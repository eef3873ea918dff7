import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { compareRuns, estimateDramaEval, evaluateDrama } from "../dist/index.js";
import { annotation, csv, smallGraph } from "./support/annotations.js";
import { startBatches } from "./support/scripted-batches.js";
import { rollout } from "./support/scripted-drama.js";
import { DATA, dataPath } from "./support/shared-data.js";
import { ffmpeg, frameNumbers, numberedVideo } from "./support/videos.js";
import { cli, dramaModel, evaluatedModel, readPublishedFiles, start, workspace } from "./support/workspace.js";

const CAPTION = "<caption>Mara slaps Theo.</caption><highlights>A slap.</highlights><summary>They quarrel.</summary>";

/** A multiple-choice question whose answer is B, and an open one, for each clip. */
const testRows = (clips) =>
  Array.from({ length: clips }, (_, clip) => {
    const shared = { video_id: `v${clip}`, stage: "test", caption: CAPTION };
    return [
      annotation(0, { ...shared, qid: `test_${clip}a` }),
      annotation(0, {
        ...shared,
        qid: `test_${clip}b`,
        question: "Why does she strike?",
        q_type: "OE",
        candidates: null,
        answer: "He lied",
        task_type: "Motive",
      }),
    ];
  }).flat();

const usual = ({ text }) =>
  rollout(
    "Mara slaps Theo.",
    text.includes("Options:") ? "B" : text.includes("Why") ? "Because he lied" : "Two people fight.",
  );
const lenient = ({ body }) => (body.messages.length === 2 ? "<answer>7</answer>" : "It agrees. <answer>1.0</answer>");
const judgeOptions = (judge, judgeModel = "gpt-5-mini") => ({ judgeModel, judgeUrl: judge.url });
const noBatchApi = (route) => (route.includes("batches") ? 404 : undefined);
const kinds = ({ departures }) => departures.map(({ kind }) => kind);

describe("with video", { tags: "video" }, () => {
  let folder = "";
  const video = (name) => join(folder, `${name}.mp4`);
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "recapkit-eval-"));
    numberedVideo(video("short"), { seconds: 3, rate: 25 });
    numberedVideo(video("long"), { seconds: 100, rate: 5, args: ["-an"] });
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  async function setUp(rows, clips, { script = usual, owner = "vllm" } = {}) {
    const space = workspace();
    mkdirSync(space.path("clips"));
    for (const [at, path] of clips.entries()) symlinkSync(path, space.path(`clips/v${at}.mp4`));
    const [server, judge] = [await evaluatedModel(script, { owner }), await evaluatedModel(lenient)];
    const options = {
      input: space.write("test.jsonl", rows),
      out: space.path("out"),
      ...server.options,
      ...judgeOptions(judge),
    };
    const args = (out) => [
      "drama",
      "eval",
      options.input,
      "--out",
      space.path(out),
      ...server.flags,
      "--judge-model",
      "j",
      "--judge-url",
      judge.url,
    ];
    return { space, server, judge, options, args };
  }
  const numbersIn = (space, frames) => frameNumbers(space.write("frames.mjpeg", Buffer.concat(frames)));

  test("--batch calls a server with no Batch API directly, within the cost limit that the judge's batches share", async () => {
    const script = (request) => ({ text: usual(request), usage: { prompt_tokens: 10, completion_tokens: 1000 } });
    const rows = testRows(12).flatMap((row) =>
      row.q_type === "OE" ? { ...row, answer: `He lied in ${row.qid}` } : [],
    );
    const { server, judge, options } = await setUp(rows, [], { script });
    judge.script = (request) => ({ text: lenient(request), usage: { completion_tokens: 8000 } });
    const own = await startBatches(server.url, { intercept: noBatchApi });
    const api = await startBatches(judge.url);
    for (const { close } of [own, api]) onTestFinished(close);
    const mixed = { ...options, baseUrl: own.url, judgeUrl: api.url, batch: true, blind: true, graphReward: false };
    const priced = { ...mixed, workers: 1, samples: 1, maxTokens: 1000, price: ["scripted=0,10", "gpt-5-mini=0,2"] };
    const capped = await evaluateDrama({ ...priced, maxCost: 0.15 });
    expect(capped.status).toBe("cost_limit");
    expect(capped.usage.cost_usd).toBeLessThanOrEqual(0.15);
    // With every response stored, the model's server may be gone.
    await own.close();
    const { rows: counts } = await evaluateDrama({ ...priced, maxCost: 1 });
    expect([counts.written, own.direct, api.direct]).toEqual([12, 12, 0]);
  });

  test("--batch does not repeat a direct call that failed", async () => {
    const script = (request) => (request.text.includes("Options:") ? { finish: "content_filter" } : usual(request));
    const { server, judge, options } = await setUp(testRows(1), [], { script });
    const [own, api] = [await startBatches(server.url, { intercept: noBatchApi }), await startBatches(judge.url)];
    for (const { close } of [own, api]) onTestFinished(close);
    const mixed = { ...options, baseUrl: own.url, judgeUrl: api.url, batch: true, blind: true, samples: 1, retries: 0 };
    expect([(await evaluateDrama(mixed)).failed_by_cause, own.direct]).toEqual([{ reply_refused: 1 }, 2]);
  });

  test("vLLM gets the paper's frames as one video with their times, and the paper's sampling", async () => {
    const { space, server, judge, options } = await setUp(testRows(1), [video("short")]);
    const report = await evaluateDrama(options);
    const question = server.requests.find(({ text }) => text.includes("Options:"));
    const numbers = [0, 15, 30, 44, 59, 74];
    expect(numbersIn(space, question.frames)).toEqual(numbers);
    expect(question.body).toMatchObject({
      temperature: 1,
      top_p: 0.95,
      max_tokens: 2048,
      media_io_kwargs: { video: { fps: 25, frames_indices: numbers, total_num_frames: 75, duration: 3 } },
    });
    expect(server.requests.filter(({ body }) => body.temperature === undefined)).toHaveLength(1);
    expect(report.scores).toMatchObject({ mc_at_3: { mean: 1 }, oe_at_1: { mean: 1 }, summary_grade: { mean: 7 } });
    expect(report.notes).toEqual([expect.stringContaining("No clip has a graph")]);
    expect(kinds(report)).toEqual([
      "other_questions",
      "system_prompt",
      "summary_request",
      "answer_prompt",
      "summary_prompt",
    ]);
    // Three samples gave one answer, which is judged once.
    expect(judge.requests.map(({ text }) => text.slice(text.indexOf("**Video"))).sort()).toEqual([
      "**Video Caption**\nMara slaps Theo.\n\n**Model-Generated Summary**\nTwo people fight.",
      "**Video Caption**\nMara slaps Theo.\n\n**Question**\nWhy does she strike?\n\n**Ground Truth**\nHe lied\n\n**Prediction**\nBecause he lied",
    ]);
  });

  test("another server gets timed images, and each departure stands beside the scores", async () => {
    const { space, server, args } = await setUp(testRows(3), [video("long")], { owner: "llamacpp" });
    space.write("clips/v1.mp4", "not a video");
    const { code, stdout } = await cli([...args("out"), "--max-frames", "4", "--samples", "1"]);
    expect(numbersIn(space, server.requests[0].frames)).toEqual([0, 166, 333, 499]);
    expect(server.requests[0].labels).toEqual(["0.0 s", "33.2 s", "66.6 s", "99.8 s"]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/MC@1 % \[1,2,3,4,5\] +100\.0/)]);
    expect(stdout).toMatch(
      /\[1\] Frames were sent as separate images.*\n.*\[2\] --max-frames.*\n.*\[3\] 2 of 3 clips are missing/,
    );
    expect(JSON.parse(readFileSync(space.path("out/report.json"), "utf8")).failed_by_cause).toEqual({
      bad_video: 3,
      no_clip: 3,
    });
  });

  test("an answer whose frames never arrived fails, and is drawn again", async () => {
    const script = (asked) => ({ text: usual(asked), usage: { prompt_tokens: 1400 } });
    const { options, server } = await setUp(testRows(1), [video("long")], { script, owner: "a gateway" });
    const settings = { ...options, only: "mc", samples: 1, retries: 0 };
    expect(await evaluateDrama(settings)).toMatchObject({ failed_by_cause: { frames_unseen: 1 }, scores: {} });
    server.script = usual;
    expect((await evaluateDrama(settings)).scores.mc_at_1.mean).toBe(1);
  });

  const untrusting =
    "Per-request media_io_kwargs are disabled by default. Start the server with --trust-request-mm-kwargs.";
  test.each([
    ["will not take the frames' times", { status: 400, error: untrusting }, "--trust-request-mm-kwargs"],
    [
      "refuses over 32 frames",
      { status: 400, error: "frames_indices length (64) must match number of frames sent (32)" },
      "--media-io-kwargs",
    ],
    ["keeps 32 frames in silence", { text: "<answer>A</answer>", usage: { prompt_tokens: 1100 } }, "--media-io-kwargs"],
  ])("a vLLM that %s gets them as images, unless video was asked for", async (_, refusal, remedy) => {
    const script = (asked) => (asked.isVideo ? refusal : usual(asked));
    const { options, server, space } = await setUp(testRows(1), [video("long")], { script });
    const settings = { ...options, only: "mc", samples: 1, maxFrames: 64 };
    const report = await evaluateDrama(settings);
    expect([report.scores.mc_at_1.mean, kinds(report)]).toEqual([1, expect.arrayContaining(["frames_as_images"])]);
    expect(server.requests.at(-1).labels).toHaveLength(64);
    const asked = server.count;
    expect([(await evaluateDrama(settings)).status, server.count]).toEqual(["finished", asked]);
    await expect(evaluateDrama({ ...settings, out: space.path("video"), framesAs: "video" })).rejects.toThrow(remedy);
  });

  test.each([
    ["Azure", "Exceeded maximum number of images (50) allowed in the request.", 50],
    ["Anthropic", "Too much media: 0 document pages + 192 images > 100", 100],
    ["SGLang", "Image count 192 exceeds limit 64 per request.", 64],
    ["Mistral", "Total number of images exceeds the maximum allowed of 8.", 8],
    ["a gateway", "A maximum of 20 images are allowed per request.", 20],
    ["a proxy", "The request contains 192 images, which exceeds the limit of 32.", 32],
    ["vLLM", "At most 16 image(s) may be provided in one prompt.", 16],
  ])("%s's limit on images stops the run, so that short clips are not scored alone", async (owner, error, most) => {
    const { options } = await setUp(testRows(1), [video("short")], { script: () => ({ status: 400, error }), owner });
    await expect(evaluateDrama(options)).rejects.toThrow(`--max-frames to ${most},`);
  });

  test("a clip is decoded once for all its questions, and a new judge needs neither the model nor a decode", async () => {
    const rows = testRows(2);
    const { space, server, judge, args } = await setUp(
      [rows[0], rows[2], rows[1], rows[3]],
      [video("short"), video("short")],
    );
    const real = spawnSync("sh", ["-c", "command -v ffmpeg"], { encoding: "utf8" }).stdout.trim();
    chmodSync(
      space.write("bin/ffmpeg", `#!/bin/sh\necho "$@" >> '${space.path("calls")}'\nexec '${real}' "$@"\n`),
      0o755,
    );
    const env = { PATH: `${space.path("bin")}:${process.env.PATH}` };
    const decodes = () => readFileSync(space.path("calls"), "utf8").match(/mjpeg/g).length;
    await cli(args("out"), { env });
    expect([decodes(), server.count]).toEqual([2, 14]);

    server.close();
    judge.script = ({ body }) => (body.messages.length === 2 ? "<answer>3</answer>" : "<answer>0.0</answer>");
    const stricter = [
      ...args("out"),
      "--answer-prompt",
      space.write("mine.txt", "Be strict."),
      "--judge-model",
      "k",
      "--json",
    ];
    expect((await cli(stricter, { env })).stderr).toContain("--judge-model: was");
    const { scores } = JSON.parse((await cli([...stricter, "--overwrite"], { env })).stdout);
    expect([decodes(), scores.oe_at_1.mean, scores.summary_grade.mean]).toEqual([2, 0, 3]);
    expect(judge.requests.slice(-2).map(({ text }) => text)).toContainEqual(
      expect.stringMatching(/^Be strict\.\n\n\*\*Video Caption/),
    );
  });

  test("a killed run resumes to the same files", async () => {
    const script = (asked, { seed }) => (seed % 3 === 0 ? rollout("Nothing.", "C") : usual(asked));
    const { space, server, args } = await setUp(testRows(6), Array(6).fill(video("short")), { script });
    await cli([...args("whole"), "--workers", "2"]);
    const run = start([...args("killed"), "--workers", "2"]);
    server.script = (...request) => {
      if (server.count === 42 + 20) run.child.kill("SIGKILL");
      return script(...request);
    };
    await run.done;
    expect((await cli(args("killed"))).code).toBe(0);
    expect(readPublishedFiles(space.path("killed"))).toEqual(readPublishedFiles(space.path("whole")));
    expect(server.count).toBeLessThanOrEqual(84 + 3);
  });

  test("a judge's failure is no wrong answer, and a rerun asks the judge alone", async () => {
    const { server, judge, options } = await setUp(testRows(1), [video("short")]);
    judge.script = () => "I cannot say.";
    const first = await evaluateDrama({ ...options, retries: 0 });
    expect([first.verdicts.OE.failed, first.scores.oe_at_1, first.scores.mc_at_1.mean]).toEqual([3, undefined, 1]);
    judge.script = lenient;
    expect([(await evaluateDrama(options)).scores.oe_at_1.mean, server.count]).toEqual([1, 7]);
  });

  test.skipIf(!DATA)("the frames sent of real videos are the source's own", async () => {
    const names = ["sintel-trailer-5s.mp4", "big-buck-bunny-30s.webm"];
    const { space, server, options } = await setUp(
      testRows(2),
      names.map((name) => dataPath("video", name)),
    );
    await evaluateDrama({ ...options, only: "mc", samples: 1 });
    const small = (matrix) => [
      "-vf",
      `scale=32:18:flags=area+accurate_rnd+full_chroma_int:in_color_matrix=${matrix},format=rgb24`,
      "-f",
      "rawvideo",
      "-",
    ];
    const size = 32 * 18 * 3;
    const requests = server.requests.toSorted((a, b) => a.frames.length - b.frames.length);
    expect(requests.map(({ frames }) => frames.length)).toEqual([10, 60]);
    for (const [at, { frames, body }] of requests.entries()) {
      // Neither names its matrix, and players take the second, which is HD, for BT.709.
      const source = ffmpeg("-i", dataPath("video", names[at]), "-an", ...small(["bt601", "bt709"][at]));
      const sent = ffmpeg("-i", space.write("frames.mjpeg", Buffer.concat(frames)), ...small("bt601"));
      for (const [index, number] of body.media_io_kwargs.video.frames_indices.entries()) {
        const from = Math.min(number * size, source.length - size);
        const gap = sent
          .subarray(index * size, (index + 1) * size)
          .reduce((total, value, pixel) => total + Math.abs(value - source[from + pixel]), 0);
        expect(gap / size).toBeLessThan(2.5);
      }
    }
  });
});

test("a blind run needs no clips, and is broken down by task type and language", async () => {
  const space = workspace();
  const chinese = annotation(9, {
    stage: "test",
    question: "谁藏了戒指？",
    caption: "保镖藏起了戒指。",
    answer: "A",
    task_type: "__proto__",
  });
  const input = space.write("all.jsonl", [annotation(1), ...testRows(2), chinese]);
  const [server, judge] = [await evaluatedModel(usual), await evaluatedModel(lenient)];
  const report = await evaluateDrama({
    input,
    out: space.path("out"),
    ...server.options,
    ...judgeOptions(judge),
    blind: true,
    apiKey: "sk-own-1234",
  });
  expect([report.questions, report.chance, kinds(report)[0], report.scores.summary_grade]).toEqual([
    5,
    0.25,
    "blind",
    undefined,
  ]);
  expect(server.requests.flatMap(({ frames }) => frames)).toEqual([]);
  expect([report.by_language.en.mc_at_1.mean, report.by_language.zh.mc_at_1.mean]).toEqual([1, 0]);
  expect(Object.keys(report.by_task_type)).toEqual([
    "Character-related-Character Identification",
    "Motive",
    "__proto__",
  ]);
  expect([server.requests[0].key, judge.requests[0].key]).toEqual([
    "Bearer sk-own-1234",
    expect.not.stringContaining("sk-own"),
  ]);
});

describe("the original's predictions", () => {
  const record = (clip, type, pred, more = {}) => ({
    vid: `v${clip}_00:00:00-00:01:05`,
    pred,
    qid: `test_${clip}${type === "MC" ? "a" : "b"}`,
    q_type: type,
    ...(type === "MC"
      ? { gt: "B", question: "Who hides the ring?" }
      : { gt: "He lied", question: "Why does she strike?" }),
    ...more,
  });
  const asSaved = (details) => JSON.stringify({ score: 0.1, details }, null, 4);

  test.each([
    ["Because she hides the ring, the answer is (B).", "correct"],
    ["<think>A? No.</think>The answer is clearly B", "correct"],
    ["<caption>A man waits.</caption><think>It is B.</think><answer>C</answer>", "wrong"],
    ["Cannot tell.", "unparsed"],
    ["<caption>Plan B fails, and", "unparsed"],
    ["", "unparsed"],
  ])("%j is %s", async (pred, verdict) => {
    const space = workspace();
    const report = await evaluateDrama({
      input: space.write("qa.json", asSaved([record(0, "MC", pred)])),
      out: space.path("out"),
    });
    expect(report.verdicts.MC[verdict]).toBe(1);
  });

  test("a question may be saved with its options, and a gt that the annotations contradict is a failure", async () => {
    const space = workspace();
    const question = "Who hides the ring?\nOptions: [A. Theo; B. Mara; C. Odile]";
    const records = [record(0, "MC", "<answer>Mara</answer>", { question }), record(0, "MC", "C", { gt: "C" })];
    const predictions = space.write("qa.json", asSaved(records));
    const alone = await evaluateDrama({ input: predictions, out: space.path("alone") });
    expect(alone.verdicts.MC.unparsed).toBe(0);
    const row = { qid: "test_0a", video_id: "v0", q_type: "MC", question: "Who hides the ring?", answer: "B" };
    const input = space.write("rows.jsonl", [{ ...row, candidates: ["A. Theo", "B. Mara", "C. Odile"] }]);
    const report = await evaluateDrama({ input, predictions, out: space.path("out") });
    expect([report.verdicts.MC.correct, report.failed_by_cause]).toEqual([1, { other_answer: 1 }]);
  });

  test("the judge script's own output gets its totals, with FAILED counted apart", async () => {
    const space = workspace();
    const judged = (response) => ({ response, reviewer: "gpt-5-mini", cost: 0 });
    const answers = [judged("Reasoning: same. <answer>1.0</answer>"), judged("<answer>0.0</answer>"), judged("FAILED")];
    const summaries = [8, 5].map((grade, clip) => ({
      vid: `v${clip}_00:00:00-00:01:05`,
      pred: "They fight.",
      gt: CAPTION,
      ...judged(`<answer>${grade}</answer>`),
    }));
    const input = [
      space.write("oe.json", JSON.stringify(answers.map((one) => record(0, "OE", "Rage", one)))),
      space.write("summary.csv", csv(summaries)),
    ];
    const report = await evaluateDrama({ input, out: space.path("out") });
    expect([report.scores.oe_at_1.mean, report.scores.summary_grade.mean, report.clips]).toEqual([0.5, 6.5, 2]);
    expect([report.failed_by_cause, report.judges]).toEqual([{ not_judged: 1 }, ["gpt-5-mini"]]);
  });

  test("with annotations they get captions, categories and the graph reward, and can be compared", async () => {
    const space = workspace();
    const [judge, embedder] = [await evaluatedModel(lenient), await dramaModel()];
    const input = space.write("data/test.jsonl", testRows(3));
    space.write("data/gt_graphs.json", JSON.stringify({ v0: smallGraph(), v1: { nodes: [], edges: [] } }));
    const run = (name, details) =>
      evaluateDrama({
        input,
        predictions: space.write(`${name}.json`, asSaved(details)),
        graphs: name === "bad" ? space.path("data") : undefined,
        out: space.path(name),
        ...judgeOptions(judge),
        embedder: "words",
        embedderUrl: embedder.url,
        classifierUrl: embedder.url,
      });
    const good = await run("good", [
      ...[0, 1, 2].map((clip) => record(clip, "MC", rollout("Mara slaps Theo.", "Theo's guard"))),
      record(0, "OE", rollout("Mara slaps Theo.", "His lie")),
      record(7, "OE", "Unknown"),
    ]);
    expect([good.failed_by_cause, good.graph_failures]).toEqual([
      { no_prediction: 2, unknown_question: 1 },
      { bad_graph: 1 },
    ]);
    expect([good.scores.mc_at_1.mean, good.scores.graph_reward.items]).toEqual([1, 2]);
    expect(judge.requests[0].text).toContain("**Video Caption**\nMara slaps Theo.");
    await run(
      "bad",
      [0, 1, 2].map((clip) => record(clip, "MC", "<answer>A</answer>")),
    );
    const { scores, flips } = await compareRuns({ a: space.path("bad"), b: space.path("good") });
    expect([scores.graph_reward.a, scores.graph_reward.b > 0, flips.gained.length]).toEqual([0, true, 3]);

    const again = await evaluateDrama({ input: space.path("good"), out: space.path("again"), ...judgeOptions(judge) });
    expect([again.scores.mc_at_1, again.scores.oe_at_1]).toEqual([good.scores.mc_at_1, good.scores.oe_at_1]);
  });

  test("annotations alone are refused, with the remedy", async () => {
    const space = workspace();
    await expect(
      evaluateDrama({ input: space.write("test.jsonl", testRows(1)), out: space.path("out") }),
    ).rejects.toThrow("Give --model");
  });
});

describe("an earlier evaluation's folder", () => {
  const unnamed = (row) => ({ ...row, qid: undefined });

  test("keeps its questions' identity, its failures and its departures under another judge", async () => {
    const space = workspace();
    const rows = testRows(2).map((row) => unnamed({ ...row, video_id: `${row.video_id}_0-60` }));
    rows.push({ ...rows[0], candidates: ["A. Nobody", "B. Everybody"], answer: "A" });
    const server = await evaluatedModel((asked) => (asked.text.includes("Why") ? { status: 400 } : usual(asked)));
    const input = space.write("test.jsonl", rows);
    const judge = judgeOptions(await evaluatedModel(lenient));
    const run = (out, options) => evaluateDrama({ input, out: space.path(out), ...judge, ...options });
    const first = await run("first", { ...server.options, blind: true, samples: 2, temperature: 0.2 });
    expect(kinds(first)).toEqual(expect.arrayContaining(["failed_samples", "other_sampling", "system_prompt"]));

    for (const [out, options] of [
      ["alone", { input: space.path("first") }],
      ["annotated", { predictions: space.path("first") }],
    ]) {
      const again = await run(out, options);
      expect([again.verdicts, again.rows, again.scores]).toEqual([first.verdicts, first.rows, first.scores]);
      expect(kinds(again)).toEqual(kinds(first));
      expect((await compareRuns({ a: space.path("first"), b: space.path(out) })).shared_items).toBe(5);
    }
  });
});

test("predictions find their own question where qids start again in each clip", async () => {
  const space = workspace();
  const rows = ["A", "B"].map((answer, clip) => annotation(0, { video_id: `v${clip}`, qid: "1", answer }));
  const saved = rows.map(({ video_id, answer }) => ({ vid: `${video_id}_0-60`, qid: "1", q_type: "MC", pred: answer }));
  const { verdicts } = await evaluateDrama({
    input: space.write("test.jsonl", rows),
    predictions: space.write("qa.jsonl", saved),
    out: space.path("out"),
  });
  expect(verdicts.MC).toMatchObject({ correct: 2, wrong: 0, failed: 0 });
});

test("--limit counts the questions that --only leaves, and a k with too few samples is named", async () => {
  const space = workspace();
  const server = await evaluatedModel(() => rollout("Nothing.", "He lied"));
  const options = { ...server.options, blind: true, only: "oe", out: space.path("out"), samples: 1 };
  const report = await evaluateDrama({ ...options, input: space.write("a.jsonl", testRows(4)), limit: 3, k: [1, 5] });
  expect([report.questions, report.notes]).toEqual([3, [expect.stringContaining("too few samples for k = 5")]]);
  await expect(
    evaluateDrama({ ...options, input: space.write("b.jsonl", [testRows(1)[0]]), out: space.path("none") }),
  ).rejects.toThrow("--only");
});

test("a judge that fails clip after clip stops the run", async () => {
  const space = workspace();
  const [server, judge] = [await evaluatedModel(usual), await evaluatedModel(() => "I cannot say.")];
  const run = evaluateDrama({
    input: space.write("test.jsonl", testRows(3)),
    out: space.path("out"),
    ...server.options,
    ...judgeOptions(judge),
    blind: true,
    samples: 1,
    retries: 0,
    maxConsecutiveFailures: 2,
  });
  await expect(run).rejects.toThrow("in a row failed");
});

test("a temperature that changes only the summaries' is another setting", async () => {
  const space = workspace();
  const server = await evaluatedModel(usual);
  const input = space.write("test.jsonl", testRows(1));
  const options = { ...server.options, input, blind: true, only: "mc", out: space.path("out") };
  await evaluateDrama(options);
  await expect(evaluateDrama({ ...options, temperature: 1 })).rejects.toThrow("--temperature: was");
});

test("a file's words stay text in the terminal and in Markdown", async () => {
  const space = workspace();
  const reviewer = "\u001b[2Jjudge $x$ ~~y~~";
  const row = { vid: "v", qid: "q", q_type: "OE", gt: "No", pred: "Yes", reviewer, response: "<answer>0.0</answer>" };
  const { stdout } = await cli(["drama", "eval", space.write("oe.jsonl", [row]), "--out", space.path("out")]);
  const markdown = readFileSync(space.path("out/results.md"), "utf8");
  expect(stdout + markdown).not.toContain("\u001b");
  expect(markdown).toContain("judge \\$x\\$ \\~\\~y\\~\\~");
});

test("SAGA's two CSV files stand for the annotations", { tags: "video" }, async () => {
  const { write, path } = workspace();
  numberedVideo(path("v0.mp4"), { seconds: 1, rate: 4 });
  const clip = { drama_name: "v0", start_time: "00:00:00", end_time: "00:00:01" };
  const asked = { qid: "test_0b", ...clip, question: "Why?", q_type: "OE", candidates: [], answer: "He lied" };
  const input = [write("test_summary.csv", csv([{ ...clip, caption: CAPTION }])), write("test_qa.csv", csv([asked]))];
  const [subject, judge] = [await evaluatedModel(usual), await evaluatedModel(lenient)];
  const options = { input, clips: path(), ...subject.options, ...judgeOptions(judge), samples: 1, graphReward: false };
  expect((await estimateDramaEval(options)).usage.calls).toBe(4);
  expect((await evaluateDrama({ ...options, out: path("out") })).rows).toMatchObject({ written: 2, failed: 0 });
  const seesCaption = ({ text }) => text.includes("**Video Caption**\nMara slaps Theo.");
  expect(judge.requests.map(seesCaption)).toEqual([true, true]);
});
