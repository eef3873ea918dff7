import { type ReactNode, use, useRef } from "react";
import { Link, useLocation } from "wouter";
import { describePlace } from "../../../datasets/rows.js";
import type { Fields, FolderInfo, OpenedRow, TableInfo, Verdict } from "../../api.js";
import { capitalise, formatInteger } from "../format.js";
import { useKeys, useTitle } from "../hooks.js";
import { Await, ErrorNote } from "../parts/states.js";
import { Card, FieldList, ReviewBadges } from "../parts/widgets.js";
import { useRemote } from "../requests.js";
import { AnnounceContext } from "../shell/announce.js";
import { RowLapsedWarning } from "./lapsed-notes.js";
import { ROW_VIEWS } from "./row-views.js";
import { tablePath } from "./table-data.js";
import { unlessKeysIgnored, useKeyGuard } from "./use-key-guard.js";
import { useNeighbours } from "./use-neighbours.js";
import { useReview } from "./use-review.js";

const VERDICT_MESSAGES: Record<Verdict, string> = { accept: "Accepted", reject: "Rejected", clear: "Cleared" };

/** One dataset row, with review buttons and keyboard shortcuts. It warns if the row changed after review (`lapsed`). */
export function RowPage(props: { folder: FolderInfo; table: TableInfo; number: number }): ReactNode {
  const { folder, table, number } = props;
  const [, navigate] = useLocation();
  const announce = use(AnnounceContext);
  const title = `${capitalise(table.noun)} ${formatInteger(number)}`;
  useTitle(`${title} of ${folder.name}`);
  const remote = useRemote<OpenedRow>(tablePath(folder.name, table.name, number));
  const row = remote.data;
  const navigation = useNeighbours(folder.name, table.name, number, !!row);
  const { previous, next, position, matches, list, linkTo, step } = navigation;
  const toList = { state: { row: number } };

  const review = useReview(folder.name, table.name);
  const isBusy = useRef(false);
  useKeyGuard(() => !table.reviewKind || (!isBusy.current && (!!row || !!remote.error)));
  const runExclusive = async (change: () => Promise<void>): Promise<void> => {
    if (isBusy.current) return;
    isBusy.current = true;
    await change().catch((error: Error) => announce(error.message, true));
    isBusy.current = false;
  };
  const key = table.reviewKind ? row?.key : undefined;
  const undo = (): Promise<void> => runExclusive(review.undo);
  const giveVerdict = (action: Verdict): Promise<void> =>
    runExclusive(async () => {
      if (!key) return;
      const announceSuccess = unlessKeysIgnored(announce);
      await review.decide(number, { key, action });
      const isLast = action !== "clear" && !(await step("next"));
      announceSuccess(`${VERDICT_MESSAGES[action]} ${row?.id}.${isLast ? " That was the last of the list." : ""}`);
    });
  const unlessEditing = (action: () => unknown) => (): unknown =>
    document.querySelector(".editor") ? announce("Save or cancel the edit first.", true) : action();
  useKeys({
    j: unlessEditing(() => step("next")),
    k: unlessEditing(() => step("previous")),
    l: unlessEditing(() => navigate(list, toList)),
    ...(table.reviewKind && {
      a: unlessEditing(() => giveVerdict("accept")),
      r: unlessEditing(() => giveVerdict("reject")),
      c: () => giveVerdict("clear"),
      u: unlessEditing(undo),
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
        onClick={unlessEditing(() => giveVerdict(isGiven ? "clear" : action))}
      >
        {capitalise(action)} <kbd>{action[0]}</kbd>
      </button>
    );
  };
  return (
    <div className="stack">
      <div className="row row-bar">
        <div className="row">
          <h1>{title}</h1>
          {row && row.id !== `row-${number}` && <span className="muted id">{row.id}</span>}
          <ReviewBadges review={row?.review ?? null} isLapsed={!!row?.lapsed} />
        </div>
        {key && (
          <div className="row verdicts">
            {verdictButton("accept")}
            {verdictButton("reject")}
            <button type="button" onClick={unlessEditing(undo)}>
              Undo <kbd>u</kbd>
            </button>
          </div>
        )}
        <nav className="row" aria-label="Rows">
          {position && matches ? (
            <span className="muted">{`${formatInteger(position)} of ${formatInteger(matches)}`}</span>
          ) : null}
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
            {opened.fault && <ErrorNote>{`${opened.fault.cause}: ${opened.fault.message}`}</ErrorNote>}
            {opened.lapsed && key && (
              <RowLapsedWarning
                lapsed={opened.lapsed}
                noun={table.noun}
                choose={(choice) => runExclusive(() => review.settle({ choice, rows: { key } }))}
              />
            )}
            {View ? (
              <View
                folder={folder}
                number={number}
                detail={opened.detail as never}
                edit={(edits) => review.decide(number, { key: key ?? "", action: "edit", edits })}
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
      <FieldList fields={fields} />
    </Card>
  );
}
