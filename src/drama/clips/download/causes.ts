import type { Fault } from "../../../support/errors.js";
import { excerpt, withoutPasswords } from "../../../support/text.js";

/** In order, since several of YouTube's messages begin "Video unavailable", and several say "sign in". */
const CAUSES: [cause: string, said: RegExp][] = [
  ["bad_program", /no such option|ffmpeg is not installed/i],
  ["bad_cookies", /netscape format|failed to load cookies|cookies? database|unsupported browser/i],
  ["disk_full", /no space left on device|dis[ck] quota exceeded/i],
  ["rate_limited", /rate-limited by youtube|try again later|http error 429/i],
  // The apostrophe arrives curly, straight or garbled.
  ["bot_check", /confirm (?:that )?you.{0,8}re not a bot|captcha challenge/i],
  ["private", /private video|video is private/i],
  ["blocked", /available in your country|blocked it in your country|geo.?restrict|http error 451/i],
  ["removed", /has been (?:removed|terminated)|no longer available|on copyright grounds|http error 410/i],
  ["needs_sign_in", /confirm your age|members.only|channel's members|login required|http error 401/i],
  ["not_found", /http error 404/i],
  ["unavailable", /video unavailable|video is (?:not |un)available/i],
  ["not_a_video", /unsupported url|no video formats/i],
  [
    "network",
    /http error 5\d\d|timed out|connection (?:re|abort)|unreachable|name or service|name resolution|resolve|transporterror|proxy|bytes read|did not get any data|incompleteread|\bssl\b/i,
  ],
];

/** What the link itself is at fault for. A re-upload may help, and trying again at once will not. */
const DEAD = ["private", "blocked", "removed", "needs_sign_in", "not_found", "unavailable", "not_a_video"];

export function isDeadLink(cause: string): boolean {
  return DEAD.includes(cause);
}

/** That, or the link works and its video does not hold the clip. */
export function needsOtherSource(cause: string): boolean {
  return isDeadLink(cause) || ["past_end", "other_footage", "bad_video"].includes(cause);
}

/** Sorts a failure by what yt-dlp wrote, since all exit with 1. Its warnings count only if it gave no error. */
export function faultOfLog(lines: readonly string[]): Fault {
  const firstError = lines.findIndex((line) => /^ERROR\b|: error: /.test(line));
  const said = withoutPasswords(lines.slice(Math.max(0, firstError)).join(" "));
  const [cause] = CAUSES.find(([, pattern]) => pattern.test(said)) ?? ["download_failed"];
  const words = said.replace(/^ERROR: (?:\[[\w:]+\] (?:\S+: )?)?/, "").replace(/ \(caused by .*/, "");
  return { cause, message: `yt-dlp said: ${excerpt(words, 240) || "nothing"}` };
}
