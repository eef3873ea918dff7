import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const decodeJpeg = (base64) => Buffer.from(base64, "base64");

/** Extracts a request's text and frames, whether the frames were sent as images or as one video. */
export function parseRequest(body) {
  const { content } = body.messages.at(-1);
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const video = parts.find(({ type }) => type === "video_url")?.video_url.url;
  const images = parts.filter(({ type }) => type === "image_url").map(({ image_url }) => image_url.url.split(",")[1]);
  return {
    text: parts.at(-1).text,
    labels: parts.slice(0, -1).flatMap((part) => part.text ?? []),
    frames: (video ? video.replace(/^data:video\/jpeg;base64,/, "").split(",") : images).map(decodeJpeg),
    isVideo: video !== undefined,
  };
}

/**
 * A model under test, or a judge, on loopback. `script(asked, body)` gives a reply's text, or `{ text, finish, message,
 * usage, choice }`, or `{ status, error }`. With `keeps` off, requests are counted and not kept. `card` is the
 * entry that it lists under /v1/models, and `routes` may be set to the replies of other routes.
 */
export async function startEvaluatedModel(script, { owner = "someone", keeps = true, card } = {}) {
  const subject = { requests: [], count: 0, script, card };
  const server = createServer(async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (subject.routes?.[request.url]) return send(200, subject.routes[request.url]);
    if (request.method === "GET") return send(200, { data: [{ id: "scripted", owned_by: owner, ...subject.card }] });
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const asked = { ...parseRequest(body), body, key: request.headers.authorization };
    subject.count++;
    if (keeps) subject.requests.push(asked);
    const reply = await subject.script(asked, body);
    const {
      text = "",
      finish = "stop",
      message,
      usage,
      choice,
      status,
      error,
    } = typeof reply === "string" ? { text: reply } : reply;
    if (status) return send(status, { error: { message: error ?? "scripted fault" } });
    const words = body.messages.slice(0, -1).reduce((all, { content }) => all + content, asked.text);
    const prompt_tokens = Math.ceil(words.length / 4) + asked.frames.length * (asked.isVideo ? 52 : 110);
    send(200, {
      choices: [{ finish_reason: finish, message: { content: text, ...message }, ...choice }],
      usage: { prompt_tokens, completion_tokens: Math.ceil(text.length / 4), ...usage },
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return Object.assign(subject, {
    url,
    options: { model: "scripted", baseUrl: url },
    flags: ["--model", "scripted", "--base-url", url],
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}
