import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DEFAULT_EMBEDDER } from "../dist/drama/graph/align/calibration.js";
import { loadClassifier } from "../dist/models/classifier/classifier-thread.js";
import { DEFAULT_CLASSIFIER, DEFAULT_ENGLISH_CLASSIFIER } from "../dist/models/classifier/classify.js";
import { findClassifierFiles, loadLocalClassifier } from "../dist/models/classifier/local-classifier.js";
import { loadEncoder } from "../dist/models/embeddings/encoder-thread.js";
import { findEncoderFiles } from "../dist/models/embeddings/local-model.js";
import { Graph } from "../dist/models/onnx/graph.js";
import { loadOnBestDevice } from "../dist/models/onnx/runtime.js";
import { loadTokenizer } from "../dist/models/onnx/tokenize.js";
import { agreement, classifyWithTorch } from "./support/torch-classifier.js";
import { toyId, writeToyClassifier } from "./support/toy-classifier.js";

vi.stubEnv("ORT_DISABLE_TELEMETRY", "1");

const PAIRS = [
  ["mara slaps theo.", "theo is hit."],
  ["theo slaps mara.", "mara is hit."],
  ["a cat sits.", "no."],
  ["the maid hides a ring in the drawer, and then she leaves the room. ".repeat(9), "she stays."],
].map(([premise, hypothesis]) => ({ premise, hypothesis }));

async function open(name) {
  const { classify, close } = await loadLocalClassifier(name, 1, {});
  onTestFinished(close);
  return classify;
}

/** Runs on the CPU what a GPU would be given: the float32 graph, and padded batches. */
async function asOnGpu(load, files) {
  return (await loadOnBestDevice(1, (runtime) => load(files, { ...runtime, device: "cuda" }), false)).model;
}
const openAsOnGpu = async (name) => asOnGpu(loadClassifier, await findClassifierFiles(name, {}));

