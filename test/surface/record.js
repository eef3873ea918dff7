// Run at a release. It records the names that the docs show, which are promised from then on.
import { writeFileSync } from "node:fs";
import { currentNames } from "./current.js";
import { PROMISED_FILE, readPromised, userDocs } from "./promise.js";

const shown = new Set([...userDocs().values()].join("\n").match(/[/-]*\w+(?:[/-]\w+)*(?:\.json)?/g));
const promised = readPromised();
const lines = [...(await currentNames())].map(([kind, names]) => {
  const kept = new Set(names.filter((name) => shown.has(name) || promised.get(kind)?.includes(name)));
  return [`${kind}:`, ...[...kept].sort()].join(" ");
});
writeFileSync(PROMISED_FILE, `${lines.sort().join("\n")}\n`);
