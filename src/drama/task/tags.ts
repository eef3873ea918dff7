import { RowError } from "../../support/errors.js";
import { isChinese, LANGUAGES, type Language } from "../language.js";

export interface Tagged {
  /** What follows the name in the opening tag. */
  attributes: string;
  text: string;
}

/** Each `<name …>text</name>` of a reply. A block that is never closed ends where the next of its name begins. */
export function taggedBlocks(reply: string, name: string): Tagged[] {
  const tags = [...reply.matchAll(new RegExp(`<(/?)${name}(?![a-z_])([^<>]{0,200})>`, "gi"))];
  return tags.flatMap((tag, at) =>
    tag[1] ? [] : [{ attributes: tag[2], text: reply.slice(tag.index + tag[0].length, tags[at + 1]?.index).trim() }],
  );
}

export function badReply(reason: string): RowError {
  return new RowError("bad_reply", reason);
}

/** The text of a block that must be there. `where` starts the complaint. */
export function requiredBlock(reply: string, name: string, where = "it"): string {
  const text = taggedBlocks(reply, name).at(-1)?.text;
  if (text) return text;
  throw badReply(`${where} has no <${name}> block, or an empty one.`);
}

/** Blocks by the number in their opening tag. Each of `numbers` must be there. */
export function numberedBlocks(reply: string, name: string, numbers: readonly number[]): Tagged[] {
  const byNumber = new Map(
    taggedBlocks(reply, name).map((block) => [Number(/\d+/.exec(block.attributes)?.[0]), block]),
  );
  return numbers.map((number) => {
    const block = byNumber.get(number);
    if (block?.text) return block;
    throw badReply(`it has no <${name} n="${number}"> block, or an empty one.`);
  });
}

export function yesOrNo(text: string, where: string): boolean {
  const word = /^\W*(yes|no)\W*$/i.exec(text)?.[1];
  if (word) return word.toLowerCase() === "yes";
  throw badReply(`${where} must hold yes or no, and nothing else.`);
}

/** Quotations and the cast's names are left out, since they may stay in their own language. */
export function requireLanguage(text: string, language: Language, cast: readonly string[]): void {
  const names = cast.map((line) => line.split(/[:：]/)[0].trim());
  const own = names
    .reduce((rest, name) => rest.replaceAll(name, ""), text)
    .replace(/"[^"]*"|“[^“”]*”|「[^「」]*」/g, "");
  // Names that are not on the list still begin with a capital.
  const isOwnChinese = isChinese(own.replace(/\b[A-Z][a-z]+/g, ""));
  if (/\p{L}/u.test(own) && isOwnChinese !== (language === "zh"))
    throw badReply(`it is not in ${LANGUAGES[language].name}.`);
}
