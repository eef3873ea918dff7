import { readRows } from "../../../datasets/read-rows.js";
import {
  describeFields,
  describePlace,
  firstField,
  type InputRow,
  type Place,
  type Row,
} from "../../../datasets/rows.js";
import type { Source } from "../../../datasets/source.js";
import type { PlannedRow } from "../../../jobs/job.js";
import { RecapkitError } from "../../../support/errors.js";
import { hashOf } from "../../../support/hash.js";
import { unwrapCaption } from "../extract/extract-graph.js";
import { ID_FIELDS } from "../schema.js";
import { CAPTION_FIELDS, type GraphsSettings } from "./options.js";

const ID_ADVICE = "Name a field that tells them apart with --id-field.";

/** Yields each clip's caption as a `unit` of work. Repeats are skipped, since a dataset may give it with every question. */
export async function* planCaptions(
  sources: readonly Source[],
  settings: GraphsSettings,
  signal: AbortSignal,
): AsyncGenerator<PlannedRow<string>> {
  const captionFields = settings.captionField ? [settings.captionField] : CAPTION_FIELDS;
  const idFields = settings.idField ? [settings.idField] : ID_FIELDS;
  const seen = new Map<string, { hash: string; place: Place }>();
  const rows = readRows(sources, { encoding: settings.encoding, expected: [...captionFields, ...idFields], signal });
  let read = 0;
  for await (const found of expandCaptionMaps(rows, settings)) {
    if (++read > (settings.limit ?? read)) return;
    const { place, progress } = found;
    const fallbackId = sources.length > 1 ? `${place.file}:${place.row}` : String(place.row);
    if ("fault" in found) {
      yield { id: fallbackId, place, progress, fault: found.fault };
      continue;
    }
    const givenId = firstField(found.row, idFields)?.value;
    const head = { id: String(givenId ?? fallbackId).trim(), place, progress };
    const text = firstField(found.row, captionFields)?.value;
    const fail = (cause: string, message: string): PlannedRow<string> => ({ ...head, fault: { cause, message } });
    const adviseFlag = (flag: string): string => `The fields are ${describeFields(found.row)}; name one with ${flag}.`;
    if (typeof text !== "string") {
      yield fail("no_caption", `No text is in ${captionFields.join(", ")}. ${adviseFlag("--caption-field")}`);
    } else if (typeof givenId === "object" || (settings.idField && givenId === undefined)) {
      yield fail("no_id", `No id is in ${idFields.join(", ")}. ${adviseFlag("--id-field")}`);
    } else {
      const caption = unwrapCaption(text.replaceAll("\r\n", "\n"));
      const [hash, earlier] = [hashOf(caption), seen.get(head.id)];
      if (!earlier) {
        seen.set(head.id, { hash, place });
        yield { ...head, unit: caption };
      } else if (earlier.hash === hash) yield { ...head, skip: "same_clip" };
      else yield fail("duplicate_id", `${describePlace(earlier.place)} has this id with another caption. ${ID_ADVICE}`);
    }
  }
  if (read === 0) throw new RecapkitError("no_rows", `${sources.map(({ name }) => name).join(", ")} holds no rows.`);
}

/** Expands a file of the form `{"video_1": "caption", "video_2": "caption"}` into one row per entry. */
async function* expandCaptionMaps(
  rows: AsyncIterable<InputRow>,
  { captionField, idField }: GraphsSettings,
): AsyncGenerator<InputRow> {
  const isMap = (row: Row): boolean =>
    !captionField &&
    !idField &&
    !firstField(row, [...CAPTION_FIELDS, ...ID_FIELDS]) &&
    Object.keys(row).length > 0 &&
    Object.entries(row).every(
      ([key, value]) =>
        /\d/.test(key) && (value === null || typeof value === "string" || firstField(value, CAPTION_FIELDS)),
    );
  for await (const found of rows) {
    if (!("row" in found) || found.place.row > 1 || !isMap(found.row)) yield found;
    else {
      for (const [index, [id, value]] of Object.entries(found.row).entries()) {
        const row = { id, caption: firstField(value, CAPTION_FIELDS)?.value ?? value };
        yield { place: { file: found.place.file, row: index + 1 }, progress: found.progress, row };
      }
    }
  }
}
