import { describePlace } from "../../datasets/rows.js";
import type { RowRef } from "../../jobs/job.js";
import type { Fault } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { type Clip, isSameCut, parseClipSpan, parseUrl, parseVideoId, readText } from "../annotations/clip.js";
import type { AnnotationRow } from "../annotations/read-annotations.js";
import { parseTask, type Task } from "../annotations/task.js";
import { requireClipLength } from "../annotations/times.js";
import { tryParse } from "../annotations/try-parse.js";
import { IN_TWO_SPLITS } from "../splits/shared-footage.js";
import type { Span } from "../video/cut.js";
import type { CountedRow } from "./statistics.js";

/** A clip, as its first row describes it. */
export interface CheckedClip extends RowRef {
  videoId: string;
  split: string;
  span: Span | undefined;
  clip: Clip | undefined;
}

/** Finds every fault of a row, including conflicts with the rows that were checked before it. */
export class RowChecker {
  readonly clips = new Map<string, CheckedClip>();
  private readonly qids = new Map<string, RowRef["place"]>();

  /** `hasQuestions` is false for a folder that was built with no model. */
  constructor(private readonly hasQuestions: boolean) {}

  check(annotation: AnnotationRow): { counted: CountedRow; faults: Fault[] } {
    const { id, place, row, split, stage } = annotation;
    const faults: Fault[] = [];
    const videoId = tryParse(parseVideoId, row, faults);
    const url = tryParse(parseUrl, row, faults);
    const span = tryParse(parseClipSpan, row, faults);
    if (span) tryParse(() => requireClipLength(span), row, faults);
    const clip = videoId && url && span ? { id: videoId, url, ...span } : undefined;
    const task = this.hasQuestions ? tryParse(parseTask, row, faults) : undefined;
    if (this.hasQuestions)
      faults.push(...this.qidFaults(annotation), ...stageFaults(annotation), ...missingTextFaults(task, split));
    if (videoId) faults.push(...this.clipFaults({ id, place, videoId, split, span, clip }));
    return { counted: { split, stage, videoId, clip, task }, faults };
  }

  private qidFaults({ row, place }: AnnotationRow): Fault[] {
    const qid = readText(row, ["qid"]);
    if (qid === undefined) return [{ cause: "no_qid", message: "Its qid is empty." }];
    const earlier = this.qids.get(qid);
    if (earlier) return [{ cause: "duplicate_qid", message: `${describePlace(earlier)} has the same qid.` }];
    this.qids.set(qid, place);
    return [];
  }

  private clipFaults(seen: CheckedClip): Fault[] {
    const first = this.clips.get(seen.videoId);
    if (!first) {
      this.clips.set(seen.videoId, seen);
      return [];
    }
    first.span ??= seen.span;
    first.clip ??= seen.clip;
    const [name, firstPlace] = [excerpt(seen.videoId), describePlace(first.place)];
    const message = `${name} is in ${seen.split} here, and in ${first.split} at ${firstPlace}.`;
    if (first.split !== seen.split) return [{ cause: IN_TWO_SPLITS, message }];
    if (first.clip && seen.clip && !isSameCut(first.clip, seen.clip))
      return [{ cause: "clip_conflict", message: `${name} has another url or other times at ${firstPlace}.` }];
    return [];
  }
}

function stageFaults({ row, split, stage }: AnnotationRow): Fault[] {
  const written = readText(row, ["stage"]);
  if (stage === undefined) {
    const shown = written ? `"${excerpt(written)}"` : "empty";
    return [{ cause: "bad_stage", message: `Its stage is ${shown}. Write SFT, SFT+RL or test.` }];
  }
  if (split !== (stage === "test" ? "train" : "test")) return [];
  return [{ cause: "bad_stage", message: `Its stage is ${stage}, but it is in the ${split} split.` }];
}

function missingTextFaults(task: Task | undefined, split: string): Fault[] {
  const faults: Fault[] = [];
  if (task && !task.caption) faults.push({ cause: "no_caption", message: "Its caption is empty." });
  if (task && !task.thinking && split === "train")
    faults.push({ cause: "no_thinking", message: "It is a train row, but its thinking is empty." });
  return faults;
}
