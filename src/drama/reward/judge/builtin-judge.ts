import { dot } from "../../../models/embeddings/cosines.js";
import type { Embedder } from "../../graph/align/embedder.js";
import type { Scorer } from "../../graph/align/scorer.js";
import { parseCharacterLabel } from "../../graph/language/labels.js";
import { findConflict, findCues } from "../../graph/language/meaning-cues.js";
import { compareNames, parseName } from "../../graph/language/names.js";
import { differIn, isCharacterNoun, traitsOf } from "../../graph/language/people.js";
import { ARTICLES, HAN, LINKING_WORDS, normalizeText, tokenize } from "../../graph/language/words.js";
import type { Judge } from "./model-judge.js";

const YES_OR_NO = /^(yes|no)(?:[.,!]|$)/i;

/**
 * The judge that runs when no model is given. It checks an open-ended answer (`OE`) with embeddings and word lists, and a
 * summary by aligning its scene graph with the reference's.
 */
export function builtinJudge(scorer: Scorer): Judge {
  return async ({ type, reference, answer }) => {
    if (type === "OE")
      return Number(await meansTheSame(normalizeText(reference), normalizeText(answer), scorer.embedder));
    return (await scorer.score({ caption: reference }, { caption: answer }, { profile: "robust" })).reward;
  };
}

async function meansTheSame(reference: string, answer: string, embedder: Embedder): Promise<boolean> {
  const [refYesNo, candYesNo] = [reference, answer].map((text) => YES_OR_NO.exec(text)?.[1].toLowerCase());
  if (refYesNo && candYesNo && (refYesNo !== candYesNo || reference.length <= 4)) return refYesNo === candYesNo;
  const [refName, candName] = [reference, answer].map((text) =>
    HAN.test(text) && text.length <= 5 ? parseCharacterLabel(text.replace(/。$/, "")).name : undefined,
  );
  if (refName && candName) return compareNames(refName, candName) !== "different";
  // A single letter or digit has no useful embedding, so look for it as a word.
  if (![reference, answer].every((text) => /\p{L}{2}|\p{Script=Han}/u.test(text)))
    return answer.split(/[^\w.]+/).includes(reference);
  if (findConflict(findCues(reference), findCues(answer)) || differInDetails(reference, answer)) return false;
  const [{ actionFull, chineseShift }, [ref, cand]] = await Promise.all([
    embedder.calibration(),
    embedder.vectors.get([reference, answer]),
  ]);
  const shift = HAN.test(reference) && HAN.test(answer) ? chineseShift : 0;
  // `actionFull` is the cosine at which two scene graph events match fully. Answers need more, since they get no partial
  // credit and shared names inflate their cosine. `shift` offsets the higher cosines of Chinese texts.
  return dot(ref, cand) - shift >= actionFull + (1 - actionFull) / 3;
}

/** Whether two answers give different numbers, names, genders, kin or colours, which barely change an embedding. */
function differInDetails(reference: string, answer: string): boolean {
  const [ref, cand] = [reference, answer].map((text) => {
    const tokens = tokenize(text);
    const words = tokens.map((token) => token.toLowerCase());
    const isCommon = (word: string): boolean =>
      isCharacterNoun(word) ||
      ARTICLES.has(word) ||
      LINKING_WORDS.has(word) ||
      /^(?:he|she|his|her|they|it|i)$/.test(word);
    const names = tokens.filter(
      (token, at) =>
        /^\p{Lu}/u.test(token) && !isCommon(words[at]) && (tokens.length <= 3 || (at > 0 && tokens[at - 1] !== ".")),
    );
    return {
      numbers: words.filter((word) => /^\d/.test(word)),
      names: names.slice(0, 20).map(parseName),
      traits: traitsOf(words, words),
    };
  });
  const sharesName = ref.names.some((a) => cand.names.some((b) => compareNames(a, b) !== "different"));
  return (
    (ref.numbers.length > 0 && cand.numbers.length > 0 && ref.numbers.join() !== cand.numbers.join()) ||
    (ref.names.length > 0 && cand.names.length > 0 && !sharesName) ||
    (["gender", "kin", "colour"] as const).some((trait) => differIn(trait, ref.traits, cand.traits))
  );
}
