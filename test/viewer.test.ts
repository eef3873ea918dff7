import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { exportMementos, formatResponse, serveViewer } from "../dist/index.js";
import { annotation, csv, smallGraph } from "./support/annotations.js";
import { PYTHON } from "./support/programs.js";
import { readJsonl } from "./support/shared-data.js";
import { cli, jsonl, readPublishedFiles, traces, workspace } from "./support/workspace.js";

const REVIEW = "recapkit-review.jsonl";
const CARD = `---
configs:
- { config_name: default, data_files: data/train-* }
- { config_name: full, data_files: full/train-* }
---`;

/** A row as OpenMementos has it. */
const published = (number, blocks = 1, padding = "") => ({
  problem: `Problem ${number}, 问题.`,
  response: formatResponse({
    blocks: Array(blocks).fill({ text: `Think of ${number}.${padding}`, summary: "Thought." }),
    answer: "Done.",
  }),
  domain: number % 2 ? "math" : "code",
});

beforeEach(() => void vi.stubEnv("RECAPKIT_CACHE", workspace().root));

/** A viewer, with calls on its first folder. A call gives its reply's JSON, and the status beside that. */
async function view(input, options = {}) {
  const { url, close } = await serveViewer({ input, port: 0, ...options });
  onTestFinished(close);
  const send = async (path, { body, headers } = {}) => {
    const { hostname, port } = new URL(url);
    const sent = request({ hostname, port, path, headers, method: body ? "POST" : "GET" });
    if (body) sent.setHeader("content-type", "application/json");
    const [reply] = await once(sent.end(body && JSON.stringify(body)), "response");
    return { code: reply.statusCode, headers: reply.headers, text: await text(reply) };
  };
  const folders = options.token ? [] : JSON.parse((await send("/api/folders")).text);
  const call = async (path, body) => {
    const reply = await send(`/api/folders/${encodeURIComponent(folders[0].name)}${path}`, { body });
    return { code: reply.code, ...JSON.parse(reply.text) };
  };
  const list = async (path) => {
    await expect.poll(async () => (await call(`/tables/${path}`)).indexing.share, { timeout: 200_000 }).toBe(1);
    return call(`/tables/${path}`);
  };
  const decide = async (row, action, edits) =>
    call(`/tables/${row}`, { key: (await call(`/tables/${row}`)).key, action, edits });
  return { url, close, send, folders, call, list, decide };
}

