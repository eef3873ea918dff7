import { HOW_TO_GET } from "../../../support/programs.js";

/** yt-dlp looks for Deno by itself. It refuses a Node before 22, and then the one on the PATH may be newer than ours. */
export const RUNTIME_ARGS: readonly string[] = [
  "--js-runtimes",
  Number.parseInt(process.versions.node, 10) >= 22 ? `node:${process.execPath}` : "node",
];

export const NEEDS_RUNTIME = `For YouTube, yt-dlp needs its challenge solver and a JavaScript runtime: Deno 2.3 or Node 22, or later. This is Node ${process.versions.node}. To get both: ${HOW_TO_GET["yt-dlp"]}`;

/** The warnings that cost a user videos or quality. They are reworded, since others may quote a cookie. */
const WARNINGS: [said: RegExp, advice: string][] = [
  [
    /no supported javascript runtime|(?:signature|challenge) solving failed|remote components? .{0,200}skipped/i,
    NEEDS_RUNTIME,
  ],
  [/yt-dlp version .{0,40}is older than/i, `This yt-dlp is old, and sites change often. Run: ${HOW_TO_GET["yt-dlp"]}`],
  [/cookies are no longer valid/i, "YouTube no longer accepts the cookies. Export them again."],
  [
    /skipped as they are missing a url|formats require a .{0,20}PO Token/i,
    `YouTube withheld some formats, so clips may be smaller than --max-height. A newer yt-dlp may get them: ${HOW_TO_GET["yt-dlp"]}`,
  ],
];

/** What the user must do about a line of yt-dlp's log, if anything. */
export function adviceOn(line: string): string | undefined {
  return line.startsWith("WARNING") ? WARNINGS.find(([said]) => said.test(line))?.[1] : undefined;
}

/** Reads the header that `yt-dlp --verbose` prints. Only yt-dlp knows where it looks, and which versions it takes. */
export function supportIn(header: string): { runtime?: string; solver?: string } {
  const runtimes = /JS runtimes: (.*)/.exec(header)?.[1].trim().split(", ") ?? [];
  return {
    runtime: runtimes.find((one) => /^[\w-]+-\d\S*$/.test(one))?.replace(/-(?=\d)/, " "),
    solver: /\byt_dlp_ejs-?([\w.]*)/.exec(header)?.[1],
  };
}
