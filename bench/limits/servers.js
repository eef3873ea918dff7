// Sends each server requests past its limits, under the cap. The figures are the server's own.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { pipeline, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { buildMementos } from "../../dist/index.js";
import { smallGraph } from "../../test/support/annotations.js";
import { rollout, startDramaModel } from "../../test/support/scripted-drama.js";
import { writeToyModel } from "../../test/support/toy-model.js";
import { cpuSeconds, peakBytes } from "../process-usage.js";
import { CLI, rowOf, startCapped } from "./capped.js";
import { Inputs, MB } from "./inputs.js";

export const HEAD = ["Limit", "Past it", "Far past it", "Reply"];

const listOf = (count, item) => `[${`${item},`.repeat(count - 1)}${item}]`;
const chat = (fields) => `{"messages": [{"role": "user", "content": "Hi"}], ${fields}}`;
const CHAT = "/v1/chat/completions";
const scored = (caption, answer) =>
  JSON.stringify({ response: rollout(caption, answer), ground_truth: "B", graph: smallGraph() });

/** Sent in chunks, with no stated length, so that the server has to count. */
function* endless(megabytes) {
  const chunk = Buffer.alloc(MB, " ");
  for (let sent = 0; sent < megabytes; sent++) yield chunk;
}

/** By server: each limit's name, two sizes past it, their unit, the refusal, the route and the body. */
const CASES = {
  "drama serve": [
    ["a body of 128 MB", [129, 10_000], "MB", /^413/, "/v1/rewards", endless],
    [
      "8,192 rollouts",
      [8193, 8_000_000],
      "rollouts",
      /^413/,
      "/v1/rewards",
      (size) => `{"rollouts": ${listOf(size, '{"response":""}')}}`,
    ],
    [
      "10 million values",
      [10_000_001, 60_000_000],
      "values",
      /^413/,
      "/v1/reward",
      (size) => `{"options": ${listOf(size, "1")}}`,
    ],
    [
      "nesting of 200",
      [201, 60_000_000],
      "levels",
      /^400.*nested/,
      "/v1/reward",
      (size) => "[".repeat(size) + "]".repeat(size),
    ],
    [
      "a caption of 40,000 characters",
      [40_001, 100_000_000],
      "characters",
      /caption_too_long/,
      "/v1/reward",
      (size) => scored("a".repeat(size), "B"),
    ],
    [
      "an answer of 20,000 characters",
      [20_001, 100_000_000],
      "characters",
      /answer_too_long/,
      "/v1/reward",
      (size) => scored("", "a".repeat(size)),
    ],
  ],
  "memento serve": [
    ["a body of 128 MB", [129, 10_000], "MB", /^413/, CHAT, endless],
    [
      "a prompt of `--max-model-len`, here 4,096",
      [4097, 100_000_000],
      "tokens",
      /context_length_exceeded/,
      CHAT,
      (size) => JSON.stringify({ messages: [{ role: "user", content: "a".repeat(size) }] }),
    ],
    [
      "16,384 choices",
      [16_385, 30_000_000],
      "prompts",
      /^413/,
      "/v1/completions",
      (size) => `{"prompt": ${listOf(size, '"a"')}}`,
    ],
    [
      "4 million log probabilities",
      [47, 256],
      "choices of 86,016",
      /^413/,
      CHAT,
      (size) => chat(`"n": ${size}, "logprobs": true, "top_logprobs": 20`),
    ],
    ["`n` of 256", [257, 1e9], "choices", /^400/, CHAT, (size) => chat(`"n": ${size}`)],
    [
      "10,000 messages",
      [10_001, 7_000_000],
      "messages",
      /^4(?:00|13)/,
      CHAT,
      (size) => `{"messages": ${listOf(size, '{"role":"user"}')}}`,
    ],
    [
      "64 stop strings",
      [65, 30_000_000],
      "strings",
      /^4(?:00|13)/,
      CHAT,
      (size) => chat(`"stop": ${listOf(size, '"a"')}`),
    ],
    [
      "a stop string of 1,024 characters",
      [1025, 100_000_000],
      "characters",
      /^400/,
      CHAT,
      (size) => chat(`"stop": "${"a".repeat(size)}"`),
    ],
    [
      "1,024 `stop_token_ids`",
      [1025, 9_000_000],
      "ids",
      /^400/,
      CHAT,
      (size) => chat(`"stop_token_ids": ${listOf(size, "-1")}`),
    ],
    ["20 `top_logprobs`", [21, 1e9], "alternatives", /^400/, CHAT, (size) => chat(`"top_logprobs": ${size}`)],
  ],
  view: [
    ["a body of 2 MB", [3, 10_000], "MB", /^413/, "/api/align", endless],
    [
      "an edit of 100,000 characters",
      [100_001, 2_000_000],
      "characters",
      /^400/,
      "/api/folders/built/tables/traces/1",
      (size) => JSON.stringify({ key: "a", action: "edit", edits: { memento_1: "a".repeat(size) } }),
    ],
  ],
};

export async function* rows(folder, isWanted) {
  const files = new Inputs(folder);
  const models = await startDramaModel();
  const traces = files.write("a.jsonl", [{ problem: "Add.", response: "<think>It is 2.</think> 2" }]);
  await buildMementos({ input: files.path(traces), out: files.path("built") });
  const flags = {
    "drama serve": [
      "--embedder",
      "paraphrase-multilingual-MiniLM-L12-v2",
      "--embedder-url",
      models.url,
      "--classifier-url",
      models.url,
    ],
    "memento serve": ["--model", writeToyModel(files.path("toy.gguf")), "--cache-tokens", "4096", "--threads", "1"],
    view: ["built"],
  };
  for (const [command, cases] of Object.entries(CASES)) {
    let server;
    for (const [limit, sizes, unit, expected, path, bodyOf] of cases) {
      const name = `\`${command}\`: ${limit}`;
      if (!isWanted(name)) continue;
      const outcomes = [];
      for (const size of sizes) {
        if (server?.child.exitCode !== null || server.child.signalCode)
          server = await started([...command.split(" "), ...flags[command]], folder);
        outcomes.push({
          input: `${size.toLocaleString("en-US")} ${unit}`,
          ...(await measured(server, path, bodyOf(size))),
        });
      }
      yield rowOf(name, outcomes, expected);
    }
    server?.child.kill("SIGKILL");
  }
  models.close();
}

async function started(args, folder) {
  const child = startCapped([CLI, ...args, "--port", "0", "--json"], folder);
  const errors = text(child.stderr);
  for await (const line of createInterface({ input: child.stdout })) {
    const url = /"url": "(http:[^"]+)"/.exec(line)?.[1];
    if (url) return { child, url };
  }
  throw new Error(`${args.join(" ")} did not start: ${await errors}`);
}

async function measured({ child: { pid }, url }, path, body) {
  // This resets the peak that Linux keeps for the process.
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const start = cpuSeconds(pid);
  const call = request(new URL(path, url), { method: "POST", agent: false });
  if (typeof body === "string") call.end(body);
  else pipeline(Readable.from(body), call, () => {});
  const said = await once(call, "response").then(
    async ([reply]) => {
      const { error, notes } = JSON.parse(await text(reply));
      return `${reply.statusCode} ${error ? `${error.code}: ${error.message}` : notes}`;
    },
    (error) => `no reply: ${error.message}`,
  );
  call.destroy();
  return { seconds: cpuSeconds(pid) - start, bytes: peakBytes(pid), said };
}
