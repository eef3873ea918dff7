#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, printJson } from "../jobs/command/run-command.js";
import { program } from "./program.js";

// A reader such as `head` may close the pipe early, which is no fault and must not end a job.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.couldNotRun;
  if (error.exitCode !== 0 && process.argv.includes("--json")) {
    printJson({ error: { code: "bad_option", message: error.message.replace(/^error: /, "") } });
  }
}
