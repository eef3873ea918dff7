import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Panel, ShownScore } from "../../api.js";
import { formatInteger } from "../format.js";
import { LineChart } from "./charts.js";
import { Card, HorizontalScroll, PlainList, withIndex } from "./widgets.js";

interface ScoreLinks {
  /** The headings of the value columns. */
  heads: string[];
  /** Returns the link to the items behind a score. */
  linkOf(name: string): string;
}

export function Panels({ panels, scores }: { panels: Panel[]; scores: ScoreLinks }): ReactNode {
  return withIndex(panels).map(([at, { title, text, list, table, chart, scores: panelScores }]) => (
    <Card key={at} title={title}>
      {text && <p>{text}</p>}
      {panelScores && <Scores scores={panelScores} {...scores} />}
      {list && <PlainList lines={list} />}
      {table && <TextTable rows={table} />}
      {chart && <LineChart title={title ?? ""} chart={chart} />}
    </Card>
  ));
}

export function TextTable({ rows: [head, ...rows] }: { rows: string[][] }): ReactNode {
  return (
    <HorizontalScroll>
      <table className="figures">
        <thead>
          <tr>{withIndex(head).map(([at, cell]) => (cell === "" ? <td key={at} /> : <th key={at}>{cell}</th>))}</tr>
        </thead>
        <tbody>
          {withIndex(rows).map(([line, [name, ...cells]]) => (
            <tr key={line}>
              <th scope="row">{name}</th>
              {withIndex(cells).map(([at, cell]) => (
                <td key={at}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}

function Scores({ scores, heads, linkOf }: ScoreLinks & { scores: ShownScore[] }): ReactNode {
  const percent = (share: number): string => `${100 * share}%`;
  return (
    <HorizontalScroll>
      <table className="figures scores">
        <thead>
          <tr>
            <th>Score</th>
            {heads.map((head) => (
              <th key={head}>{head}</th>
            ))}
            <th className="range">95% interval</th>
            <td className="wide-only" />
            <th className="wide-only">Items</th>
          </tr>
        </thead>
        <tbody>
          {scores.map(({ name, label, values, interval, items, bar }) => (
            <tr key={name}>
              <th scope="row">
                <Link href={linkOf(name)}>{label}</Link>
              </th>
              {withIndex(values).map(([at, value]) => (
                <td key={at}>{at === values.length - 1 ? <strong>{value}</strong> : value}</td>
              ))}
              <td className="range">{interval}</td>
              <td className="wide-only interval-cell">
                {bar && (
                  <div className="interval">
                    {bar.zero !== undefined && <span className="zero" style={{ left: percent(bar.zero) }} />}
                    <span className="span" style={{ left: percent(bar.low), width: percent(bar.high - bar.low) }} />
                    <span className="mean" style={{ left: percent(bar.mean) }} />
                  </div>
                )}
              </td>
              <td className="wide-only">{formatInteger(items)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}
