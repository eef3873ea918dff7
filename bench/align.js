// Time for one pair through alignGraphs, with both models' answers cached. Each call has a candidate that must be read afresh.
import { alignGraphs } from "../dist/index.js";
import { dramaOfSize, embedByWords } from "../test/support/graphs.js";
import { scriptedClassify } from "../test/support/scripted-classifier.js";

const VARIANTS = 12;

async function medianMs(size, profile, calls) {
  const reference = dramaOfSize(size);
  const candidates = Array.from({ length: VARIANTS }, (_, variant) => dramaOfSize(size, variant + 1));
  const times = [];
  for (let call = 0; call < calls + 3 * VARIANTS; call++) {
    const started = performance.now();
    await alignGraphs(reference, candidates[call % VARIANTS], {
      profile,
      embed: embedByWords,
      classify: scriptedClassify,
    });
    if (call >= 3 * VARIANTS) times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b)[times.length >> 1].toFixed(2);
}

for (const [size, calls] of [
  [25, 3000],
  [220, 60],
]) {
  const [robust, saga] = [await medianMs(size, "robust", calls), await medianMs(size, "saga", calls)];
  console.log(`${size} nodes: robust ${robust} ms, saga ${saga} ms`);
}
