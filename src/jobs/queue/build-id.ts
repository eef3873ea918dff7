import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { globSync } from "tinyglobby";
import { PACKAGE_ROOT, VERSION } from "../../support/package.js";

/** The version plus a hash of the code, since two commits with the same version number can produce different rows. */
export function computeBuildId(): string {
  const cwd = fileURLToPath(new URL("dist", PACKAGE_ROOT));
  const hash = createHash("sha256");
  for (const file of globSync("**/*.js", { cwd, ignore: ["viewer/**"] }).sort())
    hash.update(readFileSync(join(cwd, file)));
  return `${VERSION}+${hash.digest("hex").slice(0, 8)}`;
}
