/** A time of day. The groups are the hour, the minutes, the seconds, and the "a" or "p" of a.m. or p.m. */
const CLOCK = /^(\d{1,2})(?: ?: ?([0-5]\d)(?::([0-5]\d))?)? ?(?:([ap])\.? ?m\.?|o'clock)?$/i;
const IN_BASE = /^\(?([\dA-F.]+)\)?(?:_\{?\(?(\d+)\)?\}?| \(?(?:in )?base (\d+)\)?)$/i;

/** Compares two times of day, or returns undefined if they are not both times. As ratios, 4:30 would equal 2:15. */
export function sameClock(gold: string, found: string): boolean | undefined {
  const [a, b] = [CLOCK.exec(gold), CLOCK.exec(found)];
  if (!a || !b || !(a[4] || b[4] || (a[2] && b[2]))) return undefined;
  const toHour24 = ([, hour, , , half]: string[]): number =>
    half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const isSameHour = toHour24(a) === toHour24(b) || (!(a[4] && b[4]) && Number(a[1]) === Number(b[1]));
  return isSameHour && [2, 3].every((part) => Number(a[part] ?? 0) === Number(b[part] ?? 0));
}

/**
 * Compares numbers where at least one names its base, and otherwise returns undefined. The digits must agree, and so
 * must the bases where both give one.
 */
export function sameBase(gold: string, found: string): boolean | undefined {
  const [a, b] = [gold, found].map((text) => {
    const match = IN_BASE.exec(text);
    // "a_1" is a name.
    return match && /\d|^[A-F]{2}/.test(match[1]) ? { digits: match[1], base: match[2] ?? match[3] } : { digits: text };
  });
  if (!a.base && !b.base) return undefined;
  const [x, y] = [a, b].map(({ digits }) => digits.toUpperCase().replace(/^0+(?=\w)/, ""));
  return x === y && (!a.base || !b.base || a.base === b.base);
}
