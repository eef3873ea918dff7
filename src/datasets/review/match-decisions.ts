import {
  applyDecision,
  type FieldHashes,
  isEdited,
  isReviewed,
  type RowDecision,
  type RowReview,
  reviewsByKey,
  UNREVIEWED,
} from "./decisions.js";
import { idFingerprint } from "./review-kind.js";

/** Decisions that have lapsed: their row has changed or gone, so a person must decide again. */
export interface Lapse<Target> {
  /** The row as it is now, or undefined if it was not found. */
  row: Target | undefined;
  decisions: RowDecision[];
  /** The net result of the decisions. */
  review: RowReview;
  /** The hashes of the edited fields at the time of the edits. */
  parts: FieldHashes;
}

export interface MatchedDecisions<Target> {
  /** The reviews in force, by each row's current key. A review whose row was not found keeps its old key. */
  byKey: Map<string, RowReview>;
  lapses: Lapse<Target>[];
}

/** Returns the rows that have a given key or fingerprint. */
export type RowLookup<Target> = (name: string) => readonly Target[];

/** How a row matches a decision: it has the same content, was built from the same source, or only looks similar. */
type MatchLevel = "content" | "source" | "similar";
type Match = { decision: RowDecision; level: MatchLevel };

/** The fingerprints (hashes, stored as `names`) by which to look up a decision's row, the most certain first. */
export function searchOrder({ key, row_id, names }: RowDecision): [MatchLevel, string][] {
  const { content = [], source = [], similar = [idFingerprint(row_id)] } = names ?? {};
  const lists = { content: [...content, key], source, similar };
  return Object.entries(lists).flatMap(([level, list]) =>
    list.map((name): [MatchLevel, string] => [level as MatchLevel, name]),
  );
}

/** Matches each review decision to a dataset's current rows, and works out which still apply and which have lapsed. */
export function matchDecisions<Target extends { key: string }>(
  decisions: readonly RowDecision[],
  find: RowLookup<Target>,
): MatchedDecisions<Target> & { rows: Target[] } {
  const rows = new Map<string, { row: Target; matches: Match[] }>();
  const replacedIds = new Set(decisions.flatMap(({ settles = [] }) => settles));
  const unmatched: RowDecision[] = [];
  for (const decision of decisions) {
    const match = searchOrder(decision).find(([, name]) => find(name).length > 0);
    if (!match) {
      if (!replacedIds.has(decision.id)) unmatched.push(decision);
      continue;
    }
    for (const row of find(match[1])) {
      const entry = rows.get(row.key) ?? { row, matches: [] };
      rows.set(row.key, entry);
      if (entry.matches.at(-1)?.decision !== decision) entry.matches.push({ decision, level: match[0] });
    }
  }

  const byKey = reviewsByKey(unmatched);
  const lapses: Lapse<Target>[] = [];
  for (const [key, { row, matches }] of rows) {
    const { inForce, lapsed, decisions } = splitByValidity(matches);
    if (isReviewed(inForce)) byKey.set(key, inForce);
    // A rejected row is left out anyway, so its other decisions need no second look.
    if (inForce.verdict !== "rejected" && isReviewed(lapsed)) lapses.push(toLapse(row, decisions, lapsed));
  }
  const unmatchedByKey = new Map<string, RowDecision[]>();
  for (const decision of unmatched)
    unmatchedByKey.set(decision.key, [...(unmatchedByKey.get(decision.key) ?? []), decision]);
  for (const ofOneRow of unmatchedByKey.values()) {
    const review = ofOneRow.reduce(applyDecision, UNREVIEWED);
    // Without fingerprints, a rejected row that seems gone may have come back under another key.
    const hasLapsed = review.verdict === "rejected" ? ofOneRow.every(({ names }) => !names) : isReviewed(review);
    if (hasLapsed) lapses.push(toLapse<Target>(undefined, ofOneRow, review));
  }
  return { byKey, lapses, rows: [...rows.values()].map(({ row }) => row) };
}

/** Splits a row's decisions into those in force and those lapsed. A source match keeps only a `reject` or a `clear`. */
function splitByValidity(matches: readonly Match[]) {
  const replacedIds = new Set(matches.flatMap(({ decision }) => decision.settles ?? []));
  let [inForce, lapsed] = [UNREVIEWED, UNREVIEWED];
  const decisions: RowDecision[] = [];
  for (const { decision, level } of matches) {
    if (level !== "content" && replacedIds.has(decision.id)) continue;
    if (level !== "content") decisions.push(decision);
    const isVerdict = decision.action !== "edit" && decision.action !== "discard";
    if (level === "content" || (level === "source" && isVerdict && decision.action !== "accept")) {
      inForce = applyDecision(inForce, decision);
      if (isVerdict) lapsed = { ...lapsed, verdict: null };
    } else {
      lapsed = applyDecision(lapsed, decision);
      // A later acceptance of the same source takes back its rejection.
      if (level === "source" && isVerdict && inForce.verdict === "rejected") inForce = { ...inForce, verdict: null };
    }
  }
  if (lapsed.verdict === inForce.verdict) lapsed = { ...lapsed, verdict: null };
  return { inForce, lapsed, decisions };
}

function toLapse<Target>(row: Target | undefined, decisions: RowDecision[], review: RowReview): Lapse<Target> {
  const edits = decisions.filter((decision) => decision.action === "edit");
  const parts = edits.flatMap((edit) => Object.keys(edit.edits).map((field) => [field, edit.parts?.[field] ?? ""]));
  return { row, decisions, review, parts: Object.fromEntries(parts) };
}

/** Such as "edited and accepted". */
export function describeVerdict(review: RowReview): string {
  return [isEdited(review) && "edited", review.verdict].filter(Boolean).join(" and ");
}
