import { type ReactNode, use, useRef } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { describePlace } from "../../../datasets/rows.js";
import type { Fields, FolderInfo, Neighbours, OpenedRow, TableInfo, Verdict } from "../../api.js";
import { useKeys, useTitle } from "../hooks.js";
import { Card, numbered, ReviewBadges } from "../parts/small.js";
import { Await, Problem } from "../parts/states.js";
import { pathOf, request, useRemote, withQuery } from "../requests.js";
import { Announce } from "../shell/announce.js";
import { capitalised, whole } from "../words.js";
import { ROW_VIEWS } from "./row-views.js";
import { tablePath } from "./table-data.js";
import { useDecide, useUndo } from "./use-review.js";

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
  const [query] = useSearchParams();
  const [, navigate] = useLocation();
  const announce = use(Announce);
  const title = `${capitalised(table.noun)} ${whole(number)}`;
  useTitle(`${title} of ${folder.name}`);
  const remote = useRemote<OpenedRow>(tablePath(folder.name, table.name, number));
  const row = remote.data;
  // Asked once the row is in, since a search may hold the server up.
  const neighboursPath = withQuery(tablePath(folder.name, table.name, number, "neighbours"), query.toString());
  const { previous, next } = useRemote<Neighbours>(row ? neighboursPath : null).data ?? {};

  const list = withQuery(pathOf(folder.name, table.name), query.toString());
  const linkTo = (other: number): string => withQuery(pathOf(folder.name, table.name, other), query.toString());
  const step = async (side: keyof Neighbours): Promise<boolean> => {
    const other =
      { previous, next }[side] ?? (await request<Neighbours>(neighboursPath).catch(() => undefined))?.[side];
    if (other) navigate(linkTo(other));
    return Boolean(other);
  };
  const decide = useDecide(folder.name, table.name, number);
  const undo = useUndo(folder.name);
  const isDeciding = useRef(false);
  const key = table.reviewKind ? row?.key : undefined;
  const give = async (action: Verdict): Promise<void> => {
    if (!key || isDeciding.current) return;
    isDeciding.current = true;
    try {
      await decide({ key, action });
      const isLast = action !== "clear" && !(await step("next"));
      announce(`${DONE[action]} ${row?.id}.${isLast ? " That was the last of the list." : ""}`);
    } catch (error) {
      announce((error as Error).message, true);
    } finally {
      isDeciding.current = false;
    }
  };
  const leaving = (action: () => unknown) => (): unknown =>
    document.querySelector(".editor") ? announce("Save or cancel the edit first.", true) : action();
  useKeys({
    ...{ j: leaving(() => step("next")), k: leaving(() => step("previous")), l: leaving(() => navigate(list)) },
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
          <ReviewBadges review={row?.review ?? null} />
        </div>
        {key && (
          <div className="row">
            {verdictButton("accept")}
            {verdictButton("reject")}
            <button type="button" onClick={leaving(undo)}>
              Undo <kbd>u</kbd>
            </button>
          </div>
        )}
        <nav className="row" aria-label="Rows">
          <Link href={list}>List</Link>
          {previous ? <Link href={linkTo(previous)}>Previous</Link> : <span className="muted">Previous</span>}
          {next ? <Link href={linkTo(next)}>Next</Link> : <span className="muted">Next</span>}
        </nav>
      </div>
      <Await remote={remote}>
        {(opened) => (
          <>
            {opened.fault && <Problem>{`${opened.fault.cause}: ${opened.fault.message}`}</Problem>}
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
