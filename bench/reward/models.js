// Model servers, each in a process of its own, so that their work is not counted as the reward server's.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startClassifier } from "../../test/support/scripted-classifier.js";
import { startDramaModel } from "../../test/support/scripted-drama.js";

export const LATENCY_MS = 5;
export const TEXTS_A_SECOND = 10_000;

/** Works through items at a fixed rate, first come first served, as a busy GPU does. */
function paced(perSecond) {
  let freeAt = 0;
  return (count) => {
    freeAt = Math.max(freeAt, performance.now()) + (1000 * count) / perSecond;
    return sleep(freeAt - performance.now() + LATENCY_MS);
  };
}

const SERVERS = {
  async embedder() {
    const wait = paced(TEXTS_A_SECOND);
    const { url } = await startDramaModel({ script: ({ input }) => wait(input.length) });
    return { url, take: () => [] };
  },
  async classifier(perSecond) {
    const wait = paced(Number(perSecond));
    const { url, requests } = await startClassifier({ script: (pairs) => wait(pairs.length) });
    return { url, take: () => requests.splice(0).map(({ inputs }) => ({ inputs, truncate: true })) };
  },
  /** Stands before a real server, to note what is asked of it. */
  async recorder(origin) {
    const bodies = [];
    const server = createServer(async (request, response) => {
      const body = (await text(request)) || undefined;
      const headers = { "content-type": "application/json" };
      const reply = await fetch(origin + request.url, { method: request.method, headers, body });
      if (reply.ok && /^\/(?:classify|predict)$/.test(request.url)) bodies.push(JSON.parse(body));
      response.writeHead(reply.status, headers).end(await reply.text());
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { url: `http://127.0.0.1:${server.address().port}`, take: () => bodies.splice(0) };
  },
};

/** `take()` gives the bodies of the classifier's requests since it was last called. */
export async function startServer(kind, setting = "") {
  const child = fork(new URL(import.meta.url), [kind, setting]);
  const [url] = await once(child, "message");
  return {
    url,
    take: async () => child.send("take") && (await once(child, "message"))[0],
    close: () => child.disconnect(),
  };
}

if (process.send) {
  const { url, take } = await SERVERS[process.argv[2]](process.argv[3]);
  process.on("message", () => process.send(take())).on("disconnect", () => process.exit());
  process.send(url);
}
