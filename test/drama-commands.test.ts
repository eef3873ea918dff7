import { cpSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { estimateGraphs, extractGraphs, readStatus, scoreCaption } from "../dist/index.js";
import { GRAPH, STORY, scriptedEmbedder } from "./support/reward-server.js";
import { readJsonl } from "./support/shared-data.js";
import { cli, dramaModel, workspace } from "./support/workspace.js";

const ROWS = [
  { video_id: "v1", caption: STORY },
  { video_id: "v2", caption: "Odile hugs Mara." },
  { video_id: "v3", caption: "Theo leaves." },
];
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

async function setUp(behaviour) {
  const [space, model] = [workspace(), await dramaModel(behaviour)];
  const out = space.path("made/graphs.json");
  const run = (input, options) =>
    extractGraphs({
      input: Array.isArray(input) ? space.write("in.jsonl", input) : input,
      out,
      model: "m",
      baseUrl: model.url,
      retries: 0,
      ...options,
    });
  return { ...space, model, out, run };
}

describe("drama graph", () => {
  it("writes gt_graphs.json's form, with the model and prompt that made each graph", async () => {
    const { run, out, model } = await setUp();
    expect((await run(ROWS)).rows).toEqual({ read: 3, written: 3, skipped: 0, failed: 0 });
    const graphs = readJson(out);
    expect(Object.keys(graphs)).toEqual(["v1", "v2", "v3"]);
    expect(graphs.v1).toEqual({
      ...GRAPH,
      made_by: {
        format_version: 1,
        model: "m",
        prompt: expect.stringMatching(/^[0-9a-f]{12}$/),
        recapkit: expect.any(String),
      },
    });
    expect(model.requests[0].temperature).toBe(0);
    expect((await readStatus(out)).status).toBe("finished");
  });

  it("records a failure, and a rerun asks only for that row", async () => {
    let isDown = true;
    const { run, out, model } = await setUp({
      script: ({ messages }) => isDown && /Odile/.test(messages[0].content) && { status: 500 },
    });
    expect((await run(ROWS)).failed_by_cause).toEqual({ server_error: 1 });
    expect(readJsonl(`${out}.run/failures.jsonl`)).toMatchObject([{ id: "v2", line: 2 }]);
    expect(Object.keys(readJson(out))).toEqual(["v1", "v3"]);
    isDown = false;
    await run(ROWS);
    expect([Object.keys(readJson(out)), model.requests.length]).toEqual([["v1", "v2", "v3"], 4]);
  });

  it("takes a prompt with no placeholder whose replies are JSON, and will not mix it with another", async () => {
    const { run, out, model, write } = await setUp({ script: () => `\`\`\`json\n${JSON.stringify(GRAPH)}\n\`\`\`` });
    const prompt = write("own.txt", "Give a JSON scene graph, like {{nodes}}.");
    await run([{ id: "a", caption: "It costs $& more." }], { graphPrompt: prompt });
    expect(model.requests[0].messages[0].content).toBe(
      "Give a JSON scene graph, like {{nodes}}.\n\nCaption:\nIt costs $& more.",
    );
    expect(readJson(out).a).toMatchObject(GRAPH);
    await expect(run(ROWS)).rejects.toThrow(/other settings:\n.*--graph-prompt/);
  });

  it("makes one graph of a clip's many rows, and names the rows that it cannot use", async () => {
    const { run } = await setUp();
    const blocks = `<caption>\n${STORY}\n</caption><highlights>Zed shouts.</highlights>`;
    const report = await run([
      ROWS[0],
      { video_id: "v1", caption: blocks },
      { video_id: "v1", caption: "Theo waits." },
      { video_id: "v4" },
      { video_id: "v5", caption: "hm" },
    ]);
    expect(report).toMatchObject({
      skipped_by_reason: { same_clip: 1 },
      failed_by_cause: { duplicate_id: 1, no_caption: 1, no_events: 1 },
    });
  });

  it.each([
    ["map.json", JSON.stringify(Object.fromEntries(ROWS.map(({ video_id, caption }) => [video_id, caption])))],
    [
      "sheet.csv",
      `My clips\n\nVideo ID;Caption\n${ROWS.map(({ video_id, caption }) => `${video_id};${caption}`).join("\r\n")}\n;\n`,
    ],
  ])("reads %s", async (name, content) => {
    const { run, write, out } = await setUp();
    await run(write(name, content));
    expect(Object.keys(readJson(out))).toEqual(["v1", "v2", "v3"]);
  });

  it("loses one row, not the whole map, to a null caption", async () => {
    const { run, write } = await setUp();
    expect((await run(write("map.json", JSON.stringify({ v1: STORY, v2: null })))).rows).toMatchObject({
      written: 1,
      failed: 1,
    });
  });

  it("replaces neither its input nor a stranger's file, and does not read its own output", async () => {
    const { run, write, path } = await setUp();
    const input = write("clips/in.jsonl", ROWS);
    await expect(run(input, { out: input, overwrite: true })).rejects.toThrow(/replace its own input/);
    await expect(run(input, { out: write("theirs.json", "{}") })).rejects.toThrow(/is not ours/);
    for (const _ of [1, 2])
      expect((await run(path("clips"), { out: path("clips/graphs.json") })).rows).toMatchObject({ read: 3, failed: 0 });
  });

  it("estimates without sending", async () => {
    const { write, model } = await setUp();
    const { usage } = await estimateGraphs({
      input: write("in.jsonl", ROWS),
      model: "gpt-4o-mini",
      baseUrl: model.url,
    });
    expect([usage.calls, usage.cost_usd > 0, model.requests]).toEqual([3, true, []]);
  });

  it("with no model, uses the built-in extractor in any language", async () => {
    const { write, path } = workspace();
    const rows = [
      ...Array.from({ length: 30 }, (_, id) => ({ id, caption: `The guard opens door ${id}.` })),
      { id: "zh", caption: "保安打开了大门，女人走了进去。" },
    ];
    const { code, stdout } = await cli([
      "drama",
      "graph",
      write("in.jsonl", rows),
      "--out",
      path("g.json"),
      "--threads",
      "2",
    ]);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/31 written.*Extractor: built-in/s)]);
    expect(readJson(path("g.json")).zh.nodes).toContainEqual(
      expect.objectContaining({ type: "Event", semantic_context: rows[30].caption }),
    );
  });

  it("makes all of a run's graphs again if an earlier built-in extractor began it", async () => {
    const { write, path } = workspace();
    const notices = [];
    const onNotice = (notice) => notices.push(notice);
    cpSync("test/stored/builtin-graphs", path(""), { recursive: true });
    const options = { input: write("in.jsonl", ROWS), out: path("graphs.json"), threads: 1, onNotice };
    const old = write("old.json", readFileSync(options.out));
    await extractGraphs(options);
    await extractGraphs(options);
    expect(notices).toEqual([expect.stringContaining("all its graphs are made again")]);
    await extractGraphs({ ...options, out: path("fresh.json") });
    expect(readJson(options.out)).toEqual(readJson(path("fresh.json")));

    const scorer = scriptedEmbedder(await dramaModel());
    for (const reference of [options.out, old])
      await scoreCaption({ reference, id: "v1", candidate: STORY, profile: "saga", onNotice, ...scorer });
    expect(notices.slice(1)).toEqual([expect.stringContaining("another version of the built-in extractor")]);
  });
});

