import { randomUUID } from "node:crypto";
import { Template } from "@huggingface/jinja";
import { messageOf, RecapkitError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import type { Vocabulary } from "./vocabulary.js";

export interface Message {
  role: string;
  content: string;
  reasoning_content?: string;
}

export interface Chat {
  messages: Message[];
  /** More variables for the template, such as `enable_thinking`. */
  variables?: Record<string, unknown>;
  /** Continues the last message instead of starting a new assistant turn. */
  continuesLast?: boolean;
}

/** The text that a template puts before and after what an assistant says. */
export interface TurnMarkers {
  opener: string;
  closer: string;
}

export const NO_MARKERS: TurnMarkers = { opener: "", closer: "" };

/** A model's own chat template. */
export class ChatTemplate {
  private readonly template: Template;

  constructor(
    source: string,
    private readonly vocabulary: Pick<Vocabulary, "bosText" | "eosText">,
  ) {
    try {
      // `{% generation %}` tags only mark a trainer's loss mask, so they are replaced with no-ops.
      this.template = new Template(source.replace(/\{%(-?)\s*(?:end)?generation\s*(-?)%\}/g, "{%$1 set _ = 0 $2%}"));
    } catch (error) {
      const reason = excerpt(messageOf(error), 200);
      throw new RecapkitError(
        "bad_template",
        `The chat template is not valid (${reason}). Give another with --chat-template.`,
      );
    }
  }

  render({ messages, variables, continuesLast }: Chat): string {
    if (!continuesLast) return this.fill(messages, variables);
    // Templates rewrite and close the last turn's thinking, so that turn is appended after rendering.
    const { content, reasoning_content: reasoning } = messages[messages.length - 1];
    const head = this.fill(messages.slice(0, -1), variables);
    const lastTurn = reasoning ? `<think>\n${reasoning}${content && `\n</think>\n${content}`}` : content;
    return /<think>\s*$/.test(head) ? head + lastTurn.replace(/^\s*<think>\s*/, "") : head + lastTurn;
  }

  /** Finds the markers by rendering a short conversation, so that no model's tags are hard-coded. */
  findTurnMarkers(): TurnMarkers {
    const contents = [randomUUID(), randomUUID(), randomUUID()];
    const messages = contents.map((content, index) => ({ role: index === 1 ? "assistant" : "user", content }));
    try {
      const [, beforeReply = "", closer = ""] = this.fill(messages).split(new RegExp(contents.join("|")));
      const [, generationPrompt = ""] = this.fill(messages.slice(0, 1)).split(contents[0]);
      let length = 0;
      while (length < beforeReply.length && beforeReply[length] === generationPrompt[length]) length++;
      // A think tag, or the start of one that both renderings share, is the assistant's text and not the opener's.
      return { opener: beforeReply.slice(0, length).replace(/<(?:\/?think>.*)?$/s, ""), closer };
    } catch {
      // A template that rejects this test conversation may still accept the messages that users send.
      return NO_MARKERS;
    }
  }

  private fill(messages: Message[], variables?: Record<string, unknown>): string {
    const { bosText, eosText } = this.vocabulary;
    try {
      const own = { messages, add_generation_prompt: true, bos_token: bosText, eos_token: eosText };
      return this.template.render({ ...variables, ...own });
    } catch (error) {
      throw new RecapkitError(
        "bad_request",
        `The chat template refuses these messages: ${excerpt(messageOf(error), 200)}`,
      );
    }
  }
}
