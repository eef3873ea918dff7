import { RowError } from "../../support/errors.js";
import { round } from "../../support/numbers.js";
import { excerpt } from "../../support/text.js";
import type { Span } from "../video/cut.js";
import { VIDEO_LIMITS } from "../video/probe.js";

const DAY = 86_400;
const MAX_CHARS = 100;
const SUSPECT_CLIP_SECONDS = 20 * 60;
/** Spreadsheets store times as fractions of a day. No clip ends before 0.25 s, so a smaller number is one. */
const MAX_DAY_FRACTION = 0.25;

const NUMBER = String.raw`\d+(?:\.\d+)?`;
const HH_MM_SS = /^(\d\d):([0-5]\d):([0-5]\d)$/;
const PLAIN_NUMBER = /^(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
const CLOCK = new RegExp(String.raw`^(?:(\d+):)?(\d+):(${NUMBER})$`);
const WITH_UNITS = new RegExp(
  `^(?:p(?:0d)?t)?(?:(${NUMBER})(?:h|hrs?|hours?|小?时))?(?:(${NUMBER})(?:m|mins?|minutes?|分钟?))?(?:(${NUMBER})(?:s|secs?|seconds?|秒))?$`,
);
/** The date that a spreadsheet or pandas puts before a time of day, and the zone after it. */
const DATED = /^(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},?[ t]+|0 days? +)(?=.*\d:\d)|(?:z|\+00:?00)$/g;
/** Does not match `1,234`, where the comma may separate thousands. */
const DECIMAL_COMMA = /(?<=^0),|(?<=^\d+),(?!\d{3}$)/;
const AM_PM = /([ap])\.? ?m\.?|(上|下)午/;

/** Parses a clip's start and end, in any form that a person, a spreadsheet or a data frame may write them. */
export function parseSpan(startValue: unknown, endValue: unknown): Span {
  const texts = [startValue, endValue].map(toTimeText);
  const isSmall = (text: string): boolean => PLAIN_NUMBER.test(text) && Number(text) < MAX_DAY_FRACTION;
  const endIsDayFraction = isSmall(texts[1]);
  if (endIsDayFraction && Number(texts[1]) > 0 && !texts.some((text) => /\.\d{5}|e-/i.test(text)))
    throw tooFewDigits("end_time", texts[1]);
  const [start, end] = texts.map((text, side) => {
    const name = ["start_time", "end_time"][side];
    if (text === "") throw new RowError("bad_times", `${name} is empty.`);
    // A start such as 0.04 is in seconds, unless it has as many digits as a day fraction has.
    const isDayFraction = isSmall(text) && (endIsDayFraction || /\.\d{7}|e-/i.test(text));
    const seconds = isDayFraction ? parseDayFraction(text, name) : parseSeconds(text);
    if (seconds !== undefined && seconds <= VIDEO_LIMITS.seconds) return round(seconds, 6);
    throw new RowError("bad_times", `${name} is "${excerpt(text)}". Write HH:MM:SS, MM:SS or seconds, up to 24 hours.`);
  });
  if (end > start) return { start, end };
  throw new RowError("bad_times", `end_time (${formatClock(end)}) is not after start_time (${formatClock(start)}).`);
}

/** Refuses a very long clip in whole minutes, the sign that a spreadsheet took `01:05` for hours and minutes. */
export function requireClipLength({ start, end }: Span): void {
  if (end - start <= SUSPECT_CLIP_SECONDS || start % 60 > 0 || end % 60 > 0) return;
  throw new RowError(
    "bad_times",
    `It runs from ${formatClock(start)} to ${formatClock(end)}, which is how a spreadsheet saves ${formatClock(start / 60)} to ${formatClock(end / 60)}. Write those, or if it is that long, move an end by a second.`,
  );
}

/** `HH:MM:SS`, with milliseconds where there are any. */
export function formatClock(seconds: number): string {
  const timestamp = new Date(Math.round(seconds * 1000)).toISOString();
  return timestamp.slice(11, 23).replace(/\.000$/, "");
}

function toTimeText(value: unknown): string {
  if (value instanceof Date) return value.toJSON() ?? "";
  if (typeof value === "object" && value !== null) return "a list or an object";
  return String(value ?? "")
    .slice(0, MAX_CHARS)
    .normalize("NFKC")
    .trim()
    .replace(/^'|^="(.*)"$/, "$1")
    .replace(DECIMAL_COMMA, ".");
}

export function parseSeconds(written: string): number | undefined {
  if (written.length > MAX_CHARS) return undefined;
  const standard = HH_MM_SS.exec(written);
  if (standard) return Number(standard[1]) * 3600 + Number(standard[2]) * 60 + Number(standard[3]);
  const dateless = written.toLowerCase().replace(DATED, "");
  const amPm = AM_PM.exec(dateless);
  const text = dateless
    .replace(AM_PM, "")
    .replaceAll(" ", "")
    .replace(/^(\d\d?)\.(\d\d)\.(?=\d\d)/, "$1:$2:")
    .replace(/(?<=:\d+),/, ".");
  if (PLAIN_NUMBER.test(text) && !amPm) return Number(text);
  const parts = CLOCK.exec(text) ?? (amPm || !/\d/.test(text) ? null : WITH_UNITS.exec(text));
  if (!parts) return undefined;
  const [hours, minutes, seconds] = parts.slice(1).map((part) => Number(part ?? 0));
  const overflows = text.includes(":") && (seconds >= 60 || (parts[1] !== undefined && minutes >= 60));
  // A time such as "12:01 AM" is refused, since its seconds were lost.
  if (overflows || (amPm && parts[1] === undefined)) return undefined;
  const hour = amPm ? (hours % 12) + (amPm[1] === "p" || amPm[2] === "下" ? 12 : 0) : hours;
  return hour * 3600 + minutes * 60 + seconds;
}

/** Converts a fraction of a day to seconds, or throws if it has too few digits to be exact. */
function parseDayFraction(text: string, name: string): number {
  const [digits, exponent = "0"] = text.split(/e/i);
  const precisionSeconds = DAY * 10 ** (Number(exponent) - (digits.split(".")[1]?.length ?? 0));
  const seconds = Number(text) * DAY;
  const distanceToWhole = Math.abs(seconds - Math.round(seconds));
  if (distanceToWhole < 1e-4 || (precisionSeconds < 1 && distanceToWhole <= 0.501 * precisionSeconds))
    return Math.round(seconds);
  if (precisionSeconds < 0.1) return round(seconds, 3);
  throw tooFewDigits(name, text);
}

function tooFewDigits(name: string, text: string): RowError {
  return new RowError(
    "bad_times",
    `${name} is ${text}: too small for seconds, and with too few digits for a share of a day. Write HH:MM:SS, or format the column so and save it again.`,
  );
}
