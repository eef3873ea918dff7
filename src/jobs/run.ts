import type { Pricing } from "../models/prices.js";
import type { Server } from "../models/server.js";
import type { CallServices, Warn } from "./calls/model-call.js";
import { Asker } from "./calls/query-runner.js";
import type { Ask } from "./calls/question.js";
import { createSampler, type Sampler } from "./calls/sampler.js";
import type { Budget } from "./cost/budget.js";
import type { Job, JobOutline, RunReport } from "./job.js";
import type { ModelSettings } from "./model-options.js";
import type { OutputFolder } from "./output/output-folder.js";
import type { Progress, ProgressMeter } from "./output/progress.js";
import { LocalMapper } from "./scheduling/local-mapper.js";
import type { Stopper } from "./scheduling/stop-controller.js";
import type { Mapper, UnitRunner } from "./scheduling/unit-runner.js";
import type { ServerPins } from "./servers/reply-provenance.js";
import type { Mapped } from "./state/store.js";

export interface RunSettings extends ModelSettings {
  out: string;
  overwrite: boolean;
  threads: number;
  limit?: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  onNotice?: (message: string) => void;
}

/** A job reaches up to two servers: that of the models it asks, and that of the model it tests. */
export type Role = "asked" | "subject";

export type ByRole<Value> = Partial<Record<Role, Value>>;

/** A job with its folder open. */
export interface Run<Unit, Config, Result> {
  job: Job<Unit, Config, Result, RunReport>;
  settings: RunSettings;
  folder: OutputFolder;
  stopper: Stopper;
  meter: ProgressMeter;
  runner: UnitRunner<Unit, Result>;
  price: Pricing;
  budget: Budget;
  pins: ServerPins;
  notice: (message: string) => void;
  warn: Warn;
}

export function serversOf({ models, subject }: JobOutline, settings: ModelSettings): ByRole<ModelSettings> {
  return { ...(models.length > 0 && { asked: settings }), ...(subject && { subject }) };
}

export function mapRoles<From, To>(values: ByRole<From>, change: (value: From, role: Role) => To): ByRole<To> {
  return Object.fromEntries(Object.entries(values).map(([role, value]) => [role, change(value, role as Role)]));
}

type WithModels = <Result>(
  map: (ask: Ask | undefined, draw: Sampler | undefined) => Promise<Result>,
) => Promise<Mapped<Result>>;

/** Gives one unit's `map` its way to the models, and notes whose replies it uses. */
export function modelTools({ asked, subject }: ByRole<ModelSettings>, services: ByRole<CallServices>): WithModels {
  const asker = asked && services.asked && new Asker(asked, services.asked);
  const draw =
    subject && services.subject && createSampler({ ...subject, model: subject.model as string }, services.subject);
  return async (map) => {
    const servers = new Map<string, Server>();
    const note = (server: Server): void => void servers.set(JSON.stringify(server), server);
    const result = await map(
      asker && ((question) => asker.ask(question, note)),
      draw && ((order) => draw(order, note)),
    );
    return { result, servers: [...servers.values()] };
  };
}

/** Maps a run's units in this process. */
export function mapperHere<Unit, Config, Result>(
  { job, settings, folder, stopper, budget, price, notice, warn }: Run<Unit, Config, Result>,
  services: ByRole<CallServices>,
): Mapper<Unit, Result> {
  const withModels = modelTools(serversOf(job, settings), services);
  const requests = services.asked || services.subject ? settings.workers : undefined;
  const local = folder.own(new LocalMapper(job, { threads: settings.threads, requests }));
  const context = {
    signal: stopper.signals.stop,
    scratch: folder.staging,
    notice,
    warn,
    paidThrough: { cache: folder.store, budget, price },
  };
  return {
    limits: local.limits,
    map: (unit) => withModels((ask, draw) => local.map(unit, ask, { ...context, sample: draw })),
  };
}
