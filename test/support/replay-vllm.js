// Replays what real vLLM servers answered, from test/vectors/vllm/. scripts/record-vllm.js records it again.
import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { VLLM_PYTHON } from "./programs.js";
import { readJsonl } from "./shared-data.js";
import { startVllm, VLLM_KEY } from "./vllm-servers.js";

const FOLDER = "test/vectors/vllm";
/** The version of the vLLM that is being recorded, if any. */
const RECORDING = process.env.RECAPKIT_TEST_RECORD_VLLM;

export const VLLM_VERSIONS = RECORDING ? [RECORDING] : readdirSync(FOLDER);

/** What a recording keeps of a request. It leaves out text and pixels, so that a prompt can change without a new one. */
function outline({ url, headers }, body) {
  const { messages, input, seed: _, ...fields } = JSON.parse(body || "{}");
  const parts = {};
  for (const { type } of messages?.flatMap(({ content }) => content) ?? [])
    parts[type ?? "text"] = (parts[type ?? "text"] ?? 0) + 1;
  const hasKey = headers.authorization === `Bearer ${VLLM_KEY}`;
  return { route: url, hasKey, ...fields, ...(messages && { parts }), ...(input && { texts: input.length }) };
}

async function forward(url, { url: route, method, headers: { authorization } }, body) {
  const headers = { authorization, "content-type": "application/json" };
  const response = await fetch(url + route, { method, headers, body: body || undefined }).catch(() => undefined);
  if (!response) return { status: 502, reply: { error: "vLLM has stopped" } };
  const rounded = (_, value) => (typeof value === "number" ? Number(value.toFixed(4)) : value);
  return { status: response.status, reply: JSON.parse(await response.text(), rounded) };
}

/**
 * Call this in a `describe`. It returns a function that gives a test its own server. Requests with one outline get that
 * test's recorded replies in order, and then the last one again.
 */
export function replayVllm(version, name) {
  const file = `${FOLDER}/${version}/${name}.jsonl`;
  const calls = RECORDING ? [] : readJsonl(file);
  let live;
  if (RECORDING) {
    beforeAll(async () => {
      live = await startVllm(VLLM_PYTHON, name);
    });
    afterAll(async () => {
      await live?.stop();
      mkdirSync(`${FOLDER}/${version}`, { recursive: true });
      if (live) writeFileSync(file, calls.map((call) => `${JSON.stringify(call)}\n`).join(""));
    });
  }
  return async (scenario) => {
    const [sent, unrecorded] = [[], []];
    const server = createServer(async (incoming, response) => {
      const body = await text(incoming);
      const request = outline(incoming, body);
      const earlier = sent.filter((each) => isDeepStrictEqual(each, request)).length;
      sent.push(request);
      let call;
      if (live) {
        call = { scenario, request, ...(await forward(live.url, incoming, body)) };
        if (body || earlier === 0) calls.push(call);
      } else {
        const alike = calls.filter((each) => each.scenario === scenario && isDeepStrictEqual(each.request, request));
        call = alike[earlier] ?? alike.at(-1);
      }
      if (!call) unrecorded.push(request);
      response.writeHead(call?.status ?? 418, { "content-type": "application/json" }).end(JSON.stringify(call?.reply));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      server.close().closeAllConnections();
      expect(unrecorded, "Requests that vLLM never saw. Run scripts/record-vllm.js").toEqual([]);
    });
    const url = `http://127.0.0.1:${server.address().port}/v1`;
    return { url, options: { model: "m", baseUrl: url, apiKey: VLLM_KEY, retries: 0 }, sent };
  };
}
