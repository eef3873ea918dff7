import { defineCommand } from "../../jobs/command/command.js";
import { plural } from "../../support/text.js";
import { workerOptions } from "../../worker/options.js";

/** A worker takes units of work, such as one row to process, from a queue that it shares with other machines. */
export const command = defineCommand({
  description:
    "Work on the long jobs that are given the same --queue, until stopped. A job brings its settings. Keys go only to the servers that are named here, and to OpenAI.",
  options: workerOptions,
  common: ["queue"],
  async run(options) {
    const { runWorker } = await import("../../worker/run-worker.js");
    const report = await runWorker(options);
    return { document: report, sections: [`Stopped after ${plural(report.units, "unit")}.`] };
  },
});
