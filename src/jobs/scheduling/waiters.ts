/** Callers that wait for a condition, served in the order that they came. */
export class Waiters {
  private readonly queue: { tryProceed: () => boolean; resolve: () => void; reject: (reason: unknown) => void }[] = [];

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", () => {
      for (const { reject } of this.queue.splice(0)) reject(signal.reason);
    });
  }

  /** Resolves once `tryProceed` has returned true. It should take what it needs in the same step. */
  wait(tryProceed: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      this.queue.push({ tryProceed, resolve, reject });
      this.wake();
    });
  }

  wake(): void {
    while (this.queue[0]?.tryProceed()) this.queue.shift()?.resolve();
  }
}
