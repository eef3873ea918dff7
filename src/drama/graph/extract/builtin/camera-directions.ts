import { wordSet } from "../../language/words.js";
import { phraseAt } from "./phrases.js";
import type { Segment } from "./segments.js";
import { isNoun, type Token, tokenOf } from "./tokens.js";
import { BE, hasNoun, TIME_WORDS } from "./vocabulary.js";

const CAMERA = wordSet(
  "camera shot scene video clip footage frame screen view lens perspective angle focus close-up closeup film",
);
const FRAMING = new Set([
  ...CAMERA,
  ...wordSet(
    "direction cut left right side top bottom front rear back movement image sequence background foreground level",
  ),
]);
const CAMERA_MOVES = wordSet("cut switch pan zoom shift transition");
const SHOWING = wordSet(
  "show reveal capture follow focus feature depict display end begin open start move change tilt return",
);

/** Drops what the camera does, and keeps what it shows as a segment that starts afresh. */
export function withoutCameraTalk(segments: readonly Segment[]): Segment[] {
  const kept: Segment[] = [];
  let [cameraSpoke, cameraIsSubject] = [false, false];
  for (const segment of segments) {
    const { joints, tokens } = segment;
    const end = cameraLeadEnd(tokens, cameraSpoke, cameraIsSubject);
    const shown = withoutFraming(end === undefined ? withoutPresenter(tokens) : shownAfter(tokens, end));
    const startsAfresh = end !== undefined || cameraIsSubject || (shown[0] !== tokens[0] && joints.length > 0);
    cameraSpoke ||= end !== undefined;
    cameraIsSubject = end !== undefined && shown.length === 0;
    if (shown.length > 0) kept.push({ joints: startsAfresh ? [tokenOf(";", "PUNCT")] : joints, tokens: shown });
  }
  return kept;
}

/** Where the camera's own subject and verb end, if the segment has them. */
function cameraLeadEnd(tokens: readonly Token[], cameraSpoke: boolean, cameraIsSubject: boolean): number | undefined {
  let at = tokens.findIndex(({ word, tag }) => !TIME_WORDS.has(word) && tag !== "ADV");
  if (at < 0) return undefined;
  if (tokens[at].word === "followed" && tokens[at + 1]?.word === "by") at += 2;
  const phrase = phraseAt(tokens, at);
  const words = tokens.slice(at, phrase?.end ?? at);
  const cameraAt = words.findIndex(({ word }) => CAMERA.has(word) || (word === "cut" && words[0].tag === "DET"));
  const isCompound =
    cameraAt >= 0 &&
    words[cameraAt + 1]?.form === undefined &&
    isNoun(words[cameraAt + 1]) &&
    !CAMERA.has(words[cameraAt + 1].word);
  if (cameraAt >= 0 && !isCompound) return at + cameraAt + 1;
  const isIt = tokens[at]?.word === "it";
  if (isIt) at += TIME_WORDS.has(tokens[at + 1]?.word) ? 2 : 1;
  const { lemma = "" } = tokens[at] ?? {};
  const isMove = CAMERA_MOVES.has(lemma) && /^(?:to|back|in|out|again)$/.test(tokens[at + 1]?.word ?? "");
  if (isMove && (isIt || cameraSpoke || tokens[at].word === "cut")) return at + 1;
  const isShowing = SHOWING.has(lemma) || CAMERA_MOVES.has(lemma);
  return cameraIsSubject && (isShowing || (!phrase && tokens[at]?.tag === "VERB")) ? at + 1 : undefined;
}

function shownAfter(tokens: readonly Token[], from: number): Token[] {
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

/** "There is a man running" and "we see a man running" are "a man running". */
function withoutPresenter(tokens: Token[]): Token[] {
  const at = tokens.findIndex(
    ({ word }, place) =>
      (word === "there" && BE.has(tokens[place + 1]?.word)) ||
      (/^(?:we|one|viewers?)$/.test(word) && tokens.slice(place + 1, place + 3).some((next) => next.word === "see")),
  );
  if (at < 0 || tokens.slice(0, at).some(({ tag }) => tag === "VERB") || tokens[at + 2]?.word === "no") return tokens;
  return shownAfter(tokens, at + (tokens[at + 1].word === "can" ? 3 : 2));
}

/** Takes out "in the frame" and "on the left of the screen". */
function withoutFraming(tokens: Token[]): Token[] {
  const at = tokens.findIndex(
    ({ word }, place) =>
      /^(?:frame|screen|scene|video|shot|background|foreground)$/.test(word) &&
      /^(?:in|of) the$/.test(`${tokens[place - 2]?.word} ${tokens[place - 1]?.word}`),
  );
  return at < 0 ? tokens : tokens.toSpliced(at - 2, 3);
}
