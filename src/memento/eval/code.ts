import { findSources } from "../../datasets/find-sources.js";
import { readRows } from "../../datasets/read-rows.js";
import { describePlace, field, type Row } from "../../datasets/rows.js";
import { RecapkitError } from "../../support/errors.js";
import { listField } from "../traces/memento-shapes.js";

/** The generated programs, in the format that LiveCodeBench's grader reads. recapkit never runs them. */
export const CODE_FILE = "livecodebench.json";

/** LiveCodeBench's rows hold their hidden tests, which can be very large. */
export const MAX_CODE_ROW_CHARS = 500 * 2 ** 20;

export interface CodeGrade {
  passed: boolean;
  /** The program that was run. */
  code?: string;
}

/** Each sample's grade, by the problem's `question_id`. */
export type CodeGrades = Map<string, CodeGrade[]>;

/** Extracts the last Python code block of an answer, or else its last block with no language. */
export function findCode(answer: string): string | undefined {
  const blocks: { language: string; lines: string[] }[] = [];
  let open: { language: string; indent: string; lines: string[] } | undefined;
  for (const line of answer.split(/\r?\n/)) {
    const fence = line.includes("```") ? /^(?:([ \t]*)|[^`]*:[ \t]*)```[ \t]*([\w+#]*)$/.exec(line.trimEnd()) : null;
    if (!fence) open?.lines.push(line.startsWith(open.indent) ? line.slice(open.indent.length) : line);
    else if (open && fence[2] === "") {
      blocks.push(open);
      open = undefined;
    } else open = { language: fence[2].toLowerCase(), indent: fence[1] ?? "", lines: [] };
  }
  const block =
    blocks.findLast(({ language }) => language.startsWith("py")) ?? blocks.findLast(({ language }) => !language);
  return block?.lines.join("\n").trimEnd() || undefined;
}

/** Reads the grades in one row of the grader's `_eval_all.json`. */
export function gradesInRow(row: Row): CodeGrade[] | undefined {
  const codes = listField(row, "code_list");
  return listField(row, "graded_list")?.map((passed, at) => ({
    passed: passed === true,
    code: codes && String(codes[at]),
  }));
}

export async function readGrades(files: readonly string[], signal: AbortSignal | undefined): Promise<CodeGrades> {
  const grades: CodeGrades = new Map();
  const expected = ["question_id", "graded_list"];
  for await (const input of readRows(await findSources(files, { signal }), { encoding: "utf-8", expected, signal })) {
    const found = "row" in input && gradesInRow(input.row);
    if (!found) {
      const reason = "fault" in input ? input.fault.message : "it has no graded_list.";
      throw new RecapkitError(
        "bad_format",
        `--grades ${describePlace(input.place)}: ${reason} Name the grader's file that ends in _eval_all.json.`,
      );
    }
    grades.set(String(field(input.row, "question_id")), found);
  }
  return grades;
}
