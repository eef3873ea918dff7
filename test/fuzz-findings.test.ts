// What bench/fuzz found, and its like elsewhere. A case that once hung is long enough to stall the suite if it hangs again.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, onTestFinished, test } from "vitest";
import { readRows } from "../dist/datasets/read-rows.js";
import { parseIfJson } from "../dist/datasets/rows.js";
import { selectFiles } from "../dist/datasets/select-files.js";
import { parseSeconds } from "../dist/drama/annotations/times.js";
import { parseGraphReply } from "../dist/drama/graph/extract/parse-reply.js";
import { readPredictions } from "../dist/drama/saga/eval/read-predictions.js";
import { requireLanguage } from "../dist/drama/task/tags.js";
import { readLogLine } from "../dist/drama/video/ffmpeg.js";
import { parseVideo } from "../dist/drama/video/probe.js";
import { toDialogue } from "../dist/drama/video/subtitles/cues.js";
import { parseSrt } from "../dist/drama/video/subtitles/srt-vtt.js";
import { readChoice } from "../dist/evaluation/answers/choice.js";
import { checkGgufHeader } from "../dist/memento/decode/llama/gguf-header.js";
import { readGgufMetadata } from "../dist/memento/decode/llama/gguf-metadata.js";
import { gradesInRow } from "../dist/memento/eval/code.js";
import { readProblem } from "../dist/memento/eval/problem.js";
import { readShape } from "../dist/memento/kv/read-shape.js";
import { requireUsable } from "../dist/memento/summarise/model/validate-memento.js";
import { codeSpans } from "../dist/memento/text/spans.js";
import { parseTurns } from "../dist/memento/traces/chat-shapes.js";
import { openAiEmbed } from "../dist/models/embeddings/openai-embed.js";
import { Safetensors } from "../dist/models/onnx/safetensors.js";
import { openAiChat } from "../dist/models/openai-chat.js";
import { writeToyModel } from "./support/toy-model.js";
import { dramaModel, workspace } from "./support/workspace.js";

const long = (unit: string): string => unit.repeat(1_000_000 / unit.length);
const written = (content: string | Buffer, name = "a"): string => workspace().write(name, content);
const sourcesOf = (name: string) => [{ name, size: 1, localPath: async () => name }];

async function rowsOf(path: string): Promise<unknown[]> {
  const rows = [];
  for await (const found of readRows(sourcesOf(path), { encoding: "utf-8", expected: [] })) rows.push(found);
  return rows;
}

describe("values that cannot be printed", () => {
  test("JSON in a cell that nests past the limit stays text", () => {
    const nested = (depth: number): string => `${"[".repeat(depth)}1${"]".repeat(depth)}`;
    expect(parseIfJson(nested(200))).toBeInstanceOf(Array);
    expect(parseIfJson(nested(201))).toBe(nested(201));
    expect(gradesInRow({ graded_list: [true], code_list: nested(20_000) })).toEqual([
      { passed: true, code: undefined },
    ]);
  });

  test("a field named toString is dropped, from a row and from a cell", async () => {
    const row = '{"vid": "v1", "pred": "B", "reviewer": "a", "response": {"toString": 1}}';
    const { saved } = await readPredictions(sourcesOf(written(row)), { encoding: "utf-8" });
    expect(saved).toMatchObject([{ vid: "v1", prediction: { generation: { response: "B" } } }]);
    expect(parseIfJson('[{"toString": 1, "a": 2}]')).toEqual([{ a: 2 }]);
  });

  test("a server's error whose code is such a value is still a server's error", async () => {
    const deep = JSON.parse(`${"[".repeat(300)}${"]".repeat(300)}`);
    for (const code of [[{ toString: null }], deep]) {
      const { url } = await dramaModel({ script: () => ({ body: { error: { message: "Down", code, type: code } } }) });
      const chat = openAiChat({ baseUrl: url, apiKey: "none", timeoutMs: 60_000 });
      const request = { model: "any", messages: [{ role: "user", content: "Hi" }], maxTokens: 9 };
      await expect(chat(request, new AbortController().signal)).rejects.toMatchObject({ kind: "server_error" });
    }
  });

  test.each(['[{"toString": null}]', `${"[".repeat(20_000)}${"]".repeat(20_000)}`])(
    "and an embedder's: %#",
    async (code) => {
      const server = createServer((_, reply) =>
        reply.writeHead(400).end(`{"error": {"message": "Bad", "code": ${code}}}`),
      );
      await once(server.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void server.close());
      const endpoint = { baseUrl: `http://127.0.0.1:${server.address().port}`, apiKey: "none", timeoutMs: 60_000 };
      await expect(openAiEmbed("any", endpoint, 0)(["a"])).rejects.toMatchObject({ code: "embedder_failed" });
    },
  );

  test("a tool call from Parquet may hold a whole number", () => {
    const call = { function: { name: "add", arguments: { a: 7n } } };
    expect(parseTurns([{ role: "assistant", tool_calls: [call] }])?.[0].text).toBe(
      '{"name":"add","arguments":{"a":7}}',
    );
  });
});