describe("drama score", () => {
  const embedderFlags = async () =>
    Object.values(scriptedEmbedder(await dramaModel())).flatMap((value, at) => [
      ["--embedder", "--embedder-url", "--classifier-url"][at],
      value,
    ]);

  it("explains two captions", async () => {
    const { write } = workspace();
    const candidate = write("c.txt", Buffer.from("\ufeffMara sues Theo. Mara slaps Theo. Theo sings.", "utf16le"));
    const { code, stdout } = await cli(["drama", "score", STORY, candidate, ...(await embedderFlags())]);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /^Reward 0\.\d+.*reference's claims.*Theo fires Mara.*candidate's claims.*Theo sings.*Profile: robust\. Classifier/s,
    );
  });

  it.each([STORY, "保安打开了大门。女人走了进去。"])(
    "gives %s full marks against its built-in graph",
    async (caption) => {
      const { write, path } = workspace();
      await extractGraphs({ input: write("in.jsonl", [{ caption }]), out: path("g.json"), threads: 1 });
      const models = scriptedEmbedder(await dramaModel());
      for (const profile of ["robust", "saga"]) {
        const { reward } = await scoreCaption({ reference: path("g.json"), candidate: caption, profile, ...models });
        expect(reward).toBeGreaterThan(0.95);
      }
    },
  );

  it("scores graphs from files, by --id where a file holds several", async () => {
    const { write } = workspace();
    const files = [
      write("all.json", JSON.stringify({ v1: { nodes: [], edges: [] }, v2: GRAPH })),
      write("one.json", JSON.stringify(GRAPH, null, 1)),
    ];
    const flags = [...(await embedderFlags()), "--json"];
    const scored = await cli(["drama", "score", ...files, "--id", "v2", "--profile", "saga", ...flags]);
    expect(JSON.parse(scored.stdout)).toMatchObject({
      reward: 1,
      semantic_f1: 1,
      structural_f1: 1,
      out_of_order: [],
      profile: "saga",
      extractor: null,
    });
    const unchosen = await cli(["drama", "score", ...files, ...flags]);
    expect([unchosen.code, unchosen.stderr]).toEqual([2, expect.stringMatching(/holds 2 graphs.*--id/)]);
  });

  it.each([
    ["absent.json", "input_not_found"],
    ["notes/absent.txt", "input_not_found"],
    ['{"nodes": [', "bad_graph"],
    ["outputs/caption", "input_not_found"],
  ])("gives no score for %s", async (candidate, code) => {
    await expect(scoreCaption({ reference: GRAPH, candidate })).rejects.toMatchObject({ code });
  });

  it.each(["empty.txt", "empty.json"])("takes %s for a failed export, and not for a caption worth 0", async (name) => {
    const { write, path } = workspace();
    await expect(scoreCaption({ reference: GRAPH, candidate: write(name, "") })).rejects.toMatchObject({
      code: "no_rows",
    });
    await expect(extractGraphs({ input: path(name), out: path("g.json") })).rejects.toMatchObject({ code: "no_rows" });
  });

  it("extracts with a model for the saga profile", async () => {
    const model = await dramaModel();
    const report = await scoreCaption({
      reference: GRAPH,
      candidate: STORY,
      profile: "saga",
      model: "m",
      baseUrl: model.url,
      ...scriptedEmbedder(model),
    });
    expect(report).toMatchObject({ reward: 1, extractor: { model: "m" }, candidate_graph: GRAPH });
  });
});
