import { isEdited, UNREVIEWED } from "../../datasets/review/decisions.js";
import { matchReviewLogs } from "../../datasets/review/find-reviewed-rows.js";
import { toLapsedRow } from "../../datasets/review/lapsed-rows.js";
import { requireSettled } from "../../datasets/review/review-filter.js";
import type { Place, Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { RecapkitError, rowFaultOrThrow } from "../../support/errors.js";
import { CLIP_FIELDS, parseClip, parseClipSpan, parseVideoId, readText } from "../annotations/clip.js";
import { readAnnotations } from "../annotations/read-annotations.js";
import { QUESTION_REVIEW, questionKey, withEditedQuestion } from "../annotations/review.js";
import { parseTask } from "../annotations/task.js";
import { tryParse } from "../annotations/try-parse.js";
import { unwrapCaption } from "../graph/extract/extract-graph.js";
import { isChinese, LANGUAGES } from "../language.js";
import { findTaggedBlocks } from "../task/tags.js";
import { parseTaskType, type TaskType } from "../task/task-type.js";
import { DEFAULT_SPLIT, type DramaEvalSettings } from "./options.js";
import { type Benchmark, type Clip, itemKey, type Question } from "./question.js";

type CaptionedClip = Clip & { caption?: { text: string; synopsis?: string; place: Place } };

/** Whether a row has a caption and no question, as in SAGA's `test_summary.csv`. */
function isCaptionAlone(row: Row): boolean {
  return (
    !("question" in row) &&
    !readText(row, ["question", "answer"]) &&
    Boolean(unwrapCaption(readText(row, ["caption"]) ?? ""))
  );
}

/** Groups one split's rows by clip. As in the SAGA paper, a clip with a caption also gets a request for a summary. */
class BenchmarkBuilder {
  private readonly clips = new Map<string, CaptionedClip>();
  private readonly keys = new Set<string>();
  private readonly leftOut: Omit<Benchmark, "clips"> = { unusable: [], repeats: [], rejected: [] };
  /** What counts towards `limit`: questions or, if only summaries are wanted, clips. */
  private counted = 0;

  constructor(
    private readonly types: readonly TaskType[],
    private readonly limit = Number.POSITIVE_INFINITY,
  ) {}

  add(id: string, place: Place, stored: Row, review = UNREVIEWED): void {
    if (this.counted >= this.limit) return;
    try {
      if (review.verdict === "rejected") return void this.reject(id, place, stored);
      const row = withEditedQuestion(stored, review.edits);
      const videoId = parseVideoId(row);
      if (isCaptionAlone(row)) return void this.addToClip(videoId, place, row);
      const { type, question, options, answer, caption: rawCaption } = parseTask(row);
      const key = itemKey(videoId, type, readText(row, ["qid"]), question, options);
      if (this.keys.has(key)) return void this.leftOut.repeats.push({ id, place });
      this.keys.add(key);
      if (this.types.join() !== "SUMMARY" && this.types.includes(type)) this.counted++;
      const clip = this.addToClip(videoId, place, row);
      const rowCaption = rawCaption && unwrapCaption(rawCaption);
      // A clip's rows repeat its caption, so they share one copy to save memory.
      const caption = !rowCaption || rowCaption === clip.caption?.text ? clip.caption?.text : rowCaption;
      const language = isChinese(caption ?? question) ? "zh" : "en";
      const category = type === "SUMMARY" ? null : (readText(row, ["task_type"]) ?? null);
      clip.questions.push({
        place,
        question: { id, key, type, question, options, answer, caption, category, language },
        unedited: isEdited(review) ? (tryParse(parseTask, stored) ?? {}) : undefined,
      });
    } catch (error) {
      this.leftOut.unusable.push({ id, place, fault: rowFaultOrThrow(error) });
    }
  }

  /** Records a row that was rejected in review, and may be invalid. Its clip still keeps the caption. */
  private reject(id: string, place: Place, row: Row): void {
    const videoId = readText(row, CLIP_FIELDS.id) ?? "";
    const { type, question, options, answer } = tryParse(parseTask, row) ?? {
      type: isCaptionAlone(row) ? "SUMMARY" : (parseTaskType(readText(row, ["q_type"])) ?? "OE"),
      question: readText(row, ["question"]) ?? "",
      options: [],
      answer: "",
    };
    if (type !== "SUMMARY" && tryParse(parseVideoId, row)) this.addToClip(videoId, place, row);
    const key = itemKey(videoId, type, readText(row, ["qid"]), question, options);
    const placeholders = { caption: undefined, category: null, language: "en" } as const;
    const rejected = { id, key, type, question, options, answer, ...placeholders };
    this.leftOut.rejected.push({ videoId, place, question: rejected });
  }

  /** Finds or creates a row's clip. A clip keeps the first caption that any of its rows gives. */
  private addToClip(videoId: string, place: Place, row: Row): CaptionedClip {
    let clip = this.clips.get(videoId);
    if (!clip) {
      if (this.types.join() === "SUMMARY") this.counted++;
      const span = tryParse(parseClipSpan, row);
      clip = { videoId, seconds: span && span.end - span.start, cut: tryParse(parseClip, row), questions: [] };
      this.clips.set(videoId, clip);
    }
    const rawCaption = readText(row, ["caption"]) ?? "";
    const text = unwrapCaption(rawCaption);
    if (text) clip.caption ??= { text, synopsis: findTaggedBlocks(rawCaption, "summary")[0], place };
    return clip;
  }

  build(summaryRequest: string | undefined): Benchmark {
    const rejectedSummaries = new Set(
      this.leftOut.rejected.flatMap(({ videoId, question }) => (question.type === "SUMMARY" ? videoId : [])),
    );
    const clips = [...this.clips.values()].map(({ caption, ...clip }) => {
      const summary = clip.questions.find(({ question }) => question.type === "SUMMARY")?.question;
      if (summary) summary.question = summaryRequest ?? summary.question;
      if (summary || !caption || rejectedSummaries.has(clip.videoId)) return clip;
      const language = isChinese(caption.text) ? "zh" : "en";
      const question: Question = {
        id: `${clip.videoId}:summary`,
        key: itemKey(clip.videoId, "SUMMARY", undefined, ""),
        type: "SUMMARY",
        question: summaryRequest ?? LANGUAGES[language].summaryRequest,
        options: [],
        category: null,
        language,
        answer: caption.synopsis || caption.text,
        caption: caption.text,
      };
      return { ...clip, questions: [...clip.questions, { place: caption.place, question }] };
    });
    return { clips, ...this.leftOut };
  }
}

/**
 * Reads the questions of `--split`. By default those are the test rows, or all rows if there are none. `--limit` counts
 * only questions of these `types`.
 */
export async function readBenchmark(
  sources: readonly Source[],
  settings: DramaEvalSettings,
  types: readonly TaskType[],
): Promise<Benchmark> {
  const wanted = settings.split?.toLowerCase() ?? DEFAULT_SPLIT;
  const chosen = new BenchmarkBuilder(types, settings.limit);
  let fallback = settings.split ? undefined : new BenchmarkBuilder(types, settings.limit);
  const { byKey, lapses } = await matchReviewLogs(sources, QUESTION_REVIEW, settings);
  const splits = new Set<string>();
  const broken: Benchmark["unusable"] = [];
  for await (const found of readAnnotations(sources, settings)) {
    const { id, place } = found;
    if ("fault" in found) {
      broken.push({ id, place, fault: found.fault });
      continue;
    }
    splits.add(found.split);
    if (found.split === wanted) fallback = undefined;
    const builder = found.split === wanted ? chosen : fallback;
    builder?.add(id, place, found.row, byKey.size > 0 ? byKey.get(questionKey(found.row)) : undefined);
  }
  if (settings.split && !splits.has(wanted))
    throw new RecapkitError(
      "no_rows",
      `The input has no split "${wanted}". Choose one with --split: ${[...splits].join(", ")}.`,
    );
  // A person's review lapses when its row changes or disappears. A lapsed edit or rejection of an evaluated row would
  // change the scores, so `requireSettled` throws until the user decides on it.
  const blocking = lapses
    .filter(({ review }) => isEdited(review) || review.verdict === "rejected")
    .filter(({ row }) => !row || fallback || row.split === wanted);
  requireSettled(blocking.map(toLapsedRow), settings.input);
  if (fallback && splits.size > 0) settings.onNotice?.("The input has no test split, so all its rows are evaluated.");
  const benchmark = (fallback ?? chosen).build(settings.summaryRequest);
  return { ...benchmark, unusable: [...broken, ...benchmark.unusable] };
}
