// What other programs and model files say: ffmpeg, yt-dlp, chat templates, GGUF, safetensors and configs.
import assert from "node:assert/strict";
import { closeSync, readFileSync } from "node:fs";
import { classifyFailure } from "../../../dist/drama/clips/download/failure-causes.js";
import { parseListings, parseUpload } from "../../../dist/drama/clips/download/uploads.js";
import { readLogLine } from "../../../dist/drama/video/ffmpeg.js";
import { parseVideo } from "../../../dist/drama/video/probe.js";
import { parseAss } from "../../../dist/drama/video/subtitles/ass.js";
import { toDialogue } from "../../../dist/drama/video/subtitles/cues.js";
import { parseSrt, parseVtt } from "../../../dist/drama/video/subtitles/srt-vtt.js";
import { readGgufMetadata } from "../../../dist/memento/decode/llama/gguf-metadata.js";
import { loadRuntime } from "../../../dist/memento/decode/llama/runtime.js";
import { ChatTemplate } from "../../../dist/memento/decode/text/chat-template.js";
import { Detokenizer } from "../../../dist/memento/decode/text/detokenizer.js";
import { ReasoningParser } from "../../../dist/memento/decode/text/reasoning-parser.js";
import { NAMED_MODELS } from "../../../dist/memento/kv/named-models.js";
import { readShape } from "../../../dist/memento/kv/read-shape.js";
import { Safetensors } from "../../../dist/models/onnx/safetensors.js";
import { TEMPLATE, writeToyModel } from "../../../test/support/toy-model.js";
import { fileWith, onRow, wordsInFiles } from "../corpus.js";

const runtime = await loadRuntime();
const gguf = readFileSync(writeToyModel("toy.gguf"));
const GGUF_HEAD = 6000;
const header = JSON.stringify({ w: { dtype: "F32", shape: [2, 2], data_offsets: [0, 16] } });
const picture = {
  index: 0,
  codec_type: "video",
  width: 640,
  height: 360,
  sample_aspect_ratio: "1:1",
  r_frame_rate: "24/1",
};

function split(pieces) {
  const splitter = new ReasoningParser(undefined);
  const parts = pieces.map((piece, at) => splitter.push(piece, at === pieces.length - 1));
  return ["reasoning", "content"].map((name) =>
    parts
      .map((part) => part[name])
      .join("")
      .trim(),
  );
}

