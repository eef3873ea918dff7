// The promise to users: a name that a release's docs showed goes only with an upgrade step in the changelog.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const PROMISED_FILE = "test/surface/promised.txt";

/** Each line is a kind, a colon, and its names. */
export function readPromised(text = readFileSync(PROMISED_FILE, "utf8")) {
  const lines = text.split(/\r?\n/).filter(Boolean);
  return new Map(lines.map((line) => line.split(":")).map(([kind, names]) => [kind, names.match(/\S+/g) ?? []]));
}

/** The pages that users read, by path. The architecture page is for contributors. */
export function userDocs(root = ".") {
  const pages = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md") && name !== "architecture.md");
  const paths = ["README.md", "python/README.md", ...pages.map((name) => `docs/${name}`)];
  return new Map(paths.map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

/** The promised names that are gone, and that no "Removed" section of the changelog gives in backticks. */
export function brokenPromises(promised, current, changelog) {
  const removed = changelog.match(/^### Removed\r?\n(?:(?!#).*\r?\n?)*/gm)?.join("\n") ?? "";
  const hasUpgradeStep = (name) => removed.includes(`\`${name}\``);
  return [...promised].flatMap(([kind, names]) => {
    if (!current.has(kind)) return hasUpgradeStep(kind.replace(/^(?:recapkit|python|routes of) /, "")) ? [] : [kind];
    const gone = names.filter((name) => !current.get(kind).includes(name) && !hasUpgradeStep(name));
    return gone.map((name) => `${kind}: ${name}`);
  });
}
