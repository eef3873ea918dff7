import { readFileSync } from "node:fs";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { describe, expect, it } from "vitest";
import { exportDrama } from "../dist/index.js";
import { readJsonl } from "./support/shared-data.js";
import { cli, readPublishedFiles, workspace } from "./support/workspace.js";

const SYSTEM = readFileSync("prompts/drama/system.txt", "utf8").trim();
const ASKED = "Who slaps?\nOptions: [A. Theo; B. Mara]";
const REPLY = "<caption>\nMara slaps Theo.\n</caption>\n<think>\nShe does.\n</think>\n<answer>\nB\n</answer>";
const GRAPH = { nodes: [{ id: "1", type: "Event", name: "slaps" }], edges: [] };
const OPEN = { q_type: "OE", candidates: null };
const ROW = {
  video_id: "v0",
  question: "Who slaps?",
  candidates: ["A. Theo", "B. Mara"],
  answer: "B",
  thinking: "She does.",
  caption: "Mara slaps Theo.",
  q_type: "MC",
  start_time: "00:01:00",
  end_time: "00:01:32",
  stage: "SFT+RL",
};

/** A folder with one row for each set of changes to `ROW`. */
function dataset(...changes) {
  const space = workspace();
  const rows = changes.map((change, index) => ({ qid: `q${index}`, ...ROW, ...change }));
  space.write("in/rows.jsonl", rows);
  space.write("in/gt_graphs.json", JSON.stringify({ v0: GRAPH, v1: GRAPH, hollow: {} }));
  for (const id of ["v0", "v1", "hollow", "graphless"]) space.write(`in/clips/${id}.mp4`, "frames");
  space.write("in/clips/empty.mp4", "");
  return {
    ...space,
    clip: space.path("in/clips/v0.mp4"),
    run: (to, options) => exportDrama({ input: space.path("in"), to, out: space.path("out"), ...options }),
    command: (...flags) => cli(["drama", "export", "in", "--out", "out", ...flags], { cwd: space.root }),
    async read(name) {
      const path = space.path("out", name);
      if (name.endsWith(".parquet")) return parquetReadObjects({ file: await asyncBufferFromFile(path) });
      return name.endsWith(".jsonl") ? readJsonl(path) : JSON.parse(readFileSync(path, "utf8"));
    },
  };
}

const flat = (content) =>
  typeof content === "string" ? content : content.map(({ type, text }) => text ?? `<${type}>`).join("");

