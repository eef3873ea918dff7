import { chmodSync, existsSync } from "node:fs";
import { delimiter } from "node:path";
import { readJsonl } from "./shared-data.js";

/** Writes a fake yt-dlp that logs its arguments and runs `body`, which may call `real()` to run the real yt-dlp. */
export function fakeYtDlp({ write, path }, body) {
  const program = write(
    "bin/yt-dlp",
    `#!${process.execPath}
const fs = require("node:fs"), args = process.argv.slice(2), target = args.at(-1);
fs.appendFileSync(${JSON.stringify(path("calls.jsonl"))}, JSON.stringify(args) + "\\n");
const fail = (text) => { console.error(text); process.exit(1); };
const real = () => process.exit(require("node:child_process").spawnSync("yt-dlp", args, { stdio: "inherit", env: { PATH: ${JSON.stringify(process.env.PATH)} } }).status);
${body}`,
  );
  chmodSync(program, 0o755);
  const calls = () => (existsSync(path("calls.jsonl")) ? readJsonl(path("calls.jsonl")) : []);
  const downloads = () => calls().filter((args) => args.includes("--load-info-json"));
  return { env: { PATH: path("bin") + delimiter + process.env.PATH }, calls, downloads };
}
