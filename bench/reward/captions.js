// The rollouts of an RL step, made from DREAM-1K's captions and event lists.
import { rollout } from "../../test/support/scripted-drama.js";
import { dataPath, readJsonl } from "../../test/support/shared-data.js";

export const GROUP = 8;
const ADVERBS = "slowly quickly quietly again briefly calmly suddenly eagerly".split(" ");
const clips = readJsonl(dataPath("captions/dream-1k.jsonl"));

export const countWords = (text) => text.split(/\s+/).length;
const sentencesOf = ({ caption }) => caption.trim().split(/(?<=[.!?])\s+/);

/** Whole sentences, from the clip `first` on, up to about `words` words. */
function tell(first, words, sentencesFrom) {
  const told = [];
  for (let at = first, length = 0; ; at++) {
    for (const sentence of sentencesFrom(clips[at % clips.length], at)) {
      if (length + countWords(sentence) / 2 > words) return told.join(" ");
      told.push(sentence);
      length += countWords(sentence);
    }
  }
}

/** Half of a group rewords the caption, and half tells its events. Each has a wrong sentence for every other clip. */
function retell(first, member, words) {
  const reword = (sentence) => sentence.replace(/\.?$/, ".").replace(/[.,](?= |$)/g, ` ${ADVERBS[member]}$&`);
  return tell(first, words, (clip, at) => {
    const own = member % 2 === 0 ? sentencesOf(clip) : clip.events;
    const wrong = at % 2 === 0 ? clips[(at + 100 + 17 * member) % clips.length].events.slice(0, 1) : [];
    return [...own, ...wrong].map(reword);
  });
}

/** Each member of a group has its own adverb in every clause, so that no two share a sentence. */
export function groupOf(prompt, { words = 120, referenceWords = 120 } = {}) {
  const first = 4 * prompt;
  return Array.from({ length: GROUP }, (_, member) => ({
    response: rollout(retell(first, member, words), "ABCD"[member % 4]),
    ground_truth: "B",
    reference_caption: tell(first, referenceWords, sentencesOf),
  }));
}
