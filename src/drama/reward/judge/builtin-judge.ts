import { dot } from "../../../models/embeddings/cosines.js";
import { RowError } from "../../../support/errors.js";
import type { Embedder } from "../../graph/align/embedder.js";
import { extractGraph, extractorOf } from "../../graph/extract/extract-graph.js";
import { readCharacter } from "../../graph/language/labels.js";
import { compareNames, readName } from "../../graph/language/names.js";
import { differIn, isCastNoun, traitsOf } from "../../graph/language/people.js";
import { conflictOf, readStance } from "../../graph/language/stance.js";
import { ARTICLES, HAN, LINKING_WORDS, plain, tokenize } from "../../graph/language/words.js";
import type { Judge } from "./model-judge.js";

const YES_OR_NO = /^(yes|no)(?:[.,!]|$)/i;

/** A stand-in for a judge model: it compares meanings by embedding, and cannot reason. */
export function builtinJudge(embedder: Embedder): Judge {
  const extractor = extractorOf({});
  return async ({ type, reference, answer }) => {
    if (type === "OE") return Number(await meansTheSame(plain(reference), plain(answer), embedder));
    const [ours, theirs] = await Promise.all([reference, answer].map((text) => extractGraph(text, extractor)));
    if (ours.nodes.length === 0)
      throw new RowError("empty_reference", "The built-in judge finds no event in the reference synopsis.");
    return (await embedder.align(ours, theirs, { profile: "robust" })).reward;
  };
}

async function meansTheSame(reference: string, answer: string, embedder: Embedder): Promise<boolean> {
  const [ourReply, theirReply] = [reference, answer].map((text) => YES_OR_NO.exec(text)?.[1].toLowerCase());
  if (ourReply && theirReply && (ourReply !== theirReply || reference.length <= 4)) return ourReply === theirReply;
  const [ourName, theirName] = [reference, answer].map((text) =>
    HAN.test(text) && text.length <= 5 ? readCharacter(text.replace(/。$/, "")).name : undefined,
  );
  if (ourName && theirName) return compareNames(ourName, theirName) !== "different";
  // A lone letter or digit means nothing to an embedder.
  if (![reference, answer].every((text) => /\p{L}{2}|\p{Script=Han}/u.test(text)))
    return answer.split(/[^\w.]+/).includes(reference);
  if (conflictOf(readStance(reference), readStance(answer)) || differInParticulars(reference, answer)) return false;
  const [{ actionFull, chineseShift }, [ours, theirs]] = await Promise.all([
    embedder.calibration(),
    embedder.vectors.get([reference, answer]),
  ]);
  const shift = HAN.test(reference) && HAN.test(answer) ? chineseShift : 0;
  // Stricter than for events, since no names are masked here and there is no partial credit.
  return dot(ours, theirs) - shift >= actionFull + (1 - actionFull) / 3;
}

/** Numbers, names, colours and kin, which barely move an embedding. */
function differInParticulars(reference: string, answer: string): boolean {
  const [ours, theirs] = [reference, answer].map((text) => {
    const tokens = tokenize(text);
    const words = tokens.map((token) => token.toLowerCase());
    const isCommon = (word: string): boolean =>
      isCastNoun(word) || ARTICLES.has(word) || LINKING_WORDS.has(word) || /^(?:he|she|his|her|they|it|i)$/.test(word);
    const names = tokens.filter(
      (token, at) =>
        /^\p{Lu}/u.test(token) && !isCommon(words[at]) && (tokens.length <= 3 || (at > 0 && tokens[at - 1] !== ".")),
    );
    return {
      numbers: words.filter((word) => /^\d/.test(word)),
      names: names.slice(0, 20).map(readName),
      traits: traitsOf(words, words),
    };
  });
  const sharesName = ours.names.some((a) => theirs.names.some((b) => compareNames(a, b) !== "different"));
  return (
    (ours.numbers.length > 0 && theirs.numbers.length > 0 && ours.numbers.join() !== theirs.numbers.join()) ||
    (ours.names.length > 0 && theirs.names.length > 0 && !sharesName) ||
    (["gender", "kin", "colour"] as const).some((trait) => differIn(trait, ours.traits, theirs.traits))
  );
}
