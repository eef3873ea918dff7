import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { countTokens } from "../../dist/models/tokenizer.js";

/** A fixed number from 0 to 1 for a text, so that replies do not depend on the order of requests. */
const chance = (...parts) => createHash("sha256").update(parts.join("|")).digest().readUInt32BE() / 2 ** 32;
const tagged = (text, tag) =>
  new Map(
    Array.from(text.matchAll(new RegExp(`<${tag} n="(\\d+)">\\n([\\s\\S]*?)\\n</${tag}>`, "g")), ([, n, body]) => [
      Number(n),
      body,
    ]).toReversed(),
  );

const VERSIONS = ["First draft.", "Second draft.", "Third draft."];
const versionOf = (memento) => VERSIONS.findIndex((label) => memento.startsWith(label));

/** What a request asks, read from its text as a model would read it. */
export function readRequest(body) {
  const prompt = body.messages.at(-1).content;
  const task = prompt.slice(prompt.lastIndexOf("</block>"));
  const stage = prompt.startsWith("<reasoning>")
    ? "score"
    : task.includes("<verdict")
      ? "judge"
      : task.includes("<draft")
        ? "rewrite"
        : "compress";
  const blocks = new Map([...tagged(prompt, "block")].toReversed());
  return { body, stage, prompt, task, blocks, numbers: [...blocks.keys()] };
}

/**
 * A passable model. By default 28% of first drafts reach the judge's bar, 92% of second ones and all third ones.
 * `dropRate` is the share of first drafts that leave out the facts that they were told to keep.
 */
export function scriptedReply(
  { stage, prompt, task, blocks },
  { passRates = [0.28, 0.92, 1], dropRate = 0, feedback = "Name the method." } = {},
) {
  if (stage === "score") {
    const ratings = Array.from(prompt.matchAll(/^\[(\d+)\] (.*)/gm), ([, number, passage]) => {
      return `${number}:${[0.5, 0.78, 0.94].filter((edge) => chance(passage) > edge).length}`;
    });
    return `<scores>\n${ratings.join(" ")}\n</scores>`;
  }
  const replies = [...blocks].map(([number, block]) => {
    if (stage === "judge") {
      const passes = chance(block) < passRates[versionOf(tagged(task, "memento").get(number))];
      const marks = `formulas=${passes ? 3 : 1} numbers=2 methods=${passes ? 2 : 1} checks=1 faithful=1 order=0`;
      return `<verdict n="${number}">\n${marks}\n${feedback}\n</verdict>`;
    }
    const version = stage === "compress" ? 0 : Math.min(2, versionOf(tagged(task, "draft").get(number)) + 1);
    const own = task.slice(task.indexOf(stage === "compress" ? `Block ${number}:` : `<draft n="${number}">`));
    const keep = /up to \d+ characters(?:; keep (.*))?/.exec(own)[1] ?? "";
    const drops = version === 0 && chance(block, "drop") < dropRate;
    const words = block.split(/\s+/).filter((word) => /^[A-Za-z\u4e00-\u9fff，。]+$/.test(word));
    const facts = drops ? "" : keep.replaceAll(" | ", "; ");
    const prose = words
      .join(" ")
      .slice(0, Math.max(40, block.length * 0.22 - facts.length))
      .replace(/ \S*$/, "");
    return `<memento n="${number}">\n${`${VERSIONS[version]} ${prose} ${facts}`.trim()}\n</memento>`;
  });
  return replies.join("\n");
}

/**
 * An OpenAI-compatible server on loopback. `script(request, normalText)` may change a reply by returning
 * `{ text, finish, usage, message }`, an error as `{ status, error, headers }`, or `{ hang: true }`. `card` is the
 * entry that it lists under /v1/models.
 */
export async function startModel({ script = () => undefined, latencyMs = 0, card = {}, ...behaviour } = {}) {
  const model = { requests: [], script, card, inFlight: 0, peakInFlight: 0 };
  const server = createServer(async (incoming, response) => {
    if (incoming.method === "GET")
      return response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ data: [model.card] }));
    const chunks = await incoming.toArray().catch(() => undefined);
    if (!chunks) return;
    const request = readRequest(JSON.parse(Buffer.concat(chunks)));
    const promptTokens = request.body.messages.reduce((total, { content }) => total + countTokens(content), 0);
    Object.assign(request, {
      headers: incoming.headers,
      promptTokens,
      at: performance.now(),
      index: model.requests.length,
    });
    model.requests.push(request);
    model.peakInFlight = Math.max(model.peakInFlight, ++model.inFlight);
    const normal = scriptedReply(request, behaviour);
    const {
      text = normal,
      finish = "stop",
      status = 200,
      error,
      headers,
      usage,
      message,
      hang,
    } = (await model.script(request, normal)) ?? {};
    if (hang) return;
    if (latencyMs > 0 && status === 200) await new Promise((resolve) => setTimeout(resolve, latencyMs));
    Object.assign(request, { status, completionTokens: countTokens(text) });
    const completion = {
      choices: [{ finish_reason: finish, message: { role: "assistant", content: text, ...message } }],
      usage: { prompt_tokens: promptTokens, completion_tokens: request.completionTokens, ...usage },
    };
    model.inFlight--;
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(JSON.stringify(error ? { error } : completion));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    close: () => {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  });
}
