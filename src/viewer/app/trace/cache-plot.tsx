import type { ReactNode } from "react";
import type { CachePlan } from "../../kinds/mementos/trace-detail.js";
import { Frame, Legend, MARGIN } from "../parts/charts.js";
import { numbered } from "../parts/small.js";
import { whole } from "../words.js";
import { describeSight, sightAt, stepsOf } from "./sight.js";

/** The number of arrow-key presses that cross the plot. */
const KEY_STEPS = 200;

interface Props {
  plan: CachePlan;
  /** The selected position, in generated tokens, or null for none. */
  step: number | null;
  setStep(step: number | null): void;
}

/** Plots the KV cache's size through a trace. An invisible slider over it selects a position by pointer or keyboard. */
export function CachePlot({ plan, step, setStep }: Props): ReactNode {
  const steps = stepsOf(plan);
  const full = plan.prompt + steps;
  const peak = Math.max(...plan.teeth.map(({ from, steps: length }) => from + length));
  const sight = step === null ? undefined : sightAt(plan, step);
  const told = sight
    ? `After ${whole(step ?? 0)} tokens the cache holds ${whole(sight.held)}: ${describeSight(sight)}.`
    : `The cache peaks at ${whole(peak)} tokens, against ${whole(full)} with no eviction. Move along the plot to see what the model can still see.`;
  return (
    <section className="card cache" aria-label="The cache">
      <div className="plot">
        <h2 className="small">The cache, in cl100k tokens</h2>
        <Frame label="Tokens in the cache, by tokens written" height={130} across={[0, steps]} up={[0, full]} counts>
          {({ x, y }) => {
            let passed = 0;
            const points = plan.teeth.map(({ from, steps: length }) => {
              passed += length;
              return `${x(passed - length)},${y(from)} ${x(passed)},${y(from + length)}`;
            });
            return (
              <>
                <polygon className="under" points={`${x(0)},${y(0)} ${points.join(" ")} ${x(steps)},${y(0)}`} />
                <line className="reference" x1={x(0)} y1={y(plan.prompt)} x2={x(steps)} y2={y(full)} />
                <polyline className="line series-0" points={points.join(" ")} />
                {numbered(plan.blocks).map(([at, { start, end, mementoEnd }]) => (
                  <g key={at}>
                    <rect
                      className={`strip ${sight?.blocks[at]?.text ?? "kept"}`}
                      x={x(start)}
                      width={Math.max(0, x(end) - x(start) - 1)}
                      y={y(0)}
                      height={5}
                    />
                    <rect
                      className={`strip memento ${sight?.blocks[at]?.memento ?? "kept"}`}
                      x={x(end)}
                      width={Math.max(0, x(mementoEnd) - x(end) - 1)}
                      y={y(0)}
                      height={5}
                    />
                  </g>
                ))}
                {sight && (
                  <>
                    <line className="cursor" x1={x(step ?? 0)} x2={x(step ?? 0)} y1={y(0)} y2={y(full)} />
                    <circle className="dot" cx={x(step ?? 0)} cy={y(sight.held)} r={4} />
                  </>
                )}
              </>
            );
          }}
        </Frame>
        <input
          type="range"
          aria-label="Tokens written"
          aria-valuetext={told}
          style={{ left: MARGIN.left, width: `calc(100% - ${MARGIN.left + MARGIN.right}px)` }}
          max={KEY_STEPS}
          value={Math.round(((step ?? 0) / steps) * KEY_STEPS)}
          onChange={({ target }) => setStep(Math.round((target.valueAsNumber / KEY_STEPS) * steps))}
          onPointerMove={({ clientX, currentTarget }) => {
            const { left, width } = currentTarget.getBoundingClientRect();
            setStep(Math.round(Math.min(1, Math.max(0, (clientX - left) / width)) * steps));
          }}
          onPointerLeave={({ currentTarget }) => document.activeElement !== currentTarget && setStep(null)}
          onBlur={() => setStep(null)}
        />
      </div>
      <div className="row spread">
        <p className="sight">{told}</p>
        <Legend
          entries={[
            ["series-0", "With eviction"],
            ["reference", "Without"],
            ["series-2", "Mementos"],
          ]}
        />
      </div>
    </section>
  );
}
