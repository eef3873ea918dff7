import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, sep } from "node:path";
import { codeOf, RecapkitError } from "../../support/errors.js";
import { shareableJson } from "../../support/shareable.js";
import { lockState } from "../state/open-state.js";
import { STATE_FOLDER, STATE_ROOT } from "../state/state-folder.js";
import { StateStore } from "../state/store.js";
import { FAILURES_FILE, REPORT_FILE, type RowCounts, shareableFailures } from "./row-ledger.js";

const SPLIT_FILE = /^([a-z]+)(?:-\d+-of-\d+\.parquet|\.jsonl)$/;
const SYSTEM_FILES = [".DS_Store", "Thumbs.db"];

export interface JobFiles {
  /** The files and folders that the job may write, besides the report and the failures. */
  outputs: string[];
  /** The dataset splits that the job writes into those folders. The default is `train`. */
  splits?: string[];
  /** The paths of outputs that go outside the folder, for a job whose `--out` is a file. */
  destinations?: Record<string, string>;
  /** The names of the files that it reads, which no output may replace. */
  inputs: string[];
  /** The `outputs` that hold this machine's paths. They go into the folder's `.gitignore`, so that they are not uploaded. */
  localOnly?: string[];
}

/** Whether `path` is `place` or lies inside it, following links. False if either does not exist. */
export function isWithin(path: string, place: string): boolean {
  if (!existsSync(path) || !existsSync(place)) return false;
  return `${realpathSync(path)}${sep}`.startsWith(`${realpathSync(place)}${sep}`);
}

type Move = [from: string, to: string];

/** Makes all the moves, or undoes them if one fails. Windows refuses to move a file that another program has open. */
function renameAll(moves: readonly Move[]): void {
  for (const [index, [from, to]] of moves.entries()) {
    try {
      renameSync(from, to);
    } catch (error) {
      for (const [source, target] of moves.slice(0, index).reverse()) renameSync(target, source);
      if (!["EPERM", "EBUSY"].includes(codeOf(error) ?? "")) throw error;
      const remedy = "Close any program that has it open, and run the same command; nothing stored is lost.";
      throw new RecapkitError("file_in_use", `${from} cannot be moved (${codeOf(error)}). ${remedy}`);
    }
  }
}

/** An output folder, locked for one run. Files are written to `staging`, and `publish` moves them into place. */
export class OutputFolder {
  readonly staging: string;
  readonly store: StateStore;
  readonly inputs: readonly string[];
  private readonly isNew: boolean;
  private readonly outputNames: string[];
  private readonly localOnly: string[];
  private readonly resources: { close(): unknown }[] = [];
  private readonly finalPath: (name: string) => string;

  constructor(
    readonly path: string,
    { outputs, splits = ["train"], destinations, inputs, localOnly = [] }: JobFiles,
  ) {
    this.inputs = inputs;
    this.localOnly = localOnly;
    this.outputNames = [...outputs, FAILURES_FILE, REPORT_FILE];
    this.finalPath = (name) => destinations?.[name] ?? join(path, name);
    if (this.outputNames.some((name) => inputs.some((input) => isWithin(input, this.finalPath(name)))))
      throw new RecapkitError("bad_option", "The output would replace its own input. Choose another --out.");
    if (existsSync(path) && !statSync(path).isDirectory())
      throw new RecapkitError("bad_option", `--out ${path} is a file. Name a folder.`);
    const usersFile = this.findUsersFileAtRisk(splits);
    if (usersFile) {
      const cause = `${join(path, usersFile)} is not ours, and would be replaced.`;
      throw new RecapkitError("folder_not_empty", `${cause} Move it, or choose another --out.`);
    }
    this.isNew = !existsSync(path);
    this.closeLater({ close: lockState(path) });
    try {
      this.store = this.closeLater(new StateStore(path));
      this.store.prepare();
      this.staging = join(path, STATE_FOLDER, "staging");
      const clear = (): void => rmSync(this.staging, { recursive: true, force: true });
      clear();
      mkdirSync(this.staging);
      this.closeLater({ close: clear });
    } catch (error) {
      for (const resource of this.resources.reverse()) resource.close();
      throw error;
    }
  }

  /** Finds a user's file that publishing would replace. In a folder that we made, only output subfolders are checked. */
  private findUsersFileAtRisk(splits: string[]): string | undefined {
    const present = this.outputNames.filter((name) => existsSync(join(this.path, name)));
    if (!existsSync(join(this.path, STATE_ROOT))) return present[0];
    return present
      .filter((name) => statSync(join(this.path, name)).isDirectory())
      .flatMap((name) =>
        readdirSync(join(this.path, name))
          .filter((file) => !SYSTEM_FILES.includes(file) && !splits.includes(SPLIT_FILE.exec(file)?.[1] ?? ""))
          .map((file) => join(name, file)),
      )[0];
  }

  /** Registers a resource to be closed with the folder, in reverse order of registration. */
  closeLater<Resource extends { close(): unknown }>(resource: Resource): Resource {
    this.resources.push(resource);
    return resource;
  }

  /** How many rows the folder's files hold. */
  get publishedRows(): number {
    return this.store.get<number>("meta", "published_rows") ?? 0;
  }

  /** Replaces the folder's files with the staged ones, and writes the report without local paths and private addresses. */
  publish(report: RowCounts): void {
    const examples = report.failure_examples.map(shareableFailures(this.inputs));
    const published = { ...shareableJson(JSON.parse(JSON.stringify(report))), failure_examples: examples };
    writeFileSync(join(this.staging, REPORT_FILE), `${JSON.stringify(published, null, 2)}\n`);
    const staged = readdirSync(this.staging);
    this.addToGitignore(this.localOnly.filter((name) => staged.includes(name)));
    renameAll(
      this.outputNames.flatMap((name): Move[] => {
        // The old output is moved aside, not deleted: deleting a large folder is slow, and would expose half a dataset.
        const [place, aside] = [this.finalPath(name), join(this.staging, `old-${name}`)];
        const out: Move[] = existsSync(place) ? [[place, aside]] : [];
        return staged.includes(name) ? [...out, [join(this.staging, name), place]] : out;
      }),
    );
    this.store.put("meta", "published_rows", report.rows.written);
  }

  /** Appends to the folder's `.gitignore`, which may be the user's own. */
  private addToGitignore(outputNames: string[]): void {
    const path = join(this.path, ".gitignore");
    const text = existsSync(path) ? readFileSync(path, "utf8") : "";
    const lines = outputNames.map((name) => `/${name}`).filter((line) => !text.split(/\r?\n/).includes(line));
    if (lines.length > 0) appendFileSync(path, `${text && "\n"}# They hold local paths.\n${lines.join("\n")}\n`);
  }

  /** Removes the folder on close if this run created it. It is for a run whose input was refused. */
  discardIfNew(): void {
    const close = (): void => {
      rmSync(join(this.path, STATE_ROOT), { recursive: true });
      if (readdirSync(this.path).length === 0) rmdirSync(this.path);
    };
    if (this.isNew) this.resources.unshift({ close });
  }

  /** Closes everything, and only then throws the first error, so that the lock is always freed. */
  async close(): Promise<void> {
    const errors: unknown[] = [];
    for (const resource of this.resources.splice(0).reverse()) {
      try {
        await resource.close();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}
