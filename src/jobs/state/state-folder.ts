import { existsSync } from "node:fs";
import { join } from "node:path";

/** Inside every output folder. A folder that has it is one of ours. */
export const STATE_ROOT = ".recapkit";

/**
 * Holds raw replies and local paths. huggingface_hub leaves any `.cache/huggingface` out of an upload before it asks the
 * hub anything. A `.gitignore` is left to the hub, and counts only at the root of a repository.
 */
export const STATE_FOLDER: string = join(STATE_ROOT, ".cache", "huggingface");

/** Where a piece of the state is. The first release kept it in the root, where it stays until the folder is run again. */
export function statePath(out: string, name: string): string {
  const [path, released] = [join(out, STATE_FOLDER, name), join(out, STATE_ROOT, name)];
  return !existsSync(path) && existsSync(released) ? released : path;
}
