// Tests and benchmarks use the built files, where no compiler checks them, and CI does not run most benchmarks.
import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";

const sources = globSync(["{bench,test}/**/*.{js,ts}", "!test/repository.test.ts"]).map((file) => ({
  file,
  text: readFileSync(file, "utf8"),
}));

test("every built file that a test or a benchmark names exists", () => {
  const named = sources.flatMap(({ file, text }) =>
    Array.from(text.matchAll(/\bdist\/[\w/-]+\.js\b/g), ([path]) => ({ file, path })),
  );
  expect(named.length).toBeGreaterThan(100);
  expect(named.filter(({ path }) => !existsSync(path))).toEqual([]);
});

test("every name that a test or a benchmark imports from a built file is exported", async () => {
  const missing = [];
  for (const { file, text } of sources)
    for (const [, list, path] of text.matchAll(/import \{([^}]*)\} from "[./]*(dist\/[\w/-]+\.js)"/g)) {
      const exported = await import(pathToFileURL(path).href);
      const names = list.split(",").map((item) => item.trim().split(" ")[0]);
      missing.push(
        ...names
          .filter((name) => !["", "type"].includes(name) && !(name in exported))
          .map((name) => `${file}: ${name}`),
      );
    }
  expect(missing).toEqual([]);
});
