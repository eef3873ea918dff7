import { memoized, memoizedAsync } from "../../../support/memo.js";
import { sum } from "../../../support/numbers.js";
import { splitCaption } from "../../graph/language/sentences.js";
import { countWords } from "./count-words.js";
import { type Run, splitByScript, withoutNames } from "./scripts.js";

/** A text's likeliest language, a score from 0 to 1 for each that it may be in, and whether the guess is trusted. */
type Detect = (text: string) => { language: string; getScores(): Record<string, number>; isReliable(): boolean };

/** For each script of a row, the languages that it may be in. An empty set means that it is too short to tell. */
type RowLanguages = Map<string, Set<string>>;

/** Scripts in which the detector knows several languages. */
const SHARED_SCRIPTS = ["Latin", "Cyrillic", "Arabic"];
/** Quotations, asides in brackets, and what follows a speaker's colon. The bounds keep the search linear. */
const QUOTATION =
  /"[^"]{0,600}"|“[^“”]{0,600}”|「[^「」]{0,600}」|『[^『』]{0,600}』|«[^«»]{0,600}»|(?<!\p{L})'[^']{0,600}'(?!\p{L})|\([^()]{0,600}\)|:.*/gu;
const TEMPLATE_TOKEN = /<[|｜][^<>]{0,40}[|｜]>(?:system|user|assistant)?|<\/?\w{1,20}>/g;
const MAX_NAME_WORDS = 3;
/** Names and dialogue are free up to this many words, so that quotation marks cannot hold a whole story. */
const FREE_WORDS = { base: 12, perOwnWord: 2 };
/** The detector needs this many words that are not names. */
const MIN_WORDS = { row: 6, sentence: 3, caption: 4 };
/** A row may be in any language that scores this near to its best. A caption must lead all of those by `caption`. */
const MARGIN = { row: 0.03, shortRow: 0.15, caption: 0.15 };
const MAX_ROW_CHARS = 20_000;

const loadDetector = memoizedAsync(async () => {
  const { detect } = (await import("eld/small")).eld;
  return { detect, languagesOf: memoized((text) => findLanguages(text, detect)) };
});

/**
 * The share of a caption's words that are in a language which none of `rowTexts` uses. Names and quotations do not
 * count, and neither does a doubtful guess.
 */
export async function otherLanguageShare(caption: string, rowTexts: readonly string[]): Promise<number> {
  const { detect, languagesOf } = await loadDetector();
  const row = languagesOf(rowTexts.map((text) => text.slice(0, MAX_ROW_CHARS)).join("\n"));
  if (row.size === 0) return 0;
  const words = { own: 0, other: 0, excused: 0 };
  // Sentences that are too short to tell on their own are told together.
  const doubtful = new Map<string, Run[]>();
  const isOwnScript = ({ script, text }: Run): boolean =>
    row.has(script) || (script === "Han" && row.has("Japanese") && text.length < 6);

  for (const { text } of splitCaption(caption)) {
    const narration = splitByScript(text.replace(QUOTATION, ";"));
    const quoted = splitByScript((text.match(QUOTATION) ?? []).join(";"));
    const hasOwnProse = narration.some((run) => isOwnScript(run) && withoutNames(run.text) !== "");
    const isName = (run: Run): boolean =>
      run.words <= MAX_NAME_WORDS && (hasOwnProse || quoted.length > 0 || withoutNames(run.text) === "");
    const inOtherScripts = narration.filter((run) => !isOwnScript(run));
    for (const run of inOtherScripts) words[isName(run) ? "excused" : "other"] += run.words;
    words.excused += countAll(quoted.filter((run) => !isOwnScript(run)));
    // In such a sentence, the words in the row's script are only names.
    const isAllOther = !hasOwnProse && !inOtherScripts.every(isName);

    for (const [runs, ifOther] of [
      [narration, "other"],
      [quoted, "excused"],
    ] as const)
      for (const passage of joinByScript(runs.filter(isOwnScript))) {
        const guess = guessLanguage(passage, row, detect);
        if (guess === "doubtful" && ifOther === "other") append(doubtful, passage);
        else words[guess === "other" || isAllOther ? ifOther : "own"] += passage.words;
      }
  }
  for (const passages of doubtful.values())
    words[guessLanguage(joinByScript(passages)[0], row, detect) === "other" ? "other" : "own"] += countAll(passages);

  const free = words.own > 0 ? FREE_WORDS.base + FREE_WORDS.perOwnWord * words.own : 0;
  const other = words.other + Math.max(0, words.excused - free);
  return other > 0 ? other / (words.own + words.other + words.excused) : 0;
}

