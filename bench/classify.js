// Pairs a second through the local classifier, beside PyTorch in float32 on the same cores, and how well they agree.
// Usage: node bench/classify.js [--pairs 240] [--threads N] [--model NAME]. Needs RECAPKIT_TEST_DATA and the .venv.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { DEFAULT_CLASSIFIER, DEFAULT_ENGLISH_CLASSIFIER } from "../dist/models/classifier/classify.js";
import { findClassifierFiles, loadLocalClassifier } from "../dist/models/classifier/local-classifier.js";
import { loadTokenizer } from "../dist/models/onnx/tokenize.js";
import { dataPath, readJsonl } from "../test/support/shared-data.js";
import { agreement, classifyWithTorch } from "../test/support/torch-classifier.js";
import { cpuSeconds, peakBytes } from "./process-usage.js";

const { values } = parseArgs({
  options: {
    pairs: { type: "string", default: "240" },
    threads: { type: "string", default: `${availableParallelism()}` },
    model: { type: "string", default: DEFAULT_CLASSIFIER },
  },
});
const threads = Number(values.threads);

/** Each sentence of a story's retelling or corruption, against one to three sentences at that place in its reference. */
function storyPairs({ reference, faithful, corruptions }) {
  const sentencesOf = (text) => text.split(/(?<=(?<!Dr|Mrs?)\. |[。！？])/);
  const premises = sentencesOf(reference);
  return [faithful, ...corruptions.map(({ text }) => text)].flatMap((text) =>
    sentencesOf(text).flatMap((hypothesis, index, { length }) => {
      const at = Math.floor((index * premises.length) / length);
      // A copied sentence is too easy to show a disagreement.
      if (reference.includes(hypothesis.trim())) return [];
      const spans = [premises.slice(at, at + 1), premises.slice(Math.max(0, at - 1), at + 2)];
      return spans.map((span) => ({ premise: span.join("").trim(), hypothesis: hypothesis.trim() }));
    }),
  );
}

/** Evenly spread, and so from every story. */
function sample(items, wanted) {
  const count = Math.min(wanted, items.length);
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)]);
}

const captions = readJsonl(dataPath("paraphrases/sugarcrepe-pp.jsonl")).flatMap(({ reference, faithful, wrong }) =>
  [faithful, wrong].map((hypothesis) => ({ premise: reference, hypothesis })),
);
const isChinese = ({ premise }) => /\p{Script=Han}/u.test(premise);
const stories = readJsonl(dataPath("paraphrases/stories.jsonl"))
  .flatMap(storyPairs)
  .filter((pair) => values.model !== DEFAULT_ENGLISH_CLASSIFIER || !isChinese(pair));
const pairs = sample(stories, Math.ceil(Number(values.pairs) * 0.75));
pairs.push(...sample(captions, Number(values.pairs) - pairs.length));

const files = await findClassifierFiles(values.model, { onNotice: console.error });
const opened = performance.now();
const { classify, close } = await loadLocalClassifier(values.model, threads, { onNotice: console.error });
const [started, cpuStarted] = [performance.now(), cpuSeconds(process.pid)];
const ours = {
  inferences: await classify(pairs),
  seconds: (performance.now() - started) / 1000,
  cpuSeconds: cpuSeconds(process.pid) - cpuStarted,
  peakBytes: peakBytes(process.pid),
};
await close();
const torch = await classifyWithTorch(values.model, pairs, threads);

const tokenize = loadTokenizer(files);
const equalIds = pairs.filter((pair, at) => `${tokenize(pair.premise, pair.hypothesis).ids}` === `${torch.ids[at]}`);
const meanTokens = torch.ids.flat().length / pairs.length;
console.log(`${values.model}, ${threads} threads. It loads in ${((started - opened) / 1000).toFixed(1)} s.`);
console.log(
  `${pairs.length} pairs of ${meanTokens.toFixed(0)} tokens on average; ${equalIds.length} have Transformers' ids.`,
);
for (const [name, { seconds, cpuSeconds: cpu, peakBytes: peak }] of Object.entries({
  recapkit: ours,
  PyTorch: torch,
})) {
  const [wall, perCore] = [seconds, cpu].map((time) => (pairs.length / time).toFixed(1));
  console.log(`${name}: ${wall} pairs a second, ${perCore} for each CPU second, ${Math.round(peak / 1e6)} MB at most`);
}
console.log(`${(torch.seconds / ours.seconds).toFixed(2)} times PyTorch's speed`);
for (const [name, isIn] of Object.entries({
  English: (pair) => !isChinese(pair),
  Chinese: isChinese,
  All: () => true,
})) {
  const [a, b] = [ours, torch].map(({ inferences }) => inferences.filter((_, at) => isIn(pairs[at])));
  if (a.length === 0) continue;
  const { equalLabels, meanGap, largestGap } = agreement(a, b);
  console.log(
    `${name}, ${a.length} pairs: ${(100 * equalLabels).toFixed(1)}% equal labels; probability gap ${meanGap.toFixed(3)} on average, ${largestGap.toFixed(3)} at most`,
  );
}
