import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { MapContext } from "../../../jobs/job.js";
import { type Fault, RecapkitError, RowError } from "../../../support/errors.js";
import { INSTALL_COMMANDS, runProgram } from "../../../support/programs.js";
import { backoffMs } from "../../../support/retry.js";
import { diskFull } from "../../video/ffmpeg.js";
import { classifyFailure, isDeadLink } from "./failure-causes.js";
import type { DownloadSettings } from "./options.js";
import { adviceForLogLine, NEEDS_RUNTIME, RUNTIME_ARGS } from "./requirements.js";
import { DownloadThrottle } from "./throttle.js";

/** One run of yt-dlp. */
export interface Call {
  args: string[];
  /** A link or a search. With none, yt-dlp downloads what `info` describes. */
  target?: string;
  /** A video's metadata, as the JSON that an earlier run printed. */
  info?: string;
  cwd?: string;
  /** In seconds. It is a last resort, since yt-dlp's socket timeout ends a stalled connection much sooner. */
  timeout: number;
  retries?: number;
}

export type CallContext = Pick<MapContext, "signal" | "notice"> & Partial<Pick<MapContext, "warn">>;

/** Failures that would hit every video, and so end the run. */
const FATAL_ERRORS: Record<string, (reason: string) => RecapkitError> = {
  bot_check: (reason) =>
    new RecapkitError(
      "bot_check",
      `The site asks for proof that you are not a bot (${reason}). Give --cookies or --cookies-from-browser, or wait and use a longer --sleep; then run the same command. No video was marked as dead for this.`,
    ),
  bad_program: (reason) =>
    new RecapkitError(
      "missing_program",
      `yt-dlp is too old, or lacks ffmpeg (${reason}). Run: ${INSTALL_COMMANDS["yt-dlp"]}`,
    ),
  // yt-dlp's message is not shown, since it may quote a line of the cookie file.
  bad_cookies: () =>
    new RecapkitError("bad_option", "yt-dlp cannot read the cookies. --cookies takes a file in Netscape's format."),
  disk_full: diskFull,
};

const LOCALHOST = /^https?:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])[:/]/;
const COMMON_ARGS = "--ignore-config --no-playlist --no-progress --socket-timeout 30 --retries 3".split(" ");
const MAX_LOG_LINES = 100;

/** The errors that yt-dlp gives when it lacks the JavaScript runtime that a video's formats need. */
const MISSING_RUNTIME_ERROR = /http error 403|format is not available|only images are available|no video formats/i;

/** Each job's throttle and the advice that it has already shown, keyed by the job's settings object. */
const stateByJob = new WeakMap<DownloadSettings, { throttle: DownloadThrottle; advised: Set<string> }>();

/** Runs yt-dlp with throttling and retries, and returns its standard output. */
export async function runYtDlp(
  call: Call,
  settings: DownloadSettings,
  { signal, notice, warn = (_, message) => notice(message) }: CallContext,
): Promise<string> {
  const state = stateByJob.get(settings) ?? { throttle: new DownloadThrottle(settings), advised: new Set() };
  stateByJob.set(settings, state);
  const { throttle, advised } = state;
  const onLog = (line: string): void => {
    const advice = adviceForLogLine(line);
    if (advice === undefined || advised.has(advice)) return;
    advised.add(advice);
    warn(advice, advice);
  };
  const isNewRemoteVideo = call.target !== undefined && !LOCALHOST.test(call.target);
  for (let failures = 0; ; ) {
    const startedAt = await throttle.wait(isNewRemoteVideo, signal);
    const outcome = await runOnce(call, settings, onLog, signal);
    if (typeof outcome === "string") {
      if (call.info !== undefined) throttle.recordSuccess(startedAt);
      return outcome;
    }
    const { cause, message } = outcome;
    if (cause in FATAL_ERRORS) throw FATAL_ERRORS[cause](message);
    // The link is not dead if yt-dlp has warned, in this call or an earlier one, that it lacks a JavaScript runtime.
    if (advised.has(NEEDS_RUNTIME) && MISSING_RUNTIME_ERROR.test(message))
      throw new RowError("no_js_runtime", `${message} ${NEEDS_RUNTIME}`);
    if (cause === "rate_limited") {
      const seconds = throttle.recordRateLimit(startedAt, message);
      if (seconds > 0) notice(`The site is limiting the rate. Pausing for ${Math.ceil(seconds)} s.`);
    } else if (isDeadLink(cause) || failures >= (call.retries ?? settings.retries)) throw new RowError(cause, message);
    else await sleep(backoffMs(failures++), undefined, { signal });
  }
}

async function runOnce(
  call: Call,
  settings: DownloadSettings,
  onLog: (line: string) => void,
  signal: AbortSignal,
): Promise<string | Fault> {
  const { cookies, cookiesFromBrowser, proxy, limitRate, maxHeight } = settings;
  // Each call gets a copy of the cookie file, since yt-dlp rewrites it and concurrent calls would corrupt it.
  const cookieCopy = cookies && join(await mkdtemp(join(tmpdir(), "recapkit-")), "cookies.txt");
  const given = { cookies: cookieCopy, "cookies-from-browser": cookiesFromBrowser, proxy, "limit-rate": limitRate };
  const args = [
    ...COMMON_ARGS,
    ...RUNTIME_ARGS,
    "-S",
    `height:${maxHeight},proto,vcodec:h264,acodec:aac`,
    ...(LOCALHOST.test(call.target ?? "") || settings.sleep === 0 ? [] : ["--sleep-requests", "0.75"]),
    ...Object.entries(given).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value])),
    ...call.args,
    ...(call.target === undefined ? ["--load-info-json", "-"] : ["--", call.target]),
  ];
  const printed: Buffer[] = [];
  const lines: string[] = [];
  try {
    if (cookies && cookieCopy) await copyFile(cookies, cookieCopy);
    const { succeeded, timedOut } = await runProgram("yt-dlp", args, {
      input: call.info,
      cwd: call.cwd,
      timeout: call.timeout,
      signal,
      onOutput: (chunk) => printed.push(chunk),
      onLog: (line) => {
        onLog(line);
        if (lines.push(line) > MAX_LOG_LINES) lines.shift();
      },
    });
    if (timedOut) return { cause: "network", message: `yt-dlp did not finish in ${call.timeout} s.` };
    return succeeded ? Buffer.concat(printed).toString().trim() : classifyFailure(lines);
  } finally {
    if (cookieCopy) await rm(join(cookieCopy, ".."), { recursive: true, force: true });
  }
}