function guessLanguage({ script, text }: Run, row: RowLanguages, detect: Detect): "own" | "other" | "doubtful" {
  const languages = row.get(script);
  if (!languages?.size) return "own";
  const prose = proseOf(text);
  const result = detect(prose);
  if (languages.has(result.language)) return "own";
  const scores = result.getScores();
  const lead = Math.max(0, ...Object.values(scores)) - Math.max(...Array.from(languages, (name) => scores[name] ?? 0));
  if (lead <= 0) return "own";
  return lead >= MARGIN.caption && result.isReliable() && distinctWords(prose) >= MIN_WORDS.caption
    ? "other"
    : "doubtful";
}

function findLanguages(rowText: string, detect: Detect): RowLanguages {
  const passages = new Map<string, Run[]>();
  for (const { text } of splitCaption(rowText.replace(TEMPLATE_TOKEN, "\n"))) {
    // A single letter is an option's label or a symbol.
    const runs = joinByScript(splitByScript(text).filter((run) => run.text.length > 1));
    // Chinese borrows "CEO" and "DNA", so Latin letters count only where they carry the sentence.
    for (const run of runs) if (run.script !== "Latin" || 2 * run.words > countAll(runs)) append(passages, run);
  }
  const row: RowLanguages = new Map();
  for (const [script, runs] of passages) {
    const languages = new Set<string>();
    row.set(script, languages);
    if (!SHARED_SCRIPTS.includes(script)) continue;
    const [whole, ...sentences] = [...joinByScript(runs), ...runs].map(({ text }) => proseOf(text));
    const isClear = distinctWords(whole) >= MIN_WORDS.row && detect(whole).isReliable();
    // A shorter row is trusted only to be English, as most graphs are, and with a wider margin.
    if (!isClear && (distinctWords(whole) < MIN_WORDS.sentence || detect(whole).language !== "en")) continue;
    for (const prose of [whole, ...sentences.filter((text) => distinctWords(text) >= MIN_WORDS.sentence)]) {
      const scores = Object.entries(detect(prose).getScores());
      const best = Math.max(...scores.map(([, score]) => score));
      for (const [name, score] of scores)
        if (score >= best - (isClear ? MARGIN.row : MARGIN.shortRow)) languages.add(name);
    }
  }
  return row;
}

/** Names mislead the detector. Text that is all in capitals or title case is read whole. */
function proseOf(text: string): string {
  const prose = withoutNames(text);
  return prose === "" && countWords(text) > 2 * MAX_NAME_WORDS ? text : prose;
}

function distinctWords(text: string): number {
  return new Set(text.split(" ")).size;
}

function countAll(runs: readonly Run[]): number {
  return sum(runs.map(({ words }) => words));
}

function append(byScript: Map<string, Run[]>, run: Run): void {
  if (!byScript.get(run.script)?.push(run)) byScript.set(run.script, [run]);
}

function joinByScript(runs: readonly Run[]): Run[] {
  const byScript = new Map<string, Run[]>();
  for (const run of runs) append(byScript, run);
  return Array.from(byScript, ([script, same]) => ({
    script,
    text: same.map(({ text }) => text).join(" "),
    words: countAll(same),
  }));
}
