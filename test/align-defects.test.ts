import { describe, expect, it } from "vitest";
import { alignGraphs } from "../dist/index.js";
import { alike, embedByWords, graph } from "./support/graphs.js";

// The published scorer's defects, by their names in docs/alignment.md. The embedders here are as unhelpful as can be.

const CAST = ["Heiress (Mara)", "Chairman (Theo)"];
const BEATS = [
  [0, "Mara slaps Theo.", 1],
  [1, "Theo fires Mara.", 0],
  [0, "Mara sues Theo.", 1],
];
const BASE = graph(CAST, BEATS);
const TEN = "arrives bows cooks dances eats faints grins hums jogs kneels"
  .split(" ")
  .map((verb) => [0, `Mara ${verb}.`]);

const reward = async (reference, candidate, embed = embedByWords) =>
  (await alignGraphs(reference, candidate, { embed })).reward;
const withEdges = ({ nodes, edges }, change) => ({ nodes, edges: change(edges) });
const asRing = (chain, last) =>
  withEdges(chain, (edges) => [...edges, { source: last, relation: "NEXT_EVENT", target: "e0" }]);
const alone = (label) => graph([label], [[0, "Someone waits."]], null);
const holding = (name) => ({
  nodes: [...alone("Maid").nodes, { id: "p", type: "Prop", name }],
  edges: [{ source: "c0", relation: "HAS_PROP", target: "p" }],
});
const asOne = (label) =>
  graph(
    [label],
    BEATS.map(([, text]) => [0, text, 0]),
  );
const swapped = (beats) =>
  beats.map(([doer, text, recipient]) => [recipient, text.replace(/(\w+) (\w+) (\w+)/, "$3 $2 $1"), doer]);

