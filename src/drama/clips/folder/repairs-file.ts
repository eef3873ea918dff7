import { join, resolve } from "node:path";
import { z } from "zod";
import { type Clip, isSameCut, normaliseLink } from "../../annotations/clip.js";
import { parseSeconds } from "../../annotations/times.js";
import { videoIdSchema } from "./fingerprints-file.js";
import { fromShareableSource, toShareableSource } from "./local-sources.js";
import { ifPresent, readVersionedRows, writeVersionedRows } from "./versioned-rows.js";

export const REPAIRS_FILE = "repairs.jsonl";

/** A line of `repairs.jsonl`. A repair says where a clip whose link is dead can be found in another video. */
export interface Repair {
  video_id: string;
  /** `drama fetch` applies the repairs that are `sure`, and those that a person has `accepted`. */
  status: "sure" | "doubtful" | "accepted" | "rejected";
  /** The status to restore if a decision in the viewer is undone. */
  status_before?: Repair["status"];
  /** A link, or a file's path relative to the folder. */
  source: string;
  /** Where the clip starts in `source`, in seconds. The clip keeps its length. */
  start: number;
  /** The link and times that the repair replaces. The repair stops applying if the annotations change them. */
  original?: Omit<Clip, "id">;
  /** How it was found: by its picture, by where other clips of its video were found, or by a model reading its caption. */
  method?: "fingerprint" | "siblings" | "caption";
  /** From 0 to 1. It ranks matches, but is not a probability. */
  confidence?: number;
  /** Why it is doubtful. */
  doubt?: string;
  evidence?: Record<string, unknown>;
}

const repairSchema = z.looseObject({
  video_id: videoIdSchema,
  status: z.preprocess(
    (status) => String(status).trim().toLowerCase(),
    z.enum(["sure", "doubtful", "accepted", "rejected"]),
  ),
  source: z.string().trim().min(1),
  start: z.preprocess((start) => (typeof start === "string" ? parseSeconds(start.trim()) : start), z.number().min(0)),
  original: z.object({ url: z.string(), start: z.number(), end: z.number() }).optional(),
  confidence: z.number().optional(),
});

export async function readRepairs(folder: string): Promise<Repair[]> {
  const rows = await readVersionedRows<Repair>(ifPresent(join(folder, REPAIRS_FILE)), repairSchema);
  return rows.map((row) => downgradeCaptionMatch({ ...row, source: fromShareableSource(folder, row.source) }));
}

export const CAPTION_DOUBT = "Only a model says that it fits the caption, and its times may be off by a shot.";

/** Marks a caption match as doubtful. Version 0.1.0 stored such matches as sure, also in `status_before`. */
export function downgradeCaptionMatch(repair: Repair): Repair {
  if (repair.method !== "caption" || repair.doubt) return repair;
  const downgrade = (status: Repair["status"]): Repair["status"] => (status === "sure" ? "doubtful" : status);
  const before = repair.status_before && { status_before: downgrade(repair.status_before) };
  return { ...repair, ...before, status: downgrade(repair.status), doubt: CAPTION_DOUBT };
}

export function writeRepairs(folder: string, repairs: readonly Repair[]): void {
  const rows = repairs.map((row) => ({ ...row, source: toShareableSource(folder, row.source) }));
  writeVersionedRows(join(folder, REPAIRS_FILE), rows);
}

/** The repair's source as a normalised link or an absolute path. */
export function resolveSource({ source }: Pick<Repair, "source">, folder: string): string {
  return normaliseLink(source) ?? resolve(folder, source);
}

/** Identifies a repair in the note of a clip that was cut from it. */
export function repairKey({ source, start }: Repair): string {
  return `${source} ${start}`;
}

/** Drops the repairs that were found for other links or times than these clips now have. */
export function repairsFor(clips: readonly Clip[], repairs: readonly Repair[]): Repair[] {
  const byId = new Map(clips.map((clip) => [clip.id, clip]));
  return repairs.filter(({ video_id, original }) => {
    const clip = byId.get(video_id);
    return !clip || !original || isSameCut(clip, original);
  });
}

const RANKS = { accepted: 3, sure: 2, doubtful: 1, rejected: 0 };

export function byRank(a: Repair, b: Repair): number {
  return RANKS[b.status] - RANKS[a.status] || (b.confidence ?? 0) - (a.confidence ?? 0);
}

export function isApplied({ status }: Repair): boolean {
  return RANKS[status] >= RANKS.sure;
}

/** The `doubt` of a repair whose source `drama fetch` could not download. */
export const NOT_FETCHED = "It could not be fetched.";

/** Whether a clip cut from this repair may be the wrong footage. A source that merely went offline is trusted. */
export function isDistrusted(repair: Repair): boolean {
  return repair.status === "rejected" || (!isApplied(repair) && repair.doubt !== NOT_FETCHED);
}

/** The best repair of each clip, by clip id. */
export function bestRepairs(repairs: readonly Repair[]): Map<string, Repair> {
  const worstFirst = repairs.toSorted(byRank).reverse();
  return new Map(worstFirst.map((repair) => [repair.video_id, repair]));
}

/** By clip id, the repair that `drama fetch` cuts the clip from. */
export function findAppliedRepairs(clips: readonly Clip[], repairs: readonly Repair[]): Map<string, Repair> {
  return bestRepairs(repairsFor(clips, repairs).filter(isApplied));
}
