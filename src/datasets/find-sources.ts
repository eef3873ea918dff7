import { readFileSync, statSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { glob, isDynamicPattern } from "tinyglobby";
import { RecapkitError } from "../support/errors.js";
import type { HubOptions } from "./hub/hub-client.js";
import { byName, isDataFile, readConfigs, type Selection, selectFiles } from "./select-files.js";
import { type Source, STANDARD_INPUT } from "./source.js";

export interface FindOptions extends Selection, HubOptions {
  /** A job's own output folder, which a wider folder or glob must not feed back in. */
  except?: string;
}

/** Expands files, folders, globs, `-` and `hf:` names into files, in order. */
export async function findSources(inputs: readonly string[], options: FindOptions): Promise<Source[]> {
  const sources: Source[] = [];
  for (const input of inputs) {
    const found = await expand(input, options);
    if (found.length === 0) {
      const chosen = options.config || options.split ? " for that --config and --split" : "";
      throw new RecapkitError("input_not_found", `${input} holds no JSONL, JSON, Parquet or CSV file${chosen}.`);
    }
    sources.push(...found);
  }
  return sources;
}

/** Whether a folder has a README that names a dataset's configs. */
export function hasCard(folder: string): boolean {
  const readme = join(folder, "README.md");
  return (
    statSync(readme, { throwIfNoEntry: false })?.isFile() === true &&
    readConfigs(readFileSync(readme, "utf8")) !== undefined
  );
}

async function expand(input: string, options: FindOptions): Promise<Source[]> {
  if (input === "-") return [{ name: STANDARD_INPUT, size: 0, localPath: async () => undefined }];
  if (input.startsWith("hf:")) return (await import("./hub/hub-sources.js")).hubSources(input, options);

  const own = options.except === undefined ? undefined : resolve(options.except) + sep;
  if (own === resolve(input) + sep)
    throw new RecapkitError("bad_option", `${input} is both the input and --out. Choose another --out.`);
  const isOwn = (path: string): boolean => own !== undefined && resolve(path).startsWith(own);
  const isForeign = (path: string): boolean => isOwn(input) || !isOwn(path);
  const info = await stat(input).catch(() => undefined);
  let paths: string[];
  if (info?.isDirectory()) {
    const files = await glob("**", { cwd: input, ignore: ["**/node_modules/**"] });
    const readme = files.includes("README.md") ? await readFile(join(input, "README.md"), "utf8") : undefined;
    const foreign = files.filter((file) => isForeign(join(input, file)));
    paths = selectFiles(input, foreign, readme, options).map((file) => join(input, file));
  } else if (info) {
    paths = [input];
  } else if (isDynamicPattern(input)) {
    const matches = await glob(input.split(sep).join("/"), { absolute: resolve(input) === input });
    paths = matches.filter((path) => isDataFile(path.replace(/^.*\//, "")) && isForeign(path)).sort(byName);
  } else {
    throw new RecapkitError("input_not_found", `${input}: no such file or folder. For the hub, write hf:OWNER/NAME.`);
  }
  return Promise.all(paths.map(async (name) => ({ name, size: (await stat(name)).size, localPath: async () => name })));
}
