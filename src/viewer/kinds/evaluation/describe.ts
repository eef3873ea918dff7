import { field, isRow, type Row } from "../../../datasets/rows.js";
import { unwrapCaption } from "../../../drama/graph/extract/extract-graph.js";
import type { AlignmentReport, ClaimReport } from "../../../drama/graph/score/alignment-report.js";
import { parseRollout } from "../../../drama/task/rollout.js";
import type { Item } from "../../../evaluation/items.js";
import { formatMetricLabel, formatMetricValue } from "../../../evaluation/metrics.js";
import type { EvictionSettings } from "../../../memento/decode/eviction/eviction.js";
import { parseResponse } from "../../../memento/format.js";
import type { ClipFolder } from "../drama/clip-folder.js";
import { type ScoredSides, toShownAlignment, toShownClaim } from "../drama/shown-alignment.js";
import { textOf } from "../fields.js";
import { describeResponse } from "../mementos/describe.js";
import type { ItemDetail, SampleDetail } from "./details.js";
import { itemGroup } from "./summarise.js";

const FIELD_LABELS = {
  extracted: "Answer found",
  grade: "Grade",
  graph_reward: "Graph reward",
  reward: "Reward",
  event_recall: "Event recall",
  caption_words: "Caption words",
  caption_note: "Caption's fault",
  category: "Category",
  note: "Judge's note",
  judge: "Judge",
  finish_reason: "Ended by",
  peak_tokens: "Peak cache",
  "failure.message": "Failure",
  "graph_failure.message": "No graph reward",
};

export function describeItem(row: Row): ItemDetail {
  const item = row as unknown as Item;
  const scores = Object.entries(item.scores).map(([name, value]): [string, string] => [
    formatMetricLabel(name),
    formatMetricValue(name, value),
  ]);
  return { group: itemGroup(item), verdicts: item.verdicts, scores };
}

/** The page data for one sample (a model's response): a plain caption, an answer about a video, or one to a text problem. */
export function describeSample(row: Row, eviction: EvictionSettings, clipFolder: ClipFolder | undefined): SampleDetail {
  const text = (name: string): string | null => (field(row, name) === undefined ? null : textOf(field(row, name)));
  const question = text("question") ?? text("problem") ?? "";
  const response = text("pred") ?? text("response");
  const options = row.candidates ?? row.options;
  const common = {
    question,
    options: Array.isArray(options) ? options.map(textOf) : [],
    gold: text("gt") ?? text("gold"),
    verdict: String(row.verdict),
    facts: Object.entries(FIELD_LABELS).flatMap(([name, label]): SampleDetail["facts"] => {
      const value = field(row, name);
      if (value === undefined) return [];
      return [[label, typeof value === "number" ? value.toLocaleString("en-US") : textOf(value)]];
    }),
    alignment: null,
    events: [],
  };
  if ("reference" in row && "prediction" in row) return { ...common, ...describeCaptions(row) };
  const rawParts: SampleDetail["parts"] = response === null ? [] : [["Response", response]];
  const videoId = text("video_id");
  if (videoId === null) {
    const parsed = parseResponse(response ?? "");
    // A response with a format fault other than truncation is also shown raw, so that the fault is visible.
    const isValid = parsed.faults.every(({ kind }) => kind === "cut_off");
    const trace =
      response !== null && parsed.blocks.length > 0 ? describeResponse(question, parsed, response, eviction) : null;
    return { ...common, trace, parts: trace && isValid ? [] : rawParts, clip: null };
  }
  const { caption, think, answer, isWellFormed } = parseRollout(response ?? "");
  const reference = text("caption");
  const sections = { Caption: caption ?? "", Reasoning: think ?? "", Answer: answer ?? "" };
  return {
    ...common,
    trace: null,
    // The clip's graph is not in the folder, so that side is shown as the list of its claims.
    alignment: storedAlignment(row, { candidate: { caption: caption ?? "" } }),
    parts: isWellFormed ? Object.entries(sections) : rawParts,
    clip: {
      videoId,
      hasVideo: clipFolder?.pathOf(videoId) !== undefined,
      reference: reference && unwrapCaption(reference),
      caption: caption ?? null,
    },
  };
}

function describeCaptions(row: Row): Omit<SampleDetail, "options" | "gold" | "verdict" | "facts"> {
  const [reference, prediction] = [row.reference, row.prediction ?? ""].map(textOf);
  const alignment = storedAlignment(row, { reference: { caption: reference }, candidate: { caption: prediction } });
  const events = ((row.event_claims ?? []) as ClaimReport[]).map((claim) => toShownClaim(claim, "reference", []));
  const showsTexts = alignment !== null && alignment.links === null;
  const parts = showsTexts ? [] : Object.entries({ Reference: reference, Prediction: prediction });
  return { question: null, trace: null, clip: null, parts, alignment, events };
}

function storedAlignment({ alignment }: Row, sides: ScoredSides): SampleDetail["alignment"] {
  return isRow(alignment) ? toShownAlignment(alignment as unknown as AlignmentReport, sides) : null;
}
