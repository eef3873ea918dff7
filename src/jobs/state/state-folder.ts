import { existsSync } from "node:fs";
import { join } from "node:path";

/** Every output folder has this directory, which is how recapkit recognises its own. */
export const STATE_ROOT = ".recapkit";

/**
 * The state holds raw replies and local paths, which must not be published. It has this name because huggingface_hub
 * never uploads a `.cache/huggingface` directory, whereas it honours a `.gitignore` only at the root of a repository.
 */
export const STATE_FOLDER: string = join(STATE_ROOT, ".cache", "huggingface");

/** The path of a state file. The first release kept these in `STATE_ROOT`, where they stay until the next run. */
export function statePath(out: string, name: string): string {
  const [path, legacy] = [join(out, STATE_FOLDER, name), join(out, STATE_ROOT, name)];
  return !existsSync(path) && existsSync(legacy) ? legacy : path;
}
