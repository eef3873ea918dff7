import { readFileSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { generateMemento, parseResponse } from "../dist/index.js";
import { toyModel } from "./support/memento-server.js";
import { SPECIALS, toyTokenizer, writeToyModel } from "./support/toy-model.js";
import { cli, start, workspace } from "./support/workspace.js";

const generate = (model, flags, options?) =>
  cli(["memento", "generate", "--model", model, "--threads", "1", "--seed", "1", ...flags], options);

it("adds no BOS that the chat template lacks to a model from `memento train`", async () => {
  const promptTokens = async (more) => {
    const notes = { "tokenizer.ggml.add_bos_token": true, ...more };
    const model = writeToyModel(workspace().path("model.gguf"), { notes, template: "{{ messages[0].content }}" });
    const { usage } = await generateMemento({ model, prompt: "Hi", maxTokens: 1, cacheTokens: 512, threads: 1 });
    return usage.prompt_tokens;
  };
  expect(await promptTokens({})).toBe(3);
  expect(await promptTokens({ "recapkit.memento": '{"format_version":1,"keep_last_n_blocks":0}' })).toBe(2);
});

it("prints the response alone on stdout, and the evictions on stderr", async () => {
  const model = toyModel();
  const { code, stdout, stderr } = await generate(model, ["Hi"]);
  const { blocks, faults } = parseResponse(stdout);
  expect([code, faults]).toEqual([0, []]);
  expect(stderr).toContain(`[block ${blocks.length} evicted: ${blocks.at(-1).text.length} token`);
  expect(stderr).toMatch(/Peak cache: \d+ tokens, against \d+ with no eviction/);

  const saved = await generate(model, ["-", "--json", "--mask-delimiters"], { input: "\ufeffHi\r\n" });
  const { usage, ...report } = JSON.parse(saved.stdout);
  expect(report).toMatchObject({
    prompt: "Hi",
    answer: parseResponse(report.response).answer,
    finish_reason: "stop",
    seed: 1,
  });
  const tokenizer = workspace().write("tokenizer.json", toyTokenizer());
  const replayed = await cli(["memento", "kv", "-", "--json", "--tokenizer", tokenizer], { input: saved.stdout });
  expect(JSON.parse(replayed.stdout)).toMatchObject({
    peak_tokens: { evicted: usage.kv_cache.peak_tokens },
    area_tokens: { evicted: usage.kv_cache.area_tokens },
  });
});

it("ends when its reader has gone", async () => {
  const { child, done } = start(["memento", "generate", "--model", toyModel(), "--threads", "1", "Hi"]);
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: expect.not.stringContaining("Peak cache") });
});

it("reports each token, and stops when it is aborted", async () => {
  const options = { model: toyModel(), prompt: "Hi", seed: 1, threads: 1 };
  const events = [];
  const { response, usage } = await generateMemento({ ...options, onProgress: (event) => events.push(event) });
  expect(events.map(({ text }) => text).join("")).toBe(response);
  expect(Math.max(...events.map((event) => event.cached_tokens + event.evicted_tokens))).toBe(
    usage.kv_cache.peak_tokens,
  );

  const stop = new AbortController();
  const onProgress = vi.fn(() => stop.abort("enough"));
  await expect(generateMemento({ ...options, signal: stop.signal, onProgress })).rejects.toBe("enough");
  expect(onProgress).toHaveBeenCalledOnce();
});

it("says how to train a model that has no delimiters, and runs it with nothing evicted", async () => {
  const model = toyModel({ specials: SPECIALS.slice(0, 7) });
  const { code, stderr } = await generate(model, ["Hi"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/no single token for <\|summary_end\|>\.\nTo train one/)]);
  const plain = await generateMemento({ model, prompt: "Hi", keepLastNBlocks: -1, maxTokens: 50, threads: 1 });
  expect(plain).toMatchObject({ ended_by: "max_tokens", usage: { kv_cache: { evicted_blocks: 0 } } });
});

it("refuses a model that cannot run, and names the cause", async () => {
  const { write, root, path } = workspace();
  const bytes = readFileSync(toyModel());
  const refusals = [
    [
      { model: toyModel({ architecture: "mamba" }) },
      "unsupported_architecture",
      "is a mamba model, whose cache cannot drop a range",
    ],
    [{ model: toyModel({ architecture: "qwen3next" }) }, "unsupported_architecture", "is a qwen3next model"],
    [{ model: toyModel({ architecture: "novel" }) }, "unsupported_architecture", "llama.cpp cannot run"],
    [{ model: path("absent.gguf") }, "bad_model", "no such file"],
    [{ model: root }, "bad_model", "is a folder"],
    [{ model: write("page.gguf", "<html>") }, "bad_model", "not a GGUF file"],
    [{ model: write("head.gguf", bytes.subarray(0, 900)) }, "bad_model", "again"],
    [{ model: write("half.gguf", bytes.subarray(0, 90_000)) }, "bad_model", "llama.cpp says"],
    [{ model: toyModel({ template: "" }) }, "bad_request", "--chat-template"],
    [{ model: toyModel(), chatTemplate: write("t.jinja", "{% for") }, "bad_template", "--chat-template"],
    [{ model: toyModel(), blockMaskingConfig: { keep_last: 1 } }, "bad_option", "keep_last"],
  ];
  for (const [options, code, message] of refusals)
    await expect(generateMemento({ prompt: "Hi", threads: 1, ...options })).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
    });
});
