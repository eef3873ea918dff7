// node bench/calibrate.js [MODEL…]
// Prints each local embedder's thresholds.
import { availableParallelism } from "node:os";
import { calibrate, DEFAULT_EMBEDDER } from "../dist/drama/graph/align/calibration.js";
import { loadLocalModel } from "../dist/models/embeddings/local-model.js";
import { VectorCache } from "../dist/models/embeddings/vector-cache.js";

const models = process.argv.slice(2);
for (const name of models.length > 0 ? models : [DEFAULT_EMBEDDER]) {
  const { embed } = await loadLocalModel(name, availableParallelism(), { onNotice: console.error });
  console.log(name, JSON.stringify(await calibrate(new VectorCache(embed, { size: 512, calls: 1 }))));
}
