import { findSources } from "../../datasets/find-sources.js";
import { readRows } from "../../datasets/read-rows.js";
import { describeFields, describePlace, field } from "../../datasets/rows.js";
import { fatalError, RecapkitError } from "../../support/errors.js";
import { CODE_PROBLEM, FIELDS } from "../traces/fields.js";
import { readProblemText } from "../traces/read-traces.js";
import type { ExportSettings } from "./options.js";
import { OverlapIndex } from "./overlap.js";

/** A limit on the benchmarks' total text, since the index takes about a hundred bytes for each word. */
const MAX_CHARS = 50_000_000;

/** Indexes the `--exclude` problems. An unreadable row stops the export, since its problem could leak unnoticed. */
export async function readBenchmarks(settings: ExportSettings): Promise<OverlapIndex> {
  const { exclude, excludeField, encoding, signal, onNotice } = settings;
  const problems: string[] = [];
  let chars = 0;
  const expected = [...(excludeField ? [excludeField] : []), ...FIELDS.problem, ...FIELDS.id, CODE_PROBLEM, "answer"];
  for (const source of await findSources(exclude, { signal, onNotice, allConfigsAndSplits: true })) {
    const before = problems.length;
    for await (const input of readRows([source], { encoding, expected, signal })) {
      const where = `--exclude ${describePlace(input.place)}`;
      if ("fault" in input) throw fatalError({ ...input.fault, message: `${where}: ${input.fault.message}` });
      const named = excludeField ?? (field(input.row, CODE_PROBLEM) === undefined ? undefined : CODE_PROBLEM);
      const { problem } = readProblemText(input.row, undefined, named);
      if (problem.trim() === "") {
        const remedy = `Name its field with --exclude-field (it has: ${describeFields(input.row)}).`;
        throw new RecapkitError("no_problem", `${where}: no problem was found. ${remedy}`);
      }
      problems.push(problem);
      chars += problem.length;
      if (chars > MAX_CHARS)
        throw new RecapkitError(
          "too_large",
          "--exclude holds over 50 MB of problems. Name only the benchmark's test files.",
        );
    }
    if (problems.length === before) throw new RecapkitError("no_rows", `--exclude ${source.name} holds no rows.`);
  }
  return new OverlapIndex(problems);
}