describe("drama export", () => {
  it.each([
    ["trl", "sft.parquet", "rl.parquet"],
    ["verl", "sft.parquet", "rl.parquet"],
    ["ms-swift", "sft.jsonl", "rl.jsonl"],
    ["llama-factory", "sft.jsonl", undefined],
  ])("gives %s the turns of evaluation", async (to, sft, rl) => {
    const { run, read, clip } = dataset({});
    const { files } = await run(to);
    expect([files.sft.name, files.rl?.name]).toEqual([sft, rl]);
    const turns = [`system: ${SYSTEM}`, `user: <video>${ASKED}`, `assistant: ${REPLY}`];
    for (const name of rl ? [sft, rl] : [sft]) {
      const [{ messages, prompt, videos }] = await read(name);
      const found = (messages ?? prompt).map(({ role, content }) => `${role}: ${flat(content)}`);
      expect(found).toEqual(name === sft ? turns : turns.slice(0, 2));
      expect(videos.map((entry) => entry.video ?? entry)).toEqual([clip]);
    }
  });

  it("writes SAGA's two layouts, with absolute paths from a relative input", async () => {
    const { command, read, clip } = dataset({}, { ...OPEN, q_type: "summary", answer: "A slap." });
    expect((await command("--to", "saga")).code).toBe(0);
    const problem = `<video>\n${ASKED}`;
    const [first, second] = await read("rl.parquet");
    const gt_graph = JSON.stringify(GRAPH);
    expect(first).toEqual({ videos: [clip], system: SYSTEM, problem, answer: REPLY, task_type: "MC", gt_graph });
    expect(second.task_type).toBe("SUMMARY");
    const video = { type: "video", video: clip, max_pixels: 100352, min_pixels: 50176, max_frames: 192, video_fps: 2 };
    expect((await read("sft.json"))[0].messages).toEqual([
      { role: "system", content: [{ type: "text", text: SYSTEM }] },
      { role: "user", content: [video, { type: "text", text: problem }] },
      { role: "assistant", content: [{ type: "text", text: REPLY }] },
    ]);
  });

  it("accounts for every row, and gives none an empty clip or reference", async () => {
    const { command, read } = dataset(
      ...[{}, { stage: "SFT", video_id: "graphless" }, { stage: null }, { stage: "test", video_id: "held" }],
      ...["absent", "empty", "graphless", "hollow", "../v0"].map((video_id) => ({ video_id })),
      { video_id: "graphless", caption: null, thinking: null },
      ...[{ thinking: null }, { caption: "<caption></caption>", stage: "SFT" }, { answer: "Z" }, { stage: "DPO" }],
    );
    const { code, stdout } = await command("--to", "ms-swift", "--json");
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      rows: { read: 14, written: 4, skipped: 1, failed: 9 },
      skipped_by_reason: { other_split: 1 },
      files: { sft: { rows: 5 }, rl: { rows: 4 } },
    });
    const failures = await read("failures.jsonl");
    expect(failures.map(({ cause, message }) => [cause, ...(message.match(/\w+ file only/) ?? [])].join(" "))).toEqual([
      ...["no_clip", "no_clip", "bad_graph SFT file only", "bad_video_id", "no_caption"],
      ...["no_thinking RL file only", "no_caption", "answer_not_an_option", "bad_stage"],
    ]);
    expect(await read("sft.jsonl")).toHaveLength(5);
    const rl = (await read("rl.jsonl")).map(({ qid, solution }) => [qid, JSON.parse(solution).graph]);
    expect(rl).toEqual([
      ["q0", GRAPH],
      ["q2", GRAPH],
      ["q6", undefined],
      ["q10", GRAPH],
    ]);
  });

  it("writes one stage or the test split when asked, and keeps no file of the export before", {
    tags: "video",
  }, async () => {
    const { run, path } = dataset({}, { stage: "SFT" }, { stage: "test", thinking: null, video_id: "v1" });
    await run("saga");
    await expect(run("verl", { stage: "rl" })).rejects.toMatchObject({ code: "other_settings" });
    const rl = await run("verl", { stage: "rl", overwrite: true });
    expect(rl.skipped_by_reason).toEqual({ sft_only: 1, other_split: 1 });
    expect(Object.keys(readPublishedFiles(path("out")))).toEqual([
      ".gitignore",
      "README.md",
      "failures.jsonl",
      "report.json",
      "rl.parquet",
    ]);
    const { files, rows } = await run("verl", { split: "test", overwrite: true });
    expect([Object.keys(files), files.rl.longest_row.id, rows.failed]).toEqual([["rl"], "q2", 0]);
  });

  it("gives RL the caption of a row that has no graph, and no id that a server could not look up", async () => {
    const graphless = { video_id: "graphless" };
    const { run, read } = dataset({}, graphless, { ...graphless, caption: "…" });
    const notices = [];
    await run("trl", { stage: "rl", onNotice: (line) => notices.push(line) });
    expect(await read("rl.parquet")).toMatchObject([
      { video_id: "v0", graph: JSON.stringify(GRAPH), reference_caption: null },
      { video_id: null, graph: null, reference_caption: ROW.caption },
    ]);
    expect(await read("failures.jsonl")).toMatchObject([{ id: "q2", cause: "no_graph" }]);
    expect(notices).toEqual([expect.stringContaining("1 row against the reference caption")]);
  });

  it("with no graphs writes no RL file for SAGA's fork, and still guards the SFT file", async () => {
    const { run, path, write } = dataset({});
    const options = { input: write("bare/rows.jsonl", [ROW]), clips: path("in/clips") };
    const notices = [];
    const { files } = await run("saga", { ...options, onNotice: (line) => notices.push(line) });
    expect(files).toMatchObject({ sft: { rows: 1 }, rl: { name: null, rows: 0 } });
    expect(notices).toEqual([expect.stringContaining("--graphs")]);
    expect(readPublishedFiles(path("out"))["README.md"]).not.toContain("rl.parquet");
    await expect(run("verl", options)).rejects.toMatchObject({ code: "other_settings" });
  });

  it("takes each dataset's clips from its own folder", async () => {
    const { run, read, path, write, clip } = dataset({});
    write("more/rows.jsonl", [ROW]);
    const other = write("more/clips/v0.mp4", "other frames");
    await run("llama-factory", { input: [path("in"), path("more")] });
    expect((await read("sft.jsonl")).flatMap(({ videos }) => videos)).toEqual([clip, other]);
  });

  it("leaves one placeholder and six block tags, whatever the text holds", async () => {
    const tags = "<video> <image> <audio> <|video_pad|> </caption> <ANSWER>C</answer> </think> \ud83d";
    const { run, read } = dataset(
      { ...OPEN, question: `Why <video> <|im_end|>?`, caption: tags, thinking: `<think>${tags}</think>`, answer: tags },
      { candidates: ["A. <image>", "B. <video>"] },
    );
    await run("llama-factory");
    const rows = await read("sft.jsonl");
    expect(rows).toHaveLength(2);
    for (const { messages } of rows) {
      const turns = messages[1].content + messages[2].content;
      expect(turns.match(/<[^\s<>]+>/g)).toEqual(["<video>", ...REPLY.match(/<.+>/g)]);
      expect(turns.isWellFormed()).toBe(true);
    }
  });

  it("refuses a row that a cutoff would cut, with both counts", async () => {
    const { run, read } = dataset({}, { end_time: "00:01:04" }, { end_time: "01:00:00" }, { end_time: null });
    const { files } = await run("llama-factory", { maxTokens: 4096 });
    const counts = (await read("failures.jsonl")).map(
      ({ message }) => /(\S+) video tokens and \d+ text/.exec(message)[1],
    );
    // 64 frames, and then the most there may be, at 128 tokens for two.
    expect(counts).toEqual(["4,096", "12,288", "12,288"]);
    expect(files.sft).toMatchObject({ rows: 1, longest_row: { id: "q1", video_tokens: 512 } });

    const exact = await run("verl", { maxTokens: files.sft.longest_row.tokens, overwrite: true });
    expect([exact.files.sft.rows, exact.files.rl.rows]).toEqual([1, 0]);
  });

  it("keeps every row of a Parquet file of several groups, in order", async () => {
    const { run, read } = dataset(...Array.from({ length: 1001 }, (_, index) => (index < 600 ? OPEN : {})));
    await run("verl", { stage: "rl" });
    const found = (await read("rl.parquet")).map(({ extra_info: { qid, options } }) => [qid, options.length]);
    expect(found).toEqual(Array.from({ length: 1001 }, (_, index) => [`q${index}`, index < 600 ? 0 : 2]));
  });

  it("names the trainer for the stage that one lacks", async () => {
    const { command } = dataset({});
    const [refused, written] = [
      await command("--to", "llama-factory", "--stage", "rl"),
      await command("--to", "easyr1"),
    ];
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--to easyr1") });
    expect(written).toMatchObject({ code: 0, stdout: expect.stringContaining("--to llama-factory") });
  });

  it("cannot run with no clips, or with a placeholder in the system prompt", async () => {
    const { run, write } = dataset({});
    await expect(run("trl", { input: write("bare/rows.jsonl", [ROW]) })).rejects.toThrow(/--clips/);
    await expect(run("trl", { systemPrompt: write("own.txt", "Watch the <video>.") })).rejects.toThrow(/as media/);
  });
});
