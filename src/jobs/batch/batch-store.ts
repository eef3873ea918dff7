import type { CallError, ChatReply } from "../../models/chat.js";
import type { StageUsage } from "../cost/usage.js";
import type { Role } from "../run.js";
import type { Store } from "../state/store.js";

/** A file that is uploaded. It is written down before its batch is created, so that a crash cannot create two. */
export interface OpenBatch {
  file: string;
  /** By the provider's clock, in seconds. */
  uploadedAt: number;
  /** Absent until the provider has confirmed it. */
  id?: string;
  role: Role;
  model: string;
  requests: number;
  /** Our estimate of the prompts. */
  tokens: number;
  /** With those of the model's other batches, when it was sent. */
  queuedTokens: number;
  worstCost: number;
}

/** Of the ids of calls. */
export const CALL_PREFIX = "call-";

export interface SentCall {
  id: string;
  stage: string;
  promptTokens: number;
  replyTokens: number;
  /** Of the reply's tokens. Absent at version 1. */
  limit?: number;
}

export type CallAnswer = { reply: ChatReply } | { error: { kind: CallError["kind"]; message: string } };

/** The batches that are out, and what came back from earlier ones, usable or not. */
export class BatchLedger {
  constructor(private readonly store: Store) {}

  get isEmpty(): boolean {
    return this.store.db.value("SELECT 1 FROM batches UNION ALL SELECT 1 FROM batch_calls LIMIT 1") === undefined;
  }

  open(): OpenBatch[] {
    return this.store.db.all<{ value: string }>("SELECT value FROM batches").map(({ value }) => JSON.parse(value));
  }

  /** Undefined for a call that was never sent, or was lost with its batch. */
  answerTo(id: string): CallAnswer | "out" | undefined {
    const json = this.store.db.value<string>(
      `SELECT iif(file IS NULL, value, '"out"') FROM batch_calls WHERE id = ?`,
      id,
    );
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** A call with the same stem that is out, or whose reply ended by itself. */
  likeCall(stem: string): string | undefined {
    const isLike = "file IS NOT NULL OR json_extract(value, '$.reply.ending') = 'complete'";
    return this.store.db.value(`SELECT id FROM batch_calls WHERE id > ? AND id < ? AND (${isLike})`, stem, `${stem}g`);
  }

  sentIn(batch: OpenBatch, id: string): SentCall | undefined {
    const json = this.store.db.value<string>("SELECT value FROM batch_calls WHERE id = ? AND file = ?", id, batch.file);
    return json === undefined ? undefined : JSON.parse(json);
  }

  save(batch: OpenBatch, calls: SentCall[] = []): void {
    const { db } = this.store;
    this.store.durably(() => {
      db.run("INSERT OR REPLACE INTO batches VALUES (?, ?)", batch.file, JSON.stringify(batch));
      for (const call of calls)
        db.run("INSERT OR REPLACE INTO batch_calls VALUES (?, ?, ?)", call.id, batch.file, JSON.stringify(call));
    });
  }

  /** A call is counted when its answer is first stored. */
  answer(answers: { id: string; answer: CallAnswer; usage?: StageUsage }[]): void {
    const update = "UPDATE batch_calls SET file = NULL, value = ? WHERE id = ? AND file IS NOT NULL";
    this.store.durably(() => {
      for (const { id, answer, usage } of answers)
        if (this.store.db.run(update, JSON.stringify(answer), id) > 0 && usage) this.store.addUsage(usage);
    });
  }

  /** Gives the number of calls that it left unanswered, which the next round sends again. */
  close({ file }: OpenBatch): number {
    const { db } = this.store;
    let unanswered = 0;
    this.store.durably(() => {
      unanswered = db.run("DELETE FROM batch_calls WHERE file = ?", file);
      db.run("DELETE FROM batches WHERE file = ?", file);
    });
    return unanswered;
  }

  /**
   * Forgets errors, and the replies that were replayed, which have receipts. The usable ones are in the cache by now, and
   * without the others the next run tries the failed rows afresh. Replies that no row has asked for yet are kept.
   */
  forgetAnswers(): void {
    const { db } = this.store;
    db.transaction(() => {
      db.exec(`
        DELETE FROM batch_calls WHERE file IS NULL AND (id IN receipts OR json_extract(value, '$.error') IS NOT NULL);
        DELETE FROM receipts WHERE id GLOB '${CALL_PREFIX}*'`);
    });
  }
}
