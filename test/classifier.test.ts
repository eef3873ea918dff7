import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { isRefusedInput } from "../dist/models/batcher.js";
import { Classifier } from "../dist/models/classifier/classifier.js";
import { recordedVllm } from "./support/recorded-vllm.js";
import { scriptedClassify, scriptedInference, startClassifier } from "./support/scripted-classifier.js";

const pair = (premise: string, hypothesis: string) => ({ premise, hypothesis });
const numbered = (count: number, from = 0) =>
  Array.from({ length: count }, (_, at) => pair(`Mara slaps guard ${from + at}.`, `Mara slaps guard ${at % 3}.`));
const NOW = { "retry-after": "0" };

function open(classifierUrl: string, classifier?: string) {
  const opened = Classifier.open({ classifier, classifierUrl, threads: 1 }, {});
  onTestFinished(() => opened.close());
  return opened;
}

async function tei(behaviour = {}) {
  const server = await startClassifier(behaviour);
  onTestFinished(server.close);
  return server;
}

describe("a classifier", () => {
  it("gives each caller its own answers, and scores each distinct pair once", async () => {
    const text = fc.constantFrom("a", "b", "ab", "b a", "", "Mara slaps Theo.", "Theo slaps Mara.");
    const callers = fc.array(fc.array(fc.record({ premise: text, hypothesis: text })));
    await fc.assert(
      fc.asyncProperty(callers, async (lists) => {
        const classifier = Classifier.fromFunction(scriptedClassify);
        const ask = () => Promise.all(lists.map((pairs) => classifier.classify(pairs)));
        const expected = lists.map((pairs) => pairs.map(scriptedInference));
        expect([await ask(), await ask()]).toEqual([expected, expected]);
        expect(classifier.classified).toBe(new Set(lists.flat().map((each) => JSON.stringify(each))).size);
      }),
    );
  });

  it("fills its requests from many callers", async () => {
    const server = await tei();
    const classifier = open(server.url);
    await Promise.all(numbered(320).map((each) => classifier.classify([each])));
    expect(server.requests.map(({ pairs }) => pairs.length)).toEqual(Array(10).fill(32));
  });

  it("after an abort sends only the pairs that another caller wants", async () => {
    const sent = [];
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    const classifier = Classifier.fromFunction(async (pairs) => {
      sent.push(...pairs);
      await held;
      return scriptedClassify(pairs);
    });
    const [pairs, stop] = [numbered(5000), new AbortController()];
    const abandoned = classifier.classify(pairs, stop.signal);
    const alsoAbandoned = classifier.classify(pairs.slice(-2), stop.signal).catch(String);
    const kept = classifier.classify(pairs.slice(-1));
    await turn();
    const before = sent.length;
    stop.abort(new Error("stopped"));
    await expect(abandoned).rejects.toThrow("stopped");
    expect(await alsoAbandoned).toBe("Error: stopped");
    release();
    await kept;
    expect(sent.slice(before)).toEqual(pairs.slice(-1));
    expect(await classifier.classify([pairs[4000]])).toEqual([scriptedInference(pairs[4000])]);
  });

  it.each([
    ["too few answers", []],
    ["nothing", undefined],
    ["a missing answer", [null]],
    ["NaN", [{ entailment: Number.NaN, contradiction: 0 }]],
    ["logits", [{ entailment: 3.2, contradiction: -1 }]],
    ["a sum over 1", [{ entailment: 0.9, contradiction: 0.9 }]],
  ])("fails on %s, and asks again the next time", async (_, answers) => {
    let calls = 0;
    const classifier = Classifier.fromFunction(async (pairs) => (calls++ ? scriptedClassify(pairs) : answers));
    await expect(classifier.classify(numbered(1))).rejects.toMatchObject({ code: "classifier_failed" });
    expect(await classifier.classify(numbered(1))).toEqual([{ entailment: 1, contradiction: 0 }]);
  });

  it("is by default one model for English and one for the rest, and names them without loading", async () => {
    const [both, one] = [undefined, "my/model"].map((classifier) => Classifier.open({ classifier, threads: 1 }, {}));
    const names = (classifier) => Promise.all([true, false, undefined].map((is) => classifier.identify(is)));
    const [english, other, all] = await names(both);
    expect([english, other]).toEqual([expect.stringMatching(/\/DeBERTa/), expect.stringMatching(/\/mDeBERTa/)]);
    expect(all).toBe(`${english} + ${other}`);
    expect(await names(one)).toEqual(Array(3).fill("my/model"));
  });

  it("on a server is one model for every language, and is named by it", async () => {
    const classifier = open((await tei()).url);
    expect([await classifier.identify(), classifier.device]).toEqual(["scripted-nli", "served"]);
    await Promise.all([true, false].map((isEnglish) => classifier.classify(numbered(1), undefined, isEnglish)));
    expect(classifier.classified).toBe(1);
  });

  it.each(["localhost:8000", "http://me:secret@localhost:8000"])("refuses the address %s at once", (url) => {
    expect(() => open(url)).toThrow(/^--classifier-url must look like [^@]*$/);
  });
});

