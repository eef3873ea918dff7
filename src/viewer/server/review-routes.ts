import { Hono } from "hono";
import { z } from "zod";
import { appendDecision, type NewDecision } from "../../datasets/review/review-file.js";
import { HttpError } from "../../http/errors.js";
import { readBody } from "../../http/routes.js";
import type { DecisionRequest, Undone } from "../api.js";
import type { Folder } from "../folders/folder.js";
import type { TableRow } from "../table/table-spec.js";
import { type InFolder, requireRow } from "./table-routes.js";

const MAX_EDIT_CHARS = 100_000;

const key = z.string();
const text = z.string().max(MAX_EDIT_CHARS, `must have at most ${MAX_EDIT_CHARS} characters`);
const decisionRequest: z.ZodType<DecisionRequest> = z.union([
  z.object({ key, action: z.enum(["accept", "reject", "clear"]) }),
  z.object({ key, action: z.literal("edit"), edits: z.record(z.string(), text.nullable()) }),
]);

export function reviewRoutes(): Hono<InFolder> {
  return new Hono<InFolder>()
    .post("/tables/:table/:number{[0-9]{1,12}}", async (context) => {
      const { folder } = context.var;
      const request = await readBody(context, decisionRequest);
      const { table, number } = context.req.param();
      return context.json(await folder.review.inTurn(() => decide(folder, table, Number(number), request)));
    })
    .post("/undo", async (context) =>
      context.json(await context.var.folder.review.inTurn(() => undo(context.var.folder))),
    );
}

async function decide(folder: Folder, name: string, number: number, request: DecisionRequest): Promise<object> {
  const table = await folder.table(name);
  const { reviewKind: kind, checkEdits, applyReview, noun } = table.spec;
  const { row, place, key, id } = await requireRow(table, number);
  if (!kind || !key || !row || (request.action === "edit" && !checkEdits))
    throw new HttpError(400, "bad_request", `This ${noun} cannot take that decision.`);
  if (key !== request.key)
    throw new HttpError(409, "row_changed", `This ${noun} has changed since it was shown. Reload the page.`);
  const decision = { kind, row_id: id, ...request };
  const review = await folder.review.reviewAfter(decision, decision);
  if (request.action === "edit") checkEdits?.({ number, row, place }, review.edits);
  await applyReview?.({ number, row, place }, review);
  await appendDecision(folder.reviewFoldersOf(place.file).at(-1) as string, decision);
  return review;
}

async function undo(folder: Folder): Promise<Undone> {
  const specs = await folder.tables();
  const latest = await folder.review.latest(specs.map(({ reviewKind }) => reviewKind));
  if (!latest) throw new HttpError(409, "nothing_to_undo", "There is no decision to undo.");
  const { decision, home } = latest;
  const undoing: NewDecision = { action: "undo", undoes: decision.id };
  const spec = specs.find(({ reviewKind }) => reviewKind === decision.kind);
  const table = spec && (await folder.table(spec.name));
  if (spec?.applyReview) await table?.whole;
  const number = table?.index.numberOf(decision.key) ?? null;
  if (table && number !== null && spec.applyReview)
    await spec.applyReview(
      (await requireRow(table, number)) as TableRow,
      await folder.review.reviewAfter(undoing, decision),
    );
  await appendDecision(home, undoing);
  return { decision, table: number === null ? null : (spec?.name ?? null), number };
}
