import type { ReactNode } from "react";
import { plural } from "../../../support/text.js";
import type { ShownBlock } from "../../kinds/mementos/trace-detail.js";
import { formatDecimal } from "../format.js";
import { Editor } from "../parts/editor.js";
import { RichText } from "../parts/rich-text.js";
import { Badge } from "../parts/widgets.js";
import type { CacheState } from "./cache-state.js";

const STATE_LABELS = { unwritten: "not yet written", writing: "being written", kept: "in view", evicted: "evicted" };

interface Props {
  block: ShownBlock;
  number: number;
  tokens: { text: number; memento: number } | undefined;
  /** Whether the block and its memento are in the KV cache, at the position selected in the cache plot. */
  state: CacheState["blocks"][number] | undefined;
  /** Shows each sentence's boundary score, which rates it as a place to end a block. */
  showsScores: boolean;
  editing?: { isOpen: boolean; open(): void; close(): void; save(edits: Record<string, string | null>): Promise<void> };
}

/** One block of reasoning beside its memento (summary), with the facts lost or invented and an LLM judge's scores. */
export function BlockPair({ block, number, tokens, state, showsScores, editing }: Props): ReactNode {
  const { text, memento, original, lost, invented, reused, sentences, judge, rewrites } = block;
  const endScore = sentences?.at(-1)?.score ?? null;
  const field = { name: `memento_${number}`, label: `Memento ${number}`, text: memento, original: original ?? memento };
  return (
    <section className="card flush pair" data-block={number} tabIndex={-1} aria-label={`Block ${number}`}>
      <div className={`stack side ${state?.text ?? ""}`}>
        <div className="row">
          <h3>Block {number}</h3>
          {tokens && <span className="muted small">{plural(tokens.text, "token")}</span>}
          {endScore !== null && (
            <span className="muted small">boundary score at its end: {formatDecimal(endScore)}</span>
          )}
          {state && <span className="span-state small">{STATE_LABELS[state.text]}</span>}
        </div>
        <RichText text={text} marks={lost} scores={showsScores ? sentences : null} />
      </div>
      <div className={`stack side memento ${state?.memento ?? ""}`}>
        <div className="stack sticky">
          <div className="row">
            <h3>Memento</h3>
            {tokens && <span className="muted small">{plural(tokens.memento, "token")}</span>}
            {original !== null && <Badge>edited</Badge>}
            {state && <span className="span-state small">{STATE_LABELS[state.memento]}</span>}
            <span className="grow" />
            {editing && !editing.isOpen && (
              <button type="button" className="quiet" aria-label={`Edit memento ${number}`} onClick={editing.open}>
                Edit
              </button>
            )}
          </div>
          {editing?.isOpen ? (
            <Editor fields={[field]} {...editing} />
          ) : memento === "" ? (
            <p className="muted">This block has no memento.</p>
          ) : (
            <RichText text={memento} marks={invented} />
          )}
          <div className="stack checks small">
            <FactList label="Reused later, but lost" facts={lost} />
            <FactList label="Not in the reasoning so far" facts={invented} />
            {reused > 0 && lost.length === 0 && (
              <p className="muted">
                Keeps {["the one fact", "both facts"][reused - 1] ?? `all ${reused} facts`} that later text reuses.
              </p>
            )}
            {judge && (
              <div className="row">
                <Badge tone={judge.score >= 8 ? "good" : "warn"}>Judge: {formatDecimal(judge.score)} of 10</Badge>
                {judge.marks.map(({ name, mark, of }) => (
                  <span key={name} className={mark < of ? "short" : "muted"}>{`${name} ${mark}/${of}`}</span>
                ))}
                {rewrites > 0 && <span className="muted">after {plural(rewrites, "rewrite")}</span>}
              </div>
            )}
            {judge?.feedback && <p className="prose muted">{judge.feedback}</p>}
          </div>
        </div>
      </div>
    </section>
  );
}

function FactList({ label, facts }: { label: string; facts: string[] }): ReactNode {
  if (facts.length === 0) return null;
  return (
    <p className="row">
      <strong>{label}:</strong>
      {[...new Set(facts)].map((fact) => (
        <mark key={fact}>{fact}</mark>
      ))}
    </p>
  );
}
