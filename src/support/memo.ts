const MAX_CACHED_CHARS = 2 ** 22;

/** Caches a pure function of a string. The cache is emptied when full, which is cheaper than tracking recent use. */
export function memoized<Result extends object | string>(work: (text: string) => Result): (text: string) => Result {
  const cache = new Map<string, Result>();
  let chars = 0;
  return (text) => {
    let result = cache.get(text);
    if (result === undefined) {
      result = work(text);
      chars += text.length + 100;
      if (chars > MAX_CACHED_CHARS) {
        cache.clear();
        chars = 0;
      }
      cache.set(text, result);
    }
    return result;
  };
}

/** Runs `work` once and shares its promise with all callers. After a failure, the next call runs it again. */
export function memoizedAsync<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => {
    result ??= work().catch((error) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}
