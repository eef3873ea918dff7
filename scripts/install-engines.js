// The engines are recapkit's optional peers: llama.cpp for decoding, and the native ONNX runtime for embeddings and entailment.
// They take 1.1 GB. As devDependencies, npm would fetch them for every install from a git URL, only to build the package.
// So they have a lockfile of their own, in scripts/engines/, and are linked into node_modules/ from there.
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { fromRoot, readJson, runOrExit } from "./run.js";

const FOLDER = "scripts/engines";
const { packages: locked } = readJson(`${FOLDER}/package-lock.json`);
const modules = Object.keys(locked[""].dependencies).map((name) => `node_modules/${name}`);

function isInstalledIn(folder, module) {
  const manifest = `${folder}/${module}/package.json`;
  return existsSync(fromRoot(manifest)) && readJson(manifest).version === locked[module].version;
}

export const hasEngines = () => modules.every((module) => isInstalledIn(".", module));

export function installEngines() {
  if (hasEngines()) return;
  if (!modules.every((module) => isInstalledIn(FOLDER, module))) {
    // Their install scripts would download CUDA libraries, or compile llama.cpp.
    const args = ["ci", "--prefix=.", "--global=false", "--ignore-scripts", "--no-audit", "--no-fund"];
    const options = { cwd: fromRoot(FOLDER) };
    // On Windows, npm is a batch file, which only a shell runs.
    if (process.platform === "win32") runOrExit(`npm ${args.join(" ")}`, [], { ...options, shell: true });
    else runOrExit("npm", args, options);
  }
  for (const module of modules) {
    rmSync(fromRoot(module), { recursive: true, force: true });
    // A relative link still works after the clone is moved.
    symlinkSync(`../${FOLDER}/${module}`, fromRoot(module), "junction");
  }
}
