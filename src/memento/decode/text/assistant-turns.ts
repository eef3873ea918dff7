import type { Span } from "../eviction/eviction.js";
import type { TurnMarks } from "./chat-template.js";
import type { Vocabulary } from "./vocabulary.js";

const OPEN = Number.POSITIVE_INFINITY;

/**
 * Where the assistant speaks in a prompt. The last span is open, for what is generated. A prompt with no turns at all
 * is taken for the start of the model's own text.
 */
export function findAssistantTurns(
  tokens: Int32Array,
  marks: Record<keyof TurnMarks, Int32Array>,
  { piece, ends, controls }: Pick<Vocabulary, "piece" | "ends" | "controls">,
): Span[] {
  // Text is matched as bytes with no white space, since a mark's tokens may merge with their neighbours. A control
  // token is matched by its id, so that a user's spelling of it opens no turn.
  const controlIds = new Set(controls.values());
  const spelt = (token: number): string =>
    controlIds.has(token)
      ? `‹${token}›`
      : piece(token)
          .toString("latin1")
          .replace(/[ \t\r\n]/g, "");
  const [opener, closer] = [marks.opener, marks.closer].map((mark) => Array.from(mark, spelt).join(""));
  const longest = Math.max(1, opener.length, closer.length);
  const turns: Span[] = [];
  let recent = "";
  let hasTurns = false;
  for (const [position, token] of tokens.entries()) {
    const earlier = recent.slice(-longest);
    recent = earlier + spelt(token);
    const completes = (mark: string): boolean => mark !== "" && recent.includes(mark, earlier.length - mark.length + 1);
    const turn = turns.at(-1);
    // Some models open a text with the token that ends one.
    const closes = position > 0 && (ends.has(token) || completes(closer));
    hasTurns ||= closes;
    if (turn?.end === OPEN) {
      if (closes) turn.end = position + 1;
    } else if (completes(opener)) turns.push({ start: position + 1, end: OPEN });
  }
  if (turns.at(-1)?.end === OPEN) return turns;
  return [...turns, { start: hasTurns ? tokens.length : 0, end: OPEN }];
}
