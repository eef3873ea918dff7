import { cpSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { evaluateMementos, extractGraphs } from "../dist/index.js";
import { Database } from "../dist/jobs/state/sqlite.js";
import { countTokens } from "../dist/models/tokenizer.js";
import { optionsOf } from "./stored/v1-options.js";
import { startBatches } from "./support/scripted-batches.js";
import { linesFor } from "./support/scripted-drama.js";
import { evaluatedModel, model, traces, workspace } from "./support/workspace.js";

const RIGHT = "It is \\boxed{7}.";
const ALL_PASS = { passRates: [1, 1, 1] };

function evaluation(problem = "Add 3 and 4.") {
  const { write, path } = workspace();
  const input = write("in.jsonl", [{ problem, answer: "7" }]);
  return (server, more) => evaluateMementos({ input, out: path("out"), threads: 1, ...server.options, ...more });
}

describe("a reply that the server spoilt", () => {
  it.each([
    ["null content", { message: { content: null } }],
    ["empty content", { text: "" }],
    ["no finish reason", { text: "It is \\boxed{1}, or rath", finish: null }],
    ["an unknown finish reason", { text: "It is \\boxed{1}", finish: "insufficient_system_resource" }],
    ["a part that is not text", { message: { content: [{ type: "audio", id: "a" }] } }],
  ])("with %s is paid for, fails its sample, and is asked again", async (_, reply) => {
    const [run, server] = [evaluation(), await evaluatedModel(() => reply)];
    const { verdicts, usage } = await run(server, { retries: 1, price: ["1000,0"] });
    expect([verdicts.failed, verdicts.unparsed, usage.calls, usage.unusable_replies]).toEqual([1, 0, 2, 2]);
    expect(usage.cost_usd).toBeCloseTo(usage.prompt_tokens / 1000);
    server.script = () => RIGHT;
    expect((await run(server)).verdicts.correct).toBe(1);
  });

  it.each([
    ["only thought", { message: { content: null, reasoning_content: "Let me see." } }],
    ["thought its limit away", { message: { content: null }, finish: "length" }],
    ["ended at once", { text: "", usage: { completion_tokens: 1 } }],
    ["ran out of tokens, which OpenAI gives as an error", { status: 400, error: "Try again with higher max_tokens." }],
  ])("is not that of a model that %s", async (_, reply) => {
    const [run, server] = [evaluation(), await evaluatedModel(() => reply)];
    await run(server);
    expect([(await run(server)).verdicts.unparsed, server.count]).toEqual([1, 1]);
  });

  it("is drawn again where the first release stored it", async () => {
    const { root, path } = workspace();
    cpSync("test/stored/v1", root, { recursive: true });
    const db = new Database(path("memento-eval/.recapkit/state.db"), 1000);
    db.run("UPDATE replies SET value = ?", JSON.stringify(JSON.stringify({ response: "", isCutOff: false })));
    db.exec(`UPDATE results SET value = json_set(value, '$.generation', json('{"response":"","isCutOff":false}'))`);
    db.close();
    const server = await evaluatedModel(() => RIGHT);
    await evaluateMementos({ ...optionsOf(path)["memento-eval"], ...server.options, sameModel: true });
    expect(server.count).toBe(6);
  });
});

describe("a server that cuts prompts in silence", () => {
  const counting = (count) =>
    model({ ...ALL_PASS, script: (request) => ({ usage: { prompt_tokens: count(request) } }) });

  it.each([
    ["to its context", (tokens) => Math.min(tokens, 2048), 2048],
    ["by a little", (tokens) => Math.min(tokens, 4096), 4096],
    ["to half its context, as Ollama does", (tokens) => (tokens > 4096 ? 2050 : tokens), 4096],
    ["to an odd number", (tokens) => Math.min(tokens, 1777), 1777],
    ["and counts more than we do", (tokens) => Math.min(Math.round(tokens * 1.2), 4096), 4096 / 1.2],
  ])("%s gets smaller windows, and none of its blind replies is used", async (_, count, fits) => {
    const server = await model(ALL_PASS);
    server.script = ({ promptTokens }, normal) => ({
      text: promptTokens > fits ? normal.replaceAll("First draft.", "First draft. Blindly.") : normal,
      usage: { prompt_tokens: count(promptTokens) },
    });
    const { build } = workspace();
    const options = { ...server.options, out: "o", meanBlockTokens: [200, 300], scorer: "builtin" };
    const { rows, report } = await build(traces(2, 17), options);
    expect(server.requests.some(({ promptTokens }) => promptTokens > fits)).toBe(true);
    expect([rows.length, report.usage.calls]).toEqual([2, server.requests.length]);
    expect(rows.flatMap(({ block_summaries }) => block_summaries).join()).not.toContain("Blindly");
    expect((await build(traces(2, 17), { ...options, overwrite: true })).report.usage.calls).toBe(report.usage.calls);
  });

  it("fails the row if one block does not fit, and a rerun on a larger context mends it", async () => {
    const server = await counting(({ promptTokens }) => Math.min(promptTokens, 512));
    const { build } = workspace();
    const options = { ...server.options, out: "o", scorer: "builtin" };
    expect((await build(traces(1), options)).failures).toMatchObject([
      { cause: "context_too_small", message: expect.stringContaining("cuts the prompt to 512") },
    ]);
    server.script = () => undefined;
    expect((await build(traces(1), options)).rows).toHaveLength(1);
  });

  it("is found out in Chinese, where even a cut prompt has more tokens than a quarter of its characters", async () => {
    const server = await evaluatedModel(({ text }) => ({
      text: RIGHT,
      usage: { prompt_tokens: Math.min(1300, text.length) },
    }));
    const { verdicts } = await evaluation("把前面得到的结果代入方程，再检查边界条件。".repeat(150))(server);
    expect([verdicts.failed, verdicts.correct]).toEqual([1, 0]);
  });

  it("fails a sample, and does not score it", async () => {
    const server = await evaluatedModel(({ text }) => ({
      text: RIGHT,
      usage: { prompt_tokens: Math.min(countTokens(text), 1024) },
    }));
    const report = await evaluation(`${"A long preamble. ".repeat(600)}Add 3 and 4.`)(server);
    expect(report.failed_by_cause).toEqual({ context_too_small: 1 });
  });

  it.each([
    ["is no proof", { status: 400, error: { message: "Please try again with higher max_tokens." } }, {}],
    ["in time is a fault", { hang: true }, { server_error: 1 }],
  ])("is not assumed, since a probe that brings no count %s", async (_, probed, failed) => {
    const server = await model({
      script: ({ body }) => (body.max_tokens === 16 ? probed : { text: RIGHT, usage: { prompt_tokens: 1500 } }),
    });
    const report = await evaluation("把结果代入方程，再检查边界条件。".repeat(150))(server, {
      timeout: probed.hang ? 2 : 600,
    });
    expect(report.failed_by_cause).toEqual(failed);
  });

  it.each([
    ["has a thrifty tokenizer", ({ promptTokens }) => Math.round(promptTokens * 0.3)],
    ["makes its counts up", () => 100],
    ["fills in zeros", () => 0],
  ])("is told from one that %s", async (_, count) => {
    const { build } = workspace();
    const [honest, server] = [await model(ALL_PASS), await counting(count)];
    const [expected, built] = [await build(traces(4, 10), honest.options), await build(traces(4, 10), server.options)];
    expect(built.rows).toEqual(expected.rows);
    expect(built.report.usage.unusable_replies).toBe(0);
    expect(server.requests.length).toBeLessThan(2 * honest.requests.length);
  });
});

describe("a default that the server refuses", () => {
  const refusing = (errors, answer = () => RIGHT) =>
    evaluatedModel((asked, body) => {
      const refused = Object.keys(errors).find((name) => name in body);
      return refused ? { status: 400, error: errors[refused] } : answer(asked);
    });
  const AZURE = {
    top_k: "Unknown parameter: 'top_k'.",
    skip_special_tokens: "Unrecognized request argument supplied: skip_special_tokens",
    temperature: "Unsupported value: 'temperature' does not support 0.6 with this model.",
    top_p: "Unsupported parameter: 'top_p' is not supported with this model.",
  };

  it.each([
    ["OpenAI's", AZURE],
    ["Gemini's", { seed: 'Invalid JSON payload received. Unknown name "seed": Cannot find field.' }],
    ["Anthropic's", { top_p: "`temperature` and `top_p` cannot both be specified for this model." }],
    ["no", { top_k: "Extra inputs are not permitted", skip_special_tokens: "Extra inputs are not permitted" }],
  ])("in %s words is left out and recorded, and the others are still sent", async (_, errors) => {
    const [run, server] = [evaluation(), await refusing(errors)];
    const report = await run(server, { samples: 3, workers: 1 });
    const refused = Object.keys(errors).sort();
    expect([report.verdicts.correct, report.usage.calls, server.count <= 3 + refused.length]).toEqual([3, 3, true]);
    const all = ["seed", "skip_special_tokens", "temperature", "top_k", "top_p"];
    expect(all.filter((name) => !(name in server.requests.at(-1).body))).toEqual(refused);
    const again = await run(server, { samples: 3 });
    expect(again.answered_by[0].refused_fields).toEqual(refused);
    expect(refused.filter((name) => name in again.settings)).toEqual([]);
  });

  it.each([
    ["only in param", { message: "Invalid request.", param: "top_k" }],
    ["beside max_tokens", { message: "Parameter top_k is not allowed. Allowed: model, messages, max_tokens." }],
    ["by OpenRouter's provider", { message: "Provider returned error", metadata: { raw: "Unknown field: top_k" } }],
  ])("is left out where it is named %s", async (_, error) => {
    const server = await model({ script: ({ body }) => ("top_k" in body ? { status: 400, error } : { text: RIGHT }) });
    expect((await evaluation()(server)).answered_by[0].refused_fields).toEqual(["top_k"]);
  });

  it("stops the run if it is the user's", async () => {
    await expect(evaluation()(await refusing(AZURE), { temperature: 0.6 })).rejects.toMatchObject({
      code: "bad_request",
      message: expect.stringContaining("'temperature' does not support"),
    });
  });

  it("is left out of the next round of a batch", async () => {
    const provider = await startBatches((await refusing(AZURE)).url);
    onTestFinished(provider.close);
    const { verdicts, answered_by } = await evaluation()(provider);
    expect([verdicts.correct, provider.batches.length]).toEqual([1, 2]);
    expect(answered_by[0].refused_fields).toContain("temperature");
  });

  it("is left out for an extractor too", async () => {
    const { write, path } = workspace();
    const server = await refusing(AZURE, () => linesFor("Mara slaps Theo."));
    const input = write("in.jsonl", [{ id: "a", caption: "Mara slaps Theo." }]);
    const report = await extractGraphs({ input, out: path("graphs.json"), ...server.options });
    expect([report.rows.written, report.answered_by[0].refused_fields]).toEqual([1, ["temperature"]]);
  });
});

describe("a reply that hit its limit is given a higher one", () => {
  const OUT_OF_TOKENS =
    "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.";
  it.each([
    ["where OpenAI says so in an error", () => ({ status: 400, error: { message: OUT_OF_TOKENS } })],
    [
      "where Gemini counts its thinking only in the total",
      ({ promptTokens, body }) => ({
        text: "",
        finish: "length",
        usage: { total_tokens: promptTokens + body.max_tokens },
      }),
    ],
  ])("%s", async (_, spent) => {
    const server = await model({ script: (request) => (request.body.max_tokens <= 8192 ? spent(request) : undefined) });
    const { rows, report } = await workspace().build(traces(1), {
      ...server.options,
      scorer: "builtin",
      judge: "none",
    });
    expect([rows.length, server.requests.map(({ body }) => body.max_tokens)]).toEqual([1, [8192, 16_384]]);
    expect(report.usage.completion_tokens).toBe(8192 + server.requests[1].completionTokens);
  });
});

it("a 402 with Retry-After is waited out", async () => {
  const held = {
    status: 402,
    error: { message: "In-flight requests hold your credit." },
    headers: { "retry-after": "0" },
  };
  const server = await model({ script: ({ index }) => (index < 6 ? held : undefined) });
  expect((await workspace().build(traces(1), server.options)).rows).toHaveLength(1);
});
