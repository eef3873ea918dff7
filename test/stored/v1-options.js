import { fileURLToPath } from "node:url";

/** The options that made each folder of `v1/`, but for servers. `at` gives the path of a name within it. */
export function optionsOf(at) {
  const traces = { input: at("inputs/traces.jsonl"), meanBlockTokens: [200, 300], price: ["1,2"], threads: 1 };
  const training = {
    ...{ input: at("mementos"), base: "made/up", gguf: "none", batchSize: 1, epochs: 1 },
    ...{ keepLastNBlocks: 2, maskDelimiters: true, keepLastBlockForAnswer: true },
    python: fileURLToPath(new URL("scripted-trainer.js", import.meta.url)),
  };
  const folders = {
    mementos: traces,
    "part-built": { ...traces, format: "jsonl" },
    "batch-out": { ...traces, format: "jsonl", scorer: "builtin", judge: "none" },
    export: { input: at("mementos"), to: "trl", threads: 1 },
    trained: training,
    "part-trained": training,
    "memento-eval": { input: at("inputs/problems.jsonl"), samples: 2, threads: 1 },
    "graphs.json": { input: at("inputs/captions.jsonl"), threads: 1 },
    drama: { input: at("inputs/episode.mp4"), clipSeconds: 10, threads: 1 },
    "drama-eval": { input: at("drama"), samples: 1, maxFrames: 2, graphReward: false, judgeModel: "judge", threads: 1 },
    clips: { input: at("inputs/annotations.jsonl"), sleep: 0 },
  };
  return Object.fromEntries(Object.entries(folders).map(([name, options]) => [name, { ...options, out: at(name) }]));
}