describe("a local classifier", () => {
  it("gives a pair the same result in any batch, and nearly that of float32", async () => {
    const folder = writeToyClassifier();
    const classify = await open(folder);
    const together = await classify(PAIRS);
    expect(new Set(together.map(({ entailment }) => entailment)).size).toBe(PAIRS.length);
    for (const [at, pair] of PAIRS.entries()) expect(await classify([pair])).toEqual([together[at]]);
    expect(await classify(Array(80).fill(PAIRS[1]))).toEqual(Array(80).fill(together[1]));
    expect(await classify([])).toEqual([]);
    expect(agreement(together, await (await openAsOnGpu(folder))(PAIRS)).largestGap).toBeLessThan(0.02);
  });

  it("ignores a GPU's padding", async () => {
    const classify = await openAsOnGpu(writeToyClassifier({ config: { conv_kernel_size: 3 } }));
    const alone = await Promise.all(PAIRS.map(async (pair) => (await classify([pair]))[0]));
    expect(agreement(await classify(PAIRS), alone).largestGap).toBeLessThan(1e-5);
  });

  it("reads every type of weights, and labels in any order and case", async () => {
    const run = async (toy) => (await openAsOnGpu(writeToyClassifier(toy)))([PAIRS[0]]);
    const [{ entailment, contradiction }] = await run({ dtype: "F32" });
    for (const dtype of ["F16", "BF16"]) expect(await run({ dtype })).toEqual([{ entailment, contradiction }]);
    const id2label = { 0: "CONTRADICTION", 1: "NEUTRAL", 2: "Entailment" };
    expect(await run({ config: { id2label } })).toEqual([{ entailment: contradiction, contradiction: entailment }]);
  });

  it("runs a published ONNX model of another architecture", async () => {
    // Its logits are the logarithms of the inputs' sums.
    const graph = new Graph();
    const sums = ["attention_mask", "token_type_ids", "input_ids"].map((name) =>
      graph.node("ReduceSum", [graph.node("Cast", [graph.input(name, "BigInt64Array")], { to: 1 }), graph.integers(1)]),
    );
    const model = graph.encode(graph.node("Log", [graph.node("Concat", sums, { axis: 1 })]));
    const classify = await open(
      writeToyClassifier({ config: { model_type: "bert" }, files: { "onnx/model.onnx": model } }),
    );
    const [{ entailment, contradiction }] = await classify([{ premise: "a", hypothesis: "b" }]);
    const ids = ["[CLS]", "▁", "a", "[SEP]", "▁", "b", "[SEP]"].map(toyId).reduce((sum, id) => sum + id);
    expect(entailment).toBeCloseTo(7 / (7 + 3 + ids), 5);
    expect(contradiction).toBeCloseTo(ids / (7 + 3 + ids), 5);
  });

  it("can be closed, or its process ended, in the middle of a run", async () => {
    const script = `const { loadLocalClassifier } = await import("./dist/models/classifier/local-classifier.js");
      const busy = async () => {
        const { classify, close } = await loadLocalClassifier(process.argv[1], 1, {});
        classify(Array(2000).fill(${JSON.stringify(PAIRS[3])})).catch(() => console.log("rejected"));
        await new Promise((resolve) => setTimeout(resolve, 100));
        return close;
      };
      await (await busy())();
      await busy();
      process.exit(3);`;
    const ended = await execa("node", ["--input-type=module", "-e", script, writeToyClassifier()], { reject: false });
    expect(ended).toMatchObject({ exitCode: 3, stdout: "rejected", stderr: "" });
  });

  it("falls back to the CPU, and says so, where a GPU is present but cannot be used", async () => {
    const load = async ({ device }) => (device === "cuda" ? Promise.reject(new Error("out of memory")) : device);
    expect(await loadOnBestDevice(1, load, true)).toEqual({
      model: "cpu",
      device: "cpu",
      notice: expect.stringMatching(/on the CPU.*GPU/),
    });
    expect(await loadOnBestDevice(1, load, false)).toEqual({ model: "cpu", device: "cpu" });
  });

  it.each([
    [{ config: { id2label: { 0: "entailment", 1: "not_entailment" } } }, /no "contradiction" label.*not_entailment/],
    [{ config: { model_type: "bart" } }, /--classifier .* cannot run here.*--classifier-url/],
    [{ files: { "tokenizer.json": null } }, /needs tokenizer\.json/],
    [{ files: { "config.json": null } }, /no "entailment" label.*lists none/],
    [{ files: { "config.json": "{" } }, /damaged config\.json/],
    [{ files: { "model.safetensors": "cut" } }, /cannot be loaded: the weights file is incomplete/],
    [{ config: { num_hidden_layers: 3 } }, /cannot be loaded.*encoder\.layer\.2/],
  ])("refuses %j", (toy, message) =>
    expect(open(writeToyClassifier(toy))).rejects.toMatchObject({
      code: "bad_model",
      message: expect.stringMatching(message),
    }),
  );

  it("refuses a bare name", () =>
    expect(open("nli")).rejects.toThrow(/--classifier nli was not found.*--classifier-url/));
});

describe("a pair's tokens", () => {
  const tokenizer = async (config) => loadTokenizer(await findClassifierFiles(writeToyClassifier({ config }), {}));

  it("fit the model, and have no special token but the three around the texts", async () => {
    const tokenize = await tokenizer({ max_position_embeddings: 40 });
    const unit = fc.constantFrom("[SEP]", "[CLS]", "[PAD]", "［ＳＥＰ］", " ", "a", "\n", "😀", "\ud800");
    const text = fc.string({ unit, maxLength: 20 });
    fc.assert(
      fc.property(text, text, (premise, hypothesis) => {
        const { ids } = tokenize(premise, hypothesis);
        expect(ids.length).toBeLessThanOrEqual(40);
        expect(ids.filter((id) => id < toyId("[UNK]"))).toEqual(["[CLS]", "[SEP]", "[SEP]"].map(toyId));
      }),
    );
  });

  it("lose the premise's end first, but never all of it", async () => {
    const tokenize = await tokenizer({ max_position_embeddings: 43 });
    const kept = (premise, hypothesis) => {
      const { types } = tokenize("a".repeat(premise - 1), "b".repeat(hypothesis - 1));
      return [types.indexOf(1) - 2, types.length - types.indexOf(1) - 1];
    };
    expect(kept(1e6, 25)).toEqual([15, 25]);
    expect(kept(100, 100)).toEqual([10, 30]);
    expect(kept(4, 100)).toEqual([4, 36]);
  });
});

