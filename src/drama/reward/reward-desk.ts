import { setImmediate } from "node:timers/promises";
import { HttpError } from "../../http/errors.js";
import { requireRoom } from "../../http/limits.js";
import { hashOf } from "../../support/hash.js";
import { throttledNotices } from "../../support/notices.js";
import type { RewardMetrics } from "./metrics.js";
import { referenceOf } from "./reference.js";
import { type Scored, type Services, scoreRollout } from "./rollout-scorer.js";
import { LIMITS, type Reward, type RolloutRequest } from "./schemas.js";
import { AT_COST_LIMIT } from "./shared-budget.js";
import { StandIns } from "./stand-ins.js";

export interface BatchOptions {
  fill: boolean;
  explain: boolean;
  /** For a caller that will ask again: refuse where an outage leaves nothing to fill from. */
  mayRefuse?: boolean;
  signal: AbortSignal;
}

/** Between these, the first calls go out and other requests are served. */
const STARTED_AT_ONCE = 16;
const NOTICE_EVERY_MS = 60_000;
const UNTAGGED_BEFORE_NOTICE = 32;
const OUTAGES = ["server_error", "rate_limited", "embedder_failed"];

/** Takes in batches while there is room, and accounts for every rollout. */
export class RewardDesk {
  pending = 0;
  readonly maxBatch: number;
  private untagged = 0;
  private readonly standIns = new StandIns();
  private readonly notice: (topic: string, message: string) => void;

  constructor(
    private readonly services: Services,
    private readonly metrics: RewardMetrics,
    private readonly settings: { maxPending: number; onNotice?: (message: string) => void },
  ) {
    this.maxBatch = Math.min(LIMITS.batch, settings.maxPending);
    this.notice = throttledNotices(settings.onNotice, NOTICE_EVERY_MS);
    metrics.watch("rollouts_pending", "Rollouts in hand.", () => this.pending);
  }

  async score(requests: readonly RolloutRequest[], options: BatchOptions): Promise<Reward[]> {
    const { maxPending } = this.settings;
    if (requests.length > this.maxBatch)
      throw new HttpError(
        413,
        "too_large",
        `A request may hold ${this.maxBatch} rollouts, and this has ${requests.length}. Send whole groups in several.`,
      );
    requireRoom("rollouts", requests.length, this.pending, maxPending);
    this.pending += requests.length;
    try {
      const results = await this.scoreAll(requests, options);
      // Nobody will train on these.
      if (!options.signal.aborted) for (const result of results) this.account(result);
      return results;
    } finally {
      this.pending -= requests.length;
    }
  }

  private async scoreAll(requests: readonly RolloutRequest[], options: BatchOptions): Promise<Reward[]> {
    const scored: Promise<Scored>[] = [];
    const keys: string[] = [];
    const atLimit = new AbortController();
    const signal = AbortSignal.any([options.signal, atLimit.signal]);
    const watched = (one: Scored): Scored => {
      const failure = one.result.failures.find(({ cause }) => cause === AT_COST_LIMIT);
      if (failure) atLimit.abort(new HttpError(402, AT_COST_LIMIT, failure.message));
      return one;
    };
    for (const [at, request] of requests.entries()) {
      if (at % STARTED_AT_ONCE === STARTED_AT_ONCE - 1) await setImmediate();
      const reference = referenceOf(request);
      scored.push(scoreRollout(request, reference, this.services, { ...options, signal }).then(watched));
      if (options.fill) keys.push(hashOf(request.group ?? [reference, request.prompt]));
    }
    const groups = options.fill ? this.standIns.groupsOf(keys, scored) : [];
    const all = await Promise.all(scored);
    // With nulls or stand-ins, a trainer would go on and learn from whatever costs nothing.
    if (atLimit.signal.aborted) {
      this.notice(AT_COST_LIMIT, `Requests are refused. ${atLimit.signal.reason.message}`);
      throw atLimit.signal.reason;
    }
    if (!options.fill) return all.map(({ result }) => result);

    // What was cancelled says nothing of its group.
    if (options.signal.aborted) throw new HttpError(408, "cancelled", "The client went away.");
    return Promise.all(
      all.map(async (one, at) => {
        for (const { part, cause, message } of options.mayRefuse ? one.result.failures : []) {
          if (!OUTAGES.includes(cause) || (await this.standIns.meanOf(part, groups[at])) !== undefined) continue;
          this.account(one.result);
          throw new HttpError(
            503,
            cause,
            `The ${part} of this rollout, and of all its group, cannot be scored now: ${message}`,
            1,
          );
        }
        return { ...one.result, filled: await this.standIns.fill(one, groups[at]) };
      }),
    );
  }

  private account(result: Reward): void {
    this.metrics.countReward(result);
    this.untagged = result.notes.includes("no_caption") && result.notes.includes("no_answer") ? this.untagged + 1 : 0;
    if (this.untagged === UNTAGGED_BEFORE_NOTICE) {
      const advice = "If the tags are special tokens, the trainer removes them as it decodes; see docs/trainers.md.";
      this.settings.onNotice?.(
        `${this.untagged} rollouts in a row have no caption and no answer block, and score 0. ${advice}`,
      );
    }
    for (const { part, cause, message } of result.failures) {
      this.notice(
        `${part} ${cause}`,
        `A rollout has no ${part} score (${cause}; /metrics counts them all): ${message}`,
      );
    }
  }
}
