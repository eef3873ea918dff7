// Writes an untrained Qwen3 model of a million parameters as a Hugging Face folder, with a tokenizer for the task's words.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [LAYERS, WIDTH, HEADS, INNER] = [4, 128, 4, 512];
const SPREAD = 0.04;
const CONTROLS = ["<|im_start|>", "<|im_end|>"];
const TEMPLATE =
  "{% for turn in messages %}<|im_start|>{{ turn.role + '\\n' + turn.content }}<|im_end|>{{ '\\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>{{ 'assistant\\n' }}{% endif %}";

export function writeBlankModel(folder, sampleText, positions = 2048) {
  mkdirSync(folder, { recursive: true });
  const write = (name, value) => writeFileSync(join(folder, name), JSON.stringify(value));
  const tokenizer = tokenizerFor(`${sampleText}\nuser\nassistant`);
  const { id: end } = tokenizer.added_tokens.at(-1);
  write("tokenizer.json", tokenizer);
  write("tokenizer_config.json", {
    tokenizer_class: "PreTrainedTokenizerFast",
    eos_token: CONTROLS[1],
    chat_template: TEMPLATE,
  });
  write("config.json", {
    architectures: ["Qwen3ForCausalLM"],
    model_type: "qwen3",
    vocab_size: end + 1,
    eos_token_id: end,
    num_hidden_layers: LAYERS,
    hidden_size: WIDTH,
    intermediate_size: INNER,
    tie_word_embeddings: true,
    num_attention_heads: HEADS,
    num_key_value_heads: HEADS,
    head_dim: WIDTH / HEADS,
    max_position_embeddings: positions,
  });
  writeFileSync(join(folder, "model.safetensors"), safetensors(shapesOf(end + 1)));
}

/** Byte-level BPE, in which each word is one token and each digit stands alone. */
function tokenizerFor(text) {
  let spare = 256;
  const isPrintable = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  const bytes = Array.from({ length: 256 }, (_, byte) => String.fromCodePoint(isPrintable(byte) ? byte : spare++));
  const merges = new Map();
  for (const word of text.match(/ ?[A-Za-z]+/g)) {
    const letters = [...word].map((letter) => bytes[letter.charCodeAt(0)]);
    for (let at = 1; at < letters.length; at++)
      merges.set(letters.slice(0, at + 1).join(""), [letters.slice(0, at).join(""), letters[at]]);
  }
  // Merges that follow a space come first, or a word's inside would be joined as if it began one.
  const ranked = [...merges].sort(([a], [b]) => Number(b.startsWith(bytes[32])) - Number(a.startsWith(bytes[32])));
  const pieces = [...bytes, ...ranked.map(([piece]) => piece)];
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: true };
  return {
    version: "1.0",
    normalizer: null,
    pre_tokenizer: byteLevel,
    decoder: byteLevel,
    post_processor: null,
    added_tokens: CONTROLS.map((content, at) => ({
      id: pieces.length + at,
      content,
      special: true,
      single_word: false,
      lstrip: false,
      rstrip: false,
      normalized: false,
    })),
    model: {
      type: "BPE",
      vocab: Object.fromEntries(pieces.map((piece, id) => [piece, id])),
      merges: ranked.map(([, pair]) => pair),
    },
  };
}

function shapesOf(vocabulary) {
  const layer = {
    ...Object.fromEntries([..."qkvo"].map((name) => [`self_attn.${name}_proj`, [WIDTH, WIDTH]])),
    "self_attn.q_norm": [WIDTH / HEADS],
    "self_attn.k_norm": [WIDTH / HEADS],
    "mlp.gate_proj": [INNER, WIDTH],
    "mlp.up_proj": [INNER, WIDTH],
    "mlp.down_proj": [WIDTH, INNER],
    input_layernorm: [WIDTH],
    post_attention_layernorm: [WIDTH],
  };
  const layers = Array.from({ length: LAYERS }, (_, at) =>
    Object.entries(layer).map(([name, shape]) => [`layers.${at}.${name}`, shape]),
  );
  return [["embed_tokens", [vocabulary, WIDTH]], ["norm", [WIDTH]], ...layers.flat()];
}

/** Norms start at 1, and the rest as seeded uniform noise. */
function safetensors(shapes) {
  const header = { __metadata__: { format: "pt" } };
  let offset = 0;
  const tensors = shapes.map(([name, shape]) => {
    const size = shape.reduce((product, side) => product * side);
    const noise = createHash("shake128", { outputLength: 2 * size })
      .update(name)
      .digest();
    const values = Float32Array.from({ length: size }, (_, at) =>
      shape.length === 1 ? 1 : (noise.readInt16LE(2 * at) / 2 ** 15) * SPREAD * Math.sqrt(3),
    );
    header[`model.${name}.weight`] = { dtype: "F32", shape, data_offsets: [offset, offset + values.byteLength] };
    offset += values.byteLength;
    return Buffer.from(values.buffer);
  });
  const text = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(text.length));
  return Buffer.concat([length, text, ...tensors]);
}
