import type { Place } from "../datasets/rows.js";
import type { Chat, Usage } from "../models/chat.js";
import type { Pricing } from "../models/prices.js";
import type { Fault } from "../support/errors.js";
import type { AskModel } from "./calls/model-query.js";
import type { Sampler } from "./calls/sampler.js";
import type { CallBudget } from "./cost/budget.js";
import type { UsageReport } from "./cost/usage.js";
import type { ModelSettings } from "./model-options.js";
import type { JobFiles } from "./output/output-folder.js";
import type { RowCounts } from "./output/row-ledger.js";
import type { RunStatus } from "./scheduling/run-control.js";
import type { ExportedFunction } from "./scheduling/threads.js";
import type { AnsweredBy, ServerTally } from "./servers/answered-by.js";
import type { RunIdentity } from "./state/settings.js";
import type { ReplyCache } from "./state/store.js";

/** Identifies a row by its id and its position in the input. */
export interface RowRef {
  id: string;
  place: Place;
}

/**
 * One row of the input: a unit to map, the fault that makes it unusable, or the reason why a filter skips it. `progress`
 * is the share of the input read so far, from 0 to 1.
 */
export type PlannedRow<Unit> = RowRef & { progress: number } & (
    | {
        unit: Unit;
        /** The output rows, if the unit makes several. The report counts these instead of the input row. */
        rows?: RowRef[];
      }
    | { fault: Fault }
    | { skip: string }
  );

/** The services that `map` can use. A job that runs on threads gets none. */
export interface MapContext {
  signal: AbortSignal;
  notice: (message: string) => void;
  /** Shows a warning once per topic, and adds it to the report. */
  warn: (topic: string, message: string) => void;
  /** A folder for temporary files, on the same disk as the output. It is emptied when a run starts and ends. */
  scratch: string;
  /** Lets paid calls other than chat, such as embeddings, use the reply cache and count against `--max-cost`. */
  billing: { cache: ReplyCache; budget: CallBudget; price: Pricing };
  /** Generates from the job's `subject`, the model under test. */
  sample?: Sampler;
}

/** The part of `report.json` that every job has. */
export interface RunReport extends RowCounts {
  format_version: number;
  job: string;
  /** With any status but `finished`, the output holds the rows done so far, and the same command resumes. */
  status: RunStatus;
  usage: UsageReport;
  /** The servers whose replies are in the rows. Reports from the first release lack it. */
  answered_by?: AnsweredBy[];
  warnings: string[];
}

/** The expected model calls of one stage of a unit, for `--estimate` and the cost limit. */
export interface PlannedCall {
  stage: string;
  model: string;
  /** A fraction if only some units need the call. `usage` is the total over these calls. */
  calls: number;
  usage: Usage;
}

/**
 * A long job is three steps. `plan` turns the input into units of work, `map` computes the result of one unit, and `finish`
 * folds the results into files and a report. `runJob` adds resuming, concurrency, retries, cost limits and progress.
 */
export interface Job<Unit, Config, Result, Report extends RunReport> extends RunIdentity, JobFiles {
  plan(signal: AbortSignal): AsyncIterable<PlannedRow<Unit>>;
  /** Must be deterministic given its replies. Units, results and `config` are plain data, so any process can run it. */
  map: ExportedFunction<[unit: Unit, config: Config, ask: AskModel | undefined, context: MapContext], Result>;
  /** Starts the fold, which writes its files into `folder`. */
  finish(folder: string, servers: ServerTally): Fold<Unit, Result, Report>;
  /** Predicts the model calls that `map` will make for a unit. */
  estimate(unit: Unit): PlannedCall[];

  /** Passed to `map` with every unit. */
  config: Config;
  /** A copy of `config` without its secrets, which is sent to workers instead. */
  sharedConfig?: Config;
  /** The hosted models that `map` queries through `ask`. A job that calls no model runs on threads. */
  models: string[];
  /** The model under test in an evaluation. If it runs in this process it is `chat`, which workers open from `chatSettings`. */
  subject?: ModelSettings & { model: string; chat?: Chat; chatSettings?: object };
  /** The hosted embedding models that `map` pays for through `MapContext.billing`. */
  embedders?: string[];
  /** An evaluation refuses to mix stored replies with those of a different server under the same model name. */
  isEvaluation?: boolean;
  /** How many units to map at once, for a job that waits on other programs and so needs no threads. */
  concurrency?: number;

  /** For a unit with several rows, returns each row's fault, or undefined for a row that succeeded. */
  rowFaults?(result: Result): (Fault | undefined)[];
  /** Returns a fault if every model call behind a result failed. It counts towards `--max-consecutive-failures`. */
  modelFailure?(result: Result): Fault | undefined;
  /** Groups units that repeat one request. Failures within a single group do not stop the run. */
  failureGroup?(unit: Unit): string;
  /** Whether a stored result can be reused. It cannot if, for example, a file that `map` wrote is gone. */
  isResultValid?(unit: Unit, result: Result): boolean;
}

/** A job's inputs and models, for code that does not handle its units. */
export type JobOutline = Pick<Job<never, never, never, RunReport>, "models" | "subject" | "inputs" | "isEvaluation">;

/** Receives the results in input order, and writes the output files. */
export interface Fold<Unit, Result, Report> {
  /** `servers` are the servers whose replies made the result, by their numbers in the report's `answered_by`. */
  add(id: string, unit: Unit, result: Result, servers: number[]): void;
  /** Called in place of `add` for a unit that failed. */
  addFailed?(unit: Unit, fault: Fault): void;
  /** Completes the files, and adds the job's own fields to the report. */
  end(report: RunReport): Report | Promise<Report>;
  /** Releases open files. It is always called, even if `end` was not. */
  close(): void;
}
