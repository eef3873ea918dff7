import { readFile } from "node:fs/promises";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { field, parseIfJson } from "../../datasets/rows.js";
import { RecapkitError } from "../../support/errors.js";
import { openRepository } from "../repository.js";

/** What the encoder's thread needs to load a model. */
export interface ModelFiles {
  /** An ONNX file, or BERT weights from which we assemble one. */
  weights: { format: "onnx" | "safetensors"; path: string };
  tokenizer: string;
  config: unknown;
  tokenizerConfig: unknown;
  pooling: "mean" | "first";
  maxTokens: number;
}

/** Finds a sentence encoder in a folder, or on the hub by `OWNER/NAME`. Once downloaded it needs no network. */
export async function findModelFiles(name: string, options: HubOptions): Promise<ModelFiles> {
  const repository = await openRepository(name, options);
  if (!repository) {
    const remedy = "Name a folder or a hub model as OWNER/NAME; for a model on a server, add --embedder-url.";
    throw new RecapkitError("bad_option", `--embedder ${name} was not found. ${remedy}`);
  }
  const unsupported = (reason: string): RecapkitError =>
    new RecapkitError("bad_model", `${name} ${reason} Serve it, and use --embedder-url.`);
  const json = async (file: string): Promise<unknown> =>
    repository.has(file) ? parseIfJson(await readFile(await repository.path(file), "utf8")) : {};
  const config = await json("config.json");
  const isBert = field(config, "model_type") === "bert" && field(config, "hidden_act") === "gelu";
  // Safetensors are preferred: their embedding table, 80% of a multilingual model, can stay on disk.
  const weights = [...(isBert ? ["model.safetensors"] : []), "onnx/model.onnx", "model.onnx"].find(repository.has);
  if (!weights || !repository.has("tokenizer.json") || repository.has(`${weights}_data`)) {
    const needs = "It needs tokenizer.json, and either onnx/model.onnx in one file or a BERT's model.safetensors.";
    throw unsupported(`cannot run here. ${needs}`);
  }
  const pooling = await json("1_Pooling/config.json");
  if (field(pooling, "pooling_mode_lasttoken") || field(pooling, "pooling_mode_max_tokens"))
    throw unsupported("pools by neither mean nor first token.");
  return {
    weights: { format: weights.endsWith("onnx") ? "onnx" : "safetensors", path: await repository.path(weights) },
    tokenizer: await repository.path("tokenizer.json"),
    config,
    tokenizerConfig: await json("tokenizer_config.json"),
    pooling: field(pooling, "pooling_mode_cls_token") ? "first" : "mean",
    maxTokens: Number(field(await json("sentence_bert_config.json"), "max_seq_length") ?? 256),
  };
}
