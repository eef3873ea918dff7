import { join } from "node:path";
import { openRowFile, type RowFile } from "./row-files.js";
import type { Example, FileLayout } from "./targets/target.js";

export interface TokenCost {
  /** The sum of the other two. */
  tokens: number;
  video_tokens: number;
  /** For RL, this includes the room for a rollout. */
  text_tokens: number;
}

export interface FileReport {
  /** Null where no row passed: loaders refuse an empty file, so none is written. */
  name: string | null;
  rows: number;
  longest_row: ({ id: string } & TokenCost) | null;
}

/** The SFT or the RL file of an export, and its counts. */
export class TrainingFile {
  readonly report: FileReport = { name: null, rows: 0, longest_row: null };
  private file: RowFile | undefined;

  constructor(
    private readonly folder: string,
    private readonly layout: FileLayout,
  ) {}

  write(example: Example, cost: TokenCost): void {
    const { layout, report } = this;
    this.file ??= openRowFile(join(this.folder, layout.file), layout.columns);
    this.file.write(layout.row(example, report.rows++));
    report.name = layout.file;
    if (cost.tokens > (report.longest_row?.tokens ?? 0)) report.longest_row = { id: example.id, ...cost };
  }

  close(): void {
    this.file?.close();
  }
}
