export interface ConcurrencyLimits {
  readonly concurrency: number;
  /** The most items that are started but not yet yielded. */
  readonly window: number;
  /** Registers a listener for limits that can rise while the work goes on, as when a worker joins. */
  onRaised?(listener: () => void): void;
}

/**
 * Maps up to `concurrency` items at once and yields the results in order. `window` bounds the memory used behind a slow
 * item. If the source throws, the items already started are yielded first.
 */
export async function* mapInOrder<Item, Result>(
  source: AsyncIterable<Item>,
  map: (item: Item) => Promise<Result>,
  limits: ConcurrencyLimits,
): AsyncGenerator<Result> {
  const queue: { result: Promise<Result>; isDone: boolean }[] = [];
  let running = 0;
  let wake = (): void => {};
  let sourceFailure: { error: unknown } | undefined;

  limits.onRaised?.(() => wake());

  async function* itemsUntilError(): AsyncGenerator<Item> {
    try {
      yield* source;
    } catch (error) {
      sourceFailure = { error };
    }
  }

  try {
    for await (const item of itemsUntilError()) {
      const entry = { result: map(item), isDone: false };
      const onSettled = (): void => {
        entry.isDone = true;
        running--;
        wake();
      };
      running++;
      entry.result.then(onSettled, onSettled);
      queue.push(entry);
      do {
        while (queue[0]?.isDone) yield await queue.splice(0, 1)[0].result;
        if (running < limits.concurrency && queue.length < limits.window) break;
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      } while (queue.length > 0);
    }
    while (queue.length > 0) yield await queue.splice(0, 1)[0].result;
  } finally {
    await Promise.allSettled(queue.map(({ result }) => result));
  }
  if (sourceFailure) throw sourceFailure.error;
}
