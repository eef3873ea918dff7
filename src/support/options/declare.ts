import type { z } from "zod";
import { RecapkitError } from "../errors.js";

/** What an option's schema does not say. The schema gives its type, its validation and its default. */
export interface OptionInfo {
  /** For `--help`. Leave out the default, the choices and "may be repeated", which are added from the schema. */
  help: string;
  /** The name of the value in `--help`, such as `file`. Numbers, choices and JSON need none. */
  value?: string;
  /** Describes a default that is worked out at run time, such as "the model's own". */
  shownDefault?: string;
  /** The heading that it stands under in `--help`. `group` sets it. */
  heading?: string;
  /** By default it is a flag. `argument` is positional, `hidden` is a flag that help omits, `none` is library only. */
  cli?: "argument" | "hidden" | "none";
  /** Reads the flag's text, where the schema's type does not say how. */
  parse?: (text: string) => unknown;
  /** Adds `--no-NAME` with this help, for a switch that may be on, off or unset. */
  negatedHelp?: string;
  /** Options that may not be given with it on the command line. */
  conflicts?: string[];
  /**
   * What happens if it has changed when a job resumes. By default the job refuses, so that its output never mixes rows
   * made with two settings. `ignore` is for an option that does not affect the rows. A function returns true to allow it.
   */
  resume?: "refuse" | "ignore" | ((before: unknown, now: unknown) => boolean);
  /** Maps the value to what the output folder records for that resume check, such as a hash. Undefined records nothing. */
  stored?(value: unknown, settings: Record<string, unknown>): unknown;
}

/** Declared options by their library names. `minBlockTokens` is `--min-block-tokens`. */
export type OptionShape = Record<string, z.ZodType>;

/** What a caller passes. */
export type OptionsOf<Shape extends OptionShape> = z.input<z.ZodObject<Shape, z.core.$strict>>;

/** The same once validated, with the defaults filled in. */
export type SettingsOf<Shape extends OptionShape> = z.output<z.ZodObject<Shape, z.core.$strict>>;

const declarations = new WeakMap<z.ZodType, OptionInfo>();

/**
 * Declares an option. Its flag, help, default, type, validation and resume rule all come from this.
 *
 * @example minBlockTokens: option(wholeNumber(0).default(200), { help: "smallest block" })
 */
export function option<Schema extends z.ZodType>(schema: Schema, info: OptionInfo): Schema {
  // Many options share one schema, such as `nonEmptyText`.
  const own = schema.clone();
  declarations.set(own, info);
  return own;
}

/** An option that has no flag and does not affect the rows, such as a callback. */
export function libraryOption<Schema extends z.ZodType>(schema: Schema): Schema {
  return option(schema, { help: "", cli: "none", resume: "ignore" });
}

/** A shared option, with another help line, heading or resume rule for one command. */
export function amend<Schema extends z.ZodType>(declared: Schema, changes: Partial<OptionInfo>): Schema {
  return option(declared, { ...infoOf(declared), ...changes });
}

/** Puts options under one heading of `--help`. `shared` applies to those that do not say otherwise. */
export function group<Shape extends OptionShape>(heading: string, shape: Shape, shared?: Partial<OptionInfo>): Shape {
  const grouped = Object.entries(shape).map(([name, schema]) => [
    name,
    option(schema, { ...shared, ...infoOf(schema, name), heading }),
  ]);
  return Object.fromEntries(grouped);
}

export function infoOf(schema: z.ZodType, name = "An option"): OptionInfo {
  const info = declarations.get(schema);
  if (!info) throw new Error(`${name} is not declared. Wrap its whole schema in option() or libraryOption().`);
  return info;
}

export function kebabCased(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** The option's name in error messages: its flag, or INPUT. */
export function flagOf(name: string): string {
  return name === "input" ? "INPUT" : `--${kebabCased(name)}`;
}

/** Validates what a caller passed. An error names each bad option by its flag. */
export function parseOptions<T>(schema: z.ZodType<T>, options: unknown): T {
  const parsed = schema.safeParse(options, { error: ({ input }) => (input === undefined ? "is required" : undefined) });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${flagOf(String(path[0]))}: ${message}` : message,
  );
  throw new RecapkitError("bad_option", problems.join("\n"));
}

/** Renames the keys to snake_case, and drops undefined values. */
export function snakeCased(settings: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([name, value]) => [kebabCased(name).replaceAll("-", "_"), value]));
}