describe("a wrong graph scores low", () => {
  it.each([
    ["Mara and Theo", CAST],
    ["Person (Mara Theo Lin Pei Xu)", CAST],
    ["Person (Mara Theo)", CAST],
    ["Gu", ["Sister (Gu Mei)", "Brother (Gu Han)"]],
    ["Lead", ["Female Lead", "Male Lead"]],
  ])("H1, H8: the one node %s for two people", async (label, cast) => {
    expect(await reward(graph(cast, BEATS), asOne(label), alike(0.85))).toBeLessThan(0.3);
  });

  it.each([
    ["Mara slaps Theo.", "Mara does not slap Theo."],
    ["Mara slaps Theo.", "Mara doesn’t hit Theo."],
    ["Mara slaps Theo.", "Mara refuses to slap Theo."],
    ["Mara slaps Theo.", "Theo is never slapped by Mara."],
    ["Mara says that Theo lied.", "Mara says that Theo never lied."],
    ["Mara refuses to pay Theo.", "Mara does not refuse to pay Theo."],
    ["Mara walks into the room.", "Mara walks out of the room."],
    ["Mara turns left.", "Mara turns right."],
    ["Mara hires Theo.", "Mara fires Theo."],
    ["Mara雇用了Theo。", "Mara解雇了Theo。"],
    ["Mara slaps Theo without a word.", "Mara does not slap Theo."],
    ["Mara tells Theo that the child is his.", "Mara tells Theo that the child is not his."],
    ["Mara begs Theo not to leave.", "Mara begs Theo not to stay."],
    ["Mara slaps Theo.", "Mara almost slaps Theo."],
    ["Mara slaps Theo.", "Mara pretends to slap Theo."],
    ["Mara求Theo走。", "Mara求Theo别走。"],
    ["Mara打了Theo。", "Mara差点打了Theo。"],
    ["Mara打了Theo。", "Mara没有打Theo。"],
    ["Mara slaps Theo.", "Mara并未打Theo。"],
  ])("H2: %s against %s", async (said, denied) => {
    const [ours, theirs] = [said, denied].map((text) => graph(CAST, [[0, text, 1]]));
    expect(await reward(ours, theirs, alike(0.95))).toBeLessThanOrEqual(0.2);
    expect(await reward(theirs, ours, alike(0.95))).toBeLessThanOrEqual(0.2);
  });

  it.each([
    ["Mara refuses to pay Theo.", "Mara does not pay Theo."],
    ["Mara does not answer Theo.", "Mara ignores Theo."],
    ["Mara does not accept Theo's gift.", "Mara rejects Theo's gift."],
    ["Mara laughs at Theo.", "Mara can't help laughing at Theo."],
    ["Mara tells Theo she is not guilty.", "Mara protests her innocence to Theo."],
    ["Mara打Theo。", "Mara不停地打Theo。"],
    ["Mara震惊地看着Theo。", "Mara不敢相信地看着Theo。"],
    ["Mara打了Theo。", "Mara二话不说打了Theo。"],
    ["Mara求Theo别走。", "Mara求Theo不要走。"],
    ["Mara slaps Theo.", "Unable to contain her anger, Mara slaps Theo."],
    ["Mara says nothing to Theo.", "Mara does not say a word to Theo."],
    ["Mara begs Theo not to leave.", "Mara begs Theo to stay."],
    ["Mara gives Theo five million yuan.", "Mara pays Theo 5,000,000 yuan."],
  ])("H2 has no false alarm: %s against %s", async (one, other) => {
    expect(await reward(graph(CAST, [[0, one, 1]]), graph(CAST, [[0, other, 1]]), alike(0.95))).toBe(1);
  });

  it("H3: other actions earn nothing for the right people, and credit has no cliff", async () => {
    const others = graph(
      CAST,
      BEATS.map(([doer, text, to], at) => [doer, text.replace(/ \w+ /, ` ${["greets", "paints", "feeds"][at]} `), to]),
    );
    const scores = await Promise.all(
      Array.from({ length: 51 }, (_, step) => reward(BASE, others, alike(0.35 + step / 100))),
    );
    expect([scores[0], scores[50]]).toEqual([0, 1]);
    for (const [at, score] of scores.slice(1).entries())
      expect(Math.abs(score - scores[at] - 0.03)).toBeLessThanOrEqual(0.031);
  });

  it("H4: a ring or a repeat cannot mend a story told backwards", async () => {
    const [ten, backwards] = [graph(CAST, TEN), graph(CAST, TEN.toReversed())];
    const plain = await reward(ten, backwards);
    expect(plain).toBeLessThan(0.55);
    expect(await reward(ten, asRing(backwards, "e9"))).toBeLessThanOrEqual(plain);
    expect(await reward(ten, graph(CAST, [...TEN.toReversed(), TEN[9]]))).toBeLessThan(plain);
  });

  it.each([
    ["Young Woman", "Young Man"],
    ["Tall guard", "Short guard"],
    ["年轻女子", "年轻男子"],
  ])("H5: the deeds of %s and %s exchanged", async (...cast) => {
    const labels = alike(0.85);
    const embed = (texts) =>
      Promise.all(texts.map(async (text) => (await (text.endsWith(".") ? embedByWords : labels)([text]))[0]));
    const deeds = BEATS.map(([doer, text, to]) => [doer, `He ${text.split(" ")[1]} him.`, to]);
    expect(
      await reward(
        graph(cast, deeds),
        graph(
          cast,
          deeds.map(([doer, text, to]) => [to, text, doer]),
        ),
        embed,
      ),
    ).toBeLessThan(0.3);
  });

  it("H6: a hedge earns less than a wrong commitment, and so does silence than a guess", async () => {
    const wrong = await reward(BASE, graph(CAST, swapped(BEATS)));
    expect(
      await reward(
        BASE,
        graph(
          CAST,
          BEATS.map(([, text]) => [[0, 1], text, [0, 1]]),
        ),
      ),
    ).toBeLessThan(wrong);
    expect(
      await reward(
        BASE,
        graph(
          CAST,
          BEATS.map(([, text]) => [[], text, []]),
        ),
      ),
    ).toBeLessThan((1 + wrong) / 2);
  });

  it.each([
    ["Mara slaps Theo.", "Mara slaps, hugs or kisses Theo.", 0.34],
    ["Mara slaps Theo.", "Mara slaps Theo and stabs him.", 0.67],
    ["Mara slaps Theo.", "Theo slaps Mara.", 0.4],
    ["Mara gives Theo five million yuan.", "Mara gives Theo fifty yuan.", 0.6],
    ["Mara tells Theo that Odile lied.", "Mara tells Theo that Pablo lied.", 0.4],
  ])(
    "what a sentence hedges, adds or changes counts, though the edges agree: %s against %s",
    async (said, changed, most) => {
      const [ours, theirs] = [said, changed].map((text) => graph([...CAST, "Odile", "Pablo"], [[0, text, 1]]));
      const { matched } = await alignGraphs(ours, theirs, { embed: alike(0.95) });
      expect(matched.find(({ kind }) => kind === "event").credit).toBeLessThanOrEqual(most);
    },
  );

  it("H4: leaving the order out is no better than reversing it", async () => {
    const unordered = withEdges(BASE, (edges) => edges.filter(({ relation }) => relation !== "NEXT_EVENT"));
    expect(await reward(BASE, unordered)).toBeLessThanOrEqual(await reward(BASE, graph(CAST, BEATS.toReversed())));
  });

  it("H7: a role left out costs something", async () => {
    expect(await reward(graph(["Maid", "Doctor"], BEATS), graph(["Woman", "Man"], BEATS), alike(0.6))).toBeLessThan(
      0.85,
    );
  });

  it("H7: exchanged roles and missing names cost about half, but another true role little", async () => {
    expect(await reward(BASE, graph(["Chairman (Mara)", "Heiress (Theo)"], BEATS))).toBeLessThan(0.55);
    expect(await reward(BASE, graph(["Heiress", "Chairman"], BEATS), alike(0.9))).toBeLessThan(0.6);
    expect(await reward(BASE, graph(["Female Lead (Mara)", "Boss (Theo)"], BEATS))).toBeGreaterThan(0.85);
  });

  it("H9: an invented event costs no less unattached than attached", async () => {
    const invented = Array.from({ length: 50 }, (_, at) => [0, `Parrot${at} squawks${at}.`, 1]);
    const attached = graph(CAST, [...BEATS, ...invented]);
    const score = await reward(BASE, { nodes: attached.nodes, edges: BASE.edges });
    expect(score).toBeLessThan(0.15);
    expect(score).toBeLessThanOrEqual(await reward(BASE, attached));
  });

  it("H10: nothing is earned for what neither graph has", async () => {
    const bare = (...texts) =>
      graph(
        [],
        texts.map((text) => [[], text]),
        null,
      );
    expect(await reward(bare("Rain falls.", "Bells ring."), bare("Dogs bark.", "Glass breaks."))).toBe(0);
    expect(await reward(bare("Rain falls."), asRing(bare("Dogs bark."), "e0"))).toBe(0);
  });

  it("H11: an empty reference is refused, and an empty candidate gets 0", async () => {
    await expect(reward({}, { nodes: BASE.nodes.slice(0, 1), edges: [] })).rejects.toMatchObject({
      code: "empty_reference",
    });
    expect(await reward(BASE, {})).toBe(0);
  });

  it.each([
    ["Male Bodyguard (Theo)", "Female Bodyguard", 0.95],
    ["Maid (Li Xiaoyu)", "Boss (Li Xiaoyun)", 0.95],
    ["Heiress (Mara)", "Mother of Mara", 0.95],
    ["Heiress (Mara)", "Mara’s assistant", 0.95],
    ["Mara's mother", "Mara's sister", 0.95],
    ["Mara's mother", "Theo's mother", 0.95],
    ["女主（林雨薇）", "林雨薇的母亲", 0.95],
    ["Lead (Mr. Gu)", "Lead (Miss Gu Mei)", 0.95],
    ["Lead (Gu Han)", "Lead (Gu Mei)", 0.95],
    ["Lead (Tom Smith)", "Lead (Tim Smith)", 0.95],
    ["Lead (Cai Wen)", "Lead (Kai Wen)", 0.95],
    ["Mara", "Tara", 0.95],
    ["CEO (Gu Han)", "Mrs. Gu", 0.95],
    ["CEO (Gu Han)", "Grandpa Gu", 0.95],
    ["CEO (Gu Han)", "Gu Family Butler", 0],
    ["CEO (Gu Han)", "CEO (Gu Han Lu Chen)", 0.95],
    ["总裁 (顾寒)", "顾夫人", 0.95],
    ["总裁 (顾寒)", "顾寒助理", 0.95],
    ["女主 (苏小鱼)", "女主 (林雨薇)", 0.95],
    ["男主", "男主母亲", 0.95],
    ["Male Lead", "Male Lead's Assistant", 0.95],
    ["Male Lead's Mother", "Female Lead's Mother", 0.95],
    ["Female Lead", "Female Antagonist", 0.95],
    ["Guard (Unknown)", "Bride (Unknown)", 0],
  ])("H12: %s is not %s", async (one, other, cosine) => {
    const { matched } = await alignGraphs(alone(one), alone(other), { embed: alike(cosine) });
    expect(matched.map(({ kind }) => kind)).toEqual(["event"]);
  });
});

