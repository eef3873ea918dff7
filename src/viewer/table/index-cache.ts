import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../support/cache-folder.js";
import { hashOf } from "../../support/hash.js";
import { VERSION } from "../../support/package.js";
import { fileFingerprint } from "../folders/cache-until-changed.js";
import type { TableSpec } from "./table-spec.js";

/** The version of the index's SQLite schema. */
const INDEX_VERSION = 2;
const DAY_MS = 24 * 3600 * 1000;
const KEPT_DAYS = { ".db": 30, ".partial": 7 };

/** Whether a job is still writing this file. Its index is not worth caching. */
export function isStaged(file: string): boolean {
  return /\.recapkit[\\/](?:.*[\\/])?staging[\\/]/.test(file);
}

/** The cache key of a table's index. It includes the paths as typed, because the index stores them that way. */
export function indexSignature({ name, columns, files }: TableSpec, encoding: string): string {
  return hashOf([VERSION, INDEX_VERSION, name, columns, encoding, files, fileFingerprint(files)]).slice(0, 32);
}

/** Indexes live in the user's cache folder, so that viewing a folder never writes to it. */
export function indexPaths(signature: string): { complete: string; partial: string } {
  const folder = cacheFolder("view-v1");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return { complete: join(folder, `${signature}.db`), partial: join(folder, `${randomUUID()}.partial`) };
}

/** Deletes indexes that have not been opened for a long time, and partial ones that a killed viewer left behind. */
export function pruneIndexes(): void {
  const folder = cacheFolder("view-v1");
  if (!existsSync(folder)) return;
  for (const name of readdirSync(folder)) {
    const days = KEPT_DAYS[name.endsWith(".db") ? ".db" : ".partial"];
    const touchedAt = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - touchedAt > days * DAY_MS) rmSync(join(folder, name), { force: true });
  }
}
