import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";

/**
 * Returns a function that resumes one waiting caller per event-loop turn, so that timers and I/O are not starved.
 * Otherwise hundreds of units could start in one turn, delaying requests and making a worker miss its heartbeats.
 */
export function createEventLoopYielder(): () => Promise<void> {
  const serially = pLimit(1);
  return () => serially(() => nextTurn());
}

/** Returns a function that collects the items added in one event-loop turn, and then flushes them together. */
export function batchPerTurn<Item>(flush: (items: Item[]) => void): (item: Item) => void {
  const items: Item[] = [];
  return (item) => {
    if (items.push(item) === 1) setImmediate(() => flush(items.splice(0)));
  };
}
