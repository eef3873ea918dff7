import { statSync } from "node:fs";
import { fileSource } from "../source.js";
import type { NewDecision } from "./decisions.js";
import { indexReviewedRows } from "./find-reviewed-rows.js";
import { matchDecisions } from "./match-decisions.js";
import { activeDecisionsOfKind, appendDecisions, findDecisionLogs, readDecisions } from "./review-file.js";
import type { ReadOptions, ReviewKind } from "./review-kind.js";

/** If a build's input is itself a reviewed dataset, copies its rejections into the review log of `out`, once each. */
export async function inheritRejections(
  files: readonly string[],
  out: string,
  kind: ReviewKind,
  options: ReadOptions,
): Promise<void> {
  const sources = files.flatMap((name) => {
    const size = statSync(name, { throwIfNoEntry: false })?.size;
    return size ? fileSource(name, size) : [];
  });
  const logs = await findDecisionLogs(sources);
  const decisions = activeDecisionsOfKind(logs, kind.name);
  if (!decisions.some(({ action }) => action === "reject")) return;
  const find = await indexReviewedRows(sources, kind, decisions, options);
  const { byKey, rows } = matchDecisions(decisions, find);
  const known = new Set((await readDecisions(out)).flatMap((entry) => ("key" in entry ? entry.key : [])));
  const rejected = rows.filter(({ key }) => byKey.get(key)?.verdict === "rejected" && !known.has(key));
  await appendDecisions(
    out,
    rejected.map(({ id, key, names }): NewDecision => ({ action: "reject", kind: kind.name, row_id: id, key, names })),
  );
}
