import type { Fold, RunReport } from "../../../jobs/job.js";
import { readNotes } from "../folder/clip-notes.js";
import type { Fingerprints } from "../folder/fingerprints-file.js";
import type { ClipOutcome } from "./fetch-upload.js";
import type { ListedClip, UploadUnit } from "./plan-uploads.js";

export interface Coverage {
  clips: number;
  present: number;
  /** How many of the present clips were cut from a re-upload, because their own link is dead. */
  repaired: number;
}

/** `report.json` of a fetch. Its rows are clips, and one that was there already counts as written. */
export interface FetchReport extends RunReport {
  /** Clips that this run cut. */
  fetched: number;
  /** Coverage by split, counting only the clips that pass the filters. */
  coverage: Record<string, Coverage>;
}

/** Collects a fetch's results: it counts the clips present in each split, and updates `fingerprints.jsonl`. */
export class FetchFold implements Fold<UploadUnit, ClipOutcome[], FetchReport> {
  private readonly coverage = new Map<string, Coverage>();
  private readonly coverageByClip = new Map<string, Coverage>();
  private fetched = 0;

  constructor(
    chosen: readonly ListedClip[],
    private readonly fingerprints: Fingerprints,
    private readonly out: string,
  ) {
    for (const { id, split } of chosen) {
      const coverage = this.coverage.get(split) ?? { clips: 0, present: 0, repaired: 0 };
      coverage.clips++;
      this.coverage.set(split, coverage);
      this.coverageByClip.set(id, coverage);
    }
  }

  add(_: string, { clips }: UploadUnit, outcomes: ClipOutcome[]): void {
    for (const [index, { clip, repair }] of clips.entries()) {
      const coverage = this.coverageByClip.get(clip.id);
      if (!coverage || typeof outcomes[index] !== "string") continue;
      coverage.present++;
      if (repair) coverage.repaired++;
      if (outcomes[index] === "fetched") this.fetched++;
    }
  }

  end(report: RunReport): FetchReport {
    this.fingerprints.addNotes(readNotes(this.out));
    this.fingerprints.write();
    return { ...report, fetched: this.fetched, coverage: Object.fromEntries(this.coverage) };
  }

  close(): void {}
}
