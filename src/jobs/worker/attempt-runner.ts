import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { Chat } from "../../models/chat.js";
import type { Pricing } from "../../models/prices.js";
import { RecapkitError } from "../../support/errors.js";
import { createOnlineServices, type OnlineOptions } from "../calls/online-calls.js";
import { RequestSender } from "../calls/request-sender.js";
import { jobPricing } from "../cost/usage.js";
import type { MapContext } from "../job.js";
import type { ModelSettings } from "../model-options.js";
import type { AttemptOutcome, RunSpec } from "../queue/protocol.js";
import { type ByRole, mapRoles } from "../run.js";
import { createModelClients, LocalMapper } from "../scheduling/local-mapper.js";
import type { RunControl } from "../scheduling/run-control.js";
import { handleMapError } from "../scheduling/unit-runner.js";
import type { UnitResult } from "../state/store.js";
import { ConcurrencyLimiter } from "./concurrency-limiter.js";
import { RemoteRateLimiter, remoteCacheAndBudget, remoteServerCheck } from "./remote-services.js";
import { DENIED, type RpcClient } from "./rpc-client.js";
import type { Task } from "./worker-task.js";

/** The unit was processed (`mapped`), is no longer wanted (`dropped`), or must go back to the queue. */
type AttemptEnding = "mapped" | "dropped" | "requeue";

/**
 * Runs a job's `map` step on a worker, for each unit of work, such as a trace. An attempt is one try at a unit.
 * The coordinator, which is the process that started the job, approves each attempt and receives its outcome.
 */
export class AttemptRunner<Unit, Config, Result> {
  private readonly mapper: LocalMapper<Unit, Config, Result>;
  private readonly senders: ByRole<Pick<OnlineOptions, "sender" | "checkServer" | "cacheVersions">>;
  private readonly price: Pricing;
  private readonly limiter: ConcurrencyLimiter;
  private readonly notice = (message: string): void => this.rpc.notify("notice", { message });
  private readonly warn = (topic: string, message: string): void => this.rpc.notify("notice", { topic, message });

  constructor(
    private readonly spec: RunSpec,
    private readonly task: Task<Unit, Config, Result>,
    chats: ByRole<Chat>,
    private readonly rpc: RpcClient,
    private readonly control: RunControl,
  ) {
    const { servers, threads } = task;
    const { signals } = control;
    // `subject` is the server of the model under test, and `asked` that of helper models, such as a judge.
    this.mapper = new LocalMapper(task, threads, (servers.subject ?? servers.asked)?.workers);
    this.senders = mapRoles(chats, (chat, role) => {
      const settings = servers[role] as ModelSettings;
      const createLimiter = (model: string): RemoteRateLimiter =>
        new RemoteRateLimiter(settings, signals.stop, rpc, { role, model });
      const sender = new RequestSender(chat, settings, signals, this.notice, createLimiter);
      return { sender, checkServer: remoteServerCheck(rpc, role), cacheVersions: spec.cacheVersions[role] };
    });
    // Prices follow the job's server addresses, even if this worker uses another.
    this.price = jobPricing(spec.servers.asked ?? { price: spec.price }, spec.servers.subject);
    this.limiter = new ConcurrencyLimiter(signals.stop);
  }

  get capacity(): number {
    return this.mapper.limits.concurrency;
  }

  async run(id: string, unit: Unit): Promise<AttemptEnding> {
    const ids = { unit: id, attempt: randomUUID() };
    const tryWithLimit = (maxConcurrent?: number): Promise<AttemptEnding | { maxConcurrent?: number }> =>
      this.limiter.run(maxConcurrent, async () => {
        const response = await this.rpc.call("begin", { ...ids, maxConcurrent });
        if (response !== "go") return response === "drop" ? "dropped" : response;
        const outcome = await this.runAttempt(unit, ids.attempt);
        await this.rpc.call("end", { ...ids, outcome });
        return outcome ? "mapped" : "requeue";
      });
    try {
      let ending = await tryWithLimit();
      while (typeof ending !== "string") ending = await tryWithLimit(ending.maxConcurrent);
      return ending;
    } catch {
      // The run or the worker is stopping.
      return "requeue";
    }
  }

  close(): Promise<void> {
    return this.mapper.close();
  }

  private async runAttempt(unit: Unit, attempt: string): Promise<AttemptOutcome> {
    try {
      this.control.signals.stop.throwIfAborted();
      return { result: await this.map(unit, attempt) };
    } catch (error) {
      return handleMapError(error, this.control, DENIED);
    }
  }

  private map(unit: Unit, attempt: string): Promise<UnitResult<Result>> {
    const { task, price, notice, warn } = this;
    const missingPath = task.sharedPaths?.(unit).find((path) => !existsSync(path));
    if (missingPath) {
      const remedy = `For ${this.spec.job}, mount the input and --out at the same paths on every machine.`;
      throw new RecapkitError("no_shared_storage", `It does not see ${missingPath}. ${remedy}`);
    }
    const billing = { ...remoteCacheAndBudget(this.rpc, attempt), price };
    const services = mapRoles(this.senders, (options) => createOnlineServices({ ...options, ...billing, warn }));
    const context: MapContext = { signal: this.control.signals.stop, scratch: task.scratch, notice, warn, billing };
    return this.mapper.map(unit, createModelClients(task.servers, services), context);
  }
}
