import { toPlainText } from "../text/plain-text.js";

/** A number, formula or identifier in a text: something that later reasoning may need a summary to keep. */
export interface Fact {
  /** `minor` is a number that may be no more than a count or a label: a lone digit, a list marker, a tuple. */
  kind: "number" | "minor" | "formula" | "identifier";
  /** A normal form, which is the same for every spelling of the fact. */
  key: string;
  text: string;
  /** For a number: the term that it is part of, such as `17π/16` or `50%`. */
  term?: string;
}

/** The facts that a text states, by key, and the keys of other readings, such as `3` and `141` for `3,141`. */
export interface Facts {
  stated: Map<string, Fact>;
  implied: Set<string>;
}

const NUMBER = /\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?/g;
const IDENTIFIER = /(?<![\w\\])(?:[A-Za-z]{2,30}(?:_[A-Za-z0-9]+)+|[a-z]{2,30}(?:[A-Z][a-z0-9]+)+|[a-z]{2,30}(?=\[))/g;
const NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const NUMBER_WORD = new RegExp(`\\b(?:${NUMBER_WORDS.join("|")})\\b|[零一二三四五六七八九十两]`, "gi");
const SPELLINGS: Record<string, string> = { "²": "^2", "³": "^3", "−": "-", sqrt: "√", "**": "^" };
const LETTER = /[A-Za-zα-ωΑ-Ω]/;
const MAX_FORMULA_CHARS = 80;

export function extractFacts(text: string): Facts {
  return extractPlainFacts(toPlainText(text));
}

/** `extractFacts` for text that has already been through `toPlainText`. */
export function extractPlainFacts(plain: string): Facts {
  const facts: Facts = { stated: new Map(), implied: new Set() };
  addNumbers(plain, facts);
  if (plain.includes("=")) addFormulas(plain, facts);
  if (/[_[]|[a-z][A-Z]/.test(plain)) {
    for (const [name] of plain.matchAll(IDENTIFIER))
      facts.stated.set(name, { kind: "identifier", key: name, text: name });
  }
  return facts;
}

export function hasFact({ stated, implied }: Facts, key: string): boolean {
  return stated.has(key) || implied.has(key);
}

/** Finds the numbers that a text writes as words, and returns them as digits. */
export function findNumberWords(text: string): string[] {
  return Array.from(text.matchAll(NUMBER_WORD), ([word]) =>
    String(
      Math.max(NUMBER_WORDS.indexOf(word.toLowerCase()), "零一二三四五六七八九十".indexOf(word.replace("两", "二"))),
    ),
  );
}

function addNumbers(plain: string, { stated, implied }: Facts): void {
  const addNumber = (text: string, isMinor: boolean, term?: string): void => {
    const key = numberKey(text);
    if (stated.get(key)?.kind !== "number") stated.set(key, { kind: isMinor ? "minor" : "number", key, text, term });
  };
  for (const { 0: text, index } of plain.matchAll(NUMBER)) {
    const known = stated.get(text)?.kind;
    if (known === "number" || (known && text.length === 1 && !"=-".includes(plain[index - 1]))) continue;
    const before = plain.slice(Math.max(0, index - 5), index);
    const after = plain.slice(index + text.length, index + text.length + 2);
    if (text.includes(",")) {
      // (3,141) is a pair and 3,141 is a number, but either may be meant.
      const isList = /(?:(?<![a-z])[([]|,)$/.test(before) && /^[)\],]/.test(after);
      const [likely, possible] = isList ? [text.split(","), [text]] : [[text], text.split(",")];
      for (const part of likely) addNumber(part, part.length === 1);
      for (const part of possible) implied.add(numberKey(part));
    } else if (text.length === 1) {
      addNumber(text, !(/=-?$/.test(before) && /^(?:$|[.,;:]?(?: |$)|[。，；])/.test(after)));
    } else {
      const isLabel = /(?:^|[.:?!] )$/.test(before) && /^[.)] /.test(after);
      addNumber(text, isLabel || /(?:[Ss]tep|[Cc]ase) $/.test(before), termAround(plain, index, text));
    }
  }
  for (const [text] of plain.matchAll(/\b\d{1,2}(?:,\d{1,2}){1,9}\b/g))
    stated.set(text, { kind: "minor", key: text, text });
}

function termAround(plain: string, index: number, text: string): string {
  const before = /[A-Za-z\d.√π/^]*$/.exec(plain.slice(Math.max(0, index - 8), index))?.[0] ?? "";
  const after =
    /^(?:[A-Za-z\d√π/^%°]|\.\d)*/.exec(plain.slice(index + text.length, index + text.length + 8))?.[0] ?? "";
  const term = before + text + after;
  return before.length < 8 && after.length < 8 && !/^[/^]|[/^√]$/.test(term) ? term : text;
}

function numberKey(text: string): string {
  if (text[0] !== "0" && !/[,.]/.test(text)) return text;
  const [whole, fraction = ""] = text.replaceAll(",", "").split(".");
  const decimals = fraction.slice(0, fraction.search(/(?<!0)0*$/));
  return whole.replace(/^0+(?=\d)/, "") + (decimals === "" ? "" : `.${decimals}`);
}

/** A chain `a=b=c` states that its ends are equal, and implies every other pair. */
function addFormulas(plain: string, { stated, implied }: Facts): void {
  for (const [word, standsAlone] of findEquations(plain)) {
    if (!LETTER.test(word) || word.length > 400 || /[=!<>+*-]=|=>/.test(word)) continue;
    const sides = word.replace(/[.,:?]+$/, "").split("=", 8);
    if (!sides.every(isCompleteSide)) continue;
    const keys = sides.map(expressionKey);
    const pair = (a: string, b: string): string => (a < b ? `${a}=${b}` : `${b}=${a}`);
    for (const [index, key] of keys.entries()) for (const other of keys.slice(0, index)) implied.add(pair(key, other));

    const [left, right] = [sides[0], sides[sides.length - 1]];
    // Plain arithmetic and an assignment such as `x=7` are not formulas, since their numbers are already facts.
    const isRelation = LETTER.test(left) && (LETTER.test(right) || /.[-+*/^×·]./.test(left));
    if (!isRelation || !standsAlone || left.length + right.length > MAX_FORMULA_CHARS || left.length + right.length < 3)
      continue;
    const key = pair(keys[0], keys[keys.length - 1]);
    stated.set(key, { kind: "formula", key, text: `${left}=${right}` });
  }
}

/** Finds each word with `=`, and whether it is a whole equation. In `z=2 e^x` it is not, and `z=2` would be false. */
function findEquations(plain: string): Map<string, boolean> {
  const words = new Map<string, boolean>();
  for (let at = plain.indexOf("="), end = 0; at !== -1; at = plain.indexOf("=", end)) {
    const [start, space] = [plain.lastIndexOf(" ", at) + 1, plain.indexOf(" ", at)];
    end = space === -1 ? plain.length : space;
    const startsClause = /(?:^|[A-Za-z]{2} |[.,:;?!⇒→>*•\u3000-\uffff] |^- )$/.test(
      plain.slice(Math.max(0, start - 3), start),
    );
    const endsClause = /^(?:[.,:;?]|.$|. (?:\(?[A-Za-z]{2,}\b(?![(^_])|[⇒→\u3000-\uffff]|=>))/.test(
      plain.slice(end - 1, end + 20),
    );
    const parts = plain.slice(start, end).split(/[;`⇒→，。；：\u4e00-\u9fff]+/);
    for (const [index, word] of parts.entries()) {
      const standsAlone = (startsClause || index > 0) && (endsClause || index < parts.length - 1);
      if (word.includes("=") && !words.get(word)) words.set(word, standsAlone);
    }
  }
  return words;
}

/** Whether one side of an equation is complete, and not a fragment of a longer expression or a word of the sentence. */
function isCompleteSide(side: string): boolean {
  const balance = (side.match(/[([{]/g)?.length ?? 0) - (side.match(/[)\]}]/g)?.length ?? 0);
  return side !== "" && balance === 0 && !/[-+*/^×·]$|^[a-z]{4,}$/.test(side);
}

function expressionKey(side: string): string {
  return side.replace(/[²³−]|sqrt|\*\*|[*·×(){}\\_]/g, (sign) => SPELLINGS[sign] ?? "");
}
