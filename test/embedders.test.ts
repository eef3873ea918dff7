import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { calibrate, DEFAULT_EMBEDDER, knownCalibration } from "../dist/drama/graph/align/calibration.js";
import { alignGraphs } from "../dist/index.js";
import { dot } from "../dist/models/embeddings/cosines.js";
import { loadLocalModel } from "../dist/models/embeddings/local-model.js";
import { VectorCache } from "../dist/models/embeddings/vector-cache.js";
import { graph } from "./support/graphs.js";
import { cli, workspace } from "./support/workspace.js";

const ONE = graph(["Mara"], [[0, "Mara waves."]]);

it.each([
  ["a bare name", () => ({ embedder: "text-embedding-3-small" }), /add --embedder-url/],
  ["an address alone", () => ({ embedderUrl: "http://127.0.0.1:1/v1" }), /needs --embedder/],
  ["a folder with no model", () => ({ embedder: workspace().root }), /needs tokenizer\.json/],
])("says what is wrong with %s", (_, options, message) =>
  expect(alignGraphs(ONE, ONE, options())).rejects.toThrow(message),
);

describe("real embedders", { tags: "models", timeout: 600_000 }, () => {
  async function vectorsOf(name) {
    const { embed, close } = await loadLocalModel(name, 2, {});
    onTestFinished(close);
    return new VectorCache(embed, { size: 512, calls: 1 });
  }

  it("the default gives the cosines of sentence-transformers, and its built-in thresholds", async () => {
    const vectors = await vectorsOf(DEFAULT_EMBEDDER);
    const [english, chinese, odd] = await vectors.get([
      "Mara slaps Theo.",
      "林雨薇打了顾寒一巴掌。",
      "Zoë’s  café（二）",
    ]);
    expect(dot(english, chinese)).toBeCloseTo(0.562504, 4);
    expect(dot(english, odd)).toBeCloseTo(0.159146, 4);
    expect(await vectors.get(["very long ".repeat(400)])).toHaveLength(1);
    const measured = await calibrate(vectors);
    for (const [name, value] of Object.entries(knownCalibration(DEFAULT_EMBEDDER)))
      expect(measured[name]).toBeCloseTo(value, 2);
  });

  it("a published ONNX file and our own assembly of the same weights agree", async () => {
    const embed = async (owner) =>
      (await (await vectorsOf(`${owner}/all-MiniLM-L6-v2`)).get(["The maid hides a ring."]))[0];
    expect(dot(await embed("Xenova"), await embed("sentence-transformers"))).toBeCloseTo(1, 5);
  });

  it("asks the hub for nothing once a model is downloaded", async () => {
    await alignGraphs(ONE, ONE);
    const proxy = createServer().on("connect", (_, socket) => socket.destroy());
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const env = {
      https_proxy: `http://127.0.0.1:${proxy.address().port}`,
      no_proxy: "",
      HF_ENDPOINT: process.env.HF_ENDPOINT ?? "",
    };
    expect(await cli(["drama", "score", "Mara waves.", "Mara waves."], { env })).toMatchObject({
      code: 0,
      stderr: "",
    });
  });
});
