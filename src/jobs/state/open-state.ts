import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { RecapkitError } from "../../support/errors.js";
import { isLocked, LOCK_FILE, tryLock } from "./lock.js";
import { Database } from "./sqlite.js";
import { STATE_FOLDER, STATE_ROOT } from "./state-folder.js";
import { STATE_FILE } from "./store.js";

/** Makes a folder ready to have its state written, and gives the release of its lock. */
export function lockState(out: string): () => void {
  const state = makeState(out);
  const unlock = isLocked(join(out, STATE_ROOT)) ? undefined : tryLock(state);
  if (!unlock)
    throw new RecapkitError(
      "folder_in_use",
      `Another recapkit process is working in ${out}. See: recapkit status ${out}`,
    );
  try {
    moveReleasedState(out);
  } catch (error) {
    unlock();
    throw error;
  }
  return unlock;
}

/** The same, for a state that processes share without its lock. */
export function prepareState(out: string): void {
  makeState(out);
  if (releasedNames(out).length > 0) lockState(out)();
}

function makeState(out: string): string {
  const state = join(out, STATE_FOLDER);
  mkdirSync(state, { recursive: true });
  // For those who publish with git.
  writeFileSync(join(state, ".gitignore"), "*\n");
  return state;
}

function releasedNames(out: string): string[] {
  return readdirSync(join(out, STATE_ROOT)).filter((name) => name !== STATE_FOLDER.split(sep)[1]);
}

/** Each piece moves by one rename, and `statePath` finds it on either side, so a crash loses nothing. */
function moveReleasedState(out: string): void {
  const [root, state] = [join(out, STATE_ROOT), join(out, STATE_FOLDER)];
  if (existsSync(join(root, STATE_FILE))) {
    // A killed run's last replies are in the write-ahead log. This folds it in, and fails if a process has the file open.
    const db = new Database(join(root, STATE_FILE), 10_000);
    try {
      db.exec("PRAGMA journal_mode = DELETE");
    } finally {
      db.close();
    }
  }
  for (const name of [LOCK_FILE, ".gitignore"]) rmSync(join(root, name), { force: true });
  for (const name of releasedNames(out)) {
    // Both are there if the first release has run here since. Its work is kept, but not used.
    const free = existsSync(join(state, name)) ? `${name}.${randomUUID()}` : name;
    renameSync(join(root, name), join(state, free));
  }
}
