import { join } from "node:path";
import {
  type Decision,
  type RowDecision,
  type RowReview,
  reviewsOf,
  standing,
  UNREVIEWED,
} from "../../datasets/review/decisions.js";
import { appendDecision, type NewDecision, readDecisions } from "../../datasets/review/review-file.js";
import { REVIEW_FILE } from "../../datasets/select-files.js";
import { whileUnchanged } from "./while-unchanged.js";

/** A folder's decisions, read again whenever the file changes, as it does when two people review at once. */
export class ReviewLog {
  private readonly current: () => Promise<{ log: Decision[]; byKind: Map<string, Map<string, RowReview>> }>;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly folder: string,
    ownFile: (path: string) => string,
  ) {
    this.current = whileUnchanged(
      async () => [ownFile(join(folder, REVIEW_FILE))],
      async () => ({ log: await readDecisions(folder), byKind: new Map() }),
    );
  }

  async reviews(kind: string | undefined): Promise<ReadonlyMap<string, RowReview>> {
    if (kind === undefined) return NONE;
    const { log, byKind } = await this.current();
    const reviews = byKind.get(kind) ?? reviewsOf(log, kind);
    byKind.set(kind, reviews);
    return reviews;
  }

  async latest(): Promise<RowDecision | undefined> {
    return standing((await this.current()).log).at(-1);
  }

  /** What a row's review would be, were this added. */
  async reviewAfter(decision: NewDecision, { kind, key }: Pick<RowDecision, "kind" | "key">): Promise<RowReview> {
    const { log } = await this.current();
    return reviewsOf([...log, { id: "", at: "", ...decision }], kind).get(key) ?? UNREVIEWED;
  }

  async add(decision: NewDecision): Promise<void> {
    await appendDecision(this.folder, decision);
  }

  /** Runs changes one at a time, so that two quick undos take back two decisions. */
  inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(change);
    this.turn = result.catch(() => {});
    return result;
  }
}

const NONE: ReadonlyMap<string, RowReview> = new Map();
