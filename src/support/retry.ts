/** The wait that a server asks for: `retry-after-ms`, else `Retry-After` as seconds or a date. */
export function retryAfterMs(headers: Headers | undefined): number | undefined {
  const after = headers?.get("retry-after") ?? "";
  const waits = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return waits.find((wait) => wait >= 0);
}

/** The wait before a retry: exponential backoff with jitter, from half a second to half a minute. */
export function backoffMs(attempt: number): number {
  return Math.min(500 * 2 ** attempt, 30_000) * (1 - Math.random() / 4);
}
