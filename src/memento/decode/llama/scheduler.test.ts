import fc from "fast-check";
import { expect, it } from "vitest";
import { EvictionRule } from "../eviction/eviction.js";
import { DEFAULT_EVICTION } from "../eviction/eviction-options.js";
import { Scheduler } from "./scheduler.js";

const idsOf = (text) => [...text].map((character) => character.charCodeAt(0));
const [blockStart, blockEnd, summaryStart, summaryEnd] = idsOf("[]()");
const DELIMITERS = { blockStart, blockEnd, summaryStart, summaryEnd };
const OWN = [{ start: 0, end: Infinity }];

/** Like a real KV entry, a fake cell's value depends on its token, its position and every cell that it attends to. */
const cellOf = (token, position, inView) => ({
  position,
  value: inView.reduce((hash, { value }) => (hash * 31 + value) % 1_000_003, token + 257 * position),
});

/** A fake cache that throws on the same misuse as llama.cpp. */
function strictCache(cells, slots, batchTokens) {
  const held = Array.from({ length: slots }, () => []);
  const requireRoom = () => expect(held.flat().length).toBeLessThanOrEqual(cells);
  return {
    cells,
    slots,
    batchTokens,
    keepsHistory: true,
    held,
    async feed(chunks) {
      expect(chunks.flatMap(({ tokens }) => tokens).length).toBeLessThanOrEqual(batchTokens);
      const logits = chunks.map(({ slot, position, tokens, wantsLogits }) => {
        const own = held[slot];
        if (own.length > 0 && own.at(-1).position !== position - 1) throw new Error("Positions are not consecutive.");
        for (const [offset, token] of tokens.entries()) own.push(cellOf(token, position + offset, own));
        return wantsLogits ? Float32Array.of(own.at(-1).value) : undefined;
      });
      requireRoom();
      return logits;
    },
    remove(slot, { start, end }) {
      held[slot] = held[slot].filter(({ position }) => position < start || position >= end);
    },
    clear: (slot) => held.splice(slot, 1, []),
    share: (from, to, count) => held[to].push(...held[from].filter(({ position }) => position < count)),
    skipTo: async (slot, position) =>
      held[slot].length > 0 && held[slot].push({ ...held[slot].pop(), position: position - 1 }),
    savedBytes: (slot) => held[slot].length,
    save: async (slot) => [...held[slot]],
    async restore(slot, saved) {
      held[slot].push(...saved);
      requireRoom();
    },
  };
}

/** The reference: runs one task alone, and returns each response token's logits and the peak cache size. */
function runAlone({ prompt, response, eviction }) {
  const tokens = idsOf(prompt + response);
  const rule = new EvictionRule(DELIMITERS, eviction, OWN);
  let cells = [];
  let peak = 0;
  const logits = tokens.map((token, position) => {
    cells.push(cellOf(token, position, cells));
    peak = Math.max(peak, cells.length);
    const { value } = cells.at(-1);
    const gone = rule.feed(token);
    if (gone) cells = cells.filter((cell) => cell.position < gone.start || cell.position >= gone.end);
    if (!gone || !eviction.restartMode) return value;
    cells = cells.reduce((done, cell) => done.concat(cellOf(tokens[cell.position], cell.position, done)), []);
    return cells.at(-1).value;
  });
  return { logits: logits.slice(prompt.length - 1), peak };
}

function run(engine, { prompt, response, eviction, cancelAt }) {
  const logits = [];
  const cancel = new AbortController();
  const sequence = engine.prepare({
    prompt: { tokens: Int32Array.from(idsOf(prompt)), assistantTurns: OWN },
    eviction,
    maxTokens: Infinity,
    signal: cancel.signal,
    next([value]) {
      if (logits.length === cancelAt && cancelAt < response.length) cancel.abort("cancelled");
      return idsOf(response)[logits.push(value) - 1];
    },
  });
  return engine.run(sequence).then(({ peak }) => ({ logits, peak }), String);
}

const anyText = fc.string({
  unit: fc.constantFrom(..."[]()ab", "[abab](a)", "[bbbbbb] (b)"),
  maxLength: 12,
  size: "max",
});
const anyTask = fc.record({
  prompt: fc
    .tuple(fc.constantFrom("", "p".repeat(20), `${"p".repeat(24)}q`), anyText)
    .map((parts) => parts.join("") || "p"),
  response: anyText,
  cancelAt: fc.nat(200),
  eviction: fc.record({
    keepLastNBlocks: fc.constantFrom(0, 0, 1, -1),
    maskDelimiters: fc.boolean(),
    keepLastBlockForAnswer: fc.boolean(),
    restartMode: fc.boolean(),
    maxBlockTokens: fc.constant(0),
  }),
});

it("gives every sequence the logits that it has alone, however tight the cache, and leaks no cell", async () => {
  const seen = { swapped: 0, recomputed: 0, sharedTokens: 0 };
  const anyEngine = fc.record({
    spare: fc.nat(40),
    slots: fc.integer({ min: 1, max: 6 }),
    batch: fc.integer({ min: 6, max: 40 }),
    swapBytes: fc.nat(150),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(anyTask, { minLength: 4, maxLength: 8 }),
      anyEngine,
      async (tasks, { spare, slots, batch, swapBytes }) => {
        const expected = tasks.map(runAlone);
        const cache = strictCache(Math.max(...expected.map(({ peak }) => peak)) + 1 + spare, slots, batch);
        const engine = new Scheduler(cache, DELIMITERS, { positions: Infinity, swapBytes });
        expect(await Promise.all(tasks.map((task) => run(engine, task)))).toEqual(
          tasks.map(({ cancelAt, response }, index) => (cancelAt < response.length ? "cancelled" : expected[index])),
        );
        expect(cache.held.flat()).toEqual([]);
        expect(engine.load).toEqual({ running: 0, waiting: 0, cells: 0, swappedBytes: 0 });
        for (const name of Object.keys(seen)) seen[name] += engine.totals[name];
      },
    ),
    { numRuns: 600 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(5);
});

it("fails the sequences of a batch that fails, and goes on with those that wait", async () => {
  const cache = strictCache(100, 1, 8);
  const { feed } = cache;
  cache.feed = () => {
    cache.feed = feed;
    return Promise.reject(new Error("out of memory"));
  };
  const engine = new Scheduler(cache, DELIMITERS, { positions: Infinity, swapBytes: 0 });
  const task = { prompt: "pp", response: "[a](b)c", eviction: DEFAULT_EVICTION };
  expect(await Promise.all([run(engine, task), run(engine, task)])).toEqual(["Error: out of memory", runAlone(task)]);
});
