import { defused } from "../../support/text.js";

/** The `<` of tags that trainers replace with media. The last four are ms-swift's. */
export const PLACEHOLDER: RegExp = /<(?=(?:video|image|audio|img|start-image|bbox|ref-object)>)/g;
const BLOCK_TAG = /<(?=\/?(?:caption|think|answer)>)/gi;

/** Escapes a row's text for the user message. A space after `<` keeps a tag readable but stops it acting as one. */
export function promptText(text: string): string {
  return defused(text.toWellFormed()).replace(PLACEHOLDER, "< ");
}

/** Escapes a row's text for one block of the target reply, first removing that block's own tags from around it. */
export function blockText(block: "caption" | "think" | "answer", text: string): string {
  const inner = new RegExp(`^<${block}>(.*)</${block}>$`, "is").exec(text)?.[1] ?? text;
  return promptText(inner.trim()).replace(BLOCK_TAG, "< ");
}
