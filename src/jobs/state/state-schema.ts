import type { Database } from "./sqlite.js";

const USAGE_COLUMNS = `
  stage TEXT, model TEXT, calls INTEGER, unusable_replies INTEGER, prompt_tokens INTEGER,
  cached_prompt_tokens INTEGER, completion_tokens INTEGER, cost_usd REAL`;

/** The `meta` key that lists the models whose replies recapkit's first release cached, without recording their server. */
export const UNATTRIBUTED_KEY = "unattributed_models";

/** The schema of an output folder's SQLite database. The migration at index N upgrades version N to N + 1. */
const MIGRATIONS = [
  `CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE results (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE replies (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE usage (${USAGE_COLUMNS}, PRIMARY KEY (stage, model));`,

  // `receipts` are idempotency keys, `batches` are batch API jobs, and `open_calls` are model calls awaiting a reply.
  // Some version 1 files have the first three tables already. Their 'frames unseen' key means that a server dropped video
  // frames from a prompt, so none of their results can be trusted.
  `CREATE TABLE IF NOT EXISTS receipts (id TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS batches (file TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS batch_calls (id TEXT PRIMARY KEY, file TEXT, value TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS calls_of_batch ON batch_calls (file) WHERE file IS NOT NULL;
  CREATE TABLE open_calls (id TEXT PRIMARY KEY, is_lost INTEGER NOT NULL, ${USAGE_COLUMNS}) WITHOUT ROWID;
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
