import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import type { TableFacts, TableInfo } from "../../api.js";
import { useKeys } from "../hooks.js";
import { whole } from "../words.js";

const TYPING_PAUSE_MS = 250;

export interface FilterProps {
  table: TableInfo;
  facts: TableFacts | undefined;
  query: URLSearchParams;
  /** Sets a URL parameter. An empty value removes it. */
  set(name: string, value: string, replace?: boolean): void;
}

export function Filters({ table, facts, query, set }: FilterProps): ReactNode {
  const choice = (
    name: string,
    label: string,
    options: [value: string, label: string][],
    className?: string,
  ): ReactNode => {
    const chosen = query.get(name) ?? "";
    const all = chosen === "" || options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
    return (
      <select
        key={name}
        aria-label={label}
        className={className}
        value={chosen}
        onChange={({ target }) => set(name, target.value)}
      >
        <option value="">{name === "sort" ? "In the files' order" : `${label}: any`}</option>
        {all.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    );
  };
  const sortable = table.columns.filter(
    ({ name, type }) => facts?.filled.includes(name) && type !== "text" && type !== "category",
  );
  return (
    <div className="row filters">
      <Search
        label={`Search ${table.label.toLowerCase()}`}
        text={query.get("q") ?? ""}
        search={(text) => set("q", text, query.has("q"))}
      />
      {table.columns.map(({ name, label }) => {
        const counts = facts?.categories[name] ?? [];
        const isOfUse = counts.length > (name === "fault" ? 0 : 1) || query.has(`is.${name}`);
        return (
          isOfUse &&
          choice(
            `is.${name}`,
            label,
            counts.map(({ value, rows }) => [value, `${value} (${whole(rows)})`]),
          )
        );
      })}
      {table.reviewKind &&
        choice(
          "review",
          "Review",
          ["unreviewed", "accepted", "rejected", "edited", ...(facts?.review.lapsed ? ["lapsed"] : [])].map((name) => [
            name,
            name,
          ]),
        )}
      {sortable.length > 0 &&
        choice(
          "sort",
          "Order",
          sortable.flatMap(({ name, label }): [string, string][] => [
            [name, `${label}, lowest first`],
            [`-${name}`, `${label}, highest first`],
          ]),
          "narrow-only",
        )}
    </div>
  );
}

function Search({ label, text, search }: { label: string; text: string; search(text: string): void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  const send = useEffectEvent(() => {
    if (typed !== undefined) search(typed);
    setTyped(undefined);
  });
  useEffect(() => {
    const timer = typed === undefined ? undefined : setTimeout(() => send(), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  useKeys({ "/": () => input.current?.select() });
  return (
    <input
      ref={input}
      type="search"
      className="grow"
      aria-label={label}
      placeholder={label}
      value={typed ?? text}
      onChange={({ target }) => setTyped(target.value)}
      // Enter moves the focus out of the box, so that the list's shortcuts work again.
      onKeyDown={({ key, nativeEvent }) =>
        key === "Enter" && !nativeEvent.isComposing && document.querySelector("main")?.focus()
      }
    />
  );
}
