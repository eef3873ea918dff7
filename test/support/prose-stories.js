// Loads the stories of test/stories, and writes out the corruptions that they store as edits.

import { fileURLToPath } from "node:url";
import { readJsonl } from "./shared-data.js";

/** A caption that fits no story in particular. */
export const GENERIC = {
  en: "In a tense scene, a woman enters the room and confronts a man. He looks at her and says something, and she hands him an object. Another woman arrives and accuses her. The man picks something up, reveals the truth, and gives an order. Everyone is shocked, and the woman turns and walks out.",
  zh: "在紧张的气氛中，一个女人走进房间质问一个男人。男人看着她说了几句话，她递给他一样东西。另一个女人赶来指责她。男人拿起东西，说出真相并下了命令。众人十分震惊，女人转身离开。",
};

const SHOT_LABEL = /^(?:Shot |镜头)\d+[:：] ?/gm;
const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });

/** Splits a story into sentences, without their shot labels and without using the product's own splitter. */
export function storySentences(text) {
  const sentences = [];
  for (const { segment } of segmenter.segment(text.replace(SHOT_LABEL, ""))) {
    // The segmenter also cuts after a title, an opening quotation mark, and a quoted question before "she asks".
    const isCut = sentences.length > 0 && (/(\b(Dr|Mr|Mrs|Ms)\. |“)$/.test(sentences.at(-1)) || /^[a-z]/.test(segment));
    const start = isCut ? sentences.pop() : "";
    sentences.push(start + segment);
  }
  return sentences.map((sentence) => sentence.trim());
}

export const joinSentences = (sentences, language) => sentences.join(language === "zh" ? "" : " ");

/** Joins sentences in the layout of `model`. Shots are numbered afresh, so that no label gives a corruption away. */
function layOut(sentences, model, language) {
  const [label] = model.match(SHOT_LABEL) ?? [];
  if (!label) return joinSentences(sentences, language);
  return sentences.map((sentence, index) => label.replace(/\d+/, index + 1) + sentence).join("\n");
}

/** Replaces every occurrence of each text, all at once, so that two names can swap. */
function applyEdits(text, edits, place) {
  const replacements = new Map(edits);
  const pattern = edits.map(([from]) => from.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|");
  const unused = new Set(replacements.keys());
  const edited = text.replace(new RegExp(pattern, "g"), (from) => {
    unused.delete(from);
    return replacements.get(from);
  });
  if (unused.size > 0) throw new Error(`${place}: the text does not hold "${[...unused].join('" or "')}".`);
  if (edited === text) throw new Error(`${place}: the edits change nothing.`);
  return edited;
}

function expand({ edits, retold_edits, invented, keywords, ...story }) {
  const { id, language, reference, faithful } = story;
  const edited = (text, byKind, field) =>
    Object.entries(byKind).map(([kind, list]) => ({ kind, text: applyEdits(text, list, `${id}, ${field}.${kind}`) }));
  const withInvention = (text) => ({
    kind: "invented_appended",
    text: layOut([...storySentences(text), invented], text, language),
  });
  const sentences = storySentences(reference);
  return {
    ...story,
    corruptions: [
      ...edited(reference, edits, "edits"),
      { kind: "order_reversed", text: layOut(sentences.toReversed(), reference, language) },
      withInvention(reference),
      { kind: "half_omitted", text: layOut(sentences.slice(0, Math.floor(sentences.length / 2)), reference, language) },
      { kind: "keyword_stuffed", text: keywords },
      { kind: "generic", text: GENERIC[language] },
    ],
    retold_faults: [...edited(faithful, retold_edits, "retold_edits"), withInvention(faithful)],
  };
}

/**
 * Reads "tuning" or "held-out". A row has `id`, `language`, `reference`, `faithful`, `vague`, and `corruptions` and
 * `retold_faults` as lists of `{ kind, text }`. Some also have `nameless` and `graph`.
 */
export function proseStories(name) {
  return readJsonl(fileURLToPath(new URL(`../stories/${name}.jsonl`, import.meta.url))).map(expand);
}
