import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, it } from "vitest";
import { isHigherLimit } from "../../support/options/resume.js";
import { OutputFolder } from "../output/output-folder.js";
import { adoptSettings } from "./settings.js";

let folder: OutputFolder;

/** Runs with these changes to the folder's settings, and returns whether its stored result survived. */
function keepsResults(changes, overwrite = false) {
  const rules = { defaults: { newOption: 5 }, allowedChanges: { limit: isHigherLimit } };
  adoptSettings(folder, { job: "a job", settings: { seed: 1, limit: 10, ...changes }, ...rules }, overwrite);
  return folder.store.hasResults();
}

beforeEach(() => {
  folder = new OutputFolder(mkdtempSync(join(tmpdir(), "settings-")), { outputs: [], inputs: [] });
  keepsResults({});
  folder.store.putResult("unit", { result: 1, servers: [] });
  return () => folder.close().then(() => rmSync(folder.path, { recursive: true }));
});

it("resumes with a higher limit, or with the default of an option that the folder lacks", () => {
  expect(keepsResults({ limit: 20, newOption: 5 })).toBe(true);
});

it.each([
  [{ seed: 2 }, "--seed: was 1, now 2"],
  [{ limit: 5 }, "--limit: was 10, now 5"],
  [{ newOption: 6 }, "--new-option: was not set, now 6"],
])("refuses %j by name, and clears the results with overwrite", (changes, message) => {
  expect(() => keepsResults(changes)).toThrow(message);
  expect([keepsResults({}), keepsResults(changes, true)]).toEqual([true, false]);
});
