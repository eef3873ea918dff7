import { shortHashOf } from "../../support/hash.js";
import { plural } from "../../support/text.js";
import { BUILT_IN } from "./judges.js";
import { PAPER } from "./published.js";

/** Of the letters and digits of its system prompt, summary request and two judge prompts, which are not ours to ship. */
const PAPER_PROMPTS = ["6abedfb15b1f", "198f7cddef40", "c38db725cb5a", "966c6a75e760"];

export function isPaperPrompt(text: string): boolean {
  return PAPER_PROMPTS.includes(shortHashOf(text.toLowerCase().replace(/<video>|[^a-z\d]/g, "")));
}

/** A way in which a run is not as the paper's, and the scores that it bears on, by the start of their names. */
export interface Departure {
  kind: string;
  message: string;
  affects: string[];
}

/** What a run's settings and samples show. */
export interface RunFacts {
  questions: number;
  /** Counts of samples. */
  shown: Record<"images" | "nothing" | "otherFrames" | "any", number>;
  failed: number;
  missingClips: number;
  clips: number;
  judges: string[];
  /** Open questions whose judge saw no caption. */
  uncaptioned: number;
  /** Whether each was used and is not the paper's. */
  otherPrompts: { system: boolean; request: boolean; answer: boolean; summary: boolean };
  /** Flags that move the sampling from the paper's. */
  otherSampling: string[];
  /** Of the evaluations whose answers are scored again. */
  earlier: Departure[];
}

/** What was asked of the model, which its saved answers do not show. */
const INHERITED = ["other_sampling", "system_prompt", "summary_request"];

const ALL = ["mc", "oe", "summary", "graph"];
const JUDGED = ["oe", "summary"];

export function listDepartures(observed: RunFacts): Departure[] {
  const { questions, shown, failed, missingClips, clips, judges, uncaptioned, otherPrompts, otherSampling } = observed;
  const some = (count: number): string => `${count.toLocaleString("en-US")} of ${plural(shown.any, "answer")}`;
  const otherJudges = judges.filter((judge) => judge !== BUILT_IN && !PAPER.judges.test(judge));
  const lines: [kind: string, affects: string[], message: string | false][] = [
    ["blind", ALL, shown.nothing > 0 && "It is blind: no video was sent, so its scores are what guessing earns."],
    ["frames_as_images", ALL, shown.images > 0 && "Frames were sent as separate images, and not as one video."],
    [
      "other_frames",
      ALL,
      shown.otherFrames > 0 && `--max-frames changed the number of frames for ${some(shown.otherFrames)}.`,
    ],
    [
      "missing_clips",
      ALL,
      missingClips > 0 &&
        `${missingClips.toLocaleString("en-US")} of ${plural(clips, "clip")} are missing or broken, and their questions are left out.`,
    ],
    [
      "failed_samples",
      ALL,
      failed > 0 && `The scores leave out ${plural(failed, "failed sample")}, besides any of missing clips.`,
    ],
    [
      "other_questions",
      ["mc", "oe"],
      questions !== PAPER.questions && `It has ${plural(questions, "question")}, and M-Drama's test split has 2,075.`,
    ],
    [
      "other_sampling",
      ALL,
      otherSampling.length > 0 && `Its sampling is not the paper's in ${otherSampling.join(", ")}.`,
    ],
    [
      "system_prompt",
      ALL,
      otherPrompts.system && "The system prompt is not the paper's. Give a copy of that with --system-prompt.",
    ],
    [
      "summary_request",
      ["summary"],
      otherPrompts.request && "Summaries are not asked for in the paper's words. See --summary-request.",
    ],
    [
      "builtin_judge",
      JUDGED,
      judges.includes(BUILT_IN) &&
        "The judge is the built-in one, which only compares embeddings, so its marks are not the paper's. Name a --judge-model.",
    ],
    [
      "other_judge",
      JUDGED,
      otherJudges.length > 0 &&
        `The judge is ${otherJudges.join(" and ")}, and the paper's are GPT-5-mini and DeepSeek-V3.2.`,
    ],
    [
      "answer_prompt",
      ["oe"],
      otherPrompts.answer &&
        "The judge's prompt for answers is not the paper's. Give a copy of that with --answer-prompt.",
    ],
    [
      "summary_prompt",
      ["summary"],
      otherPrompts.summary &&
        "The judge's prompt for summaries is not the paper's. Give a copy of that with --summary-prompt.",
    ],
    [
      "no_caption",
      ["oe"],
      uncaptioned > 0 &&
        `The judge saw no caption for ${plural(uncaptioned, "question")}. Name annotations that have them as INPUT.`,
    ],
  ];
  const inherited = observed.earlier.filter(({ kind }) => INHERITED.includes(kind));
  return lines.flatMap(([kind, affects, own]) => {
    const message = own || inherited.find((departure) => departure.kind === kind)?.message;
    return message ? [{ kind, message, affects }] : [];
  });
}

export function affectsMetric({ affects }: Departure, metric: string): boolean {
  return affects.includes(metric.split("_")[0]);
}
