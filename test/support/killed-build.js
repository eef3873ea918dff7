import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Dollars per million tokens. */
export const PRICE = [10, 1];

/** What a scripted model would bill: every request that reached it, whether or not the reply was received. */
export const totalBill = ({ requests }) =>
  requests.reduce(
    (total, { promptTokens, completionTokens = 0 }) =>
      total + (promptTokens * PRICE[0] + completionTokens * PRICE[1]) / 1e6,
    0,
  );

/** Runs the CLI, and kills it `delayMs` after the server has received `requests` more requests. Returns whether it was still running. */
export async function runAndKill(args, server, { requests, delayMs }) {
  const child = spawn(process.execPath, [resolve("dist/cli/main.js"), ...args], { stdio: "ignore" });
  const ended = once(child, "exit");
  const last = server.requests.length + requests;
  while (server.requests.length < last && child.exitCode === null) await sleep(2);
  await sleep(delayMs);
  child.kill("SIGKILL");
  return (await ended)[1] === "SIGKILL";
}
