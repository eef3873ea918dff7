import type { Command } from "commander";
import { addAccessFlags, addGeneralFlags, toNumber } from "../../jobs/command/flags.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { plural } from "../../support/text.js";
import type { WorkerOptions } from "../../worker/options.js";

export function workerCommand(parent: Command): void {
  const command = parent
    .command("worker")
    .summary("work on the long jobs that are given --queue")
    .description(
      "Work on the long jobs that are given the same --queue, until stopped. A job brings its settings. Keys go only to the servers that are named here, and to OpenAI.",
    )
    .option("--queue <url>", "such as redis://host:6379 (required); its password may be in $RECAPKIT_QUEUE_PASSWORD")
    .optionsGroup("Model:")
    .option("--base-url <url>", "a server to use in place of the job's, such as one on this machine")
    .option("--api-key <key>", "for that server, else for $OPENAI_BASE_URL or OpenAI (default: $OPENAI_API_KEY)")
    .option("--judge-url <url>", "the server that gets $RECAPKIT_JUDGE_KEY, when a job names it")
    .option("--embedder-url <url>", "the server that gets $RECAPKIT_EMBEDDER_KEY, when a job names it")
    .option("--workers <n>", "most requests in flight for each job (default: the job's)", toNumber);
  addGeneralFlags(addAccessFlags(command)).action(({ json, ...flags }: WorkerOptions & { json?: boolean }) =>
    runCommand(json, async ({ signal, onNotice }) => {
      const { runWorker } = await import("../../worker/run-worker.js");
      const report = await runWorker({ ...flags, signal, onNotice });
      return { document: report, sections: [`Stopped after ${plural(report.units, "unit")}.`] };
    }),
  );
}
