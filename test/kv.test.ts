import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { formatResponse, replayCache } from "../dist/index.js";
import { cli, traces, workspace } from "./support/workspace.js";

const words = (count) => " the".repeat(count);
const pair = (block, summary) =>
  `<|block_start|>${words(block)}<|block_end|><|summary_start|>${words(summary)}<|summary_end|>`;
/** Two tokens of prompt and 19 of response. The cache holds 3 to 12, then 8 to 15, then 13. */
const ROW = { id: "a", problem: words(2), response: `${pair(5, 1)}${pair(3, 1)}${words(1)}` };
const replayed = (rows, options = {}) => replayCache({ input: workspace().write("rows.jsonl", rows), ...options });

it("gives the peak and the area, with a delimiter as one token, and the ratios as means over rows", async () => {
  expect(await replayed([ROW])).toMatchObject({
    peak_tokens: { evicted: 15, full: 21 },
    area_tokens: { evicted: 180, full: 228 },
  });
  const input = workspace().write("rows.jsonl", [ROW, { problem: words(1), response: words(300) }]);
  const { code, stdout } = await cli(["memento", "kv", input, "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    {
      peak_ratio: 1.2,
      area_ratio: expect.closeTo((228 / 180 + 1) / 2, 3),
      responses: { replayed: 2, with_no_block: 1 },
    },
  ]);
  expect(await replayed([ROW], { keepLastNBlocks: -1 })).toMatchObject({ peak_ratio: 1, area_ratio: 1 });
  expect((await replayed([ROW], { maskDelimiters: true })).peak_tokens.evicted).toBe(13);
});

it("reads the same response from a dataset's lists, chat rows and API replies", async () => {
  const blocks = [
    { text: words(40), summary: "One." },
    { text: words(30), summary: "Two." },
  ];
  const response = formatResponse({ blocks, answer: "Done" });
  const reasoning_content = response.split(/\n?<\/?think>\n/)[1];
  const user = { role: "user", content: "Why?" };
  const shapes = [
    { problem: "Why?", blocks: blocks.map(({ text }) => text), block_summaries: ["One.", "Two."], answer: "Done" },
    { messages: [user, { role: "assistant", content: response }] },
    {
      request: { messages: [user] },
      response: { choices: [{ message: { role: "assistant", reasoning_content, content: "Done" } }] },
    },
    { Question: "Why?", Generations: [response, response] },
  ];
  const { peak_tokens, area_tokens } = await replayed([{ problem: "Why?", response }]);
  for (const row of shapes) expect(await replayed([row])).toMatchObject({ peak_tokens, area_tokens });
});

it("replays a cut-off generation, and counts and shows a row that it cannot read", async () => {
  const input = workspace().write("rows.jsonl", [
    { ...ROW, response: `${pair(5, 1)}<|block_start|> the` },
    { id: "b", score: 1 },
  ]);
  const { code, stdout } = await cli(["memento", "kv", input]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/line 2 \(b\): No reasoning[\s\S]*2 rows read: 1 replayed, 1 failed/),
  ]);
  await expect(replayed([{ score: 1 }])).rejects.toMatchObject({ code: "no_rows" });
});

it("gives gigabytes for the paper's models, and for a config.json", async () => {
  const long = { problem: words(2), response: pair(9_000, 994) + pair(8_000, 996) };
  const { models } = await replayed([long]);
  expect(models.map(({ bytes_per_token }) => bytes_per_token)).toEqual([147_456, 262_144, 204_800, 524_288]);
  expect(models[0]).toMatchObject({
    weights_gb: 16.38,
    peak_gb: { full: 2.801664 },
    requests_per_card: { full: 19, evicted: 37 },
  });
  expect(models[3].peak_gb.full).toBeCloseTo((16_384 * (8 * 19_000 + 24 * 4096)) / 1e9);

  const space = workspace();
  const small = {
    num_hidden_layers: 4,
    hidden_size: 64,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    sliding_window: 100,
  };
  const peakOf = async (config) => {
    space.write("model/config.json", `\ufeff${JSON.stringify(config)}`);
    return (await replayed([long], { model: space.path("model") })).models[0].peak_gb.full * 1e9;
  };
  const near = (cells) => expect.closeTo(128 * cells, -3.1);
  expect(await peakOf({ ...small, use_sliding_window: false })).toEqual(near(4 * 19_000));
  expect(await peakOf(small)).toEqual(near(4 * 100));
  const layer_types = ["sliding_attention", "full_attention", "linear_attention", "full_attention"];
  expect(await peakOf({ text_config: { ...small, layer_types } })).toEqual(near(2 * 19_000 + 100));
  // As in the output of a training.
  expect((await replayed([long], { model: space.path("") })).models[0].peak_gb.full * 1e9).toEqual(
    near(2 * 19_000 + 100),
  );
  await expect(peakOf({ hidden_size: 64 })).rejects.toThrow("num_hidden_layers is missing");
  await expect(replayed([ROW], { model: "qwen9" })).rejects.toThrow("Name one of Qwen3-8B");
});

it("draws a built dataset's longest row, or the one named, with its id as text", async () => {
  const space = workspace();
  const [short] = traces(1, 6);
  const { out } = await space.build([{ ...short, id: "<b>&" }, traces(2, 24)[1]]);
  const plot = space.path("plots/cache.svg");
  expect(await replayCache({ input: out, plot })).toMatchObject({ plot: { id: "t1" } });
  const { evicted_blocks } = await replayCache({
    input: space.write("one.jsonl", [{ ...ROW, id: "<b>&" }]),
    plot,
    plotRow: "<b>&",
  });
  const svg = readFileSync(plot, "utf8");
  expect(svg).toContain("&lt;b&gt;&amp;");
  expect(svg).toContain("from 21 to 15 tokens");
  expect(/class="kept" points="(.*?)"/.exec(svg)[1].split(" ")).toHaveLength(2 * (evicted_blocks + 1));
  await expect(replayCache({ input: out, plot, plotRow: "absent" })).rejects.toThrow("--plot-row absent");
});
