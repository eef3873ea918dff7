import { Command as Commander } from "commander";
import type { JobDefinition } from "../jobs/definition.js";
import { JOBS } from "../registry.js";
import { VERSION } from "../support/package.js";
import { GENERAL_COMMANDS } from "./commands/definitions.js";

const COMMAND_GROUPS = {
  memento: "make memento datasets, train on them, and decode with finished blocks evicted",
  drama: "fetch or build video QA data, train on it, and reward rollouts by scene graphs",
};

/** Every command is listed, but only those that `isNeeded` accepts are loaded, so that start-up stays quick. */
export async function createProgram(isNeeded: (definition: JobDefinition) => boolean): Promise<Commander> {
  const program = new Commander("recapkit")
    .description("Data and rewards for post-training on long inputs: mementos for reasoning, scene graphs for video.")
    .version(VERSION)
    .configureHelp({ helpWidth: process.stdout.columns ?? 120 })
    .exitOverride()
    .showHelpAfterError("Add --help for the commands and options.");
  const groups = new Map(
    Object.entries(COMMAND_GROUPS).map(([name, about]) => [name, program.command(name).description(about)]),
  );
  for (const definition of [...JOBS, ...GENERAL_COMMANDS]) {
    const [first, second] = definition.name.split(" ");
    const entry = (groups.get(first) ?? program).command(second ?? first).summary(definition.summary);
    if (!isNeeded(definition)) continue;
    const [{ attachCommand }, { command }] = await Promise.all([import("./attach-command.js"), definition.command()]);
    attachCommand(entry, command);
  }
  return program;
}
