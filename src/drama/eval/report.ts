import type { VerdictCounts } from "../../evaluation/items.js";
import type { Score } from "../../evaluation/metrics.js";
import type { RunReport } from "../../jobs/job.js";
import type { Tally } from "../../support/numbers.js";
import type { Departure } from "../saga/eval/departures.js";
import type { Published } from "../saga/eval/published.js";

/** `report.json` of `drama eval`. Its `rows` count samples, plus the input rows that gave no sample. */
export interface DramaEvalReport extends RunReport {
  /** Null for saved predictions. */
  model: string | null;
  /** The judges' model names, or `built-in`. */
  judges: string[];
  /** For each metric that depends on the scorer, its version and classifier. Reports from the first release lack it. */
  scorers?: Record<string, string>;
  /** Set if the input was plain captions: the fields that were read. `clips` then counts the references. */
  caption_fields?: { reference: string | null; prediction: string };
  settings: Record<string, unknown>;
  clips: number;
  /** Summaries are not counted. */
  questions: number;
  /** By `MC`, `OE` and `summary`, or else by `caption`. */
  verdicts: Record<string, VerdictCounts>;
  /**
   * For questions: `mc_at_K`, `oe_at_K`, `summary_grade`, `graph_reward`, `well_formed`, `cut_off` and `tokens`. For plain
   * captions: `reward` and `event_recall`. For both: `precision`, `recall`, `contradicted_share`, `invented_share` and
   * `caption_words`.
   */
  scores: Record<string, Score>;
  /** Only for plain captions. */
  by_category?: Record<string, Record<string, Score>>;
  by_task_type: Record<string, Record<string, Score>>;
  by_language: Record<string, Record<string, Score>>;
  /** The MC@1 of picking an option at random. Null where the options are not known. */
  chance: number | null;
  /** Counts, by cause, of the samples whose graph reward could not be computed. */
  graph_failures: Tally;
  /** The ways in which this run differs from the SAGA paper's protocol. `published` has that paper's own scores. */
  departures: Departure[];
  /** What a reader of the figures should know. */
  notes: string[];
  published: Published[];
}
