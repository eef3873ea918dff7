import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Column, ListedRow, TableInfo } from "../../api.js";
import { formatCell, formatInteger } from "../format.js";
import { RichLine } from "../parts/rich-text.js";
import { Badge, HorizontalScroll, ReviewBadges, toneOf } from "../parts/widgets.js";

interface Props {
  table: TableInfo;
  columns: Column[];
  rows: ListedRow[];
  linkOf(row: ListedRow): string;
  sort: string;
  setSort(sort: string): void;
}

const isNumber = ({ type }: Column): boolean => type !== "text" && type !== "category";

export function RowsTable({ table, columns, rows, linkOf, sort, setSort }: Props): ReactNode {
  return (
    <HorizontalScroll>
      <table className="rows">
        <thead>
          <tr>
            <th className="number">#</th>
            <th>{table.titleLabel}</th>
            {columns.map((column) => {
              const { name, label } = column;
              const order = sort === name ? "ascending" : sort === `-${name}` ? "descending" : undefined;
              return (
                <th key={name} className={isNumber(column) ? "number" : undefined} aria-sort={order}>
                  <button type="button" onClick={() => setSort(order === "ascending" ? `-${name}` : order ? "" : name)}>
                    {label}
                  </button>
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.number} className={row.review?.verdict === "rejected" ? "is-rejected" : undefined}>
              <td className="number muted place">{formatInteger(row.number)}</td>
              <td className="title">
                <Link href={linkOf(row)} data-row={row.number}>
                  <RichLine text={row.title || row.id} />
                </Link>
                <div className="row small">
                  {row.title !== "" && row.id !== `row-${row.number}` && <span className="muted id">{row.id}</span>}
                  {row.cells.fault && <Badge tone="bad">{row.cells.fault}</Badge>}
                  <ReviewBadges review={row.review} isLapsed={row.isLapsed} />
                </div>
              </td>
              {columns.map((column) => {
                const text = formatCell(row.cells[column.name], column);
                return (
                  <td key={column.name} className={isNumber(column) ? "number" : "word"} data-label={column.label}>
                    {column.type === "category" && toneOf(text) ? <Badge>{text}</Badge> : text && <span>{text}</span>}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}
