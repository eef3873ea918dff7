const MOST_CHARS = 2 ** 22;

/** Remembers a pure function's results by text. It starts afresh when full, which is cheaper than keeping an order. */
export function memoized<Result extends object | string>(work: (text: string) => Result): (text: string) => Result {
  const known = new Map<string, Result>();
  let chars = 0;
  return (text) => {
    let result = known.get(text);
    if (result === undefined) {
      result = work(text);
      chars += text.length + 100;
      if (chars > MOST_CHARS) {
        known.clear();
        chars = 0;
      }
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
