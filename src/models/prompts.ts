import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { RecapkitError } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/package.js";

const PLACEHOLDER = /\{\{(\w+)\}\}/g;

/** Reads `prompts/GROUP/NAME.txt` for each name. A file of the same name in the `overrides` folder replaces it. */
export function loadPrompts<Name extends string>(
  group: string,
  names: readonly Name[],
  overrides?: string,
): Record<Name, string> {
  const shipped = fileURLToPath(new URL(`prompts/${group}`, PACKAGE_ROOT));
  const files = names.map((name) => `${name}.txt`);
  if (overrides !== undefined) {
    const found = existsSync(overrides) ? readdirSync(overrides).filter((file) => /\.txt$/i.test(file)) : [];
    const unknown = found.find((file) => !files.includes(file));
    if (unknown || found.length === 0) {
      const cause = unknown ? `${unknown} is not the name of a prompt` : "no prompt is there";
      const remedy = `Copy any of ${files.join(", ")} from ${shipped}.`;
      throw new RecapkitError("bad_option", `--prompts ${overrides}: ${cause}. ${remedy}`);
    }
  }
  const entries = names.map((name, index) => {
    const original = readPrompt(join(shipped, files[index]));
    const path = overrides === undefined ? undefined : join(overrides, files[index]);
    if (path === undefined || !existsSync(path)) return [name, original];
    const own = readPrompt(path);
    const unknown = own.match(PLACEHOLDER)?.find((placeholder) => !original.includes(placeholder));
    if (!unknown) return [name, own];
    throw new RecapkitError("bad_option", `${path}: ${unknown} has no value. Use those of the original in ${shipped}.`);
  });
  return Object.fromEntries(entries);
}

/** Reads `prompts/NAME.txt`, or the user's `own` file if given. `flag` is that option's name, for the error message. */
export function loadPrompt(name: string, flag: string, own?: string): string {
  if (own === undefined) return readPrompt(fileURLToPath(new URL(`prompts/${name}.txt`, PACKAGE_ROOT)));
  const text = statSync(own, { throwIfNoEntry: false })?.isFile() ? readPrompt(own) : "";
  if (text === "") throw new RecapkitError("bad_option", `${flag} ${own}: no such file, or it is empty.`);
  return text;
}

/** Fills in `{{name}}` placeholders in one pass, so that a value that looks like a placeholder is left alone. */
export function fillPrompt(template: string, values: Record<string, string | number>): string {
  return template.replace(PLACEHOLDER, (_, name: string) => String(values[name]));
}

function readPrompt(path: string): string {
  return readFileSync(path, "utf8").replaceAll("\r\n", "\n").trim();
}
