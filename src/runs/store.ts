import { join } from "node:path";
import { RecapkitError } from "../support/errors.js";
import { Database } from "./sqlite.js";
import { STATE_FOLDER } from "./state-folder.js";
import { type StageUsage, type UsageReport, usageReport } from "./usage.js";

export const STATE_FILE = "state.db";
const STATE_VERSION = 1;

const SCHEMA = `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE results (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE replies (key TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE usage (
    stage TEXT, model TEXT, calls INTEGER, unusable_replies INTEGER, prompt_tokens INTEGER,
    cached_prompt_tokens INTEGER, completion_tokens INTEGER, cost_usd REAL, PRIMARY KEY (stage, model)
  );
  PRAGMA user_version = ${STATE_VERSION};`;

const USAGE_COLUMNS = [
  "stage",
  "model",
  "calls",
  "unusable_replies",
  "prompt_tokens",
  "cached_prompt_tokens",
  "completion_tokens",
  "cost_usd",
] as const;

const ADD_USAGE = `
  INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    calls = calls + excluded.calls, unusable_replies = unusable_replies + excluded.unusable_replies,
    prompt_tokens = prompt_tokens + excluded.prompt_tokens,
    cached_prompt_tokens = cached_prompt_tokens + excluded.cached_prompt_tokens,
    completion_tokens = completion_tokens + excluded.completion_tokens, cost_usd = cost_usd + excluded.cost_usd`;

/** Where valid replies are kept, by the hash of their request. */
export interface ReplyCache {
  reply(key: string): Promise<string | undefined>;
  /** Records what a call cost and, if it was usable, its reply: both or neither. */
  record(usage: StageUsage | undefined, reply?: { key: string; text: string }): Promise<void>;
}

/** A run's state: its settings, the result of each finished unit, every valid reply, and what was spent. */
export class Store implements ReplyCache {
  private readonly db: Database;

  constructor(out: string) {
    this.db = new Database(join(out, STATE_FOLDER, STATE_FILE), 10_000);
    if (this.version() <= STATE_VERSION) return;
    this.db.close();
    throw new RecapkitError("newer_format", `${out} was made by a later version of recapkit. Upgrade to open it.`);
  }

  isReady(): boolean {
    return this.version() > 0;
  }

  prepare(): void {
    this.db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    this.db.transaction(() => {
      if (!this.isReady()) this.db.exec(SCHEMA);
    });
  }

  get<T>(table: "meta" | "results" | "replies", key: string): T | undefined {
    const json = this.db.value<string>(`SELECT value FROM ${table} WHERE key = ?`, key);
    return json === undefined ? undefined : JSON.parse(json);
  }

  put(table: "meta" | "results" | "replies", key: string, value: unknown): void {
    this.db.run(`INSERT OR REPLACE INTO ${table} VALUES (?, ?)`, key, JSON.stringify(value));
  }

  hasResults(): boolean {
    return this.db.value("SELECT 1 FROM results LIMIT 1") !== undefined;
  }

  forgetResults(): void {
    this.db.exec("DELETE FROM results");
  }

  /** Prices the calls that were made while their model had no price, so that a cost limit counts them. */
  fillCosts(costOf: (usage: StageUsage) => number | null): void {
    for (const usage of this.usage().by_stage.filter(({ cost_usd }) => cost_usd === null)) {
      this.db.run(
        "UPDATE usage SET cost_usd = ? WHERE stage = ? AND model = ?",
        costOf(usage),
        usage.stage,
        usage.model,
      );
    }
  }

  async reply(key: string): Promise<string | undefined> {
    return this.get("replies", key);
  }

  async record(usage: StageUsage | undefined, reply?: { key: string; text: string }): Promise<void> {
    // A paid reply must survive a power cut too. All else can be worked out again.
    this.db.exec("PRAGMA synchronous = FULL");
    this.db.transaction(() => {
      if (usage) this.db.run(ADD_USAGE, ...USAGE_COLUMNS.map((column) => usage[column]));
      if (reply) this.put("replies", reply.key, reply.text);
    });
    this.db.exec("PRAGMA synchronous = NORMAL");
  }

  usage(): UsageReport {
    return usageReport(this.db.all<StageUsage>("SELECT * FROM usage ORDER BY stage, model"));
  }

  close(): void {
    this.db.close();
  }

  private version(): number {
    return this.db.value<number>("PRAGMA user_version") ?? 0;
  }
}
