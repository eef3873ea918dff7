import { RowError } from "../../support/errors.js";
import { isChinese, LANGUAGES, type Language } from "../language.js";

/** Finds each `<name …>text</name>` in a model's reply. An unclosed block ends where the next one of that name begins. */
function parseBlocks(reply: string, name: string): { attributes: string; text: string }[] {
  const tags = [...reply.matchAll(new RegExp(`<(/?)${name}(?![a-z_])([^<>]{0,200})>`, "gi"))];
  return tags.flatMap((tag, at) =>
    tag[1] ? [] : [{ attributes: tag[2], text: reply.slice(tag.index + tag[0].length, tags[at + 1]?.index).trim() }],
  );
}

export function findTaggedBlocks(reply: string, name: string): string[] {
  return parseBlocks(reply, name).map(({ text }) => text);
}

/** The error for a reply that cannot be parsed. The model is shown `reason` when it is asked again. */
export function badReply(reason: string): RowError {
  return new RowError("bad_reply", reason);
}

/** The text of the last such block, which must exist and not be empty. `where` is the subject of the error message. */
export function requiredBlock(reply: string, name: string, where = "it"): string {
  const text = findTaggedBlocks(reply, name).at(-1);
  if (text) return text;
  throw badReply(`${where} has no <${name}> block, or an empty one.`);
}

/** The texts of the blocks whose opening tags carry `numbers`, in that order. Throws if one is missing or empty. */
export function findNumberedBlocks(reply: string, name: string, numbers: readonly number[]): string[] {
  const blocks = parseBlocks(reply, name);
  return numbers.map((number) => {
    const text = blocks.findLast(({ attributes }) => Number(/\d+/.exec(attributes)?.[0]) === number)?.text;
    if (text) return text;
    throw badReply(`it has no <${name} n="${number}"> block, or an empty one.`);
  });
}

export function parseYesNo(text: string, where: string): boolean {
  const word = /^\W*(yes|no)\W*$/i.exec(text)?.[1];
  if (word) return word.toLowerCase() === "yes";
  throw badReply(`${where} must hold yes or no, and nothing else.`);
}

/** Throws unless `text` is in `language`, apart from quotations and the names in `cast`, whose lines are "name: details". */
export function requireLanguage(text: string, language: Language, cast: readonly string[]): void {
  const names = cast.map((line) => line.split(/[:：]/)[0].trim());
  const narration = names
    .reduce((rest, name) => rest.replaceAll(name, ""), text)
    .replace(/"[^"]*"|“[^“”]*”|「[^「」]*」/g, "");
  // Capitalised words are removed too, since they are likely to be names that `cast` lacks.
  const isInChinese = isChinese(narration.replace(/\b[A-Z][a-z]+/g, ""));
  if (/\p{L}/u.test(narration) && isInChinese !== (language === "zh"))
    throw badReply(`it is not in ${LANGUAGES[language].name}.`);
}
