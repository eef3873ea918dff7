import { randomUUID } from "node:crypto";
import { RecapkitError } from "../../../support/errors.js";
import { plural } from "../../../support/text.js";
import { findDelimiter, THINK_END, THINK_START } from "../../format.js";
import type { Prompt } from "../completion.js";
import { findAssistantTurns } from "./assistant-turns.js";
import { type Chat, type ChatTemplate, NO_MARKERS, type TurnMarkers } from "./chat-template.js";
import type { ResponseParts } from "./reasoning-parser.js";
import type { Vocabulary } from "./vocabulary.js";

/** Messages, text that is fed as it is, or token ids. */
export type PromptSource = Chat | string | number[];

export interface EncodedPrompt extends Prompt {
  /** The part of the response that the prompt has already started, if any. */
  startsIn: keyof ResponseParts | undefined;
}

/** Turns what a user sends into tokens, and finds the assistant's turns among them. */
export class PromptEncoder {
  private markers: Record<keyof TurnMarkers, Int32Array> | undefined;
  private readonly controlPattern: RegExp | undefined;

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly template: ChatTemplate | undefined,
    private readonly settings: { positions: number; requireAssistantSection: boolean },
  ) {
    const controlTokens = [...vocabulary.controlTokens.keys()].filter((text) => findDelimiter(text) !== text);
    const patterns = controlTokens
      .sort((a, b) => b.length - a.length)
      .map((text) => text.replace(/[^\w\s]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`));
    this.controlPattern = patterns.length > 0 ? new RegExp(patterns.join("|"), "gu") : undefined;
  }

  async encode(source: PromptSource): Promise<EncodedPrompt> {
    const tokens = Array.isArray(source) ? this.validateIds(source) : await this.tokenize(source);
    this.requireFit(tokens.length);
    this.markers ??= await this.tokenizeMarkers();
    let turns = findAssistantTurns(tokens, this.markers, this.vocabulary);
    let assistantStart = turns[turns.length - 1].start;
    const isChat = typeof source !== "string" && !Array.isArray(source);
    if (isChat && assistantStart === 0) {
      // The template has no marker for the assistant's turn, so only generated tokens count as the assistant's.
      assistantStart = tokens.length;
      turns = [{ start: assistantStart, end: Number.POSITIVE_INFINITY }];
    }
    const assistantText = Buffer.concat(Array.from(tokens.subarray(assistantStart), this.vocabulary.piece)).toString();
    const isThinking = assistantText.includes(THINK_START);
    return {
      tokens,
      assistantTurns: this.settings.requireAssistantSection ? turns : [{ start: 0, end: Number.POSITIVE_INFINITY }],
      startsIn: assistantText.includes(THINK_END) ? "content" : isThinking ? "reasoning" : undefined,
    };
  }

  private async tokenizeMarkers(): Promise<Record<keyof TurnMarkers, Int32Array>> {
    const { opener, closer } = this.template?.findTurnMarkers() ?? NO_MARKERS;
    const { tokenize } = this.vocabulary;
    return { opener: await tokenize(opener, true), closer: await tokenize(closer, true) };
  }

  private validateIds(ids: number[]): Int32Array {
    const { size } = this.vocabulary;
    const unknown = ids.find((id) => id >= size);
    if (unknown === undefined) return Int32Array.from(ids);
    throw new RecapkitError(
      "bad_request",
      `The prompt holds the token ${unknown}, and the model's go up to ${size - 1}.`,
    );
  }

  private async tokenize(source: Chat | string): Promise<Int32Array> {
    const { addsBosToChats, tokenize, longestPieceBytes } = this.vocabulary;
    const bosToken = typeof source === "string" || addsBosToChats ? this.vocabulary.bosToken : undefined;
    const pieces = typeof source === "string" ? [source] : this.render(source);
    // A lower bound on the token count rejects a huge prompt before it is tokenized.
    this.requireFit(Math.max(pieces.length >> 1, pieces.join("").length / longestPieceBytes), "over ");
    const lists: Int32Array[] = [];
    for (const [index, text] of pieces.entries()) lists.push(await tokenize(text, index % 2 === 0, index > 0));
    const tokens = lists.flatMap((list) => [...list]);
    // A tokenizer may have more tokens than its model.
    return this.validateIds(bosToken === undefined || tokens[0] === bosToken ? tokens : [bosToken, ...tokens]);
  }

  /** Renders a chat in pieces. Each odd piece is a control token that a user typed, which must stay plain text. */
  private render(chat: Chat): string[] {
    if (!this.template)
      throw new RecapkitError(
        "bad_request",
        "The model has no chat template. Give one with --chat-template, or send a raw prompt.",
      );
    const { controlTokens, piece } = this.vocabulary;
    // Each such text is swapped for its token id between two random fences, so that the template cannot act on it.
    const fence = randomUUID();
    const fenced = (text: string): string =>
      this.controlPattern
        ? text.replace(this.controlPattern, (control) => `${fence}${controlTokens.get(control)}${fence}`)
        : text;
    const messages = chat.messages.map(({ role, content, reasoning_content }) => ({
      role,
      content: fenced(content),
      ...(reasoning_content && { reasoning_content: fenced(reasoning_content) }),
    }));
    const pieces = this.template.render({ ...chat, messages }).split(fence);
    return pieces.map((text, index) => (index % 2 === 0 ? text : piece(Number(text)).toString()));
  }

  private requireFit(tokens: number, countPrefix = ""): void {
    const { positions } = this.settings;
    if (tokens < positions) return;
    const has = `The prompt has ${countPrefix}${plural(Math.floor(tokens), "token")}`;
    throw new RecapkitError(
      "context_length_exceeded",
      `${has}, and the model takes ${plural(positions, "token")} with its response. Shorten it.`,
    );
  }
}
