import { defineCommand } from "../../../jobs/command/command.js";
import { table } from "../../../jobs/command/render.js";
import { plural } from "../../../support/text.js";
import { shotsOptions } from "./options.js";

export const command = defineCommand({
  options: shotsOptions,
  interrupt: { resumes: false },
  async run(options) {
    const { detectShots } = await import("./detect-shots.js");
    const { shots } = await detectShots(options);
    const rows = shots.map(({ start, end }, index) => [
      String(index + 1),
      ...[start, end, end - start].map((seconds) => seconds.toFixed(3)),
    ]);
    return {
      document: { shots },
      sections: [table([["Shot", "Start", "End", "Seconds"], ...rows], 0), `${plural(shots.length, "shot")}.`],
    };
  },
});
