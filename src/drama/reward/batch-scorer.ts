import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { HttpError } from "../../http/errors.js";
import { requireCapacity } from "../../http/limits.js";
import { hashOf } from "../../support/hash.js";
import { throttledNotices } from "../../support/notices.js";
import { describeUnknownVideo } from "./caption/caption-reference.js";
import { RewardImputer } from "./imputed-rewards.js";
import type { RewardMetrics } from "./metrics.js";
import { OUTAGE_CAUSES } from "./own-fault.js";
import { type Reference, readReference } from "./reference.js";
import { CAPTION_FIGURES, type CaptionFigure, LIMITS, type Reward, type RolloutRequest } from "./schemas.js";
import { type ScoredRollout, type ScoringServices, scoreRollout } from "./score-rollout.js";
import { AT_COST_LIMIT } from "./shared-budget.js";

export interface BatchOptions {
  /** For a client that retries: answer 503 if an outage leaves a whole group with no value to impute from. */
  rejectOnOutage?: boolean;
  signal: AbortSignal;
}

/** After starting this many rollouts, yield to the event loop so that model calls go out and other requests run. */
const YIELD_EVERY = 16;
const NOTICE_EVERY_MS = 60_000;
const UNTAGGED_BEFORE_NOTICE = 32;

/**
 * Scores batches of RL rollouts, limits how many are in progress, and records metrics. If a part of a reward (accuracy or
 * caption) fails, it can be imputed from the rollout's group: the other rollouts of the same prompt.
 */
export class BatchScorer {
  pending = 0;
  readonly maxBatch: number;
  /** The caption figures that the profile gives. */
  readonly figures: readonly CaptionFigure[];
  /** How many consecutive rollouts have had neither a caption nor an answer block. */
  private untaggedStreak = 0;
  private readonly imputer = new RewardImputer();
  private readonly notice: (topic: string, message: string) => void;

  constructor(
    private readonly services: ScoringServices,
    private readonly metrics: RewardMetrics,
    private readonly settings: { maxPending: number; onNotice?: (message: string) => void },
  ) {
    this.maxBatch = Math.min(LIMITS.batch, settings.maxPending);
    this.figures = services.extractor ? [] : CAPTION_FIGURES;
    this.notice = throttledNotices(settings.onNotice, NOTICE_EVERY_MS);
  }

  async score(requests: readonly RolloutRequest[], options: BatchOptions): Promise<Reward[]> {
    const { maxPending } = this.settings;
    if (requests.length > this.maxBatch) {
      const message = `A request may hold ${this.maxBatch} rollouts, and this has ${requests.length}.`;
      throw new HttpError(413, "too_large", `${message} Send whole groups in several.`);
    }
    requireCapacity("rollouts", requests.length, this.pending, maxPending);
    this.pending += requests.length;
    try {
      const results = await this.scoreAll(requests, options);
      // The results of a cancelled request are never trained on, so they are not counted.
      if (!options.signal.aborted) for (const result of results) this.record(result);
      return results;
    } finally {
      this.pending -= requests.length;
    }
  }

  private async scoreAll(requests: readonly RolloutRequest[], options: BatchOptions): Promise<Reward[]> {
    const references = await this.readReferences(requests);
    // A rollout that asks for no imputation still counts towards the mean of its group.
    const isFilled = requests.some(({ fill }) => fill);
    const scored: Promise<ScoredRollout>[] = [];
    const keys: string[] = [];
    const costLimit = new AbortController();
    const signal = AbortSignal.any([options.signal, costLimit.signal]);
    // Every rollout of the request listens to it.
    setMaxListeners(0, signal);
    const abortAtCostLimit = (rollout: ScoredRollout): ScoredRollout => {
      const failure = rollout.result.failures.find(({ cause }) => cause === AT_COST_LIMIT);
      if (failure) costLimit.abort(new HttpError(402, AT_COST_LIMIT, failure.message));
      return rollout;
    };
    for (const [at, request] of requests.entries()) {
      if (at % YIELD_EVERY === YIELD_EVERY - 1) await setImmediate();
      scored.push(scoreRollout(request, references[at], this.services, signal).then(abortAtCostLimit));
      if (isFilled) keys.push(hashOf(references[at].group ?? references[at]));
    }
    const groups = isFilled ? this.imputer.assignGroups(keys, scored) : [];
    const all = await Promise.all(scored);
    for (const { topic, message } of all.flatMap(({ warnings }) => warnings)) this.notice(topic, message);
    // At the cost limit the whole request fails. Otherwise training would go on with only the scores that cost nothing.
    if (costLimit.signal.aborted) {
      this.notice(AT_COST_LIMIT, `Requests are refused. ${costLimit.signal.reason.message}`);
      throw costLimit.signal.reason;
    }
    if (!isFilled) return all.map(({ result }) => result);

    // A cancelled request has no meaningful group means to impute from.
    if (options.signal.aborted) throw new HttpError(408, "cancelled", "The client went away.");
    return Promise.all(
      all.map(async (rollout, at) => {
        if (!requests[at].fill) return rollout.result;
        for (const { part, cause, message } of options.rejectOnOutage ? rollout.result.failures : []) {
          if (!OUTAGE_CAUSES.includes(cause) || (await this.imputer.groupMean(part, groups[at])) !== undefined)
            continue;
          this.record(rollout.result);
          const problem = `The ${part} of this rollout, and of all its group, cannot be scored now`;
          throw new HttpError(503, cause, `${problem}: ${message}`, 1);
        }
        return { ...rollout.result, filled: await this.imputer.impute(rollout, groups[at]) };
      }),
    );
  }

  /** Refuses an unknown video id before anything is paid for. Imputed, its rows would train on the outcome alone. */
  private async readReferences(requests: readonly RolloutRequest[]): Promise<Reference[]> {
    const { graphs, captionWeight } = this.services;
    const references: Reference[] = [];
    for (const [at, request] of requests.entries()) {
      if (at % YIELD_EVERY === YIELD_EVERY - 1) await setImmediate();
      references.push(readReference(request));
      const unknown = captionWeight > 0 && describeUnknownVideo(references[at], graphs);
      if (!unknown) continue;
      this.notice("unknown_video", `A request is refused. ${unknown}`);
      throw new HttpError(400, "unknown_video", unknown);
    }
    return references;
  }

  private record(result: Reward): void {
    this.metrics.countReward(result);
    this.untaggedStreak =
      result.notes.includes("no_caption") && result.notes.includes("no_answer") ? this.untaggedStreak + 1 : 0;
    if (this.untaggedStreak === UNTAGGED_BEFORE_NOTICE) {
      const advice = "If the tags are special tokens, the trainer removes them as it decodes; see docs/trainers.md.";
      this.settings.onNotice?.(
        `${this.untaggedStreak} rollouts in a row have no caption and no answer block, and score 0. ${advice}`,
      );
    }
    for (const { part, cause, message } of result.failures) {
      const notice = `A rollout has no ${part} score (${cause}; /metrics counts them all): ${message}`;
      this.notice(`${part} ${cause}`, notice);
    }
  }
}
