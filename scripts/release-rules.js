// What must hold of a release. Each rule returns its problems, as sentences.
import { readFileSync } from "node:fs";
import { fromRoot, readJson } from "./run.js";

export const LOCKFILES = ["package-lock.json", "scripts/engines/package-lock.json"];

export function readVersionedFiles() {
  const readText = (path) => readFileSync(fromRoot(path), "utf8");
  return {
    manifest: readJson("package.json"),
    lockfile: readJson("package-lock.json"),
    engines: readJson("scripts/engines/package.json"),
    pyproject: readText("python/pyproject.toml"),
    changelog: readText("CHANGELOG.md"),
  };
}

/** With a git `tag`, this is the release itself, so no change may still be listed as unreleased. */
export function findVersionProblems({ manifest, lockfile, engines, pyproject, changelog }, tag) {
  const versions = {
    "package-lock.json": lockfile.version,
    "python/pyproject.toml": /^version = "(.*)"/m.exec(pyproject)?.[1],
    "CHANGELOG.md": /^## (\d\S*)/m.exec(changelog)?.[1],
    ...(tag && { "The tag": tag.replace(/^v/, "") }),
  };
  const problems = Object.entries(versions)
    .filter(([, version]) => version !== manifest.version)
    .map(([where, version]) => `${where} has version ${version}, and package.json has ${manifest.version}.`);
  if (tag && /^## Unreleased\s+(?!## )\S/m.test(changelog))
    problems.push("CHANGELOG.md still lists unreleased changes.");
  for (const [name, range] of Object.entries(manifest.peerDependencies))
    if (engines.dependencies[name] !== range)
      problems.push(`scripts/engines/package.json must ask for ${name}@${range}, as package.json's peers do.`);
  return problems;
}

export function findLockfileProblems({ packages }) {
  return Object.entries(packages).flatMap(([path, { integrity, resolved, inBundle }]) => {
    if (path === "" || inBundle) return [];
    if (!integrity) return `${path} has no checksum in the lockfile.`;
    if (resolved && !resolved.startsWith("https://registry.npmjs.org/"))
      return `${path} is locked to an address outside the public registry.`;
    return [];
  });
}

const SHIPPED_AS_IS =
  /^(?:(?:calibration|docs|examples|prompts|python\/src)\/.*|package\.json|(?:README|CHANGELOG)\.md|LICENSE|python\/(?:pyproject\.toml|README\.md))$/;
const COMPILED = /^src\/(?!viewer\/app\/)(.*)(?<!\.test)\.ts$/;
/** Vite puts hashes in the names of the viewer's files. */
const VIEWER_FILE = /^dist\/viewer\/app\/.*\.(?:html|js|css|svg|woff2|md)$/;

/** Compares the package's files with what the repository's files call for. It does not trust package.json's own list. */
export function findContentProblems(packedFiles, repositoryFiles) {
  const required = repositoryFiles.flatMap((file) => {
    const stem = COMPILED.exec(file)?.[1];
    if (stem) return [`dist/${stem}.js`, `dist/${stem}.d.ts`];
    return SHIPPED_AS_IS.test(file) ? file : [];
  });
  const [expected, packed] = [new Set([...required, "dist/viewer/app/index.html"]), new Set(packedFiles)];
  const missing = [...expected].filter((file) => !packed.has(file));
  const stray = packedFiles.filter((file) => !expected.has(file) && !VIEWER_FILE.test(file));
  return [
    ...missing.map((file) => `The package lacks ${file}.`),
    ...stray.map((file) => `The package should not hold ${file}.`),
  ];
}
