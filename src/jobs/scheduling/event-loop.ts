import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";

/**
 * Lets callers go on one to a turn of the event loop. Work that hundreds began in one turn would hold back the requests
 * that are ready to go, and could silence a worker for long enough to seem dead.
 */
export function takingTurns(): () => Promise<void> {
  const inOrder = pLimit(1);
  return () => inOrder(() => setImmediate());
}
