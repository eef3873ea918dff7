import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type FindOptions, findSources } from "../../datasets/find-sources.js";
import { isDataFile } from "../../datasets/select-files.js";
import type { Source } from "../../datasets/source.js";
import { codeOf } from "../../support/errors.js";
import { isCompanionFile } from "../annotations/find-dataset.js";
import { readAnnotations, splitFromPath } from "../annotations/read-annotations.js";
import type { SplitClipCollector } from "./split-clips.js";

type Settings = FindOptions & { input: string[]; encoding: string };

/** Adds the clips of test and validation files beside the input, so that naming only a train file hides no leak. */
export async function addHeldOutFiles(
  clips: SplitClipCollector,
  sources: readonly Source[],
  settings: Settings,
): Promise<void> {
  for (const source of await findHeldOutFiles(sources, settings)) {
    const split = splitFromPath(source.name) as string;
    try {
      for await (const found of readAnnotations([source], settings)) if ("row" in found) clips.add({ ...found, split });
    } catch (error) {
      // A file that holds no annotations is not a split, whatever its name.
      if (!["bad_format", "no_rows"].includes(codeOf(error) ?? "")) throw error;
    }
  }
}

async function findHeldOutFiles(sources: readonly Source[], { input, signal, onNotice }: Settings): Promise<Source[]> {
  const idOf = (name: string): string => (name.startsWith("hf:") ? name : resolve(name));
  const given = new Set(sources.map(({ name }) => idOf(name)));
  const trainFiles = sources.map(({ name }) => name).filter((name) => (splitFromPath(name) ?? "test") !== "test");
  const found = new Map<string, Source>();
  for (const folder of new Set(trainFiles.map(dirname))) {
    const patterns = folder.startsWith("hf:") ? hubGlobs(folder, input) : splitFilesIn(folder);
    for (const source of await findSources(patterns, { signal, onNotice })) {
      // Only the file's own name counts, since a folder may be called "test" for other reasons.
      const split = splitFromPath(basename(source.name));
      if (split && split !== "train" && !isCompanionFile(source.name) && !given.has(idOf(source.name)))
        found.set(idOf(source.name), source);
    }
  }
  return [...found.values()];
}

/** A glob for a hub folder. The revision is taken from the input, since a source's name omits it. */
function hubGlobs(folder: string, input: readonly string[]): string[] {
  const [owner, name, ...path] = folder.slice("hf:".length).split("/");
  const revision = input.find((path) => path.includes(`${owner}/${name}@`))?.match(/@[^/]+/)?.[0] ?? "";
  return [[`hf:${owner}`, name + revision, ...path, "*"].join("/")];
}

function splitFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && isDataFile(entry.name) && splitFromPath(entry.name))
    .map(({ name }) => join(folder, name));
}
