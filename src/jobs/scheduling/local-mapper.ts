import type { Server } from "../../models/server.js";
import type { CallServices } from "../calls/model-call.js";
import type { AskModel } from "../calls/model-query.js";
import { QueryRunner } from "../calls/query-runner.js";
import { createSampler, type Sampler } from "../calls/sampler.js";
import type { Job, MapContext, RunReport } from "../job.js";
import type { ModelSettings } from "../model-options.js";
import { type ByRole, type Run, settingsByRole } from "../run.js";
import type { UnitResult } from "../state/store.js";
import { createEventLoopYielder } from "./event-loop.js";
import type { ConcurrencyLimits } from "./map-in-order.js";
import { type ExportedFunction, ThreadPool } from "./threads.js";
import type { Mapper } from "./unit-runner.js";

export type MapStep<Unit, Config, Result> = Pick<
  Job<Unit, Config, Result, RunReport>,
  "map" | "config" | "concurrency"
>;

type ModelClients = ReturnType<typeof createModelClients>;

/** `asked` is the server of helper models, such as a judge, and `subject` that of the model under test. */
export function createModelClients({ asked, subject }: ByRole<ModelSettings>, services: ByRole<CallServices>) {
  return {
    queries: asked && services.asked && new QueryRunner(asked, services.asked),
    sampler: subject && services.subject && createSampler(subject.model as string, subject.retries, services.subject),
  };
}

/** Runs a job's `map` on each unit (one row's work) in this process: on threads, unless it waits for models or programs. */
export class LocalMapper<Unit, Config, Result> {
  private readonly yieldToEventLoop = createEventLoopYielder();
  private readonly threads: ThreadPool<[Unit, Config], Result>;

  /** `maxRequests` is the limit on requests in flight, or undefined for a job that calls no model. */
  constructor(
    private readonly job: MapStep<Unit, Config, Result>,
    threads: number,
    private readonly maxRequests: number | undefined,
  ) {
    // A job that runs on threads takes neither models nor a context.
    this.threads = new ThreadPool(job.map as unknown as ExportedFunction<[Unit, Config], Result>, threads);
  }

  get limits(): ConcurrencyLimits {
    const { concurrency } = this.job;
    if (concurrency) return { concurrency, window: 512 + concurrency * 4 };
    if (!this.maxRequests) return this.threads.limits;
    // Extra units keep every request slot busy while others parse a reply or wait to retry.
    return { concurrency: Math.ceil(this.maxRequests * 1.5), window: 512 + this.maxRequests * 4 };
  }

  /** Maps one unit, and records which servers' replies it used. */
  async map(unit: Unit, { queries, sampler }: ModelClients, context: MapContext): Promise<UnitResult<Result>> {
    const { map, config, concurrency } = this.job;
    if (!concurrency && !this.maxRequests) return { result: await this.threads.run(unit, config), servers: [] };
    const servers = new Map<string, Server>();
    const onServer = (server: Server): void => void servers.set(JSON.stringify(server), server);
    const ask: AskModel | undefined = queries && ((query) => queries.ask(query, onServer));
    const sample: Sampler | undefined = sampler && ((request) => sampler(request, onServer));
    await this.yieldToEventLoop();
    const result = await map.run(unit, config, ask, { ...context, sample });
    return { result, servers: [...servers.values()] };
  }

  close(): Promise<void> {
    return this.threads.close();
  }
}

/** Maps a run's units in this process, with model calls going through `services`. */
export function openLocalMapper<Unit, Config, Result>(
  { job, settings, folder, control, budget, price, notice, warn }: Run<Unit, Config, Result>,
  services: ByRole<CallServices>,
): Mapper<Unit, Result> {
  const clients = createModelClients(settingsByRole(job, settings), services);
  const maxRequests = services.asked || services.subject ? settings.workers : undefined;
  const mapper = folder.closeLater(new LocalMapper(job, settings.threads, maxRequests));
  const billing = { cache: folder.store, budget, price };
  const context: MapContext = { signal: control.signals.stop, scratch: folder.staging, notice, warn, billing };
  return { limits: mapper.limits, map: (unit) => mapper.map(unit, clients, context) };
}
