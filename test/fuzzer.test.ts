import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { fuzzTarget } from "../bench/fuzz/supervisor.js";
import { workspace } from "./support/workspace.js";

test.runIf(process.platform === "linux")("the fuzzer saves a planted throw, hang and death, and goes on", async () => {
  const settings = { seconds: 100, lives: 2, hangSeconds: 0.3, seed: 1, out: workspace().root };
  const { findings } = await fuzzTarget(resolve("bench/fuzz/planted.js"), settings);
  const saved = findings.map(({ file }) => JSON.parse(readFileSync(file, "utf8")));
  expect(saved).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        kind: "crash",
        message: expect.stringContaining("TypeError"),
        input: expect.stringContaining("THROW"),
      }),
      expect.objectContaining({
        kind: "crash",
        message: expect.stringContaining("SIGKILL"),
        input: expect.stringMatching(/ABORT$/),
      }),
      expect.objectContaining({ kind: "hang", input: expect.stringMatching(/^LOOP/) }),
    ]),
  );
});
