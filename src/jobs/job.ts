import type { Place } from "../datasets/rows.js";
import type { Chat, Usage } from "../models/chat.js";
import type { Pricing } from "../models/prices.js";
import type { Fault } from "../support/errors.js";
import type { Ask } from "./calls/question.js";
import type { Sampler } from "./calls/sampler.js";
import type { CallBudget } from "./cost/budget.js";
import type { UsageReport } from "./cost/usage.js";
import type { ModelSettings } from "./model-options.js";
import type { JobFiles } from "./output/output-folder.js";
import type { RowCounts } from "./output/row-ledger.js";
import type { Portable } from "./scheduling/threads.js";
import type { AnsweredBy, ServerTally } from "./servers/answered-by.js";
import type { RunIdentity } from "./state/settings.js";
import type { ReplyCache } from "./state/store.js";

export interface RowName {
  id: string;
  place: Place;
}

/** A row of the input: a unit of work, the reason that it cannot be one, or the filter that leaves it out. */
export type Planned<Unit> = RowName & { progress: number } & (
    | {
        unit: Unit;
        /** For a unit that makes several rows. They are counted in its place. */
        rows?: RowName[];
      }
    | { fault: Fault }
    | { skip: string }
  );

/** What `map` gets in a job that does not run on threads. */
export interface MapContext {
  signal: AbortSignal;
  notice: (message: string) => void;
  /** Shown once for each topic, and kept in the report. */
  warn: (topic: string, message: string) => void;
  /** A folder for unfinished files, on the output's disk. It is emptied when a run starts and ends. */
  scratch: string;
  /** For paid calls other than chat, which must count against the same limit. */
  paidThrough: { cache: ReplyCache; budget: CallBudget; price: Pricing };
  /** Samples the job's `subject`. */
  sample?: Sampler;
}

/** The part of `report.json` that every job has. */
export interface RunReport extends RowCounts {
  format_version: number;
  job: string;
  /** Unless `finished`, the output holds the rows done so far, and the same command goes on from there. */
  status: "finished" | "cost_limit" | "interrupted" | "error";
  usage: UsageReport;
  /** The servers whose replies are in the rows. Absent in a report of the first release. */
  answered_by?: AnsweredBy[];
  warnings: string[];
}

export interface PlannedCall {
  stage: string;
  model: string;
  /** May be a fraction, for a call that only some units need. `usage` is for all of them together. */
  calls: number;
  usage: Usage;
}

/** A long job is three steps. `runs/` supplies resuming, concurrency, retries, cost and progress. */
export interface Job<Unit, Config, Result, Report extends RunReport> extends RunIdentity, JobFiles {
  /** The hosted models that `map` asks. With none, it runs on threads. */
  models: string[];
  /**
   * The model that an evaluation tests. It may be on another server than those, or in this process, as `chat`. A worker
   * then opens its own from `chatSettings`.
   */
  subject?: ModelSettings & { model: string; chat?: Chat; chatSettings?: object };
  /** The hosted embedders that it pays for, through `paidThrough`. */
  embedders?: string[];
  /** Its scores must come from one model each, so another server under the same name is refused. */
  isEvaluation?: boolean;
  /** For a job that runs other programs, and so needs no threads: how many units it works on at once. */
  concurrency?: number;
  /** Plain data, passed to `map` with every unit. */
  config: Config;
  /** What workers get in its place, where it holds a secret. */
  sharedConfig?: Config;

  plan(signal: AbortSignal): AsyncIterable<Planned<Unit>>;
  /** Deterministic given its replies. Units, results and `config` are plain data, so any process can run it. */
  map: Portable<[unit: Unit, config: Config, ask: Ask | undefined, context: MapContext], Result>;
  /** For a unit with several rows: the fault of each that failed. */
  faultsOf?(result: Result): (Fault | undefined)[];
  /** For a unit that has a result though a model failed it throughout: the fault that adds to a streak. */
  modelFailureOf?(result: Result): Fault | undefined;
  /** For units that repeat one request, and so fail together. One group alone is no streak of failures. */
  groupOf?(unit: Unit): string;
  /** Whether a stored result may be used. Not so where a file that `map` wrote is gone. */
  isResultValid?(unit: Unit, result: Result): boolean;
  /** What `map` is likely to ask. */
  estimate(unit: Unit): PlannedCall[];
  /** Opens a fold over the results, which come in input order. */
  finish(folder: string, servers: ServerTally): Fold<Unit, Result, Report>;
}

/** What a job reads and asks, whatever its units. */
export type JobOutline = Pick<Job<never, never, never, RunReport>, "models" | "subject" | "inputs" | "isEvaluation">;

export interface Fold<Unit, Result, Report> {
  /** `servers` are those that made it, by their numbers in the report's `answered_by`. */
  add(id: string, unit: Unit, result: Result, servers: number[]): void;
  /** Called in place of `add` for a unit that failed. */
  addFailed?(unit: Unit, fault: Fault): void;
  /** Completes the files, and extends the report. */
  end(report: RunReport): Report | Promise<Report>;
  /** Frees what is open, whether or not `end` came. */
  close(): void;
}
