// node bench/calibrate.js [--write] [MODEL…]
// Prints each local model's thresholds. --write first makes calibration/probes.json from the tuning stories.
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { calibrate, DEFAULT_EMBEDDER } from "../dist/drama/graph/align/calibration.js";
import { prepareGraph } from "../dist/drama/graph/align/robust/prepare-graph.js";
import { loadLocalModel } from "../dist/models/embeddings/local-model.js";
import { VectorCache } from "../dist/models/embeddings/vector-cache.js";
import { stories, tell, toGraph } from "../test/support/stories.js";

/** More would slow the start for every model that is not known. */
const PROBE_STORIES = 42;

function actionProbes(story) {
  const [reference, reworded, other] = ["reference", "reworded", "other"].map((wording) => {
    const { events, texts } = prepareGraph(toGraph(tell(story, wording, { named: true })));
    return events
      .toSorted((a, b) => a.position - b.position)
      .map(({ actionAt, sentenceAt }) => texts[actionAt ?? sentenceAt]);
  });
  return reference.map((text, at) => [text, reworded[at], other[at]]);
}

/** The other meaning is a label of the same kind from another story. */
function labelProbes(all) {
  const roles = all.flatMap(({ cast }) => cast.map(({ role, reworded_role }) => [role, reworded_role]));
  const things = all.flatMap(({ things }) => things.map(({ name, reworded }) => [name, reworded]));
  return [roles, things].flatMap((pairs) =>
    pairs.map((pair, at) => [...pair, pairs[(at + 7) % pairs.length][1]].map((text) => text.toLowerCase())),
  );
}

if (process.argv.includes("--write")) {
  const [english, chinese] = ["en", "zh"].map((wanted) =>
    stories("tuning")
      .slice(0, PROBE_STORIES)
      .filter(({ language }) => language === wanted),
  );
  const probes = {
    actions: english.flatMap(actionProbes),
    chinese_actions: chinese.flatMap(actionProbes),
    labels: [...labelProbes(english), ...labelProbes(chinese)],
  };
  writeFileSync(new URL("../calibration/probes.json", import.meta.url), JSON.stringify(probes));
}

const models = process.argv.slice(2).filter((word) => word !== "--write");
for (const name of models.length > 0 ? models : [DEFAULT_EMBEDDER]) {
  const { embed } = await loadLocalModel(name, availableParallelism(), { onNotice: console.error });
  console.log(name, JSON.stringify(await calibrate(new VectorCache(embed, { size: 512, calls: 1 }))));
}
