import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { RecapkitError } from "../../support/errors.js";
import { batcher } from "../queue/batcher.js";
import {
  type Answer,
  type Envelope,
  KEYS,
  type Method,
  type Params,
  type Request,
  type Requests,
} from "../queue/protocol.js";
import { ifRedisAnswers } from "../queue/redis.js";

/** The code of the error with which a request ends if its unit is no longer this worker's. */
export const DENIED = "denied";

/** These are sent even when no answer will be waited for. */
const LAST_WORDS: Method[] = ["record", "end", "leave"];
const RESEND_MS = { first: 2000, most: 16_000 };
/** How long paid replies wait in Redis for a coordinator to come back. */
const INBOX_DAYS = 30;

interface Waiting {
  request: Request;
  sentAt: number;
  patienceMs: number;
  settle(answer: Answer): void;
}

/** A worker's end of the link to one coordinator. A request is sent again until it is answered. */
export class Link {
  private readonly session = randomUUID().slice(-12);
  private readonly subscriber: Redis;
  private readonly waiting = new Map<number, Waiting>();
  private readonly timer = setInterval(() => this.resend(), RESEND_MS.first / 4);
  private readonly post = batcher<Request>((requests) => this.send(requests));
  private sending: Promise<unknown> = Promise.resolve();
  private ids = 0;
  private isCut = false;

  constructor(
    private readonly redis: Redis,
    private readonly to: { run: string; folder: string },
  ) {
    this.subscriber = redis.duplicate().on("error", () => {});
    this.subscriber.on("ready", () => {
      for (const waiting of this.waiting.values()) waiting.patienceMs = RESEND_MS.first;
    });
    this.subscriber.on("message", (_, json) => {
      for (const answer of JSON.parse(json) as Answer[]) this.waiting.get(answer.id)?.settle(answer);
    });
  }

  async open(): Promise<void> {
    await this.subscriber.subscribe(KEYS.answers(this.session), KEYS.presence(this.to.folder));
  }

  newId(): number {
    return this.ids++;
  }

  ask<Name extends Method>(method: Name, params: Params<Name>): Promise<ReturnType<Requests[Name]>> {
    const request = { id: this.newId(), method, params };
    if (!this.isCut || LAST_WORDS.includes(method)) this.post(request);
    return new Promise((resolve, reject) => {
      const settle = ({ value, isDenied }: Answer): void => {
        this.waiting.delete(request.id);
        if (isDenied)
          reject(new RecapkitError(DENIED, "The job has stopped, or has given the unit to another worker."));
        else resolve(value as ReturnType<Requests[Name]>);
      };
      if (this.isCut) settle({ id: request.id, isDenied: true });
      else this.waiting.set(request.id, { request, settle, sentAt: performance.now(), patienceMs: RESEND_MS.first });
    });
  }

  /** For a request whose answer does not matter. */
  tell<Name extends Method>(method: Name, params: Params<Name>): void {
    this.ask(method, params).catch(() => {});
  }

  /** No more answers will come. Replies that were not confirmed are sent once more, in case Redis lost them. */
  cut(): void {
    this.isCut = true;
    for (const { request, settle } of this.waiting.values()) {
      if (request.method === "record") this.post(request);
      settle({ id: request.id, isDenied: true });
    }
  }

  /** The next run in the folder waits for this, and then finds all that was sent. */
  async close(): Promise<void> {
    this.cut();
    clearInterval(this.timer);
    await new Promise(setImmediate);
    await ifRedisAnswers(this.redis, this.sending);
    this.subscriber.disconnect();
  }

  private send(requests: Request[]): void {
    const { run, folder } = this.to;
    const envelope: Envelope = { run, session: this.session, requests };
    const inbox = KEYS.inbox(folder);
    const commands = this.redis.pipeline().xadd(inbox, "*", "envelope", JSON.stringify(envelope));
    this.sending = commands
      .expire(inbox, INBOX_DAYS * 86_400)
      .exec()
      .catch(() => {});
  }

  private resend(): void {
    if (this.redis.status !== "ready") return;
    const now = performance.now();
    for (const waiting of this.waiting.values()) {
      const { request, sentAt, patienceMs, settle } = waiting;
      if (now - sentAt < patienceMs) continue;
      Object.assign(waiting, { sentAt: now, patienceMs: Math.min(2 * patienceMs, RESEND_MS.most) });
      // Later beats have taken its place.
      if (request.method === "alive") settle({ id: request.id, isDenied: true });
      else this.post(request);
    }
  }
}
