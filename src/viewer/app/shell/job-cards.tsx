import type { ReactNode } from "react";
import { Link } from "wouter";
import type { FolderStatus } from "../../../jobs/state/status.js";
import { formatDecimal, formatDuration, formatInteger } from "../format.js";
import { TextTable } from "../parts/panels.js";
import { Note } from "../parts/states.js";
import { Card, Facts } from "../parts/widgets.js";
import { urlPath, withQuery } from "../requests.js";

const UNFINISHED_MESSAGES: Partial<Record<FolderStatus["status"], string>> = {
  cost_limit: "The job stopped at its cost limit. Run it again with a higher --max-cost.",
  interrupted: "The job was interrupted. Run the same command to go on.",
  killed: "The job ended without warning. Run the same command to go on.",
  error: "The job stopped on an error.",
};

function dollars(cost: number | null): string {
  return cost === null ? "unknown" : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

function progressFigures({ status, progress, rows, usage }: FolderStatus): [string, string][] {
  const isLive = status !== "finished" && progress !== null;
  const figures: Record<string, string | false | null | undefined> = isLive
    ? {
        Stage: progress.training?.stage,
        [progress.training ? "Steps done" : "Done"]: formatInteger(progress.done),
        "In all":
          progress.total !== null && `${progress.total_is_exact ? "" : "about "}${formatInteger(progress.total)}`,
        Failed: !progress.training && formatInteger(progress.failed),
        [progress.training ? "Steps a second" : "Rows a second"]:
          status === "running" && formatDecimal(progress.rows_per_second),
        Left: status === "running" && progress.seconds_left !== null && formatDuration(progress.seconds_left),
      }
    : {
        Read: rows && formatInteger(rows.read),
        Written: rows && formatInteger(rows.written),
        Skipped: rows && formatInteger(rows.skipped),
        Failed: rows && formatInteger(rows.failed),
      };
  const spent = usage?.calls ? { Calls: formatInteger(usage.calls), Cost: dollars(usage.cost_usd) } : {};
  return Object.entries({ ...figures, ...spent }).filter((figure): figure is [string, string] => Boolean(figure[1]));
}

export function ProgressCard({ status }: { status: FolderStatus }): ReactNode {
  const { progress } = status;
  if (status.status === "finished" && progressFigures(status).length === 0) return null;
  return (
    <section className="card headline" aria-label="Progress">
      {UNFINISHED_MESSAGES[status.status] && (
        <Note tone="warn">{[UNFINISHED_MESSAGES[status.status], status.error].join(" ")}</Note>
      )}
      <Facts facts={progressFigures(status)} />
      {status.status === "running" && (
        <progress
          aria-label="Progress"
          max={progress?.total ?? undefined}
          value={progress?.total ? progress.done : undefined}
        />
      )}
    </section>
  );
}

export function FailuresCard({ folder, status }: { folder: string; status: FolderStatus }): ReactNode {
  const causes = Object.entries(status.failed_by_cause).map(([value, rows]) => ({ value, rows }));
  if (causes.length === 0) return null;
  const linkOf = (cause: string): string => withQuery(urlPath(folder, "failures"), { "is.cause": cause });
  return (
    <Card title="Failures by cause">
      <CountBars counts={causes} tone="bad" linkOf={linkOf} />
    </Card>
  );
}

export function CostCard({ status: { usage } }: { status: FolderStatus }): ReactNode {
  if (!usage?.calls) return null;
  const rows = usage.by_stage.map((stage) => [
    `${stage.stage}, ${stage.model}`,
    ...[stage.calls, stage.unusable_replies, stage.prompt_tokens, stage.completion_tokens].map(formatInteger),
    stage.cost_usd === null ? "-" : dollars(stage.cost_usd),
  ]);
  return (
    <Card title="Cost">
      <TextTable rows={[["Stage", "Calls", "Unusable", "Tokens in", "Tokens out", "Cost"], ...rows]} />
    </Card>
  );
}

const MAX_BARS = 10;

type CountBarsProps = { counts: { value: string; rows: number }[]; tone?: string; linkOf(value: string): string };

/** A bar chart of counts, in which each label links to its rows. */
export function CountBars({ counts, tone = "", linkOf }: CountBarsProps): ReactNode {
  const sorted = counts.toSorted((a, b) => b.rows - a.rows);
  return (
    <ul className={`tally ${tone}`}>
      {sorted.slice(0, MAX_BARS).map(({ value, rows }) => (
        <li key={value}>
          <Link href={linkOf(value)}>{value}</Link>
          <span className="track">
            <span style={{ width: `${(100 * rows) / sorted[0].rows}%` }} />
          </span>
          <span className="number">{formatInteger(rows)}</span>
        </li>
      ))}
      {counts.length > MAX_BARS && <li className="muted">and {counts.length - MAX_BARS} more</li>}
    </ul>
  );
}
