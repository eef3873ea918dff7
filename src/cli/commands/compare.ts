import { z } from "zod";
import { compareOptions } from "../../evaluation/compare/options.js";
import { renderForTerminal } from "../../evaluation/eval-output.js";
import { defineCommand } from "../../jobs/command/command.js";
import { option } from "../../support/options/declare.js";

export const command = defineCommand({
  description:
    "Set two evaluations side by side on the items that they share: B minus A, with its interval, and what flipped.",
  options: compareOptions,
  flags: { markdown: option(z.boolean().optional(), { help: "print Markdown", conflicts: ["json"] }) },
  common: ["plot", "markdown"],
  interrupt: { resumes: false },
  async run(options, { markdown }) {
    const { compareRuns } = await import("../../evaluation/compare/compare-runs.js");
    const { comparisonPage, flipSections } = await import("../../evaluation/compare/page.js");
    const { renderMarkdown } = await import("../../evaluation/page.js");
    const document = await compareRuns(options);
    const page = [...comparisonPage(document), ...flipSections(document)];
    const sections = markdown
      ? [renderMarkdown("Comparison", page).trimEnd()]
      : [...renderForTerminal(page), options.plot && `Drawn in ${options.plot}.`];
    return { document, sections };
  },
});
