import { relative, sep } from "node:path";
import type { Fold, RunReport } from "../../../jobs/job.js";
import { RecapkitError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { isLink } from "../../annotations/clip.js";
import {
  bestRepairs,
  byRank,
  downgradeCaptionMatch,
  isApplied,
  NOT_FETCHED,
  type Repair,
  writeRepairs,
} from "../folder/repairs-file.js";
import type { MissingClips } from "./missing-clips.js";
import type { Candidate, SearchResult } from "./search-candidate.js";

/** The report of `drama locate`. Its rows are the videos searched. A repair says where a missing clip was found. */
export interface LocateReport extends RunReport {
  /** Counts of the clips that the folder lacks. `missing` is the sum of the other three. Doubtful ones await review. */
  clips: { missing: number; repaired: number; doubtful: number; not_found: number };
  /** The best repair of each missing clip that has one. */
  repairs: Repair[];
  /** Of the clips not found, how many have no fingerprint, and how many have no title to search by. */
  no_fingerprint: number;
  no_title: number;
}

/** Applies `--accept` and `--reject` to each named clip's best repair. A clip in both gets its next best accepted. */
export function withDecisions(
  repairs: readonly Repair[],
  decided: Record<"accepted" | "rejected", string[]>,
): Repair[] {
  const decisions = new Map<Repair, Repair["status"]>();
  for (const status of ["rejected", "accepted"] as const) {
    for (const id of decided[status]) {
      const [best] = repairs.filter((repair) => repair.video_id === id && !decisions.has(repair)).sort(byRank);
      if (!best) throw new RecapkitError("bad_option", `No repair of ${excerpt(id)} has been offered.`);
      decisions.set(best, status);
    }
  }
  return repairs.map((repair) => ({ ...repair, status: decisions.get(repair) ?? repair.status }));
}

/** Adds the searches' findings to `repairs.jsonl`. A repair that a person has accepted or rejected is never replaced. */
export class RepairsFold implements Fold<Candidate, SearchResult, LocateReport> {
  private readonly repairs: Map<string, Repair>;
  readonly found = new Set<string>();

  constructor(
    private readonly folder: string,
    private readonly missingClips: MissingClips,
  ) {
    this.repairs = new Map(missingClips.repairs.map((repair) => [keyOf(repair), repair]));
  }

  add(_: string, candidate: Candidate, { findings }: SearchResult): void {
    const source = isLink(candidate.source)
      ? candidate.source
      : relative(this.folder, candidate.source).replaceAll(sep, "/");
    for (const { clip, finding } of findings) {
      const { id, ...original } = clip;
      const offered = finding.doubt ? "doubtful" : "sure";
      const repair = downgradeCaptionMatch({ video_id: id, status: offered, source, ...finding, original });
      const { status, doubt } = this.repairs.get(keyOf(repair)) ?? {};
      if (status === "accepted" || status === "rejected" || doubt === NOT_FETCHED) continue;
      this.repairs.set(keyOf(repair), repair);
      if (isApplied(repair)) this.found.add(id);
    }
  }

  end(report: RunReport): LocateReport {
    const all = [...this.repairs.values()].sort((a, b) => a.video_id.localeCompare(b.video_id, "en") || byRank(a, b));
    writeRepairs(this.folder, all);
    const best = bestRepairs(all.filter(({ status }) => status !== "rejected"));
    const { missing, uploads } = this.missingClips;
    const repairs = missing.flatMap((id) => best.get(id) ?? []);
    const repaired = repairs.filter(isApplied).length;
    const lost = uploads
      .flatMap(({ title, clips }) => clips.map((sought) => ({ ...sought, title })))
      .filter(({ clip, isMissing }) => isMissing && !best.has(clip.id));
    const [doubtful, not_found] = [repairs.length - repaired, missing.length - repairs.length];
    return {
      ...report,
      clips: { missing: missing.length, repaired, doubtful, not_found },
      repairs,
      no_fingerprint: lost.filter(({ fingerprint }) => !fingerprint).length,
      no_title: lost.filter(({ title }) => !title).length,
    };
  }

  close(): void {}
}

/** Repairs from one source are distinct if they start at different seconds. */
function keyOf({ video_id, source, start }: Repair): string {
  return JSON.stringify([video_id, source, Math.round(start)]);
}
