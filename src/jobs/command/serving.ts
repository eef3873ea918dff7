import { z } from "zod";
import type { RunningServer } from "../../http/server.js";
import { option } from "../../support/options/declare.js";
import { EXIT, type Outcome } from "./command.js";

export const serverFlags = {
  untilStdinCloses: option(z.boolean().optional(), { help: "end with the process that started it", cli: "hidden" }),
};

/** Prints the server's URL, then runs until Ctrl-C or SIGTERM closes it. `stopsAtOnce` omits the notice about waiting. */
export function serving(
  server: RunningServer,
  summary: string,
  { untilStdinCloses, stopsAtOnce }: { untilStdinCloses?: boolean; stopsAtOnce?: boolean },
): Outcome {
  let isStopping = false;
  const stop = (): void => {
    if (isStopping) return;
    isStopping = true;
    // Exit explicitly, because an abandoned request to a model would keep the process alive.
    server.close().then(() => process.exit(EXIT.done));
  };
  const interrupt = (): void => {
    if (isStopping) process.exit(EXIT.interrupted);
    if (!stopsAtOnce) process.stderr.write("Stopping. Requests in hand get 30 seconds; Ctrl-C again stops at once.\n");
    stop();
  };
  return {
    document: { url: server.url },
    sections: [`Ready on ${server.url}\n${summary}`],
    afterPrinting() {
      process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
      if (untilStdinCloses) process.stdin.on("end", stop).resume();
    },
  };
}
