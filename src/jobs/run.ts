import type { Pricing } from "../models/prices.js";
import type { Warn } from "./calls/model-call.js";
import type { Budget } from "./cost/budget.js";
import type { Job, JobOutline, RunReport } from "./job.js";
import type { ModelSettings } from "./model-options.js";
import type { OutputFolder } from "./output/output-folder.js";
import type { Progress, ProgressMeter } from "./output/progress.js";
import type { RunControl } from "./scheduling/run-control.js";
import type { UnitRunner } from "./scheduling/unit-runner.js";
import type { ReplyProvenance } from "./servers/reply-provenance.js";

export interface RunSettings extends ModelSettings {
  out: string;
  overwrite: boolean;
  threads: number;
  limit?: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  onNotice?: (message: string) => void;
}

/** The state of one execution of a job, which the schedulers share. */
export interface RunContext {
  job: JobOutline;
  settings: RunSettings;
  folder: OutputFolder;
  control: RunControl;
  meter: ProgressMeter;
  price: Pricing;
  budget: Budget;
  provenance: ReplyProvenance;
  notice: (message: string) => void;
  warn: Warn;
}

export interface Run<Unit, Config, Result> extends RunContext {
  job: Job<Unit, Config, Result, RunReport>;
  runner: UnitRunner<Unit, Result>;
}

/**
 * Which of a job's two possible servers is meant. `subject` serves the model under test in an evaluation. `asked` serves
 * `job.models`, the helpers that `map` queries through `ask`, such as a judge or an annotator. Both names are stored.
 */
export type Role = "asked" | "subject";

export type ByRole<Value> = Partial<Record<Role, Value>>;

export function settingsByRole({ models, subject }: JobOutline, settings: ModelSettings): ByRole<ModelSettings> {
  return { ...(models.length > 0 && { asked: settings }), ...(subject && { subject }) };
}

export function mapRoles<From, To>(values: ByRole<From>, convert: (value: From, role: Role) => To): ByRole<To> {
  return Object.fromEntries(Object.entries(values).map(([role, value]) => [role, convert(value, role as Role)]));
}
