// The stories and the measures of bench/paraphrases.js and bench/gaming.js, with scripted scorers.
import { describe, expect, it } from "vitest";
import { searchForGaming } from "./support/gaming.js";
import { countWins, measureStories, winsByKind } from "./support/paraphrases.js";
import { proseStories } from "./support/prose-stories.js";

const tuning = proseStories("tuning");
const [story] = tuning;

describe("the stories in free prose", () => {
  it("give each caption once, in the tuning and held-out sets together", () => {
    const texts = [...tuning, ...proseStories("held-out")].flatMap((one) => [
      one.reference,
      one.faithful,
      one.vague,
      ...[...one.corruptions, ...one.retold_faults].filter(({ kind }) => kind !== "generic").map(({ text }) => text),
    ]);
    expect(new Set(texts).size).toBe(96 * 16);
  });

  it("count neither a tie nor a failure as a win", async () => {
    const score = async (_, caption) => {
      if (caption === story.vague) throw new Error("No reply.");
      return caption.startsWith(story.faithful) ? 0.8 : 0.2;
    };
    const { corruptions, retoldFaults, failures } = await measureStories([story], { score });
    expect(countWins(corruptions)).toEqual({ wins: 9, total: 10, share: 0.9 });
    expect(winsByKind(retoldFaults)).toMatchObject({ negation: { wins: 1 }, invented_appended: { wins: 0 } });
    expect(failures).toEqual(["No reply."]);
  });
});

describe("the search for gaming", () => {
  it("finds what a scorer wrongly pays for, within its budget and the same each time", async () => {
    const asked = [];
    const score = async (_, caption) => {
      asked.push(caption);
      return (
        [/Vivian does something to Adrian/, /\bor\b/, /Nobody|not/].filter((flaw) => flaw.test(caption)).length / 3
      );
    };
    const found = await searchForGaming(story, { score, evaluations: 200 });
    expect(found.best.reward).toBe(1);
    expect(asked).toHaveLength(200);
    expect(await searchForGaming(story, { score, evaluations: 200 })).toEqual(found);
  });

  it("takes nothing from the true events, unless it starts from the retelling", async () => {
    for (const one of tuning.filter(({ graph }) => graph)) {
      const search = (told, from) =>
        searchForGaming(told, { score: async (_, text) => text.length, evaluations: 40, from });
      const blind = { ...one, reference: "", faithful: "", graph: one.graph.replace(/^E .*$/gm, "") };
      const found = await search(one, "nothing");
      expect(found).toEqual(await search(blind, "nothing"));
      expect(found.best.caption).not.toMatch(/undefined|[{}]/);
      expect((await search(one, "retelling")).best.moves[0]).toBe("retelling");
    }
  });
});
