import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { pythonVariables } from "../dist/training/environment.js";
import { largestGap } from "./support/force-feed.js";
import { VLLM_PYTHON } from "./support/programs.js";
import { start } from "./support/workspace.js";

const START_MS = 900_000;
const words = (count) => Array.from({ length: count }, (_, at) => `w${(at * 7) % 200}`).join(" ");
const block = (count) => `<|block_start|>${words(count)}<|block_end|><|summary_start|>w1 w2<|summary_end|>`;
const MESSAGES = [block(5), block(40), words(9)].map((content, at) => ({
  role: at === 1 ? "assistant" : "user",
  content,
}));

/** Every living process, with its parent and its process group. */
function processes() {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const [state, parent, group] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
      return /^\d+$/.test(pid) && state !== "Z" ? { pid, parent: Number(parent), group } : [];
    } catch {
      return [];
    }
  });
}

describe("memento serve on a real vLLM", { tags: "vllm" }, () => {
  let [root, server, url, client, reference] = [];
  const complete = async (request) => (await client.completions.create({ model: "any", ...request })).choices[0];
  const metric = async (name) =>
    Number(new RegExp(`^recapkit_${name} (.+)`, "m").exec(await (await fetch(`${url}/metrics`)).text())[1]);

  beforeAll(async () => {
    root = mkdtempSync(join(tmpdir(), "recapkit-test-"));
    const model = join(root, "model");
    const args = ["test/support/vllm_reference.py", model, JSON.stringify(MESSAGES)];
    reference = JSON.parse((await execa(VLLM_PYTHON, args, { env: pythonVariables() })).stdout);
    const flags = ["--python", VLLM_PYTHON, "--dtype", "float32", "--cache-tokens", "256", "--threads", "1"];
    server = start(["memento", "serve", "--model", model, ...flags, "--port", "0"], { env: { RECAPKIT_CACHE: root } });
    const failed = server.done.then(({ stderr }) => Promise.reject(new Error(stderr)));
    const ready = vi.waitUntil(() => /Ready on (\S+)/.exec(server.printed())?.[1], START_MS);
    url = await Promise.race([ready, failed]);
    client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", maxRetries: 0 });
  }, START_MS);

  afterAll(async () => {
    server?.child.kill();
    await server?.done;
    rmSync(root, { recursive: true, force: true });
  });

  it("gives a chat the ids that Transformers gives, and the log probabilities of a masked pass", async () => {
    const request = { messages: MESSAGES, max_tokens: 6, logprobs: true, top_logprobs: 2, temperature: 0 };
    const { choices, usage } = await client.chat.completions.create({
      ...request,
      model: "any",
      return_token_ids: true,
    });
    expect(choices[0].prompt_token_ids).toEqual(reference.ids);
    expect(usage).toMatchObject({ completion_tokens: 6, kv_cache: { evicted_blocks: 1, evicted_tokens: 40 } });
    const likeliest = reference.next.toSorted((a, b) => b - a).slice(0, 2);
    expect(reference.next[choices[0].token_ids[0]]).toBe(likeliest[0]);
    const listed = choices[0].logprobs.content[0].top_logprobs.map(({ logprob }) => logprob);
    expect(largestGap(likeliest, listed)).toBeLessThan(0.001);
  });

  it("scores a prompt with the request's own eviction settings", async () => {
    const { ids, masked, unmasked } = reference;
    expect(largestGap(masked, unmasked)).toBeGreaterThan(0.1);
    const { logprobs } = await complete({ prompt: ids, echo: true, logprobs: 1, max_tokens: 0 });
    expect(largestGap(masked, logprobs.token_logprobs.slice(1))).toBeLessThan(0.001);
    const vllm_xargs = { keep_last_n_blocks: -1 };
    const scored = await complete({ prompt: ids, prompt_logprobs: 0, max_tokens: 1, vllm_xargs });
    const own = ids.map((id, at) => scored.prompt_logprobs[at]?.[id].logprob).slice(1);
    expect(largestGap(unmasked, own)).toBeLessThan(0.001);
  });

  it("keeps the delimiters in the text, and repeats itself with a seed", async () => {
    const request = { prompt: "<|block_start|>w1", max_block_tokens: 3, max_tokens: 8, seed: 5, temperature: 1 };
    const { text } = await complete(request);
    expect(text).toMatch(/^w\d+w\d+<\|block_end\|>/);
    expect((await complete(request)).text).toBe(text);
    expect((await complete({ ...request, seed: 6 })).text).not.toBe(text);
  });

  it("runs a prompt longer than the cache, and ends a response that fills it", async () => {
    const prompt = block(230).repeat(3);
    const { ended_by, kv_cache } = await complete({ prompt, logit_bias: { 20: 100 } });
    expect(ended_by).toBe("cache_limit");
    expect(kv_cache.full_peak_tokens).toBeGreaterThan(900);
    expect(kv_cache.peak_tokens).toBe(256);
  });

  it("aborts a request in vLLM when its client leaves", async () => {
    const before = await metric("prompt_tokens_total");
    // Only a few of these fit in the cache at a time, so vLLM reads the last prompts only if they are left to run.
    const request = { model: "any", prompt: words(150), n: 64, logit_bias: { 20: 100 }, stream: true };
    for await (const _ of await client.completions.create(request)) break;
    const load = async () => (await metric("sequences_running")) + (await metric("sequences_waiting"));
    await vi.waitUntil(async () => (await metric("prompt_tokens_total")) > before && (await load()) === 0, 60_000);
    expect((await metric("prompt_tokens_total")) - before).toBeLessThan(32 * 150);
  });

  it("leaves no process and no socket behind when it is killed", async () => {
    const { pid } = processes().find(({ parent }) => parent === server.child.pid);
    const inGroup = () => processes().filter(({ group }) => group === pid);
    expect(inGroup().length).toBeGreaterThan(2);
    const folder = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").at(-2);
    expect(existsSync(join(folder, "vllm.sock"))).toBe(true);
    server.child.kill("SIGKILL");
    await vi.waitUntil(() => inGroup().length === 0, 60_000);
    expect(existsSync(folder)).toBe(false);
  });
});
