import { join } from "node:path";
import {
  type Decision,
  type RowDecision,
  type RowReview,
  reviewsOf,
  standing,
  UNREVIEWED,
} from "../../datasets/review/decisions.js";
import { merged, type NewDecision, readDecisions } from "../../datasets/review/review-file.js";
import { REVIEW_FILE } from "../../datasets/select-files.js";
import { whileUnchanged } from "./while-unchanged.js";

interface Logs {
  byFolder: [folder: string, log: Decision[]][];
  log: Decision[];
  byKind: Map<string, Map<string, RowReview>>;
}

/** The decisions on a folder's rows, read again whenever a file changes, as it does when two people review at once. */
export class ReviewLog {
  private readonly current: () => Promise<Logs>;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(findFolders: () => Promise<string[]>) {
    this.current = whileUnchanged(
      async () => (await findFolders()).map((folder) => join(folder, REVIEW_FILE)),
      async (files) => {
        const folders = files.map((file) => join(file, ".."));
        const logs = await Promise.all(folders.map(readDecisions));
        return { byFolder: folders.map((folder, at) => [folder, logs[at]]), log: merged(logs), byKind: new Map() };
      },
    );
  }

  async reviews(kind: string | undefined): Promise<ReadonlyMap<string, RowReview>> {
    if (kind === undefined) return NONE;
    const { log, byKind } = await this.current();
    const reviews = byKind.get(kind) ?? reviewsOf(log, kind);
    byKind.set(kind, reviews);
    return reviews;
  }

  /** With the folder whose log holds it, which is where its undoing belongs. */
  async latest(kinds: readonly (string | undefined)[]): Promise<{ decision: RowDecision; home: string } | undefined> {
    const { log, byFolder } = await this.current();
    const decision = standing(log).findLast(({ kind }) => kinds.includes(kind));
    const [home] = byFolder.find(([, own]) => decision && own.includes(decision)) ?? [];
    return decision && home ? { decision, home } : undefined;
  }

  /** What a row's review would be, were this added. */
  async reviewAfter(decision: NewDecision, { kind, key }: Pick<RowDecision, "kind" | "key">): Promise<RowReview> {
    const { log } = await this.current();
    return reviewsOf([...log, { id: "", at: "", ...decision }], kind).get(key) ?? UNREVIEWED;
  }

  /** Runs changes one at a time, so that two quick undos take back two decisions. */
  inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(change);
    this.turn = result.catch(() => {});
    return result;
  }
}

const NONE: ReadonlyMap<string, RowReview> = new Map();
