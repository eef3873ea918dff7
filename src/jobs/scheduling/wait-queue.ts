/** A first-in, first-out queue of callers that each wait for a condition. Aborting the signal rejects them all. */
export class WaitQueue {
  private readonly queue: { tryProceed: () => boolean; resolve: () => void; reject: (reason: unknown) => void }[] = [];

  constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", () => {
      for (const { reject } of this.queue.splice(0)) reject(signal.reason);
    });
  }

  /** Resolves once `tryProceed` returns true. It must claim its resource in the same call, before another waiter can. */
  wait(tryProceed: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      this.queue.push({ tryProceed, resolve, reject });
      this.wake();
    });
  }

  /** Rechecks the waiters in order. Call it whenever a condition may have changed. */
  wake(): void {
    while (this.queue[0]?.tryProceed()) this.queue.shift()?.resolve();
  }
}
