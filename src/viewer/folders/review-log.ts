import { dirname, join } from "node:path";
import { type RowDecision, standing } from "../../datasets/review/decisions.js";
import { merged, readDecisions } from "../../datasets/review/review-file.js";
import { REVIEW_FILE } from "../../datasets/select-files.js";
import { whileUnchanged } from "./while-unchanged.js";

interface Logs {
  /** Maps a decision's id to the folder whose log holds it. */
  homes: Map<string, string>;
  standing: RowDecision[];
  byKind: Map<string, RowDecision[]>;
}

/**
 * The review decisions on a folder's rows. The logs are reloaded when they change, as two people may review at once.
 */
export class ReviewLog {
  private readonly current: () => Promise<Logs>;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(findFolders: () => Promise<string[]>) {
    this.current = whileUnchanged(
      async () => (await findFolders()).map((folder) => join(folder, REVIEW_FILE)),
      async (files) => {
        const folders = files.map((file) => dirname(file));
        const logs = await Promise.all(folders.map(readDecisions));
        const homes = new Map(logs.flatMap((log, at) => log.map(({ id }) => [id, folders[at]] as const)));
        return { homes, standing: standing(merged(logs)), byKind: new Map() };
      },
    );
  }

  /** The decisions of one kind that are in effect. Returns the same array until a log changes, so callers can cache. */
  async decisions(kind: string | undefined): Promise<readonly RowDecision[]> {
    if (kind === undefined) return NONE;
    const { standing, byKind } = await this.current();
    const own = byKind.get(kind) ?? standing.filter((decision) => decision.kind === kind);
    byKind.set(kind, own);
    return own;
  }

  /** The most recent decision, together with the rest of its batch. */
  async latest(kinds: readonly (string | undefined)[]): Promise<RowDecision[]> {
    const { standing } = await this.current();
    const last = standing.findLast(({ kind }) => kinds.includes(kind));
    return last?.batch ? standing.filter(({ batch }) => batch === last.batch) : last ? [last] : [];
  }

  /** Maps a decision's id to the folder whose log holds it. Its undo or settlement must be written there too. */
  async homes(): Promise<ReadonlyMap<string, string>> {
    return (await this.current()).homes;
  }

  /** Runs changes one at a time, so that two quick undos revert two different decisions. */
  inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.turn.then(change);
    this.turn = result.catch(() => {});
    return result;
  }
}

const NONE: readonly RowDecision[] = [];
