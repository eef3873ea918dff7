import { isEdited, UNREVIEWED } from "../../datasets/review/decisions.js";
import type { Place, Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { faultOf, RecapkitError } from "../../support/errors.js";
import { CLIP_FIELDS, clipOf, spanOf, textIn, videoIdOf } from "../annotations/clip.js";
import { ifUsable } from "../annotations/if-usable.js";
import { readAnnotations } from "../annotations/read-annotations.js";
import { withEditedQuestion } from "../annotations/review.js";
import { taskOf } from "../annotations/task.js";
import { captionOf } from "../graph/extract/extract-graph.js";
import { isChinese, LANGUAGES } from "../language.js";
import { taggedBlocks } from "../task/tags.js";
import { namedTaskType, type TaskType } from "../task/task-type.js";
import { DEFAULT_SPLIT, type DramaEvalSettings } from "./options.js";
import { type Benchmark, type Clip, type Question, questionKey } from "./question.js";
import { reviewForEval } from "./reviewed-rows.js";

type CaptionedClip = Clip & { caption?: { text: string; synopsis?: string; place: Place } };

/** As in SAGA's `test_summary.csv`. */
function isCaptionAlone(row: Row): boolean {
  return (
    !("question" in row) && !textIn(row, ["question", "answer"]) && Boolean(captionOf(textIn(row, ["caption"]) ?? ""))
  );
}

/** The rows of one split, by clip. A clip that has a caption is also asked for a summary, as in the paper. */
class Collector {
  private readonly clips = new Map<string, CaptionedClip>();
  private readonly keys = new Set<string>();
  private readonly rest: Omit<Benchmark, "clips"> = { unusable: [], repeats: [], rejected: [] };

  private taken = 0;

  constructor(
    private readonly types: readonly TaskType[],
    private readonly limit = Number.POSITIVE_INFINITY,
  ) {}

  add(id: string, place: Place, stored: Row, review = UNREVIEWED): void {
    if (this.taken >= this.limit) return;
    try {
      if (review.verdict === "rejected") return void this.reject(id, place, stored);
      const row = withEditedQuestion(stored, review.edits);
      const videoId = videoIdOf(row);
      if (isCaptionAlone(row)) {
        if (this.types.join() === "SUMMARY" && !this.clips.has(videoId)) this.taken++;
        return void this.clipOf(videoId, place, row);
      }
      const { type, question, options, answer, caption: written } = taskOf(row);
      const key = questionKey(videoId, type, textIn(row, ["qid"]), question, options);
      if (this.keys.has(key)) return void this.rest.repeats.push({ id, place });
      this.keys.add(key);
      const isCounted = this.types.join() === "SUMMARY" ? !this.clips.has(videoId) : this.types.includes(type);
      if (isCounted) this.taken++;
      const clip = this.clipOf(videoId, place, row);
      const own = written && captionOf(written);
      // A clip's rows repeat its caption, and one copy serves them all.
      const caption = !own || own === clip.caption?.text ? clip.caption?.text : own;
      const language = isChinese(caption ?? question) ? "zh" : "en";
      const category = type === "SUMMARY" ? null : (textIn(row, ["task_type"]) ?? null);
      clip.questions.push({
        place,
        question: { id, key, type, question, options, answer, caption, category, language },
        unedited: isEdited(review) ? (ifUsable(taskOf, stored) ?? {}) : undefined,
      });
    } catch (error) {
      this.rest.unusable.push({ id, place, fault: faultOf(error) });
    }
  }

  /** A rejected row may be faulty. Its clip keeps the caption, which is not what was judged. */
  private reject(id: string, place: Place, row: Row): void {
    const videoId = textIn(row, CLIP_FIELDS.id) ?? "";
    const { type, question, options, answer } = ifUsable(taskOf, row) ?? {
      type: isCaptionAlone(row) ? "SUMMARY" : (namedTaskType(textIn(row, ["q_type"])) ?? "OE"),
      question: textIn(row, ["question"]) ?? "",
      options: [],
      answer: "",
    };
    if (type !== "SUMMARY" && ifUsable(videoIdOf, row)) {
      if (this.types.join() === "SUMMARY" && !this.clips.has(videoId)) this.taken++;
      this.clipOf(videoId, place, row);
    }
    const key = questionKey(videoId, type, textIn(row, ["qid"]), question, options);
    const unasked = { caption: undefined, category: null, language: "en" } as const;
    this.rest.rejected.push({ videoId, place, question: { id, key, type, question, options, answer, ...unasked } });
  }

  /** A clip has the first caption that any of its rows gives. */
  private clipOf(videoId: string, place: Place, row: Row): CaptionedClip {
    const clip = this.clips.get(videoId) ?? {
      videoId,
      seconds: secondsOf(row),
      cut: ifUsable(clipOf, row),
      questions: [],
    };
    this.clips.set(videoId, clip);
    const written = textIn(row, ["caption"]) ?? "";
    const text = captionOf(written);
    if (text) clip.caption ??= { text, synopsis: taggedBlocks(written, "summary")[0]?.text, place };
    return clip;
  }

  result(summaryRequest: string | undefined): Benchmark {
    const unsummarised = new Set(
      this.rest.rejected.flatMap(({ videoId, question }) => (question.type === "SUMMARY" ? videoId : [])),
    );
    const clips = [...this.clips.values()].map(({ caption, ...clip }) => {
      const own = clip.questions.find(({ question }) => question.type === "SUMMARY")?.question;
      if (own) own.question = summaryRequest ?? own.question;
      if (own || !caption || unsummarised.has(clip.videoId)) return clip;
      const language = isChinese(caption.text) ? "zh" : "en";
      const question: Question = {
        id: `${clip.videoId}:summary`,
        key: questionKey(clip.videoId, "SUMMARY", undefined, ""),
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
    return { clips, ...this.rest };
  }
}

/** With no `split`, the test rows, or every row where there are none. The limit counts those of `types`. */
export async function readBenchmark(
  sources: readonly Source[],
  settings: DramaEvalSettings,
  types: readonly TaskType[],
): Promise<Benchmark> {
  const wanted = settings.split?.toLowerCase() ?? DEFAULT_SPLIT;
  const chosen = new Collector(types, settings.limit);
  let others = settings.split ? undefined : new Collector(types, settings.limit);
  const review = await reviewForEval(sources, settings);
  const splits = new Set<string>();
  const broken: Benchmark["unusable"] = [];
  for await (const found of readAnnotations(sources, settings)) {
    const { id, place } = found;
    if ("fault" in found) {
      broken.push({ id, place, fault: found.fault });
      continue;
    }
    splits.add(found.split);
    if (found.split === wanted) others = undefined;
    (found.split === wanted ? chosen : others)?.add(id, place, found.row, review.of(found.row));
  }
  if (settings.split && !splits.has(wanted))
    throw new RecapkitError(
      "no_rows",
      `The input has no split "${wanted}". Choose one with --split: ${[...splits].join(", ")}.`,
    );
  review.requireSettled(others ? undefined : wanted);
  if (others && splits.size > 0) settings.onNotice?.("The input has no test split, so all its rows are evaluated.");
  const benchmark = (others ?? chosen).result(settings.summaryRequest);
  return { ...benchmark, unusable: [...broken, ...benchmark.unusable] };
}

/** Times serve only estimates here, so a row may do without. */
function secondsOf(row: Row): number | undefined {
  const span = ifUsable(spanOf, row);
  return span && span.end - span.start;
}
