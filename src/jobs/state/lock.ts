import { existsSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../support/errors.js";
import { Database } from "./sqlite.js";

export const LOCK_FILE = "lock";

/**
 * Takes the folder's lock and gives its release, or undefined if another run has it. The lock is an open SQLite
 * transaction, so the system drops it when the process dies, and none is ever stale.
 */
export function tryLock(stateFolder: string, patienceMs = 500): (() => void) | undefined {
  let db: Database | undefined;
  try {
    db = new Database(join(stateFolder, LOCK_FILE), patienceMs);
    db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return db.close.bind(db);
  } catch (error) {
    db?.close();
    if (codeOf(error) === "SQLITE_BUSY") return undefined;
    throw error;
  }
}

export function isLocked(stateFolder: string): boolean {
  if (!existsSync(join(stateFolder, LOCK_FILE))) return false;
  const release = tryLock(stateFolder, 50);
  release?.();
  return release === undefined;
}
