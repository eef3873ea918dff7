import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { commands } from "./read/commands.js";
import { library } from "./read/library.js";
import { routes } from "./read/routes.js";
import { environment, errors } from "./read/sources.js";

const PYTHON = process.env.RECAPKIT_TEST_PYTHON ?? "python3";
export const HAS_PYTHON = Boolean(process.env.RECAPKIT_TEST_PYTHON) || spawnSync(PYTHON, ["-V"]).status === 0;

const linesOf = (text) => text.split(/\r?\n/).filter(Boolean);
const python = () => linesOf(execFileSync(PYTHON, ["test/surface/read/python.py"], { encoding: "utf8" }));

/** Each gives what is public now, one fact to a line. */
export const PARTS = { library, commands, routes, environment, errors, python };

export const fileOf = (part) => `test/surface/${part}.txt`;

export const promised = (part) => linesOf(readFileSync(fileOf(part), "utf8"));

export function changes(before, now) {
  const without = (lines, others) => [...new Set(lines)].filter((line) => !others.has(line)).sort();
  return { removed: without(before, new Set(now)), added: without(now, new Set(before)) };
}

/** Empty where nothing has changed. */
export function complaint(part, { removed, added }) {
  const paragraph = (lines, sign, advice) =>
    lines.length > 0 ? [advice, ...lines.map((line) => `  ${sign} ${line}`)] : [];
  return [
    ...paragraph(
      removed,
      "-",
      `A program written against any release must keep working, so nothing in ${fileOf(part)} may go or change. Put these back, and add any new form beside the old one. No command deletes a line. Edit one by hand only if its new form breaks no caller, and say why in the commit.`,
    ),
    ...paragraph(
      added,
      "+",
      `These are new, and once released they must work for good. If they should be public, run "npm run surface" and commit ${fileOf(part)}.`,
    ),
  ].join("\n");
}
