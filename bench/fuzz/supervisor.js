// Watches one target's process from outside, so that a hang or a native crash is recorded and the run goes on.
import { fork } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cpuSeconds, familyOf } from "../process-usage.js";
import { inScratchFolder } from "../scratch.js";
import { Board } from "./board.js";

const HEAP_MB = 1024;
const POLL_MS = 100;
/** Each hang or death starts the process again. */
const MOST_LIVES = 1000;
/** An input that waits for ever uses no CPU. */
const IDLE_MS = 300_000;

export async function fuzzTarget(module, settings) {
  const result = { seconds: 0, parsers: [], findings: [] };
  const seen = new Set();
  const record = ({ input, key, ...finding }) => {
    if (seen.has(key)) return;
    seen.add(key);
    const hash = createHash("sha256").update(input).digest("hex").slice(0, 8);
    const file = join(settings.out, `${finding.parser.replace(/\W+/g, "-")}-${hash}.json`);
    mkdirSync(settings.out, { recursive: true });
    writeFileSync(file, JSON.stringify({ ...finding, input }));
    result.findings.push({ ...finding, input, file });
    settings.onFinding?.({ ...finding, file });
  };
  for (let life = 0; life < (settings.lives ?? MOST_LIVES) && result.seconds < settings.seconds; life++)
    await inScratchFolder((scratch) => runOnce(module, { ...settings, life, scratch }, result, record));
  return result;
}

async function runOnce(module, { life, scratch, seed, parser, seconds, hangSeconds }, result, record) {
  const board = new Board(join(scratch, "board"));
  const spent = result.parsers.map((each) => each.seconds);
  const child = fork(new URL("loop.js", import.meta.url), [JSON.stringify({ module, seed, life, parser, spent })], {
    execArgv: [`--max-old-space-size=${HEAP_MB}`],
    cwd: scratch,
    env: { ...process.env, XDG_CACHE_HOME: scratch, TMPDIR: scratch },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let said = "";
  child.stderr.on("data", (chunk) => {
    said = (said + chunk).slice(-4000);
  });
  const closed = once(child, "close");
  const [{ parsers } = {}] = await Promise.race([once(child, "message"), closed.then(() => [])]);
  if (!parsers) throw new Error(`${module} did not start:\n${said}`);
  child.on("message", record);

  const cpu = () => familyOf(child.pid).reduce((total, pid) => total + cpuSeconds(pid), 0);
  const [start, earlier] = [cpu(), result.seconds];
  let current = { run: -1 };
  let ending;
  while (!ending) {
    await sleep(POLL_MS);
    const [now, { run, parser: index }] = [cpu(), board.head()];
    result.seconds = Math.max(result.seconds, earlier + now - start);
    const bound = hangSeconds * parsers[index].patience;
    if (child.exitCode !== null || child.signalCode) ending = "crash";
    else if (run !== current.run) {
      current = { run, since: now, activeAt: Date.now(), now };
      if (result.seconds >= seconds) ending = "done";
    } else if (now - current.since > bound || Date.now() - current.activeAt > IDLE_MS) ending = "hang";
    else if (now > current.now + 0.2) Object.assign(current, { now, activeAt: Date.now() });
  }
  if (ending !== "crash") for (const pid of familyOf(child.pid)) process.kill(pid, "SIGKILL");
  await closed;

  const last = board.head().parser;
  for (const [index, { name }] of parsers.entries()) {
    result.parsers[index] ??= { name, runs: 0, accepted: 0, seconds: 0 };
    for (const [figure, value] of Object.entries(board.tally(index))) result.parsers[index][figure] += value;
  }
  if (ending !== "done") {
    const [input, { name, patience }] = [board.input(), parsers[last]];
    const cause =
      /^.*(?:Error|FATAL).*$/m.exec(said)?.[0] ?? `the process ended with ${child.signalCode ?? child.exitCode}`;
    const message = ending === "hang" ? `over ${hangSeconds * patience} s on ${input.length} characters` : cause;
    if (ending === "hang") result.parsers[last].seconds += hangSeconds * patience;
    record({ kind: ending, parser: name, message, input, key: `${name} ${ending === "hang" ? input : cause}` });
  }
  board.close();
}