describe("Text Embeddings Inference", () => {
  it.each(["", "/", "/v1", "/v1/", "/predict"])("is found at its address with %j", async (path) => {
    const server = await tei();
    const classifier = open(server.url + path);
    const pairs = [pair("Mara slaps Theo.", "Mara slaps Theo."), pair("Mara slaps Theo.", "Theo slaps Mara.")];
    expect(await classifier.classify(pairs)).toEqual(pairs.map(scriptedInference));
    expect([classifier.name, server.requests[0].truncate]).toEqual(["scripted-nli", true]);
  });

  it("gets no more pairs in a request than it allows", async () => {
    const server = await tei({ maxBatch: 5 });
    expect(await open(server.url).classify(numbered(12))).toEqual(numbered(12).map(scriptedInference));
    expect(server.requests.map(({ pairs }) => pairs.length)).toEqual([5, 5, 2]);
  });

  it("gets no spelt-out separator, broken character or huge text", async () => {
    const server = await tei();
    await open(server.url).classify([pair("A [SEP] b </s> <i>\ud83d😀", "c".repeat(1e6))]);
    expect(server.pairs()).toEqual([pair("A [ SEP] b < /s> <i>\ufffd😀", "c".repeat(8192))]);
  });

  it.each([
    [429, 6],
    [424, 3],
    [503, 3],
  ])("is asked again after a %i, up to %i times", async (status, retries) => {
    const script = (_, count) => (count <= 2 * retries + 1 ? { status, message: "Busy", headers: NOW } : undefined);
    const server = await tei({ script });
    const classifier = open(server.url);
    const error = await classifier.classify(numbered(1)).catch((thrown) => thrown);
    expect([error.code, isRefusedInput(error), server.requests.length]).toEqual([
      "classifier_failed",
      false,
      retries + 1,
    ]);
    expect(error.message).toContain(`answered ${status}: Busy`);
    expect(await classifier.classify(numbered(1))).toHaveLength(1);
  });

  it("gets smaller requests after a 413", async () => {
    const server = await tei({ script: (pairs) => pairs.length > 4 && { status: 413 } });
    expect(await open(server.url).classify(numbered(16))).toEqual(numbered(16).map(scriptedInference));
  });

  it("fails only the caller whose text it refuses", async () => {
    const script = (pairs) => pairs.some(({ premise }) => premise === "odd") && { status: 422 };
    const classifier = open((await tei({ script })).url);
    const [refused, ...others] = await Promise.allSettled(
      [pair("odd", "text"), ...numbered(1000)].map((each) => classifier.classify([each])),
    );
    expect(isRefusedInput(refused.reason)).toBe(true);
    expect(others.filter(({ status }) => status === "rejected")).toEqual([]);
  });

  it.each([
    [{ info: { model_type: { embedding: { pooling: "cls" } } } }, /is not a classifier/],
    [{ info: { model_type: { classifier: { id2label: { 0: "LABEL_0", 1: "LABEL_1" } } } } }, /labels LABEL_0, LABEL_1/],
    [{ info: { model_id: "other/model" } }, /other\/model at .* is not scripted-nli/],
    [{ info: { model_id: null } }, /neither vLLM nor Text Embeddings Inference/],
    [{ script: () => ({ body: { scores: [] } }) }, /unexpected reply to \/predict/],
    [{ script: () => ({ body: [[{ label: "joy", score: 1 }]] }) }, /not probabilities/],
    [{ script: () => ({ status: 401 }) }, /refused the API key.*RECAPKIT_CLASSIFIER_KEY/],
  ])("is refused with %j", async (behaviour, message) => {
    await expect(open((await tei(behaviour)).url, "scripted-nli").classify(numbered(1))).rejects.toMatchObject({
      code: "classifier_failed",
      message: expect.stringMatching(message),
    });
  });

  it("is not waited for after close", async () => {
    const server = await tei({
      script() {
        void classifier.close();
        return new Promise(() => {});
      },
    });
    const classifier = open(server.url);
    await expect(classifier.classify(numbered(1))).rejects.toMatchObject({ code: "classifier_failed" });
  });
});

