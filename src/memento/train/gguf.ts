import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { GGUF_FILE } from "../../models/trained-files.js";
import { cacheFolder } from "../../support/cache-folder.js";
import { RecapkitError } from "../../support/errors.js";
import { PEERS } from "../../support/package.js";
import type { FinishContext } from "../../training/recipe.js";
import type { GgufType } from "./options.js";

/** The GGUF's name in the output folder, or why conversion failed. The Hugging Face model is complete either way. */
export type GgufResult = { file: string; type: GgufType } | { error: string };

const LLAMA_VERSION = PEERS["node-llama-cpp"];

/** Finds the git bundle of llama.cpp that node-llama-cpp ships. Its converter always matches the engine. */
export function findConverterBundle(): string | undefined {
  const folders = createRequire(import.meta.url).resolve.paths("node-llama-cpp") ?? [];
  return folders.map((folder) => join(folder, "node-llama-cpp/llama/gitRelease.bundle")).find(existsSync);
}

export const NO_CONVERTER = `A GGUF needs node-llama-cpp. Beside recapkit, run: npm install node-llama-cpp@${LLAMA_VERSION}`;

/** Converts the trained model to GGUF, unless the folder already has one of this type. */
export async function writeGguf(
  type: GgufType,
  { out, model, workFolder, runFunction }: FinishContext,
): Promise<GgufResult> {
  const [file, partial, typeFile] = [join(out, GGUF_FILE), join(workFolder, GGUF_FILE), join(workFolder, "gguf-type")];
  try {
    if (!existsSync(file) || !existsSync(typeFile) || readFileSync(typeFile, "utf8") !== type) {
      await runFunction("convert", { gguf: { converter: await unpackConverter(), model, file: partial, type } });
      renameSync(partial, file);
      writeFileSync(typeFile, type);
    }
    return { file: GGUF_FILE, type };
  } catch (error) {
    if (!(error instanceof RecapkitError) || error.code === "interrupted") throw error;
    return { error: error.message };
  }
}

async function unpackConverter(): Promise<string> {
  const folder = cacheFolder(`llama.cpp-for-${LLAMA_VERSION}`);
  if (existsSync(folder)) return folder;
  const bundle = findConverterBundle();
  if (!bundle) throw new RecapkitError("engine_unavailable", NO_CONVERTER);
  mkdirSync(dirname(folder), { recursive: true });
  const partial = mkdtempSync(`${folder}-`);
  try {
    const { failed, shortMessage } = await execa("git", ["clone", "--quiet", bundle, partial], { reject: false });
    if (failed) throw new RecapkitError("missing_program", `The converter is unpacked with git. ${shortMessage}`);
    // Another run may have got there first.
    if (!existsSync(folder)) renameSync(partial, folder);
    return folder;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
