import type { Columns } from "../../datasets/columns.js";
import type { Row } from "../../datasets/rows.js";
import { clipFileName } from "../annotations/clip.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { clock } from "../annotations/times.js";
import { LANGUAGES } from "../language.js";
import type { Dealer } from "./dealer.js";
import { type DatasetClip, FULL_COLUMNS } from "./layout.js";
import type { Story } from "./map-clip.js";
import type { ClipUnit } from "./plan-clips.js";
import { arranged } from "./story/screen.js";

/** With no story, it has only its line. */
export function datasetClip(unit: ClipUnit, story: Story | null, dealer: Dealer): DatasetClip {
  const { id } = unit.clip;
  const dropped = (story?.questions ?? []).flatMap(({ drop, number, question, right, wrong }) =>
    drop ? [{ qid: `${id}_q${number}`, reason: drop, question, right, wrong }] : [],
  );
  return { id, line: clipRow(unit), rows: story ? rowsOf(unit, story, dealer) : [], dropped, graph: story?.graph };
}

function clipRow({ clip, split, shots, cues }: ClipUnit): Row {
  return {
    video_id: clip.id,
    split,
    url: clip.url,
    start_time: clock(clip.start),
    end_time: clock(clip.end),
    file_name: `${CLIPS_FOLDER}/${clipFileName(clip.id)}`,
    shots,
    has_subtitles: cues.length > 0,
  };
}

/** As in M-Drama, a test clip has questions only, and its summary is in its caption. */
function rowsOf(unit: ClipUnit, { cast, caption, highlights, summary, questions }: Story, dealer: Dealer): Row[] {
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
      const choices = drafted.wrong.length > 0 ? arranged(drafted, dealer.placeOf(asked, split)) : undefined;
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
  const shared = {
    ...clipRow(unit),
    caption: isTest ? blocks.join("\n") : caption,
    language,
    cast,
    shot_starts: shots.map(({ start }) => start),
  };
  return [...(isTest ? [] : [summaryRow]), ...questionRows].map((own) =>
    withColumns({ ...shared, ...own, stage: isTest ? "test" : dealer.stageOf(own) }, FULL_COLUMNS),
  );
}

export function withColumns(row: Row, columns: Columns): Row {
  return Object.fromEntries(Object.keys(columns).map((name) => [name, row[name]]));
}
