import { styleText } from "node:util";
import { createLogUpdate } from "log-update";
import { number } from "../../../jobs/command/render.js";
import { plural } from "../../../support/text.js";
import type { GenerateProgress } from "./options.js";

const DRAW_EVERY_MS = 40;
const BAR_WIDTH = 20;

export interface GenerationDisplay {
  show(progress: GenerateProgress): void;
  close(): void;
}

/** Shows a generation as it runs: with a status line on a terminal, else as text on stdout and evictions on stderr. */
export function createDisplay(printsText: boolean): GenerationDisplay {
  let blocks = 0;
  const evictionNote = ({ evicted_tokens, cached_tokens }: GenerateProgress): string =>
    `block ${++blocks} evicted: ${plural(evicted_tokens, "token")} freed, ${number(cached_tokens)} in the cache`;
  if (printsText && process.stdout.isTTY && process.env.TERM !== "dumb") return createLiveDisplay(evictionNote);
  let endsLine = true;
  return {
    show(progress) {
      if (printsText && progress.text) {
        process.stdout.write(progress.text);
        endsLine = progress.text.endsWith("\n");
      }
      if (progress.evicted_tokens > 0) process.stderr.write(`[${evictionNote(progress)}]\n`);
    },
    close: () => void (endsLine || process.stdout.write("\n")),
  };
}

function createLiveDisplay(evictionNote: (progress: GenerateProgress) => string): GenerationDisplay {
  const screen = createLogUpdate(process.stdout, { showCursor: true });
  const paint = (style: "dim" | "cyan" | "yellow", text: string): string =>
    process.stdout.hasColors() ? styleText(style, text) : text;
  const highlightTags = (text: string): string => text.replace(/<\|\w+\|>|<\/?think>/g, (mark) => paint("cyan", mark));
  let startedAt = 0;
  let drawnAt = 0;
  let line = "";
  let followsNote = false;
  return {
    show(progress) {
      const now = performance.now();
      startedAt ||= now;
      // Remove control characters, so that a model's output cannot send escape codes to the terminal.
      const text = progress.text.replaceAll("\t", "    ").replace(/[^\P{Cc}\n]/gu, "");
      const lines = (line + (followsNote ? text.replace(/^\n/, "") : text)).split("\n");
      followsNote = progress.evicted_tokens > 0;
      line = followsNote ? "" : (lines.pop() as string);
      // Only text still on the screen can be redrawn, so each full row is printed for good and leaves `line`.
      const { columns } = process.stdout;
      while (line.length >= columns && columns > 1) {
        const end = line.lastIndexOf(" ", columns - 1) + 1 || [...line].slice(0, columns).join("").length;
        lines.push(line.slice(0, end));
        line = line.slice(end);
      }
      for (const finished of lines) screen.persist(`${highlightTags(finished)}\n`);
      if (followsNote) screen.persist(paint("yellow", `── ${evictionNote(progress)} ──`));
      if (lines.length === 0 && now - drawnAt < DRAW_EVERY_MS) return;
      drawnAt = now;
      screen(
        `${highlightTags(line)}\n\n${paint("dim", statusLine(progress, (now - startedAt) / 1000).slice(0, columns || undefined))}`,
      );
    },
    close() {
      screen.clear();
      if (line) screen.persist(highlightTags(line));
      screen.done();
    },
  };
}

/** The bar is the share of all tokens so far that have not been evicted. */
function statusLine({ cached_tokens, full_tokens, tokens }: GenerateProgress, seconds: number): string {
  const bar = "█".repeat(Math.round((BAR_WIDTH * cached_tokens) / full_tokens)).padEnd(BAR_WIDTH, "░");
  const speed = seconds > 0.5 ? ` | ${((tokens - 1) / seconds).toFixed(0)} tokens/s` : "";
  return `Cache: ${number(cached_tokens)} tokens ${bar} ${number(full_tokens - cached_tokens)} evicted${speed}`;
}
