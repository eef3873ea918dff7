// Scene graphs: from a caption, from a model's reply, and as given.
import assert from "node:assert/strict";
import { findGraphFault } from "../../../dist/drama/annotations/graph-fault.js";
import { alignGraphs } from "../../../dist/drama/graph/align/align-graphs.js";
import { createExtractor, extractGraph, MAX_CAPTION_CHARS } from "../../../dist/drama/graph/extract/extract-graph.js";
import { parseGraphReply } from "../../../dist/drama/graph/extract/parse-reply.js";
import { checkGraph } from "../../../dist/drama/graph/schema.js";
import { smallGraph } from "../../../test/support/annotations.js";
import { dramaOfSize, wordVector } from "../../../test/support/graphs.js";
import { linesFor } from "../../../test/support/scripted-drama.js";
import { examples, onRow, realRows, wordsInFiles, wordsInFoldersOf } from "../corpus.js";

const captions = [
  ...[...examples("captions"), ...realRows("captions/dream-1k.jsonl")].map(({ caption }) => caption),
  '## Plot\n- **Shot 1** [00:01-00:04]: Mara (angry): "Leave!"\nTheo: the chairman.\n2. He doesn\'t go, but sits.',
];
const embed = async (texts) => texts.map((text) => wordVector(text.slice(0, 100), 16));
const graphs = [
  smallGraph(2),
  dramaOfSize(8),
  parseGraphReply("C1 女主角（林雨薇）\nE C1 | 离开 | | | 林雨薇没有离开医院。"),
];

function requireSound(graph) {
  assert.doesNotThrow(() => checkGraph(graph, "made"), "a graph is past the limits");
  const ids = new Set(graph.nodes.map(({ id }) => id));
  assert(
    graph.edges.every(({ source, target }) => ids.has(source) && ids.has(target)),
    "an edge leads to no node",
  );
  return graph;
}

const aligned = (profile) => ({
  name: `${profile} graphs`,
  json: true,
  seeds: graphs,
  patience: 3,
  tokens: [
    ...wordsInFiles("dist/drama/graph/normalize-graph.js"),
    ...wordsInFoldersOf(
      profile === "saga" ? "dist/drama/saga/scorer/profile.js" : "dist/drama/graph/language/labels.js",
    ),
  ],
  run: onRow(async (graph) => {
    const fault = findGraphFault(graph);
    const { reward } = await alignGraphs(graph, graphs[0], { profile, embed });
    assert(reward >= 0 && reward <= 1, "a reward is out of range");
    return [fault, reward.toFixed(1)];
  }),
});

export const parsers = [
  {
    name: "built-in extractor",
    seeds: captions,
    longest: MAX_CAPTION_CHARS,
    patience: 2,
    tokens: wordsInFoldersOf("dist/drama/graph/extract/builtin/clauses.js"),
    run: async (caption) => requireSound(await extractGraph(caption, createExtractor({}))),
  },
  {
    name: "graph replies",
    tokens: wordsInFiles(
      "dist/drama/graph/extract/line-format.js",
      "dist/drama/graph/extract/parse-reply.js",
      "dist/drama/graph/normalize-graph.js",
    ),
    seeds: [
      `P1 ring | C1\nS1 Office\n${linesFor("Mara slaps Theo. Theo fires Mara.")}`,
      "| C1 | Mara |\n| E1 | Mara and C1 | runs | - | S1 | Mara runs. |",
      ...graphs.map((graph) => `\`\`\`json\n${JSON.stringify(graph)}\n\`\`\``),
    ],
    run: (reply) => requireSound(parseGraphReply(reply)),
  },
  aligned("robust"),
  aligned("saga"),
];
