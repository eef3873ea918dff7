import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type FindOptions, findSources } from "../../datasets/find-sources.js";
import { isDataFile } from "../../datasets/select-files.js";
import type { Source } from "../../datasets/source.js";
import { codeOf } from "../../support/errors.js";
import { isCompanion } from "../annotations/find-dataset.js";
import { readAnnotations, splitInName } from "../annotations/read-annotations.js";
import type { SplitClips } from "./split-clips.js";

type Settings = FindOptions & { input: string[]; encoding: string };

/** Naming only a dataset's train file must not hide its test rows. This adds the clips of the files beside it. */
export async function addHeldOutFiles(
  clips: SplitClips,
  sources: readonly Source[],
  settings: Settings,
): Promise<void> {
  for (const source of await heldOutBeside(sources, settings)) {
    const split = splitInName(source.name) as string;
    try {
      for await (const found of readAnnotations([source], settings)) if ("row" in found) clips.add({ ...found, split });
    } catch (error) {
      // A file that holds no annotations is no split.
      if (!["bad_format", "no_rows"].includes(codeOf(error) ?? "")) throw error;
    }
  }
}

async function heldOutBeside(sources: readonly Source[], { input, signal, onNotice }: Settings): Promise<Source[]> {
  const idOf = (name: string): string => (name.startsWith("hf:") ? name : resolve(name));
  const given = new Set(sources.map(({ name }) => idOf(name)));
  const ofTraining = sources.map(({ name }) => name).filter((name) => (splitInName(name) ?? "test") !== "test");
  const found = new Map<string, Source>();
  for (const folder of new Set(ofTraining.map(dirname))) {
    const patterns = folder.startsWith("hf:") ? hubGlobs(folder, input) : splitFilesIn(folder);
    for (const source of await findSources(patterns, { signal, onNotice })) {
      // The name of the file itself counts, since any folder may be called "test".
      const split = splitInName(basename(source.name));
      if (split && split !== "train" && !isCompanion(source.name) && !given.has(idOf(source.name)))
        found.set(idOf(source.name), source);
    }
  }
  return [...found.values()];
}

/** A source's name has lost its revision, which the input still has. */
function hubGlobs(folder: string, input: readonly string[]): string[] {
  const [owner, name, ...path] = folder.slice("hf:".length).split("/");
  const revision = input.find((one) => one.includes(`${owner}/${name}@`))?.match(/@[^/]+/)?.[0] ?? "";
  return [[`hf:${owner}`, name + revision, ...path, "*"].join("/")];
}

function splitFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && isDataFile(entry.name) && splitInName(entry.name))
    .map(({ name }) => join(folder, name));
}
