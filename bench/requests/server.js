import { once } from "node:events";
import { createServer } from "node:http";
import { readRequest, scriptedReply } from "../../test/support/scripted-model.js";

const GRAPH = "C1 Mara\nC2 Theo\nE C1 | slaps | C2 | | Mara slaps Theo.\nE C2 | fires | C1 | | Theo fires her.";

/** Answers each request `latencyMs` after it came, and measures the rate from the first request to the last reply. */
export async function startTimedServer(latencyMs) {
  const seen = { requests: 0, first: 0, last: 0, inFlight: 0, peak: 0 };
  const server = createServer(async (request, response) => {
    const cameAt = performance.now();
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    // Curator sends this to read the rate limits.
    if (body.messages.length === 0) return response.writeHead(400).end("{}");
    if (seen.requests++ === 0) seen.first = cameAt;
    seen.peak = Math.max(seen.peak, ++seen.inFlight);
    const content = body.messages.length === 1 ? GRAPH : scriptedReply(readRequest(body));
    const reply = {
      ...{ id: "chatcmpl-1", object: "chat.completion", created: 1, model: body.model },
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
      usage: { prompt_tokens: 20_000, completion_tokens: 40, total_tokens: 20_040 },
    };
    const send = () => {
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
      seen.last = performance.now();
      seen.inFlight--;
    };
    setTimeout(send, cameAt + latencyMs - performance.now());
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    end() {
      server.close();
      server.closeAllConnections();
      return { requests: seen.requests, rate: (1000 * seen.requests) / (seen.last - seen.first), peak: seen.peak };
    },
  };
}
