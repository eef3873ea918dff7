import { describe, expect, it } from "vitest";
import { alignGraphs } from "../dist/index.js";
import { embedByWords, graph } from "./support/graphs.js";
import { scriptedClassify } from "./support/scripted-classifier.js";

// The published scorer's defects, by their codes in docs/alignment.md. These tests are of the rules around the classifier.
// test/entailment-models.test.ts has those that need the real one.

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

const reward = async (reference, candidate) =>
  (await alignGraphs(reference, candidate, { embed: embedByWords, classify: scriptedClassify })).reward;
const withEdges = ({ nodes, edges }, change) => ({ nodes, edges: change(edges) });
const asRing = (chain, last) =>
  withEdges(chain, (edges) => [...edges, { source: last, relation: "NEXT_EVENT", target: "e0" }]);
const edited = (edit) =>
  graph(
    CAST,
    BEATS.map(([doer, text, to]) => edit(doer, text, to)),
  );
/** One person's deeds, in sentences that leave it to the edges to say whose they are. */
const deedsOf = (label) =>
  graph(
    [label],
    [
      [0, "Someone pours the tea."],
      [0, "Someone locks the door."],
    ],
    null,
  );

describe("a wrong graph scores low", () => {
  it("H1: one node for two people", async () => {
    const asOne = graph(
      ["Mara and Theo"],
      BEATS.map(([, text]) => [0, text.replace(/Mara|Theo/g, "Mara and Theo"), 0]),
    );
    expect(await reward(BASE, asOne)).toBeLessThan(0.5);
  });

  it("H4: a ring, a repeat or no timeline at all cannot mend a story told backwards", async () => {
    const [ten, backwards] = [graph(CAST, TEN), graph(CAST, TEN.toReversed())];
    const plain = await reward(ten, backwards);
    expect(plain).toBeLessThan(0.5);
    expect(await reward(ten, asRing(backwards, "e9"))).toBeLessThanOrEqual(plain);
    expect(await reward(ten, graph(CAST, [...TEN.toReversed(), TEN[9]]))).toBeLessThan(0.55);
    const unordered = withEdges(ten, (edges) => edges.filter(({ relation }) => relation !== "NEXT_EVENT"));
    expect(await reward(ten, unordered)).toBeLessThanOrEqual(plain);
  });

  it("H5: deeds exchanged, in the sentences or only in the edges", async () => {
    expect(
      await reward(
        BASE,
        edited((doer, text, to) => [to, text.replace(/(\w+) (\w+) (\w+)/, "$3 $2 $1"), doer]),
      ),
    ).toBe(0);
    expect(
      await reward(
        BASE,
        edited((doer, text, to) => [to, text, doer]),
      ),
    ).toBeLessThan(0.4);
    const withPronouns = (doer, text, to) => [doer, `She ${text.split(" ")[1]} him.`, to];
    expect(await reward(BASE, edited(withPronouns))).toBe(1);
    expect(
      await reward(
        BASE,
        edited((doer, text, to) => withPronouns(to, text, doer)),
      ),
    ).toBe(0);
  });

  it("H5: events with no sentence are read from their edges", async () => {
    const bare = ({ nodes, edges }) => ({
      nodes: nodes.map(({ semantic_context: text, ...node }) => (text ? { ...node, name: text.split(" ")[1] } : node)),
      edges,
    });
    expect(await reward(BASE, bare(BASE))).toBeGreaterThan(0.99);
    expect(await reward(BASE, bare(edited((doer, text, to) => [to, text, doer])))).toBe(0);
  });

  it("H6: everyone as both doer and recipient", async () => {
    expect(
      await reward(
        BASE,
        edited((_, text) => [[0, 1], text, [0, 1]]),
      ),
    ).toBeLessThan(0.4);
  });

  it("H7: exchanged roles cost half, but another true role nothing", async () => {
    expect(await reward(BASE, graph(["Chairman (Mara)", "Heiress (Theo)"], BEATS))).toBeLessThanOrEqual(0.5);
    expect(await reward(BASE, graph(["Female Lead (Mara)", "Boss (Theo)"], BEATS))).toBe(1);
  });

  it("H9: an invented event costs no less unattached than attached", async () => {
    const invented = Array.from({ length: 50 }, (_, at) => [[], `Parrot${at} squawks${at}.`]);
    const attached = graph(CAST, [...BEATS, ...invented]);
    const score = await reward(BASE, { nodes: attached.nodes, edges: BASE.edges });
    expect(score).toBeLessThan(0.05);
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
    await expect(reward({}, BASE)).rejects.toMatchObject({ code: "empty_reference" });
    expect([await reward(BASE, {}), await reward(BASE, { nodes: BASE.nodes.slice(0, 1) })]).toEqual([0, 0]);
  });

  it.each([
    ["Maid (Li Xiaoyu)", "Boss (Li Xiaoyun)"],
    ["Heiress (Mara)", "Mother of Mara"],
    ["Heiress (Mara)", "Mara’s assistant"],
    ["女主（林雨薇）", "林雨薇的母亲"],
    ["Lead (Gu Han)", "Lead (Gu Mei)"],
    ["Lead (Tom Smith)", "Lead (Tim Smith)"],
    ["Lead (Cai Wen)", "Lead (Kai Wen)"],
    ["Mara", "Tara"],
    ["CEO (Gu Han)", "Mrs. Gu"],
    ["总裁 (顾寒)", "顾寒助理"],
    ["女主 (苏小鱼)", "女主 (林雨薇)"],
  ])("H12: %s is not %s", async (one, other) => {
    expect(await reward(deedsOf(one), deedsOf(other))).toBeLessThan(0.5);
  });

  it("a story told twice", async () => {
    expect(await reward(BASE, graph(CAST, [...BEATS, ...BEATS]))).toBeLessThan(0.7);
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
    ["Heiress (Mara)", "Mara (Heiress)"],
    ["Heiress (Mara)", "heiress (mara)"],
    ["Heiress (Mara)", "Heiress Mara"],
    ["Sommelier (Mara)", "Mara (Sommelier)"],
    ["Maid (Amy Cook)", "Amy"],
    ["Lead (Gu Han)", "Lead (顾寒)"],
    ["Lead (Zeng Lu)", "Lead (曾璐)"],
    ["Lead (Ivan)", "Lead (Иван)"],
    ["女主 (林雨薇)", "女主 (雨薇)"],
    ["女主（林雨薇）", "林雨薇"],
    ["总裁（顾寒）", "顾总"],
    ["Male Lead/CEO (Gu Han)", "Gu Han"],
    ["Guard (Unknown)", "Guard"],
  ])("L1: %s is %s", async (one, other) => {
    expect(await reward(deedsOf(one), deedsOf(other))).toBeGreaterThan(0.95);
    expect(await reward(deedsOf(other), deedsOf(one))).toBeGreaterThan(0.95);
  });

  it("L2, L7: other types, other letter case, and edges the wrong way round", async () => {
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
  });

  it("L3, L4: events that are worded alike keep their own places", async () => {
    const knocks = graph(
      [...CAST, "Lin"],
      [
        [0, "A bell rings."],
        [2, "Lin hides."],
        [1, "A bell rings."],
      ],
    );
    expect(await reward(knocks, { nodes: knocks.nodes.toReversed(), edges: knocks.edges })).toBe(1);
  });

  it("L5: one missing edge costs little", async () => {
    const ten = graph(CAST, TEN);
    const broken = withEdges(ten, (edges) =>
      edges.filter(({ relation, target }) => relation !== "NEXT_EVENT" || target !== "e5"),
    );
    expect(await reward(ten, broken)).toBeGreaterThan(0.94);
  });

  it("a stray edge, a node listed twice and a node with no name change nothing", async () => {
    const untidy = {
      nodes: [...BASE.nodes, BASE.nodes[0], { id: "x", type: "Prop", name: null }],
      edges: [...BASE.edges, { source: "e0", relation: "TARGET_OF", target: "nobody" }],
    };
    expect([await reward(BASE, untidy), await reward(untidy, BASE)]).toEqual([1, 1]);
  });
});
