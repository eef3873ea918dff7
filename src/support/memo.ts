import { LRUCache } from "lru-cache";

/** Remembers a pure function's results for the texts that it met last, within a few megabytes of text. */
export function memoized<Result extends object | string>(work: (text: string) => Result): (text: string) => Result {
  const known = new LRUCache<string, Result>({ maxSize: 2 ** 22, sizeCalculation: (_, text) => text.length + 100 });
  return (text) => {
    let result = known.get(text);
    if (result === undefined) {
      result = work(text);
      known.set(text, result);
    }
    return result;
  };
}

/** Does `work` once for all callers, and again only after it has failed. */
export function untilSuccess<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => {
    result ??= work().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}
