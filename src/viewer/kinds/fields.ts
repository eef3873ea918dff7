import type { Row } from "../../datasets/rows.js";
import type { Fields } from "../api.js";

/** A browser takes seconds to lay out a longer text. */
const MAX_SHOWN_CHARS = 500_000;

export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (value instanceof Uint8Array) return `(${value.length} bytes)`;
  return JSON.stringify(value ?? null, (_, inner) => (typeof inner === "bigint" ? Number(inner) : inner), 2);
}

/** Converts any row to text fields. Each chat turn becomes its own field, since JSON would escape its line breaks. */
export function toFields(row: Row): Fields {
  const isTurn = (turn: unknown): turn is { role: string; content: unknown } =>
    typeof turn === "object" && turn !== null && "role" in turn && "content" in turn;
  return Object.entries(row)
    .flatMap(([name, value]) =>
      Array.isArray(value) && value.length > 0 && value.every(isTurn)
        ? value.map(({ role, content }) => ({ name: `${name}: ${textOf(role)}`, text: textOf(content) }))
        : [{ name, text: textOf(value) }],
    )
    .map(({ name, text }) => ({ name, text: truncate(text) }));
}

function truncate(text: string): string {
  const excess = text.length - MAX_SHOWN_CHARS;
  return excess > 0 ? `${text.slice(0, MAX_SHOWN_CHARS)}\n… and ${excess} more characters` : text;
}