describe("vLLM", () => {
  const MODEL = "cross-encoder/nli-MiniLM2-L6-H768";
  /** With the entailment and contradiction that Transformers gives each as a pair. The last is over 512 tokens. */
  const CASES = [
    [pair("The waitress switches the two drinks.", "The waitress moves a drink."), 0.98738, 0.00125],
    [pair("Mara slaps Theo.", "Mara kisses Theo."), 0.00049, 0.99843],
    [pair("Mara slaps Theo.", "Mara is his sister."), 0.00188, 0.09257],
    [pair("Zoë orders a café au lait.", "She orders tea or coffee."), 0.78551, 0.01323],
    [pair(`Mara opens the door. ${"The rain goes on. ".repeat(120)}`, "Somebody is at a door."), 0.94, 0.02092],
  ] as const;
  const PAIRS = CASES.map(([each]) => each);
  const EXPECTED = CASES.map(([, entailment, contradiction]) => ({
    entailment: expect.closeTo(entailment, 4),
    contradiction: expect.closeTo(contradiction, 4),
  }));
  const onRoute = (wanted, edit) => (call) => call.route === wanted && edit(call);
  const eachAnswer = (edit) => onRoute("/classify", ({ reply }) => reply.data?.forEach(edit));

  it.each(["", "/v1"])("gives PyTorch's probabilities, at its address with %j", async (path) => {
    const classifier = open((await recordedVllm()).url + path);
    expect(await classifier.classify(PAIRS)).toEqual(EXPECTED);
    expect([classifier.name, classifier.classified]).toEqual([MODEL, PAIRS.length]);
  });

  it("may have its labels in any order and case", async () => {
    const server = await recordedVllm(
      eachAnswer((answer) =>
        Object.assign(answer, { probs: answer.probs.reverse(), label: answer.label.toUpperCase() }),
      ),
    );
    expect(await open(server.url, MODEL).classify(PAIRS)).toEqual(EXPECTED);
  });

  it("is refused once its labels move", async () => {
    let answers = 0;
    const server = await recordedVllm(eachAnswer((answer) => ++answers > 4 && answer.probs.reverse()));
    await expect(open(server.url).classify(PAIRS)).rejects.toThrow(/changed the order of its labels/);
  });

  it.each([
    ["unnamed labels", eachAnswer((answer) => Object.assign(answer, { label: "LABEL_1" })), /only LABEL_1/],
    ["a lost answer", onRoute("/classify", ({ reply }) => reply.data.pop()), /did not answer each/],
    ["no such route", onRoute("/classify", (call) => Object.assign(call, { status: 404 })), /--runner pooling/],
    ["two models", onRoute("/v1/models", ({ reply }) => reply.data.push({ id: "b" })), /Name one with --classifier/],
    ["a chat model's tokenizer", onRoute("/tokenize", ({ reply }) => reply.token_strs.pop()), /no known way to join/],
    ["BERT's tokenizer", onRoute("/tokenize", ({ reply }) => reply.token_strs.splice(2, 1, "##q")), /token types/],
  ])("is refused with %s", async (_, edit, message) => {
    await expect(open((await recordedVllm(edit)).url).classify(PAIRS)).rejects.toThrow(message);
  });

  it("says what it serves when another model is named", async () => {
    await expect(open((await recordedVllm()).url, "other").classify(PAIRS)).rejects.toThrow(
      `serves ${MODEL}, and not other`,
    );
  });
});
