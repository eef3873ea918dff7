import { readFileSync } from "node:fs";

export const PACKAGE_ROOT: URL = new URL("../../", import.meta.url);

export const VERSION: string = JSON.parse(readFileSync(new URL("package.json", PACKAGE_ROOT), "utf8")).version;
