import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { alignGraphs } from "../dist/index.js";
import { dramaOfSize, embedByWords, graph } from "./support/graphs.js";
import { scriptedClassify } from "./support/scripted-classifier.js";
import { readJsonl } from "./support/shared-data.js";

it("agrees with the published scorer, digit for digit, on all 150 cases", async () => {
  const cases = readJsonl("test/vectors/saga-parity.jsonl");
  expect(cases).toHaveLength(150);
  for (const { id, reference, candidate, embeddings, ...wanted } of cases) {
    const embed = async (texts) => texts.map((text) => embeddings[text]);
    const { reward, semanticF1, structuralF1 } = await alignGraphs(reference, candidate, { profile: "saga", embed });
    expect([id, reward, semanticF1, structuralF1]).toEqual([
      id,
      wanted.reward,
      wanted.semantic_f1,
      wanted.structural_f1,
    ]);
  }
});

// Few texts, so that twins and ties are common.
const LABELS = [
  "Guard",
  "Guard",
  "Guard 2",
  "Heiress (Mara)",
  "Mara",
  "Gu",
  "Brother (Gu Han)",
  "Mara's mother",
  "女主（林雨薇）",
  "Mara and Theo",
  "(?)",
];
const SENTENCES = [
  "Someone knocks.",
  "Someone knocks.",
  "Mara slaps the guard.",
  "Mara does not slap the guard.",
  "The guard slaps Mara.",
  "He takes the ring.",
  "Gu opens and closes the door.",
  "雨薇没有哭。",
  "雨薇哭了。",
];

const validGraphs = fc
  .record({
    cast: fc.array(fc.constantFrom(...LABELS), { maxLength: 5 }),
    things: fc.array(
      fc.constantFrom(["Prop", "Ring"], ["Prop", "Rings"], ["Prop", "Guard"], ["Scene", "Office"], ["Mood", "Dread"]),
      { maxLength: 3 },
    ),
    events: fc.array(fc.constantFrom(...SENTENCES), { minLength: 1, maxLength: 7 }),
    links: fc.array(
      fc.tuple(
        fc.nat(),
        fc.nat(),
        fc.constantFrom("AGENT_OF", "AGENT_OF", "TARGET_OF", "LOCATED_IN", "HAS_PROP", "CAUSES"),
      ),
      { maxLength: 16 },
    ),
    steps: fc.oneof(fc.constant(undefined), fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 8 })),
  })
  .map(({ cast, things, events, links, steps }) => {
    const nodes = [
      ...events.map((text) => ({ type: "Event", name: "acts", semantic_context: text })),
      ...cast.map((name) => ({ type: "Character", name })),
      ...things.map(([type, name]) => ({ type, name })),
    ].map((node, id) => ({ id, ...node }));
    const forwards =
      steps?.map((ends) => ends.map((end) => end % events.length).sort()).filter(([a, b]) => a < b) ??
      events.slice(1).map((_, at) => [at, at + 1]);
    const edges = [
      ...links.map(([from, to, relation]) => ({ source: from % nodes.length, relation, target: to % nodes.length })),
      ...forwards.map(([source, target]) => ({ source, relation: "NEXT_EVENT", target })),
    ];
    return { nodes, edges };
  });

const anyGraphs = fc
  .tuple(validGraphs, fc.array(fc.tuple(fc.nat(9), fc.nat(9)), { maxLength: 3 }), fc.string({ unit: "grapheme" }))
  .map(([{ nodes, edges }, loops, name]) => ({
    nodes: [...nodes, { id: nodes.length - (name.length % 2), type: "Character", name }],
    edges: [...edges, ...loops.map(([source, target]) => ({ source, relation: "NEXT_EVENT", target }))],
  }));

const whole = (list) => fc.shuffledSubarray(list, { minLength: list.length });
const withShuffle = (graphs) =>
  graphs.chain((one) => fc.tuple(fc.constant(one), fc.record({ nodes: whole(one.nodes), edges: whole(one.edges) })));
const align = (reference, candidate, options) =>
  alignGraphs(reference, candidate, { embed: embedByWords, classify: scriptedClassify, ...options });
const RUNS = { numRuns: Number(process.env.RUNS ?? 500) };

describe("properties", () => {
  it("a valid, acyclic graph scores 1 against itself, in any order", () =>
    fc.assert(
      fc.asyncProperty(withShuffle(validGraphs), async ([one, shuffled]) => {
        expect(await align(one, shuffled)).toMatchObject({ reward: 1, missing: [], invented: [], outOfOrder: [] });
      }),
      RUNS,
    ));

  it("shuffling nodes and edges changes nothing, not even the explanation", () =>
    fc.assert(
      fc.asyncProperty(
        withShuffle(anyGraphs),
        withShuffle(anyGraphs),
        async ([ours, ourShuffle], [theirs, theirShuffle]) => {
          expect(await align(ourShuffle, theirShuffle)).toEqual(await align(ours, theirs));
        },
      ),
      RUNS,
    ));

  it("scores stay within 0 and 1, and keep the formula", () =>
    fc.assert(
      fc.asyncProperty(anyGraphs, anyGraphs, async (ours, theirs) => {
        const { reward, semanticF1, structuralF1, matched } = await align(ours, theirs);
        for (const score of [reward, semanticF1, structuralF1, ...matched.map(({ credit }) => credit)])
          expect(score >= 0 && score <= 1).toBe(true);
        expect(Math.abs(0.725 * semanticF1 + 0.275 * structuralF1 - reward)).toBeLessThan(0.00006);
      }),
      RUNS,
    ));
});

