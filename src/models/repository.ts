import { existsSync, statSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { download, downloadFolder } from "../datasets/hub/download.js";
import { HubClient, type HubOptions } from "../datasets/hub/hub-client.js";
import { type HubFile, listFiles } from "../datasets/hub/list-files.js";
import { messageOf, RecapkitError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { excerpt } from "../support/text.js";
import { MODEL_FOLDER } from "./trained-files.js";

/** A model's files. `path` returns a file's local path, and downloads the file first if needed. */
interface Repository {
  has(name: string): boolean;
  path(name: string): Promise<string>;
}

const LISTING_VERSION = 1;
const MAX_JSON_BYTES = 2 ** 28;

/** Opens a local model folder, or `OWNER/NAME` on the hub. It returns undefined if `name` is neither. */
export async function openRepository(name: string, options: HubOptions): Promise<Repository | undefined> {
  if (existsSync(name)) return { has: (file) => existsSync(join(name, file)), path: async (file) => join(name, file) };
  return /^\w[\w.-]*\/\w[\w.-]*$/.test(name) ? hubRepository(name, options) : undefined;
}

/** The local path of `file` in a model's repository, or of `name` itself if that is a file. */
export async function findModelFile(name: string, file: string, options: HubOptions): Promise<string | undefined> {
  if (/\.gguf$/i.test(name))
    throw new RecapkitError(
      "bad_option",
      `${name}: a GGUF file is not read here. Name the checkpoint that it was made from, or its ${file}.`,
    );
  if (statSync(name, { throwIfNoEntry: false })?.isFile()) return name;
  if (/\.json$/i.test(name)) return undefined;
  const trained = join(name, MODEL_FOLDER, file);
  if (!existsSync(join(name, file)) && existsSync(trained)) return trained;
  const repository = await openRepository(name.replace(/^hf:/, ""), options);
  return repository?.has(file) ? repository.path(file) : undefined;
}

/** Parses a model's JSON file. `name` is what the user called it, for the error message. */
export async function readJsonFile(path: string, name: string): Promise<unknown> {
  try {
    if (statSync(path).size > MAX_JSON_BYTES) throw new Error("it is far too large");
    return JSON.parse(legacyHookDecode(await readFile(path)));
  } catch (error) {
    throw new RecapkitError("bad_option", `${name} is not a JSON file: ${excerpt(messageOf(error), 100)}`);
  }
}

/** The file listing is cached too, so that a model works offline and does not change between runs. */
async function hubRepository(name: string, options: HubOptions): Promise<Repository> {
  const hub = new HubClient(name, options);
  const listingPath = join(downloadFolder(), `${hashOf([hub.endpoint, name])}.v${LISTING_VERSION}.json`);
  const isCached = existsSync(listingPath);
  const files: Map<string, HubFile> = isCached
    ? new Map(JSON.parse(await readFile(listingPath, "utf8")))
    : await listFiles(hub, "main");
  if (!isCached) {
    await mkdir(downloadFolder(), { recursive: true });
    await writeFile(`${listingPath}.${process.pid}`, JSON.stringify([...files]));
    await rename(`${listingPath}.${process.pid}`, listingPath);
  }
  return { has: (file) => files.has(file), path: (file) => download(hub, "main", files.get(file) as HubFile) };
}
