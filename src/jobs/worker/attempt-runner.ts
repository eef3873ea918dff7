import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { Chat } from "../../models/chat.js";
import type { Pricing } from "../../models/prices.js";
import { anyFaultOf, codeOf, RecapkitError, RowError } from "../../support/errors.js";
import { type OnlineServices, onlineServices } from "../calls/online-calls.js";
import { Sender } from "../calls/request-sender.js";
import { jobPricing } from "../cost/usage.js";
import type { ModelSettings } from "../model-options.js";
import type { AttemptOutcome, RunSpec } from "../queue/protocol.js";
import type { Task } from "../queue/task.js";
import { type ByRole, mapRoles, modelTools } from "../run.js";
import { LocalMapper } from "../scheduling/local-mapper.js";
import type { Stopper } from "../scheduling/stop-controller.js";
import { endsRun } from "../scheduling/unit-runner.js";
import type { Mapped } from "../state/store.js";
import { Gate } from "./concurrency-limiter.js";
import { SharedLimiter, sharedAdmission, sharedServices } from "./remote-services.js";
import { DENIED, type Link } from "./rpc-client.js";

export type Ending = "mapped" | "dropped" | "handed back";

/** Maps one run's units on a worker, as its coordinator allows. */
export class Attempts<Unit, Config, Result> {
  private readonly mapper: LocalMapper<Unit, Config, Result>;
  private readonly senders: ByRole<Pick<OnlineServices, "sender" | "admit" | "redraws">>;
  private readonly price: Pricing;
  private readonly gate: Gate;
  private readonly notice = (message: string): void => this.link.tell("notice", { message });
  private readonly warn = (topic: string, message: string): void => this.link.tell("notice", { topic, message });

  constructor(
    private readonly spec: RunSpec,
    private readonly task: Task<Unit, Config, Result>,
    chats: ByRole<Chat>,
    private readonly link: Link,
    private readonly stopper: Stopper,
  ) {
    const { servers, threads } = task;
    const { signals } = stopper;
    this.mapper = new LocalMapper(task, { threads, requests: (servers.subject ?? servers.asked)?.workers });
    this.senders = mapRoles(chats, (chat, role) => {
      const settings = servers[role] as ModelSettings;
      const limiterFor = (model: string): SharedLimiter =>
        new SharedLimiter(settings, signals.stop, link, { role, model });
      const sender = new Sender(chat, settings, signals, this.notice, limiterFor);
      return { sender, admit: sharedAdmission(link, role), redraws: spec.redraws[role] };
    });
    // By the job's own addresses, which the worker may have replaced.
    this.price = jobPricing(spec.servers.asked ?? { price: spec.price }, spec.servers.subject);
    this.gate = new Gate(signals.stop);
  }

  get capacity(): number {
    return this.mapper.limits.concurrency;
  }

  async run(id: string, unit: Unit): Promise<Ending> {
    const names = { unit: id, attempt: randomUUID() };
    const tryAmong = (crowd?: number): Promise<Ending | { crowd?: number }> =>
      this.gate.through(crowd, async () => {
        const order = await this.link.ask("begin", { ...names, crowd });
        if (order !== "go") return order === "drop" ? "dropped" : order;
        const outcome = await this.outcomeOf(unit, names.attempt);
        await this.link.ask("end", { ...names, outcome });
        return outcome ? "mapped" : "handed back";
      });
    try {
      let ending = await tryAmong();
      while (typeof ending !== "string") ending = await tryAmong(ending.crowd);
      return ending;
    } catch {
      // The run or the worker is stopping.
      return "handed back";
    }
  }

  close(): Promise<void> {
    return this.mapper.close();
  }

  private async outcomeOf(unit: Unit, attempt: string): Promise<AttemptOutcome> {
    const { stop } = this.stopper.signals;
    try {
      stop.throwIfAborted();
      return { result: await this.map(unit, attempt) };
    } catch (error) {
      if (error instanceof RowError) return { fault: error.fault };
      if (stop.aborted || codeOf(error) === DENIED) return undefined;
      if (!endsRun(error)) return { fault: anyFaultOf(error) };
      this.stopper.stop(error);
      return undefined;
    }
  }

  private map(unit: Unit, attempt: string): Promise<Mapped<Result>> {
    const { task, price, notice, warn } = this;
    const unseen = task.sharedPaths?.(unit).find((path) => !existsSync(path));
    if (unseen)
      throw new RecapkitError(
        "no_shared_storage",
        `It does not see ${unseen}. For ${this.spec.job}, mount the input and --out at the same paths on every machine.`,
      );
    const { cache, budget } = sharedServices(this.link, attempt);
    const services = mapRoles(this.senders, (own) => onlineServices({ ...own, cache, budget, price, notice: warn }));
    const context = {
      signal: this.stopper.signals.stop,
      scratch: task.scratch,
      notice,
      warn,
      paidThrough: { cache, budget, price },
    };
    return modelTools(task.servers, services)((ask, draw) => this.mapper.map(unit, ask, { ...context, sample: draw }));
  }
}
