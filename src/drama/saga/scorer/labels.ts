// How the SAGA paper's scorer compares scene-graph node labels. White space and string length follow Python, as it does.

// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these separators as white space
const SPACE = /[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;
const POSSESSIVE = new RegExp(`^([^\\n]+?)'[sS]?${SPACE.source}+([^\\n]+)$`);

const RELATIVES = new Set(
  `assistant aunt bodyguard boss brother child children colleague cousin dad daughter disciple doctor driver enemy ex
  ex-boyfriend ex-girlfriend ex-husband ex-wife father father-in-law fiance fiancee fiancé friend granddaughter
  grandfather grandma grandmother grandpa grandson husband kid lawyer lover maid master mistress mom mother
  mother-in-law nephew niece parent partner rival secretary servant sibling sister son spouse stepbrother stepfather
  stepmother stepsister student subordinate teacher uncle wife`.split(/\s+/),
);

export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text[start])) start++;
  while (end > start && SPACE.test(text[end - 1])) end--;
  return text.slice(start, end);
}

interface Phrase {
  lower: string;
  length: number;
  words: string[];
  /** For a relative, whose relative it is: "mara" in "Mara's mother". */
  owner: string | undefined;
}

/** A label, and its two parts if it has the form `Role (Name)`. */
export interface Label {
  whole: Phrase;
  role: Phrase;
  name: Phrase | undefined;
}

function parsePhrase(raw: string): Phrase {
  const text = trim(raw);
  const wordsOf = (part: string): string[] => part.toLowerCase().split(SPACE).filter(Boolean);
  const [, owner, rest] = POSSESSIVE.exec(text) ?? [];
  const isRelative = rest !== undefined && RELATIVES.has(wordsOf(rest)[0]);
  return {
    lower: text.toLowerCase(),
    length: [...text].length,
    words: wordsOf(text),
    owner: isRelative ? trim(owner).toLowerCase() : undefined,
  };
}

export function parseLabel(text: string): Label {
  const whole = parsePhrase(text);
  const [, role, name] = /^([^(]+)\(([^)]+)\)$/.exec(text) ?? [];
  if (role === undefined) return { whole, role: whole, name: undefined };
  return { whole, role: parsePhrase(role), name: trim(name) === "" ? undefined : parsePhrase(name) };
}

/** Scales a cosine by how two labels overlap: `part` by words, `fragment` by substring, `possessive` as "X's son" and X. */
const MULTIPLIERS = { same: 1, possessive: 0.3, part: 1, fragment: 0.5, unrelated: 1 };

function classifyOverlap(x: Phrase, y: Phrase): keyof typeof MULTIPLIERS {
  if (x.lower === y.lower) return "same";
  const [short, long] = y.length < x.length ? [y, x] : [x, y];
  if (long.owner === short.lower) return "possessive";
  if (short.words.length > 0 && short.words.every((word) => long.words.includes(word))) return "part";
  if (!long.lower.includes(short.lower)) return "unrelated";
  return short.length / long.length > 0.85 ? "same" : "fragment";
}

export function plainSimilarity(x: Label, y: Label, cosine: number): number {
  return cosine * MULTIPLIERS[classifyOverlap(x.whole, y.whole)];
}

export function characterSimilarity(x: Label, y: Label, cosine: number): number {
  if (x.name && y.name) {
    const names = classifyOverlap(x.name, y.name);
    return names === "same" ? Math.max(cosine, 0.95) : names === "part" ? Math.max(cosine, 0.9) : 0;
  }
  const [named, unnamed] = y.name ? [y, x] : [x, y];
  if (named.name) {
    const asName = classifyOverlap(unnamed.role, named.name);
    if (asName === "same" || asName === "part") return Math.max(cosine, 0.9);
    if (classifyOverlap(unnamed.role, named.role) === "same") return Math.max(cosine, 0.85);
  }
  return plainSimilarity(named, unnamed, cosine);
}
