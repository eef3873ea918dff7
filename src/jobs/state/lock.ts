import { existsSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../support/errors.js";
import { Database } from "./sqlite.js";

export const LOCK_FILE = "lock";

/**
 * Takes the folder's lock and returns a function that releases it, or undefined if another run holds it. The lock is an
 * open SQLite transaction, so the operating system releases it when the process dies, and it is never stale.
 */
export function tryLock(stateFolder: string, timeoutMs = 500): (() => void) | undefined {
  let db: Database | undefined;
  try {
    db = new Database(join(stateFolder, LOCK_FILE), timeoutMs);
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
