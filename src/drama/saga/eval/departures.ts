import { isCaptionMetric } from "../../../evaluation/metrics.js";
import { shortHashOf } from "../../../support/hash.js";
import { plural } from "../../../support/text.js";
import { BUILT_IN } from "../../eval/judges.js";
import { PAPER } from "./published.js";

/**
 * Hashes of the SAGA paper's system prompt, summary request and two judge prompts, whose text recapkit may not ship. Only
 * their letters and digits are hashed.
 */
const PAPER_PROMPT_HASHES = ["6abedfb15b1f", "198f7cddef40", "c38db725cb5a", "966c6a75e760"];

export function isPaperPrompt(text: string): boolean {
  return PAPER_PROMPT_HASHES.includes(shortHashOf(text.toLowerCase().replace(/<video>|[^a-z\d]/g, "")));
}

/** A way in which a run differs from the paper. `affects` lists the prefixes of the metrics that it changes. */
export interface Departure {
  kind: string;
  message: string;
  affects: string[];
}

/** The facts about a run that are checked against the paper's protocol. */
export interface RunFacts {
  questions: number;
  /**
   * Counts the samples by what the model was shown: the frames as separate `images`, `nothing` of the video, or a number
   * of frames other than the paper's (`otherFrames`). `any` counts every sample that was generated.
   */
  shown: Record<"images" | "nothing" | "otherFrames" | "any", number>;
  failed: number;
  missingClips: number;
  clips: number;
  judges: string[];
  /** The number of open-ended questions whose judge saw no caption. */
  uncaptioned: number;
  /** Whether each prompt differs from the paper's. `request` asks for a summary. `answer` and `summary` are the judge's. */
  otherPrompts: { system: boolean; request: boolean; answer: boolean; summary: boolean };
  /** The sampling fields that differ from the paper's. */
  otherSampling: string[];
  /** The departures of the earlier evaluations whose answers are being scored again. */
  earlier: Departure[];
}

/** Departures that saved answers do not reveal, and which are therefore copied from the earlier evaluation's report. */
const INHERITED_KINDS = ["other_sampling", "system_prompt", "summary_request"];

/** The metric prefixes: multiple choice, open-ended questions, summary grade and graph reward. */
const ALL_METRICS = ["mc", "oe", "summary", "graph"];
/** The kinds of departure that affect only some metrics. */
const AFFECTED_METRICS: Record<string, string[]> = {
  other_questions: ["mc", "oe"],
  summary_request: ["summary"],
  builtin_judge: ["oe", "summary"],
  other_judge: ["oe", "summary"],
  answer_prompt: ["oe"],
  summary_prompt: ["summary"],
  no_caption: ["oe"],
};

export function listDepartures(facts: RunFacts): Departure[] {
  const { questions, shown, failed, missingClips, clips, judges, uncaptioned, otherPrompts, otherSampling } = facts;
  const outOfAll = (count: number): string => `${count.toLocaleString("en-US")} of ${plural(shown.any, "answer")}`;
  const otherJudges = judges.filter((judge) => judge !== BUILT_IN && !PAPER.judges.test(judge));
  const messages: Record<string, string | false> = {
    blind: shown.nothing > 0 && "It is blind: no video was sent, so its scores are what guessing earns.",
    frames_as_images: shown.images > 0 && "Frames were sent as separate images, and not as one video.",
    other_frames:
      shown.otherFrames > 0 && `--max-frames changed the number of frames for ${outOfAll(shown.otherFrames)}.`,
    missing_clips:
      missingClips > 0 &&
      `${missingClips.toLocaleString("en-US")} of ${plural(clips, "clip")} are missing or broken, and their questions are left out.`,
    failed_samples:
      failed > 0 && `The scores leave out ${plural(failed, "failed sample")}, besides any of missing clips.`,
    other_questions:
      questions !== PAPER.questions && `It has ${plural(questions, "question")}, and M-Drama's test split has 2,075.`,
    other_sampling: otherSampling.length > 0 && `Its sampling is not the paper's in ${otherSampling.join(", ")}.`,
    system_prompt:
      otherPrompts.system && "The system prompt is not the paper's. Give a copy of that with --system-prompt.",
    summary_request: otherPrompts.request && "Summaries are not asked for in the paper's words. See --summary-request.",
    builtin_judge:
      judges.includes(BUILT_IN) &&
      "The judge is the built-in one, which is a small entailment model, so its marks are not the paper's. Name a --judge-model.",
    other_judge:
      otherJudges.length > 0 &&
      `The judge is ${otherJudges.join(" and ")}, and the paper's are GPT-5-mini and DeepSeek-V3.2.`,
    answer_prompt:
      otherPrompts.answer &&
      "The judge's prompt for answers is not the paper's. Give a copy of that with --answer-prompt.",
    summary_prompt:
      otherPrompts.summary &&
      "The judge's prompt for summaries is not the paper's. Give a copy of that with --summary-prompt.",
    no_caption:
      uncaptioned > 0 &&
      `The judge saw no caption for ${plural(uncaptioned, "question")}. Name annotations that have them as INPUT.`,
  };
  const inherited = facts.earlier.filter(({ kind }) => INHERITED_KINDS.includes(kind));
  return Object.entries(messages).flatMap(([kind, own]) => {
    const message = own || inherited.find((departure) => departure.kind === kind)?.message;
    return message ? [{ kind, message, affects: AFFECTED_METRICS[kind] ?? ALL_METRICS }] : [];
  });
}

export function affectsMetric({ affects }: Departure, metric: string): boolean {
  return affects.includes(isCaptionMetric(metric) ? "graph" : metric.split("_")[0]);
}
