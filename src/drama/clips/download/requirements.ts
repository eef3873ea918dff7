import { INSTALL_COMMANDS } from "../../../support/programs.js";

/** Offers Node as yt-dlp's JavaScript runtime. It needs 22 or later, so an older Node defers to the PATH. */
export const RUNTIME_ARGS: readonly string[] = [
  "--js-runtimes",
  Number.parseInt(process.versions.node, 10) >= 22 ? `node:${process.execPath}` : "node",
];

export const NEEDS_RUNTIME = `For YouTube, yt-dlp needs its challenge solver and a JavaScript runtime: Deno 2.3 or Node 22, or later. This is Node ${process.versions.node}. To get both: ${INSTALL_COMMANDS["yt-dlp"]}`;

/** yt-dlp's warnings that cost videos or quality. We show our own words, since its text may quote a cookie. */
const WARNINGS: [logText: RegExp, advice: string][] = [
  [
    /no supported javascript runtime|(?:signature|challenge) solving failed|remote components? .{0,200}skipped/i,
    NEEDS_RUNTIME,
  ],
  [
    /yt-dlp version .{0,40}is older than/i,
    `This yt-dlp is old, and sites change often. Run: ${INSTALL_COMMANDS["yt-dlp"]}`,
  ],
  [/cookies are no longer valid/i, "YouTube no longer accepts the cookies. Export them again."],
  [
    /skipped as they are missing a url|formats require a .{0,20}PO Token/i,
    `YouTube withheld some formats, so clips may be smaller than --max-height. A newer yt-dlp may get them: ${INSTALL_COMMANDS["yt-dlp"]}`,
  ],
];

/** What the user must do about a line of yt-dlp's log, if anything. */
export function adviceForLogLine(line: string): string | undefined {
  return line.startsWith("WARNING") ? WARNINGS.find(([logText]) => logText.test(line))?.[1] : undefined;
}

/** Finds yt-dlp's JavaScript runtime and challenge solver in the header that `yt-dlp --verbose` prints. */
export function parseRuntimeSupport(header: string): { runtime?: string; solver?: string } {
  const runtimes = /JS runtimes: (.*)/.exec(header)?.[1].trim().split(", ") ?? [];
  return {
    runtime: runtimes.find((name) => /^[\w-]+-\d\S*$/.test(name))?.replace(/-(?=\d)/, " "),
    solver: /\byt_dlp_ejs-?([\w.]*)/.exec(header)?.[1],
  };
}
