import { setImmediate } from "node:timers/promises";
import type { Server } from "../../models/server.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { round, sum } from "../../support/numbers.js";
import { type StageUsage, type UsageReport, usageReport } from "../cost/usage.js";
import { Database } from "./sqlite.js";
import { statePath } from "./state-folder.js";
import { migrate, STATE_VERSION, versionOf } from "./state-schema.js";

export const STATE_FILE = "state.db";

const COUNTS = ["calls", "unusable_replies", "prompt_tokens", "cached_prompt_tokens", "completion_tokens"] as const;
const USAGE_COLUMNS = ["stage", "model", ...COUNTS, "cost_usd"] as const;

const ADD_USAGE = `
  INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    ${[...COUNTS, "cost_usd"].map((name) => `${name} = ${name} + excluded.${name}`)}`;

/** A worst case bounds the cost. It is no count of tokens, and says nothing of a call that has no price. */
const LOST = `
  SELECT stage, model, calls, unusable_replies, 0, 0, 0, cost_usd FROM open_calls WHERE is_lost AND cost_usd > 0`;
const WITH_LOST = `SELECT * FROM usage UNION ALL ${LOST}`;
const BY_STAGE = `
  SELECT stage, model, ${COUNTS.map((name) => `sum(${name}) AS ${name}`)},
    iif(count(cost_usd) = count(*), sum(cost_usd), NULL) AS cost_usd
  FROM (${WITH_LOST}) GROUP BY stage, model ORDER BY stage, model`;

export interface KeptReply {
  key: string;
  text: string;
  /** Absent for a model in this process, and for a reply that was stored at version 1. */
  server?: Server;
}

/** A unit's result, and the servers whose replies went into it. */
export interface Mapped<Result> {
  result: Result;
  servers: Server[];
}

export interface RecordNames {
  /** The open call whose real cost this is. */
  call?: string;
  /** For a record that may come twice, and must count once. */
  receipt?: string;
}

/** Where valid replies are kept, by the hash of their request. */
export interface ReplyCache {
  reply(key: string): Promise<KeptReply | undefined>;
  /** Records what a call cost and, if it was usable, its reply: both or neither. */
  record(usage: StageUsage | undefined, reply?: KeptReply, names?: RecordNames): Promise<void>;
  /** For a cache that processes share: keeps the others from asking the same question while `work` runs. */
  exclusively?<Answer>(key: string, work: () => Promise<Answer>): Promise<Answer>;
}

/** A run's state: its settings, the result of each finished unit, every valid reply with who gave it, and what was spent. */
export class Store implements ReplyCache {
  readonly db: Database;
  /** The models that have had their usage recorded since the state was opened. */
  readonly answered: Set<string> = new Set();
  private readonly unsaved: (() => void)[] = [];
  private saving: Promise<void> | undefined;

  constructor(out: string) {
    this.db = new Database(statePath(out, STATE_FILE), 10_000);
    if (versionOf(this.db) <= STATE_VERSION) return;
    this.db.close();
    throw new RecapkitError("newer_format", `${out} was made by a later version of recapkit. Upgrade to open it.`);
  }

  isReady(): boolean {
    return versionOf(this.db) > 0;
  }

  /** Before any writing. A reader leaves the state at its version. */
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

  result<Result>(key: string): Mapped<Result> | undefined {
    const [row] = this.db.all<{ value: string; servers: string | null }>("SELECT * FROM results WHERE key = ?", key);
    const ids = row?.servers?.split(" ") ?? [];
    return (
      row && { result: JSON.parse(row.value), servers: ids.flatMap((id) => this.get<Server>("servers", id) ?? []) }
    );
  }

  putResult(key: string, { result, servers }: Mapped<unknown>): void {
    const ids = servers.map((server) => this.addServer(server)).join(" ") || null;
    this.db.run("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", key, JSON.stringify(result), ids);
  }

  hasResults(): boolean {
    return this.db.value("SELECT 1 FROM results LIMIT 1") !== undefined;
  }

  forgetResults(): void {
    this.db.exec("DELETE FROM results");
  }

  /** Those that have given a reply that was kept. */
  servers(): Server[] {
    if (versionOf(this.db) < STATE_VERSION) return [];
    return this.db.all<{ value: string }>("SELECT value FROM servers").map(({ value }) => JSON.parse(value));
  }

