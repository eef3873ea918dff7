import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { embedByWords } from "../../../../test/support/graphs.js";
import { findGraphFault } from "../../annotations/graph-fault.js";
import { alignGraphs } from "../align/align-graphs.js";
import { splitCaption } from "../language/sentences.js";
import { createExtractor, extractGraph } from "./extract-graph.js";
import { outlineCaption } from "./outline-caption.js";

const graphOf = (caption: string) => extractGraph(caption, createExtractor({}));

function linksOf(caption: string): string[] {
  const { characters, props, events } = outlineCaption(caption);
  const names = new Map([...characters, ...props].map(({ id, name }) => [id, name]));
  const list = (ids: string[]): string => ids.map((id) => names.get(id)).join(", ");
  return events.map(({ agents, action, targets }) => [list(agents), action, list(targets)].join(" | "));
}

it.each([
  ["A baker lifts the tray and hands it over. She sighs.", ["A baker lifts the tray and hands it over.", "She sighs."]],
  ["# Plot\n- **Shot 2:** [00:03] Mara stands up.", ["Mara stands up."]],
  ["保安打开了大门，女人走了进去。她笑了！", ["保安打开了大门，女人走了进去。", "她笑了！"]],
  ["12:30 ... 5", []],
])("the events of %j are its own sentences", (caption, expected) =>
  expect(outlineCaption(caption).events.map(({ sentence }) => sentence)).toEqual(expected),
);

describe("links", () => {
  it.each([
    ["Mara slaps Theo.", ["Mara | slaps Theo | Theo"]],
    ["In the hall, a maid finds a ring, and the guests cheer.", ["maid, guests | finds a ring | ring"]],
    ["Mara's mother doesn't stop.", ["Mara's mother | doesn't stop | "]],
    ["The thief is tripped by a farmer.", ["farmer | is tripped by a farmer | thief"]],
    ["Gu Han waits outside the hospital. He sighs.", ["Gu Han | waits outside the hospital | ", " | sighs | "]],
    ["Der Mann öffnet die Tür.", [" | Der Mann öffnet die Tür. | "]],
  ])("%s", (caption, expected) => expect(linksOf(caption)).toEqual(expected));

  it.each([
    ["Lin Yuwei, the heiress, sighs. Yuwei leaves. The heiress returns.", ["heiress (Lin Yuwei)"]],
    ["The chairman (Theo) greets the waitress Vivian.", ["chairman (Theo)", "waitress (Vivian)"]],
    ["Mr. Chen hugs Mrs. Chen.", ["Mr. Chen", "Mrs. Chen"]],
  ])("the characters of %j", (caption, expected) =>
    expect(outlineCaption(caption).characters.map(({ name }) => name)).toEqual(expected),
  );
});

it.each([
  ["Mara slaps Theo. Theo leaves.", "A dog digs a hole. Rain falls."],
  ["保安打开了大门。女人走了进去。", "小狗在挖洞。天下起雨来。"],
  ["Thunder!", "Applause everywhere."],
])("the saga profile tells %j from an unrelated caption", async (caption, unrelated) => {
  const reward = async (other: string) =>
    (await alignGraphs(await graphOf(caption), await graphOf(other), { profile: "saga", embed: embedByWords })).reward;
  expect(await reward(caption)).toBe(1);
  expect(await reward(unrelated)).toBeLessThan(0.3);
});

it("a caption that outgrows a graph fails by name", () =>
  expect(graphOf("Go. ".repeat(1000))).rejects.toThrow("over 1000 nodes"));

it("any text gives a sound graph, whatever was read before", async () => {
  const pieces = "Mara |the |man |slaps |is |by |'s |n't |gonna |3 |Dr. |, |. |(|)|\"|\n|他|。".split("|");
  const captions = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "grapheme", maxLength: 4 })), {
    maxLength: 60,
  });
  const before = await graphOf("Zorblat frobs the quux.");
  await fc.assert(
    fc.asyncProperty(captions, async (parts) => {
      const graph = await graphOf(parts.join(""));
      const events = graph.nodes.filter(({ type }) => type === "Event");
      if (graph.nodes.length === 0) return;
      expect([events.length, findGraphFault(graph)]).toEqual([splitCaption(parts.join("")).length, undefined]);
    }),
  );
  expect(await graphOf("Zorblat frobs the quux.")).toEqual(before);
});
