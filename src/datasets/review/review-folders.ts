import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hasCard } from "../find-sources.js";

/** How many folders are searched, from a data file's own upwards. Three reach the root from `full/train/0.parquet`. */
const LEVELS = 3;
/** A built dataset has the same rows in two Hugging Face configs, each in its own folder under the dataset's root. */
const CONFIG_FOLDERS = ["data", "full"];

/**
 * The folders whose review logs may cover a data file: its own, and each parent up to the dataset's root. New decisions
 * go in the last, so that they apply to every config. The result does not depend on how the user named the input.
 */
export function reviewFolders(file: string): string[] {
  const ancestors = Array.from({ length: LEVELS }, (_, level) => resolve(dirname(file), "../".repeat(level)));
  const hasBothConfigs = (folder: string, level: number): boolean =>
    level > 0 &&
    CONFIG_FOLDERS.includes(basename(ancestors[level - 1])) &&
    CONFIG_FOLDERS.every((name) => existsSync(join(folder, name)));
  const root = ancestors.findIndex((folder, level) => hasCard(folder) || hasBothConfigs(folder, level));
  return ancestors.slice(0, Math.max(0, root) + 1);
}
