// What Linux says of a running process, read from outside it.
import { readFileSync } from "node:fs";

const TICKS_A_SECOND = 100;

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** The process, and the programs that it has started. */
export function familyOf(pid) {
  return [pid, ...(procFile(pid, `task/${pid}/children`).match(/\d+/g) ?? []).map(Number)];
}

function seconds(pid, firstField) {
  const fields = procFile(pid, "stat").split(") ").at(-1).split(" ");
  return fields.slice(firstField, 15).reduce((total, ticks) => total + Number(ticks), 0) / TICKS_A_SECOND;
}

/** User and system time on all its threads, with that of its ended children; 0 once it has gone. */
export const cpuSeconds = (pid) => seconds(pid, 11);

export const endedChildrenSeconds = () => seconds(process.pid, 13);

export function peakBytes(pid) {
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(procFile(pid, "status"))?.[1] ?? 0);
}
