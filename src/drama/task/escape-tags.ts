import { escapeSpecialTokens } from "../../support/text.js";

/** The `<` of tags that trainers replace with media. The last four are ms-swift's. */
export const MEDIA_PLACEHOLDER: RegExp = /<(?=(?:video|image|audio|img|start-image|bbox|ref-object)>)/g;
const BLOCK_TAG = /<(?=\/?(?:caption|think|answer)>)/gi;

/** Escapes a row's text for the user message. A space after `<` keeps a tag readable but stops it acting as one. */
export function escapePromptText(text: string): string {
  return escapeSpecialTokens(text.toWellFormed()).replace(MEDIA_PLACEHOLDER, "< ");
}

/** Escapes a row's text for one block of the target reply, first removing that block's own tags from around it. */
export function escapeBlockText(block: "caption" | "think" | "answer", text: string): string {
  const inner = new RegExp(`^<${block}>(.*)</${block}>$`, "is").exec(text)?.[1] ?? text;
  return escapePromptText(inner.trim()).replace(BLOCK_TAG, "< ");
}
