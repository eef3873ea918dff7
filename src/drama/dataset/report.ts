import type { RunReport } from "../../jobs/job.js";
import type { SplitStatistics } from "../check/statistics.js";
import type { Split } from "./source-videos.js";

/** `report.json` of a build. Its rows are clips, and a video that cannot be read is one failed row. */
export interface DramaBuildReport extends RunReport {
  /** Null where only clips and shots were made. */
  model: string | null;
  settings: Record<string, unknown>;
  videos: { url: string; hash: string; split: Split }[];
  /** Of the clips written, those that this run could not make or did not reach, and that stay as they were. */
  kept_clips: number;
  shots: number;
  clips_with_subtitles: number;
  /** Of videos for which the model gave no cast list. Their names may differ from clip to clip. */
  clips_without_cast: number;
  /** `drafted` is the sum of the other three. */
  questions: { drafted: number; kept: number; guessable: number; unsupported: number };
  splits: Record<string, SplitStatistics>;
}
