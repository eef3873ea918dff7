import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { RecapkitError } from "../../support/errors.js";
import {
  type Envelope,
  KEYS,
  type Method,
  type Params,
  type Returned,
  type RpcRequest,
  type RpcResponse,
} from "../queue/protocol.js";
import { awaitDuringShutdown } from "../queue/redis.js";
import { batchPerTurn } from "../scheduling/event-loop.js";

/** The error code of a request that is denied because the run has stopped, or its work was given to another worker. */
export const DENIED = "denied";

/** These requests are still sent after `stopWaiting`, though their responses are ignored. */
const ALWAYS_SENT: Method[] = ["record", "end", "leave"];
const RESEND_MS = { first: 2000, max: 16_000 };
/** How long Redis keeps unread requests. `record` requests carry paid model replies, which a later run can recover. */
const INBOX_DAYS = 30;

interface PendingRequest {
  request: RpcRequest;
  sentAt: number;
  retryMs: number;
  settle(response: RpcResponse): void;
}

/** A worker's RPC link, over Redis, to the process that runs the job. A request is resent until it gets a response. */
export class RpcClient {
  private readonly session = randomUUID().slice(-12);
  private readonly subscriber: Redis;
  private readonly pending = new Map<number, PendingRequest>();
  private readonly timer = setInterval(() => this.resend(), RESEND_MS.first / 4);
  private readonly enqueue = batchPerTurn<RpcRequest>((requests) => this.send(requests));
  private sending: Promise<unknown> = Promise.resolve();
  private nextId = 0;
  private hasStoppedWaiting = false;

  constructor(
    private readonly redis: Redis,
    private readonly target: { run: string; folder: string },
  ) {
    this.subscriber = redis.duplicate().on("error", () => {});
    this.subscriber.on("ready", () => {
      for (const pending of this.pending.values()) pending.retryMs = RESEND_MS.first;
    });
    this.subscriber.on("message", (_, json) => {
      for (const response of JSON.parse(json) as RpcResponse[]) this.pending.get(response.id)?.settle(response);
    });
  }

  async open(): Promise<void> {
    await this.subscriber.subscribe(KEYS.responses(this.session), KEYS.presence(this.target.folder));
  }

  newId(): number {
    return this.nextId++;
  }

  call<Name extends Method>(method: Name, params: Params<Name>): Promise<Returned<Name>> {
    const request = { id: this.newId(), method, params };
    if (!this.hasStoppedWaiting || ALWAYS_SENT.includes(method)) this.enqueue(request);
    return new Promise((resolve, reject) => {
      const settle = ({ value, isDenied }: RpcResponse): void => {
        this.pending.delete(request.id);
        if (isDenied)
          reject(new RecapkitError(DENIED, "The job has stopped, or has given the unit to another worker."));
        else resolve(value as Returned<Name>);
      };
      if (this.hasStoppedWaiting) settle({ id: request.id, isDenied: true });
      else this.pending.set(request.id, { request, settle, sentAt: performance.now(), retryMs: RESEND_MS.first });
    });
  }

  /** Sends a request without waiting for its response. */
  notify<Name extends Method>(method: Name, params: Params<Name>): void {
    this.call(method, params).catch(() => {});
  }

  /** Denies all pending and future requests. Pending `record` requests are sent once more, in case Redis lost them. */
  stopWaiting(): void {
    this.hasStoppedWaiting = true;
    for (const { request, settle } of this.pending.values()) {
      if (request.method === "record") this.enqueue(request);
      settle({ id: request.id, isDenied: true });
    }
  }

  /** Unsubscribes after the last send. The next run in this output folder waits for that, so it misses no model reply. */
  async close(): Promise<void> {
    this.stopWaiting();
    clearInterval(this.timer);
    await new Promise(setImmediate);
    await awaitDuringShutdown(this.redis, this.sending);
    this.subscriber.disconnect();
  }

  private send(requests: RpcRequest[]): void {
    const { run, folder } = this.target;
    const envelope: Envelope = { run, session: this.session, requests };
    const inbox = KEYS.inbox(folder);
    const commands = this.redis.pipeline().xadd(inbox, "*", "envelope", JSON.stringify(envelope));
    commands.expire(inbox, INBOX_DAYS * 86_400);
    this.sending = commands.exec().catch(() => {});
  }

  private resend(): void {
    if (this.redis.status !== "ready") return;
    const now = performance.now();
    for (const pending of this.pending.values()) {
      const { request, sentAt, retryMs, settle } = pending;
      if (now - sentAt < retryMs) continue;
      Object.assign(pending, { sentAt: now, retryMs: Math.min(2 * retryMs, RESEND_MS.max) });
      // A heartbeat is not resent, since later ones have replaced it.
      if (request.method === "heartbeat") settle({ id: request.id, isDenied: true });
      else this.enqueue(request);
    }
  }
}
