import { type Command, Option } from "commander";
import type { RunningServer } from "../../http/server.js";
import { EXIT, type Hooks } from "./command.js";
import { toNumber } from "./flags.js";
import { runCommand } from "./run-command.js";

export interface ServerFlags {
  json?: boolean;
  untilStdinCloses?: boolean;
}

export function addServerFlags(command: Command, port: number): Command {
  return command
    .optionsGroup("Server:")
    .option("--port <n>", `0 takes any free one (default: ${port})`, toNumber)
    .option("--host <address>", "(default: 127.0.0.1)")
    .option(
      "--token <secret>",
      "a bearer token that clients must send (default: $RECAPKIT_TOKEN, which keeps it out of ps)",
    )
    .addOption(new Option("--until-stdin-closes", "end with the process that started it").hideHelp());
}

/** Prints the URL once the server is ready, and closes it cleanly on Ctrl-C or SIGTERM. */
export async function runServer(
  { json, untilStdinCloses, isQuick }: ServerFlags & { isQuick?: boolean },
  start: (hooks: Hooks) => Promise<{ server: RunningServer; summary: string }>,
): Promise<void> {
  let running: RunningServer | undefined;
  await runCommand(
    json,
    async (hooks) => {
      const { server, summary } = await start(hooks);
      running = server;
      return { document: { url: server.url }, sections: [`Ready on ${server.url}\n${summary}`] };
    },
    { resumes: false },
  );
  if (!running) return;
  const { close } = running;
  let isStopping = false;
  const stop = (): void => {
    if (isStopping) return;
    isStopping = true;
    // A request to a model that nobody waits for would keep the process alive.
    close().then(() => process.exit(EXIT.done));
  };
  const interrupt = (): void => {
    if (isStopping) process.exit(EXIT.interrupted);
    if (!isQuick) process.stderr.write("Stopping. Requests in hand get 30 seconds; Ctrl-C again stops at once.\n");
    stop();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  if (untilStdinCloses) process.stdin.on("end", stop).resume();
}
