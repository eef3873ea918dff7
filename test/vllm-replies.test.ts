// Our clients against replies that were recorded from real vLLM servers. The same tests make the recordings.
import { mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { buildMementos, evaluateDrama, evaluateMementos, extractGraphs } from "../dist/index.js";
import { openAiEmbed } from "../dist/models/embeddings/openai-embed.js";
import { annotation } from "./support/annotations.js";
import { replayVllm, VLLM_VERSIONS } from "./support/replay-vllm.js";
import { readJsonl } from "./support/shared-data.js";
import { ffmpeg } from "./support/videos.js";
import { traces, workspace } from "./support/workspace.js";

const PENS = "A pen costs 3 dollars and a notebook costs 5 dollars. What do 4 pens and 3 notebooks cost, in dollars?";
const NO_THINKING = { chat_template_kwargs: { enable_thinking: false } };
/** A text of about this many tokens. */
const filler = (tokens) => "and so on ".repeat(tokens / 3);

/** Runs an evaluation in a new folder, and reads back its one sample. */
async function evaluate(run, space, options) {
  const notices = [];
  const out = space.path("out");
  const report = await run({ out, threads: 1, samples: 1, onNotice: (text) => notices.push(text), ...options });
  return { report, notices, sample: readJsonl(`${out}/samples.jsonl`)[0] };
}

function solve(server, problem, options) {
  const space = workspace();
  const input = space.write("in.jsonl", [{ problem, answer: "27" }]);
  return evaluate(evaluateMementos, space, { input, ...server.options, temperature: 0, ...options });
}

function watch(server, seconds, options) {
  const space = workspace();
  mkdirSync(space.path("clips"));
  ffmpeg("-f", "lavfi", "-i", `testsrc=s=360x640:r=5:d=${seconds}`, "-pix_fmt", "yuv420p", space.path("clips/v.mp4"));
  const input = space.write("test.jsonl", [annotation(0, { video_id: "v", stage: "test" })]);
  const systemPrompt = space.write("system.txt", "Answer with a letter.");
  return evaluate(evaluateDrama, space, {
    input,
    systemPrompt,
    only: "mc",
    maxTokens: 2,
    ...server.options,
    ...options,
  });
}

describe.each(VLLM_VERSIONS)("vLLM %s", (version) => {
  describe("with a text model, a key, a reasoning parser and a context of 256 tokens", () => {
    const serve = replayVllm(version, "text");

    test("takes the default request of memento eval, though its limit is far over the context", async () => {
      const server = await serve("defaults");
      const extraBody = { ...NO_THINKING, stop: [" is"] };
      const { report, sample } = await solve(server, "What is the capital of France?", {
        // Later versions are recorded on 0.32's compiled kernels, which lack their one for top-k and top-p.
        temperature: version === "0.32" ? undefined : 0,
        extraBody,
      });
      expect(sample).toMatchObject({ cut_off: false, response: expect.stringMatching(/^\w+/) });
      expect(server.sent.flatMap((request) => request.max_tokens ?? [])).toEqual([30_000, 256]);
      expect(report.answered_by).toMatchObject([{ weights: { owned_by: "vllm", root: "thinking" } }]);
      expect(report.answered_by[0].refused_fields).toBeUndefined();
    });

    test("gives thinking apart, which is put back before the answer", async () => {
      const { sample } = await solve(await serve("thinking"), PENS, { maxTokens: 7 });
      expect(sample.response).toMatch(/^<think>\nTo \w.*\n<\/think>\n.*\w/s);
    });

    test("gives no content for a model that ends at once, which is a response and no failure", async () => {
      const { sample } = await solve(await serve("silence"), PENS, {
        maxTokens: 7,
        extraBody: { allowed_token_ids: [2] },
      });
      expect(sample).toMatchObject({ verdict: "unparsed", response: "" });
    });

    test("cuts off a response when its context is full, and the run says so", async () => {
      const { report, notices, sample } = await solve(await serve("full context"), filler(201), {
        extraBody: { ignore_eos: true },
      });
      expect(sample).toMatchObject({ cut_off: true, peak_tokens: 256 });
      expect(notices).toContainEqual(expect.stringContaining("--max-model-len"));
      expect(report.notes).toContainEqual(expect.stringMatching(/context .* 1 response .* 30000/));
    });

    test("cuts off a graph in the same way, and its row names the context", async () => {
      const { path, write } = workspace();
      const { options } = await serve("full context for a graph");
      const input = write("in.jsonl", [annotation(0, { caption: filler(213) })]);
      const graphPrompt = write("prompt.txt", "{{caption}}");
      const settings = { ...options, graphPrompt, extraBody: { ignore_eos: true } };
      await extractGraphs({ input, out: path("graphs.json"), ...settings });
      expect(readJsonl(path("graphs.json.run/failures.jsonl"))).toMatchObject([
        { cause: "reply_cut_off", message: expect.stringContaining("--max-model-len") },
      ]);
    });

    test.each([
      ["a long prompt", filler(600), {}, "context_too_small"],
      ["a huge prompt", filler(30_000), {}, "context_too_small"],
      ["a bad value", PENS, { extraBody: { min_p: 7 } }, "request_rejected"],
    ])("refuses %s, which fails its row", async (scenario, problem, options, cause) => {
      const { sample } = await solve(await serve(scenario), problem, { maxTokens: 7, ...options });
      expect(sample).toMatchObject({ verdict: "failed", failure: { cause } });
    });

    test("refuses every window of a build, which fails its row", async () => {
      const { path, write } = workspace();
      const { options } = await serve("build");
      const input = write("in.jsonl", traces(1, 2));
      const report = await buildMementos({ input, out: path("out"), threads: 1, ...options });
      expect(report.failed_by_cause).toEqual({ context_too_small: 1 });
    });

    test.each([
      ["a wrong key", () => ({ apiKey: "test-key-2" }), "bad_key"],
      ["a wrong model", () => ({ model: "other" }), "unknown_model"],
      ["an address without /v1", (url) => ({ baseUrl: new URL(url).origin }), "unknown_model"],
    ])("refuses %s, which stops the run", async (scenario, change, code) => {
      const server = await serve(scenario);
      await expect(solve(server, PENS, change(server.url))).rejects.toMatchObject({ code });
    });

    test("refuses the times of frames, and then images, which stops the run", { tags: "video" }, async () => {
      const server = await serve("no vision");
      await expect(watch(server, 2)).rejects.toMatchObject({ code: "no_vision" });
      await expect(watch(server, 2, { framesAs: "video" })).rejects.toThrow(
        "Start vLLM with --trust-request-mm-kwargs",
      );
    });
  });

  // vLLM 0.32 takes no video for this model beside the later Transformers that the trainers need.
  if (version !== "0.32")
    describe("with Qwen3-VL, 8 images at most and a context of 4,096 tokens", { tags: "video" }, () => {
      const serve = replayVllm(version, "video");

      test.each([
        ["video", 2, 4],
        ["video", 20, 40],
        ["images", 2, 4],
      ])("is sent %s of a %i s clip, and counts every frame", async (form, seconds, frames) => {
        const framesAs = form === "images" ? form : undefined;
        const { sample, report } = await watch(await serve(`${frames} frames as ${form}`), seconds, { framesAs });
        expect(sample.shown).toMatchObject({ as: form, frames, arrived: "yes" });
        // A frame of 224 × 420 is scaled to 7 × 13 tokens, which two frames of a video share.
        expect(report.usage.prompt_tokens).toBeGreaterThan((frames * 91) / (form === "video" ? 2 : 1));
        expect(report.usage.calls).toBe(1);
      });

      test("refuses more images, and the message gives the number that fits", async () => {
        await expect(watch(await serve("many images"), 5, { framesAs: "images" })).rejects.toThrow(
          "--max-frames to 8,",
        );
      });

      test("refuses a video that outgrows the context, which fails its row", async () => {
        const { report } = await watch(await serve("long video"), 48);
        expect(report.failed_by_cause).toEqual({ context_too_small: 1 });
      });
    });

  describe("with an embedder", () => {
    const serve = replayVllm(version, "embedder");
    const open = async (scenario, model = "m") =>
      openAiEmbed(model, { baseUrl: (await serve(scenario)).url, timeoutMs: 120_000 }, 0);
    const dot = (a, b) => a.reduce((total, value, at) => total + value * b[at], 0);

    test("gives each text of a batch its vector", async () => {
      const [slap, rain, hit] = await (await open("batch"))(["Mara slaps Theo.", "It rains.", "Mara hits Theo."]);
      expect(dot(slap, hit)).toBeGreaterThan(dot(slap, rain) + 0.5);
    });

    test("reads the start of a text that is too long, as the local embedder does", async () => {
      const embed = await open("long text");
      const [long, longer] = await embed([`Mara ${filler(600)}`, `Mara ${filler(600)} ${"Theo leaves. ".repeat(99)}`]);
      expect(dot(long, longer)).toBeCloseTo(1, 2);
    });

    test("refuses a wrong model", async () => {
      await expect((await open("wrong model", "other"))(["It rains."])).rejects.toThrow('No model "other" was found');
    });
  });
});
