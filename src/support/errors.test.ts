import { constants } from "node:os";
import { getSystemErrorName } from "node:util";
import { expect, test } from "vitest";
import { describeError, isStorageFault } from "./errors.js";

test("a spent disk quota, as Node reports it, is a full disk", () => {
  const errno = -constants.errno.EDQUOT;
  const error = Object.assign(new Error("write"), { errno, code: getSystemErrorName(errno) });
  expect([describeError(error).code, isStorageFault(error)]).toEqual(["disk_full", true]);
});
