import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { Link } from "wouter";
import type { Shortcut, TableInfo, TableStats } from "../../api.js";
import { formatInteger } from "../format.js";
import { useKeys } from "../hooks.js";
import { withQuery } from "../requests.js";

const TYPING_PAUSE_MS = 250;

type Option = [value: string, label: string];

interface FilterProps {
  table: TableInfo;
  stats: TableStats | undefined;
  query: URLSearchParams;
  /** Sets a URL parameter. An empty value removes it. `replace` overwrites the browser's current history entry. */
  set(name: string, value: string, replace?: boolean): void;
}

export function Filters({ table, stats, query, set }: FilterProps): ReactNode {
  const dropdown = (name: string, label: string, options: Option[], className?: string): ReactNode => {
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
  const orders = table.columns
    .filter(({ name, type }) => stats?.filled.includes(name) && type !== "text" && type !== "category")
    .flatMap(({ name, label }): Option[] => [
      [name, `${label}, lowest first`],
      [`-${name}`, `${label}, highest first`],
    ]);
  const states = ["unreviewed", "accepted", "rejected", "edited", ...(stats?.review.lapsed ? ["lapsed"] : [])];
  const reviews = states.map((state): Option => [state, state]);
  return (
    <div className="row filters">
      <Search
        label={`Search ${table.label.toLowerCase()}`}
        text={query.get("q") ?? ""}
        search={(text) => set("q", text, query.has("q"))}
      />
      {table.columns.map(({ name, label }) => {
        const counts = stats?.categories[name] ?? [];
        const isUseful = counts.length > (name === "fault" ? 0 : 1) || query.has(`is.${name}`);
        const options = counts.map(({ value, rows }): Option => [value, `${value} (${formatInteger(rows)})`]);
        return isUseful && dropdown(`is.${name}`, label, options);
      })}
      {table.reviewKind && dropdown("review", "Review", reviews)}
      {orders.length > 0 && dropdown("sort", "Order", orders, "narrow-only")}
    </div>
  );
}

type ShortcutProps = { path: string; table: TableInfo; stats: TableStats; current?: string };

/** Links to the table's preset sorts and filters, except those whose column is empty or that match no row. */
export function ShortcutLinks({ path, table, stats, current }: ShortcutProps): ReactNode {
  const isUseful = ({ query }: Shortcut): boolean =>
    [...new URLSearchParams(query)].every(([name, value]) => {
      if (name === "sort") return stats.filled.includes(value.replace(/^-/, ""));
      return !name.startsWith("is.") || stats.categories[name.slice(3)].some((one) => one.value === value);
    });
  const shortcuts = [...table.shortcuts, { label: "Faulty rows first", query: "sort=fault" }];
  return shortcuts.filter(isUseful).map(({ label, query }) => (
    <Link key={label} className="chip" href={withQuery(path, query)} aria-current={query === current || undefined}>
      {label}
    </Link>
  ));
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
      // Enter moves the focus out of the box, so that the list's keyboard shortcuts work again.
      onKeyDown={({ key, nativeEvent }) =>
        key === "Enter" && !nativeEvent.isComposing && document.querySelector("main")?.focus()
      }
    />
  );
}
