import { describePlace } from "../../../datasets/rows.js";
import type { RowRef } from "../../../jobs/job.js";
import { type Fault, RecapkitError, RowError, rowFaultOrThrow } from "../../../support/errors.js";
import { excerpt, plural } from "../../../support/text.js";
import { CLIP_FIELDS, type Clip, isLink, isSameCut, parseClip, readText } from "../../annotations/clip.js";
import type { Annotation, AnnotationRow } from "../../annotations/read-annotations.js";
import { requireClipLength } from "../../annotations/times.js";
import { unwrapCaption } from "../../graph/extract/extract-graph.js";
import type { Span } from "../../video/cut.js";
import type { Fingerprint } from "../../video/fingerprint/fingerprint.js";
import { readNote } from "../folder/clip-notes.js";
import type { Fingerprints } from "../folder/fingerprints-file.js";
import { findAppliedRepairs, type Repair, repairKey, resolveSource } from "../folder/repairs-file.js";
import type { FetchSettings } from "./options.js";

/** A clip to fetch. */
export interface WantedClip {
  clip: Clip;
  caption: string | undefined;
  /** The span to cut. It differs from the clip's own times if the clip is cut from a re-upload. */
  cut: Span;
  /** The `repairKey` of the clip's repair, if any. A repair says where a clip with a dead link is in a re-upload. */
  repair: string | null;
  /** The fingerprint that the new cut must match. There is none to match if a person has accepted the repair. */
  known: Fingerprint | undefined;
}

/** The unit of work: one upload (a source video's link or path), and every clip that is cut from it. */
export interface UploadUnit {
  source: string;
  clips: WantedClip[];
}

type PlannedUpload = { unit: UploadUnit; rows: RowRef[] };

/** A clip of the input. It is listed once, however many rows it has. */
export type ListedClip = RowRef & { split: string } & ({ clip: Clip; caption: string | undefined } | { fault: Fault });

type Filters = Pick<FetchSettings, "split" | "stage" | "id">;

/** Lists the clips that pass the filters, and the reason that each other clip is skipped. */
export async function listClips(
  rows: AsyncIterable<Annotation>,
  filters: Filters,
): Promise<{ chosen: ListedClip[]; skipped: (RowRef & { skip: string })[] }> {
  const chosen = new Map<unknown, ListedClip>();
  const skipped = new Map<unknown, RowRef & { skip: string }>();
  const unmatched = new Set(filters.id);
  for await (const annotation of rows) {
    const { place } = annotation;
    if ("fault" in annotation) {
      chosen.set(place, { id: annotation.id, place, split: "unknown", fault: annotation.fault });
      continue;
    }
    const videoId = readText(annotation.row, CLIP_FIELDS.id);
    const head = { id: videoId ?? annotation.id, place, split: annotation.split };
    // Names that differ only in case are one file on Windows and macOS.
    const key = videoId?.toLowerCase() ?? place;
    unmatched.delete(head.id);
    const skip = findSkipReason(filters, { ...head, stage: annotation.stage });
    if (skip) skipped.set(key, { id: head.id, place, skip });
    else chosen.set(key, mergeRows(chosen.get(key), toListedClip(head, annotation.row)));
  }
  if (unmatched.size > 0)
    throw new RecapkitError("bad_option", `--id: no row has the video_id ${excerpt([...unmatched].join(", "), 200)}.`);
  if (chosen.size === 0)
    throw new RecapkitError(
      "no_rows",
      `The filters leave none of the ${plural(skipped.size, "clip")}. Check --split, --stage and --id.`,
    );
  for (const key of chosen.keys()) skipped.delete(key);
  return { chosen: [...chosen.values()], skipped: [...skipped.values()] };
}

function findSkipReason(filters: Filters, row: Pick<AnnotationRow, "id" | "split" | "stage">): string | undefined {
  if (filters.split !== undefined && row.split !== filters.split.toLowerCase()) return "other_split";
  if (filters.stage.length > 0 && !filters.stage.some((stage) => stage === row.stage)) return "other_stage";
  return filters.id.length > 0 && !filters.id.includes(row.id) ? "other_id" : undefined;
}

function toListedClip(head: RowRef & { split: string }, row: Record<string, unknown>): ListedClip {
  try {
    const clip = parseClip(row);
    if (!isLink(clip.url))
      throw new RowError("bad_url", `Its url, "${excerpt(clip.url)}", is a file's name. Give an http or https link.`);
    requireClipLength(clip);
    const caption = readText(row, ["caption"]);
    return { ...head, clip, caption: caption && unwrapCaption(caption) };
  } catch (error) {
    return { ...head, fault: rowFaultOrThrow(error) };
  }
}

/** Merges two rows of one clip. A valid row wins over a faulty one, and two valid rows must agree. */
function mergeRows(earlier: ListedClip | undefined, later: ListedClip): ListedClip {
  if (!earlier) return later;
  if ("fault" in later) return earlier;
  if ("fault" in earlier) return earlier.fault.cause === "clip_conflict" ? earlier : later;
  if (earlier.id === later.id && isSameCut(earlier.clip, later.clip)) return earlier;
  const message = `${describePlace(earlier.place)} gives this file's name to another url or other times. Make them agree.`;
  return { id: later.id, place: later.place, split: later.split, fault: { cause: "clip_conflict", message } };
}

/** Groups clips by the upload to cut them from, which for a repaired clip is the re-upload. */
export function groupByUpload(
  chosen: readonly ListedClip[],
  repairs: readonly Repair[],
  fingerprints: Fingerprints,
  folder: string,
): PlannedUpload[] {
  const uploads = new Map<string, PlannedUpload>();
  const valid = chosen.filter((listed) => "clip" in listed);
  const clips = valid.map(({ clip }) => clip);
  const applied = findAppliedRepairs(clips, repairs);
  for (const { id, place, clip, caption } of valid) {
    const repair = applied.get(id);
    const source = repair ? resolveSource(repair, folder) : clip.url;
    const start = repair?.start ?? clip.start;
    const upload = uploads.get(source) ?? { unit: { source, clips: [] }, rows: [] };
    uploads.set(source, upload);
    const cut = { start, end: repair ? start + clip.end - clip.start : clip.end };
    const known = repair?.status === "accepted" ? undefined : fingerprints.get(clip)?.fingerprint;
    upload.unit.clips.push({ clip, caption, cut, repair: repair ? repairKey(repair) : null, known });
    upload.rows.push({ id, place });
  }
  // Uploads that were rate-limited last time go last, so that they do not hold up the others on every run.
  const wasLimited = ({ id }: RowRef): boolean => readNote(folder, id)?.failure?.cause === "rate_limited";
  const limited = [...uploads.values()].filter(({ rows }) => rows.some(wasLimited));
  return [...[...uploads.values()].filter((upload) => !limited.includes(upload)), ...limited];
}