describe("opening", () => {
  test("a build is listed the same as Parquet and as JSONL, and looking writes nothing in it", async () => {
    const space = workspace();
    const seen = [];
    for (const format of ["parquet", "jsonl"]) {
      const out = space.path(format);
      await cli(["memento", "build", space.write("in.jsonl", traces(3)), "--out", out, "--format", format]);
      const before = readPublishedFiles(out);
      const viewer = await view(out);
      const { key, detail } = await viewer.call("/tables/traces/3");
      seen.push({ rows: (await viewer.list("traces")).rows, key, detail });
      expect(readPublishedFiles(out)).toEqual(before);
    }
    expect(seen[0].rows.map(({ id }) => id)).toEqual(["t0", "t1", "t2"]);
    expect(seen[1]).toEqual(seen[0]);
  });

  test("a download of OpenMementos that is large enough for a thread opens at any row", async () => {
    const space = workspace();
    const rows = Array.from({ length: 900 }, (_, at) => published(at + 1, 1, " And so on.".repeat(300)));
    space.write("copy/data/train-00000-of-00002.jsonl", rows.slice(0, 400));
    space.write("copy/data/train-00001-of-00002.jsonl", rows.slice(400));
    const viewer = await view(space.path("copy"));
    expect(await viewer.list("traces?is.domain=math&page=9")).toMatchObject({ matches: 450, rows: { length: 50 } });
    for (const number of [1, 400, 401, 900])
      expect((await viewer.call(`/tables/traces/${number}`)).detail.problem).toBe(rows[number - 1].problem);
  });

  test("a large row group from pyarrow, with lists in it, is read in parts and loses nothing", {
    tags: "python",
  }, async () => {
    const space = workspace();
    const rows = Array.from({ length: 600 }, (_, at) => ({
      problem: `Problem ${at}.`,
      blocks: Array.from({ length: 1 + (at % 7) }, (_, block) => `Step ${at} ${"and so on ".repeat(800 + block)}`),
      summaries: Array(1 + (at % 7)).fill(`Did ${at}.`),
    }));
    const convert = `import sys, pyarrow.json as j, pyarrow.parquet as p
p.write_table(j.read_json(sys.argv[1]).combine_chunks(), sys.argv[2], write_page_index=True, write_batch_size=16)`;
    const files = [space.write("rows.jsonl", rows), space.path("rows.parquet")];
    execFileSync(PYTHON, ["-c", convert, ...files]);
    const [plain, sliced] = [await view(files[0]), await view(files[1])];
    for (let page = 1; page <= 12; page++)
      expect((await sliced.list(`traces?page=${page}`)).rows).toEqual((await plain.list(`traces?page=${page}`)).rows);
    expect((await sliced.call("/tables/traces/599")).key).toBe((await plain.call("/tables/traces/599")).key);
  });

  test("a download of M-Drama has its questions, clips and graphs, from JSON or a spreadsheet's CSV", async () => {
    const rows = [annotation(1), annotation(2), annotation(3, { video_id: "video_00002", answer: "F" })];
    for (const [name, content] of [
      ["train.json", JSON.stringify(rows, null, 2)],
      ["train.csv", `\uFEFFM-Drama\r\n\r\n${csv(rows, ";")}`],
    ]) {
      const space = workspace();
      space.write(name, content);
      space.write("gt_graphs.json", JSON.stringify({ video_00002: smallGraph(2) }));
      const viewer = await view(space.root);
      expect((await viewer.list("questions")).rows.map(({ cells }) => cells.fault)).toEqual([
        null,
        null,
        "answer_not_an_option",
      ]);
      expect((await viewer.list("clips")).rows[1].cells).toMatchObject({ questions: 2, events: 2, seconds: 65 });
      expect((await viewer.decide("questions/3", "edit", { answer: "G" })).code).toBe(422);
      await viewer.decide("questions/3", "edit", { answer: "C" });
      expect((await viewer.call("/tables/questions/3")).detail).toMatchObject({ fault: null, texts: { answer: "C" } });
    }
  });

  test("every row opens as itself, whatever the line ends and whatever stands between rows", async () => {
    const gaps = fc.constantFrom("\n", "\r\n", "\r", "\n\n", "\r\n \r\n", "\n  ", "\n{broken\n", "");
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom("", "\uFEFF"),
        fc.array(gaps, { minLength: 1, maxLength: 8 }),
        async (mark, after) => {
          const content = mark + after.map((gap, at) => JSON.stringify(published(at)) + gap).join("");
          const viewer = await view(workspace().write("rows.jsonl", content));
          const sound = (await viewer.list("traces")).rows.filter(({ cells }) => !cells.fault);
          const opened = await Promise.all(sound.map(({ number }) => viewer.call(`/tables/traces/${number}`)));
          expect(opened.map(({ detail }) => detail.problem)).toEqual(after.map((_, at) => published(at).problem));
          await viewer.close();
        },
      ),
      { numRuns: 25 },
    );
  });

  test("next and previous follow the list under any order and filter", async () => {
    const rows = [3, 1, 2, 2, 5, 1, 2].map((blocks, at) => published(at, blocks));
    const viewer = await view(workspace().write("rows.jsonl", rows));
    const numbers = async (query) => (await viewer.list(`traces?${query}`)).rows.map(({ number }) => number);
    expect(await numbers("sort=-blocks&max.blocks=3")).toEqual([1, 3, 4, 7, 2, 6]);
    expect(await numbers("q=%25")).toEqual([]);
    for (const query of ["", "sort=blocks", "sort=-blocks&is.domain=code", "min.blocks=2&q=problem"]) {
      const order = await numbers(query);
      for (const [at, number] of order.entries())
        expect(await viewer.call(`/tables/traces/${number}/neighbours?${query}`)).toMatchObject({
          previous: order[at - 1] ?? null,
          next: order[at + 1] ?? null,
          position: at + 1,
          matches: order.length,
        });
    }
    expect((await viewer.call("/tables/traces?sort=number;DROP")).code).toBe(400);
  });

  test("a folder lists each dataset and output in it once, and a damaged one costs only itself", async () => {
    const space = workspace();
    space.write("mine.jsonl", [published(1)]);
    space.write("hub/copy/README.md", CARD);
    space.write("hub/copy/full/train-0.jsonl", [published(2), published(3)]);
    await exportMementos({ input: space.path("mine.jsonl"), to: "trl", out: space.path("sft") });
    space.write("broken/.recapkit/state.db", "This is no database.".repeat(100));
    const onNotice = vi.fn();
    const viewer = await view(space.root, { onNotice });
    expect(viewer.folders.slice(1).map(({ name }) => name)).toEqual(["hub-copy", "sft"]);
    expect((await viewer.list("traces")).matches).toBe(1);
    expect((await (await view(space.path("hub/copy"))).list("traces")).matches).toBe(2);
    expect(onNotice).toHaveBeenCalledWith(expect.stringContaining("broken is left out"));
  });

  test("clips stay listed while more arrive", async () => {
    const space = workspace();
    space.write("train.jsonl", [annotation(1)]);
    mkdirSync(space.path("clips"));
    const viewer = await view(space.root);
    await viewer.list("clips");
    space.write("clips/video_00001.mp4", "x");
    const seen = new Set();
    const look = async () => [...seen.add((await viewer.call("/tables/clips")).rows[0]?.cells.video)];
    await expect.poll(look, { timeout: 60_000 }).toEqual(["missing", "present"]);
  });

  test.each([
    ["nowhere", "no such file or folder"],
    ["hf:microsoft/OpenMementos", "hf download microsoft/OpenMementos"],
    [".", "holds no output of recapkit"],
  ])("%s is refused with a remedy", async (input, message) => {
    const { code, stderr } = await cli(["view", input, "--port", "0"], { cwd: workspace().root });
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});