describe("long runs of one sign", () => {
  test("in a graph's lines", () => {
    const { nodes } = parseGraphReply(`C1 Mara${long("| ")}\nE C1${long(" ")}| run${long(" ")}s | | | Mara runs.`);
    expect(nodes.map(({ name }) => name)).toEqual(["Mara", "run s"]);
  });

  test.each([
    ["quotes", `{"nodes": [{"id": "a"${long('"')}}], "edges": []}`, "broken"],
    ["escaped quotes", `{"nodes": ["${long('\\"')}`, "unfinished"],
    ["letters after a fence", `nodes: [ \`\`\`${long("a")}`, "unfinished"],
  ])("of %s in a graph's JSON", (_, reply, reason) => expect(() => parseGraphReply(reply)).toThrow(reason));

  test("in a time", () => expect(parseSeconds(`1:a${long("0")}`)).toBeUndefined());

  test("in a choice", () => expect(readChoice(`${long("answer")}. The answer is clearly b`)).toBe("B"));

  test("in a memento", () =>
    expect(() => requireUsable(`memento${long(" ")}x`, 1, "A block.", "")).toThrow("is too long"));

  test("in a story's reply", () => expect(() => requireLanguage(`Mara runs ${long("“")}`, "zh", [])).toThrow("not in"));

  test("in and around a code fence", () => {
    expect(codeSpans(`${long("~")}\`x\nb\n~~~`)).toEqual([]);
    expect(codeSpans(`\`\`\`\n\nSo it is ${long("a")}\n\`\`\``)).toMatchObject([{ start: 0, kind: "code" }]);
  });

  test("in a problem's options", () => {
    const question = `Which?\nA.${" ".repeat(4990)}b\rc\n`.repeat(20).concat("A. one\nB. two");
    expect(readProblem({ question, correct_answer: "two", incorrect_answer_1: "one" }, {}, {}).gold).toBe("B");
  });

  test("in ffmpeg's output", () => {
    expect(readLogLine(`${long("showinfo")}[error] Bad`).error).toBe("Bad");
    const lines = (mark: string): string => Array.from({ length: 50_000 }, (_, at) => `${mark}${at}`).join("\n");
    const cue = (mark: string): string => `1\n00:00:01,000 --> 00:00:02,000\n${lines(mark)}\n\n`;
    expect(toDialogue(parseSrt(cue("a") + cue("b"))).map(({ text }) => text.slice(0, 5))).toEqual(["a0 a1", "b0 b1"]);
  });
});

