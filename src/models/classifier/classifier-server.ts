import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { APIError } from "openai";
import { z } from "zod";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { type Post, parseJson } from "../../support/http.js";
import { backoffMs, retryAfterMs } from "../../support/retry.js";
import { excerpt } from "../../support/text.js";
import { CallError } from "../chat.js";
import type { KeyResolver } from "../keys.js";
import { type Connection, connect } from "../openai-client.js";

type Reply = Awaited<ReturnType<Post>>;

const TIMEOUT_MS = 120_000;
const MAX_WAIT_MS = 30_000;
const RETRIES = 3;
/** A server that answers 429 is up, and only needs time. */
const RETRIES_WHEN_BUSY = 6;
/** Text Embeddings Inference answers 424 when the model itself fails, as when the GPU is out of memory. */
const TRANSIENT_STATUSES = [408, 424, 429];
const BAD_INPUT_STATUSES = [400, 413, 422];

const message = z.object({ message: z.string() }).transform((body) => body.message);
const errorBody = z.union([
  z.object({ error: z.union([z.string(), message]) }).transform(({ error }) => error),
  message,
]);

/** The failure of a served classifier. `status` is the server's last answer, if it gave one. */
export class ServerFailure extends RecapkitError {
  constructor(
    reason: string,
    readonly status?: number,
  ) {
    super("classifier_failed", `The classifier (--classifier-url) failed: ${reason}`);
    if (BAD_INPUT_STATUSES.includes(status ?? 0)) this.cause = new CallError("rejected", this.message);
  }
}

/** JSON calls to a classifier's server, with retries. Both kinds of server have their routes beside /v1, not under it. */
export class ClassifierServer {
  readonly origin: string;
  private readonly connection: Connection;
  private readonly posts = new Map<string, Post>();

  constructor(
    url: string,
    keys: KeyResolver,
    private readonly closed: AbortSignal,
  ) {
    const baseUrl = url.trim().replace(/(?<!\/)(?:\/v1)?(?:\/classify|\/predict)?\/*$/, "");
    this.connection = connect({ baseUrl, keys, timeoutMs: TIMEOUT_MS });
    this.origin = this.connection.origin;
    setMaxListeners(0, closed);
  }

  /** Returns undefined if the server has no such route, or answers it with something else. */
  async find<Body>(route: string, shape: z.ZodType<Body>): Promise<Body | undefined> {
    try {
      return shape.safeParse(parseJson(await this.withRetries(() => this.get(route)))).data;
    } catch (error) {
      if (error instanceof ServerFailure && (error.status === 404 || error.status === 405)) return undefined;
      throw error;
    }
  }

  async post<Body>(route: string, request: object, shape: z.ZodType<Body>): Promise<Body> {
    const post = this.posts.get(route) ?? this.connection.createJsonPost(route);
    this.posts.set(route, post);
    const body = JSON.stringify(request);
    const text = await this.withRetries(() => post(body, this.closed));
    const reply = shape.safeParse(parseJson(text));
    if (reply.success) return reply.data;
    throw new ServerFailure(`${this.origin} gave an unexpected reply to ${route}: ${this.quote(text)}`);
  }

  /** Makes text from the server fit for a message. */
  quote(text: string): string {
    return excerpt(this.connection.redact(text), 300);
  }

  private async get(route: string): Promise<Reply> {
    try {
      const response = await this.connection.client.get(route, { signal: this.closed }).asResponse();
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      if (!(error instanceof APIError) || error.status === undefined) throw error;
      return {
        status: error.status,
        headers: error.headers ?? new Headers(),
        text: error.message.replace(/^\d+ /, ""),
      };
    }
  }

  private async withRetries(send: () => Promise<Reply>): Promise<string> {
    for (let failures = 0; ; failures++) {
      let waitMs = backoffMs(failures);
      const reply = await send().catch((error: unknown) => {
        if (failures >= RETRIES || this.closed.aborted)
          throw new ServerFailure(`${this.origin}: ${this.quote(messageOf(error))}`);
      });
      if (reply) {
        const { status, headers, text } = reply;
        if (status === 200) return text;
        const isTransient = TRANSIENT_STATUSES.includes(status) || (status >= 500 && status !== 501);
        if (!isTransient || failures >= (status === 429 ? RETRIES_WHEN_BUSY : RETRIES)) throw this.refusal(reply);
        waitMs = Math.min(retryAfterMs(headers) ?? waitMs, MAX_WAIT_MS);
      }
      await sleep(waitMs, undefined, { signal: this.closed });
    }
  }

  private refusal({ status, text }: Reply): ServerFailure {
    if (status === 401 || status === 403)
      return new ServerFailure(`${this.origin} refused the API key. ${this.connection.keyRemedy}`, status);
    const detail = this.quote(errorBody.safeParse(parseJson(text)).data ?? text);
    return new ServerFailure(`${this.origin} answered ${status}: ${detail}`, status);
  }
}