describe("reviewing", () => {
  async function reviewed() {
    const space = workspace();
    const { out } = await space.build(traces(3));
    let exports = 0;
    const exported = async (options) => {
      const folder = space.path(`export-${++exports}`);
      const report = await exportMementos({ input: out, to: "trl", out: folder, ...options });
      return {
        ...report,
        towns: readJsonl(join(folder, "train.jsonl")).map(({ messages }) => messages[0].content.at(-2)),
      };
    };
    return { space, out, exported, viewer: await view(out) };
  }

  test("decisions follow their rows through a rebuild, and wait for a person where a row has changed", async () => {
    const { space, out, exported, viewer } = await reviewed();
    await viewer.decide("traces/1", "reject");
    await viewer.decide("traces/2", "reject");
    const { key } = await viewer.call("/tables/traces/1");
    const [first, second, third] = traces(3);
    await space.build([third, { ...second, problem: "Count town 9." }, first], { out });
    await expect(exported()).rejects.toMatchObject({ code: "review_lapsed" });
    await viewer.decide("traces/2", "clear");
    expect(await exported()).toMatchObject({ towns: ["2", "9"], review: { rejected: 1, unmatched: 0 } });
    expect(await viewer.call("/tables/traces/1", { key, action: "accept" })).toMatchObject({ code: 409 });
    expect((await viewer.list("traces?review=rejected")).rows.map(({ number }) => number)).toEqual([3]);
  });

  test.each([true, false])(
    "a decision holds for the whole dataset, whichever part was viewed (card: %s)",
    async (hasCard) => {
      const space = workspace();
      const rows = [1, 2, 3].map((number) => published(number));
      for (const config of ["data", "full"]) space.write(`above/copy/${config}/train-0.jsonl`, rows);
      if (hasCard) space.write("above/copy/README.md", CARD);
      await (await view(space.path("above/copy/data"))).decide("traces/1", "reject");
      await (await view(space.path("above"))).decide("traces/2", "reject");
      const file = await view(space.path("above/copy/full/train-0.jsonl"));
      expect((await file.list("traces?review=rejected")).matches).toBe(2);
      const options = { input: space.path("above/copy"), config: "full", to: "trl", out: space.path("sft") };
      expect((await exportMementos(options)).rows.written).toBe(1);
    },
  );

  test("rows that differ only in their answer are reviewed apart", async () => {
    const rows = [published(1), { ...published(1), response: published(1).response.replace("Done.", "Other.") }];
    const viewer = await view(workspace().write("rows.jsonl", rows));
    await viewer.decide("traces/1", "reject");
    expect((await viewer.list("traces?review=rejected")).matches).toBe(1);
  });

  test("the right option can be edited where the answer is written as its text", async () => {
    const row = annotation(1, { candidates: ["A. Pariss", "B. Rome"], answer: "A. Pariss" });
    const viewer = await view(workspace().write("train.jsonl", [row]));
    await viewer.decide("questions/1", "edit", { candidates: "A. Paris\nB. Rome" });
    expect((await viewer.call("/tables/questions/1")).detail.texts).toMatchObject({
      answer: "A",
      candidates: "A. Paris\nB. Rome",
    });
  });

  test("--accepted-only keeps what was accepted, in the control too, from either config", async () => {
    const { exported, viewer } = await reviewed();
    await expect(exported({ acceptedOnly: true })).rejects.toThrow("no row has been accepted");
    await viewer.decide("traces/2", "accept");
    for (const options of [{}, { control: true }, { config: "default" }])
      expect((await exported({ acceptedOnly: true, ...options })).towns).toEqual(["1"]);
  });

  test("undo walks back through the decisions of two viewers, and no line is ever changed", async () => {
    const { out, viewer } = await reviewed();
    const other = await view(out);
    await viewer.decide("traces/1", "accept");
    await other.decide("traces/1", "edit", { memento_1: "New." });
    await viewer.decide("traces/1", "reject");
    const written = readFileSync(join(out, REVIEW), "utf8");
    await Promise.all([other.call("/undo", {}), other.call("/undo", {})]);
    expect((await viewer.call("/tables/traces/1")).review).toEqual({ verdict: "accepted", edits: {} });
    await viewer.call("/undo", {});
    expect((await viewer.call("/undo", {})).error.code).toBe("nothing_to_undo");
    expect(readFileSync(join(out, REVIEW), "utf8").slice(0, written.length)).toBe(written);
  });

  test("a log that was saved with no last line end takes another decision", async () => {
    const { out, exported, viewer } = await reviewed();
    await viewer.decide("traces/1", "reject");
    writeFileSync(join(out, REVIEW), readFileSync(join(out, REVIEW), "utf8").trim());
    await viewer.decide("traces/2", "reject");
    expect((await exported()).towns).toEqual(["2"]);
  });

  test.each([
    ['{"format_version": 2}\n', "later version"],
    [jsonl([{ format_version: 1, id: "1", at: "", kind: "Trace", key: "k", row_id: "t1", action: "reject" }]), "Mend"],
    ['{"format_version": 1, "action": "rej', "Mend or delete that line"],
  ])("an export stops at %j in the log", async (line, message) => {
    const { out, exported, viewer } = await reviewed();
    await viewer.decide("traces/1", "reject");
    appendFileSync(join(out, REVIEW), line);
    await expect(exported()).rejects.toThrow(message);
  });

  test.each([{ memento_1: " " }, { memento_99: "Text." }, { problem: "Text." }, { memento_1: "</think>" }])(
    "the edit %j is refused, and not stored",
    async (edits) => {
      const { out, viewer } = await reviewed();
      expect((await viewer.decide("traces/1", "edit", edits)).error.code).toBe("bad_edit");
      expect(readdirSync(out)).not.toContain(REVIEW);
    },
  );
});

