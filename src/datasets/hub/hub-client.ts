import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { userCacheFolder } from "../../support/cache-folder.js";
import { messageOf, RecapkitError } from "../../support/errors.js";
import { createFetch } from "../../support/http.js";
import { backoffMs, retryAfterMs } from "../../support/retry.js";

export interface HubOptions {
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
}

const ATTEMPTS = 6;
/** The hub counts requests over five minutes, so no honest wait is longer. */
const MAX_WAIT_MS = 310_000;

/** Looks where huggingface_hub does, in its order. */
export function hubToken(): string | undefined {
  const { HF_TOKEN, HUGGING_FACE_HUB_TOKEN, HF_TOKEN_PATH, HF_HOME } = process.env;
  const file = HF_TOKEN_PATH || join(HF_HOME || join(userCacheFolder(), "huggingface"), "token");
  const token = HF_TOKEN || HUGGING_FACE_HUB_TOKEN || (existsSync(file) ? readFileSync(file, "utf8") : "");
  return token.replace(/\s/g, "") || undefined;
}

/** Worth another try. */
export class Transient extends Error {
  waitMs: number | undefined;
  /** The attempt got somewhere, so it does not count against the limit. */
  progressed = false;
}

/** Requests to one repository: the token, the hub's error codes, and retries. */
export class HubClient {
  readonly endpoint = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  private readonly token = hubToken();
  private readonly fetch = createFetch(60_000);

  constructor(
    /** The repository's path on the hub, such as `datasets/OWNER/NAME`. */
    readonly repository: string,
    readonly options: HubOptions,
  ) {}

  /** One attempt. `fetch` itself drops the token when a redirect leaves the host. */
  async get(url: string, headers: Record<string, string> = {}): Promise<Response> {
    const isHub = new URL(url).origin === new URL(this.endpoint).origin;
    const authorization: Record<string, string> = this.token && isHub ? { authorization: `Bearer ${this.token}` } : {};
    const response = await this.fetch(url, { headers: { ...headers, ...authorization }, signal: this.options.signal });
    if (response.ok) return response;
    await response.body?.cancel();
    if (response.status < 500 && response.status !== 429 && response.status !== 408) throw this.refusal(response);
    const error = new Transient(response.status === 429 ? "rate limited" : `HTTP ${response.status}`);
    const reset = /;\s*t=(\d+)/.exec(response.headers.get("ratelimit") ?? "");
    error.waitMs = reset && response.status === 429 ? Number(reset[1]) * 1000 : retryAfterMs(response.headers);
    throw error;
  }

  async retrying<T>(attempt: () => Promise<T>): Promise<T> {
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        this.options.signal?.throwIfAborted();
        // fetch reports every network fault as a TypeError.
        if (!(error instanceof Transient || error instanceof TypeError)) throw error;
        const transient = error instanceof Transient ? error : undefined;
        const reason = this.token ? messageOf(error).replaceAll(this.token, "[token]") : messageOf(error);
        if (transient?.progressed) failures = 0;
        if (failures + 1 >= ATTEMPTS) {
          const remedy = "Run again to resume; setting HF_TOKEN raises the rate limit.";
          throw new RecapkitError("hub_unavailable", `The hub failed ${ATTEMPTS} times (${reason}). ${remedy}`);
        }
        const waitMs = Math.min(transient?.waitMs ?? backoffMs(failures), MAX_WAIT_MS);
        this.options.onNotice?.(`Hub: ${reason}. Trying again in ${Math.ceil(waitMs / 1000)} s.`);
        await sleep(waitMs, undefined, { signal: this.options.signal });
      }
    }
  }

  private refusal({ status, headers }: Response): RecapkitError {
    const page = `${this.endpoint}/${this.repository}`;
    const name = this.repository.replace(/^datasets\//, "");
    const token = this.token ? "check that your token may read it" : "set HF_TOKEN";
    switch (headers.get("x-error-code")) {
      case "GatedRepo":
        return new RecapkitError(
          "hub_gated",
          `${name} is gated. Ask for access in a browser at ${page}, then ${token}.`,
        );
      case "RevisionNotFound":
        return new RecapkitError("input_not_found", `${name} has no such revision. Check the name after the @.`);
      case "EntryNotFound":
        return new RecapkitError("input_not_found", `${name} has no such file. See ${page}.`);
      default: {
        const message = `${name} is missing, private or gated (HTTP ${status}). Check the name at ${page}, or ${token}.`;
        return new RecapkitError("input_not_found", message);
      }
    }
  }
}
