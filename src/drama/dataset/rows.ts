import type { Columns } from "../../datasets/columns.js";
import type { Row } from "../../datasets/rows.js";
import { clipFileName } from "../annotations/clip.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { formatClock } from "../annotations/times.js";
import { LANGUAGES } from "../language.js";
import { arrangeOptions } from "./annotate/filter-questions.js";
import { type DatasetClip, FULL_COLUMNS } from "./layout.js";
import type { ClipAnnotation } from "./map-clip.js";
import type { ClipUnit } from "./plan-clips.js";
import type { RowBalancer } from "./row-balancer.js";

/** Converts a finished clip to dataset rows. With no annotation, it has only its `line` of clips.jsonl. */
export function toDatasetClip(unit: ClipUnit, annotation: ClipAnnotation | null, balancer: RowBalancer): DatasetClip {
  const { id } = unit.clip;
  const dropped = (annotation?.questions ?? []).flatMap(({ drop, number, question, right, wrong }) =>
    drop ? [{ qid: `${id}_q${number}`, reason: drop, question, right, wrong }] : [],
  );
  const rows = annotation ? toTaskRows(unit, annotation, balancer) : [];
  return { id, line: toClipLine(unit), rows, dropped, graph: annotation?.graph };
}

function toClipLine({ clip, split, shots, cues }: ClipUnit): Row {
  return {
    video_id: clip.id,
    split,
    url: clip.url,
    start_time: formatClock(clip.start),
    end_time: formatClock(clip.end),
    file_name: `${CLIPS_FOLDER}/${clipFileName(clip.id)}`,
    shots,
    has_subtitles: cues.length > 0,
  };
}

/** As in M-Drama, a test clip has questions only, and its summary is in its caption. */
function toTaskRows(unit: ClipUnit, annotation: ClipAnnotation, balancer: RowBalancer): Row[] {
  const { cast, caption, highlights, summary, questions } = annotation;
  const { clip, split, language, shots } = unit;
  const isTest = split === "test";
  const summaryRow = {
    qid: `${clip.id}_summary`,
    question: LANGUAGES[language].summaryRequest,
    candidates: null,
    answer: summary,
    thinking: highlights,
    task_type: "caption",
    q_type: "summary",
  };
  const questionRows = questions
    .filter(({ drop }) => !drop)
    .map((drafted) => {
      const asked = { qid: `${clip.id}_q${drafted.number}`, question: drafted.question };
      const choices =
        drafted.wrong.length > 0 ? arrangeOptions(drafted, balancer.chooseAnswerPosition(asked, split)) : undefined;
      return {
        ...asked,
        candidates: choices?.options ?? null,
        answer: choices?.letter ?? drafted.right,
        thinking: isTest ? null : drafted.reasoning,
        task_type: drafted.category,
        q_type: choices ? "MC" : "OE",
      };
    });
  const blocks = Object.entries({ caption, highlights, summary }).map(
    ([name, text]) => `<${name}>\n${text}\n</${name}>`,
  );
  const shot_starts = shots.map(({ start }) => start);
  const shared = { ...toClipLine(unit), caption: isTest ? blocks.join("\n") : caption, language, cast, shot_starts };
  return [...(isTest ? [] : [summaryRow]), ...questionRows].map((fields) =>
    pickColumns({ ...shared, ...fields, stage: isTest ? "test" : balancer.chooseStage(fields) }, FULL_COLUMNS),
  );
}

export function pickColumns(row: Row, columns: Columns): Row {
  return Object.fromEntries(Object.keys(columns).map((name) => [name, row[name]]));
}