export const parsers = [
  {
    name: "subtitles",
    tokens: ["00:00:01,000 --> 00:00:02,000\n", "\n\n1\n"],
    seeds: [
      "1\n00:00:01,000 --> 00:00:02,500\nHello\nthere\n\n2\n00:00:02,500 --> 00:00:04,000\nthere\n<i>Bye</i>\n\n",
      "WEBVTT\n\nNOTE a\n\n00:01.000 --> 00:02.500\n<v Mara><ruby>a<rt>b</rt></ruby> &amp; &#233;\n",
      "Dialogue: 0,0:00:00.20,0:00:01.00,Default,,0,0,0,,{\\p1}m 0 0 l 9 0{\\p0\\alpha&HFF&}a\\Nb\n",
    ],
    run: (text) =>
      assert(
        toDialogue([parseSrt, parseVtt, parseAss].flatMap((read) => read(text))).every(
          (cue) => cue.text !== "" && cue.start >= 0,
        ),
        "a cue is empty",
      ),
  },
  {
    name: "program logs",
    tokens: wordsInFiles("dist/drama/video/ffmpeg.js", "dist/drama/clips/download/failure-causes.js"),
    seeds: [
      "[Parsed_showinfo_1 @ 0x5] [info] n:   0 pts:  41667 pts_time:0.04\n[mov @ 0x1] [error] file:/a.mp4: Invalid data",
      "WARNING: a\nERROR: [youtube] abcdefghijk: Private video. http://a:b@c/ (caused by <HTTPError 403>)",
    ],
    run: (text) => [text.split("\n").map(readLogLine), classifyFailure(text.split("\n"))],
  },
  {
    name: "ffprobe and yt-dlp",
    json: true,
    tokens: wordsInFiles("dist/drama/video/probe.js", "dist/drama/clips/download/uploads.js"),
    seeds: [
      {
        streams: [{ ...picture, duration: "5.0", side_data_list: [{ rotation: -90 }] }],
        format: { start_time: "0.1" },
      },
      { streams: [picture, { index: 1, codec_name: "ass", tags: { language: "en" } }], format: {} },
      { _type: "video", url: "https://youtu.be/abcdefghijk", title: "A", duration: 60, live_status: "not_live" },
    ],
    run: onRow(async (value) => {
      const text = JSON.stringify(value);
      if ("url" in value) return [parseListings(text), parseUpload("a", text)];
      const { width, height, duration } = await parseVideo("a.mp4", text, async () => 5);
      assert(duration > 0 && [width, height].every((side) => side >= 1 && side < 2 ** 31), "a video has no size");
      return undefined;
    }),
  },
  {
    name: "chat templates",
    seeds: [TEMPLATE, "{% generation %}{{ messages[-1].content | trim }}{% endgeneration %}"],
    tokens: ["{{", "}}", "{%", "%}", "{%-", "<think>", "{% endif %}", " if ", "raise_exception('a')"],
    longest: 50_000,
    run(source) {
      const template = new ChatTemplate(source, { bosText: "<s>", eosText: "</s>" });
      const messages = ["user", "assistant"].map((role) => ({ role, content: "Hi" }));
      return [template.findTurnMarkers(), template.render({ messages, continuesLast: true })];
    },
  },
  {
    name: "streamed text",
    seeds: ["\n<think>\nAdd 中.\n</think>\n3 STOP 4", "<|block_start|>a"],
    longest: 50_000,
    tokens: ["<think>", "</think>", "</thi", "<|block_start|>", "STO", "STOP"],
    run(text) {
      assert.deepEqual(split(text.match(/.{1,5}/gs) ?? [""]), split([text]), "the parts depend on where a token ends");
      const [bytes, stream] = [Buffer.from(text), new Detokenizer(["STOP"])];
      let streamed = "";
      for (let at = 0; at < bytes.length && !stream.hasStopped; at += 5)
        streamed += stream.push(bytes.subarray(at, at + 5));
      assert(
        streamed + stream.end() === text.toWellFormed().split("STOP")[0],
        "the stream is not the text before its stop",
      );
    },
  },
  {
    name: "GGUF facts",
    keepsLength: true,
    seeds: [gguf.toString("latin1", 0, GGUF_HEAD)],
    tokens: ["\0", "\x01", "\x08", "\x09", "\xff"],
    run(head) {
      const { name } = fileWith(
        "model.gguf",
        Buffer.concat([Buffer.from(head, "latin1"), gguf.subarray(GGUF_HEAD, 20_000)]),
      );
      return readGgufMetadata(runtime, name);
    },
  },
  {
    name: "safetensors",
    keepsLength: true,
    seeds: [`${String.fromCharCode(header.length)}${"\0".repeat(7)}${header}${"\x01".repeat(16)}`],
    run(text) {
      const { name, size } = fileWith("model.safetensors", Buffer.from(text, "latin1"));
      const file = new Safetensors(name);
      try {
        assert(file.tensor("w").values.length <= size, "a tensor is larger than its file");
      } finally {
        closeSync(file.descriptor);
      }
    },
  },
  {
    name: "model configs",
    json: true,
    tokens: ["text_config", "layer_types", "sliding_window", "kv_lora_rank", "head_dim"],
    seeds: Object.values(NAMED_MODELS),
    run: onRow(async (config) => {
      const shape = await readShape(fileWith("config.json", JSON.stringify(config)).name, {});
      assert(
        Object.values(shape).every((figure) => figure >= 0 && Number.isFinite(figure)),
        "a figure is out of range",
      );
    }),
  },
];
