// Adds what has become public to the lists in this folder. It never takes a line out.
import { writeFileSync } from "node:fs";
import { changes, complaint, fileOf, PARTS, promised } from "./surface.js";

for (const [part, read] of Object.entries(PARTS)) {
  const before = promised(part);
  const { removed, added } = changes(before, read());
  if (removed.length > 0) {
    console.error(complaint(part, { removed, added: [] }));
    process.exitCode = 1;
  } else {
    writeFileSync(fileOf(part), `${[...before, ...added].sort().join("\n")}\n`);
    console.log(`${fileOf(part)}: ${added.length} added`);
  }
}
