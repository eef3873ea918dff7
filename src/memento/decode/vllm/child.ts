import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { untilAborted } from "../../../support/abort.js";
import { cacheFolder } from "../../../support/cache-folder.js";
import { codeOf, RecapkitError } from "../../../support/errors.js";
import { withoutPasswords } from "../../../support/text.js";
import { FailureCause } from "./failure-cause.js";
import { CHILD_MODULE, cannotRunError, lacksPackageError, vllmVariables } from "./python.js";

/** A socket's path may have about 100 bytes, and vLLM puts names of 36 in our folder. */
const MAX_TMPDIR_BYTES = 40;
/** child.py gives vLLM 15 seconds to stop. This is for when that watchdog is gone too. */
const KILL_AFTER_MS = 20_000;
/** A process that has ended stays listed until its parent collects it, which a container's first process may never do. */
const GROUP_WAIT = { mostMs: 3000, pollMs: 20 };
/** vLLM has no route that tells what it made of `--dtype auto`. */
const LOGGED_DTYPE = /LLM engine .*? dtype=torch\.(\w+)/;

type Reply = { result: unknown } | { error: { kind: string; message: string } };

/**
 * The Python process that reads a model and then becomes `vllm serve`. child.py is the other side. It has its own process
 * group, so that Ctrl-C reaches only us, and it ends that group when its stdin closes, so that it never outlives us.
 */
export class VllmChild {
  /** Only this user can open its folder, so vLLM needs no key. */
  readonly socketPath: string;
  /** Aborts once the process has ended, with the cause as its reason. */
  readonly ended: AbortSignal;
  /** The number type that vLLM has chosen, once its log has named one. */
  dtype: string | undefined;
  private cause = new FailureCause();
  private readonly channel: Duplex;
  private readonly awaited: ((reply: Reply) => void)[] = [];
  private readonly gone: Promise<void>;
  private readonly endGroup: () => void;
  private readonly log: string;
  private isReady = false;
  private isClosing = false;

  constructor(private readonly python: string) {
    const folder = mkdtempSync(join(Buffer.byteLength(tmpdir()) > MAX_TMPDIR_BYTES ? "/tmp" : tmpdir(), "recapkit-"));
    this.socketPath = join(folder, "vllm.sock");
    this.log = join(cacheFolder("logs"), `vllm-${basename(folder).slice(-6)}.log`);
    const child = spawn(python, ["-m", CHILD_MODULE, "serve", folder], {
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
      env: { ...process.env, ...vllmVariables(python), VLLM_RPC_BASE_PATH: folder },
    });
    this.channel = child.stdio[3] as Duplex;
    const onLine = (input: Readable, listener: (line: string) => void): void =>
      // A broken pipe means that the process has ended, which is reported below.
      void createInterface({ input })
        .on("line", listener)
        .on("error", () => {});
    onLine(this.channel, (line) => this.awaited.shift()?.(JSON.parse(line)));
    this.channel.on("error", () => {});
    for (const output of [child.stdout, child.stderr]) onLine(output, (line) => this.record(line));

    let killTimer: NodeJS.Timeout | undefined;
    const kill = (): void => {
      signalGroup(child.pid, "SIGKILL");
      for (const stream of child.stdio) stream?.destroy();
    };
    this.endGroup = () => {
      child.stdin.destroy();
      if (!this.ended.aborted) killTimer ??= setTimeout(kill, KILL_AFTER_MS);
    };
    const ending = new AbortController();
    this.ended = ending.signal;
    let spawnError: RecapkitError | undefined;
    child.on("error", (error) => {
      spawnError = cannotRunError(python, codeOf(error) ?? error.message);
    });
    child.on("exit", this.endGroup);
    // This comes once every process that holds the pipes has ended or is ending.
    this.gone = new Promise((resolve) =>
      child.on("close", (code, signal) => {
        clearTimeout(killTimer);
        rmSync(folder, { recursive: true, force: true });
        if (this.isClosing) rmSync(this.log, { force: true });
        ending.abort(spawnError ?? this.explainExit(code, signal));
        resolve(killGroup(child.pid));
      }),
    );
  }

  /** Calls a method of `Session` in child.py. Replies come in the order of the calls. */
  async call<Result>(method: string, ...args: unknown[]): Promise<Result> {
    this.ended.throwIfAborted();
    this.channel.write(`${JSON.stringify({ method, args })}\n`);
    const reply = await untilAborted(new Promise<Reply>((resolve) => this.awaited.push(resolve)), this.ended);
    if ("result" in reply) return reply.result as Result;
    const { kind, message } = reply.error;
    if (kind === "ModuleNotFoundError") throw await lacksPackageError(this.python, message);
    throw new RecapkitError(method === "describe" ? "bad_model" : "decode_failed", message);
  }

  /** Forgets the errors so far, which vLLM has survived. */
  markReady(): void {
    this.isReady = true;
    this.cause = new FailureCause();
  }

  /** Ends a vLLM that no longer works, and resolves with the cause. */
  async fail(): Promise<RecapkitError> {
    this.endGroup();
    await this.gone;
    return this.ended.reason;
  }

  async close(): Promise<void> {
    this.isClosing = true;
    await this.fail();
  }

  private record(line: string): void {
    const safe = withoutPasswords(line);
    this.cause.read(safe);
    this.dtype ??= LOGGED_DTYPE.exec(line)?.[1];
    try {
      mkdirSync(dirname(this.log), { recursive: true });
      appendFileSync(this.log, `${safe}\n`, { mode: 0o600 });
    } catch {
      // A full or read-only disk must not stop the model.
    }
  }

  private explainExit(code: number | null, signal: string | null): RecapkitError {
    if (this.isClosing) return new RecapkitError("shutting_down", "The model is being closed.");
    const { refusal, error, tail } = this.cause;
    if (refusal && !this.isReady) return new RecapkitError("unsupported_architecture", refusal);
    const more = `${this.log} has more.`;
    if (error && /out of memory|(?:free|available) memory|KV cache/i.test(error)) {
      const remedy = "Change --gpu-memory-utilization or --cache-tokens, or raise --tensor-parallel-size.";
      return new RecapkitError("no_cache", `vLLM has too little memory: ${error}\n${remedy} ${more}`);
    }
    const how =
      signal === "SIGKILL" ? "it was killed, most often for lack of memory." : `it ended with ${signal ?? code}.`;
    const cause = signal === "SIGKILL" ? how : (error ?? `${how}\n${tail}`);
    return new RecapkitError("decode_failed", `vLLM has stopped: ${cause.trim()}${tail && `\n${more}`}`);
  }
}

/** Returns whether the group still has a process. `leader` is undefined if it never started. */
function signalGroup(leader: number | undefined, signal: "SIGKILL" | 0): boolean {
  try {
    return leader !== undefined && process.kill(-leader, signal);
  } catch {
    return false;
  }
}

/** Ends what is left of a process group, and waits until it is gone, so that the GPU is free for the next command. */
async function killGroup(leader: number | undefined): Promise<void> {
  const deadline = performance.now() + GROUP_WAIT.mostMs;
  if (!signalGroup(leader, "SIGKILL")) return;
  while (signalGroup(leader, 0) && performance.now() < deadline) await sleep(GROUP_WAIT.pollMs);
}
