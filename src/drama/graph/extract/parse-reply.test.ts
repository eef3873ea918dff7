import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { RowError } from "../../../support/errors.js";
import { parseGraphReply } from "./parse-reply.js";

const LINES = `C1 Heiress (Mara)
C2 Theo
P1 Contract | C2
S1 Office
E C1 | slaps | C2 | S1 | Mara slaps Theo.
E C2 | tears | P1 | | Theo tears the contract.`;

const GRAPH = {
  nodes: [
    { id: "c1", type: "Character", name: "Heiress (Mara)" },
    { id: "c2", type: "Character", name: "Theo" },
    { id: "p1", type: "Prop", name: "Contract" },
    { id: "s1", type: "Scene", name: "Office" },
    { id: "e1", type: "Event", name: "slaps", semantic_context: "Mara slaps Theo." },
    { id: "e2", type: "Event", name: "tears", semantic_context: "Theo tears the contract." },
  ],
  edges: [
    "c2 HAS_PROP p1",
    "c1 AGENT_OF e1",
    "e1 TARGET_OF c2",
    "e1 LOCATED_IN s1",
    "c2 AGENT_OF e2",
    "e2 TARGET_OF p1",
    "e1 NEXT_EVENT e2",
  ]
    .map((edge) => edge.split(" "))
    .map(([source, relation, target]) => ({ source, relation, target })),
};
const JSON_TEXT = JSON.stringify(GRAPH);
const edited = (nodes, edges = []) =>
  JSON.stringify({ nodes: [...GRAPH.nodes, ...nodes], edges: [...GRAPH.edges, ...edges] });

describe("reads as the same graph", () => {
  it.each(
    Object.entries({
      lines: LINES,
      "chatter and a code fence": `Here is the graph:\n\`\`\`text\n${LINES}\n\`\`\`\nEach event is in order.`,
      "bullets, colons and CRLF": LINES.replace(/^(\w+) /gm, "- $1: ").replaceAll("\n", "\r\n"),
      "numbered events with a bar": LINES.replace(/^E /gm, "E1 | "),
      "other starts to a line": LINES.replace("E C1", "Event C1").replace("E C2", "EC2"),
      "a table": LINES.replace(/^E (.*)$/gm, "| E | $1 |"),
      "a missing empty field": LINES.replace("| | ", "| "),
      "a scene that was never named": LINES.replace("| | ", "| S2 | "),
      "none for an empty field": LINES.replace("| | ", "| None | "),
      "a label for an id": LINES.replace("E C2", "E Theo"),
      "a node listed twice": `${LINES}\nC2 Theo`,
      JSON: JSON_TEXT,
      "fenced JSON with trailing commas": `Sure:\n\`\`\`json\n${JSON_TEXT.replaceAll("}]", "},]")}\n\`\`\``,
      "Python's quotes": JSON_TEXT.replaceAll('"', "'"),
      "a wrapper": `{"scene_graph": ${JSON_TEXT}}`,
      "other spellings": JSON_TEXT.replace('"Scene"', '"location"').replace('"source":"c1"', '"from":"Heiress (Mara)"'),
      "a reversed edge": JSON_TEXT.replace(
        '"source":"e1","relation":"TARGET_OF","target":"c2"',
        '"source":"c2","relation":"target_of","target":"e1"',
      ),
      "a stray edge and repeats": edited(
        [GRAPH.nodes[0]],
        [GRAPH.edges[0], { source: "e1", relation: "TARGET_OF", target: "c9" }],
      ),
      "a node with no name": edited([{ id: "x", type: "Prop", name: null }]),
    }),
  )("%s", (_, reply) => expect(parseGraphReply(reply)).toEqual(GRAPH));
});

it.each([
  ["I cannot help with that.", /no E line/],
  ["{}", /no E line/],
  ["C1 Mara\nProps:\nNone\nMara | waves | | | Mara waves.", /starts with E/],
  [LINES.replace("E C2", "E C7"), /"C7" is not the id/],
  [`${LINES}\nE C1 | leaves | | S1`, /does not end with a sentence/],
  [`${LINES}\nE C1 leaves`, /needs doers/],
  [`${LINES}\nC1 | leaves | | S1 | Mara leaves.`, /starts with E/],
  [`${LINES}\nC2 Odile`, /already Theo/],
  [JSON_TEXT.slice(0, -70), /unfinished/],
  [edited([{ id: "c1", type: "Character", name: "Odile" }]), /two nodes have the id/],
  [JSON_TEXT.replace(/"id":"e/g, '"id":"x'), /many edges/],
])("asks again rather than guess at %j", (reply, message) => expect(() => parseGraphReply(reply)).toThrow(message));

it("reads NONE as a caption with no event, and the prompt's own example as a graph", () => {
  expect(parseGraphReply("NONE")).toEqual({ nodes: [], edges: [] });
  const example = readFileSync("prompts/drama/graph.txt", "utf8").split("the graph is:")[1].split("Rules:")[0];
  expect(parseGraphReply(example).nodes).toHaveLength(10);
});

it("gives a sound graph or a RowError, whatever is cut from or put into a reply", () => {
  const damaged = fc
    .tuple(
      fc.constantFrom(LINES, JSON_TEXT),
      fc.nat(700),
      fc.nat(30),
      fc.string({ unit: fc.constantFrom(...'|{}[]",: \nEC1') }),
    )
    .map(([text, at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut));
  fc.assert(
    fc.property(damaged, (reply) => {
      try {
        const { nodes, edges } = parseGraphReply(reply);
        const ids = new Set(nodes.map(({ id }) => id));
        return ids.size === nodes.length && edges.every(({ source, target }) => ids.has(source) && ids.has(target));
      } catch (error) {
        return error instanceof RowError;
      }
    }),
    { numRuns: 2000 },
  );
});
