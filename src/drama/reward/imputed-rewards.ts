import { LRUCache } from "lru-cache";
import { round, sum } from "../../support/numbers.js";
import { type ImputedReward, REWARD_PARTS, type RewardPart } from "./schemas.js";
import type { ScoredRollout } from "./score-rollout.js";
import { combineScores } from "./weights.js";

/** Used if a reward part (accuracy or caption) failed for a whole group. Any constant works: it gives no advantage. */
const FALLBACK_SCORE = 0.5;
/** Longer than one training step's rollouts take to arrive, and shorter than an epoch. */
const GROUP_TTL_MS = 300_000;
const MAX_GROUP_SIZE = 256;

/** The rollouts of one prompt, whose rewards GRPO compares with each other. */
interface Group {
  members: Promise<ScoredRollout>[];
  /** Parts that fell back to the constant for one member. Later members get it too, so that none gains an advantage. */
  constantParts: Set<RewardPart>;
}

/**
 * Imputes rewards for a trainer that cannot take a null. A part that failed gets its mean over the rest of the group,
 * which leaves the group's mean unchanged and gives the rollout no advantage from that part.
 */
export class RewardImputer {
  private readonly recent = new LRUCache<string, Group>({ max: 20_000, ttl: GROUP_TTL_MS });

  /** Returns each rollout's group. A request with a single rollout joins recent such requests that have its key. */
  assignGroups(keys: readonly string[], scored: readonly Promise<ScoredRollout>[]): Group[] {
    const groups = new Map<string, Group>();
    for (const [at, key] of keys.entries()) {
      const group = groups.get(key) ??
        (keys.length === 1 ? this.recent.get(key) : undefined) ?? { members: [], constantParts: new Set() };
      group.members.push(scored[at]);
      groups.set(key, group);
    }
    if (keys.length === 1) {
      const group = groups.get(keys[0]) as Group;
      group.members.splice(0, group.members.length - MAX_GROUP_SIZE);
      this.recent.set(keys[0], group, { noUpdateTTL: true });
    }
    return keys.map((key) => groups.get(key) as Group);
  }

  /** Waits for all members, then averages a part over those that have it. Undefined if none has. */
  async groupMean(part: RewardPart, { members }: Group): Promise<number | undefined> {
    const known = (await Promise.all(members)).flatMap(({ result }) => result[part] ?? []);
    return known.length > 0 ? round(sum(known) / known.length, 4) : undefined;
  }

  async impute({ result, weights }: ScoredRollout, group: Group): Promise<ImputedReward> {
    const parts = { format: result.format, accuracy: FALLBACK_SCORE, caption: FALLBACK_SCORE };
    const imputedParts: RewardPart[] = [];
    for (const part of REWARD_PARTS) {
      const value = result[part] ?? (await this.groupMean(part, group));
      if (value === undefined) group.constantParts.add(part);
      else if (!group.constantParts.has(part)) parts[part] = value;
      if (result[part] === null || group.constantParts.has(part)) imputedParts.push(part);
    }
    const { reward, outcome } = combineScores(parts, weights) as { reward: number; outcome: number };
    return { reward, outcome, accuracy: parts.accuracy, caption: parts.caption, stood_in: imputedParts };
  }
}
