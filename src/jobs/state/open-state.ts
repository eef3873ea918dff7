import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { RecapkitError } from "../../support/errors.js";
import { isLocked, LOCK_FILE, tryLock } from "./lock.js";
import { Database } from "./sqlite.js";
import { STATE_FOLDER, STATE_ROOT } from "./state-folder.js";
import { STATE_FILE } from "./store.js";

/** Creates or upgrades an output folder's state directory, and locks it. Returns a function that releases the lock. */
export function lockState(out: string): () => void {
  const state = createStateFolder(out);
  const unlock = isLocked(join(out, STATE_ROOT)) ? undefined : tryLock(state);
  const inUse = `Another recapkit process is working in ${out}. See: recapkit status ${out}`;
  if (!unlock) throw new RecapkitError("folder_in_use", inUse);
  try {
    moveLegacyState(out);
  } catch (error) {
    unlock();
    throw error;
  }
  return unlock;
}

/** Creates or upgrades a state directory that several processes share. It is locked only during an upgrade. */
export function prepareState(out: string): void {
  createStateFolder(out);
  if (listLegacyEntries(out).length > 0) lockState(out)();
}

function createStateFolder(out: string): string {
  const state = join(out, STATE_FOLDER);
  mkdirSync(state, { recursive: true });
  // Keeps the state out of a dataset that is published with git.
  writeFileSync(join(state, ".gitignore"), "*\n");
  return state;
}

/** The first release kept its state directly in `STATE_ROOT`. */
function listLegacyEntries(out: string): string[] {
  return readdirSync(join(out, STATE_ROOT)).filter((name) => name !== STATE_FOLDER.split(sep)[1]);
}

/** Moves each entry with a single rename. `statePath` finds it in either place, so a crash midway loses nothing. */
function moveLegacyState(out: string): void {
  const [root, state] = [join(out, STATE_ROOT), join(out, STATE_FOLDER)];
  if (existsSync(join(root, STATE_FILE))) {
    // This merges the write-ahead log, which holds a killed run's last replies. It fails if the file is in use.
    const db = new Database(join(root, STATE_FILE), 10_000);
    try {
      db.exec("PRAGMA journal_mode = DELETE");
    } finally {
      db.close();
    }
  }
  for (const name of [LOCK_FILE, ".gitignore"]) rmSync(join(root, name), { force: true });
  for (const name of listLegacyEntries(out)) {
    // Both exist if the first release ran here after an upgrade. Its files are kept under another name, unused.
    const freeName = existsSync(join(state, name)) ? `${name}.${randomUUID()}` : name;
    renameSync(join(root, name), join(state, freeName));
  }
}
