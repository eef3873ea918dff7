/** Scripts that put no space between words. */
const UNSPACED = String.raw`\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}ー\p{Script=Thai}\p{Script=Lao}\p{Script=Khmer}\p{Script=Myanmar}`;
/** A stretch of such a script, short because the segmenter is slow on long ones, or else one word. */
const PIECE = new RegExp(String.raw`([${UNSPACED}]{1,200})|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}]|\b['’-]\b)+`, "gu");
const WORDS = new Intl.Segmenter("zh", { granularity: "word" });

/** Counts words. Chinese, Japanese and Thai are split by dictionary, so that lengths compare across languages. */
export function countWords(text: string): number {
  let words = 0;
  for (const [, unspaced] of text.matchAll(PIECE)) words += unspaced ? [...WORDS.segment(unspaced)].length : 1;
  return words;
}
