import { type ReactNode, useRef, useState } from "react";
import { plural } from "../../../support/text.js";
import type { TraceDetail } from "../../kinds/mementos/trace-detail.js";
import { useKeys } from "../hooks.js";
import type { ViewProps } from "../list/view-props.js";
import { RichText } from "../parts/rich-text.js";
import { Card, Tags, withIndex } from "../parts/widgets.js";
import { BlockPair } from "./block-pair.js";
import { CachePlot } from "./cache-plot.js";
import { cacheStateAt } from "./cache-state.js";

export function TraceView({ detail, edit }: ViewProps<TraceDetail>): ReactNode {
  return (
    <>
      <Card title="Problem" aside={<Tags tags={detail.tags} />}>
        {detail.problem === "" ? <p className="muted">The row has no problem.</p> : <RichText text={detail.problem} />}
      </Card>
      <Reasoning trace={detail} edit={edit} />
    </>
  );
}

/** Shows a trace's KV cache plot, its blocks beside their mementos (summaries), and its answer. `edit` makes it editable. */
export function Reasoning({ trace, edit }: { trace: TraceDetail; edit?: ViewProps<unknown>["edit"] }): ReactNode {
  const { blocks, cache, answer } = trace;
  const root = useRef<HTMLDivElement>(null);
  const [step, setStep] = useState<number | null>(null);
  const [showsScores, setShowsScores] = useState(false);
  const [editingAt, setEditingAt] = useState<number>();
  const cacheState = step === null ? undefined : cacheStateAt(cache, step);

  const blockElements = (): HTMLElement[] => [...(root.current?.querySelectorAll<HTMLElement>("[data-block]") ?? [])];
  const focused = (): number => blockElements().findIndex((pair) => pair.contains(document.activeElement));
  const go = (at: number): void => {
    blockElements()[at]?.focus({ preventScroll: true });
    blockElements()[at]?.scrollIntoView({ block: "start" });
  };
  /** The index of the focused block if it is on screen, or else of the first block that is. */
  const current = (): number => {
    const shown = blockElements().map((pair) => {
      const { top, bottom } = pair.getBoundingClientRect();
      return bottom > innerHeight / 3 && top < innerHeight;
    });
    return shown[focused()] ? focused() : Math.max(0, shown.indexOf(true));
  };
  const hasScores = blocks.some(({ sentences }) => sentences);
  useKeys({
    n: () => go(focused() < 0 ? current() : focused() + 1),
    p: () => go(Math.max(0, focused() - 1)),
    b: () => setShowsScores(!showsScores),
    e: edit && (() => setEditingAt(editingAt ?? current())),
  });
  const blocksWithLostFacts = blocks.flatMap(({ lost }, at) => (lost.length > 0 ? at : []));
  return (
    <div className="stack reasoning" ref={root}>
      <CachePlot timeline={cache} step={step} setStep={setStep} />
      <div className="row">
        <h2>{plural(blocks.length, "block")}</h2>
        {blocksWithLostFacts.length > 0 && <span className="muted">Facts are lost in</span>}
        {blocksWithLostFacts.slice(0, 12).map((at) => (
          <button key={at} type="button" className="chip" aria-label={`Go to block ${at + 1}`} onClick={() => go(at)}>
            {at + 1}
          </button>
        ))}
        <span className="grow" />
        {hasScores && (
          <label className="row">
            <input type="checkbox" checked={showsScores} onChange={({ target }) => setShowsScores(target.checked)} />
            Boundary scores, 0 to 3
          </label>
        )}
      </div>
      {withIndex(blocks).map(([at, block]) => {
        const span = cache.blocks[at];
        // While one memento is being edited, the others cannot be opened.
        const isEditable = edit && (editingAt ?? at) === at;
        const close = (): void => {
          setEditingAt(undefined);
          blockElements()[at].focus({ preventScroll: true });
        };
        return (
          <BlockPair
            key={at}
            block={block}
            number={at + 1}
            showsScores={showsScores}
            state={cacheState?.blocks[at]}
            tokens={span && { text: span.end - span.start, memento: span.mementoEnd - span.end }}
            editing={
              isEditable ? { isOpen: editingAt === at, open: () => setEditingAt(at), close, save: edit } : undefined
            }
          />
        );
      })}
      <Card title="Answer">
        {answer === "" ? <p className="muted">There is no answer after the thinking.</p> : <RichText text={answer} />}
      </Card>
    </div>
  );
}
