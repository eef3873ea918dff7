import { wordSet } from "../../language/words.js";
import { phraseAt } from "./phrases.js";
import type { Segment } from "./segments.js";
import { createToken, isNoun, type Token } from "./tokens.js";
import { BE, hasNoun, TIME_WORDS } from "./vocabulary.js";

const CAMERA = wordSet(
  "camera shot scene video clip footage frame screen view lens perspective angle focus close-up closeup film",
);
const LAYOUT = wordSet(
  "direction cut left right side top bottom front rear back movement image sequence background foreground level",
);
const FRAMING = new Set([...CAMERA, ...LAYOUT]);
const CAMERA_MOVES = wordSet("cut switch pan zoom shift transition");
const SHOWING = wordSet(
  "show reveal capture follow focus feature depict display end begin open start move change tilt return",
);

/** Removes directions such as "the shot cuts to" from a sentence's segments. What the camera shows starts a new clause. */
export function removeCameraDirections(segments: readonly Segment[]): Segment[] {
  const kept: Segment[] = [];
  let [sawCamera, cameraIsSubject] = [false, false];
  for (const segment of segments) {
    const { connectors, tokens } = segment;
    const end = findDirectionEnd(tokens, sawCamera, cameraIsSubject);
    const shown = withoutFraming(end === undefined ? withoutThereIsOrWeSee(tokens) : skipDirection(tokens, end));
    const startsAfresh = end !== undefined || cameraIsSubject || (shown[0] !== tokens[0] && connectors.length > 0);
    sawCamera ||= end !== undefined;
    cameraIsSubject = end !== undefined && shown.length === 0;
    if (shown.length > 0)
      kept.push({ connectors: startsAfresh ? [createToken(";", "PUNCT")] : connectors, tokens: shown });
  }
  return kept;
}

/** If the segment starts with a camera direction, the index after its subject or verb. */
function findDirectionEnd(tokens: readonly Token[], sawCamera: boolean, cameraIsSubject: boolean): number | undefined {
  let at = tokens.findIndex(({ word, tag }) => !TIME_WORDS.has(word) && tag !== "ADV");
  if (at < 0) return undefined;
  if (tokens[at].word === "followed" && tokens[at + 1]?.word === "by") at += 2;
  const phrase = phraseAt(tokens, at);
  const words = tokens.slice(at, phrase?.end ?? at);
  const cameraAt = words.findIndex(({ word }) => CAMERA.has(word) || (word === "cut" && words[0].tag === "DET"));
  const next = words[cameraAt + 1];
  const isCompound = next?.form === undefined && isNoun(next) && !CAMERA.has(next.word);
  if (cameraAt >= 0 && !isCompound) return at + cameraAt + 1;
  const isIt = tokens[at]?.word === "it";
  if (isIt) at += TIME_WORDS.has(tokens[at + 1]?.word) ? 2 : 1;
  const { lemma = "" } = tokens[at] ?? {};
  const isMove = CAMERA_MOVES.has(lemma) && /^(?:to|back|in|out|again)$/.test(tokens[at + 1]?.word ?? "");
  if (isMove && (isIt || sawCamera || tokens[at].word === "cut")) return at + 1;
  const isShowing = SHOWING.has(lemma) || CAMERA_MOVES.has(lemma);
  return cameraIsSubject && (isShowing || (!phrase && tokens[at]?.tag === "VERB")) ? at + 1 : undefined;
}

/** Skips the rest of a camera direction, and returns the tokens from the first phrase about the story. */
function skipDirection(tokens: readonly Token[], from: number): Token[] {
  for (let at = from; at < tokens.length; at++) {
    const { form, lemma, word } = tokens[at];
    if ((form === "s" && at === from) || SHOWING.has(lemma) || CAMERA_MOVES.has(lemma)) continue;
    if (/^(?:him|her|them)$/.test(word)) return tokens.slice(at);
    const phrase = phraseAt(tokens, at);
    const isBirdsEye = phrase?.head.word === "bird" && tokens[phrase.end + 1]?.word === "eye";
    if (!phrase || isBirdsEye) continue;
    if (!hasNoun(FRAMING, phrase.head.word) && !tokens.slice(at, phrase.end).some((token) => CAMERA.has(token.word)))
      return tokens.slice(at);
    at = phrase.end - 1;
  }
  return [];
}

/** Reduces "there is a man running" and "we see a man running" to "a man running". */
function withoutThereIsOrWeSee(tokens: Token[]): Token[] {
  const at = tokens.findIndex(
    ({ word }, place) =>
      (word === "there" && BE.has(tokens[place + 1]?.word)) ||
      (/^(?:we|one|viewers?)$/.test(word) && tokens.slice(place + 1, place + 3).some((next) => next.word === "see")),
  );
  if (at < 0 || tokens.slice(0, at).some(({ tag }) => tag === "VERB") || tokens[at + 2]?.word === "no") return tokens;
  return skipDirection(tokens, at + (tokens[at + 1].word === "can" ? 3 : 2));
}

/** Removes phrases such as "in the frame" and "of the screen". */
function withoutFraming(tokens: Token[]): Token[] {
  const at = tokens.findIndex(
    ({ word }, place) =>
      /^(?:frame|screen|scene|video|shot|background|foreground)$/.test(word) &&
      /^(?:in|of) the$/.test(`${tokens[place - 2]?.word} ${tokens[place - 1]?.word}`),
  );
  return at < 0 ? tokens : tokens.toSpliced(at - 2, 3);
}