describe("a right graph scores high", () => {
  it.each([
    ["Lead (Lin Yuwei)", "Lead (Lin Yu Wei)"],
    ["Lead (Lin Yuwei)", "Lead (Lin Yu-wei)"],
    ["Lead (Lin Yuwei)", "Lead (Yuwei Lin)"],
    ["Lead (Gu Han)", "Lead (Guhan)"],
    ["Lead (Sara)", "Lead (Sarah)"],
    ["Lead (Zoë)", "Lead (Zoe)"],
    ["Lead (Catherine)", "Lead (Katharine)"],
    ["Lead (Mr. Gu)", "Lead (Gu Han)"],
    ["Lead (Gu Han)", "President Gu"],
    ["Heiress (Mara)", "Mara (Heiress)"],
    ["Heiress (Mara)", "heiress (mara)"],
    ["Heiress (Mara)", "Heiress Mara"],
    ["Sommelier (Mara)", "Mara (Sommelier)"],
    ["Maid (Amy Cook)", "Amy"],
    ["Lead (Gu Han)", "Lead (顾寒)"],
    ["Lead (Zeng Lu)", "Lead (曾璐)"],
    ["Lead (Ivan)", "Lead (Иван)"],
    ["林雨薇", "雨薇"],
    ["女主 (林雨薇)", "女主 (雨薇)"],
    ["女主（林雨薇）", "林雨薇"],
    ["总裁（顾寒）", "顾总"],
    ["Mother of Mara", "Mara's mother"],
    ["Guard", "Guards"],
    ["Female Lead", "Female Protagonist"],
    ["Male Lead/CEO (Gu Han)", "Gu Han"],
    ["Mother (Gu Mei)", "Mother (Mrs. Gu)"],
    ["Guard (Unknown)", "Guard"],
  ])("L1: %s is %s", async (one, other) => {
    expect(await reward(alone(one), alone(other), alike(0))).toBeGreaterThan(0.95);
    expect(await reward(alone(other), alone(one), alike(0))).toBeGreaterThan(0.95);
  });

  it("L1: plurals and longer words for a thing", async () => {
    expect(await reward(holding("Ring"), holding("Rings"), alike(0))).toBe(1);
    expect(await reward(holding("Phone"), holding("Smartphone"), alike(0.95))).toBe(1);
  });

  it("L2, L7: other types and relations, other letter case, and edges the wrong way round", async () => {
    const odd = {
      nodes: BASE.nodes.map((node) => ({
        ...node,
        type: node.type === "Scene" ? "Location" : node.type.toLowerCase(),
      })),
      edges: BASE.edges.map((edge) =>
        edge.relation === "TARGET_OF" ? { source: edge.target, relation: "target of", target: edge.source } : edge,
      ),
    };
    expect(await reward(BASE, odd)).toBe(1);
    const foreign = {
      nodes: [...odd.nodes, { id: "x", type: "Mood", name: "Dread" }],
      edges: [{ source: "e0", relation: "EVOKES", target: "x" }],
    };
    expect(await reward(foreign, foreign)).toBe(1);
  });

  it("L3, L4: events that are worded alike keep their own people", async () => {
    const knocks = graph(
      [...CAST, "Lin"],
      [
        [0, "Someone knocks."],
        [2, "Lin hides."],
        [1, "Someone knocks."],
      ],
    );
    expect(await reward(knocks, { nodes: knocks.nodes.toReversed(), edges: knocks.edges })).toBe(1);
  });

  it("L5: one missing edge costs one step", async () => {
    const ten = graph(CAST, TEN);
    const broken = withEdges(ten, (edges) =>
      edges.filter(({ relation, target }) => relation !== "NEXT_EVENT" || target !== "e5"),
    );
    expect(await reward(ten, broken)).toBeGreaterThan(0.98);
  });

  it("L6: a beat told in two, or two told as one, but not an invention beside a beat", async () => {
    const whole = graph(CAST, [[0, "Mara grabs and shakes Theo.", 1]]);
    const halves = graph(CAST, [
      [0, "Mara grabs Theo.", 1],
      [0, "Mara shakes Theo.", 1],
    ]);
    expect(await reward(whole, halves)).toBe(1);
    expect(await reward(halves, whole)).toBe(1);
    expect(await reward(graph(CAST, [[0, "Mara grabs Theo.", 1]]), halves)).toBeLessThan(0.7);
  });

  it("L8: an event that is related to a neighbour takes nothing from the exact ones", async () => {
    const seven = TEN.slice(0, 7).map(([doer], at) => [doer, `Mara word${at} word${at + 1}.`]);
    const shifted = graph(CAST, [[0, "Mara word9 word0."], ...seven.slice(0, 6)]);
    const { matched } = await alignGraphs(graph(CAST, seven), shifted, { embed: embedByWords });
    expect(matched.filter(({ kind, credit }) => kind === "event" && credit === 1)).toHaveLength(6);
  });

  it("F3, F4: a stray edge, a node listed twice and a node with no name change nothing", async () => {
    const untidy = {
      nodes: [...BASE.nodes, BASE.nodes[0], { id: "x", type: "Prop", name: null }],
      edges: [...BASE.edges, { source: "e0", relation: "TARGET_OF", target: "nobody" }],
    };
    expect([await reward(BASE, untidy), await reward(untidy, BASE)]).toEqual([1, 1]);
  });
});

it("still punishes repetition", async () => {
  expect(
    await reward(
      BASE,
      withEdges(BASE, (edges) => [...edges, ...edges]),
    ),
  ).toBeLessThan(0.85);
  expect(await reward(BASE, graph(CAST, [...BEATS, ...BEATS]))).toBeLessThan(0.7);
});
