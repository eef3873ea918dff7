import { loadPrompt } from "../../models/prompts.js";
import type { Task } from "../annotations/task.js";
import { captionOf } from "../graph/extract/extract-graph.js";
import { promptText } from "./escape-tags.js";

/** The instructions that ask for a caption, thinking and an answer. `file` replaces the shipped prompt. */
export function systemPrompt(file?: string): string {
  return loadPrompt("drama/system", "--system-prompt", file);
}

/** The text of the user message, which follows the video. */
export function questionText({ question, options }: Pick<Task, "question" | "options">): string {
  return promptText(options.length > 0 ? `${question}\nOptions: [${options.join("; ")}]` : question);
}

/** The target reply for supervised training. */
export function referenceReply(parts: { caption: string; thinking: string; answer: string }): string {
  const { caption, thinking, answer } = parts;
  return `<caption>\n${captionOf(caption)}\n</caption>\n<think>\n${thinking}\n</think>\n<answer>\n${answer}\n</answer>`;
}
