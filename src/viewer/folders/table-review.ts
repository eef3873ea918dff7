import { type RowDecision, type RowReview, reviewsByKey } from "../../datasets/review/decisions.js";
import { indexOtherFiles, matchWithinInput, type ReviewedRow } from "../../datasets/review/find-reviewed-rows.js";
import type { Lapse, MatchedDecisions, RowLookup } from "../../datasets/review/match-decisions.js";
import type { IndexedRow } from "../table/row-index.js";
import type { Table } from "../table/table.js";
import type { Folder } from "./folder.js";

/** A folder's review decisions, matched to one table's rows. A decision whose row has changed or gone is a `Lapse`. */
export interface TableReview {
  byKey: ReadonlyMap<string, RowReview>;
  /** Decisions whose row has changed, by the row's new key. `gone` has those whose row was not found. */
  lapsed: ReadonlyMap<string, Lapse<IndexedRow>>;
  gone: Lapse<IndexedRow>[];
}

interface CacheEntry {
  latest?: { decisions: readonly RowDecision[]; isIndexed: boolean; review: Promise<TableReview> };
  /** A scan of the folder's other files for the rows of these decisions. It is slow, so it is reused. */
  others?: { ids: Set<string>; find: Promise<RowLookup<ReviewedRow>> };
}

const cache = new WeakMap<Table, CacheEntry>();

/** Cached per table. Until the table is fully indexed, decisions match by exact key only and none counts as lapsed. */
export async function loadTableReview(folder: Folder, table: Table): Promise<TableReview> {
  const decisions = await folder.review.decisions(table.spec.reviewKind);
  const cached = cache.get(table) ?? {};
  cache.set(table, cached);
  const isIndexed = table.indexing.share === 1 && table.indexing.error === null;
  if (cached.latest?.decisions !== decisions || cached.latest.isIndexed !== isIndexed) {
    const review = matchInTable(folder, table, decisions, isIndexed, cached).then(groupByRow);
    cached.latest = { decisions, isIndexed, review };
  }
  return cached.latest.review;
}

async function matchInTable(
  folder: Folder,
  table: Table,
  decisions: readonly RowDecision[],
  isIndexed: boolean,
  cached: CacheEntry,
): Promise<MatchedDecisions<IndexedRow>> {
  const { reviewing, files } = table.spec;
  if (!reviewing || !isIndexed) return { byKey: reviewsByKey(decisions), lapses: [] };
  return matchWithinInput(
    decisions,
    async () => (name) => table.index.findByName(name),
    (missing) => {
      const folders = [...new Set(files.flatMap((file) => folder.reviewFoldersOf(file)))];
      if (!cached.others || missing.some(({ id }) => !cached.others?.ids.has(id)))
        cached.others = {
          ids: new Set(missing.map(({ id }) => id)),
          find: indexOtherFiles(folders, files, reviewing, missing, { encoding: folder.settings.encoding }),
        };
      return cached.others.find;
    },
  );
}

function groupByRow({ byKey, lapses }: MatchedDecisions<IndexedRow>): TableReview {
  const lapsed = new Map(lapses.flatMap((lapse) => (lapse.row ? [[lapse.row.key, lapse] as const] : [])));
  return { byKey, lapsed, gone: lapses.filter(({ row }) => !row) };
}
