import { EXIT, type Hooks, type Outcome } from "../jobs/command/command.js";
import { describeError, RecapkitError } from "../support/errors.js";
import { ProgressDisplay } from "./progress-display.js";

export function printJson(document: object): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}

/**
 * What every command shares: progress on stderr, Ctrl-C, the result on stdout, and the exit code. The last argument words
 * the Ctrl-C notices: whether a rerun `resumes`, and whether the command `awaitsReplies` from a model before it stops.
 */
export async function runCommand(
  json: boolean | undefined,
  work: (hooks: Hooks) => Promise<Outcome>,
  { resumes = true, awaitsReplies = resumes }: { resumes?: boolean; awaitsReplies?: boolean } = {},
): Promise<void> {
  const display = new ProgressDisplay();
  const interruption = new AbortController();
  const interrupt = (): void => {
    if (interruption.signal.aborted) process.exit(EXIT.interrupted);
    if (awaitsReplies)
      display.notice("Stopping. Any model replies on their way get 10 seconds; Ctrl-C again stops at once.");
    interruption.abort(
      new RecapkitError("interrupted", resumes ? "Stopped. Run the same command to go on." : "Stopped."),
    );
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  try {
    const { document, sections, hasFaults, afterPrinting } = await work({
      signal: interruption.signal,
      onProgress: (progress) => display.show(progress),
      onNotice: (message) => display.notice(message),
    });
    display.close();
    if (json) printJson(document);
    else if (sections.length > 0) process.stdout.write(`${sections.filter(Boolean).join("\n\n")}\n`);
    process.exitCode = hasFaults ? EXIT.faults : EXIT.done;
    afterPrinting?.();
  } catch (thrown) {
    display.close();
    const { aborted, reason } = interruption.signal;
    const error = describeError(aborted ? reason : thrown);
    process.stderr.write(`${aborted ? "" : "error: "}${error.message}\n`);
    if (json) printJson({ error });
    process.exitCode = aborted ? EXIT.interrupted : EXIT.couldNotRun;
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}
