import { readFileSync, statSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { glob, isDynamicPattern } from "tinyglobby";
import { RecapkitError } from "../support/errors.js";
import type { HubOptions } from "./hub/hub-client.js";
import { type FileSelection, isDataFile, naturalOrder, readConfigs, selectFiles } from "./select-files.js";
import { fileSource, type Source, STANDARD_INPUT } from "./source.js";

export interface FindOptions extends FileSelection, HubOptions {
  /** The job's output folder. It is left out of any input folder or glob that contains it. */
  except?: string;
}

/** Expands files, folders, globs, `-` and `hf:` names into files, in order. */
export async function findSources(inputs: readonly string[], options: FindOptions): Promise<Source[]> {
  const sources: Source[] = [];
  for (const input of inputs) {
    const found = await expandInput(input, options);
    if (found.length === 0) {
      const chosen = options.config || options.split ? " for that --config and --split" : "";
      throw new RecapkitError("input_not_found", `${input} holds no JSONL, JSON, Parquet or CSV file${chosen}.`);
    }
    sources.push(...found);
  }
  return sources;
}

export function hasCard(folder: string): boolean {
  return readCard(folder) !== undefined;
}

/** Reads a folder's README.md if it is a dataset card, which means that it lists configs. */
function readCard(folder: string): string | undefined {
  const path = join(folder, "README.md");
  const readme = statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : undefined;
  return readConfigs(readme) && readme;
}

async function expandInput(input: string, options: FindOptions): Promise<Source[]> {
  if (input === "-") return [{ name: STANDARD_INPUT, size: 0, localPath: async () => undefined }];
  if (input.startsWith("hf:")) return (await import("./hub/hub-sources.js")).hubSources(input, options);

  const output = options.except === undefined ? undefined : resolve(options.except) + sep;
  if (output === resolve(input) + sep)
    throw new RecapkitError("bad_option", `${input} is both the input and --out. Choose another --out.`);
  const isInOutput = (path: string): boolean => output !== undefined && resolve(path).startsWith(output);
  const isAllowed = (path: string): boolean => isInOutput(input) || !isInOutput(path);
  const info = await stat(input).catch(() => undefined);
  let paths: string[];
  if (info?.isDirectory()) {
    const files = await glob("**", { cwd: input, ignore: ["**/node_modules/**"] });
    const allowed = files.filter((file) => isAllowed(join(input, file)));
    paths = selectInFolder(input, allowed, options);
  } else if (info) {
    paths = [input];
  } else if (isDynamicPattern(input)) {
    const matches = await glob(input.split(sep).join("/"), { absolute: resolve(input) === input });
    paths = matches.filter((path) => isDataFile(path.replace(/^.*\//, "")) && isAllowed(path)).sort(naturalOrder);
  } else {
    throw new RecapkitError("input_not_found", `${input}: no such file or folder. For the hub, write hf:OWNER/NAME.`);
  }
  return Promise.all(paths.map(async (path) => fileSource(path, (await stat(path)).size)));
}

function selectInFolder(folder: string, files: string[], choice: FileSelection): string[] {
  const card = readCard(folder);
  const offered = card === undefined && !choice.config ? withoutOtherConfigs(folder, files, choice) : files;
  return selectFiles(folder, offered, card, choice).map((file) => join(folder, file));
}

/** Keeps one Hugging Face config of each dataset below a folder, since its configs may hold the same rows. */
function withoutOtherConfigs(
  folder: string,
  files: string[],
  { preferredConfig, allConfigsAndSplits }: FileSelection,
): string[] {
  const roots = files.filter((file) => file.endsWith("/README.md")).map((file) => `${dirname(file)}/`);
  const others = roots.flatMap((root) => {
    const card = readCard(join(folder, root));
    if (card === undefined) return [];
    const own = files.flatMap((file) => (file.startsWith(root) ? file.slice(root.length) : []));
    const kept = new Set(
      selectFiles(join(folder, root), own, card, {
        preferredConfig,
        allConfigsAndSplits,
        allSplitsOfConfig: true,
      }),
    );
    return own.flatMap((file) => (kept.has(file) ? [] : root + file));
  });
  const leftOut = new Set(others);
  return files.filter((file) => !leftOut.has(file));
}
