import type { Command as Commander } from "commander";
import { z } from "zod";
import type { Command } from "../jobs/command/command.js";
import { infoOf, type OptionShape, option } from "../support/options/declare.js";
import { addFlags, argumentFor, OTHER_HEADING } from "./declared-flags.js";
import { runCommand } from "./run-command.js";

const json = option(z.boolean().optional(), { help: "print one JSON document" });

/** Sets up the Commander `entry` with the arguments, flags, help and action that our own `command` object declares. */
export function attachCommand(entry: Commander, command: Command): void {
  const flags = { ...command.flags, json };
  const { shape } = command.options;
  const positional = Object.keys(shape).filter((name) => infoOf(shape[name], name).cli === "argument");
  entry.description(command.description ?? entry.summary());
  // An argument is optional if a flag of the same name, such as --input, can supply it.
  for (const name of positional) entry.addArgument(argumentFor(name, shape[name], name in flags));
  const named = Object.entries(shape).filter(([name]) => !positional.includes(name));
  addFlags(entry, { ...Object.fromEntries(named), ...flags }, command.common ?? []);
  entry.addHelpOption(entry.createOption("-h, --help", "show this help").helpGroup(`${OTHER_HEADING}:`));

  entry.action(() => {
    const given = entry.opts();
    const values = { ...given, ...Object.fromEntries(positional.map((name, at) => [name, entry.processedArgs[at]])) };
    return runCommand(
      given.json,
      (hooks) => command.run(pick({ ...values, ...hooks }, shape), pick(given, flags), hooks),
      command.interrupt ?? {},
    );
  });
}

function pick(values: Record<string, unknown>, shape: OptionShape): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).filter(([name]) => name in shape));
}