describe("alignGraphs", () => {
  const cast = ["Heiress (Mara)", "Chairman (Theo)"];
  const reference = graph(cast, [
    [0, "Mara slaps Theo.", 1],
    [1, "Theo faints."],
    [0, "Mara sues Theo.", 1],
  ]);

  it("says what matched, is missing, was invented and is out of order", async () => {
    const candidate = graph(
      ["Mara", cast[1]],
      [
        [0, "Mara sues Theo.", 1],
        [0, "Mara slaps Theo."],
        [1, "A parrot sings."],
      ],
    );
    const result = await align(reference, candidate);
    expect(result.matched.map(({ reference }) => reference)).toEqual(["Mara slaps Theo.", "Mara sues Theo."]);
    expect(result.missing).toEqual([{ kind: "event", text: "Theo faints." }]);
    expect(result.invented).toEqual([{ kind: "event", text: "A parrot sings." }]);
    expect(result).toMatchObject({ order: 0, inventedShare: 0.3333, contradictedShare: 0 });
    expect(result.outOfOrder).toEqual([{ earlier: "Mara slaps Theo.", later: "Mara sues Theo." }]);
  });

  it.each(["robust", "saga"])(
    "embeds each distinct text once, over calls made together and after (%s)",
    async (profile) => {
      const seen = [];
      const call = (variant) =>
        alignGraphs(dramaOfSize(25), dramaOfSize(25, variant), {
          profile,
          classify: scriptedClassify,
          embedder: `counted-${profile}`,
          embed: (texts) => {
            seen.push(...texts);
            return embedByWords(texts);
          },
        });
      await Promise.all([1, 2, 3].map(call));
      await call(4);
      expect(seen.length).toBeGreaterThan(10);
      expect(new Set(seen).size).toBe(seen.length);
    },
  );

  it("sees a change to a reference that it has read", async () => {
    for (const profile of ["robust", "saga"]) {
      const changing = structuredClone(reference);
      expect((await align(changing, reference, { profile })).reward).toBe(1);
      changing.nodes.at(-1).semantic_context = "Rain falls.";
      expect((await align(changing, reference, { profile })).reward).toBeLessThan(0.9);
    }
  });

  it.each([
    ["throws", () => Promise.reject(new Error("down"))],
    ["gives too few vectors", async (texts) => embedByWords(texts.slice(1))],
    ["gives NaN", async (texts) => texts.map(() => [Number.NaN, 1])],
    ["gives null", async (texts) => texts.map(() => [null, 1])],
    ["gives two widths", async (texts) => texts.map((_, at) => new Array(2 + at).fill(1))],
  ])("F1: rejects, and remembers nothing, when the embedder %s", async (embedder, broken) => {
    for (const profile of ["robust", "saga"])
      await expect(align(reference, reference, { profile, embedder, embed: broken })).rejects.toMatchObject({
        code: "embedder_failed",
      });
    expect((await align(reference, reference, { embedder })).reward).toBe(1);
  });

  it.each([
    [null, /candidate graph must be an object/],
    [{ video_1: reference }, /neither "nodes" nor "edges", but video_1/],
    [{ nodes: null }, /list of objects as its nodes/],
    [{ edges: ["a"] }, /list of objects as its edges/],
    [{ nodes: Array.from({ length: 1001 }, (_, id) => ({ id })) }, /1001 nodes, and the limit is 1000/],
  ])("names what is wrong with a malformed graph", async (candidate, message) => {
    await expect(align(reference, candidate)).rejects.toThrow(message);
  });

  it("refuses under saga what makes the published scorer throw", async () => {
    const odd = {
      ...reference,
      nodes: reference.nodes.map((node) => (node.type === "Scene" ? { ...node, type: "Location" } : node)),
    };
    await expect(align(odd, odd, { profile: "saga" })).rejects.toThrow(/"Location".*robust profile/);
  });

  it("takes thresholds in place of the embedder's", async () => {
    const [ours, theirs] = ["Mara runs away fast.", "Mara walks away slowly, in tears."].map((text) =>
      graph(cast, [[0, text]]),
    );
    const at = async (actionFloor, actionFull) =>
      (await align(ours, theirs, { thresholds: { actionFloor, actionFull } })).candidateClaims[0].verdict;
    expect([await at(0.1, 0.2), await at(0.8, 0.9)]).toEqual(["unsupported", "invented"]);
    await expect(at(0.9, 0.8)).rejects.toMatchObject({ code: "bad_option" });
  });
});
