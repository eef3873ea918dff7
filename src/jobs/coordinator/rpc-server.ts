import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { type Envelope, KEYS, type Params, type RpcRequest, type RpcResponse } from "../queue/protocol.js";
import type { RunContext } from "../run.js";
import { batchPerTurn } from "../scheduling/event-loop.js";

const READ_COUNT = 256;
const BLOCK_MS = 1000;

/** Reads workers' requests from a Redis stream, and publishes the responses. A `session` is one worker in one run. */
export class RpcServer {
  private readonly key: string;
  private readonly reader: Redis;
  private readonly inFlight = new Set<string>();
  private readonly respond = batchPerTurn<[session: string, response: RpcResponse]>((all) => this.publish(all));
  private isClosed = false;
  /** Where reading starts. It moves past entries whose replies could not be stored, which stay for the next run. */
  private cursor = "0";

  /** A `record` request, which stores a paid model reply, is accepted from any run. Others must be for the `current` run. */
  constructor(
    private readonly redis: Redis,
    folderId: string,
    private readonly context: Pick<RunContext, "folder" | "control">,
    private readonly current?: { runId: string; handle(request: RpcRequest, session: string): Promise<unknown> },
  ) {
    this.key = KEYS.inbox(folderId);
    this.reader = redis.duplicate().on("error", () => {});
  }

  /** Processes the entries that are already waiting, which may hold the last replies of an earlier run. */
  async processBacklog(): Promise<void> {
    for (;;) {
      const entries = await this.redis.xrange(this.key, "-", "+", "COUNT", READ_COUNT);
      await this.process(entries);
      if (entries.length < READ_COUNT || this.cursor !== "0") return;
    }
  }

  async listen(): Promise<void> {
    while (!this.isClosed) {
      try {
        // Processed entries are deleted instead of moving the cursor, which stays right if Redis restores a snapshot.
        const found = await this.reader.xread("COUNT", READ_COUNT, "BLOCK", BLOCK_MS, "STREAMS", this.key, this.cursor);
        if (!this.isClosed) await this.process(found?.[0][1] ?? []);
      } catch {
        if (!this.isClosed) await sleep(100);
      }
    }
  }

  close(): void {
    this.isClosed = true;
    this.reader.disconnect();
  }

  private async process(entries: [id: string, fields: string[]][]): Promise<void> {
    if (entries.length === 0) return;
    const records: Promise<void>[] = [];
    for (const [, [, json]] of entries) {
      const { run, session, requests }: Envelope = JSON.parse(json);
      for (const request of requests) {
        if (request.method === "record") records.push(this.record(request, session));
        else if (run === this.current?.runId) this.serve(request, session);
      }
    }
    const ids = entries.map(([id]) => id);
    try {
      await Promise.all(records);
    } catch (error) {
      this.cursor = ids[ids.length - 1];
      return this.context.control.stop(error);
    }
    await this.redis.xdel(this.key, ...ids);
  }

  private async record({ id, params }: RpcRequest, session: string): Promise<void> {
    const { usage, reply, call } = params as Params<"record">;
    const response: RpcResponse = { id };
    try {
      await this.context.folder.store.record(usage, reply, { call, receipt: `${session}:${id}` });
    } catch (error) {
      response.isDenied = true;
      throw error;
    } finally {
      this.respond([session, response]);
    }
  }

  private serve(request: RpcRequest, session: string): void {
    const { id } = request;
    const name = `${session}:${id}`;
    if (this.inFlight.has(name)) return;
    this.inFlight.add(name);
    this.current
      ?.handle(request, session)
      .then(
        (value) => this.respond([session, { id, value }]),
        () => this.respond([session, { id, isDenied: true }]),
      )
      .finally(() => this.inFlight.delete(name));
  }

  /** Errors are ignored, because a worker resends a request whose response was lost. */
  private publish(responses: [string, RpcResponse][]): void {
    for (const session of new Set(responses.map(([to]) => to))) {
      const own = responses.flatMap(([to, response]) => (to === session ? [response] : []));
      this.redis.publish(KEYS.responses(session), JSON.stringify(own)).catch(() => {});
    }
  }
}
