import { createReadStream, existsSync, renameSync, rmSync, utimesSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import { deserialize } from "node:v8";
import { jsonRecords } from "../../datasets/json-records.js";
import { UNREVIEWED } from "../../datasets/review/decisions.js";
import type { Row } from "../../datasets/rows.js";
import { messageOf } from "../../support/errors.js";
import { closeStream } from "../../support/files.js";
import type { IndexProgress, TableStats } from "../api.js";
import { toEntry } from "./entries.js";
import { computeHistogram } from "./histogram.js";
import { indexPaths, isStaged } from "./index-cache.js";
import { isParquet, ParquetRows, rowAt } from "./parquet-rows.js";
import { readBatches } from "./read-batches.js";
import { RowIndex, type StoredRow } from "./row-index.js";
import type { TableSpec } from "./table-spec.js";

/** An index that took less time than this to build is not cached. */
const MIN_CACHED_BUILD_MS = 2000;
/** Warm-up waits this long, so that it does not compete with the browser's first drawing of the list. */
const WARM_UP_AFTER_MS = 300;

type Distributions = Pick<TableStats, "categories" | "histograms" | "filled">;

export interface FoundRow extends Pick<StoredRow, "id" | "key" | "place" | "fault"> {
  number: number;
  /** Undefined if this part of the file could not be parsed. */
  row: Row | undefined;
}

/** The rows of some data files, until the files change. It indexes them in the background, and serves the rows so far. */
export class Table {
  index: RowIndex;
  /** Resolves when every row is indexed, or reading has failed. */
  readonly indexed: Promise<void>;
  private shareRead = 0;
  private error: string | null = null;
  private readonly stopping = new AbortController();
  private readonly paths: { complete: string; partial: string };
  private readonly parquet: ParquetRows | undefined;
  private warming: Promise<unknown> | undefined;
  private stats: { rows: number; found: Promise<Distributions> } | undefined;

  constructor(
    readonly spec: TableSpec,
    readonly signature: string,
    encoding: string,
  ) {
    this.paths = indexPaths(signature);
    this.parquet = "expected" in spec && spec.files.every(isParquet) ? new ParquetRows(spec.files) : undefined;
    const isCached = existsSync(this.paths.complete);
    if (isCached) utimesSync(this.paths.complete, new Date(), new Date());
    this.index = new RowIndex(isCached ? this.paths.complete : this.paths.partial, spec.columns);
    this.shareRead = isCached ? 1 : 0;
    this.indexed = isCached ? Promise.resolve() : this.read(encoding);
  }

  get indexing(): IndexProgress {
    return { rows: this.index.rows, share: this.shareRead, error: this.error };
  }

  /** Waits briefly until `rows` rows are indexed, so that a small table is never shown half read. */
  async awaitRows(rows: number, timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    while (this.shareRead < 1 && this.index.rows < rows && performance.now() < deadline) await setTimeout(10);
  }

  /** Returns undefined if the row does not exist, or has not been reached yet. */
  async row(number: number): Promise<FoundRow | undefined> {
    const stored = this.index.stored(number);
    if (stored) return { ...stored, number, row: await this.loadRow(stored) };
    const found = this.shareRead < 1 || this.error ? await this.parquet?.at(number) : undefined;
    if (!found) return undefined;
    const entry = await toEntry({ ...found, progress: 0 }, number, this.spec.summarise.run, false);
    return { ...entry, number, row: found.row };
  }

  /** Loads code and Parquet metadata ahead of the first click on a row. Errors are left for that request to report. */
  warmUp(): void {
    this.warming ??= setTimeout(WARM_UP_AFTER_MS, undefined, { signal: this.stopping.signal })
      .then(async () => {
        const first = await this.row(1);
        if (first?.row) await this.spec.describe?.({ ...first, row: first.row }, UNREVIEWED);
        if (this.shareRead < 1) await this.parquet?.at(Number.POSITIVE_INFINITY);
      })
      .catch(() => {});
  }

  /** During indexing, the result is recomputed only when the row count has grown by a tenth. */
  distributions(): Promise<Distributions> {
    const { rows } = this.index;
    if (!this.stats || rows > this.stats.rows * (this.shareRead < 1 ? 1.1 : 1))
      this.stats = { rows, found: this.computeDistributions() };
    return this.stats.found;
  }

  async close(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled([this.indexed, this.stats?.found]);
    this.index.close();
    rmSync(this.paths.partial, { force: true });
  }

  private async read(encoding: string): Promise<void> {
    const startedAt = performance.now();
    const { signal } = this.stopping;
    try {
      for await (const batch of readBatches(this.spec, encoding, signal)) {
        this.index.add(batch);
        this.shareRead = Math.min(0.999, batch[batch.length - 1].progress);
        await setImmediate(undefined, { signal });
      }
      const isCacheable = "expected" in this.spec && !this.spec.files.some(isStaged);
      if (isCacheable && performance.now() - startedAt > MIN_CACHED_BUILD_MS) this.moveToCache();
    } catch (error) {
      this.error = messageOf(error);
    }
    this.shareRead = 1;
  }

  /** Yields to other requests between columns. Meanwhile `moveToCache` may replace `this.index`. */
  private async computeDistributions(): Promise<Distributions> {
    const found: Distributions = { categories: {}, histograms: {}, filled: [] };
    for (const { name, type, histogram: marks } of this.spec.columns) {
      await setImmediate();
      if (type === "category") found.categories[name] = this.index.categories(name);
      const values = marks?.map(({ value }) => value);
      const histogram = values && computeHistogram(this.index.numbers(name), values);
      if (histogram) found.histograms[name] = histogram;
      if (this.index.isFilled(name)) found.filled.push(name);
    }
    return found;
  }

  private moveToCache(): void {
    this.index.close();
    // Another viewer may already have that index open, and Windows would then refuse the rename.
    if (!existsSync(this.paths.complete)) renameSync(this.paths.partial, this.paths.complete);
    this.index = new RowIndex(this.paths.complete, this.spec.columns);
  }

  private async loadRow({ place, offset, body }: StoredRow): Promise<Row | undefined> {
    if (body !== null) return deserialize(Buffer.from(body, "base64"));
    if (offset === null) return place.line === undefined ? rowAt(place) : undefined;
    const stream = createReadStream(place.file, { start: offset, encoding: "utf8" });
    try {
      for await (const record of jsonRecords(stream)) return "row" in record ? record.row : undefined;
      return undefined;
    } finally {
      await closeStream(stream);
    }
  }
}
