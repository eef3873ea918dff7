import { z } from "zod";
import { defineCommand } from "../../jobs/command/command.js";
import { table } from "../../jobs/command/render.js";
import { VERSION } from "../../support/package.js";

export const command = defineCommand({
  options: z.strictObject({}),
  interrupt: { resumes: false },
  async run() {
    const { probeAll } = await import("./doctor-checks.js");
    const checks = await probeAll();
    const missing = checks.filter(({ found }) => found === null);
    const isBroken = missing.some(({ required }) => required);
    const rows = checks.map(({ name, found, needed_for }) => [name, found ?? "missing", needed_for]);
    return {
      document: { version: VERSION, checks },
      hasFaults: isBroken,
      sections: [
        table([[`recapkit ${VERSION}`, "Found", "Needed for"], ...rows], 3),
        missing.length > 0 &&
          ["To get the rest:", ...missing.map(({ name, how_to_get }) => `  ${name}: ${how_to_get}`)].join("\n"),
        isBroken
          ? "Something that every job needs is missing."
          : "All that a memento build with no model needs is here.",
      ],
    };
  },
});
