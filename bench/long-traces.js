import { appendFileSync } from "node:fs";
import { countTokens } from "../dist/models/tokenizer.js";
import { extractThinking, realTraces } from "../test/support/shared-data.js";

/** The longest finished traces, as many as keep their mean at `meanTokens` or more. */
export function tracesOfMean(meanTokens) {
  const finished = realTraces()
    .filter(
      (trace) => !trace.looks_cut_off && (trace.final_response || /<\/think>|end_of_thought/.test(trace.response)),
    )
    .map((trace) => ({ trace, tokens: countTokens(extractThinking(trace)) }))
    .sort((a, b) => b.tokens - a.tokens);
  let total = 0;
  const kept = finished.filter(({ tokens }, at) => {
    total += tokens;
    return total / (at + 1) >= meanTokens;
  });
  // Long and short ones alternate, so that any number of rows has about the same mean.
  return kept.map((_, at) => kept[at % 2 ? kept.length - (at + 1) / 2 : at / 2]);
}

/** Writes `rows` rows and gives their tokens. Each copy has other digits and another problem, so no stored result serves it. */
export function writeCopies(path, traces, rows) {
  let tokens = 0;
  for (let copy = 0; copy * traces.length < rows; copy++) {
    const shifted = (text) => text.replace(/\d/g, (digit) => (Number(digit) + copy) % 10);
    const lines = traces.slice(0, rows - copy * traces.length).map(({ trace, tokens: own }, at) => {
      tokens += own;
      const changed = { problem: `${shifted(trace.problem)} (${copy})`, response: shifted(trace.response) };
      return `${JSON.stringify({ ...trace, id: `${copy}-${at}`, ...changed })}\n`;
    });
    appendFileSync(path, lines.join(""));
  }
  return tokens;
}
