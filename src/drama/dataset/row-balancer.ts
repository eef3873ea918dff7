import type { Row } from "../../datasets/rows.js";
import { LETTERS } from "../../evaluation/answers/candidates.js";
import { hashOf } from "../../support/hash.js";
import { count, type Tally } from "../../support/numbers.js";
import type { Stage } from "../annotations/read-annotations.js";
import type { Split } from "./source-videos.js";
import type { VideoList } from "./video-list.js";

const POSITIONS = [0, 1, 2, 3];
const RL: Stage = "SFT+RL";

/**
 * Assigns each question's correct letter and each train row's stage (SFT, or SFT+RL for `rlShare` of them), so that both
 * are balanced at any dataset size. A row from an earlier run keeps what it had, so that reviews and models stay valid.
 */
export class RowBalancer {
  /** Earlier rows by key. `isCounted` says whether a row is already included in `counts`. */
  private readonly earlierRows = new Map<string, { row: Row; isCounted: boolean }>();
  private readonly clipsWithEarlierRows = new Set<string>();
  /** Its keys are "split position" for correct options, and "q_type" and "q_type stage" for train rows. */
  private readonly counts: Tally = {};
  private readonly keepsStages: boolean;

  constructor(
    private readonly rlShare: number,
    { earlier, earlierClips, outOfTurn: idsToRebalance }: VideoList,
  ) {
    this.keepsStages = earlier.report?.settings.rl_share === rlShare;
    const [retained, toReassign] = [new Set(earlierClips), new Set(idsToRebalance)];
    for (const clip of [...earlier.clips.values()].flat().filter(({ id }) => !toReassign.has(id))) {
      const [split, isCounted] = [String(clip.line.split), retained.has(clip)];
      for (const row of clip.rows) {
        this.clipsWithEarlierRows.add(clip.id);
        this.earlierRows.set(keyOf(row, split), { row, isCounted });
        if (isCounted && row.q_type === "MC") count(this.counts, `${split} ${LETTERS.indexOf(String(row.answer))}`);
        if (isCounted && split === "train") this.countStage(row.q_type, row.stage);
      }
    }
  }

  hasEarlierRows(clip: string): boolean {
    return this.clipsWithEarlierRows.has(clip);
  }

  /** Chooses the least used position for the correct option. Ties are broken by hash, so no pattern can be learnt. */
  chooseAnswerPosition(question: Row, split: Split): number {
    const before = this.earlierRows.get(keyOf(question, split));
    const kept = POSITIONS.find((position) => LETTERS[position] === before?.row.answer);
    if (kept !== undefined && before?.isCounted) return kept;
    const uses = (position: number): number => this.counts[`${split} ${position}`] ?? 0;
    const tieBreaker = (position: number): string => hashOf([question.qid, position]);
    const position =
      kept ?? POSITIONS.toSorted((a, b) => uses(a) - uses(b) || tieBreaker(a).localeCompare(tieBreaker(b)))[0];
    count(this.counts, `${split} ${position}`);
    return position;
  }

  chooseStage(row: Row): Stage {
    const before = this.keepsStages ? this.earlierRows.get(keyOf(row, "train")) : undefined;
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
