import type { ReactNode } from "react";
import type { CacheTimeline } from "../../kinds/mementos/trace-detail.js";
import { formatInteger } from "../format.js";
import { ChartFrame, Legend, MARGIN } from "../parts/charts.js";
import { withIndex } from "../parts/widgets.js";
import { cacheStateAt, describeCacheState, totalSteps } from "./cache-state.js";

/** The number of arrow-key presses that cross the plot. */
const KEY_STEPS = 200;

interface Props {
  timeline: CacheTimeline;
  /** The selected position, in generated tokens, or null for none. */
  step: number | null;
  setStep(step: number | null): void;
}

/** Plots the KV cache's size through a trace. An invisible slider over it selects a position by pointer or keyboard. */
export function CachePlot({ timeline, step, setStep }: Props): ReactNode {
  const steps = totalSteps(timeline);
  const fullSize = timeline.prompt + steps;
  // The plot is a sawtooth: each tooth grows by one token a step, until a block is evicted for its memento (summary).
  const peak = Math.max(...timeline.teeth.map(({ from, steps: length }) => from + length));
  const position = step ?? 0;
  const cacheState = step === null ? undefined : cacheStateAt(timeline, step);
  const description = cacheState
    ? `After ${formatInteger(position)} tokens the cache holds ${formatInteger(cacheState.tokens)}: ${describeCacheState(cacheState)}.`
    : `The cache peaks at ${formatInteger(peak)} tokens, against ${formatInteger(fullSize)} with no eviction. Move along the plot to see what the model can still see.`;
  return (
    <section className="card cache" aria-label="The cache">
      <div className="plot">
        <h2 className="small">The cache, in cl100k tokens</h2>
        <ChartFrame
          label="Tokens in the cache, by tokens written"
          height={130}
          xRange={[0, steps]}
          yRange={[0, fullSize]}
          integerYTicks
        >
          {({ x, y }) => {
            let passed = 0;
            const points = timeline.teeth.map(({ from, steps: length }) => {
              passed += length;
              return `${x(passed - length)},${y(from)} ${x(passed)},${y(from + length)}`;
            });
            const strip = (from: number, to: number, className: string): ReactNode => (
              <rect className={className} x={x(from)} width={Math.max(0, x(to) - x(from) - 1)} y={y(0)} height={5} />
            );
            return (
              <>
                <polygon className="under" points={`${x(0)},${y(0)} ${points.join(" ")} ${x(steps)},${y(0)}`} />
                <line className="reference" x1={x(0)} y1={y(timeline.prompt)} x2={x(steps)} y2={y(fullSize)} />
                <polyline className="line series-0" points={points.join(" ")} />
                {withIndex(timeline.blocks).map(([at, { start, end, mementoEnd }]) => (
                  <g key={at}>
                    {strip(start, end, `strip ${cacheState?.blocks[at]?.text ?? "kept"}`)}
                    {strip(end, mementoEnd, `strip memento ${cacheState?.blocks[at]?.memento ?? "kept"}`)}
                  </g>
                ))}
                {cacheState && (
                  <>
                    <line className="cursor" x1={x(position)} x2={x(position)} y1={y(0)} y2={y(fullSize)} />
                    <circle className="dot" cx={x(position)} cy={y(cacheState.tokens)} r={4} />
                  </>
                )}
              </>
            );
          }}
        </ChartFrame>
        <input
          type="range"
          aria-label="Tokens written"
          aria-valuetext={description}
          style={{ left: MARGIN.left, width: `calc(100% - ${MARGIN.left + MARGIN.right}px)` }}
          max={KEY_STEPS}
          value={Math.round((position / steps) * KEY_STEPS)}
          onChange={({ target }) => setStep(Math.round((target.valueAsNumber / KEY_STEPS) * steps))}
          onPointerMove={({ clientX, currentTarget }) => {
            const { left, width } = currentTarget.getBoundingClientRect();
            setStep(Math.round(Math.min(1, Math.max(0, (clientX - left) / width)) * steps));
          }}
          onPointerLeave={({ currentTarget }) => document.activeElement !== currentTarget && setStep(null)}
          onBlur={() => setStep(null)}
        />
      </div>
      <div className="row">
        <p className="cache-text">{description}</p>
        <Legend entries={{ "With eviction": "series-0", Without: "reference", Mementos: "series-2" }} />
      </div>
    </section>
  );
}
