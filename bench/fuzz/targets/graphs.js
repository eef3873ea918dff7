// Captions and scene graphs: how they are read, extracted and scored.
import assert from "node:assert/strict";
import { findGraphFault } from "../../../dist/drama/annotations/graph-fault.js";
import { alignGraphs } from "../../../dist/drama/graph/align/align-graphs.js";
import { createExtractor, extractGraph, MAX_CAPTION_CHARS } from "../../../dist/drama/graph/extract/extract-graph.js";
import { parseGraphReply } from "../../../dist/drama/graph/extract/parse-reply.js";
import { splitCaption } from "../../../dist/drama/graph/language/sentences.js";
import { checkGraph } from "../../../dist/drama/graph/schema.js";
import { isRightAnswer } from "../../../dist/drama/reward/judge/entailed-answer.js";
import { smallGraph } from "../../../test/support/annotations.js";
import { dramaOfSize } from "../../../test/support/graphs.js";
import { judgeCases } from "../../../test/support/judge-cases.js";
import { linesFor } from "../../../test/support/scripted-drama.js";
import { examples, onRow, realRows, wordsInFiles, wordsInFoldersOf } from "../corpus.js";
import { classify, embed, hashedScorer } from "../hashed-models.js";

const captions = [
  ...[...examples("captions"), ...realRows("captions/dream-1k.jsonl")].map(({ caption }) => caption),
  '## Plot\n- **Shot 1** [00:01-00:04]: Mara (angry): "Leave!"\nTheo: the chairman.\n2. He doesn\'t go, but sits.',
  "镜头1：林雨薇推开门，看见顾寒后转身就走。他说：“别走！”随后追了出去。",
];
const captionWords = wordsInFoldersOf(
  "dist/drama/graph/language/sentences.js",
  "dist/drama/graph/align/entailment/score.js",
);
const scorer = hashedScorer();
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

function requireInRange({ reward, semanticF1, structuralF1, precision, recall, order }) {
  for (const [name, value] of Object.entries({ reward, semanticF1, structuralF1, precision, recall, order }))
    assert(value >= 0 && value <= 1, `${name} is out of range`);
  return reward.toFixed(1);
}

const aligned = (profile) => ({
  name: `${profile} graphs`,
  json: true,
  seeds: graphs,
  patience: 3,
  tokens: [
    ...wordsInFiles("dist/drama/graph/normalize-graph.js"),
    ...(profile === "saga" ? wordsInFoldersOf("dist/drama/saga/scorer/profile.js") : captionWords),
  ],
  run: onRow(async (graph) => {
    const fault = findGraphFault(graph);
    const options = { profile, embed, classify };
    const alignments = [await alignGraphs(graphs[0], graph, options), await alignGraphs(graph, graphs[0], options)];
    return [fault, ...alignments.map(requireInRange)];
  }),
});

export const parsers = [
  {
    name: "caption sentences",
    seeds: captions,
    longest: MAX_CAPTION_CHARS,
    tokens: wordsInFiles("dist/drama/graph/language/sentences.js"),
    run(caption) {
      const passages = splitCaption(caption);
      let end = 0;
      for (const { written } of passages) {
        const start = caption.indexOf(written, end);
        assert(start >= 0, "a sentence is not the author's");
        end = start + written.length;
      }
      return passages.length;
    },
  },
  {
    name: "scored captions",
    seeds: captions,
    longest: MAX_CAPTION_CHARS,
    patience: 3,
    tokens: captionWords,
    async run(caption) {
      const score = (reference) => scorer.score(reference, { caption }, { profile: "robust" });
      // A rollout's caption may be anything, so only its use as a reference may be refused.
      const alignment = await score({ graph: graphs[1] }).catch((error) => assert.fail(`no score: ${error.stack}`));
      for (const { text } of alignment.candidateClaims) assert(caption.includes(text), "a claim is not the author's");
      return [requireInRange(alignment), requireInRange(await score({ caption }))];
    },
  },
  {
    name: "built-in judge",
    seeds: judgeCases("tuning").map(({ question, reference, answer }) => [question, reference, answer].join("|")),
    longest: 20_000,
    tokens: wordsInFiles("dist/drama/reward/judge/entailed-answer.js"),
    run(text) {
      const [question, reference = text, answer = text] = text.split("|");
      return isRightAnswer({ question, reference, answer }, classify);
    },
  },
  {
    name: "built-in extractor",
    seeds: captions,
    longest: MAX_CAPTION_CHARS,
    patience: 2,
    tokens: captionWords,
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