describe("damaged files", () => {
  test.each([
    ["a broken alias", "*a train"],
    ["an endless pattern", `train-${"a".repeat(70_000)}`],
  ])("a card with %s is passed over", (_, files) => {
    const card = `---\nconfigs:\n- config_name: default\n  data_files: ${files}\n---`;
    expect(selectFiles("a", ["a.jsonl"], card, {})).toEqual(["a.jsonl"]);
  });

  test("a Parquet footer that has lost any one byte is read or refused", async () => {
    const columnData = ["a", "b"].map((name) => ({ name, data: ["x", "y"] }));
    const file = Buffer.from(parquetWriteBuffer({ columnData }));
    const { write } = workspace();
    const endings = new Set();
    for (let at = file.length - 8 - file.readUInt32LE(file.length - 8); at < file.length - 8; at++)
      endings.add(
        await rowsOf(write("a.parquet", Buffer.from(file).fill(0x16, at, at + 1))).then(
          () => "read",
          (error) => error.code,
        ),
      );
    expect([...endings].sort()).toEqual(["read", "unreadable_file"]);
  });

  test("a GGUF header must fit its file", () => {
    const model = readFileSync(writeToyModel(written("")));
    expect(() => checkGgufHeader(written(model))).not.toThrow();
    expect(() => checkGgufHeader(written(model.subarray(0, 2000)))).toThrow("ends inside its header");
    const shapeAt = model.indexOf("output_norm.weight") + "output_norm.weight".length;
    expect(() => checkGgufHeader(written(model.fill(255, shapeAt, shapeAt + 4)))).toThrow("4294967295 dimensions");
  });

  test("a GGUF file whose facts cannot be worked out is called damaged", async () => {
    const GgufInsights = { from: () => Promise.reject(new TypeError("Cannot mix BigInt and other types")) };
    const runtime = { nodeLlamaCpp: { readGgufFileInfo: async () => ({ metadata: {} }), GgufInsights } };
    await expect(readGgufMetadata(runtime, writeToyModel(written("")))).rejects.toMatchObject({ code: "bad_model" });
  });

  test.each([
    [2n ** 40n, "{}", "is damaged"],
    [undefined, '{"w":', "is damaged"],
    [undefined, '{"w": {"dtype": "F32"}}', "no 16-bit or 32-bit w"],
    [undefined, '{"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 5]}}', "w is damaged"],
    [undefined, '{"w": {"dtype": "F32", "shape": [1e10], "data_offsets": [0, 4e10]}}', "incomplete"],
  ])("safetensors of length %s and header %s", (length, header, reason) => {
    const path = written(
      Buffer.concat([Buffer.from(BigUint64Array.of(length ?? BigInt(header.length)).buffer), Buffer.from(header)]),
    );
    expect(() => new Safetensors(path).tensor("w")).toThrow(reason);
  });

  test("a window of -1 in a config is no window", async () => {
    const config = { num_hidden_layers: 4, hidden_size: 8, num_attention_heads: 2, sliding_window: -1 };
    const shape = await readShape(written(JSON.stringify(config), "config.json"), {});
    expect(shape).toMatchObject({ window: 0, fullLayers: 4, slidingLayers: 0 });
  });

  test("ffprobe's account of a video must give it a size", async () => {
    const probe = (fields: object) => {
      const streams = [{ index: 0, codec_type: "video", width: 640, height: 360, duration: 5, ...fields }];
      return parseVideo("a.mp4", JSON.stringify({ streams, format: {} }), async () => 5);
    };
    for (const fields of [{ width: "video" }, { height: 0.5 }, { height: 0 }])
      await expect(probe(fields)).rejects.toMatchObject({ fault: { cause: "bad_video" } });
    expect(await probe({ sample_aspect_ratio: "1:0" })).toMatchObject({ width: 640 });
  });
});

test.each(["{", "[", "? "])("a dataset card of endless %s is ignored", (bracket) => {
  const card = `---\nconfigs:\n- ${bracket.repeat(20_000)} path: a\n---\n`;
  expect(selectFiles("a", ["train.jsonl"], card, {})).toEqual(["train.jsonl"]);
});