it("the graph computes what PyTorch does, with the rarer settings too", { tags: "train" }, async () => {
  const rarer = {
    conv_kernel_size: 3,
    conv_act: "gelu",
    share_att_key: false,
    position_buckets: -1,
    max_relative_positions: 20,
  };
  for (const config of [{}, { ...rarer, pos_att_type: "c2p|p2c", norm_rel_ebd: "none" }]) {
    const folder = writeToyClassifier({ config });
    const [torch, ours] = await Promise.all([classifyWithTorch(folder, PAIRS), (await openAsOnGpu(folder))(PAIRS)]);
    expect(agreement(ours, torch.inferences).largestGap).toBeLessThan(1e-5);
  }
});

describe("real models", { tags: "models", timeout: 600_000 }, () => {
  it("the multilingual default gives the tokens and probabilities of Transformers", async () => {
    const cases = [
      ["Mara slaps Theo, who drops the tray.", "Theo is hit.", 0.9952, 0.0021],
      ["Mara slaps Theo, who drops the tray.", "Nobody touches Theo.", 0.0002, 0.9996],
      ["林雨薇打了顾寒一巴掌，说：“你走！”", "顾寒被打了。", 0.9972, 0.001],
      ["Zoë’s  café（二） 😀\n", "Zoë sells tea.", 0.3049, 0.6349],
    ];
    const pairs = cases.map(([premise, hypothesis]) => ({ premise, hypothesis }));
    const tokenize = loadTokenizer(await findClassifierFiles(DEFAULT_CLASSIFIER, {}));
    expect(pairs.slice(2).map(({ premise, hypothesis }) => tokenize(premise, hypothesis).ids.join(" "))).toEqual([
      "1 260 6893 16190 151487 5639 1323 90786 35276 1375 14469 77227 262 5436 11645 4236 8452 5209 2 260 90786 35276 3917 5639 1323 307 2",
      "1 5430 707 294 264 29924 313 3179 272 260 34949 2 5430 707 18296 264 22018 261 2",
    ]);
    expect(tokenize("a [SEP] b", "[SEP]").ids.filter((id) => id === 2)).toHaveLength(2);

    const classify = await open(DEFAULT_CLASSIFIER);
    const inferences = await classify(pairs);
    const expected = cases.map(([, , entailment, contradiction]) => ({ entailment, contradiction }));
    expect(agreement(inferences.slice(0, 3), expected).largestGap).toBeLessThan(0.005);
    // The model is unsure of the last pair, where rounding shows most.
    expect(agreement(inferences, expected).largestGap).toBeLessThan(0.1);
    expect(await classify(Array(5).fill(pairs[3]))).toEqual(Array(5).fill(inferences[3]));
  });

  it("the English default gives the probabilities of Transformers", async () => {
    const premise = "Mara slaps Theo, who drops the tray.";
    const classify = await open(DEFAULT_ENGLISH_CLASSIFIER);
    const inferences = await classify(
      ["Theo is hit.", "Nobody touches Theo."].map((hypothesis) => ({ premise, hypothesis })),
    );
    expect(
      agreement(inferences, [
        { entailment: 0.9937, contradiction: 0.0012 },
        { entailment: 0.0001, contradiction: 0.9997 },
      ]).largestGap,
    ).toBeLessThan(0.01);
  });

  it.each([DEFAULT_EMBEDDER, "Xenova/all-MiniLM-L6-v2"])("%s ignores a GPU's padding", async (name) => {
    const embed = await asOnGpu(loadEncoder, await findEncoderFiles(name, {}));
    const [[alone], [padded]] = [await embed(["Mara waves."]), await embed(["Mara waves.", PAIRS[3].premise])];
    expect(Math.max(...alone.map((value, at) => Math.abs(value - padded[at])))).toBeLessThan(1e-3);
  });
});
