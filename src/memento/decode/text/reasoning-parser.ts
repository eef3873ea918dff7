import { BLOCK_START, THINK_END, THINK_START } from "../../format.js";
import { partialMatch } from "./detokenizer.js";

export interface ResponseParts {
  reasoning: string;
  content: string;
}

/** Splits a streamed response into reasoning and answer. The think tags and the white space around them are dropped. */
export class ReasoningParser {
  private buffered = "";
  private isAtStart: boolean;
  private state: "undecided" | keyof ResponseParts;

  /** `startsIn` is the part that the prompt has already started: some chat templates end with `<think>`. */
  constructor(startsIn: keyof ResponseParts | undefined) {
    this.state = startsIn ?? "undecided";
    this.isAtStart = startsIn === undefined;
  }

  push(more: string, isLast = false): ResponseParts {
    let text = this.buffered + more;
    this.buffered = "";
    const parts = { reasoning: "", content: "" };
    if (this.state === "undecided") {
      const start = text.trimStart();
      if (!isLast && [THINK_START, BLOCK_START].some((mark) => mark.length > start.length && mark.startsWith(start))) {
        this.buffered = text;
        return parts;
      }
      const hasTag = start.startsWith(THINK_START);
      this.state = hasTag || start.startsWith(BLOCK_START) ? "reasoning" : "content";
      this.isAtStart = this.state === "reasoning";
      if (hasTag) text = start.slice(THINK_START.length);
    }
    if (this.state === "reasoning") {
      const closesAt = text.indexOf(THINK_END);
      const end = closesAt !== -1 ? closesAt : text.length - (isLast ? 0 : partialMatch(text, THINK_END));
      const reasoning = closesAt === -1 && isLast ? text : text.slice(0, end).trimEnd();
      parts.reasoning = this.trimLeadingSpace(reasoning);
      if (closesAt === -1) {
        this.buffered = text.slice(reasoning.length);
        return parts;
      }
      this.state = "content";
      this.isAtStart = true;
      text = text.slice(closesAt + THINK_END.length);
    }
    parts.content = this.trimLeadingSpace(text);
    return parts;
  }

  private trimLeadingSpace(text: string): string {
    const kept = this.isAtStart ? text.trimStart() : text;
    if (kept !== "") this.isAtStart = false;
    return kept;
  }
}
