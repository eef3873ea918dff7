import { type Command, Option } from "commander";
import { pageSections } from "../../evaluation/eval-output.js";
import { runCommand } from "../../jobs/command/run-command.js";

export function compareCommand(parent: Command): void {
  parent
    .command("compare")
    .summary("set two evaluations side by side")
    .description(
      "Set two evaluations side by side on the items that they share: B less A, with its interval, and what flipped.",
    )
    .argument("<A>", "the --out of memento eval or drama eval")
    .argument("<B>", "another of the same kind")
    .option("--plot <file>", "draw both runs' accuracy by cache size, as SVG")
    .addOption(new Option("--markdown", "print Markdown").conflicts("json"))
    .option("--json", "print one JSON document")
    .action((a: string, b: string, { json, markdown, plot }: { json?: boolean; markdown?: boolean; plot?: string }) =>
      runCommand(
        json,
        async ({ signal }) => {
          const { compareRuns } = await import("../../evaluation/compare/compare-runs.js");
          const { comparisonPage } = await import("../../evaluation/compare/page.js");
          const { markdownOf } = await import("../../evaluation/page.js");
          const document = await compareRuns({ a, b, plot, signal });
          const page = comparisonPage(document);
          const sections = markdown
            ? [markdownOf("Comparison", page).trimEnd()]
            : [...pageSections(page), plot && `Drawn in ${plot}.`];
          return { document, sections };
        },
        { resumes: false },
      ),
    );
}
