import { type ReactNode, useEffect, useRef } from "react";
import type { RowReview } from "../../../datasets/review/decisions.js";
import type { Fields } from "../../api.js";
import { formatInteger } from "../format.js";

type Tone = "good" | "bad" | "warn" | "info" | "";

/** The colour of a badge, by the status word that it shows. */
const TONES: [tone: Tone, words: string[]][] = [
  ["good", ["accepted", "correct", "sure", "always"]],
  ["bad", ["rejected", "wrong", "never", "error", "killed", "missing"]],
  ["warn", ["unparsed", "failed", "doubtful", "sometimes", "looping", "cut off", "interrupted", "cost limit"]],
  ["info", ["edited", "running"]],
];

export function toneOf(word: string): Tone {
  return TONES.find(([, words]) => words.includes(word))?.[0] ?? "";
}

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone ?? toneOf(String(children))}`}>{children}</span>;
}

export function Tags({ tags }: { tags: string[] }): ReactNode {
  return [...new Set(tags)].map((tag) => (
    <Badge key={tag} tone="">
      {tag}
    </Badge>
  ));
}

/** `isLapsed` means that the row has changed since it was reviewed, so that the decision no longer applies. */
export function ReviewBadges({ review, isLapsed }: { review: RowReview | null; isLapsed: boolean }): ReactNode {
  return (
    <>
      {review?.verdict && <Badge>{review.verdict}</Badge>}
      {review && Object.keys(review.edits).length > 0 && <Badge>edited</Badge>}
      {isLapsed && <Badge tone="warn">lapsed</Badge>}
    </>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title?: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card">
      {(title || aside) && (
        <div className="row card-head">
          {title && <h2>{title}</h2>}
          {aside}
        </div>
      )}
      {children}
    </section>
  );
}

export function Facts({ facts }: { facts: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function FieldList({ fields }: { fields: Fields }): ReactNode {
  return (
    <dl className="fields">
      {withIndex(fields).map(([at, { name, text }]) => (
        <div key={at}>
          <dt>{name}</dt>
          <dd className="prose">{text}</dd>
        </div>
      ))}
    </dl>
  );
}

export function ExternalLink({ href, label }: { href: string | null; label: string }): ReactNode {
  if (!href) return null;
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}

export function PlainList({ lines }: { lines: string[] }): ReactNode {
  return (
    <ul className="plain-list">
      {withIndex(lines).map(([at, line]) => (
        <li key={at}>{line}</li>
      ))}
    </ul>
  );
}

/** Scrolls wide content sideways. It is focusable only while it overflows, so that the arrow keys can scroll it. */
export function HorizontalScroll({ children }: { children: ReactNode }): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = ref.current as HTMLDivElement;
    const observer = new ResizeObserver(() => {
      if (element.scrollWidth > element.clientWidth) element.tabIndex = 0;
      else element.removeAttribute("tabindex");
    });
    for (const watched of [element, ...element.children]) observer.observe(watched);
    return () => observer.disconnect();
  }, []);
  return (
    <div className="scroller" ref={ref}>
      {children}
    </div>
  );
}

export function Pager(props: { page: number; total: number; size: number; go: (page: number) => void }): ReactNode {
  const { page, total, size, go } = props;
  const pages = Math.ceil(total / size);
  if (pages <= 1 && page === 1) return null;
  return (
    <nav className="pager" aria-label="Pages">
      <button type="button" disabled={page <= 1} onClick={() => go(Math.max(1, Math.min(pages, page - 1)))}>
        Previous
      </button>
      <span>
        Page {formatInteger(page)} of {formatInteger(Math.max(1, pages))}
      </span>
      <button type="button" disabled={page >= pages} onClick={() => go(page + 1)}>
        Next
      </button>
    </nav>
  );
}

/** Pairs each item with its index, to use as the React key in a list that is never reordered. */
export function withIndex<Item>(items: readonly Item[]): [index: number, item: Item][] {
  return [...items.entries()];
}
