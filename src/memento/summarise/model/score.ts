import type { AskModel } from "../../../jobs/calls/model-query.js";
import { countTokens } from "../../../models/tokenizer.js";
import { RowError } from "../../../support/errors.js";
import { gapAfter } from "../../text/pieces.js";
import { toPlainText } from "../../text/plain-text.js";
import type { ModelConfig } from "./config.js";
import { parseScores } from "./replies.js";
import { askInWindows, planWindows, type TokenCounts, truncateMiddle } from "./windows.js";

/** A gap between sentences gets a marker, a number for the model to rate, once this many tokens follow the last marker. */
const MIN_PASSAGE_TOKENS = { promising: 0, paragraph: 15, other: 120 };
/** A gap is promising if the rule-based scorer gives it at least this much, out of 3. */
const PROMISING = 0.9;
/** A gap is rated by the text near it, so the middle of a longer passage is left out. */
const MAX_PASSAGE_CHARS = 360;
/** In a prompt this long, a reply with only zeros means that the model has not read it. */
const FLAT_REPLY_TOKENS = 2500;

/** A numbered gap in the scoring prompt, with the passages on either side. */
interface Marker extends TokenCounts {
  number: number;
  gap: number;
  before: string;
  after: string;
}

/**
 * Asks a model to rate the gaps between sentences as places to cut a trace into blocks. Gaps that get no marker are
 * not sent and score 0, which saves about two markers in five, in both prompt and reply.
 */
export async function scoreWithModel(
  trace: { sentences: string[]; tokens: number[]; builtinScores: number[] },
  model: string,
  config: ModelConfig,
  ask: AskModel,
): Promise<number[]> {
  const markers = placeMarkers(trace);
  const fixedTokens = countTokens(config.prompts.score) + 100;
  const windows = planWindows(markers, fixedTokens, config);
  const scores = trace.builtinScores.map(() => 0);
  for (let sample = 0; sample < config.scoringPasses; sample++) {
    const ratings = await askInWindows(windows, fixedTokens, (window, size) => {
      const numbers = window.map(({ number }) => number);
      const text = [window[0].before, ...window.map(({ number, after }) => `[${number}] ${after}`)].join("\n");
      const task = `Rate markers ${numbers[0]} to ${numbers.at(-1)}.`;
      return ask({
        stage: "score",
        model,
        sample,
        messages: [
          { role: "system", content: config.prompts.score },
          { role: "user", content: `<reasoning>\n${text}\n</reasoning>\n\n${task}` },
        ],
        ...size,
        parse: (reply) => {
          const parsed = parseScores(reply, numbers);
          if (size.promptTokens < FLAT_REPLY_TOKENS || parsed.some((score) => score > 0)) return parsed;
          throw new RowError("reply_unusable", "every rating is 0, though a text of this length has breaks.");
        },
      });
    });
    for (const [index, { gap }] of markers.entries()) scores[gap] += ratings[index] / config.scoringPasses;
  }
  return scores;
}

function placeMarkers({ sentences, tokens, builtinScores }: Parameters<typeof scoreWithModel>[0]): Marker[] {
  const passages: { text: string; gap: number }[] = [];
  let [first, size] = [0, 0];
  for (const [gap, sentence] of sentences.entries()) {
    size += tokens[gap];
    const opensParagraph = gapAfter(sentence) === "paragraph" && !/^\s*[-*•] /.test(sentences[gap + 1] ?? "");
    const kind = builtinScores[gap] >= PROMISING ? "promising" : opensParagraph ? "paragraph" : "other";
    if (size < MIN_PASSAGE_TOKENS[kind] && gap < sentences.length - 1) continue;
    // Each passage becomes one line, so that nothing in the trace can be mistaken for a marker.
    const line = toPlainText(sentences.slice(first, gap + 1).join(""));
    passages.push({ text: truncateMiddle(line, MAX_PASSAGE_CHARS), gap });
    [first, size] = [gap + 1, 0];
  }
  return passages.slice(1).map(({ text }, index) => ({
    number: index + 1,
    gap: passages[index].gap,
    before: passages[index].text,
    after: text,
    promptTokens: countTokens(text) + 3,
    replyTokens: 5,
  }));
}
