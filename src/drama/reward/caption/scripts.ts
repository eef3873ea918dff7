import { countWords } from "./count-words.js";

/** Consecutive words in one script, with no punctuation between them. */
export interface Run {
  /** A Unicode script's name, or `Japanese` for kana and the Han characters beside them. */
  script: string;
  text: string;
  words: number;
}

const SCRIPTS =
  `Latin Han Hiragana Katakana Hangul Cyrillic Arabic Greek Hebrew Thai Devanagari Bengali Tamil Telugu Gujarati
  Gurmukhi Kannada Malayalam Oriya Sinhala Armenian Georgian Ethiopic Khmer Lao Myanmar Tibetan`.split(/\s+/);
const RUN = new RegExp(
  SCRIPTS.map((name) => String.raw`(\p{Script=${name}}(?:[ '-]?[\p{Script=${name}}\p{M}ー])*)`).join("|"),
  "gu",
);
const HIRAGANA = /\p{Script=Hiragana}/u;
const JAPANESE_SCRIPTS = ["Hiragana", "Katakana"];

/** Splits one sentence by script. */
export function splitByScript(sentence: string): Run[] {
  const isJapanese = HIRAGANA.test(sentence);
  return Array.from(sentence.matchAll(RUN), ([text, ...groups]) => {
    const script = SCRIPTS[groups.indexOf(text)];
    const isOfJapanese = JAPANESE_SCRIPTS.includes(script) || (isJapanese && script === "Han");
    return { script: isOfJapanese ? "Japanese" : script, text, words: countWords(text) };
  });
}

/** The words that cannot be names, since they start with no capital. A script with no capitals keeps them all. */
export function withoutNames(text: string): string {
  return text.replace(/\p{Lu}\S*\s*/gu, "").trim();
}
