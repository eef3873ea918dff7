/** Each signal gets one listener for all who wait on it, since adding a listener takes time for each that it has. */
const waiting = new WeakMap<AbortSignal, Set<(reason: unknown) => void>>();

function rejectWaiting(this: AbortSignal): void {
  for (const reject of waiting.get(this) ?? []) reject(this.reason);
}

/** Waits for `work`, or rejects when the signal aborts. The work itself goes on, since other callers may share it. */
export function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const rejects = waiting.get(signal) ?? new Set();
    waiting.set(signal, rejects);
    if (rejects.add(reject).size === 1) signal.addEventListener("abort", rejectWaiting);
    if (signal.aborted) reject(signal.reason);
    work.then(resolve, reject).finally(() => {
      rejects.delete(reject);
      if (rejects.size === 0) signal.removeEventListener("abort", rejectWaiting);
    });
  });
}