describe("guards", () => {
  test("it binds loopback, and answers no other page", async () => {
    const viewer = await view(workspace().write("rows.jsonl", [published(1)]));
    expect(new URL(viewer.url).hostname).toBe("127.0.0.1");
    const code = async (headers, body) => (await viewer.send("/api/folders/rows.jsonl/undo", { headers, body })).code;
    expect(await code({ origin: viewer.url }, {})).toBe(409);
    for (const headers of [
      { host: "other.example" },
      { origin: "http://other.example" },
      { origin: "null" },
      { origin: "http://127.0.0.1:1" },
      { "sec-fetch-site": "cross-site" },
    ])
      expect([await code(headers, {}), await code(headers)]).toEqual([403, 403]);
    expect((await viewer.send("/")).headers["content-security-policy"]).toContain("default-src 'self'");
  });

  test("with a token, a browser is asked to sign in", async () => {
    const viewer = await view(workspace().write("rows.jsonl", [published(1)]), { token: "secret" });
    const signedIn = async (password) =>
      (await viewer.send("/api/folders", { headers: { authorization: `Basic ${btoa(`me:${password}`)}` } })).code;
    expect([(await viewer.send("/")).code, await signedIn("guess"), await signedIn("secret")]).toEqual([401, 401, 200]);
  });

  test("it serves a clip by range, and nothing outside the folder", async () => {
    const space = workspace();
    const secret = space.write("secret.mp4", "SECRET");
    const id = "第 1 集..100%";
    space.write("set/train.jsonl", [annotation(1)]);
    space.write(`set/clips/${id}.mp4`, "0123456789");
    symlinkSync(secret, space.path("set/clips/linked.mp4"));
    space.write("set/clips/repairs.jsonl", [{ video_id: "v", status: "doubtful", source: secret, start: 0 }]);
    const viewer = await view(space.path("set"));
    const video = (name) => `/api/folders/set/own/video?id=${encodeURIComponent(name)}`;
    expect(await viewer.send(video(id), { headers: { range: "bytes=2-4" } })).toMatchObject({ code: 206, text: "234" });
    await viewer.list("repairs");
    for (const path of [
      ...["../../secret", secret.slice(0, -4), "linked"].map(video),
      "/api/folders/set/own/source/1",
      "/assets/..%2f..%2fserve-viewer.js",
      "/api/folders/..%2f/tables/rows",
    ])
      expect((await viewer.send(path)).code, path).toBe(404);
  });

  test("a data file that links out of the folder is refused", async () => {
    const space = workspace();
    mkdirSync(space.path("set"));
    symlinkSync(space.write("private.jsonl", jsonl([published(1)])), space.path("set/train.jsonl"));
    await expect(serveViewer({ input: space.path("set"), port: 0 })).rejects.toThrow("links to a file outside");
  });
});
