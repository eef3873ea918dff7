import { useEffect } from "react";
import useSWR, { type SWRConfiguration, type SWRResponse } from "swr";

/** The polling interval while a job runs or a table is being indexed. */
export const POLL_MS = 1500;

export class RequestError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Calls the viewer's API: with GET, or with POST if there is a body. */
export async function request<Reply>(path: string, body?: object): Promise<Reply> {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(new URL(`/api${path}`, location.origin), post).catch(() => {
    const remedy = "Run the same recapkit view command again.";
    throw new RequestError("unreachable", `The viewer's server does not answer. ${remedy}`);
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new RequestError(error?.code ?? "failed", error?.message ?? `The server answered ${response.status}.`);
}

export type Remote<Reply> = SWRResponse<Reply, RequestError>;

export const REMOTE_DEFAULTS: SWRConfiguration = {
  fetcher: request,
  dedupingInterval: 300,
  onErrorRetry(error: RequestError, _key, _config, again): void {
    if (["not_yet", "unreachable"].includes(error.code)) setTimeout(again, POLL_MS);
  },
};

interface RemoteOptions<Reply> extends SWRConfiguration<Reply> {
  /** The milliseconds until the next poll, or 0 to stop. SWR's `refreshInterval` never restarts after a 0. */
  pollAfter?(reply: Reply): number;
}

/** Fetches an API path through SWR. A null path fetches nothing. */
export function useRemote<Reply>(
  path: string | null,
  { pollAfter, ...options }: RemoteOptions<Reply> = {},
): Remote<Reply> {
  const remote = useSWR<Reply, RequestError>(path, options);
  const { data, mutate } = remote;
  const wait = data === undefined || (pollAfter && remote.isValidating) ? 0 : (pollAfter?.(data) ?? 0);
  useEffect(() => {
    const timer = wait > 0 ? setInterval(() => document.hidden || mutate(), wait) : undefined;
    return () => clearInterval(timer);
  }, [wait, mutate]);
  return remote;
}

/** Joins URL path segments, and escapes each. */
export function urlPath(...parts: (string | number)[]): string {
  return parts.map((part) => `/${encodeURIComponent(part)}`).join("");
}

export type Query = string | URLSearchParams | Record<string, string>;

export function withQuery(path: string, query: Query): string {
  const text = new URLSearchParams(query).toString();
  return text === "" ? path : `${path}?${text}`;
}
