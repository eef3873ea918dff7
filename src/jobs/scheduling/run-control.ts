import { setMaxListeners } from "node:events";
import { codeOf } from "../../support/errors.js";
import type { StopSignals } from "../calls/request-sender.js";

export type RunStatus = "finished" | "cost_limit" | "interrupted" | "error";

/** The reason with which a run stops when it reaches `--max-cost`. */
export const COST_LIMIT = Symbol("cost limit");

/** How long requests in flight, which are paid for anyway, may take to finish. Few succeed once the server refuses us. */
const GRACE_MS = { usual: 10_000, refused: 1000 };
const REFUSAL_CODES = ["bad_key", "unknown_model", "quota_spent", "bad_request"];

/** Stops a run early, and remembers the first reason: the caller's signal, the cost limit, or an error. */
export class RunControl {
  private readonly stopping = new AbortController();
  private readonly abandoning = new AbortController();
  readonly signals: StopSignals = { stop: this.stopping.signal, abandon: this.abandoning.signal };
  private graceTimer: NodeJS.Timeout | undefined;
  private readonly interrupt = (): void => this.stop(this.callerSignal?.reason);

  constructor(private readonly callerSignal: AbortSignal | undefined) {
    // 0 would mean no limit, but it makes `fetch` throw on Node 20.
    setMaxListeners(100_000, this.signals.stop, this.signals.abandon);
    callerSignal?.addEventListener("abort", this.interrupt);
    if (callerSignal?.aborted) this.interrupt();
  }

  get isStopping(): boolean {
    return this.signals.stop.aborted;
  }

  get status(): RunStatus {
    const { aborted, reason } = this.signals.stop;
    if (!aborted) return "finished";
    if (reason === COST_LIMIT) return "cost_limit";
    return this.callerSignal?.aborted && reason === this.callerSignal.reason ? "interrupted" : "error";
  }

  /** Starts no new request, and abandons those in flight after a grace period. */
  stop(reason: unknown): void {
    this.drain(reason);
    const graceMs = GRACE_MS[REFUSAL_CODES.includes(codeOf(reason) ?? "") ? "refused" : "usual"];
    this.graceTimer ??= setTimeout(() => this.abandoning.abort(reason), graceMs);
  }

  /** Starts no new request, and lets those in flight finish however long they take. */
  drain(reason: unknown): void {
    this.stopping.abort(reason);
  }

  close(): void {
    clearTimeout(this.graceTimer);
    this.callerSignal?.removeEventListener("abort", this.interrupt);
  }
}
