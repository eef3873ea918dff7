import { createInterface } from "node:readline";
import { execa } from "execa";
import { codeOf, RecapkitError } from "./errors.js";

export const INSTALL_COMMANDS = {
  ffmpeg: "apt install ffmpeg, brew install ffmpeg, or conda install -c conda-forge ffmpeg",
  "yt-dlp": 'pip install -U "yt-dlp[default,deno]"',
} as const;

interface ProgramOptions {
  input?: string;
  cwd?: string;
  signal?: AbortSignal;
  /** In seconds. After this the program is killed and `timedOut` is set. */
  timeout?: number;
  onOutput?: (chunk: Buffer) => void;
  onLog: (line: string) => void;
}

/** Runs a program without a shell and streams its output. A non-zero exit is returned, not thrown. */
export async function runProgram(
  program: "ffmpeg" | "ffprobe" | "yt-dlp",
  args: readonly string[],
  { input, cwd, signal, timeout = 0, onOutput, onLog }: ProgramOptions,
): Promise<{ succeeded: boolean; timedOut: boolean }> {
  signal?.throwIfAborted();
  const child = execa(program, args, {
    ...(input === undefined ? { stdin: "ignore" } : { input }),
    cwd,
    cancelSignal: signal,
    timeout: Math.ceil(timeout * 1000),
    // On an interrupt, yt-dlp also ends the ffmpeg that it started.
    killSignal: "SIGINT",
    buffer: false,
    reject: false,
    env: { AV_LOG_FORCE_NOCOLOR: "1" },
  });
  createInterface({ input: child.stderr }).on("line", onLog);
  const readOutput = async (): Promise<void> => {
    for await (const chunk of child.stdout) onOutput?.(chunk);
  };
  const [result] = await Promise.all([
    child,
    readOutput().catch((error) => {
      child.kill("SIGKILL");
      if (codeOf(error) !== "ERR_STREAM_PREMATURE_CLOSE") throw error;
    }),
  ]);
  signal?.throwIfAborted();
  if (result.code === "ENOENT") {
    const remedy = INSTALL_COMMANDS[program === "ffprobe" ? "ffmpeg" : program];
    throw new RecapkitError("missing_program", `${program} is not on the PATH. To get it: ${remedy}`);
  }
  if (result.code !== undefined) throw result.cause;
  return { succeeded: !result.failed, timedOut: result.timedOut };
}
