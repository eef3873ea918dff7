import type { Span } from "../eviction/eviction.js";
import type { TurnMarkers } from "./chat-template.js";
import type { Vocabulary } from "./vocabulary.js";

const NO_END = Number.POSITIVE_INFINITY;

/**
 * Finds the assistant's turns in a prompt's tokens. The last span has no end, since it continues into the generated
 * tokens. A prompt with no turns at all is treated as the start of the assistant's own text.
 */
export function findAssistantTurns(
  tokens: Int32Array,
  markers: Record<keyof TurnMarkers, Int32Array>,
  { piece, endTokens, controlTokens }: Pick<Vocabulary, "piece" | "endTokens" | "controlTokens">,
): Span[] {
  // Markers are matched as bytes without white space, since their tokens may merge with their neighbours. A control
  // token is matched by id, so a user who types its text cannot open a turn.
  const controlIds = new Set(controlTokens.values());
  const bytesOf = (token: number): string => piece(token).toString("latin1");
  const toMatchText = (token: number): string =>
    controlIds.has(token) ? `‹${token}›` : bytesOf(token).replace(/[ \t\r\n]/g, "");
  const [opener, closer] = [markers.opener, markers.closer].map((marker) => Array.from(marker, toMatchText).join(""));
  const longest = Math.max(1, opener.length, closer.length);
  const turns: Span[] = [];
  let recent = "";
  let hasTurns = false;
  for (const [position, token] of tokens.entries()) {
    const earlier = recent.slice(-longest);
    recent = earlier + toMatchText(token);
    const completes = (marker: string): boolean =>
      marker !== "" && recent.includes(marker, earlier.length - marker.length + 1);
    const turn = turns.at(-1);
    // Position 0 is excluded, since some models use their end-of-turn token as BOS.
    const closes = position > 0 && (endTokens.has(token) || completes(closer));
    hasTurns ||= closes;
    if (turn?.end === NO_END) {
      if (closes) turn.end = position + 1;
    } else if (completes(opener)) turns.push({ start: position + 1, end: NO_END });
  }
  if (turns.at(-1)?.end === NO_END) return turns;
  return [...turns, { start: hasTurns ? tokens.length : 0, end: NO_END }];
}
