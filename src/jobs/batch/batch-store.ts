import type { CallError, ChatReply } from "../../models/chat.js";
import type { StageUsage } from "../cost/usage.js";
import type { Role } from "../run.js";
import type { StateStore } from "../state/store.js";

/** A batch at the provider, as stored. It is saved before it is created, so that a crash cannot create it twice. */
export interface OpenBatch {
  /** The provider's id of the uploaded request file. */
  file: string;
  /** By the provider's clock, in seconds. */
  uploadedAt: number;
  /** Absent until the provider has confirmed it. */
  id?: string;
  /** Which server has it: that of the model under test, or that of the helper models. */
  role: Role;
  model: string;
  requests: number;
  /** Our estimate of its prompt tokens. */
  tokens: number;
  /** `tokens` plus those of the model's other pending batches, when it was submitted. */
  queuedTokens: number;
  /** The most that its calls can cost, in dollars. It is 0 without `--max-cost`. */
  worstCost: number;
}

/** Every call id in a batch starts with this. */
export const CALL_PREFIX = "call-";

export interface SentCall {
  id: string;
  stage: string;
  promptTokens: number;
  replyTokens: number;
  /** The reply's token limit. Calls stored by the first release lack it. */
  limit?: number;
}

type CallAnswer = { reply: ChatReply } | { error: { kind: CallError["kind"]; message: string } };

/**
 * Stores the pending batches, and the answers from finished ones. While a call is pending, its row in `batch_calls` has its
 * batch's `file`, and a `SentCall` as `value`. Once it is answered, `file` is null and `value` is a `CallAnswer`.
 */
export class BatchStore {
  constructor(private readonly store: StateStore) {}

  get isEmpty(): boolean {
    return this.store.db.value("SELECT 1 FROM batches UNION ALL SELECT 1 FROM batch_calls LIMIT 1") === undefined;
  }

  listOpen(): OpenBatch[] {
    return this.store.db.all<{ value: string }>("SELECT value FROM batches").map(({ value }) => JSON.parse(value));
  }

  /** Returns undefined for a call that was never sent, or was lost with its batch. */
  getAnswer(id: string): CallAnswer | "pending" | undefined {
    const sql = `SELECT iif(file IS NULL, value, '"pending"') FROM batch_calls WHERE id = ?`;
    const json = this.store.db.value<string>(sql, id);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** Finds a pending or completely answered call whose id starts with `idPrefix`. Ids are hex, so `g` ends the range. */
  findEquivalentCall(idPrefix: string): string | undefined {
    const isReusable = "file IS NOT NULL OR json_extract(value, '$.reply.ending') = 'complete'";
    const sql = `SELECT id FROM batch_calls WHERE id > ? AND id < ? AND (${isReusable})`;
    return this.store.db.value(sql, idPrefix, `${idPrefix}g`);
  }

  getSentCall(batch: OpenBatch, id: string): SentCall | undefined {
    const json = this.store.db.value<string>("SELECT value FROM batch_calls WHERE id = ? AND file = ?", id, batch.file);
    return json === undefined ? undefined : JSON.parse(json);
  }

  save(batch: OpenBatch, calls: SentCall[] = []): void {
    const { db } = this.store;
    this.store.durableTransaction(() => {
      db.run("INSERT OR REPLACE INTO batches VALUES (?, ?)", batch.file, JSON.stringify(batch));
      for (const call of calls)
        db.run("INSERT OR REPLACE INTO batch_calls VALUES (?, ?, ?)", call.id, batch.file, JSON.stringify(call));
    });
  }

  /** A call's usage is added only the first time that its answer is saved. */
  saveAnswers(answers: { id: string; answer: CallAnswer; usage?: StageUsage }[]): void {
    const update = "UPDATE batch_calls SET file = NULL, value = ? WHERE id = ? AND file IS NOT NULL";
    this.store.durableTransaction(() => {
      for (const { id, answer, usage } of answers)
        if (this.store.db.run(update, JSON.stringify(answer), id) > 0 && usage) this.store.addUsage(usage);
    });
  }

  /** Removes a batch. Returns the number of its calls left unanswered, which the next round sends again. */
  remove({ file }: OpenBatch): number {
    const { db } = this.store;
    let unanswered = 0;
    this.store.durableTransaction(() => {
      unanswered = db.run("DELETE FROM batch_calls WHERE file = ?", file);
      db.run("DELETE FROM batches WHERE file = ?", file);
    });
    return unanswered;
  }

  /**
   * Deletes errors, and the replies that the job has read, whose ids are in the `receipts` table. The usable ones are in the
   * reply cache by now, and deleting the rest lets the next run retry the failed rows. Unread replies are kept.
   */
  clearAnswers(): void {
    const { db } = this.store;
    db.transaction(() => {
      db.exec(`
        DELETE FROM batch_calls WHERE file IS NULL AND (id IN receipts OR json_extract(value, '$.error') IS NOT NULL);
        DELETE FROM receipts WHERE id GLOB '${CALL_PREFIX}*'`);
    });
  }
}
