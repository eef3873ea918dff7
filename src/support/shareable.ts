import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, relative, resolve, sep } from "node:path";

const HIDDEN_ADDRESS = "[address]";
const HIDDEN_HOME = "~";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)(?::\d+)?$/i;
/** Well-known public hosts. Any other host may be private. */
const PUBLIC_SITE =
  /^(?:(?:api|www|docs|platform|router|generativelanguage)\.)?(?:openai\.com|anthropic\.com|googleapis\.com|deepseek\.com|openrouter\.ai|huggingface\.co|github\.com|youtube\.com|youtu\.be)$/i;

const URL_PATTERN =
  /\b([a-z][a-z\d+]{1,15}):\/\/(?:[^\s/]*@)?(\[[\da-f:.]+\](?::\d+)?|[\w.:-]*\w)(?:[^\s"'<>]*[^\s"'<>.,:;)\]])?/gi;
/** A host outside a URL, as the error messages of Node, undici and Python's HTTP clients write it. */
const BARE_HOST = new RegExp(
  [
    String.raw`(?<=\b(?:E(?:CONN[A-Z]+|NOTFOUND|AI_[A-Z]+|TIMEDOUT|[A-Z]+UNREACH)|attempted address(?:es)?:|Host:|to host) |\bhost=')[\w.:[\]-]*\w`,
    String.raw`(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?!\.?\w)`,
    String.raw`(?<![\w.-])[a-z\d][a-z\d.-]{0,250}\.(?:local|internal|lan|corp|svc)(?::\d+)?(?!\.?\w)`,
  ].join("|"),
  "g",
);

/** The start of a local path: a file URL, a drive letter, a network share, `/` or `../`. */
const PATH_START =
  /(?<=^|[\s"'`(=,:[<>|])(?:file:\/\/\/?(?:[A-Za-z]:\/)?|[A-Za-z]:[\\/]+(?=\S)|\\\\(?=[\w.-]{2,}\\[\w$ -]{2,}\\)|\/(?![\s/]|v\d\w*\/)|(?:\.\.[\\/])+)/g;
const NEXT_FOLDER = /([^\\/\n]{1,255})[\\/]+(?=[^\s"'`])/y;
/** What a folder's name looks like. For a path from another machine, only this tells it from the words after it. */
const FOLDER_NAME = /^(?:[^\s"`<>]*[^\s"'`<>,;:]|[\p{L}\p{N}_'-]+(?: [\p{L}\p{N}_()'-]+){1,2})$/u;
/** A looser pattern for a text that starts with a path. Such a text is usually that path alone, spaces included. */
const LOOSE_FOLDER_NAME = /^(?!.*[.:] ).*\S$/;
const LAST_COMPONENT = /[^\s"'`<>,;:)\]\\/]*/y;
const HOME_PARENT = /^(?:home|homes|users)$/i;

/**
 * Redacts a text for a file that may be published, such as a report or a dataset card. Each local path is cut to its
 * last `parts` components, and each private host is hidden. Terminal output and return values are not redacted.
 */
export function shareable(text: string, parts = 1): string {
  const withoutUrls = text.replace(URL_PATTERN, (url, scheme: string, host: string) => {
    if (scheme === "file") return url;
    // An API key may be in the URL's user info or in its query.
    return isPublic(host) ? url.replace(/\/\/[^/]*@/, "//").replace(/\?(?!v=[\w-]+$).*/, "") : HIDDEN_ADDRESS;
  });
  return shortenPaths(withoutUrls, parts).replace(BARE_HOST, (host) => (isPublic(host) ? host : HIDDEN_ADDRESS));
}

/** Applies `shareable` to every string and key in a JSON value. */
export function shareableJson<Value>(value: Value, parts = 1): Value {
  if (typeof value === "string") return shareable(value, parts) as Value;
  if (Array.isArray(value)) return value.map((item) => shareableJson(item, parts)) as Value;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    shareable(key, parts),
    // Paths of weights keep their folder, which may be all that tells two checkpoints apart.
    shareableJson(item, key === "weights" ? 2 : parts),
  ]);
  return Object.fromEntries(entries);
}

/** Maps each file to the shortest suffix of its path that is unique. A path below the working folder is kept whole. */
export function shareableNames(files: readonly string[]): Map<string, string> {
  const suffixesOf = (file: string): string[] => {
    const parts = belowHome(resolve(file).split(sep).slice(1));
    return parts.map((_, at) => parts.slice(-1 - at).join("/"));
  };
  const suffixes = new Map(files.map((file) => [file, suffixesOf(file)]));
  const uses = new Map<string, number>();
  for (const end of [...suffixes.values()].flat()) uses.set(end, (uses.get(end) ?? 0) + 1);
  const shortName = (file: string, own: string[]): string =>
    /^(?:[\\/]|[A-Za-z]:[\\/]|\.\.[\\/])/.test(file)
      ? (own.find((end) => uses.get(end) === 1) ?? own[0] ?? HIDDEN_HOME)
      : file;
  return new Map([...suffixes].map(([file, own]) => [file, shortName(file, own)]));
}

/** Whether the relative path from `folder` to `file` would reveal the file's absolute path or a user's name. */
export function revealsLocation(folder: string, file: string): boolean {
  const steps = relative(folder, file).split(sep);
  const top = resolve(folder, ...steps.filter((step) => step === ".."));
  const down = [basename(top), ...steps.filter((step) => step !== "..")];
  return (
    top === dirname(top) ||
    down.some((name, at) => at > 0 && isUserFolder(name, down[at - 1])) ||
    /^[A-Za-z]:$/.test(steps[0])
  );
}

function isPublic(host: string): boolean {
  return LOOPBACK.test(host) || PUBLIC_SITE.test(host);
}

function isUserFolder(name: string, parent = ""): boolean {
  return HOME_PARENT.test(parent) || name === basename(homedir());
}

/** The components of a path that come after the last user's folder in it. */
function belowHome(parts: string[]): string[] {
  return parts.slice(parts.findLastIndex((name, at) => isUserFolder(name, parts[at - 1])) + 1);
}

function shortenPaths(text: string, parts: number): string {
  let [kept, at] = ["", 0];
  for (const { 0: start, index } of text.matchAll(PATH_START)) {
    if (index < at) continue;
    const { folders, end } = parseFolders(text, index, index + start.length);
    // A lone /name is more often a word, such as /no_think.
    if (start === "/" && folders.length === 0) continue;
    LAST_COMPONENT.lastIndex = end;
    const name = LAST_COMPONENT.exec(text)?.[0] ?? "";
    const below = belowHome([...folders, name]);
    // The second folder from the root is often a user's name too, as in /scratch/NAME, so it is never shown.
    const shown = below.slice(-Math.min(parts, Math.max(1, folders.length - 1))).join("/");
    kept += text.slice(at, index) + (below.length > 0 ? shown : HIDDEN_HOME);
    at = end + name.length;
  }
  return kept + text.slice(at);
}

/** Parses the folders of the path that begins at `start`. `end` is the offset of the path's last component. */
function parseFolders(text: string, start: number, from: number): { folders: string[]; end: number } {
  const folders: string[] = [];
  const folderPattern = start === 0 ? LOOSE_FOLDER_NAME : FOLDER_NAME;
  for (let end = from; ; end = NEXT_FOLDER.lastIndex) {
    NEXT_FOLDER.lastIndex = end;
    const name = NEXT_FOLDER.exec(text)?.[1];
    if (name === undefined || !(folderPattern.test(name) || existsSync(text.slice(start, end + name.length))))
      return { folders, end };
    folders.push(name);
  }
}