  /** Prices the calls that were made while their model had no price, so that a cost limit counts them. */
  fillCosts(costOf: (usage: StageUsage) => number | null): void {
    for (const table of ["usage", "open_calls"]) {
      const unpriced = this.db.all<StageUsage & { id?: string }>(`SELECT * FROM ${table} WHERE cost_usd IS NULL`);
      for (const usage of unpriced) {
        const [where, ...names] = usage.id
          ? ["id = ?", usage.id]
          : ["stage = ? AND model = ?", usage.stage, usage.model];
        this.db.run(`UPDATE ${table} SET cost_usd = ? WHERE ${where}`, costOf(usage), ...names);
      }
    }
  }

  async reply(key: string): Promise<KeptReply | undefined> {
    const [row] = this.db.all<{ value: string; server: string | null }>("SELECT * FROM replies WHERE key = ?", key);
    return (
      row && { key, text: JSON.parse(row.value), server: row.server ? this.get("servers", row.server) : undefined }
    );
  }

  record(usage: StageUsage | undefined, reply?: KeptReply, { call, receipt }: RecordNames = {}): Promise<void> {
    return this.saveSoon(() => {
      const isNew = receipt === undefined || this.db.run("INSERT OR IGNORE INTO receipts VALUES (?)", receipt) > 0;
      if (usage && isNew) this.addUsage(usage);
      if (call) this.db.run("DELETE FROM open_calls WHERE id = ?", call);
      if (!reply) return;
      const server = reply.server ? this.addServer(reply.server) : null;
      this.db.run("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", reply.key, JSON.stringify(reply.text), server);
    });
  }

  /** Writes a call down before it is sent. That outlasts a kill in any case, and a power cut if it `isDurable`. */
  async openCall(id: string, worst: StageUsage, { isDurable }: { isDurable: boolean }): Promise<void> {
    const values = USAGE_COLUMNS.map((column) => ({ ...worst, unusable_replies: 1 })[column]);
    const write = (): void =>
      void this.db.run("INSERT INTO open_calls VALUES (?, 0, ?, ?, ?, ?, ?, ?, ?, ?)", id, ...values);
    return isDurable ? this.saveSoon(write) : write();
  }

  hasOpenCalls(): boolean {
    return this.db.value("SELECT 1 FROM open_calls LIMIT 1") !== undefined;
  }

  /** An open call, or else all, will get no reply here. Each counts at its worst case, unless a record still comes. */
  loseOpenCalls(id?: string): void {
    if (id) this.db.run("UPDATE open_calls SET is_lost = 1 WHERE id = ?", id);
    else this.db.run("UPDATE open_calls SET is_lost = 1 WHERE NOT is_lost");
  }

  /** What is paid for must survive a power cut too. All else can be worked out again. */
  durably(work: () => void): void {
    this.db.exec("PRAGMA synchronous = FULL");
    this.db.transaction(work);
    this.db.exec("PRAGMA synchronous = NORMAL");
  }

  addUsage(usage: StageUsage): void {
    this.answered.add(usage.model);
    this.db.run(ADD_USAGE, ...USAGE_COLUMNS.map((column) => usage[column]));
  }

  usage(): UsageReport {
    if (versionOf(this.db) < STATE_VERSION)
      return usageReport(this.db.all("SELECT * FROM usage ORDER BY stage, model"));
    const lost = this.db.all<{ cost_usd: number }>(LOST);
    return {
      ...usageReport(this.db.all(BY_STAGE)),
      ...(lost.length > 0 && {
        lost: { calls: lost.length, cost_usd: round(sum(lost.map(({ cost_usd }) => cost_usd)), 6) },
      }),
    };
  }

  /** In dollars, over all runs. */
  spent(): number {
    return this.db.value<number>(`SELECT total(cost_usd) FROM (${WITH_LOST})`) ?? 0;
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

  /** Writes that come together are saved together, since each save waits for the disk. */
  private saveSoon(write: () => void): Promise<void> {
    this.unsaved.push(write);
    this.saving ??= setImmediate().then(() => this.save());
    return this.saving;
  }

  private save(): void {
    const writes = this.unsaved.splice(0);
    this.saving = undefined;
    if (writes.length === 0) return;
    this.durably(() => {
      for (const write of writes) write();
    });
  }
}
