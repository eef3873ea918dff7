import { once } from "node:events";
import { createServer } from "node:http";
import { readRequest, scriptedReply } from "../../test/support/scripted-model.js";

const GRAPH = "C1 Mara\nC2 Theo\nE C1 | slaps | C2 | | Mara slaps Theo.\nE C2 | fires | C1 | | Theo fires her.";

/**
 * Answers each request `latencyMs` after it came. `rate` is from the first request to the last reply. `steadyRate` leaves
 * out the first and last `edge` requests, when a job cannot fill its slots.
 */
export async function startTimedServer(latencyMs) {
  const arrivals = [];
  let lastReplyAt = 0;
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return response.writeHead(404).end();
    const cameAt = performance.now();
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    // Curator sends this to read the rate limits.
    if (body.messages.length === 0) return response.writeHead(400).end("{}");
    arrivals.push(cameAt);
    const content = body.messages.length === 1 ? GRAPH : scriptedReply(readRequest(body));
    // A tokenizer would take the job's cores, and a fixed count would look like a cut prompt.
    const prompt = Math.ceil(body.messages.reduce((chars, { content }) => chars + content.length, 0) / 4);
    const reply = {
      id: "chatcmpl-1",
      object: "chat.completion",
      created: 1,
      model: body.model,
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
      usage: { prompt_tokens: prompt, completion_tokens: 40, total_tokens: prompt + 40 },
    };
    const send = () => {
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
      lastReplyAt = performance.now();
    };
    setTimeout(send, cameAt + latencyMs - performance.now());
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    end(edge) {
      server.close();
      server.closeAllConnections();
      const requests = arrivals.length;
      // Requests come in waves, so it spans whole ones.
      const span = edge * (Math.floor(requests / edge) - 2);
      return {
        requests,
        rate: (1000 * requests) / (lastReplyAt - arrivals[0]),
        steadyRate: (1000 * span) / (arrivals[edge + span - 1] - arrivals[edge - 1]),
      };
    },
  };
}
