import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { MapContext } from "../../../jobs/job.js";
import { type Fault, RecapkitError, RowError } from "../../../support/errors.js";
import { HOW_TO_GET, runProgram } from "../../../support/programs.js";
import { backoffMs } from "../../../support/retry.js";
import { diskFull } from "../../video/ffmpeg.js";
import { faultOfLog, isDeadLink } from "./causes.js";
import { adviceOn, NEEDS_RUNTIME, RUNTIME_ARGS } from "./needs.js";
import type { DownloadSettings } from "./options.js";
import { Pacer } from "./pacer.js";

export interface Call {
  args: string[];
  /** A link or a search. With none, yt-dlp downloads what `info` describes. */
  target?: string;
  info?: string;
  cwd?: string;
  /** Seconds. A stalled connection ends long before. */
  timeout: number;
  retries?: number;
}

export type CallContext = Pick<MapContext, "signal" | "notice"> & Partial<Pick<MapContext, "warn">>;

/** Failures that would hit every upload, and so end the run. */
const STOPS: Record<string, (said: string) => RecapkitError> = {
  bot_check: (said) =>
    new RecapkitError(
      "bot_check",
      `The site asks for proof that you are not a bot (${said}). Give --cookies or --cookies-from-browser, or wait and use a longer --sleep; then run the same command. No video was marked as dead for this.`,
    ),
  bad_program: (said) =>
    new RecapkitError("missing_program", `yt-dlp is too old, or lacks ffmpeg (${said}). Run: ${HOW_TO_GET["yt-dlp"]}`),
  // Its message may quote a line of the file.
  bad_cookies: () =>
    new RecapkitError("bad_option", "yt-dlp cannot read the cookies. --cookies takes a file in Netscape's format."),
  disk_full: diskFull,
};

const OWN_MACHINE = /^https?:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])[:/]/;
const COMMON_ARGS = "--ignore-config --no-playlist --no-progress --socket-timeout 30 --retries 3".split(" ");
const KEPT_LINES = 100;

/** How a video fails when the formats that need a JavaScript runtime are missing. */
const WITHOUT_RUNTIME = /http error 403|format is not available|only images are available|no video formats/i;

/** For each run: its pace, and the advice that it has given. */
const runs = new WeakMap<DownloadSettings, { pacer: Pacer; advised: Set<string> }>();

/** Runs yt-dlp politely, through passing faults, and gives what it printed. */
export async function ytDlp(
  call: Call,
  settings: DownloadSettings,
  { signal, notice, warn = (_, message) => notice(message) }: CallContext,
): Promise<string> {
  const { pacer, advised } = runs.get(settings) ?? { pacer: new Pacer(settings), advised: new Set<string>() };
  runs.set(settings, { pacer, advised });
  const onLog = (line: string): void => {
    const advice = adviceOn(line);
    if (advice === undefined || advised.has(advice)) return;
    advised.add(advice);
    warn(advice, advice);
  };
  const isVisit = call.target !== undefined && !OWN_MACHINE.test(call.target);
  for (let failures = 0; ; ) {
    const startedAt = await pacer.turn(isVisit, signal);
    const outcome = await attempt(call, settings, onLog, signal);
    if (typeof outcome === "string") {
      if (call.info !== undefined) pacer.downloaded(startedAt);
      return outcome;
    }
    const { cause, message } = outcome;
    if (cause in STOPS) throw STOPS[cause](message);
    // The link is not at fault. The warning may have come earlier, when the upload was described.
    if (advised.has(NEEDS_RUNTIME) && WITHOUT_RUNTIME.test(message))
      throw new RowError("no_js_runtime", `${message} ${NEEDS_RUNTIME}`);
    if (cause === "rate_limited") {
      const seconds = pacer.limited(startedAt, message);
      if (seconds > 0) notice(`The site is limiting the rate. Pausing for ${Math.ceil(seconds)} s.`);
    } else if (isDeadLink(cause) || failures >= (call.retries ?? settings.retries)) throw new RowError(cause, message);
    else await sleep(backoffMs(failures++), undefined, { signal });
  }
}

async function attempt(
  call: Call,
  settings: DownloadSettings,
  onLog: (line: string) => void,
  signal: AbortSignal,
): Promise<string | Fault> {
  const { cookies, cookiesFromBrowser, proxy, limitRate, maxHeight } = settings;
  // yt-dlp writes its cookie file back, which two at once would garble.
  const jar = cookies && join(await mkdtemp(join(tmpdir(), "recapkit-")), "cookies.txt");
  const given = { cookies: jar, "cookies-from-browser": cookiesFromBrowser, proxy, "limit-rate": limitRate };
  const args = [
    ...COMMON_ARGS,
    ...RUNTIME_ARGS,
    "-S",
    `height:${maxHeight},proto,vcodec:h264,acodec:aac`,
    ...(OWN_MACHINE.test(call.target ?? "") || settings.sleep === 0 ? [] : ["--sleep-requests", "0.75"]),
    ...Object.entries(given).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value])),
    ...call.args,
    ...(call.target === undefined ? ["--load-info-json", "-"] : ["--", call.target]),
  ];
  const printed: Buffer[] = [];
  const lines: string[] = [];
  try {
    if (cookies && jar) await copyFile(cookies, jar);
    const { succeeded, timedOut } = await runProgram("yt-dlp", args, {
      input: call.info,
      cwd: call.cwd,
      timeout: call.timeout,
      signal,
      onOutput: (chunk) => printed.push(chunk),
      onLog: (line) => {
        onLog(line);
        if (lines.push(line) > KEPT_LINES) lines.shift();
      },
    });
    if (timedOut) return { cause: "network", message: `yt-dlp did not finish in ${call.timeout} s.` };
    return succeeded ? Buffer.concat(printed).toString().trim() : faultOfLog(lines);
  } finally {
    if (jar) await rm(join(jar, ".."), { recursive: true, force: true });
  }
}
