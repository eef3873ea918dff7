import { type ReactNode, use, useRef } from "react";
import { Link, useLocation } from "wouter";
import { describePlace } from "../../../datasets/rows.js";
import type { Fields, FolderInfo, OpenedRow, TableInfo, Verdict } from "../../api.js";
import { useKeys, useTitle } from "../hooks.js";
import { Card, numbered, ReviewBadges } from "../parts/small.js";
import { Await, Problem } from "../parts/states.js";
import { useRemote } from "../requests.js";
import { Announce } from "../shell/announce.js";
import { capitalised, whole } from "../words.js";
import { LapsedOnRow } from "./lapsed-notes.js";
import { ROW_VIEWS } from "./row-views.js";
import { tablePath } from "./table-data.js";
import { unlessKeysRefused, useKeyGuard } from "./use-key-guard.js";
import { useNeighbours } from "./use-neighbours.js";
import { useDecide, useSettle, useUndo } from "./use-review.js";

const DONE: Record<Verdict, string> = { accept: "Accepted", reject: "Rejected", clear: "Cleared" };

export function RowPage({
  folder,
  table,
  number,
}: {
  folder: FolderInfo;
  table: TableInfo;
  number: number;
}): ReactNode {
  const [, navigate] = useLocation();
  const announce = use(Announce);
  const title = `${capitalised(table.noun)} ${whole(number)}`;
  useTitle(`${title} of ${folder.name}`);
  const remote = useRemote<OpenedRow>(tablePath(folder.name, table.name, number));
  const row = remote.data;
  const { previous, next, position, matches, list, linkTo, step } = useNeighbours(
    folder.name,
    table.name,
    number,
    !!row,
  );
  const toList = { state: { row: number } };

  const decide = useDecide(folder.name, table.name, number);
  const settle = useSettle(folder.name, table.name);
  const takeBack = useUndo(folder.name);
  const isBusy = useRef(false);
  useKeyGuard(() => !table.reviewKind || (!isBusy.current && (!!row || !!remote.error)));
  const inTurn = async (change: () => Promise<void>): Promise<void> => {
    if (isBusy.current) return;
    isBusy.current = true;
    await change().catch((error: Error) => announce(error.message, true));
    isBusy.current = false;
  };
  const key = table.reviewKind ? row?.key : undefined;
  const undo = (): Promise<void> => inTurn(takeBack);
  const give = (action: Verdict): Promise<void> =>
    inTurn(async () => {
      if (!key) return;
      const confirm = unlessKeysRefused(announce);
      await decide({ key, action });
      const isLast = action !== "clear" && !(await step("next"));
      confirm(`${DONE[action]} ${row?.id}.${isLast ? " That was the last of the list." : ""}`);
    });
  const leaving = (action: () => unknown) => (): unknown =>
    document.querySelector(".editor") ? announce("Save or cancel the edit first.", true) : action();
  useKeys({
    j: leaving(() => step("next")),
    k: leaving(() => step("previous")),
    l: leaving(() => navigate(list, toList)),
    ...(table.reviewKind && {
      a: leaving(() => give("accept")),
      r: leaving(() => give("reject")),
      c: () => give("clear"),
      u: leaving(undo),
    }),
  });

  const View = row?.fault ? undefined : ROW_VIEWS[table.view];
  const verdictButton = (action: "accept" | "reject"): ReactNode => {
    const isGiven = row?.review.verdict === `${action}ed`;
    return (
      <button
        type="button"
        className={action}
        aria-pressed={isGiven}
        onClick={leaving(() => give(isGiven ? "clear" : action))}
      >
        {capitalised(action)} <kbd>{action[0]}</kbd>
      </button>
    );
  };
  return (
    <div className="stack">
      <div className="row-bar">
        <div className="row">
          <h1>{title}</h1>
          {row && row.id !== `row-${number}` && <span className="muted id">{row.id}</span>}
          <ReviewBadges review={row?.review ?? null} isLapsed={!!row?.lapsed} />
        </div>
        {key && (
          <div className="row verdicts">
            {verdictButton("accept")}
            {verdictButton("reject")}
            <button type="button" onClick={leaving(undo)}>
              Undo <kbd>u</kbd>
            </button>
          </div>
        )}
        <nav className="row" aria-label="Rows">
          {position && matches ? <span className="muted">{`${whole(position)} of ${whole(matches)}`}</span> : null}
          <Link href={list} {...toList}>
            List
          </Link>
          {previous ? <Link href={linkTo(previous)}>Previous</Link> : <span className="muted">Previous</span>}
          {next ? <Link href={linkTo(next)}>Next</Link> : <span className="muted">Next</span>}
        </nav>
      </div>
      <Await remote={remote}>
        {(opened) => (
          <>
            {opened.fault && <Problem>{`${opened.fault.cause}: ${opened.fault.message}`}</Problem>}
            {opened.lapsed && key && (
              <LapsedOnRow
                lapsed={opened.lapsed}
                noun={table.noun}
                choose={(choice) => inTurn(() => settle({ choice, rows: { key } }))}
              />
            )}
            {View ? (
              <View
                folder={folder}
                number={number}
                detail={opened.detail as never}
                edit={(edits) => decide({ key: key ?? "", action: "edit", edits })}
              />
            ) : (
              <FieldsView fields={opened.detail as Fields} />
            )}
            {opened.place.file !== "" && <p className="muted small id">{describePlace(opened.place)}</p>}
          </>
        )}
      </Await>
    </div>
  );
}

function FieldsView({ fields }: { fields: Fields }): ReactNode {
  if (fields.length === 0) return null;
  return (
    <Card>
      <dl className="fields">
        {numbered(fields).map(([at, { name, text }]) => (
          <div key={at}>
            <dt>{name}</dt>
            <dd className="prose">{text}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}
