#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT } from "../jobs/command/command.js";
import { createProgram } from "./program.js";
import { printJson } from "./run-command.js";

// A reader such as `head` may close the pipe early, which is no fault and must not end a job.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });

const words = process.argv.slice(2);
const program = await createProgram(({ name }) => name.split(" ").every((word) => words.includes(word)));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.couldNotRun;
  if (error.exitCode !== 0 && process.argv.includes("--json")) {
    printJson({ error: { code: "bad_option", message: error.message.replace(/^error: /, "") } });
  }
}
