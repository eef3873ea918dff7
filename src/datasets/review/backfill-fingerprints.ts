import { statSync } from "node:fs";
import { resolve } from "node:path";
import { activeDecisions, type NewDecision } from "./decisions.js";
import { indexOtherFiles } from "./find-reviewed-rows.js";
import { appendDecisions, readDecisions } from "./review-file.js";
import type { ReviewKind } from "./review-kind.js";

/**
 * Adds fingerprints (`names`: hashes that find a row again after it changes) to the review decisions that identify their
 * row only by its exact `key`. It appends them to the log as `link` entries. A build calls it before replacing the rows.
 */
export async function backfillFingerprints(out: string, kind: ReviewKind, signal?: AbortSignal): Promise<void> {
  const folder = resolve(out);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  const keyOnly = activeDecisions(await readDecisions(folder)).filter(
    (decision) => decision.kind === kind.name && !decision.names,
  );
  if (keyOnly.length === 0) return;
  const find = await indexOtherFiles([folder], [], kind, keyOnly, { encoding: "utf-8", signal });
  const links = [...new Set(keyOnly.map(({ key }) => key))].flatMap((key): NewDecision[] => {
    // The row may be in several configs. The one with more columns gives more fingerprints.
    const [row] = [...find(key)].sort((a, b) => b.names.similar.length - a.names.similar.length);
    return row ? [{ action: "link", kind: kind.name, key, names: row.names, parts: row.parts }] : [];
  });
  await appendDecisions(folder, links);
}
