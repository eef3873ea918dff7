import { segment, splitSentences } from "../../dist/index.js";
import { scoreGaps } from "../../dist/memento/summarise/builtin/score-gaps.js";
import { countTokens } from "../../dist/models/tokenizer.js";
import { dataPath, readJsonl } from "./shared-data.js";

const problemOf = ({ id }) => Number(id.split("problem_")[1]);

/** Problems alternate between the halves, so that no problem of the held-out half was seen in tuning. */
export function labelledTraces(half) {
  const traces = readJsonl(dataPath("boundaries", "thought-anchors.jsonl"));
  const problems = [...new Set(traces.map(problemOf))].sort((a, b) => a - b);
  return traces.filter((trace) => problems.indexOf(problemOf(trace)) % 2 === (half === "tuning" ? 0 : 1));
}

const SCORERS = {
  "built-in": scoreGaps,
  paragraphs: (sentences) => sentences.slice(0, -1).map((sentence) => (/\n\s*\n\s*$/.test(sentence) ? 3 : 0)),
};

/** How well each scorer finds the labelled changes of step, over every labelled sentence start. */
export function boundaryQuality(traces) {
  const results = {};
  let paragraphCount;
  for (const name of ["paragraphs", "built-in"]) {
    const gaps = [];
    const cuts = [];
    for (const { sections, sentence_starts } of traces) {
      const text = sections.join("");
      const points = [...text];
      const wordStart = (offset) => offset + Math.max(0, text.slice(offset).search(/\S/));
      const startsOf = (parts) =>
        parts.slice(1).map((_, index) => wordStart(parts.slice(0, index + 1).join("").length));
      const changes = new Set(startsOf(sections));
      const sentences = splitSentences(text);
      const starts = startsOf(sentences);
      const scores = SCORERS[name](sentences);
      for (const point of sentence_starts.slice(1)) {
        const offset = wordStart(points.slice(0, point).join("").length);
        // The baseline gets every paragraph break, also those that our splitter merges away.
        const isBreak = /\n\s*\n\s*$/.test(text.slice(Math.max(0, offset - 40), offset));
        const score = name === "paragraphs" ? Number(isBreak) : (scores[starts.indexOf(offset)] ?? 0);
        gaps.push({ score, isChange: changes.has(offset) });
      }
      const { blocks } = segment({ tokens: sentences.map(countTokens), scores, meanTokens: [400, 2000] });
      cuts.push(...blocks.slice(0, -1).map(([, last]) => changes.has(starts[last])));
    }
    paragraphCount ??= gaps.filter(({ score }) => score > 0).length;
    const changes = gaps.filter(({ isChange }) => isChange);
    const others = gaps.filter(({ isChange }) => !isChange);
    const wins = changes.reduce(
      (sum, a) => sum + others.reduce((n, b) => n + (Math.sign(a.score - b.score) + 1) / 2, 0),
      0,
    );
    const found = gaps.toSorted((a, b) => b.score - a.score).slice(0, paragraphCount);
    results[name] = {
      auc: wins / changes.length / others.length,
      f1: (2 * found.filter(({ isChange }) => isChange).length) / (paragraphCount + changes.length),
      cutPrecision: cuts.filter(Boolean).length / cuts.length,
      cuts: cuts.length,
    };
  }
  return results;
}
