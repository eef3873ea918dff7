import { describe, expect, it } from "vitest";
import { readScoreInput } from "../dist/drama/graph/score/read-input.js";
import { alignGraphs } from "../dist/index.js";
import { embedByWords, graph } from "./support/graphs.js";
import { workspace } from "./support/workspace.js";

const STORY = graph(
  ["Heiress (Mara)", "Butler (Theo)"],
  [
    [0, "Mara slaps Theo.", 1],
    [1, "Theo leaves."],
  ],
);
const wide = (text) => text.replace(/[!-~]/g, (char) => String.fromCharCode(char.charCodeAt(0) + 0xfee0));
const values = (names, change) => (row) => ({
  ...row,
  ...Object.fromEntries(names.filter((name) => name in row).map((name) => [name, change(row[name])])),
});
const keys = (change) => (row) => Object.fromEntries(Object.entries(row).map(([key, value]) => [change(key), value]));
const changed = (change) => ({ nodes: STORY.nodes.map(change), edges: STORY.edges.map(change) });
const reward = async (reference, candidate, profile) =>
  (await alignGraphs(reference, candidate, { embed: embedByWords, profile })).reward;

describe("spelling does not lower a score", () => {
  const both = ["type", "relation"];
  it.each([
    ["a full stop", changed(values(both, (word) => `${word}.`))],
    ["full-width letters", changed(values(both, (word) => `${wide(word)}。`))],
    ["Markdown and an unseen character", changed(values(both, (word) => `**\u200b${word}**`))],
    ["a remark on a type", changed(values(["type"], (word) => `Main ${word} (new)`))],
    ["a type that calls itself a node", changed(values(["type"], (word) => `${word} node`))],
    ["ids in another case and width", changed(values(["source", "target"], (id) => wide(id.toUpperCase())))],
    ["capitals in the keys", keys((key) => key.toUpperCase())(changed(keys((key) => key.toUpperCase())))],
    ["full-width keys", changed(keys(wide))],
    ["other names for keys", changed(keys((key) => ({ name: "label", relation: "type" })[key] ?? key))],
  ])("%s", async (_, other) => {
    const whole = await reward(STORY, STORY);
    expect([await reward(STORY, other), await reward(other, STORY)]).toEqual([whole, whole]);
  });

  it("but does under the published scorer", async () => {
    for (const other of [values(["type"], (word) => `${word}.`), keys((key) => (key === "type" ? "Type" : key))])
      expect(await reward(STORY, changed(other), "saga")).toBeLessThan(0.5);
  });
});

describe("drama score reads a caption from", () => {
  const caption = "Mara slaps Theo.";
  const read = (given, id) => readScoreInput(given, { encoding: "utf-8", id });
  const rows = [
    { video_id: "v1", caption: "Theo leaves." },
    { video_id: "v2", caption, question: "Who?" },
    { video_id: "v2", caption, question: "Why?" },
  ];
  it.each([
    ["an object", "a.json", JSON.stringify({ caption })],
    ["one saved on Windows", "a.JSON", `\uFEFF{\r\n  "Caption": "${caption}",\r\n}\r\n`],
    ["one with an id of its own", "a.json", JSON.stringify({ video_id: "v2", text: `<caption>${caption}</caption>` })],
    ["a list of one", "a.json", JSON.stringify([{ caption: [caption] }])],
    ["a string", "a.json", JSON.stringify(caption)],
    ["a map", "a.json", JSON.stringify({ v1: "Theo leaves.", v2: caption })],
    ["a map of objects", "a.json", JSON.stringify({ v1: rows[0], v2: { caption } })],
    ["annotations", "a.jsonl", rows],
    ["rows in a text file", "a.txt", rows],
    ["a table", "a.csv", `video_id,caption\nv1,Theo leaves.\nv2,${caption}\n`],
  ])("%s", async (_, name, content) => {
    expect(await read(workspace().write(name, content), "v2")).toEqual({ caption });
  });

  it("no file in which the choice is open", async () => {
    const { write } = workspace();
    await expect(read(write("a.jsonl", rows))).rejects.toThrow("holds 2 captions. Choose one with --id");
    await expect(read(write("b.jsonl", [...rows, { video_id: "v1", caption }]), "v1")).rejects.toThrow("two different");
    await expect(read(write("c.json", '{"title": "Mara"}'))).rejects.toThrow("(title)");
  });

  it("no row that has a graph", async () => {
    expect(await read(workspace().write("a.json", JSON.stringify({ caption, graph: STORY })))).toEqual({
      graph: STORY,
    });
  });
});
