import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { scoreCaption } from "../dist/index.js";
import { countWins, meanReward, measureStories, measureTriples } from "./support/paraphrases.js";
import { proseStories } from "./support/prose-stories.js";
import { DATA, dataPath, readJsonl } from "./support/shared-data.js";
import { stories } from "./support/stories.js";
import { graphScores, ranking, triples } from "./support/triples.js";

// The default reward with the real models, on samples. bench/paraphrases.js and bench/triples.js run the whole sets.

const every = (step) => (_, at) => at % step === 0;
const reward = async (reference, candidate) => (await scoreCaption({ reference, candidate })).reward;

describe("the default reward", { tags: "models", timeout: 600_000 }, () => {
  it("ranks model-written graphs and captions as a reader would", async () => {
    const file = (name) => `test/cases/graphs/${name}`;
    const references = JSON.parse(readFileSync(file("refs.json"), "utf8"));
    const of = (name) => reward(references[name.slice(0, 4)], file(name));
    const [first, fifth] = [await of("en01-faithful.json"), await of("en05-faithful.json")];
    expect(Math.min(first, fifth)).toBeGreaterThan(0.85);
    expect(await of("en01-stabs.json")).toBeLessThan(first - 0.1);
    for (const form of ["json", "txt"]) {
      expect(await of(`en05-vague.${form}`)).toBeLessThan(fifth / 2);
      expect(await of(`en01-nameless.${form}`)).toBeGreaterThanOrEqual(0.7 * first);
      expect(await of(`en01-wrong.${form}`)).toBeLessThan(0.2);
    }
    expect(await reward(file("popeye-graph.json"), file("popeye-caption.txt"))).toBeGreaterThanOrEqual(0.85);
  });

  it.each([
    ["Mara slaps Theo.", "Theo is hit by Mara.", "Mara does not slap Theo."],
    ["Mara slaps Theo.", "Theo gets a slap from Mara.", "Theo slaps Mara."],
    ["Mara slaps Theo.", "Mara gives Theo a slap.", "Mara shoots Theo."],
    ["Mara refuses to pay Theo.", "Mara will not pay Theo.", "Mara pays Theo."],
    ["Mara gives Theo five million yuan.", "Mara pays Theo 5,000,000 yuan.", "Mara gives Theo fifty yuan."],
    ["The man switches the two drinks.", "The man swaps the two drinks.", "The man does something with the drink."],
    ["林晚打了顾寒。", "顾寒被林晚打了。", "林晚没有打顾寒。"],
    [
      "Marie gifle Paul dans le jardin.",
      "Paul reçoit une gifle de Marie dans le jardin.",
      "Marie embrasse Paul dans le jardin.",
    ],
  ])("%s is told by: %s It is not by: %s", async (reference, faithful, wrong) => {
    expect(await reward({ caption: reference }, { caption: faithful })).toBeGreaterThan(0.5);
    expect(await reward({ caption: reference }, { caption: wrong })).toBeLessThan(0.2);
  });

  it("prefers a free retelling to the reference with one fault, in English and Chinese", async () => {
    const { corruptions, tellings, failures } = await measureStories(
      proseStories("tuning").slice(0, 12).filter(every(3)),
    );
    expect(failures).toEqual([]);
    expect(countWins(corruptions).share).toBeGreaterThanOrEqual(0.85);
    const mean = (wanted) => meanReward(tellings.filter(({ kind }) => kind === wanted).map(({ reward }) => reward));
    expect(mean("copy")).toBe(1);
    expect(mean("retelling")).toBeGreaterThan(0.6);
  });

  it("prefers a rewritten graph to one with a defect", async () => {
    const kinds = Object.values(await ranking(triples(stories("tuning").filter(every(17))), graphScores({}), 0.05));
    expect(kinds).toHaveLength(20);
    expect(kinds.reduce((sum, { passed }) => sum + passed, 0)).toBeGreaterThanOrEqual(92);
  });

  it.skipIf(!DATA)("prefers the faithful caption of SugarCrepe++", async () => {
    const { comparisons, failures } = await measureTriples(
      readJsonl(dataPath("paraphrases/sugarcrepe-pp.jsonl")).filter(every(6)),
    );
    expect(failures).toEqual([]);
    expect(countWins(comparisons).share).toBeGreaterThanOrEqual(0.92);
  });
});
