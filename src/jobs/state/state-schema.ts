import type { Database } from "./sqlite.js";

const USAGE = `
  stage TEXT, model TEXT, calls INTEGER, unusable_replies INTEGER, prompt_tokens INTEGER,
  cached_prompt_tokens INTEGER, completion_tokens INTEGER, cost_usd REAL`;

/** The `meta` key that lists the models whose replies the first release cached, without recording their server. */
export const UNATTRIBUTED_KEY = "unattributed_models";

/** The migration at index N upgrades the schema from version N to N + 1. */
const MIGRATIONS = [
  `CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE results (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE replies (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE usage (${USAGE}, PRIMARY KEY (stage, model));`,

  // Version 1 may lack the first three tables. All results are deleted if a model missed its frames in any of them.
  `CREATE TABLE IF NOT EXISTS receipts (id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS batches (file TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS batch_calls (id TEXT PRIMARY KEY, file TEXT, value TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS calls_of_batch ON batch_calls (file) WHERE file IS NOT NULL;
  CREATE TABLE open_calls (id TEXT PRIMARY KEY, is_lost INTEGER NOT NULL, ${USAGE}) WITHOUT ROWID;
  CREATE TABLE servers (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  ALTER TABLE replies ADD COLUMN server TEXT;
  ALTER TABLE results ADD COLUMN servers TEXT;
  INSERT INTO meta SELECT '${UNATTRIBUTED_KEY}', json_group_array(DISTINCT model) FROM usage WHERE calls > unusable_replies;
  DELETE FROM results WHERE EXISTS (SELECT 1 FROM results WHERE key = 'frames unseen');`,
];

export const STATE_VERSION: number = MIGRATIONS.length;

export function schemaVersion(db: Database): number {
  return db.value<number>("PRAGMA user_version") ?? 0;
}

export function migrate(db: Database): void {
  db.transaction(() => {
    for (const step of MIGRATIONS.slice(schemaVersion(db))) db.exec(step);
    db.exec(`PRAGMA user_version = ${STATE_VERSION}`);
  });
}
