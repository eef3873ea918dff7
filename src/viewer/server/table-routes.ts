import { type Context, Hono } from "hono";
import { UNREVIEWED } from "../../datasets/review/decisions.js";
import { HttpError } from "../../http/errors.js";
import { toRowFault } from "../../support/errors.js";
import { excerpt, plural } from "../../support/text.js";
import type { ListQuery, Neighbours, OpenedRow, RowList, TableStats } from "../api.js";
import type { Folder } from "../folders/folder.js";
import { loadTableReview, type TableReview } from "../folders/table-review.js";
import { toFields } from "../kinds/fields.js";
import { parseListQuery } from "../table/list-query.js";
import type { FoundRow, Table } from "../table/table.js";

export type FolderEnv = { Variables: { folder: Folder } };

const PAGE_SIZE = 50;
/** How long a request waits for rows that have not been indexed yet. */
const INDEX_WAIT_MS = 400;
const SMALL_TABLE_WAIT_MS = 50;
const SHOWN_IDS = 10;

export function requestedPage(context: Context): number {
  const page = Math.floor(Number(context.req.query("page")));
  return Number.isSafeInteger(page) && page > 0 ? Math.min(page, 1e9) : 1;
}

export async function requireRow(table: Table, number: number): Promise<FoundRow> {
  let found = await table.row(number);
  if (!found) {
    await table.awaitRows(number, INDEX_WAIT_MS);
    found = await table.row(number);
  }
  if (found) return found;
  const { rows, share } = table.indexing;
  const { noun } = table.spec;
  if (share < 1) {
    const message = `Reading has reached row ${rows.toLocaleString("en-US")}. This one opens when it gets there.`;
    throw new HttpError(503, "not_yet", message, 1);
  }
  throw new HttpError(404, "not_found", `There is no ${noun} ${number}: the list has ${plural(rows, noun)}.`);
}

/** Opens the request's table, waits briefly for the rows that it needs, and loads the reviews into the index. */
async function prepareList(
  context: Context<FolderEnv>,
): Promise<{ table: Table; query: ListQuery; reviews: TableReview }> {
  const { folder } = context.var;
  const table = await folder.table(context.req.param("table") ?? "");
  const query = parseListQuery(context.req.query(), table.spec.columns);
  const isUnfiltered = Object.keys(context.req.query()).every((name) => name === "page");
  await table.awaitRows(isUnfiltered ? requestedPage(context) * PAGE_SIZE : Number.POSITIVE_INFINITY, INDEX_WAIT_MS);
  const reviews = await loadTableReview(folder, table);
  table.index.setReviews(reviews.byKey, reviews.lapsed);
  return { table, query, reviews };
}

/** Routes that read a table: a page of its list, its statistics, one row, and a row's neighbours. */
export function tableRoutes(): Hono<FolderEnv> {
  return new Hono<FolderEnv>()
    .get("/:table", async (context) => {
      const { table, query, reviews } = await prepareList(context);
      table.warmUp();
      const offset = (requestedPage(context) - 1) * PAGE_SIZE;
      const rows = table.index.list(query, PAGE_SIZE, offset).map(({ key, ...row }) => ({
        ...row,
        review: reviews.byKey.get(key ?? "") ?? null,
        isLapsed: reviews.lapsed.has(key ?? ""),
      }));
      return context.json({
        rows,
        matches: table.index.count(query),
        pageSize: PAGE_SIZE,
        indexing: table.indexing,
        lapsed: {
          changed: reviews.lapsed.size > 0 ? table.index.count({ ...query, review: "lapsed" }) : 0,
          gone: reviews.gone.length,
          goneIds: reviews.gone.slice(0, SHOWN_IDS).map(({ decisions }) => excerpt(decisions[0].row_id)),
        },
        isBehind: await context.var.folder.isBehind(table),
      } satisfies RowList);
    })
    .get("/:table/facts", async (context) => {
      const { table, query } = await prepareList(context);
      const count = (review: ListQuery["review"]): number => table.index.count({ ...query, review });
      const review = {
        unreviewed: table.spec.reviewKind ? count("unreviewed") : 0,
        accepted: count("accepted"),
        rejected: count("rejected"),
        edited: count("edited"),
        lapsed: count("lapsed"),
      };
      const { indexing } = table;
      return context.json({ ...(await table.distributions()), review, indexing } satisfies TableStats);
    })
    .get("/:table/:number{[0-9]{1,12}}/neighbours", async (context) => {
      const { table, query } = await prepareList(context);
      const { before, isMatch, ...sides } = table.index.neighbours(query, Number(context.req.param("number")));
      const matches = table.index.count(query);
      const page = Math.floor(Math.min(before, Math.max(0, matches - 1)) / PAGE_SIZE) + 1;
      return context.json({ ...sides, position: isMatch ? before + 1 : null, matches, page } satisfies Neighbours);
    })
    .get("/:table/:number{[0-9]{1,12}}", async (context) => {
      const { folder } = context.var;
      const table = await folder.table(context.req.param("table"));
      const { number, id, place, key, row, fault } = await requireRow(table, Number(context.req.param("number")));
      // Decisions whose row has changed (`lapsed`) can only be found in a complete index, so let a small table finish.
      await table.awaitRows(table.spec.reviewing ? Number.POSITIVE_INFINITY : 0, SMALL_TABLE_WAIT_MS);
      const reviews = await loadTableReview(folder, table);
      const review = reviews.byKey.get(key ?? "") ?? UNREVIEWED;
      const lapsed = reviews.lapsed.get(key ?? "")?.review ?? null;
      const opened: OpenedRow = { number, id, place, key, review, lapsed, fault, detail: undefined };
      try {
        if (row && !fault) opened.detail = await table.spec.describe?.({ number, row, place }, review);
      } catch (error) {
        opened.fault = toRowFault(error);
      }
      return context.json({ ...opened, detail: opened.detail ?? toFields(row ?? {}) });
    });
}
