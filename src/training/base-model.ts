import { createHash } from "node:crypto";
import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { MODEL_FOLDER } from "../models/trained-files.js";
import { RecapkitError } from "../support/errors.js";

export interface BaseModel {
  /** The hub name or absolute folder to pass to `from_pretrained`. */
  name: string;
  /** Identifies the weights on resume. A path cannot, since a folder may move or be trained again in place. */
  identity: string;
}

const HUB_NAME = /^\w[\w.-]*(?:\/[\w.-]+)?$/;
const SAMPLED_BYTES = 65_536;

/** Resolves `--base`, which may be a hub name, a model folder or the output of an earlier training. */
export async function findBase(given: string): Promise<BaseModel> {
  const refuse = (cause: string): never => {
    throw new RecapkitError("bad_model", `--base ${given} ${cause}`);
  };
  if (/\.gguf$/i.test(given)) refuse("is a GGUF file, which cannot be trained. Name the Hugging Face model.");
  if (!existsSync(given)) {
    const name = given.replace(/^(?:hf:|https:\/\/huggingface\.co\/)/, "");
    if (isAbsolute(name) || !HUB_NAME.test(name)) refuse("is neither a folder nor a name such as Qwen/Qwen3-8B.");
    return { name, identity: name };
  }
  const folder =
    [join(given, MODEL_FOLDER), given].find((path) => existsSync(join(path, "config.json"))) ??
    refuse("has no config.json. Name a Hugging Face folder, or the output of a training that has finished.");
  return { name: resolve(folder), identity: `weights ${await fingerprintWeights(folder)}` };
}

/** Hashes 64 evenly spaced chunks of each weights file, which is far quicker than reading them whole. */
async function fingerprintWeights(folder: string): Promise<string> {
  const hash = createHash("sha256");
  const files = readdirSync(folder).filter((name) => /\.(?:safetensors|bin)$/.test(name));
  for (const path of files.sort().map((name) => join(folder, name))) {
    const { size } = statSync(path);
    for (let start = 0; start < size; start += Math.ceil(size / 64))
      for await (const chunk of createReadStream(path, { start, end: start + SAMPLED_BYTES })) hash.update(chunk);
  }
  return hash.digest("hex").slice(0, 12);
}
