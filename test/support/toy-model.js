import { writeFileSync } from "node:fs";

// A two-layer Llama of half a megabyte that speaks the memento format: letters in blocks, digits in mementos and
// capitals in the answer. The last token decides which kind comes next; random attention decides which one of them.

export const SPECIALS = [
  ...["<|im_start|>", "<|im_end|>", "<think>", "</think>"],
  ...["<|block_start|>", "<|block_end|>", "<|summary_start|>", "<|summary_end|>"],
];
export const TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% if opens_thinking %}<think>{% endif %}{% endif %}";

const [WIDTH, HEADS, LAYERS, KINDS] = [64, 2, 2, 16];
const isPrintable = (byte) => byte > 32 && byte !== 173 && (byte < 127 || byte > 160);
const bytes = [...Array(256).keys()];
const unprintable = bytes.filter((byte) => !isPrintable(byte));
/** A token's id is its byte. llama.cpp wants at least one merge, so "~~" is a token too. */
const PLAIN = [
  ...bytes.map((byte) => String.fromCodePoint(isPrintable(byte) ? byte : 256 + unprintable.indexOf(byte))),
  "~~",
];
export const tokenId = (token) => [...PLAIN, ...SPECIALS].indexOf(token);

const [LETTERS, DIGITS, CAPITALS] = [[..."abcdefghijklmnop"], [..."012"], [..."XYZ"]];
const FOLLOWERS = [
  [[], ["<think>"]],
  [["<think>"], ["<|block_start|>"]],
  [["<|block_start|>"], LETTERS],
  [LETTERS, [...LETTERS, "<|block_end|>"]],
  [["<|block_end|>"], ["<|summary_start|>"]],
  [["<|summary_start|>"], DIGITS],
  [DIGITS, [...DIGITS, "<|summary_end|>"]],
  [["<|summary_end|>"], ["<|block_start|>", "</think>"]],
  [["</think>"], CAPITALS],
  [CAPITALS, [...CAPITALS, "<|im_end|>"]],
];

export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export function writeToyModel(
  path,
  { architecture = "llama", specials = SPECIALS, template = TEMPLATE, splitter = "gpt-2", seed = 1, notes = {} } = {},
) {
  const random = seededRandom(seed);
  const noise = (size) => (random() - 0.5) * size;
  const tokens = [...PLAIN, ...specials];
  const kindOf = (token) =>
    Math.max(
      0,
      FOLLOWERS.findIndex(([kind]) => kind.includes(token)),
    );
  const matrix = (rows, value) => ({
    shape: [WIDTH, rows],
    values: Float32Array.from({ length: rows * WIDTH }, (_, at) => value(Math.floor(at / WIDTH), at % WIDTH)),
  });
  const ones = { shape: [WIDTH], values: new Float32Array(WIDTH).fill(1) };
  const tensors = {
    token_embd: matrix(tokens.length, (token, at) => (at < KINDS ? 8 * (at === kindOf(tokens[token])) : noise(2))),
    output_norm: ones,
    output: matrix(tokens.length, (token, at) =>
      at < KINDS ? 6 * Boolean(FOLLOWERS[at]?.[1].includes(tokens[token])) : noise(0.12),
    ),
  };
  for (let layer = 0; layer < LAYERS; layer++) {
    const add = (names, make) => names.map((name) => Object.assign(tensors, { [`blk.${layer}.${name}`]: make() }));
    add(["attn_norm", "ffn_norm"], () => ones);
    add(["attn_q", "attn_k", "attn_v", "ffn_gate", "ffn_up"], () => matrix(WIDTH, () => noise(0.6)));
    add(["attn_output", "ffn_down"], () => matrix(WIDTH, (row) => (row < KINDS ? 0 : noise(0.25))));
  }
  const metadata = {
    "general.architecture": architecture,
    [`${architecture}.context_length`]: 4096,
    [`${architecture}.embedding_length`]: WIDTH,
    [`${architecture}.feed_forward_length`]: WIDTH,
    [`${architecture}.block_count`]: LAYERS,
    [`${architecture}.attention.head_count`]: HEADS,
    [`${architecture}.attention.layer_norm_rms_epsilon`]: 1e-5,
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": splitter,
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": tokens.map((token) => (!specials.includes(token) ? 1 : token.includes("|") ? 3 : 4)),
    "tokenizer.ggml.merges": ["~ ~"],
    "tokenizer.ggml.bos_token_id": tokenId("<|im_start|>"),
    "tokenizer.ggml.eos_token_id": tokenId("<|im_end|>"),
    ...notes,
    ...(template && { "tokenizer.chat_template": template }),
  };
  writeFileSync(path, gguf(metadata, tensors));
  return path;
}

/** The same tokens, as a tokenizer.json. */
export function toyTokenizer() {
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, use_regex: true };
  return JSON.stringify({
    added_tokens: SPECIALS.map((content) => ({ id: tokenId(content), content, special: true })),
    normalizer: null,
    pre_tokenizer: byteLevel,
    post_processor: null,
    decoder: byteLevel,
    model: { type: "BPE", vocab: Object.fromEntries(PLAIN.map((token, id) => [token, id])), merges: ["~ ~"] },
  });
}

function gguf(metadata, tensors) {
  const of = (array) => Buffer.from(array.buffer);
  const u32 = (...values) => of(Uint32Array.from(values));
  const u64 = (...values) => of(BigUint64Array.from(values, BigInt));
  const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
  const typed = (value) => {
    if (typeof value === "string") return [u32(8), text(value)];
    if (typeof value === "boolean") return [u32(7), Buffer.of(Number(value))];
    if (!Array.isArray(value)) return Number.isInteger(value) ? [u32(4, value)] : [u32(6), of(Float32Array.of(value))];
    const isText = typeof value[0] === "string";
    return [u32(9, isText ? 8 : 5), u64(value.length), ...(isText ? value.map(text) : [u32(...value)])];
  };
  let offset = 0;
  const head = Buffer.concat([
    ...[Buffer.from("GGUF"), u32(3), u64(Object.keys(tensors).length, Object.keys(metadata).length)],
    ...Object.entries(metadata).flatMap(([key, value]) => [text(key), ...typed(value)]),
    ...Object.entries(tensors).flatMap(([name, { shape, values }]) => {
      offset += values.byteLength;
      return [text(`${name}.weight`), u32(shape.length), u64(...shape), u32(0), u64(offset - values.byteLength)];
    }),
  ]);
  return Buffer.concat([
    head,
    Buffer.alloc(-head.length & 31),
    ...Object.values(tensors).map(({ values }) => of(values)),
  ]);
}
