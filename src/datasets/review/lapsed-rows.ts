import { shellWord } from "../../support/shell-word.js";
import { excerpt, plural } from "../../support/text.js";
import { describePlace, type Place } from "../rows.js";
import type { ReviewedRow } from "./find-reviewed-rows.js";
import { describeVerdict, type Lapse } from "./match-decisions.js";
import { CHOICE_HELP } from "./settle.js";

const MAX_ROWS_SHOWN = 10;

/** A row whose review has lapsed: the row changed or went after a person decided on it. */
export interface LapsedRow {
  /** The row's current id, or its old one if the row is gone. */
  id: string;
  /** Null for a row that is gone. */
  place: Place | null;
  /** What was decided, such as "edited and accepted". */
  was: string;
}

export function toLapsedRow({ row, decisions, review }: Lapse<ReviewedRow>): LapsedRow {
  return { id: row?.id ?? decisions[0].row_id, place: row?.place ?? null, was: describeVerdict(review) };
}

/** The message that lists lapsed rows and tells the user how to decide on them again. */
export function formatLapsedRows(lapsed: readonly LapsedRow[], input: readonly string[]): string {
  const describe = ({ id, place, was }: LapsedRow): string =>
    `  ${excerpt(id)} was ${was}, and ${place ? `has changed (${describePlace(place)})` : "cannot be found"}`;
  const named = input.map(shellWord).join(" ");
  return [
    `The review of ${plural(lapsed.length, "row")} no longer applies:`,
    ...lapsed.slice(0, MAX_ROWS_SHOWN).map(describe),
    ...(lapsed.length > MAX_ROWS_SHOWN ? [`  and ${plural(lapsed.length - MAX_ROWS_SHOWN, "more", "more")}`] : []),
    `Decide on each in the viewer: recapkit view ${named}`,
    `Or on all at once: recapkit review ${named}, with one of`,
    ...Object.entries(CHOICE_HELP).map(([choice, help]) => `  --${choice.padEnd(9)}${help}`),
  ].join("\n");
}
