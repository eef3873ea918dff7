// The release check's rules, and the wiring of the test suites.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import {
  findContentProblems,
  findLockfileProblems,
  findVersionProblems,
  LOCKFILES,
  readVersionedFiles,
} from "../scripts/release-rules.js";
import { readJson } from "../scripts/run.js";
import { SUITES, tagsFilter } from "../scripts/suites.js";

describe("the release check", () => {
  const files = readVersionedFiles();
  const { version } = files.manifest;

  it("passes this repository's versions and lockfiles", () => {
    expect(findVersionProblems(files)).toEqual([]);
    expect(LOCKFILES.flatMap((path) => findLockfileProblems(readJson(path)))).toEqual([]);
  });

  it.each([
    [{ pyproject: 'version = "99.0.0"' }, "python/pyproject.toml has version 99.0.0"],
    [{ changelog: `## Unreleased\n\n## 99.0.0\n\n## ${version}` }, "CHANGELOG.md has version 99.0.0"],
    [{ lockfile: { version: "99.0.0" } }, "package-lock.json has version 99.0.0"],
    [{ engines: { dependencies: { ...files.engines.dependencies, "node-llama-cpp": "1" } } }, "node-llama-cpp@"],
  ])("finds a version that differs, in %j", (changed, problem) => {
    expect(findVersionProblems({ ...files, ...changed })).toEqual([expect.stringContaining(problem)]);
  });

  it("refuses a tag of another version, or one with changes still unreleased", () => {
    const check = (unreleased, tag) =>
      findVersionProblems({ ...files, changelog: `## Unreleased\n\n${unreleased}\n## ${version}\n\nAll.` }, tag);
    expect(check("", `v${version}`)).toEqual([]);
    expect(check("", "v99.0.0")).toEqual([expect.stringContaining("The tag has version 99.0.0")]);
    expect(check("### Video\n", `v${version}`)).toEqual([expect.stringContaining("unreleased changes")]);
  });

  it("finds a locked package with no checksum, or from a private host", () => {
    const packages = {
      "": {},
      public: { integrity: "sha512-a", resolved: "https://registry.npmjs.org/a/-/a-1.tgz" },
      unchecked: {},
      private: { integrity: "sha512-b", resolved: "https://npm.example.com/b/-/b-1.tgz" },
    };
    expect(findLockfileProblems({ packages })).toEqual([
      expect.stringMatching(/^unchecked has no checksum/),
      expect.stringMatching(/^private is locked to an address outside/),
    ]);
  });

  it("finds a file that the package lacks, and one that it should not hold", () => {
    const repository = ["src/a.ts", "src/a.test.ts", "prompts/b.txt", "test/c.js"];
    const packed = ["dist/a.js", "dist/a.d.ts", "dist/a.test.js", "dist/viewer/app/index.html"];
    expect(findContentProblems(packed, repository)).toEqual([
      "The package lacks prompts/b.txt.",
      "The package should not hold dist/a.test.js.",
    ]);
  });
});

describe("the test suites", () => {
  const names = Object.keys(SUITES);

  it.each(names)("%s has a script, which .ci/run calls", (name) => {
    expect(readJson("package.json").scripts[`test:${name}`]).toBe(`node scripts/test.js --suite=${name}`);
    expect(/^scripts=\((.*)\)$/m.exec(readFileSync(".ci/run", "utf8"))[1].split(" ")).toContain(`test:${name}`);
  });

  it("take a test with any tags exactly once", () => {
    const selects = (filter, tags) =>
      filter.split(" && ").every((term) => tags.includes(term.replace("!", "")) !== term.startsWith("!"));
    const filters = [undefined, ...names].map(tagsFilter);
    for (let subset = 0; subset < 2 ** names.length; subset++) {
      const tags = names.filter((_, bit) => subset & (1 << bit));
      expect(filters.filter((filter) => selects(filter, tags))).toHaveLength(1);
    }
  });

  it("fail, naming the program, where one is missing", () => {
    const { status, stderr } = spawnSync(process.execPath, ["scripts/test.js", "--suite=queue"], {
      env: { ...process.env, PATH: "" },
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("test:queue needs redis-server.")]);
  });
});
