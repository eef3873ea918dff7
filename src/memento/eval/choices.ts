import { field, firstField, parseIfJson, type Row } from "../../datasets/rows.js";
import { LETTERS, optionText, readCandidates, withLetters } from "../../evaluation/answers/candidates.js";
import { readChoice } from "../../evaluation/answers/choice.js";
import { RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { excerpt } from "../../support/text.js";
import { scalarText } from "../traces/read-traces.js";

interface Choice {
  options: string[];
  gold: string;
}

/** Reads GPQA's options. It lists the right one first, so they are shuffled, in the same way on every run. */
export function gpqaChoice(row: Row, question: string, gold: string, hasSavedResponse: boolean): Choice | undefined {
  const wrong = [1, 2, 3].flatMap((number) => scalarText(field(row, `incorrect_answer_${number}`)) ?? []);
  if (wrong.length === 0) return undefined;
  if (hasSavedResponse) return choiceFromPrompt(question, gold, wrong);
  const shuffled = [gold, ...wrong]
    .map((text, at) => ({ text, isRight: at === 0, rank: hashOf([question.replace(/\s+/g, " "), at]) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  return {
    options: withLetters(shuffled.map(({ text }) => text)),
    gold: LETTERS[shuffled.findIndex((option) => option.isRight)],
  };
}

/** Recovers the options' order from the prompt, since a saved response's letter refers to that order. */
function choiceFromPrompt(question: string, gold: string, wrong: readonly string[]): Choice {
  const texts = [gold, ...wrong];
  const lines = question.split("\n").map((line) => /^\s*\(?([A-D])[.):](.*)/s.exec(line));
  const ordered = texts.map((_, at) => lines.findLast((line) => line?.[1] === LETTERS[at])?.[2].trim() ?? "");
  if (texts.every((text) => ordered.includes(text)))
    return { options: withLetters(ordered), gold: LETTERS[ordered.indexOf(gold)] };
  throw new RowError(
    "unknown_order",
    "Its response chose among options whose order is not recorded. Keep the prompt as the problem, or give the right letter with --gold-field.",
  );
}

/** Reads options from a list field or from columns A, B, C…, and converts the gold answer to a letter. */
export function listedChoice(row: Row, gold: string): Choice | undefined {
  const found = parseIfJson(firstField(row, ["choices.text", "options", "choices", "candidates"])?.value);
  const columns = [...LETTERS].flatMap(
    (letter) =>
      scalarText(firstField(row, [letter, `option_${letter}`, `choice_${letter}`, `op${letter}`])?.value) ?? [],
  );
  // A saved API reply has `choices` too.
  if (Array.isArray(found) && found.some((option) => typeof option === "object")) return undefined;
  const options = readCandidates(found ?? (columns.length > 2 ? columns : []));
  if (options.length === 0) return undefined;
  const byText = options.findIndex((option) => optionText(option) === gold);
  const isIndex = /^\d$/.test(gold) && Number(gold) <= options.length;
  // MMLU counts its options from 0.
  if (isIndex && field(row, "subject") !== undefined && Number(gold) < options.length)
    return { options, gold: LETTERS[Number(gold)] };
  const letter = /^[A-J]$/.test(gold) ? gold : isIndex ? "" : byText >= 0 ? LETTERS[byText] : readChoice(gold, options);
  if (letter && LETTERS.indexOf(letter) < options.length) return { options, gold: letter };
  const reason = isIndex
    ? `may count the options from 0 or from 1${byText >= 0 ? ", or be an option's text" : ""}`
    : "is none of its options";
  throw new RowError("bad_gold", `Its gold answer, "${excerpt(gold)}", ${reason}. Give the option's letter.`);
}

/** Appends the options to a problem's text, unless it already lists them. */
export function withOptions(text: string, options: readonly string[]): string {
  const isListed = (option: string): boolean =>
    [". ", ") ", ": "].some((separator) => text.includes(`${option[0]}${separator}${optionText(option)}`));
  return text === "" || options.every(isListed) ? text : `${text}\n\n${options.join("\n")}`;
}
