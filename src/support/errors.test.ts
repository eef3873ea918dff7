import { readFileSync } from "node:fs";
import { constants } from "node:os";
import { getSystemErrorName } from "node:util";
import { expect, test } from "vitest";
import { ERROR_CODES } from "./error-codes.js";
import { describeError, isStorageError } from "./errors.js";

test("a spent disk quota, as Node reports it, is a full disk", () => {
  const errno = -constants.errno.EDQUOT;
  const error = Object.assign(new Error("write"), { errno, code: getSystemErrorName(errno) });
  expect([describeError(error).code, isStorageError(error)]).toEqual(["disk_full", true]);
});

test("docs/errors.md gives a cause and a remedy for every code, and for no other", () => {
  const page = readFileSync(new URL("../../docs/errors.md", import.meta.url), "utf8");
  const documented = Array.from(page.matchAll(/^\| `(\w+)` \| [^|]+ \| [^|]+ \|$/gm), ([, code]) => code);
  expect(documented.sort()).toEqual(ERROR_CODES.toSorted());
});
