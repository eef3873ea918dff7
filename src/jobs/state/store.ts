import { setImmediate } from "node:timers/promises";
import type { Server } from "../../models/server.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { round, sum } from "../../support/numbers.js";
import { type StageUsage, type UsageReport, usageReport } from "../cost/usage.js";
import { Database } from "./sqlite.js";
import { statePath } from "./state-folder.js";
import { migrate, STATE_VERSION, schemaVersion } from "./state-schema.js";

export const STATE_FILE = "state.db";

const COUNTS = ["calls", "unusable_replies", "prompt_tokens", "cached_prompt_tokens", "completion_tokens"] as const;
const USAGE_COLUMNS = ["stage", "model", ...COUNTS, "cost_usd"] as const;

const ADD_USAGE = `
  INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    ${[...COUNTS, "cost_usd"].map((name) => `${name} = ${name} + excluded.${name}`)}`;

/**
 * An open call is a model request that awaits its reply. It is lost if no reply was saved, as after a crash. It may still
 * have been billed, so it adds its worst-case cost but no tokens. One with no price is left out.
 */
const LOST_CALLS = `
  SELECT stage, model, calls, unusable_replies, 0, 0, 0, cost_usd FROM open_calls WHERE is_lost AND cost_usd > 0`;
const USAGE_WITH_LOST_CALLS = `SELECT * FROM usage UNION ALL ${LOST_CALLS}`;
const USAGE_BY_STAGE = `
  SELECT stage, model, ${COUNTS.map((name) => `sum(${name}) AS ${name}`)},
    iif(count(cost_usd) = count(*), sum(cost_usd), NULL) AS cost_usd
  FROM (${USAGE_WITH_LOST_CALLS}) GROUP BY stage, model ORDER BY stage, model`;

export interface CachedReply {
  key: string;
  text: string;
  /** Absent for a model in this process, and for a reply that recapkit's first release cached. */
  server?: Server;
}

/** The result of one unit of a job's work, such as a trace or a video, and the servers whose replies went into it. */
export interface UnitResult<Result> {
  result: Result;
  servers: Server[];
}

interface RecordIds {
  /** The id of the open call whose real cost this record gives. */
  call?: string;
  /** An idempotency key, for a record that may arrive twice but must count once. */
  receipt?: string;
}

/** Caches valid replies by the hash of their request. */
export interface ReplyCache {
  getReply(key: string): Promise<CachedReply | undefined>;
  /** Atomically records a call's cost and, if it was usable, its reply. */
  record(usage: StageUsage | undefined, reply?: CachedReply, ids?: RecordIds): Promise<void>;
  /** In a cache that processes share, keeps the others from requesting the same reply while `work` runs. */
  withLock?<Answer>(key: string, work: () => Promise<Answer>): Promise<Answer>;
}

/** An output folder's SQLite database: its settings, each finished unit's result, the reply cache, and what was spent. */
export class StateStore implements ReplyCache {
  readonly db: Database;
  /** The models whose usage has been recorded since the store was opened. */
  readonly modelsWithUsage = new Set<string>();
  private readonly unsaved: (() => void)[] = [];
  private saving: Promise<void> | undefined;

  constructor(out: string) {
    this.db = new Database(statePath(out, STATE_FILE), 10_000);
    if (schemaVersion(this.db) <= STATE_VERSION) return;
    this.db.close();
    throw new RecapkitError("newer_format", `${out} was made by a later version of recapkit. Upgrade to open it.`);
  }

  /** Call this before writing. It upgrades the schema, which a reader must leave as it is. */
  prepare(): void {
    this.db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    migrate(this.db);
  }

  get<T>(table: "meta" | "results" | "servers", key: string): T | undefined {
    const json = this.db.value<string>(`SELECT value FROM ${table} WHERE key = ?`, key);
    return json === undefined ? undefined : JSON.parse(json);
  }

  put(table: "meta" | "results", key: string, value: unknown): void {
    this.db.run(`INSERT OR REPLACE INTO ${table} (key, value) VALUES (?, ?)`, key, JSON.stringify(value));
  }

  result<Result>(key: string): UnitResult<Result> | undefined {
    const [row] = this.db.all<{ value: string; servers: string | null }>("SELECT * FROM results WHERE key = ?", key);
    const servers = row?.servers?.split(" ").flatMap((id) => this.get<Server>("servers", id) ?? []) ?? [];
    return row && { result: JSON.parse(row.value), servers };
  }

  putResult(key: string, { result, servers }: UnitResult<unknown>): void {
    const ids = servers.map((server) => this.addServer(server)).join(" ") || null;
    this.db.run("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", key, JSON.stringify(result), ids);
  }

  hasResults(): boolean {
    return this.db.value("SELECT 1 FROM results LIMIT 1") !== undefined;
  }

  clearResults(): void {
    this.db.exec("DELETE FROM results");
  }

