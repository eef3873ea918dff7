// Texts a second through a local embedder, on the events of the real captions. Needs RECAPKIT_TEST_DATA.
import { availableParallelism } from "node:os";
import { DEFAULT_EMBEDDER } from "../dist/drama/graph/align/calibration.js";
import { loadLocalModel } from "../dist/models/embeddings/local-model.js";
import { dataPath, readJsonl } from "../test/support/shared-data.js";

const texts = readJsonl(dataPath("captions/dream-1k.jsonl"))
  .flatMap(({ events }) => events)
  .slice(0, 1024);
for (const name of [DEFAULT_EMBEDDER, "sentence-transformers/all-MiniLM-L6-v2"]) {
  const opened = performance.now();
  const { embed, close } = await loadLocalModel(name, availableParallelism(), { onNotice: console.error });
  const loaded = performance.now();
  for (let at = 0; at < texts.length; at += 512) await embed(texts.slice(at, at + 512));
  const rate = (1000 * texts.length) / (performance.now() - loaded);
  console.log(
    `${name}: loads in ${((loaded - opened) / 1000).toFixed(1)} s, ${rate.toFixed(0)} texts a second, ${Math.round(process.memoryUsage().rss / 1e6)} MB`,
  );
  await close();
}
