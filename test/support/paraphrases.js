// Measures how often a faithful text outscores a wrong one. A `score` takes a reference and a caption, and gives a reward.

import pLimit from "p-limit";
import { parseGraphReply } from "../../dist/drama/graph/extract/parse-reply.js";
import { scoreCaption } from "../../dist/index.js";

/** Enough captions at once to fill the classifier's batches. */
const IN_FLIGHT = 64;

/** A story's two forms of reference, as `scoreCaption` takes them. A story without a graph has no second. */
export const REFERENCES = {
  caption: (story) => ({ caption: story.reference }),
  graph: (story) => story.graph && parseGraphReply(story.graph),
};

/** Scores through the public library, with default settings but for `options`. */
export function publicScore(options = {}) {
  const limit = pLimit(IN_FLIGHT);
  return (reference, caption) =>
    limit(async () => (await scoreCaption({ reference, candidate: { caption }, ...options })).reward);
}

/** Gives the reward. On a failure it gives null, and adds the cause to `failures`. */
export async function tryScore(score, reference, caption, failures) {
  try {
    const reward = await score(reference, caption);
    if (Number.isFinite(reward)) return reward;
    failures.push(`The reward is ${reward}.`);
  } catch (error) {
    failures.push(error.message);
  }
  return null;
}

/** The mean of the rewards that are not failures, or null if there are none. */
export function meanReward(rewards) {
  const scored = rewards.filter((reward) => reward !== null);
  return scored.length > 0 ? scored.reduce((sum, reward) => sum + reward, 0) / scored.length : null;
}

/** Counts strict wins. A tie is no win, and neither is a comparison in which either side failed. */
export function countWins(comparisons) {
  const wins = comparisons.filter(({ faithful, wrong }) => faithful !== null && wrong !== null && faithful > wrong);
  return { wins: wins.length, total: comparisons.length, share: wins.length / comparisons.length };
}

export function winsByKind(comparisons) {
  const kinds = [...new Set(comparisons.map(({ kind }) => kind))];
  return Object.fromEntries(kinds.map((kind) => [kind, countWins(comparisons.filter((one) => one.kind === kind))]));
}

/** Scores SugarCrepe++ rows. Each comparison has `id`, `kind`, and the rewards `faithful` and `wrong`. */
export async function measureTriples(rows, score = publicScore()) {
  const failures = [];
  const comparisons = await Promise.all(
    rows.map(async ({ id, kind, reference, ...texts }) => {
      const rewardOf = (text) => tryScore(score, { caption: reference }, text, failures);
      const [faithful, wrong] = await Promise.all([texts.faithful, texts.wrong].map(rewardOf));
      return { id, kind, faithful, wrong };
    }),
  );
  return { comparisons, failures };
}

/**
 * Scores stories against their "caption" or their "graph". `corruptions` compares the retelling with the nine corruptions
 * and the vague caption, and `retoldFaults` with itself given one fault. `tellings` has the rewards of the copy, the
 * retelling, and the nameless and vague captions.
 */
export async function measureStories(stories, { against = "caption", score = publicScore() } = {}) {
  const failures = [];
  const measure = async (story) => {
    const { id, language } = story;
    const reference = REFERENCES[against](story);
    if (!reference) return [];
    const scoreAll = (list) =>
      Promise.all(
        list.map(async ({ kind, text }) => ({
          id,
          language,
          kind,
          reward: await tryScore(score, reference, text, failures),
        })),
      );
    const texts = { copy: story.reference, retelling: story.faithful, nameless: story.nameless, vague: story.vague };
    const told = Object.entries(texts).flatMap(([kind, text]) => (text ? { kind, text } : []));
    const [tellings, corruptions, faults] = await Promise.all(
      [told, story.corruptions, story.retold_faults].map(scoreAll),
    );
    const [retelling, vague] = ["retelling", "vague"].map((name) => tellings.find(({ kind }) => kind === name));
    const compare = ({ reward, ...rest }) => ({ ...rest, faithful: retelling.reward, wrong: reward });
    return { tellings, corruptions: [...corruptions, vague].map(compare), retoldFaults: faults.map(compare) };
  };
  const measured = (await Promise.all(stories.map(measure))).flat();
  const all = (field) => measured.flatMap((story) => story[field]);
  return { tellings: all("tellings"), corruptions: all("corruptions"), retoldFaults: all("retoldFaults"), failures };
}
