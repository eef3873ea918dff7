import { z } from "zod";
import { option } from "../../support/options/declare.js";
import { plural } from "../../support/text.js";
import type { Estimate } from "../cost/estimate-job.js";
import type { Hooks, Outcome } from "./command.js";
import { dollars, number, tallyLine, usageTable } from "./render.js";

export const estimateFlag = option(z.boolean().optional(), {
  help: "print the likely calls, tokens and cost, and send nothing",
});

export const COST_LIMIT_ADVICE =
  "The next call might not have fitted. To go on, run again with a higher --max-cost; --estimate gives the total.";

/** Awaits a job. If Ctrl-C stops it, tells the user how many rows `out` holds so far. */
export async function withStopNotice<Report>(
  job: Promise<Report>,
  hooks: Hooks,
  out: string,
  noun = "row",
): Promise<Report> {
  try {
    return await job;
  } catch (error) {
    if (!hooks.signal.aborted) throw error;
    const { readStatus } = await import("../state/status.js");
    const status = await readStatus(out).catch(() => undefined);
    const spent = status?.usage?.cost_usd ? ` ${dollars(status.usage.cost_usd)} spent.` : "";
    if (status?.rows) hooks.onNotice(`${out} holds ${plural(status.rows.written, noun)} so far.${spent}`);
    throw error;
  }
}

/** What `--estimate` prints. `material` names what the input's tokens were counted in, such as "thinking". */
export function describeEstimate(estimate: Estimate, material: string, noun = "row"): Outcome {
  const { rows, usage } = estimate;
  return {
    document: estimate,
    sections: [
      `${plural(rows.read, noun)} read: ${number(rows.usable)} usable, with about ${number(estimate.input_tokens)} tokens of ${material}.`,
      rows.failed > 0 && `These would fail, at no cost: ${tallyLine(estimate.failed_by_cause)}.`,
      usage.calls === 0 ? "No model would be called, so it costs nothing." : usageTable(usage),
      usage.calls > 0 &&
        "Nothing was sent. This is the whole input from scratch: stored replies and prefix caching\nlower the cost, and a reasoning model's thinking adds to it. For exact figures on a sample, run with --limit 50.",
    ],
  };
}
