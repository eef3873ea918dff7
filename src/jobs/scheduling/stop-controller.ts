import { setMaxListeners } from "node:events";
import { codeOf } from "../../support/errors.js";
import type { Signals } from "../calls/request-sender.js";
import { COST_LIMIT } from "../cost/budget.js";
import type { RunReport } from "../job.js";

/** How long replies that are already being paid for get to arrive. After the server's own refusal, few will. */
const GRACE_MS = { usual: 10_000, refused: 1000 };
const REFUSALS = ["bad_key", "unknown_model", "quota_spent", "bad_request"];

/** Ends a run early, for the first reason that comes: the caller's signal, the cost limit, or an error. */
export class Stopper {
  readonly controller = new AbortController();
  readonly signals: Signals;
  private readonly abandon = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private readonly interrupt = (): void => this.stop(this.caller?.reason);

  constructor(private readonly caller: AbortSignal | undefined) {
    this.signals = { stop: this.controller.signal, abandon: this.abandon.signal };
    // Not 0 for no limit, which makes `fetch` throw on Node 20.
    setMaxListeners(100_000, this.signals.stop, this.signals.abandon);
    caller?.addEventListener("abort", this.interrupt);
    if (caller?.aborted) this.interrupt();
  }

  stop(reason: unknown): void {
    this.controller.abort(reason);
    const grace = GRACE_MS[REFUSALS.includes(codeOf(reason) ?? "") ? "refused" : "usual"];
    this.timer ??= setTimeout(() => this.abandon.abort(reason), grace);
  }

  get status(): RunReport["status"] {
    const { aborted, reason } = this.signals.stop;
    if (!aborted) return "finished";
    if (reason === COST_LIMIT) return "cost_limit";
    return this.caller?.aborted && reason === this.caller.reason ? "interrupted" : "error";
  }

  close(): void {
    clearTimeout(this.timer);
    this.caller?.removeEventListener("abort", this.interrupt);
  }
}
