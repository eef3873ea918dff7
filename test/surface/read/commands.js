import { createProgram } from "../../../dist/cli/program.js";

const program = await createProgram(() => true);

/** A line for each command with what it requires, each flag, hidden or not, and each of a flag's choices. */
export function commands(command = program, above = []) {
  const words = [...above, command.name()];
  const places = command.registeredArguments.map((argument) => {
    const name = argument.name() + (argument.variadic ? "..." : "");
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  const mandatory = command.options.filter((option) => option.mandatory).map(({ long }) => long);
  const flags = command.options.flatMap(({ long, short, required, optional, argChoices = [], parseArg }) => [
    long + (required ? " <value>" : optional ? " [value]" : ""),
    ...(short ? [short] : []),
    ...(Array.isArray(attempt(parseArg)) ? [`${long} may be repeated`] : []),
    ...argChoices.map((choice) => `${long} ${choice}`),
  ]);
  const usage = [...words, ...places, ...(mandatory.length > 0 ? [`requires ${mandatory.sort().join(", ")}`] : [])];
  return [
    usage.join(" "),
    ...flags.map((flag) => `${words.join(" ")} ${flag}`),
    ...command.commands.flatMap((below) => commands(below, words)),
  ];
}

function attempt(parse) {
  try {
    const found = parse?.("x", ["y"]);
    return found?.[0] === "y" ? found : undefined;
  } catch {}
}
