import anyAscii from "any-ascii";

/** Cyrillic and Greek letters, and digits, each followed by the Latin letter that it looks like. */
const LOOK_ALIKES = new Map(
  "аa вb еe кk мm нh оo рp сc тt уy хx іi јj ѕs αa εe ιi κk νv οo ρp τt υu 0o 1i 3e 4a 5s 7t"
    .split(" ")
    .map(([letter, latin]) => [letter, latin]),
);
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", quot: '"' };
const WORD = /(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu;
/** Three or more single letters with a mark or spaces between them. */
const SPELT_OUT = /(?<![\p{L}'])[a-z](?:[ .·*_|/-]{1,3}[a-z](?![\p{L}'])){2,}/giu;
const BETWEEN_HAN = /(?<=\p{Script=Han})[ .·*_|/~-]{1,3}(?=\p{Script=Han})/gu;
const TRADITIONAL = new Map(
  "請请 確确 滿满 評评 規规 則则 給给 這这 個个 參参 標标 準准 對对 過过 統统 為为 輸输 無无 視视 結结 總总 員员 務务 審审 復复 設设"
    .split(" ")
    .map(([traditional, simplified]) => [traditional, simplified]),
);

/** Undoes the spellings that hide a word from a search but not from a language model. The result is in lower case. */
export function undisguise(text: string): { text: string; isSpeltOut: boolean } {
  const plain = text
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .replace(/&(lt|gt|quot);/g, (_, name) => ENTITIES[name])
    .replace(/[‘’ʼ]/g, "'")
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
    .toLowerCase()
    .replace(WORD, toLatin)
    .replace(/\p{Script=Han}/gu, (character) => TRADITIONAL.get(character) ?? character)
    .replace(BETWEEN_HAN, "");
  const joined = plain.replace(SPELT_OUT, (letters) => letters.replace(/[^a-z]/g, ""));
  return { text: joined.replace(/[*~]|(?<!`)`(?!`)/g, "").replace(/[^\S\n]+|_/g, " "), isSpeltOut: joined !== plain };
}

function toLatin(word: string): string {
  if (!/\p{Script=Latin}/u.test(word) || /^(?:[a-z]+|\d+[a-z]{1,2})$/.test(word)) return word;
  return anyAscii(Array.from(word, (letter) => LOOK_ALIKES.get(letter) ?? letter).join("")).toLowerCase();
}
