import { defused } from "../../support/text.js";

/** What trainers replace with media. ms-swift has the last four. */
export const PLACEHOLDER: RegExp = /<(?=(?:video|image|audio|img|start-image|bbox|ref-object)>)/g;
const BLOCK_TAG = /<(?=\/?(?:caption|think|answer)>)/gi;

/** A row's text for the user turn. A space after the `<` leaves a tag readable, and no longer a tag. */
export function promptText(text: string): string {
  return defused(text.toWellFormed()).replace(PLACEHOLDER, "< ");
}

/** A row's text for one block of the reply, less that block's own tags where they stand around it. */
export function blockText(block: "caption" | "think" | "answer", text: string): string {
  const inner = new RegExp(`^<${block}>(.*)</${block}>$`, "is").exec(text)?.[1] ?? text;
  return promptText(inner.trim()).replace(BLOCK_TAG, "< ");
}
