import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { batcher } from "../queue/batcher.js";
import { type Answer, type Envelope, KEYS, type Params, type Request } from "../queue/protocol.js";
import type { Store } from "../state/store.js";

const READ_AT_ONCE = 256;
const BLOCK_MS = 1000;

interface Owner {
  run: string;
  store: Store;
  serve(request: Request, session: string): Promise<unknown>;
  /** For a reply that could not be stored. It stays in Redis for the next run. */
  onError(error: unknown): void;
}

/** The coordinator's end of the link to its workers. */
export class Inbox {
  private readonly reader: Redis;
  private readonly inHand = new Set<string>();
  private readonly answer = batcher<[session: string, answer: Answer]>((answers) => this.publish(answers));
  private isClosed = false;
  /** Entries whose replies could not be stored are kept, and must be read past. */
  private after = "0";

  constructor(
    private readonly redis: Redis,
    private readonly key: string,
    private readonly owner: Owner,
  ) {
    this.reader = redis.duplicate().on("error", () => {});
  }

  get hasKeptEntries(): boolean {
    return this.after !== "0";
  }

  /** Takes in all that waits, which may be the last replies of an earlier run. */
  async drain(): Promise<void> {
    for (;;) {
      const entries = await this.redis.xrange(this.key, "-", "+", "COUNT", READ_AT_ONCE);
      await this.take(entries);
      if (entries.length < READ_AT_ONCE || this.hasKeptEntries) return;
    }
  }

  async listen(): Promise<void> {
    while (!this.isClosed) {
      try {
        // Entries are deleted once they are dealt with, so a Redis that comes back with older ones does no harm.
        const found = await this.reader.xread(
          "COUNT",
          READ_AT_ONCE,
          "BLOCK",
          BLOCK_MS,
          "STREAMS",
          this.key,
          this.after,
        );
        if (!this.isClosed) await this.take(found?.[0][1] ?? []);
      } catch {
        if (!this.isClosed) await sleep(100);
      }
    }
  }

  close(): void {
    this.isClosed = true;
    this.reader.disconnect();
  }

  private async take(entries: [id: string, fields: string[]][]): Promise<void> {
    if (entries.length === 0) return;
    const records: Promise<void>[] = [];
    for (const [, [, json]] of entries) {
      const { run, session, requests }: Envelope = JSON.parse(json);
      for (const request of requests) {
        if (request.method === "record") records.push(this.record(request, session));
        else if (run === this.owner.run) this.serve(request, session);
      }
    }
    const ids = entries.map(([id]) => id);
    try {
      await Promise.all(records);
    } catch (error) {
      this.after = ids[ids.length - 1];
      return this.owner.onError(error);
    }
    await this.redis.xdel(this.key, ...ids);
  }

  private async record({ id, params }: Request, session: string): Promise<void> {
    const { usage, reply, call } = params as Params<"record">;
    const answer: Answer = { id };
    try {
      await this.owner.store.record(usage, reply, { call, receipt: `${session}:${id}` });
    } catch (error) {
      answer.isDenied = true;
      throw error;
    } finally {
      this.answer([session, answer]);
    }
  }

  private serve(request: Request, session: string): void {
    const { id } = request;
    const name = `${session}:${id}`;
    if (this.inHand.has(name)) return;
    this.inHand.add(name);
    this.owner
      .serve(request, session)
      .then(
        (value) => this.answer([session, { id, value }]),
        () => this.answer([session, { id, isDenied: true }]),
      )
      .finally(() => this.inHand.delete(name));
  }

  /** An answer that is lost is asked for again. */
  private publish(answers: [string, Answer][]): void {
    for (const session of new Set(answers.map(([to]) => to))) {
      const own = answers.flatMap(([to, answer]) => (to === session ? [answer] : []));
      this.redis.publish(KEYS.answers(session), JSON.stringify(own)).catch(() => {});
    }
  }
}
