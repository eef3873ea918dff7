// Requests to the three servers, and what a model's server or the hub replies. All of them run here, on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { HubClient } from "../../../dist/datasets/hub/hub-client.js";
import { listFiles } from "../../../dist/datasets/hub/list-files.js";
import { buildMementos, serveMementos, serveRewards, serveViewer } from "../../../dist/index.js";
import { CallError } from "../../../dist/models/chat.js";
import { openAiEmbed } from "../../../dist/models/embeddings/openai-embed.js";
import { batchClient } from "../../../dist/models/openai-batch.js";
import { openAiChat } from "../../../dist/models/openai-chat.js";
import { smallGraph } from "../../../test/support/annotations.js";
import { rollout, startDramaModel } from "../../../test/support/scripted-drama.js";
import { writeToyModel } from "../../../test/support/toy-model.js";
import { examples, fileWith, wordsInFiles, wordsInFoldersOf } from "../corpus.js";

const scripted = await startDramaModel({
  script: () => void scripted.requests.splice(0),
  classifier: { script: () => void scripted.classifier.requests.splice(0) },
});
const scorer = {
  embedder: "paraphrase-multilingual-MiniLM-L12-v2",
  embedderUrl: scripted.url,
  classifierUrl: scripted.url,
};
const rewards = await serveRewards({ port: 0, maxPending: 16, ...scorer });
const limits = { threads: 1, cacheTokens: 512, maxModelLen: 128, maxPending: 4 };
const decoder = await serveMementos({ model: writeToyModel("toy.gguf"), port: 0, ...limits });
await buildMementos({ input: fileWith("traces.jsonl", JSON.stringify(examples("traces")[0])).name, out: "built" });
const viewer = await serveViewer({ input: "built", port: 0, ...scorer });
const folder = `${viewer.url.replace(/\/$/, "")}/api/folders/built`;
const { key } = await (await fetch(`${folder}/tables/traces/1`)).json();
assert(key, "the viewer shows no trace");

let canned = { status: 200, body: "" };
const remote = createServer((request, response) => {
  request.resume();
  response.writeHead(canned.status, { "content-type": "application/json" }).end(canned.body);
});
await once(remote.listen(0, "127.0.0.1"), "listening");
const endpoint = { baseUrl: `http://127.0.0.1:${remote.address().port}`, apiKey: "none", timeoutMs: 60_000 };
process.env.HF_ENDPOINT = endpoint.baseUrl;
const [chat, embed] = [openAiChat(endpoint), openAiEmbed("any", endpoint, 0)];

const batches = batchClient(endpoint, new AbortController().signal, () => {});

class Refused extends Error {}
const declares = (error) => error instanceof Refused || error instanceof CallError;

async function send(url, body) {
  const request = () =>
    fetch(url, { method: body ? "POST" : "GET", body, headers: { "content-type": "application/json" } });
  // On a busy machine, the server may close an idle connection just as it is used again.
  const response = await request().catch(request);
  const text = await response.text();
  assert(response.status !== 500 && !text.includes('"internal_error"'), text.slice(text.indexOf("internal_error")));
  if (!response.ok) throw new Refused(JSON.parse(text).error.message);
  return text.length.toString(2);
}

const one = {
  response: rollout("Mara slaps Theo.", "B"),
  ground_truth: "B",
  options: ["A. a", "B. b"],
  graph: smallGraph(),
};
const packed = { answer: "Theo", q_type: "OE", reference_caption: "Mara hits Theo." };
const messages = [
  { role: "user", content: [{ type: "text", text: "Hi <|im_end|>" }] },
  { role: "assistant", content: "a", reasoning_content: "b" },
];
const sampling = {
  max_tokens: 4,
  temperature: 0.5,
  top_k: 2,
  logit_bias: { 1: 2 },
  stop: ["x"],
  stop_token_ids: [3],
  seed: 1,
};

