import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { wordVector } from "./graphs.js";
import { classifierRoutes } from "./scripted-classifier.js";

/** The graph, in the extractor's line format, for a caption of sentences such as "Mara slaps Theo." */
export function linesFor(caption) {
  const sentences = (caption.match(/[A-Z][^.]*\./g) ?? []).filter((text) => /\b[A-Z][a-z]/.test(text));
  const names = [...new Set(caption.match(/\b[A-Z][a-z]+/g))];
  const events = sentences.map((sentence) => {
    const [doer, ...others] = sentence.match(/\b[A-Z][a-z]+/g).map((name) => `C${names.indexOf(name) + 1}`);
    return `E ${doer} | ${sentence.split(" ")[1]} | ${others.join(" ")} | | ${sentence}`;
  });
  return events.length === 0 ? "NONE" : [...names.map((name, at) => `C${at + 1} ${name}`), ...events].join("\n");
}

function defaultReply({ messages }) {
  const { content } = messages.at(-1);
  if (messages.length === 1)
    return linesFor(
      content
        .split(/\n(?:Description|Caption):\n/)
        .at(-1)
        .split("\n\nAn earlier reply")[0],
    );
  const judged = JSON.parse(content.split("\n\nAn earlier reply")[0]);
  if (judged.reference_synopsis) return "<verdict>8</verdict>";
  return `<verdict>${judged.answer_to_check.includes(judged.reference_answer) ? "yes" : "no"}</verdict>`;
}

/**
 * An OpenAI-compatible extractor, judge and embedder on loopback, which serves `slots` requests at once in `latencyMs`.
 * `script(body, count)` may give a reply's text, `{ status }`, `{ body }` or `{ finish, text }` in place of the usual.
 * `card` is the entry that it lists under /v1/models. It is a classifier too: `classifier` goes to `classifierRoutes`.
 */
export async function startDramaModel({
  latencyMs = 0,
  slots = Number.POSITIVE_INFINITY,
  script,
  port = 0,
  card,
  classifier: classifierBehaviour,
} = {}) {
  const requests = [];
  const waiting = [];
  let busy = 0;
  const classifier = classifierRoutes(classifierBehaviour);
  const server = createServer(async (request, response) => {
    if (classifier.handle(request, response)) return;
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.method === "GET") return send(200, { data: [{ id: "scripted", ...card }] });
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    requests.push({ ...body, authorization: request.headers.authorization });
    const count = requests.length;
    if (busy >= slots) await new Promise((resume) => waiting.push(resume));
    else busy++;
    if (latencyMs > 0) await sleep(latencyMs);
    if (waiting.length > 0) waiting.shift()();
    else busy--;

    const scripted = await script?.(body, count);
    if (scripted?.status) return send(scripted.status, { error: { message: scripted.message ?? "scripted fault" } });
    if (scripted?.body) return send(200, scripted.body);
    // The list is reversed, to check that the client matches vectors to texts by index.
    if (body.input)
      return send(200, {
        data: body.input.map((text, index) => ({ index, embedding: [...wordVector(text)] })).reverse(),
      });
    const content = typeof scripted === "string" ? scripted : (scripted?.text ?? defaultReply(body));
    const usage = {
      prompt_tokens: Math.ceil(JSON.stringify(body.messages).length / 4),
      completion_tokens: Math.ceil(content.length / 4),
    };
    send(200, { choices: [{ finish_reason: scripted?.finish ?? "stop", message: { content } }], usage });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = server.address();
  return {
    url: `http://127.0.0.1:${address.port}/v1`,
    port: address.port,
    requests,
    classifier,
    /** Drops every connection, as a killed process does. */
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export const rollout = (caption, answer, thinking = "It follows.") =>
  `<caption>\n${caption}\n</caption>\n<think>\n${thinking}\n</think>\n<answer>\n${answer}\n</answer>`;
