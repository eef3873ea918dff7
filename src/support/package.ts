import { readFileSync } from "node:fs";

export const PACKAGE_ROOT: URL = new URL("../../", import.meta.url);

const manifest = JSON.parse(readFileSync(new URL("package.json", PACKAGE_ROOT), "utf8"));

export const VERSION: string = manifest.version;

/** The version ranges of the optional peer dependencies, by package name. */
export const PEERS: Record<string, string> = manifest.peerDependencies;
