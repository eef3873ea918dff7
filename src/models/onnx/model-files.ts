import { readFile } from "node:fs/promises";
import type { HubOptions } from "../../datasets/hub/hub-client.js";
import { isRow, parseIfJson, type Row } from "../../datasets/rows.js";
import { RecapkitError } from "../../support/errors.js";
import { openRepository } from "../repository.js";
import type { TokenizerFiles } from "./tokenize.js";

export interface ModelFiles extends TokenizerFiles {
  /** An ONNX file, or weights from which we assemble one. */
  weights: { format: "onnx" | "safetensors"; path: string };
}

/** Finds a model in a folder, or on the hub by `OWNER/NAME`. Once downloaded it needs no network. */
export async function openModelFiles(name: string, role: "embedder" | "classifier", options: HubOptions) {
  const repository = await openRepository(name, options);
  if (!repository) {
    const remedy = `Name a folder or a hub model as OWNER/NAME; for a model on a server, add --${role}-url.`;
    throw new RecapkitError("bad_option", `--${role} ${name} was not found. ${remedy}`);
  }
  const refusal = (reason: string, remedy = `Serve it, and use --${role}-url.`): RecapkitError =>
    new RecapkitError("bad_model", `--${role} ${name} ${reason} ${remedy}`);

  /** An absent file is an empty object. */
  const json = async (file: string): Promise<Row> => {
    if (!repository.has(file)) return {};
    const value = parseIfJson((await readFile(await repository.path(file), "utf8")).trim());
    if (!isRow(value)) throw refusal(`has a damaged ${file}.`, "It must hold a JSON object.");
    return value;
  };

  /** Downloads the large files. Safetensors are preferred if we can assemble them, since the word table can stay on disk. */
  const fetch = async (architecture: string, canAssemble: boolean): Promise<Omit<ModelFiles, "maxTokens">> => {
    const weights = [...(canAssemble ? ["model.safetensors"] : []), "onnx/model.onnx", "model.onnx"].find(
      repository.has,
    );
    if (!weights || !repository.has("tokenizer.json") || repository.has(`${weights}_data`))
      throw refusal(
        `cannot run here. It needs tokenizer.json, and either onnx/model.onnx in one file or a ${architecture}'s model.safetensors.`,
      );
    return {
      weights: { format: weights.endsWith("onnx") ? "onnx" : "safetensors", path: await repository.path(weights) },
      tokenizer: await repository.path("tokenizer.json"),
      tokenizerConfig: await json("tokenizer_config.json"),
    };
  };
  return { json, fetch, refusal };
}