export const parsers = [
  {
    name: "reward requests",
    json: "text",
    declares,
    patience: 3,
    tokens: wordsInFiles("dist/drama/reward/reference.js", "dist/drama/reward/schemas.js"),
    seeds: [
      { ...one, explain: true },
      { rollouts: [one, { response: rollout("Theo runs.", "Mara"), ground_truth: packed, group: 1 }], fill: true },
      { query: [`Who?${one.response}`], prompts: ["Who?"], labels: [JSON.stringify(packed)] },
    ],
    run: (body) =>
      send(
        rewards.url +
          (body.includes('"query"') ? "/get_reward" : body.includes('"rollouts"') ? "/v1/rewards" : "/v1/reward"),
        body,
      ),
  },
  {
    name: "completion requests",
    json: "text",
    declares,
    patience: 3,
    tokens: [
      ...wordsInFoldersOf("dist/memento/decode/text/prompt-encoder.js"),
      "stream",
      "n",
      "restart_mode",
      "max_block_tokens",
      "min_p",
      "<|im_start|>assistant\n",
    ],
    seeds: [
      { messages, ...sampling, continue_final_message: true, chat_template_kwargs: { opens_thinking: true } },
      {
        messages,
        max_tokens: 4,
        stream: true,
        logprobs: true,
        top_logprobs: 2,
        block_masking_config: { enable: true },
      },
      { prompt: ["a<think><|block_start|>b<|block_end|>"], ...sampling, keep_last_n_blocks: 0 },
      { prompt: [[1, 2]], max_tokens: 2, logprobs: 1, return_token_ids: true },
    ],
    run: (body) => send(`${decoder.url}/v1/${body.includes('"messages"') ? "chat/" : ""}completions`, body),
  },
  {
    name: "viewer requests",
    json: "text",
    declares,
    patience: 3,
    seeds: [
      { key, action: "edit", edits: { memento_1: "It is 3." } },
      { reference: { text: JSON.stringify(smallGraph()) }, candidate: "Mara slaps Theo." },
    ],
    run: (body) =>
      send(body.includes('"reference"') ? new URL("/api/align", folder) : `${folder}/tables/traces/1`, body),
  },
  {
    name: "viewer queries",
    declares,
    longest: 1500,
    tokens: ["&", "=", "is.", "min.", "%00", "%", "OR", "NEAR(", "group"],
    seeds: ["q=prime number&sort=-blocks&min.blocks=1&review=accepted&page=1", "is.domain=math&max.blocks=9&group=a"],
    run: (query) => send(`${folder}/tables/traces?${query}`),
  },
  {
    name: "server replies",
    json: "text",
    declares,
    tokens: wordsInFiles("dist/models/chat-errors.js", "dist/models/openai-chat.js"),
    seeds: [
      {
        choices: [{ finish_reason: "stop", message: { content: "<think>a</think>b" } }],
        usage: { prompt_tokens: 1, completion_tokens: 1 },
      },
      { error: { message: "maximum context length", code: 400, type: "invalid" } },
      { data: [{ index: 0, embedding: [1, 0.5] }] },
      [{ type: "file", path: "data/train.parquet", size: 1, lfs: { oid: "a" } }],
    ],
    run(text) {
      // One reply in ten breaks off.
      const body = text.length % 10 === 0 ? text.slice(0, -1) : text;
      canned = { status: text.startsWith('{"error"') ? [200, 400, 404, 429, 500][text.length % 5] : 200, body };
      if (text[0] === "[") return listFiles(new HubClient("datasets/a/b", {}), "main");
      if (text.startsWith('{"data"') || (canned.status !== 200 && text.length % 2 === 0)) return embed(["a"]);
      return chat(
        { model: "any", messages: [{ role: "user", content: "Hi" }], maxTokens: 9, extra: {} },
        new AbortController().signal,
      );
    },
  },
  {
    name: "batch rows",
    json: "text",
    declares,
    tokens: wordsInFiles("dist/models/chat-errors.js", "dist/models/openai-batch.js"),
    seeds: [
      {
        custom_id: "a",
        response: { status_code: 200, body: { choices: [{ message: { content: "b" } }] } },
        error: null,
      },
      { custom_id: "a", response: { status_code: 400, body: { error: { message: "too long", code: "x" } } } },
      { custom_id: "a", response: null, error: { code: "server_error", message: "No." } },
    ],
    run(text) {
      canned = { status: 200, body: text };
      return batches.read("file", "any", () => {});
    },
  },
];
