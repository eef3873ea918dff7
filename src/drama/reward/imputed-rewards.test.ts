import { expect, it } from "vitest";
import { RewardImputer } from "./imputed-rewards.js";
import { combineScores } from "./weights.js";

const weights = { formatWeight: 0.1, captionWeight: 0.5 };

/** Imputes one request, whose rollouts are given as `[group, caption score]`. */
function impute(imputer, ...rollouts) {
  const keys = rollouts.map(([key]) => key);
  const scored = rollouts.map(async ([, caption]) => ({ weights, result: { format: 1, accuracy: 1, caption } }));
  return Promise.all(
    imputer.assignGroups(keys, scored).map(async (group, at) => imputer.impute(await scored[at], group)),
  );
}

it.each([
  [0, 0.8, 0.5, { outcome: 0.1, reward: 0.45 }],
  [1, null, 0.5, { outcome: 1, reward: null }],
  [1, null, 0, { outcome: 1, reward: 1 }],
  [null, 0.8, 1, { outcome: null, reward: 0.8 }],
])("combines accuracy %j and caption %j at caption weight %d", (accuracy, caption, captionWeight, expected) => {
  expect(combineScores({ format: 1, accuracy, caption }, { ...weights, captionWeight })).toEqual(expected);
});

it("gives a failed part the mean of its own group", async () => {
  const [known, , , failed] = await impute(new RewardImputer(), ["a", 0.2], ["b", 1], ["a", 0.6], ["a", null]);
  expect(known).toMatchObject({ caption: 0.2, stood_in: [] });
  expect(failed).toMatchObject({ caption: 0.4, reward: 0.7, stood_in: ["caption"] });
});

it("groups rollouts that arrive singly, and keeps a group constant once it has needed the fallback", async () => {
  const imputer = new RewardImputer();
  const captionOf = async (key, caption) => (await impute(imputer, [key, caption]))[0].caption;
  expect([await captionOf("a", 0.9), await captionOf("a", null)]).toEqual([0.9, 0.9]);
  expect([await captionOf("b", null), await captionOf("b", 0.9)]).toEqual([0.5, 0.5]);
});
