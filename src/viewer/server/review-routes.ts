import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { z } from "zod";
import { after, type NewDecision, reviewsOf, UNREVIEWED } from "../../datasets/review/decisions.js";
import type { Lapse } from "../../datasets/review/follow.js";
import { appendDecisions } from "../../datasets/review/review-file.js";
import { CHOICES, type Choice, partsUnder, settlement } from "../../datasets/review/settle.js";
import { HttpError } from "../../http/errors.js";
import { readBody } from "../../http/routes.js";
import type { DecisionRequest, ListQuery, Settled, SettleRequest, Undone } from "../api.js";
import type { Folder } from "../folders/folder.js";
import { reviewOf } from "../folders/table-review.js";
import { parseListQuery } from "../table/list-query.js";
import type { IndexedRow } from "../table/row-index.js";
import type { Table } from "../table/table.js";
import type { TableRow } from "../table/table-spec.js";
import { type InFolder, requireRow } from "./table-routes.js";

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

export function reviewRoutes(): Hono<InFolder> {
  return new Hono<InFolder>()
    .post("/tables/:table/:number{[0-9]{1,12}}", async (context) => {
      const { folder } = context.var;
      const request = await readBody(context, decisionRequest);
      const { table, number } = context.req.param();
      return context.json(await folder.review.inTurn(() => decide(folder, table, Number(number), request)));
    })
    .post("/tables/:table/settle", async (context) => {
      const { folder } = context.var;
      const request = await readBody(context, settleRequest);
      const table = await folder.table(context.req.param("table"));
      const query = parseListQuery(context.req.query(), table.spec.columns);
      return context.json(await folder.review.inTurn(() => settle(folder, table, query, request)));
    })
    .post("/undo", async (context) =>
      context.json(await context.var.folder.review.inTurn(() => undo(context.var.folder))),
    );
}

async function decide(folder: Folder, name: string, number: number, request: DecisionRequest): Promise<object> {
  const table = await folder.table(name);
  const { reviewKind: kind, reviewing, checkEdits, applyReview, noun } = table.spec;
  const { row, place, key, id } = await requireRow(table, number);
  if (!kind || !key || !row || (request.action === "edit" && !checkEdits))
    throw new HttpError(400, "bad_request", `This ${noun} cannot take that decision.`);
  if (key !== request.key)
    throw new HttpError(409, "row_changed", `This ${noun} has changed since it was shown. Reload the page.`);
  const { byKey, lapsed } = await reviewOf(folder, table);
  const lapse = lapsed.get(key);
  // An edit is not a verdict, so it does not settle a lapsed rejection.
  const isSettled = request.action !== "edit" || lapse?.review.verdict !== "rejected";
  const decision = {
    kind,
    row_id: id,
    ...request,
    names: reviewing?.identify(row)?.names,
    settles: isSettled ? lapse?.decisions.map((each) => each.id) : undefined,
    parts: request.action === "edit" && reviewing ? partsUnder(request.edits, reviewing.partsOf(row)) : undefined,
  };
  const review = after(byKey.get(key) ?? UNREVIEWED, { id: "", at: "", ...decision });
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
): Promise<Settled> {
  await table.whole;
  const review = await reviewOf(folder, table);
  table.index.setReviews(review.byKey, review.lapsed);
  const keys = rows === "gone" ? [] : rows === "listed" ? table.index.keys({ ...query, review: "lapsed" }) : [rows.key];
  const lapses = rows === "gone" ? review.gone : keys.flatMap((each) => review.lapsed.get(each) ?? []);
  const [batch, homes] = [randomUUID(), await folder.review.homes()];
  const byHome = new Map<string, NewDecision[]>();
  let settled = 0;
  for (const lapse of lapses) {
    const lines = await linesFor(table, lapse, choice);
    const home = homes.get(lapse.decisions[0].id) as string;
    if (!byHome.has(home)) byHome.set(home, []);
    byHome.get(home)?.push(...lines.map((line) => ({ ...line, batch })));
    if (lines.length > 0) settled++;
  }
  for (const [home, lines] of byHome) await appendDecisions(home, lines);
  return { settled, left: lapses.length - settled };
}

async function linesFor(table: Table, lapse: Lapse<IndexedRow>, choice: Choice): Promise<NewDecision[]> {
  const { reviewing } = table.spec;
  const { id = "", row } = lapse.row ? await requireRow(table, lapse.row.number) : {};
  const identity = row && reviewing?.identify(row);
  const named = row && identity && reviewing && { id, ...identity, parts: reviewing.partsOf(row) };
  return settlement({ ...lapse, row: named }, choice);
}

async function undo(folder: Folder): Promise<Undone> {
  const specs = await folder.tables();
  const undone = await folder.review.latest(specs.map(({ reviewKind }) => reviewKind));
  const decision = undone.at(-1);
  if (!decision) throw new HttpError(409, "nothing_to_undo", "There is no decision to undo.");
  const spec = specs.find(({ reviewKind }) => reviewKind === decision.kind);
  const table = spec && (await folder.table(spec.name));
  if (spec?.applyReview) await table?.whole;
  const rows = new Set(undone.map((each) => each.key)).size;
  const number = rows > 1 ? null : (table?.index.numberOf(decision.key) ?? null);
  if (table && number !== null && spec.applyReview) {
    const rest = (await folder.review.decisions(decision.kind)).filter(({ id }) => id !== decision.id);
    await spec.applyReview(
      (await requireRow(table, number)) as TableRow,
      reviewsOf(rest).get(decision.key) ?? UNREVIEWED,
    );
  }
  await appendDecisions(
    (await folder.review.homes()).get(decision.id) as string,
    undone.map(({ id }) => ({ action: "undo", undoes: id })),
  );
  return { decision, rows, table: number === null ? null : (spec?.name ?? null), number };
}
