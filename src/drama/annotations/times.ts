import { RowError } from "../../support/errors.js";
import { round } from "../../support/numbers.js";
import { excerpt } from "../../support/text.js";
import type { Span } from "../video/cut.js";
import { VIDEO_LIMITS } from "../video/probe.js";

const DAY = 86_400;
const MAX_CHARS = 100;
const LONGEST_IN_WHOLE_MINUTES = 20 * 60;
/** No clip ends within a quarter of a second, so a smaller number is a spreadsheet's share of a day. */
const LATEST_DAY_SHARE = 0.25;

const NUMBER = String.raw`\d+(?:\.\d+)?`;
const PUBLISHED = /^(\d\d):([0-5]\d):([0-5]\d)$/;
const PLAIN = /^(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
const CLOCK = new RegExp(String.raw`^(?:(\d+):)?(\d+):(${NUMBER})$`);
const UNITS = new RegExp(
  `^(?:p(?:0d)?t)?(?:(${NUMBER})(?:h|hrs?|hours?|小?时))?(?:(${NUMBER})(?:m|mins?|minutes?|分钟?))?(?:(${NUMBER})(?:s|secs?|seconds?|秒))?$`,
);
/** The date that a spreadsheet or pandas puts before a time of day, and the zone after it. */
const DATED = /^(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},?[ t]+|0 days? +)(?=.*\d:\d)|(?:z|\+00:?00)$/g;
/** Not in `1,234`, which may be thousands. */
const DECIMAL_COMMA = /(?<=^0),|(?<=^\d+),(?!\d{3}$)/;
const HALF_DAY = /([ap])\.? ?m\.?|(上|下)午/;

/** A clip's times, however a person, a spreadsheet or a data frame has spelt them. */
export function readSpan(startValue: unknown, endValue: unknown): Span {
  const texts = [startValue, endValue].map(textOf);
  const isSmall = (text: string): boolean => PLAIN.test(text) && Number(text) < LATEST_DAY_SHARE;
  const endsInDayShare = isSmall(texts[1]);
  if (endsInDayShare && Number(texts[1]) > 0 && !texts.some((text) => /\.\d{5}|e-/i.test(text)))
    throw tooFewDigits("end_time", texts[1]);
  const [start, end] = texts.map((text, side) => {
    const name = ["start_time", "end_time"][side];
    if (text === "") throw new RowError("bad_times", `${name} is empty.`);
    // A start such as 0.04 is a frame or two, unless it has a day share's many digits.
    const isDayShare = isSmall(text) && (endsInDayShare || /\.\d{7}|e-/i.test(text));
    const seconds = isDayShare ? secondsOfDayShare(text, name) : secondsOf(text);
    if (seconds !== undefined && seconds <= VIDEO_LIMITS.seconds) return round(seconds, 6);
    throw new RowError("bad_times", `${name} is "${excerpt(text)}". Write HH:MM:SS, MM:SS or seconds, up to 24 hours.`);
  });
  if (end > start) return { start, end };
  throw new RowError("bad_times", `end_time (${clock(end)}) is not after start_time (${clock(start)}).`);
}

/** A spreadsheet saves `01:05` as an hour and five minutes. Read so, a clip is very long, and in whole minutes. */
export function requireClipLength({ start, end }: Span): void {
  if (end - start <= LONGEST_IN_WHOLE_MINUTES || start % 60 > 0 || end % 60 > 0) return;
  throw new RowError(
    "bad_times",
    `It runs from ${clock(start)} to ${clock(end)}, which is how a spreadsheet saves ${clock(start / 60)} to ${clock(end / 60)}. Write those, or if it is that long, move an end by a second.`,
  );
}

/** `HH:MM:SS`, with milliseconds where there are any. */
export function clock(seconds: number): string {
  return new Date(Math.round(seconds * 1000))
    .toISOString()
    .slice(11, 23)
    .replace(/\.000$/, "");
}

function textOf(value: unknown): string {
  if (value instanceof Date) return value.toJSON() ?? "";
  if (typeof value === "object" && value !== null) return "a list or an object";
  return String(value ?? "")
    .slice(0, MAX_CHARS)
    .normalize("NFKC")
    .trim()
    .replace(/^'|^="(.*)"$/, "$1")
    .replace(DECIMAL_COMMA, ".");
}

export function secondsOf(written: string): number | undefined {
  if (written.length > MAX_CHARS) return undefined;
  const published = PUBLISHED.exec(written);
  if (published) return Number(published[1]) * 3600 + Number(published[2]) * 60 + Number(published[3]);
  const dateless = written.toLowerCase().replace(DATED, "");
  const half = HALF_DAY.exec(dateless);
  const text = dateless
    .replace(HALF_DAY, "")
    .replaceAll(" ", "")
    .replace(/^(\d\d?)\.(\d\d)\.(?=\d\d)/, "$1:$2:")
    .replace(/(?<=:\d+),/, ".");
  if (PLAIN.test(text) && !half) return Number(text);
  const parts = CLOCK.exec(text) ?? (half || !/\d/.test(text) ? null : UNITS.exec(text));
  if (!parts) return undefined;
  const [hours, minutes, seconds] = parts.slice(1).map((part) => Number(part ?? 0));
  const overflows = text.includes(":") && (seconds >= 60 || (parts[1] !== undefined && minutes >= 60));
  // "12:01 AM" has lost its seconds.
  if (overflows || (half && parts[1] === undefined)) return undefined;
  const hour = half ? (hours % 12) + (half[1] === "p" || half[2] === "下" ? 12 : 0) : hours;
  return hour * 3600 + minutes * 60 + seconds;
}

function secondsOfDayShare(text: string, name: string): number {
  const [digits, exponent = "0"] = text.split(/e/i);
  const lastDigit = DAY * 10 ** (Number(exponent) - (digits.split(".")[1]?.length ?? 0));
  const seconds = Number(text) * DAY;
  const offWhole = Math.abs(seconds - Math.round(seconds));
  if (offWhole < 1e-4 || (lastDigit < 1 && offWhole <= 0.501 * lastDigit)) return Math.round(seconds);
  if (lastDigit < 0.1) return round(seconds, 3);
  throw tooFewDigits(name, text);
}

function tooFewDigits(name: string, text: string): RowError {
  return new RowError(
    "bad_times",
    `${name} is ${text}: too small for seconds, and with too few digits for a share of a day. Write HH:MM:SS, or format the column so and save it again.`,
  );
}
