import { loadPrompt } from "../../models/prompts.js";
import type { Task } from "../annotations/task.js";
import { unwrapCaption } from "../graph/extract/extract-graph.js";
import { escapePromptText } from "./escape-tags.js";

/** The instructions that ask for a caption, thinking and an answer. `file` replaces the shipped prompt. */
export function systemPrompt(file?: string): string {
  return loadPrompt("drama/system", "--system-prompt", file);
}

/** The text of the user message, which follows the video. */
export function questionText({ question, options }: Pick<Task, "question" | "options">): string {
  return escapePromptText(options.length > 0 ? `${question}\nOptions: [${options.join("; ")}]` : question);
}

/** The target reply for supervised training. */
export function referenceReply(parts: { caption: string; thinking: string; answer: string }): string {
  const { caption, thinking, answer } = parts;
  return `<caption>\n${unwrapCaption(caption)}\n</caption>\n<think>\n${thinking}\n</think>\n<answer>\n${answer}\n</answer>`;
}
