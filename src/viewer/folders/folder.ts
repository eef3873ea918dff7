import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type FindOptions, findSources } from "../../datasets/find-sources.js";
import { reviewFolders } from "../../datasets/review/review-folders.js";
import { HttpError } from "../../http/errors.js";
import type { RunReport } from "../../jobs/job.js";
import { isWithin } from "../../jobs/output/output-folder.js";
import { FAILURES_FILE, REPORT_FILE } from "../../jobs/output/row-ledger.js";
import { statePath } from "../../jobs/state/state-folder.js";
import { type FolderStatus, readReport, readStatus, runFolderOf } from "../../jobs/state/status.js";
import { codeOf, RecapkitError } from "../../support/errors.js";
import { memoizedAsync } from "../../support/memo.js";
import { excerpt } from "../../support/text.js";
import { FAULT_COLUMN } from "../api.js";
import { failuresTable } from "../kinds/failures.js";
import type { FolderContents, FolderKind } from "../kinds/kind.js";
import type { ViewerSettings } from "../options.js";
import { indexSignature, isStaged } from "../table/index-cache.js";
import { Table } from "../table/table.js";
import type { TableSpec } from "../table/table-spec.js";
import { ReviewLog } from "./review-log.js";

/** How long the list of a folder's tables is cached. */
const TABLE_LIST_TTL_MS = 1000;
/** A running job's files change all the time. They are indexed again at most this often. */
const REINDEX_INTERVAL_MS = 3000;

export type ViewerKind = FolderKind<Folder>;

/** Returns null for a folder that no recapkit job wrote. */
export function readStatusIfAny(input: string): Promise<FolderStatus | null> {
  return readStatus(input).catch((error) => (codeOf(error) === "input_not_found" ? null : Promise.reject(error)));
}

/**
 * Whether the old index can serve while the new one is built. It can if it holds copies of rows that `derive` computed, or
 * if a running job only appends to its file. It cannot if a review decision changes the rows, as that must show at once.
 */
function canServeStale(older: TableSpec, newer: TableSpec): boolean {
  if ("derive" in newer) return !newer.applyReview;
  return newer.files.length === 1 && isStaged(newer.files[0]) && older.files[0] === newer.files[0];
}

/** One job output or dataset in the viewer: a folder or a single file. It owns the open tables and the review log. */
export class Folder {
  readonly path: string;
  /** The folder that holds the report, the failures and the run state. */
  readonly runPath: string;
  readonly review: ReviewLog;
  readonly contents: () => Promise<FolderContents>;
  private isOpen = false;
  private specs: { at: number; found: Promise<TableSpec[]> } | undefined;
  private readonly opened = new Map<string, { shown: Table; at: number; next?: Table }>();
  private readonly replacedTables = new Set<Table>();

  constructor(
    readonly name: string,
    readonly input: string,
    readonly kind: ViewerKind,
    readonly settings: ViewerSettings,
    /** Outputs and datasets inside this folder. They are listed separately, so their files are left out here. */
    private readonly nested: readonly string[] = [],
  ) {
    this.path = statSync(input, { throwIfNoEntry: false })?.isDirectory() ? input : dirname(input);
    this.runPath = this.path === input ? input : runFolderOf(input);
    this.review = new ReviewLog(async () => {
      const files = (await this.tables()).flatMap(({ reviewKind, files }) => (reviewKind ? files : []));
      const oneOfEachFolder = new Map(files.map((file) => [dirname(file), file])).values();
      return [...new Set([...oneOfEachFolder].flatMap((file) => this.reviewFoldersOf(file)))];
    });
    this.contents = memoizedAsync(async () => {
      const contents = (await kind.load()).open(this);
      this.isOpen = true;
      return contents;
    });
  }

  report<Report extends RunReport>(): Report | undefined {
    return this.published(REPORT_FILE) ? (readReport(this.runPath) as Report | undefined) : undefined;
  }

  /** The folders whose review logs apply to this file. New decisions are written to the last one. */
  reviewFoldersOf(file: string): string[] {
    return isStaged(file) ? [resolve(this.path)] : reviewFolders(file);
  }

