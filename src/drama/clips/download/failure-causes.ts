import type { Fault } from "../../../support/errors.js";
import { excerpt, withoutPasswords } from "../../../support/text.js";

/** Failure causes and their messages. The first match wins, since several of YouTube's messages share words. */
const CAUSES: [cause: string, logText: RegExp][] = [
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

/** Causes that mean the link is dead. Retrying will not help, but a re-upload may. */
const DEAD_LINK_CAUSES = ["private", "blocked", "removed", "needs_sign_in", "not_found", "unavailable", "not_a_video"];

export function isDeadLink(cause: string): boolean {
  return DEAD_LINK_CAUSES.includes(cause);
}

/** Whether the link is dead, or works but its video does not contain the clip. */
export function needsOtherSource(cause: string): boolean {
  return isDeadLink(cause) || ["past_end", "other_footage", "bad_video"].includes(cause);
}

/** Classifies a failure by yt-dlp's log, since its exit code is always 1. Warnings count only if it has no error. */
export function classifyFailure(lines: readonly string[]): Fault {
  const firstError = lines.findIndex((line) => /^ERROR\b|: error: /.test(line));
  const logText = withoutPasswords(lines.slice(Math.max(0, firstError)).join(" "));
  const [cause] = CAUSES.find(([, pattern]) => pattern.test(logText)) ?? ["download_failed"];
  const words = logText.replace(/^ERROR: (?:\[[\w:]+\] (?:\S+: )?)?/, "").replace(/ \(caused by .*/, "");
  return { cause, message: `yt-dlp said: ${excerpt(words, 240) || "nothing"}` };
}
