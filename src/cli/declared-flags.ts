import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { infoOf, kebabCased, type OptionShape } from "../support/options/declare.js";

const COMMON_HEADING = "Common options";
export const OTHER_HEADING = "Other options";

/** Adds a flag for each declared option. Help lists the `common` ones first. */
export function addFlags(command: Command, shape: OptionShape, common: readonly string[]): void {
  const names = [...new Set([...common, ...Object.keys(shape)])];
  const headingOf = (name: string): string =>
    common.includes(name) ? COMMON_HEADING : (infoOf(shape[name], name).heading ?? OTHER_HEADING);
  const isLast = (name: string): number => Number(headingOf(name) === OTHER_HEADING);
  for (const name of names.sort((a, b) => isLast(a) - isLast(b))) {
    if (infoOf(shape[name], name).cli === "none") continue;
    for (const flag of flagsFor(name, shape[name])) command.addOption(flag.helpGroup(`${headingOf(name)}:`));
  }
}

export function argumentFor(name: string, schema: z.ZodType, isOptional: boolean): Argument {
  const { help, value = name } = infoOf(schema);
  const shown = value.toUpperCase() + (acceptedBy(schema).types.has("array") ? "..." : "");
  return new Argument(isOptional || schema.safeParse(undefined).success ? `[${shown}]` : `<${shown}>`, help);
}

/** Builds the flags for one option's schema. They get no defaults, so that later code can tell which the user set. */
function flagsFor(name: string, schema: z.ZodType): Option[] {
  const { help, value, shownDefault, cli, parse, negatedHelp, conflicts = [] } = infoOf(schema);
  const { types, choices } = acceptedBy(schema);
  const { success: isOptional, data: fallback } = schema.safeParse(undefined);
  const [flag, negatedFlag] = [`--${kebabCased(name)}`, `--no-${kebabCased(name)}`];
  const isRepeated = types.has("array") && !parse;
  const defaultText = shownDefault ?? (typeof fallback === "boolean" ? "" : [fallback ?? []].flat().map(textOf).join());
  const description = [
    isRepeated ? `${help}; may be repeated` : help,
    isOptional ? defaultText && `(default: ${defaultText})` : "(required)",
  ];
  const make = (flags: string): Option =>
    new Option(flags, description.filter(Boolean).join(" ")).conflicts(conflicts).hideHelp(cli === "hidden");

  if (types.has("boolean") && types.size === 1) {
    if (fallback === true) return [make(negatedFlag)];
    return negatedHelp ? [make(flag), new Option(negatedFlag, negatedHelp)] : [make(flag)];
  }
  const isNumber = types.has("integer") || types.has("number");
  const placeholder =
    value ??
    choices?.join("|") ??
    (types.has("object") ? "json" : types.has("integer") ? "n" : isNumber ? "x" : "text");
  // If an option also accepts a boolean, as --lora does, its value may be left out.
  const option = make(types.has("boolean") && !parse ? `${flag} [${placeholder}]` : `${flag} <${placeholder}>`);
  if (parse) return [option.argParser((text) => parse(text))];
  if (isRepeated) return [option.argParser((text, earlier: string[] = []) => [...earlier, text])];
  if (choices) return [option.argParser((text) => toChoice(text, choices))];
  if (isNumber) return [option.argParser(toNumber)];
  return [types.has("object") ? option.argParser(toJson) : option];
}

/** The JSON types that a schema accepts, and its choices if it is an enum. */
function acceptedBy(schema: z.ZodType): { types: Set<unknown>; choices?: string[] } {
  const described = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const types = new Set((described.anyOf ?? [described]).flatMap(({ type }) => type));
  return { types, choices: described.enum?.map(String) };
}

function textOf(value: unknown): string {
  return typeof value === "object" ? "" : String(value);
}

function toChoice(text: string, choices: string[]): string {
  if (!choices.includes(text)) throw new InvalidArgumentError(`Allowed choices are ${choices.join(", ")}.`);
  return text;
}

/** Takes `1_000` and `1e3`, but not `1,000`, which may be a pair or a decimal. */
function toNumber(text: string): number {
  const value = text.trim() === "" ? Number.NaN : Number(text.replaceAll("_", "").replace(/^\$/, ""));
  if (Number.isNaN(value)) throw new InvalidArgumentError("Write a number in digits, with no commas or units.");
  return value;
}

function toJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('Write a JSON object, such as {"top_p": 0.9}.');
  }
}
