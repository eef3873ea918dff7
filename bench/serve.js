// `memento serve` with eviction off beside llama-server: the same model, threads, cache and streamed requests.
// Usage: node bench/serve.js MODEL.gguf LLAMA_SERVER [ROUNDS]. Needs RECAPKIT_TEST_DATA.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import { sum } from "../dist/support/numbers.js";
import { openDecoder } from "../test/support/force-feed.js";
import { mementoRows } from "./memento-rows.js";

const [model, llamaServer, rounds = 3] = process.argv.slice(2);
const [CACHE, SLOTS, THREADS] = [16_384, 16, availableParallelism()];
const LOADS = [
  { requests: 1, prompt: 128, response: 512 },
  { requests: 16, prompt: 128, response: 256 },
  { requests: 4, prompt: 3072, response: 256 },
];
const SERVERS = {
  recapkit: [
    ...[process.execPath, "dist/cli/main.js", "memento", "serve", "--keep-last-n-blocks", -1],
    ...["--cache-tokens", CACHE, "--max-num-seqs", SLOTS],
  ],
  "llama-server": [llamaServer, "--ctx-size", CACHE, "--parallel", SLOTS, "--kv-unified", "--cache-ram", 0],
};

const decoder = await openDecoder({ model, cacheTokens: 256, maxModelLen: 2 ** 20 });
const rows = await mementoRows(decoder, { count: SLOTS, least: 4096, most: 2 ** 20 });
await decoder.close();

async function start([program, ...flags]) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const child = spawn(program, [...flags, "--model", model, "--port", port, "--threads", THREADS].map(String), {
    stdio: "ignore",
  });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`${program} did not start.`);
    await sleep(200);
  }
  return { child, client: new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", maxRetries: 0 }) };
}

/** Generated tokens a second, with the time for the prompts counted in. */
async function measure(client, { requests, prompt, response }) {
  const started = performance.now();
  const generated = await Promise.all(
    rows.slice(0, requests).map(async (row) => {
      const stream = await client.completions.create({
        // From past the opening, so that no two prompts share their first tokens.
        model: "m",
        prompt: [...row.response.slice(64, 64 + prompt)],
        max_tokens: response,
        ignore_eos: true,
        temperature: 0.6,
        top_p: 0.95,
        top_k: 20,
        min_p: 0,
        seed: 1,
        cache_prompt: false,
        stream: true,
        stream_options: { include_usage: true },
      });
      let tokens = 0;
      for await (const { usage } of stream) tokens = usage?.completion_tokens ?? tokens;
      return tokens;
    }),
  );
  if (sum(generated) !== requests * response) throw new Error(`Only ${sum(generated)} tokens came.`);
  return (1000 * sum(generated)) / (performance.now() - started);
}

const rates = LOADS.map(() => ({ recapkit: [], "llama-server": [] }));
for (let round = 0; round < Number(rounds); round++) {
  for (const [name, command] of Object.entries(SERVERS)) {
    const { child, client } = await start(command);
    try {
      for (const [index, load] of LOADS.entries()) rates[index][name].push(await measure(client, load));
    } finally {
      child.kill();
      await once(child, "exit");
    }
  }
}
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
for (const [index, { requests, prompt, response }] of LOADS.entries()) {
  const [ours, theirs] = Object.values(rates[index]);
  const all = (values) => values.map((rate) => rate.toFixed(1)).join(", ");
  console.log(
    `${requests} × (${prompt} + ${response} tokens): recapkit ${all(ours)}; llama-server ${all(theirs)} tokens/s. Medians: ${(median(ours) / median(theirs)).toFixed(2)} times.`,
  );
}
