import type { RunReport } from "../../jobs/job.js";
import type { SplitStatistics } from "../check/statistics.js";
import type { Split } from "./source-videos.js";

/** `report.json` of a build. Its rows are clips, and a video that cannot be read is one failed row. */
export interface DramaBuildReport extends RunReport {
  /** Null where only clips and shots were made. */
  model: string | null;
  settings: Record<string, unknown>;
  videos: { url: string; hash: string; split: Split }[];
  /** How many of the written clips were carried over from an earlier run, because this one failed or stopped. */
  kept_clips: number;
  shots: number;
  clips_with_subtitles: number;
  /** Clips of videos for which the model gave no cast list. Character names may differ between them. */
  clips_without_cast: number;
  /** `drafted` is the sum of the other three. */
  questions: { drafted: number; kept: number; guessable: number; unsupported: number };
  splits: Record<string, SplitStatistics>;
}
