import { dirname, join } from "node:path";
import { activeDecisions, type RowDecision } from "../../datasets/review/decisions.js";
import { mergeLogs, readDecisions } from "../../datasets/review/review-file.js";
import { REVIEW_FILE } from "../../datasets/select-files.js";
import { cacheUntilChanged } from "./cache-until-changed.js";

interface LoadedLogs {
  /** Maps a decision's id to the folder whose log holds it. */
  logFolders: Map<string, string>;
  active: RowDecision[];
  byKind: Map<string, RowDecision[]>;
}

/** Reviewers' verdicts and edits on a folder's rows. The logs are reloaded on change, as two people may review at once. */
export class ReviewLog {
  private readonly current: () => Promise<LoadedLogs>;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(findFolders: () => Promise<string[]>) {
    this.current = cacheUntilChanged(
      async () => (await findFolders()).map((folder) => join(folder, REVIEW_FILE)),
      async (files) => {
        const folders = files.map((file) => dirname(file));
        const logs = await Promise.all(folders.map(readDecisions));
        const logFolders = new Map(logs.flatMap((log, at) => log.map(({ id }) => [id, folders[at]] as const)));
        return { logFolders, active: activeDecisions(mergeLogs(logs)), byKind: new Map() };
      },
    );
  }

  /** The decisions in effect on one kind of row, such as traces. It is the same array until a log changes, for caching. */
  async decisions(kind: string | undefined): Promise<readonly RowDecision[]> {
    if (kind === undefined) return NONE;
    const { active, byKind } = await this.current();
    const ofKind = byKind.get(kind) ?? active.filter((decision) => decision.kind === kind);
    byKind.set(kind, ofKind);
    return ofKind;
  }

  /** The most recent decision, together with any others that the same bulk action made. */
  async latest(kinds: readonly (string | undefined)[]): Promise<RowDecision[]> {
    const { active } = await this.current();
    const last = active.findLast(({ kind }) => kinds.includes(kind));
    return last?.batch ? active.filter(({ batch }) => batch === last.batch) : last ? [last] : [];
  }

  /** Maps a decision's id to the folder whose log holds it. A line that undoes or replaces it must go in the same log. */
  async logFolders(): Promise<ReadonlyMap<string, string>> {
    return (await this.current()).logFolders;
  }

  /** Runs changes one at a time, so that two quick undos revert two different decisions. */
  runExclusive<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(change);
    this.queue = result.catch(() => {});
    return result;
  }
}

const NONE: readonly RowDecision[] = [];
