// The names that the built package has now, by kind.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createProgram } from "../../dist/cli/program.js";
import { rewardRoutes } from "../../dist/drama/reward/routes.js";
import { openApiDocument } from "../../dist/http/routes.js";
import * as library from "../../dist/index.js";
import { decodeRoutes } from "../../dist/memento/decode/server/routes.js";
import { ERROR_CODES } from "../../dist/support/error-codes.js";

/** Maps a kind, such as `library` or `recapkit memento build`, to its names. A command's names are its flags. */
export async function currentNames() {
  const routesOf = (routes) => Object.keys(openApiDocument("", routes, false).paths);
  const sources = [...sourcesIn("src", ".ts"), ...sourcesIn("python/src", ".py")];
  return new Map([
    ...commandsUnder(await createProgram(() => true), "recapkit"),
    ["routes of drama serve", routesOf(rewardRoutes())],
    ["routes of memento serve", routesOf(decodeRoutes(undefined, "model", 1))],
    ["library", Object.keys(library)],
    ["error codes", [...ERROR_CODES]],
    ["variables", sources.flatMap(({ text }) => text.match(/\b(?:RECAPKIT|OPENAI|HF|HUGGING)_[A-Z_]+/g) ?? [])],
    ...sources.flatMap(pythonExports),
  ]);
}

function commandsUnder(parent, above) {
  return parent.commands.flatMap((command) => {
    const name = `${above} ${command.name()}`;
    return command.commands.length > 0
      ? commandsUnder(command, name)
      : [[name, command.options.map(({ long }) => long)]];
  });
}

function sourcesIn(folder, extension) {
  return readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(extension) && !file.includes(".test."))
    .map((file) => ({ file, text: readFileSync(join(folder, file), "utf8") }));
}

/** `__all__` is read as text, so that this needs no Python. */
function pythonExports({ file, text }) {
  const listed = /^__all__ = \[([^\]]*)\]/m.exec(text)?.[1];
  const module = file.replace(/(?:[\\/]__init__)?\.py$/, "").replace(/[\\/]/g, ".");
  return listed && !module.includes("._") ? [[`python ${module}`, listed.match(/\w+/g)]] : [];
}
