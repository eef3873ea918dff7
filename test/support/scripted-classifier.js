import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const NEGATION = /^(?:not|no|never|nobody|nothing|cannot|\w+n['’]t|[不没未])$/;
const FILLER = new Set("a an the is are was were do does did and then 的 了 有".split(" "));
/** The share of the hypothesis's words from which the two texts count as being about one event. */
const SAME_EVENT = 0.75;

function read(text) {
  const tokens = text.toLowerCase().match(/\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}])+(?:['’]t)?/gu) ?? [];
  const words = tokens.filter((word) => !NEGATION.test(word) && !FILLER.has(word));
  return {
    words: words.map((word) => word.replace(/(?<=\w{3})(?:es|s|e)$/, "")),
    isNegated: tokens.some((word) => NEGATION.test(word)),
  };
}

function isSubsequence(part, whole) {
  let at = 0;
  for (const word of whole) if (word === part[at]) at++;
  return at === part.length;
}

const overlap = (words, premise) => words.filter((word) => premise.words.includes(word)).length / (words.length || 1);

/**
 * A stand-in for an entailment model. Entailment grows with the share of the hypothesis's words that the premise has.
 * Nearly the same words are a contradiction if only one side is negated, or if they come in another order.
 */
export function scriptedInference({ premise, hypothesis }) {
  const claim = read(hypothesis);
  const sentences = premise.split(/(?<=[.!?])\s+|(?<=[。！？])/).map(read);
  const verdicts = sentences
    .filter((sentence) => overlap(claim.words, sentence) >= SAME_EVENT)
    .map((sentence) => {
      const shared = claim.words.filter((word) => sentence.words.includes(word));
      return sentence.isNegated === claim.isNegated && isSubsequence(shared, sentence.words);
    });
  if (verdicts.length > 0 && !verdicts.includes(true)) return { entailment: 0, contradiction: 1 };
  // Words that are spread over the premise count only as far as they keep their order.
  const whole = read(premise);
  const spread = isSubsequence(claim.words, whole.words) && claim.words.length > 0 ? 1 : 0;
  const share = Math.max(spread, ...sentences.map((sentence) => overlap(claim.words, sentence)));
  return { entailment: share ** 4, contradiction: 0 };
}

/** The same, as the library's `classify` option. */
export const scriptedClassify = async (pairs) => pairs.map(scriptedInference);

/**
 * The routes of Text Embeddings Inference for a classifier. `handle(request, response)` says whether it took the request.
 * `script(pairs, count)` may give `{ status, message, headers }` or `{ body }` in place of the usual reply, and may wait.
 * `infer(pair)` replaces the scripted model, and `info` has fields to change in /info.
 */
export function classifierRoutes({ script, infer = scriptedInference, maxBatch = 32, info: changedInfo } = {}) {
  const requests = [];
  async function predict(request, send) {
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const pairs = body.inputs.map(([premise, hypothesis]) => ({ premise, hypothesis }));
    requests.push({ ...body, pairs, authorization: request.headers.authorization });
    if (pairs.length > maxBatch) {
      const error = `batch size ${pairs.length} > maximum allowed batch size ${maxBatch}`;
      return send(413, { error, error_type: "Validation" });
    }
    const scripted = await script?.(pairs, requests.length);
    if (scripted?.status)
      return send(scripted.status, { error: scripted.message ?? "scripted fault" }, scripted.headers);
    const scoresOf = (pair) => {
      const { entailment, contradiction } = infer(pair);
      return Object.entries({ entailment, neutral: 1 - entailment - contradiction, contradiction })
        .map(([label, score]) => ({ score, label }))
        .sort((a, b) => b.score - a.score);
    };
    send(200, scripted?.body ?? pairs.map(scoresOf));
  }
  const info = {
    model_id: "scripted-nli",
    model_type: { classifier: { id2label: { 0: "entailment", 1: "neutral", 2: "contradiction" } } },
    max_concurrent_requests: 512,
    max_input_length: 512,
    max_client_batch_size: maxBatch,
    ...changedInfo,
  };
  return {
    requests,
    /** Every pair that was sent, in order. */
    pairs: () => requests.flatMap(({ pairs }) => pairs),
    handle(request, response) {
      const send = (status, body, headers) =>
        response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
      if (request.url === "/info") send(200, info);
      else if (request.url === "/predict") void predict(request, send);
      else return false;
      return true;
    },
  };
}

/** A server on loopback with only those routes. */
export async function startClassifier(behaviour) {
  const routes = classifierRoutes(behaviour);
  const server = createServer((request, response) => routes.handle(request, response) || response.writeHead(404).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    ...routes,
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
