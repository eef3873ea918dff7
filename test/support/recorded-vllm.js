import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

// Replies recorded from vLLM 0.32 on a CPU, started as
//   vllm serve cross-encoder/nli-MiniLM2-L6-H768 --runner pooling --dtype float32
// With RECAPKIT_TEST_VLLM set to such a server's address, the tests call it instead, and record its replies again.

const FILE = new URL("../vectors/vllm-classify.jsonl", import.meta.url);
const LIVE = process.env.RECAPKIT_TEST_VLLM;

const lines = LIVE ? [] : readFileSync(FILE, "utf8").trim().split("\n");
const calls = lines.map((line) => JSON.parse(line));

async function replyTo(route, request) {
  const known = calls.find((call) => call.route === route && JSON.stringify(call.request) === JSON.stringify(request));
  if (known || !LIVE) return known ?? { status: 418, reply: { message: `No recording of this call to ${route}` } };
  const post = request && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request),
  };
  const response = await fetch(LIVE + route, post ?? {});
  const call = { route, request, status: response.status, reply: await response.json() };
  calls.push(call);
  writeFileSync(FILE, calls.map((each) => `${JSON.stringify(each)}\n`).join(""));
  return call;
}

/** A server for one test. `edit(call)` may change a copy of a recorded `{ route, request, status, reply }`. */
export async function recordedVllm(edit) {
  const server = createServer(async (incoming, response) => {
    const call = structuredClone(await replyTo(incoming.url, JSON.parse((await text(incoming)) || "null")));
    edit?.(call);
    response.writeHead(call.status, { "content-type": "application/json" }).end(JSON.stringify(call.reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}` };
}
