const OURS = /(?:^|\) )recapkit: (.+)/;
const EXCEPTION = /\b(\w*(?:Error|Exception)): (.+)|: error: (.+)/;
/** What vLLM's outer processes report when an inner one has failed. */
const SECONDARY = /initialization failed|EngineDeadError|See (?:root cause|stack trace)|CancelledError|: cancelled$/i;
/** The plugin's advice on turning it off, which `--vllm-args` refuses. */
const FOR_PLAIN_VLLM = / To run it with nothing evicted.*/;
/** A process that the system kills leaves no exception, and another reports its death. */
const DEATH = /\] (.* died unexpectedly.*)/;
const SHOWN_LINES = 10;
const LINE_CHARS = 1000;

/** Picks the cause of a failure out of vLLM's log, where its processes each print a long traceback. */
export class FailureCause {
  /** The plugin's own reason for refusing to start. */
  refusal: string | undefined;
  private exception: string | undefined;
  private death: string | undefined;
  private readonly lastLines: string[] = [];

  read(whole: string): void {
    const line = whole.slice(0, LINE_CHARS).trim();
    if (line === "") return;
    if (this.lastLines.push(line) > SHOWN_LINES) this.lastLines.shift();
    if (/\b(?:DEBUG|INFO|WARNING) \d/.test(line) || SECONDARY.test(line)) return;
    this.death ??= DEATH.exec(line)?.[1];
    const [exception, kind, message, usage] = EXCEPTION.exec(line) ?? [];
    this.exception = usage ?? exception ?? this.exception;
    const refusal = OURS.exec(line)?.[1] ?? (kind === "RecapkitError" ? message : undefined);
    this.refusal = refusal?.replace(FOR_PLAIN_VLLM, "") ?? this.refusal;
  }

  /** The last exception that is not only a consequence of another. */
  get error(): string | undefined {
    return this.exception ?? (this.death && `${this.death} The most common cause is a lack of memory.`);
  }

  get tail(): string {
    return this.lastLines.join("\n");
  }
}