  /** Returns `path`, or throws if it links outside the folder, other than to a Hugging Face cache's blob. */
  checkInside(path: string): string {
    const real = realpathSync(this.path);
    const blobs = basename(dirname(real)) === "snapshots" ? [join(real, "../../blobs")] : [];
    if (!existsSync(path) || [real, this.input, ...blobs].some((place) => isWithin(path, place))) return path;
    const remedy = "Copy the file in, or view the folder that holds it.";
    throw new RecapkitError("outside_folder", `${path} links to a file outside ${this.path}. ${remedy}`);
  }

  /** The folder's data files, chosen as any command would choose them. The list is empty if there are none yet. */
  async dataFiles(choice: FindOptions = {}): Promise<string[]> {
    const { config, split } = this.settings;
    try {
      const sources = await findSources([this.input], { config, split, allSplitsOfConfig: !split, ...choice });
      return sources
        .filter(({ name }) => !this.nested.some((other) => isWithin(name, other)))
        .map(({ name }) => this.checkInside(name));
    } catch (error) {
      if (codeOf(error) === "input_not_found" && !config && !split) return [];
      throw error;
    }
  }

  /** The path of a finished output file, if it exists. */
  published(name: string): string | undefined {
    return this.ifPresent(join(this.runPath, name));
  }

  /** The path of an output file that a running or killed job has only partly written, if it exists. */
  staged(name: string): string | undefined {
    return this.ifPresent(join(statePath(this.runPath, "staging"), name));
  }

  ifPresent(path: string): string | undefined {
    return existsSync(path) ? this.checkInside(path) : undefined;
  }

  async tables(): Promise<TableSpec[]> {
    const known =
      this.specs && performance.now() - this.specs.at < TABLE_LIST_TTL_MS ? await this.specs.found : undefined;
    // The cached list is out of date if the job has just ended and removed its staged files.
    if (known?.every(({ files }) => files.filter(isStaged).every(existsSync))) return known;
    const found = this.contents().then(async (contents) => {
      const tables = await contents.tables();
      const failures = this.staged(FAILURES_FILE) ?? this.published(FAILURES_FILE);
      if (failures) tables.push(failuresTable(failures));
      return tables.map((spec) => ({ ...spec, columns: [...spec.columns, FAULT_COLUMN] }));
    });
    this.specs = { at: performance.now(), found };
    return found;
  }

  /** Opens a table, and indexes it again once its files change: in the background, if `canServeStale` allows. */
  async table(name: string): Promise<Table> {
    const spec = (await this.tables()).find((each) => each.name === name);
    if (!spec) throw new HttpError(404, "not_found", `${this.name} has no list named "${excerpt(name)}".`);
    const { encoding } = this.settings;
    const signature = indexSignature(spec, encoding);
    const entry = this.opened.get(name);
    if (entry?.shown.signature === signature) return entry.shown;
    if (entry && canServeStale(entry.shown.spec, spec)) {
      if (entry.next || entry.shown.indexing.share < 1 || performance.now() - entry.at < REINDEX_INTERVAL_MS)
        return entry.shown;
      const next = new Table(spec, signature, encoding);
      entry.next = next;
      next.indexed.then(() => this.opened.get(name)?.next === next && this.swapIn(name, next));
      return entry.shown;
    }
    const table = new Table(spec, signature, encoding);
    this.swapIn(name, table);
    return table;
  }

  /** Whether the table's files have changed since it was indexed. */
  async isBehind(table: Table): Promise<boolean> {
    const spec = (await this.tables()).find(({ name }) => name === table.spec.name);
    return spec !== undefined && indexSignature(spec, this.settings.encoding) !== table.signature;
  }

  async close(): Promise<void> {
    const tables = [...this.opened.values()].flatMap(({ shown, next }) => [shown, ...(next ? [next] : [])]);
    this.opened.clear();
    await Promise.all([...tables, ...this.replacedTables].map((table) => table.close()));
    if (this.isOpen) (await this.contents()).close?.();
  }

  /** The replaced table stays open for 10 seconds, so that requests in flight can finish with it. */
  private swapIn(name: string, table: Table): void {
    const entry = this.opened.get(name);
    this.opened.set(name, { shown: table, at: performance.now() });
    for (const old of [entry?.shown, entry?.next]) {
      if (!old || old === table) continue;
      this.replacedTables.add(old);
      setTimeout(() => this.replacedTables.delete(old) && old.close(), 10_000).unref();
    }
  }
}
