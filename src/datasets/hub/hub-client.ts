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
/** The hub's rate-limit window is five minutes, so it never needs a longer wait. */
const MAX_WAIT_MS = 310_000;

/** Finds the user's hub token in the places where huggingface_hub looks, in the same order. */
export function hubToken(): string | undefined {
  const { HF_TOKEN, HUGGING_FACE_HUB_TOKEN, HF_TOKEN_PATH, HF_HOME } = process.env;
  const file = HF_TOKEN_PATH || join(HF_HOME || join(userCacheFolder(), "huggingface"), "token");
  const token = HF_TOKEN || HUGGING_FACE_HUB_TOKEN || (existsSync(file) ? readFileSync(file, "utf8") : "");
  return token.replace(/\s/g, "") || undefined;
}

/** A failure that is worth retrying. */
export class TransientError extends Error {
  waitMs: number | undefined;
  /** The attempt downloaded some bytes, so it does not count against the limit on attempts. */
  progressed = false;
}

/**
 * Sends requests to one repository on the Hugging Face hub, with the token, retries and clear errors.
 * `@huggingface/hub` 2.17 is not used: it never retries, restarts a broken download, caches a corrupt one unchecked,
 * and logs to stdout. Its file listing works, but would save 20 lines here for 12 MB of dependencies.
 */
export class HubClient {
  readonly endpoint = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  private readonly token = hubToken();
  private readonly fetch = createFetch(60_000);

  constructor(
    /** The repository's path on the hub, such as `datasets/OWNER/NAME`. */
    readonly repository: string,
    readonly options: HubOptions,
  ) {}

  /** Makes one attempt. `fetch` itself drops the token when a redirect leaves the host. */
  async get(url: string, headers: Record<string, string> = {}): Promise<Response> {
    const isHub = new URL(url).origin === new URL(this.endpoint).origin;
    const authorization: Record<string, string> = this.token && isHub ? { authorization: `Bearer ${this.token}` } : {};
    const response = await this.fetch(url, { headers: { ...headers, ...authorization }, signal: this.options.signal });
    if (response.ok) return response;
    await response.body?.cancel();
    if (response.status < 500 && response.status !== 429 && response.status !== 408)
      throw this.explainRefusal(response);
    const error = new TransientError(response.status === 429 ? "rate limited" : `HTTP ${response.status}`);
    const reset = /;\s*t=(\d+)/.exec(response.headers.get("ratelimit") ?? "");
    error.waitMs = reset && response.status === 429 ? Number(reset[1]) * 1000 : retryAfterMs(response.headers);
    throw error;
  }

  /** Repeats `attempt` after a network error or a `TransientError`, with backoff. */
  async withRetries<T>(attempt: () => Promise<T>): Promise<T> {
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        this.options.signal?.throwIfAborted();
        // fetch reports every network failure as a TypeError.
        if (!(error instanceof TransientError || error instanceof TypeError)) throw error;
        const transient = error instanceof TransientError ? error : undefined;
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

  private explainRefusal({ status, headers }: Response): RecapkitError {
    const page = `${this.endpoint}/${this.repository}`;
    const name = this.repository.replace(/^datasets\//, "");
    const token = this.token ? "check that your token may read it" : "set HF_TOKEN";
    const code = headers.get("x-error-code");
    const notFound = (problem: string): RecapkitError => new RecapkitError("input_not_found", `${name} ${problem}`);
    if (code === "GatedRepo")
      return new RecapkitError("hub_gated", `${name} is gated. Ask for access in a browser at ${page}, then ${token}.`);
    if (code === "RevisionNotFound") return notFound("has no such revision. Check the name after the @.");
    if (code === "EntryNotFound") return notFound(`has no such file. See ${page}.`);
    return notFound(`is missing, private or gated (HTTP ${status}). Check the name at ${page}, or ${token}.`);
  }
}
