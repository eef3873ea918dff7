export interface Limits {
  readonly concurrency: number;
  readonly window: number;
  /** For limits that change as the work goes on. */
  whenRaised?(listener: () => void): void;
}

/**
 * Maps up to `concurrency` items at once and yields the results in order. At most `window` results wait behind a
 * slow one, which bounds memory. If the source throws, work in hand is yielded first.
 */
export async function* mapInOrder<Item, Result>(
  source: AsyncIterable<Item>,
  map: (item: Item) => Promise<Result>,
  limits: Limits,
): AsyncGenerator<Result> {
  const queue: { result: Promise<Result>; isDone: boolean }[] = [];
  let running = 0;
  let wake = (): void => {};
  let failure: { error: unknown } | undefined;

  limits.whenRaised?.(() => wake());

  async function* guarded(): AsyncGenerator<Item> {
    try {
      yield* source;
    } catch (error) {
      failure = { error };
    }
  }

  try {
    for await (const item of guarded()) {
      const entry = { result: map(item), isDone: false };
      const settle = (): void => {
        entry.isDone = true;
        running--;
        wake();
      };
      running++;
      entry.result.then(settle, settle);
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
  if (failure) throw failure.error;
}
