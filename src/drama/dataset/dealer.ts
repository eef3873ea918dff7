import type { Row } from "../../datasets/rows.js";
import { LETTERS } from "../../evaluation/answers/candidates.js";
import { hashOf } from "../../support/hash.js";
import { count, type Tally } from "../../support/numbers.js";
import type { Stage } from "../annotations/read-annotations.js";
import type { Split } from "./source-videos.js";
import type { VideoList } from "./video-list.js";

const PLACES = [0, 1, 2, 3];
const RL: Stage = "SFT+RL";

/**
 * Deals out right letters and RL stages, so that both are even at any size. A row that the folder has keeps its own, since
 * a decision on it, or a model trained on it, must not be undone by another video.
 */
export class Dealer {
  private readonly dealt = new Map<string, { row: Row; isCounted: boolean }>();
  private readonly clips = new Set<string>();
  private readonly counts: Tally = {};
  private readonly keepsStages: boolean;

  constructor(
    private readonly rlShare: number,
    { earlier, earlierClips, outOfTurn }: VideoList,
  ) {
    this.keepsStages = earlier.report?.settings.rl_share === rlShare;
    const [staying, undone] = [new Set(earlierClips), new Set(outOfTurn)];
    for (const clip of [...earlier.clips.values()].flat().filter(({ id }) => !undone.has(id))) {
      const [split, isCounted] = [String(clip.line.split), staying.has(clip)];
      for (const row of clip.rows) {
        this.clips.add(clip.id);
        this.dealt.set(keyOf(row, split), { row, isCounted });
        if (isCounted && row.q_type === "MC") count(this.counts, `${split} ${LETTERS.indexOf(String(row.answer))}`);
        if (isCounted && split === "train") this.countStage(row.q_type, row.stage);
      }
    }
  }

  hasDealt(clip: string): boolean {
    return this.clips.has(clip);
  }

  /** One of the places that are least used, in an order that cannot be learnt. */
  placeOf(asked: Row, split: Split): number {
    const before = this.dealt.get(keyOf(asked, split));
    const kept = PLACES.find((place) => LETTERS[place] === before?.row.answer);
    if (kept !== undefined && before?.isCounted) return kept;
    const uses = (place: number): number => this.counts[`${split} ${place}`] ?? 0;
    const lot = (place: number): string => hashOf([asked.qid, place]);
    const place = kept ?? [...PLACES].sort((a, b) => uses(a) - uses(b) || lot(a).localeCompare(lot(b)))[0];
    count(this.counts, `${split} ${place}`);
    return place;
  }

  stageOf(row: Row): Stage {
    const before = this.keepsStages ? this.dealt.get(keyOf(row, "train")) : undefined;
    const kept = before?.row.stage as Stage | undefined;
    if (kept && before?.isCounted) return kept;
    const [all, rl] = [`${row.q_type}`, `${row.q_type} ${RL}`].map((name) => this.counts[name] ?? 0);
    const stage = kept ?? (Math.ceil((all + 1) * this.rlShare) > rl ? RL : "SFT");
    this.countStage(row.q_type, stage);
    return stage;
  }

  private countStage(type: unknown, stage: unknown): void {
    for (const name of [`${type}`, `${type} ${stage}`]) count(this.counts, name);
  }
}

function keyOf({ qid, question }: Row, split: string): string {
  return JSON.stringify([split, qid, question]);
}
