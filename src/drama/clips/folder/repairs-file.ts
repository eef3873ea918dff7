import { join, resolve } from "node:path";
import { z } from "zod";
import { type Clip, isSameCut, linkOf } from "../../annotations/clip.js";
import { secondsOf } from "../../annotations/times.js";
import { videoId } from "./fingerprints-file.js";
import { restoreSource, storeSource } from "./local-sources.js";
import { ifPresent, readVersionedRows, writeVersionedRows } from "./versioned-rows.js";

export const REPAIRS_FILE = "repairs.jsonl";

/** A line of `repairs.jsonl`: where a clip is in another video. */
export interface Repair {
  video_id: string;
  /** `fetch` uses those that are `sure`, and those that a person has `accepted`. */
  status: "sure" | "doubtful" | "accepted" | "rejected";
  /** What it goes back to when a decision in the viewer is undone. */
  status_before?: Repair["status"];
  /** A link, or a file's path from the folder. */
  source: string;
  /** In seconds. The clip keeps its length. */
  start: number;
  /** The cut that it stands in for. It does not apply once the annotations give another. */
  original?: Omit<Clip, "id">;
  method?: "fingerprint" | "siblings" | "caption";
  /** From 0 to 1. It ranks matches, and is no probability. */
  confidence?: number;
  /** Why it is doubtful. */
  doubt?: string;
  evidence?: Record<string, unknown>;
}

const repair = z.looseObject({
  video_id: videoId,
  status: z.preprocess(
    (status) => String(status).trim().toLowerCase(),
    z.enum(["sure", "doubtful", "accepted", "rejected"]),
  ),
  source: z.string().trim().min(1),
  start: z.preprocess((start) => (typeof start === "string" ? secondsOf(start.trim()) : start), z.number().min(0)),
  original: z.object({ url: z.string(), start: z.number(), end: z.number() }).optional(),
  confidence: z.number().optional(),
});

export async function readRepairs(folder: string): Promise<Repair[]> {
  const rows = await readVersionedRows<Repair>(ifPresent(join(folder, REPAIRS_FILE)), repair);
  return rows.map((row) => withDueDoubt({ ...row, source: restoreSource(folder, row.source) }));
}

export const MODEL_ALONE = "Only a model says that it fits the caption, and its times may be off by a shot.";

/** The first release stored a model's word as sure, also in a repair that was since accepted or rejected. */
export function withDueDoubt(one: Repair): Repair {
  if (one.method !== "caption" || one.doubt) return one;
  const doubted = (status: Repair["status"]): Repair["status"] => (status === "sure" ? "doubtful" : status);
  const before = one.status_before && { status_before: doubted(one.status_before) };
  return { ...one, ...before, status: doubted(one.status), doubt: MODEL_ALONE };
}

export function writeRepairs(folder: string, repairs: readonly Repair[]): void {
  const rows = repairs.map((row) => ({ ...row, source: storeSource(folder, row.source) }));
  writeVersionedRows(join(folder, REPAIRS_FILE), rows);
}

/** A link as `fetch` spells it, or an absolute path. */
export function sourceOf({ source }: Pick<Repair, "source">, folder: string): string {
  return linkOf(source) ?? resolve(folder, source);
}

/** Names a repair in the note of a clip that was cut from it. */
export function repairKey({ source, start }: Repair): string {
  return `${source} ${start}`;
}

/** The repairs, less those that are for another cut of one of these clips. */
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

export const NOT_FETCHED = "It could not be fetched.";

/** Whether a clip that was cut from it may show other footage. A source that has since died casts no doubt on that. */
export function isDistrusted(one: Repair): boolean {
  return one.status === "rejected" || (!isApplied(one) && one.doubt !== NOT_FETCHED);
}

/** The best of each clip's repairs. */
export function bestRepairs(repairs: readonly Repair[]): Map<string, Repair> {
  const worstFirst = [...repairs].sort(byRank).reverse();
  return new Map(worstFirst.map((one) => [one.video_id, one]));
}

/** By clip id, the repair that `drama fetch` cuts the clip from. */
export function findAppliedRepairs(clips: readonly Clip[], repairs: readonly Repair[]): Map<string, Repair> {
  return bestRepairs(repairsFor(clips, repairs).filter(isApplied));
}
