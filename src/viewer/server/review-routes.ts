import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { z } from "zod";
import { applyDecision, type NewDecision, reviewsByKey, UNREVIEWED } from "../../datasets/review/decisions.js";
import type { Lapse } from "../../datasets/review/match-decisions.js";
import { appendDecisions } from "../../datasets/review/review-file.js";
import { CHOICES, type Choice, editedFieldHashes, settleLapse } from "../../datasets/review/settle.js";
import { HttpError } from "../../http/errors.js";
import { readBody } from "../../http/routes.js";
import type { DecisionRequest, ListQuery, SettleRequest, SettleResult, UndoResult } from "../api.js";
import type { Folder } from "../folders/folder.js";
import { loadTableReview } from "../folders/table-review.js";
import { parseListQuery } from "../table/list-query.js";
import type { IndexedRow } from "../table/row-index.js";
import type { Table } from "../table/table.js";
import type { TableRow } from "../table/table-spec.js";
import { type FolderEnv, requireRow } from "./table-routes.js";

const MAX_EDIT_CHARS = 100_000;

const key = z.string();
const text = z.string().max(MAX_EDIT_CHARS, `must have at most ${MAX_EDIT_CHARS} characters`);
const decisionRequest: z.ZodType<DecisionRequest> = z.union([
  z.object({ key, action: z.enum(["accept", "reject", "clear"]) }),
  z.object({ key, action: z.literal("edit"), edits: z.record(z.string(), text.nullable()) }),
]);
const settleRequest: z.ZodType<SettleRequest> = z.object({
  choice: z.enum(CHOICES),
  rows: z.union([z.enum(["listed", "gone"]), z.object({ key })]),
});

/**
 * Routes that record a reviewer's decisions: decide on one row, settle, and undo. A decision has lapsed if its row has since
 * changed or gone, and to settle it is to keep, reject or discard it.
 */
export function reviewRoutes(): Hono<FolderEnv> {
  return new Hono<FolderEnv>()
    .post("/tables/:table/:number{[0-9]{1,12}}", async (context) => {
      const { folder } = context.var;
      const request = await readBody(context, decisionRequest);
      const { table, number } = context.req.param();
      return context.json(await folder.review.runExclusive(() => decide(folder, table, Number(number), request)));
    })
    .post("/tables/:table/settle", async (context) => {
      const { folder } = context.var;
      const request = await readBody(context, settleRequest);
      const table = await folder.table(context.req.param("table"));
      const query = parseListQuery(context.req.query(), table.spec.columns);
      return context.json(await folder.review.runExclusive(() => settle(folder, table, query, request)));
    })
    .post("/undo", async ({ var: { folder }, json }) => json(await folder.review.runExclusive(() => undo(folder))));
}

async function decide(folder: Folder, name: string, number: number, request: DecisionRequest): Promise<object> {
  const table = await folder.table(name);
  const { reviewKind: kind, reviewing, checkEdits, applyReview, noun } = table.spec;
  const { row, place, key, id } = await requireRow(table, number);
  if (!kind || !key || !row || (request.action === "edit" && !checkEdits))
    throw new HttpError(400, "bad_request", `This ${noun} cannot take that decision.`);
  if (key !== request.key)
    throw new HttpError(409, "row_changed", `This ${noun} has changed since it was shown. Reload the page.`);
  const { byKey, lapsed } = await loadTableReview(folder, table);
  const lapse = lapsed.get(key);
  // An edit is not a verdict, so it does not settle a lapsed rejection.
  const isSettled = request.action !== "edit" || lapse?.review.verdict !== "rejected";
  const decision = {
    kind,
    row_id: id,
    ...request,
    // `names` are fingerprints that find the row again if it changes. `parts` are hashes of what an edit depends on.
    names: reviewing?.identify(row)?.names,
    settles: isSettled ? lapse?.decisions.map((each) => each.id) : undefined,
    parts:
      request.action === "edit" && reviewing ? editedFieldHashes(request.edits, reviewing.hashFields(row)) : undefined,
  };
  const review = applyDecision(byKey.get(key) ?? UNREVIEWED, { id: "", at: "", ...decision });
  if (request.action === "edit") checkEdits?.({ number, row, place }, review.edits);
  await applyReview?.({ number, row, place }, review);
  await appendDecisions(folder.reviewFoldersOf(place.file).at(-1) as string, [decision]);
  return review;
}

async function settle(
  folder: Folder,
  table: Table,
  query: ListQuery,
  { choice, rows }: SettleRequest,
): Promise<SettleResult> {
  await table.indexed;
  const review = await loadTableReview(folder, table);
  table.index.setReviews(review.byKey, review.lapsed);
  const keys = rows === "gone" ? [] : rows === "listed" ? table.index.keys({ ...query, review: "lapsed" }) : [rows.key];
  const lapses = rows === "gone" ? review.gone : keys.flatMap((each) => review.lapsed.get(each) ?? []);
  const [batch, logFolders] = [randomUUID(), await folder.review.logFolders()];
  const linesByFolder = new Map<string, NewDecision[]>();
  let settled = 0;
  for (const lapse of lapses) {
    const lines = await settlementLines(table, lapse, choice);
    const logFolder = logFolders.get(lapse.decisions[0].id) as string;
    if (!linesByFolder.has(logFolder)) linesByFolder.set(logFolder, []);
    linesByFolder.get(logFolder)?.push(...lines.map((line) => ({ ...line, batch })));
    if (lines.length > 0) settled++;
  }
  for (const [logFolder, lines] of linesByFolder) await appendDecisions(logFolder, lines);
  return { settled, left: lapses.length - settled };
}

async function settlementLines(table: Table, lapse: Lapse<IndexedRow>, choice: Choice): Promise<NewDecision[]> {
  const { reviewing } = table.spec;
  const { id = "", row } = lapse.row ? await requireRow(table, lapse.row.number) : {};
  const identity = row && reviewing?.identify(row);
  const identifiedRow = row && identity && reviewing && { id, ...identity, parts: reviewing.hashFields(row) };
  return settleLapse({ ...lapse, row: identifiedRow }, choice);
}

async function undo(folder: Folder): Promise<UndoResult> {
  const specs = await folder.tables();
  const undone = await folder.review.latest(specs.map(({ reviewKind }) => reviewKind));
  const decision = undone.at(-1);
  if (!decision) throw new HttpError(409, "nothing_to_undo", "There is no decision to undo.");
  const spec = specs.find(({ reviewKind }) => reviewKind === decision.kind);
  const table = spec && (await folder.table(spec.name));
  if (spec?.applyReview) await table?.indexed;
  const rows = new Set(undone.map((each) => each.key)).size;
  const number = rows > 1 ? null : (table?.index.findByKey(decision.key) ?? null);
  if (table && number !== null && spec.applyReview) {
    const rest = (await folder.review.decisions(decision.kind)).filter(({ id }) => id !== decision.id);
    const review = reviewsByKey(rest).get(decision.key) ?? UNREVIEWED;
    await spec.applyReview((await requireRow(table, number)) as TableRow, review);
  }
  await appendDecisions(
    (await folder.review.logFolders()).get(decision.id) as string,
    undone.map(({ id }) => ({ action: "undo", undoes: id })),
  );
  return { decision, rows, table: number === null ? null : (spec?.name ?? null), number };
}
