import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hasCard } from "../find-sources.js";

/** A data file stands at most this far below its dataset's folder, as in `full/train/0.parquet`. */
const LEVELS = 3;
const CONFIGS = ["data", "full"];

/**
 * Where decisions on a file's rows may be: its folder, and each above that up to its dataset's own. New ones go in the
 * last, so that they hold for every config. It depends on the file alone, and not on the path that a user named.
 */
export function reviewFolders(file: string): string[] {
  const above = Array.from({ length: LEVELS }, (_, level) => resolve(dirname(file), "../".repeat(level)));
  const hasBothConfigs = (folder: string, level: number): boolean =>
    level > 0 &&
    CONFIGS.includes(basename(above[level - 1])) &&
    CONFIGS.every((name) => existsSync(join(folder, name)));
  const root = above.findIndex((folder, level) => hasCard(folder) || hasBothConfigs(folder, level));
  return above.slice(0, Math.max(0, root) + 1);
}
