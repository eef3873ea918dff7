// A tiny DeBERTa with random weights, as a model folder.
import { workspace } from "./workspace.js";

const WIDTH = 64;
const SPECIALS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"];
const PIECES = [...SPECIALS, ..."▁[].abcdefghijklmnopqrstuvwxyzCELPS"];

export const toyId = (piece) => PIECES.indexOf(piece);

const part = (id, type) => ({ [id.length > 1 ? "SpecialToken" : "Sequence"]: { id, type_id: type } });
const SINGLE = [part("[CLS]", 0), part("A", 0), part("[SEP]", 0)];
const FLAGS = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
const METASPACE = { type: "Metaspace", replacement: "▁", prepend_scheme: "always" };
const TOKENIZER = {
  added_tokens: SPECIALS.map((content, id) => ({ id, content, ...FLAGS })),
  normalizer: { type: "NFKC" },
  pre_tokenizer: METASPACE,
  decoder: METASPACE,
  post_processor: {
    type: "TemplateProcessing",
    single: SINGLE,
    pair: [...SINGLE, part("B", 1), part("[SEP]", 1)],
    special_tokens: Object.fromEntries(SPECIALS.map((id, at) => [id, { id, ids: [at], tokens: [id] }])),
  },
  model: { type: "Unigram", unk_id: 3, vocab: PIECES.map((piece) => [piece, piece.length > 1 ? 0 : -5]) },
};

const CONFIG = {
  model_type: "deberta-v2",
  id2label: { 0: "entailment", 1: "neutral", 2: "contradiction" },
  vocab_size: PIECES.length,
  hidden_size: WIDTH,
  pooler_hidden_size: WIDTH,
  intermediate_size: 2 * WIDTH,
  num_hidden_layers: 2,
  num_attention_heads: 2,
  position_biased_input: false,
  relative_attention: true,
  pos_att_type: ["p2c", "c2p"],
  share_att_key: true,
  norm_rel_ebd: "layer_norm",
  position_buckets: 16,
};

function shapesOf(config) {
  const linear = (name, outputs = WIDTH, ...inputs) => [
    [`${name}.weight`, [outputs, ...(inputs.length > 0 ? inputs : [WIDTH])]],
    [`${name}.bias`, [outputs]],
  ];
  const norm = (name) => ["weight", "bias"].map((kind) => [`${name}.LayerNorm.${kind}`, [WIDTH]]);
  const projections = ["query", "key", "value", ...(config.share_att_key ? [] : ["pos_query", "pos_key"])];
  const layer = (name) => [
    ...projections.flatMap((kind) => linear(`${name}.attention.self.${kind}_proj`)),
    ...linear(`${name}.attention.output.dense`),
    ...norm(`${name}.attention.output`),
    ...linear(`${name}.intermediate.dense`, config.intermediate_size),
    ...linear(`${name}.output.dense`, WIDTH, config.intermediate_size),
    ...norm(`${name}.output`),
  ];
  const span = config.position_buckets > 0 ? config.position_buckets : config.max_relative_positions;
  return [
    ["deberta.embeddings.word_embeddings.weight", [PIECES.length, WIDTH]],
    ...norm("deberta.embeddings"),
    ["deberta.encoder.rel_embeddings.weight", [2 * span, WIDTH]],
    ...norm("deberta.encoder"),
    ...[0, 1].flatMap((index) => layer(`deberta.encoder.layer.${index}`)),
    ...(config.conv_kernel_size ? linear("deberta.encoder.conv.conv", WIDTH, WIDTH, config.conv_kernel_size) : []),
    ...(config.conv_kernel_size ? norm("deberta.encoder.conv") : []),
    ...linear("pooler.dense"),
    ...linear("classifier", 3),
  ];
}

/** Each takes the bits of float32 values that it can hold exactly. */
const ENCODINGS = {
  F32: (bits) => bits,
  BF16: (bits) => Uint16Array.from(bits, (value) => value >>> 16),
  F16: (bits) =>
    Uint16Array.from(
      bits,
      (value) => value && ((value >>> 16) & 0x8000) | (((value & 0x7fffffff) >>> 13) - (112 << 10)),
    ),
};

function safetensors(shapes, dtype) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % (2 ** 31 - 1);
    return ((seed % 33) - 16) / 64;
  };
  const header = {};
  let offset = 0;
  const data = shapes.map(([name, shape]) => {
    const length = shape.reduce((size, side) => size * side);
    const values = Float32Array.from({ length }, () => random() + (name.endsWith("LayerNorm.weight") ? 1 : 0));
    const bytes = Buffer.from(ENCODINGS[dtype](new Uint32Array(values.buffer)).buffer);
    header[name] = { dtype, shape, data_offsets: [offset, offset + bytes.length] };
    offset += bytes.length;
    return bytes;
  });
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}

/** Returns the folder. `files` adds or replaces files, and leaves out those that it sets to null. */
export function writeToyClassifier({ config: changes = {}, dtype = "F16", files = {} } = {}) {
  const { root, write } = workspace();
  const config = { ...CONFIG, ...changes };
  const contents = {
    "config.json": JSON.stringify(config),
    "tokenizer.json": JSON.stringify(TOKENIZER),
    "tokenizer_config.json": JSON.stringify({ tokenizer_class: "PreTrainedTokenizerFast", pad_token: "[PAD]" }),
    "model.safetensors": safetensors(shapesOf(config), dtype),
    ...files,
  };
  for (const [name, content] of Object.entries(contents)) if (content !== null) write(name, content);
  return root;
}
