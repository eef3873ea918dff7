import { type ChannelMessage, channelMessages } from "./channels.js";
import { ANSWER_TAGS, FAMILIES, type Family, withoutTurnTokens } from "./families.js";
import { createCodeFenceTest, followsWord, isInSentence, isQuoted } from "./mentions.js";

/** A model's turn, split into its thinking and its answer. */
export interface ParsedTurn {
  /** The thinking, verbatim, or undefined if the text marks none. */
  thinking: string | undefined;
  /** The trimmed answer, which is empty if the thinking never ends. */
  answer: string;
  /** The text ends inside its thinking. */
  isUnfinished: boolean;
  /** The first tag that opens or closes the thinking, such as `<think>`, if the model's format has such markers. */
  marker?: string;
  /** A misplaced marker, which means that the text is not simply one thinking followed by one answer. */
  stray?: string;
  /** The turn has tool calls, which are in neither `thinking` nor `answer`. */
  callsTools?: boolean;
}

interface Marker {
  text: string;
  start: number;
  end: number;
  isOpener: boolean;
}

/** Splits a model's text into thinking and answer, for any known family. The opener may have been in the prompt. */
export function readThinking(turn: string): ParsedTurn {
  const text = convertBoxTokens(withoutTurnTokens(turn));
  const found = FAMILIES.map((family) => findMarkers(text, family)).filter((markers) => markers.length > 0);
  const opened = found.find(([first]) => first.isOpener && startsText(text, first));
  const messages = opened ? undefined : channelMessages(text);
  if (messages) return fromMessages(messages);
  const markers = opened ?? found.sort(([a], [b]) => a.start - b.start)[0];
  return markers ? splitAtMarkers(text, markers) : { thinking: undefined, answer: text.trim(), isUnfinished: false };
}

/** Whether a text marks where its thinking starts or ends. */
export function marksThinking(text: string): boolean {
  return readThinking(text).thinking !== undefined;
}

/** An answer without the tags that its family puts around it. `unclosed` is such a tag that is never closed. */
export function unwrapAnswer(text: string): { answer: string; unclosed?: string } {
  const tags = ANSWER_TAGS.find(
    ([open, close]) => text.startsWith(open) || (!text.includes(open) && text.endsWith(close)),
  );
  if (!tags) return { answer: text };
  const [open, close] = tags;
  const rest = text.startsWith(open) ? text.slice(open.length) : text;
  return { answer: rest.replace(close, "").trim(), unclosed: rest.includes(close) ? undefined : open };
}

/** Rewrites the box tokens of GLM's vision models as `\boxed{}`. */
function convertBoxTokens(text: string): string {
  return text.replace(/<\|begin_of_box\|>((?:(?!<\|).){0,1000})<\|end_of_box\|>/gs, (_, inner: string) =>
    inner.includes("\\boxed") ? inner : `\\boxed{${inner}}`,
  );
}

function startsText(text: string, { start }: Marker): boolean {
  return text.slice(0, start).trim() === "";
}

/** Finds a family's markers in a text, leaving out those that the text only mentions. */
function findMarkers(text: string, { marker, needs }: Family): Marker[] {
  const all = Array.from(text.matchAll(marker), (match): Marker => {
    return { text: match[0], start: match.index, end: match.index + match[0].length, isOpener: match[1] !== undefined };
  });
  if (all.length === 0) return [];
  const leadingOpener = all[0].isOpener && startsText(text, all[0]) ? all.splice(0, 1) : [];
  if (leadingOpener.length === 0 && (needs === "start" || (needs && all.some(({ isOpener }) => isOpener)))) return [];

  const isFenced = createCodeFenceTest(text);
  const unquoted = all.filter(({ start, end }) => !isQuoted(text, start, end));
  const mentions = new Set(
    unquoted.filter(
      ({ start, end, isOpener }) =>
        isFenced(start) || isInSentence(text, start, end) || (!isOpener && !needs && followsWord(text, start)),
    ),
  );
  // A short pair in mid-sentence, as in "Reply as <think>…</think>", only illustrates the format.
  for (const [at, opener] of unquoted.entries()) {
    const closer = unquoted[at + 1];
    const isExample = opener.isOpener && /[^\s>] $/.test(text.slice(Math.max(0, opener.start - 2), opener.start));
    if (isExample && closer && /^[^\n]{0,40}$/.test(text.slice(opener.end, closer.start)))
      mentions.add(opener).add(closer);
  }
  const certain = unquoted.filter((each) => !mentions.has(each));
  if (certain.some(({ isOpener }) => !isOpener) || (needs && leadingOpener.length === 0))
    return [...leadingOpener, ...certain];
  // With no better closer, one in a sentence will do: some models write "<think> so it is 4 </think> four".
  const doubtful = unquoted.findLast(({ isOpener }) => !isOpener);
  const canTrustDoubtful = leadingOpener.length > 0 || certain.length > 0 || !unquoted.some(({ isOpener }) => isOpener);
  return [...leadingOpener, ...certain, ...(doubtful && canTrustDoubtful ? [doubtful] : [])].sort(
    (a, b) => a.start - b.start,
  );
}

function splitAtMarkers(text: string, markers: Marker[]): ParsedTurn {
  const thoughts: string[] = [];
  let [answer, from, isOpen] = ["", 0, false];
  let stray: string | undefined;
  const last = markers[markers.length - 1];
  const rest = text.slice(last.end).trim();
  for (const marker of markers) {
    const piece = text.slice(from, marker.start);
    if (piece.trim() !== "") {
      // Text before a closer is thinking, unless that closer only trails the answer.
      const isTrailing = from > 0 && marker === last && rest === "";
      if (isOpen || (!marker.isOpener && !isTrailing)) thoughts.push(piece);
      else answer = piece.trim();
      if (marker.isOpener || (!isOpen && from > 0 && !isTrailing)) stray ??= marker.text;
    }
    [from, isOpen] = [marker.end, marker.isOpener];
  }
  if (isOpen) thoughts.push(text.slice(from));
  return {
    thinking: thoughts.join("\n\n"),
    answer: isOpen ? "" : rest || answer,
    isUnfinished: isOpen,
    marker: markers[0].text,
    stray,
  };
}

function fromMessages(messages: ChannelMessage[]): ParsedTurn {
  const texts = (...kinds: ChannelMessage["kind"][]): string[] =>
    messages.filter(({ kind }) => kinds.includes(kind)).map(({ text }) => text);
  const last = messages[messages.length - 1].kind;
  return {
    thinking: texts("thinking", "aside").join("\n\n"),
    answer: last === "answer" ? texts("answer").join("\n\n").trim() : "",
    isUnfinished: last !== "answer" && last !== "tool",
    callsTools: texts("tool").length > 0,
  };
}
