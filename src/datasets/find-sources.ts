import { readFileSync, statSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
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
    paths = selectWithin(
      input,
      files.filter((file) => isForeign(join(input, file))),
      options,
    );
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

/** In a folder with no card, each dataset below it follows its own, or a build's rows would come once for each config. */
function selectWithin(folder: string, files: string[], choice: Selection): string[] {
  const inFolder = (chosen: string[]): string[] => chosen.map((file) => join(folder, file));
  if (hasCard(folder))
    return inFolder(selectFiles(folder, files, readFileSync(join(folder, "README.md"), "utf8"), choice));
  const carded = files.filter((file) => file.endsWith("/README.md") && hasCard(join(folder, dirname(file))));
  const roots = carded.map((file) => `${dirname(file)}/`);
  const outermost = roots.filter((root) => !roots.some((other) => other !== root && root.startsWith(other)));
  const loose = files.filter((file) => !outermost.some((root) => file.startsWith(root)));
  const nested = outermost.flatMap((root) => {
    const own = files.flatMap((file) => (file.startsWith(root) ? file.slice(root.length) : []));
    return selectWithin(join(folder, root), own, choice);
  });
  return [...inFolder(selectFiles(folder, loose, undefined, choice)), ...nested].sort(byName);
}
