import { LRUCache } from "lru-cache";
import { round, sum } from "../../support/numbers.js";
import type { Scored } from "./rollout-scorer.js";
import { type Filled, PARTS, type Part } from "./schemas.js";
import { combine } from "./weights.js";

/** Any value would do: a group in which all have the same gives no advantage. */
const FLAT = 0.5;
/** Longer than a step's rollouts take to arrive one by one, and shorter than an epoch. */
const GROUP_MEMORY_MS = 300_000;
const MOST_REMEMBERED = 256;

interface Group {
  members: Promise<Scored>[];
  /** Parts that had to be flat for one member, and so are for all that follow. */
  flat: Set<Part>;
}

/**
 * Values for a trainer that cannot abstain. A part that failed takes the mean of that part over the rest of its group,
 * which leaves the group's mean as it is and gives the rollout no advantage from that part.
 */
export class StandIns {
  private readonly recent = new LRUCache<string, Group>({ max: 20_000, ttl: GROUP_MEMORY_MS });

  /** Sorts a request's rollouts into groups. One that comes alone joins those of other recent requests. */
  groupsOf(keys: readonly string[], scored: readonly Promise<Scored>[]): Group[] {
    const groups = new Map<string, Group>();
    for (const [at, key] of keys.entries()) {
      const group = groups.get(key) ??
        (keys.length === 1 ? this.recent.get(key) : undefined) ?? { members: [], flat: new Set() };
      group.members.push(scored[at]);
      groups.set(key, group);
    }
    if (keys.length === 1) {
      const group = groups.get(keys[0]) as Group;
      group.members.splice(0, group.members.length - MOST_REMEMBERED);
      this.recent.set(keys[0], group, { noUpdateTTL: true });
    }
    return keys.map((key) => groups.get(key) as Group);
  }

  /** The mean of a part over the members that have it, once those in hand are done. */
  async meanOf(part: Part, { members }: Group): Promise<number | undefined> {
    const known = (await Promise.all(members)).flatMap(({ result }) => result[part] ?? []);
    return known.length > 0 ? round(sum(known) / known.length, 4) : undefined;
  }

  async fill({ result, weights }: Scored, group: Group): Promise<Filled> {
    const parts = { format: result.format, accuracy: FLAT, caption: FLAT };
    const stoodIn: Part[] = [];
    for (const part of PARTS) {
      const value = result[part] ?? (await this.meanOf(part, group));
      if (value === undefined) group.flat.add(part);
      else if (!group.flat.has(part)) parts[part] = value;
      if (result[part] === null || group.flat.has(part)) stoodIn.push(part);
    }
    const { reward, outcome } = combine(parts, weights) as { reward: number; outcome: number };
    return { reward, outcome, accuracy: parts.accuracy, caption: parts.caption, stood_in: stoodIn };
  }
}
