import { z } from "zod";
import { defineCommand } from "../../jobs/command/command.js";
import { table } from "../../jobs/command/render.js";
import type { SelfTest } from "../../memento/decode/vllm/self-test.js";
import { option } from "../../support/options/declare.js";
import { optionalText } from "../../support/options/values.js";
import { VERSION } from "../../support/package.js";

export const command = defineCommand({
  options: z.strictObject({
    python: option(optionalText, {
      help: "a Python whose vLLM is to be tested",
      value: "path",
      shownDefault: "$RECAPKIT_PYTHON, else the one that recapkit installed",
    }),
  }),
  interrupt: { resumes: false },
  async run({ python }, _, { signal, onNotice }) {
    const { probeAll, vllmProbe } = await import("./doctor-checks.js");
    const { runSelfTest } = await import("../../memento/decode/vllm/self-test.js");
    const probed = await probeAll();
    const selfTest = await runSelfTest({ python, signal, onNotice });
    const checks = [...probed, vllmProbe(selfTest)];
    const missing = checks.filter(({ found }) => found === null);
    const isBroken = missing.some(({ required }) => required);
    const rows = checks.map(({ name, found, needed_for }) => [name, found ?? "missing", needed_for]);
    return {
      document: { version: VERSION, checks, vllm_self_test: selfTest ?? null },
      hasFaults: isBroken || selfTest?.passed === false,
      sections: [
        table([[`recapkit ${VERSION}`, "Found", "Needed for"], ...rows], 3),
        missing.length > 0 &&
          ["To get the rest:", ...missing.map(({ name, how_to_get }) => `  ${name}: ${how_to_get}`)].join("\n"),
        selfTest && !selfTest.missing && describeSelfTest(selfTest),
        isBroken
          ? "Something that every job needs is missing."
          : "All that a memento build with no model needs is here.",
      ],
    };
  },
});

function describeSelfTest(test: SelfTest): string {
  if ("error" in test) return `The test of eviction on vLLM could not run: ${test.error}`;
  const [gap, unmasked, tolerance] = [test.gap, test.unmasked_gap, test.tolerance].map((value) =>
    value === null ? "not a number" : Number(value.toPrecision(2)),
  );
  const verdict = test.passed ? "passed its test" : "FAILED its test, so do not use it here";
  return [
    `Eviction on vLLM ${verdict}. In ${test.dtype}, the largest gap in a log probability is`,
    `${gap} to a masked PyTorch pass, and ${unmasked} to an unmasked one. The tolerance, ${tolerance}, must lie between.`,
  ].join("\n");
}
