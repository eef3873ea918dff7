// Finds the rows that a log of human review decisions refers to, by their fingerprints (hashes, stored as `names`).
// A decision has lapsed if its row has since changed or gone.
import { dirname, resolve } from "node:path";
import { RecapkitError } from "../../support/errors.js";
import { findSources } from "../find-sources.js";
import type { Place } from "../rows.js";
import type { Source } from "../source.js";
import type { RowDecision } from "./decisions.js";
import { type MatchedDecisions, matchDecisions, type RowLookup, searchOrder } from "./match-decisions.js";
import { activeDecisionsOfKind, type DecisionLog, findDecisionLogs } from "./review-file.js";
import { reviewFolders } from "./review-folders.js";
import { allFingerprints, type ReadOptions, type ReviewKind } from "./review-kind.js";
import type { IdentifiedRow } from "./settle.js";

export interface ReviewedRow extends IdentifiedRow {
  place: Place;
  split: string | undefined;
}

type LookupBuilder<Target> = (decisions: readonly RowDecision[]) => Promise<RowLookup<Target>>;

/** Reads the files once, and builds a lookup of only those rows that these decisions may refer to. */
export async function indexReviewedRows(
  sources: readonly Source[],
  kind: ReviewKind,
  decisions: readonly RowDecision[],
  options: ReadOptions,
): Promise<RowLookup<ReviewedRow>> {
  const wanted = new Map(decisions.flatMap(searchOrder).map(([, name]): [string, ReviewedRow[]] => [name, []]));
  // A pipe can be read only once, and has no log beside it.
  const files = sources.filter(({ size }) => size > 0);
  for await (const { id, place, row, split } of files.length > 0 && wanted.size > 0 ? kind.read(files, options) : []) {
    const identity = row && kind.identify(row);
    if (!row || !identity) continue;
    const matches = allFingerprints(identity).filter((name) => wanted.has(name));
    if (matches.length === 0) continue;
    const found = { id, place, split, key: identity.key, names: identity.names, parts: kind.hashFields(row) };
    for (const name of matches) wanted.get(name)?.push(found);
  }
  return (name) => wanted.get(name) ?? [];
}

/** Like `indexReviewedRows`, for the other data files that these folders' logs cover. It skips `inputFiles`. */
export async function indexOtherFiles(
  folders: readonly string[],
  inputFiles: readonly string[],
  kind: ReviewKind,
  decisions: readonly RowDecision[],
  options: ReadOptions,
): Promise<RowLookup<ReviewedRow>> {
  const seen = new Set(inputFiles.map((name) => resolve(name)));
  const lookups: RowLookup<ReviewedRow>[] = [];
  // The user did not ask for these files, so one that cannot be read is treated as empty.
  const ignoreUnreadable = (error: unknown): undefined => {
    if (!(error instanceof RecapkitError) || options.signal?.aborted) throw error;
  };
  for (const folder of folders) {
    const sharesLog = (name: string): boolean => dirname(name) === folder || reviewFolders(name).includes(folder);
    for (const source of (await findSources([folder], { allConfigsAndSplits: true }).catch(ignoreUnreadable)) ?? []) {
      if (seen.has(source.name) || !sharesLog(source.name)) continue;
      seen.add(source.name);
      const lookup = await indexReviewedRows([source], kind, decisions, options).catch(ignoreUnreadable);
      if (lookup) lookups.push(lookup);
    }
  }
  return (name) => lookups.flatMap((find) => find(name));
}

/**
 * Matches decisions to the rows `within` an input. A log covers a whole folder, of which the input may be only a part,
 * so a decision whose row is found `elsewhere` in the folder has not lapsed.
 */
export async function matchWithinInput<Target extends { key: string }>(
  given: readonly RowDecision[],
  within: LookupBuilder<Target>,
  elsewhere: LookupBuilder<ReviewedRow>,
): Promise<MatchedDecisions<Target>> {
  const find = await within(given);
  const matched = matchDecisions(given, find);
  const missing = matched.lapses.flatMap(({ row, decisions }) => decisions.filter(({ names }) => !row || !names));
  if (missing.length === 0) return matched;

  const findOther = await elsewhere(missing);
  const withFingerprints = given.map((decision) => {
    const [other] = decision.names ? [] : findOther(decision.key);
    return other ? { ...decision, names: other.names, parts: other.parts } : decision;
  });
  const { byKey, lapses } = withFingerprints.some((decision, at) => decision !== given[at])
    ? matchDecisions(withFingerprints, await within(withFingerprints))
    : matched;
  const isElsewhere = (decision: RowDecision): boolean =>
    searchOrder(decision).some(([level, name]) => level !== "similar" && findOther(name).length > 0);
  return { byKey, lapses: lapses.filter(({ row, decisions }) => row || !decisions.some(isElsewhere)) };
}

/** Matches the decisions in these files' review logs to their rows. With no decisions, no row is read. */
export async function matchReviewLogs(
  sources: readonly Source[],
  kind: ReviewKind,
  options: ReadOptions,
): Promise<MatchedDecisions<ReviewedRow> & { logs: DecisionLog[] }> {
  const logs = await findDecisionLogs(sources);
  const decisions = activeDecisionsOfKind(logs, kind.name);
  const folders = logs.flatMap(({ folder }) => folder ?? []);
  const inputFiles = sources.map(({ name }) => name);
  const matched = await matchWithinInput(
    decisions,
    (wanted) => indexReviewedRows(sources, kind, wanted, options),
    (wanted) => indexOtherFiles(folders, inputFiles, kind, wanted, options),
  );
  // The rest of a hub dataset is not downloaded to look for a row, so a missing row does not count as lapsed.
  const onHub = new Set(logs.flatMap(({ folder, log }) => (folder ? [] : log.map(({ id }) => id))));
  const lapses = matched.lapses.filter(({ row, decisions: [first] }) => row || !onHub.has(first.id));
  return { byKey: matched.byKey, lapses, logs };
}
