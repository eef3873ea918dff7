import { parseIfJson } from "../../datasets/rows.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { scalarText } from "../traces/read-traces.js";
import { isSpreadsheetDamage } from "./spreadsheet-damage.js";

const MISSING = /^(?:nan|null|<NA>|#?N\/A)$/i;
/** How spreadsheets in other languages save TRUE and FALSE. */
const LOCALISED_BOOLEANS: [RegExp, string][] = [
  [/^(?:WAHR|VRAI|VERDADERO|VERDADEIRO|VERO|WAAR|PRAWDA|ИСТИНА)$/, "true"],
  [/^(?:FALSCH|FAUX|FALSO|ONWAAR|FAŁSZ|ЛОЖЬ)$/, "false"],
];

/** Converts a gold answer to text, or undefined if there is none. Throws a `RowError` if it looks corrupted. */
export function readGoldText(value: unknown, problem = ""): string | undefined {
  // Text that only looks like a list, such as the interval [1, 2], stays as it is.
  const list = Array.isArray(value) || /^\s*\[\s*"/.test(String(value)) ? parseIfJson(value) : undefined;
  const text = Array.isArray(list)
    ? list.map(scalarText).join(", ")
    : typeof value === "boolean"
      ? `${value}`
      : scalarText(value);
  if (text === null || MISSING.test(text)) return undefined;
  if (isSpreadsheetDamage(text, problem))
    throw new RowError(
      "bad_gold",
      `Its gold answer, "${excerpt(text)}", looks changed by a spreadsheet. Keep that column as text. If it is meant, write it as \\text{…}.`,
    );
  // A round number, such as 6e23, loses nothing.
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Number(value.toPrecision(12)) !== value)
    throw new RowError("bad_gold", "Its gold answer has more digits than a JSON number keeps. Put it in quotes.");
  return LOCALISED_BOOLEANS.find(([word]) => word.test(text))?.[1] ?? text.replaceAll("\r\n", "\n");
}