  /** The servers that gave a cached reply. */
  servers(): Server[] {
    if (schemaVersion(this.db) < STATE_VERSION) return [];
    return this.db.all<{ value: string }>("SELECT value FROM servers").map(({ value }) => JSON.parse(value));
  }

  /** Prices the calls that were made while their model had no price, so that a cost limit counts them. */
  fillMissingCosts(costOf: (usage: StageUsage) => number | null): void {
    for (const table of ["usage", "open_calls"]) {
      const unpriced = this.db.all<StageUsage & { id?: string }>(`SELECT * FROM ${table} WHERE cost_usd IS NULL`);
      for (const usage of unpriced) {
        const { id, stage, model } = usage;
        const [where, ...keys] = id ? ["id = ?", id] : ["stage = ? AND model = ?", stage, model];
        this.db.run(`UPDATE ${table} SET cost_usd = ? WHERE ${where}`, costOf(usage), ...keys);
      }
    }
  }

  async getReply(key: string): Promise<CachedReply | undefined> {
    const [row] = this.db.all<{ value: string; server: string | null }>("SELECT * FROM replies WHERE key = ?", key);
    const server = row?.server ? this.get<Server>("servers", row.server) : undefined;
    return row && { key, text: JSON.parse(row.value), server };
  }

  record(usage: StageUsage | undefined, reply?: CachedReply, { call, receipt }: RecordIds = {}): Promise<void> {
    return this.saveSoon(() => {
      const isNew = receipt === undefined || this.db.run("INSERT OR IGNORE INTO receipts VALUES (?)", receipt) > 0;
      if (usage && isNew) this.addUsage(usage);
      if (call) this.db.run("DELETE FROM open_calls WHERE id = ?", call);
      if (!reply) return;
      const server = reply.server ? this.addServer(reply.server) : null;
      this.db.run("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", reply.key, JSON.stringify(reply.text), server);
    });
  }

  /** Saves a call before it is sent. The entry survives a crash, and also a power cut if `isDurable` is set. */
  async openCall(id: string, worstCase: StageUsage, { isDurable }: { isDurable: boolean }): Promise<void> {
    const values = USAGE_COLUMNS.map((column) => ({ ...worstCase, unusable_replies: 1 })[column]);
    const write = (): void =>
      void this.db.run("INSERT INTO open_calls VALUES (?, 0, ?, ?, ?, ?, ?, ?, ?, ?)", id, ...values);
    return isDurable ? this.saveSoon(write) : write();
  }

  hasOpenCalls(): boolean {
    return this.db.value("SELECT 1 FROM open_calls LIMIT 1") !== undefined;
  }

  /** Marks one open call as lost, or all of them. A lost call counts at its worst case, unless its record arrives. */
  markCallsLost(id?: string): void {
    if (id) this.db.run("UPDATE open_calls SET is_lost = 1 WHERE id = ?", id);
    else this.db.run("UPDATE open_calls SET is_lost = 1 WHERE NOT is_lost");
  }

  /** Runs a transaction that survives a power cut. Only paid work needs that, since the rest can be recomputed. */
  durableTransaction(work: () => void): void {
    this.db.exec("PRAGMA synchronous = FULL");
    this.db.transaction(work);
    this.db.exec("PRAGMA synchronous = NORMAL");
  }

  addUsage(usage: StageUsage): void {
    this.modelsWithUsage.add(usage.model);
    this.db.run(ADD_USAGE, ...USAGE_COLUMNS.map((column) => usage[column]));
  }

  usage(): UsageReport {
    if (schemaVersion(this.db) < STATE_VERSION)
      return usageReport(this.db.all("SELECT * FROM usage ORDER BY stage, model"));
    const lostCosts = this.db.all<{ cost_usd: number }>(LOST_CALLS).map(({ cost_usd }) => cost_usd);
    const lost = { calls: lostCosts.length, cost_usd: round(sum(lostCosts), 6) };
    return { ...usageReport(this.db.all(USAGE_BY_STAGE)), ...(lost.calls > 0 && { lost }) };
  }

  /** The dollars spent over all runs. */
  spent(): number {
    return this.db.value<number>(`SELECT total(cost_usd) FROM (${USAGE_WITH_LOST_CALLS})`) ?? 0;
  }

  close(): void {
    try {
      this.save();
    } finally {
      this.db.close();
    }
  }

  private addServer(server: Server): string {
    const id = shortHashOf(server);
    this.db.run("INSERT OR IGNORE INTO servers VALUES (?, ?)", id, JSON.stringify(server));
    return id;
  }

  /** Groups the writes of one event-loop turn into one transaction, since each durable commit waits for the disk. */
  private saveSoon(write: () => void): Promise<void> {
    this.unsaved.push(write);
    this.saving ??= setImmediate().then(() => this.save());
    return this.saving;
  }

  private save(): void {
    const writes = this.unsaved.splice(0);
    this.saving = undefined;
    if (writes.length === 0) return;
    this.durableTransaction(() => {
      for (const write of writes) write();
    });
  }
}
