import { type ReactNode, useEffect, useRef, useState } from "react";
import { SWRConfig } from "swr";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import type { FolderListing } from "../../api.js";
import { AlignPage } from "../drama/align-page.js";
import { ComparePage } from "../evaluation/compare-page.js";
import { Await, ErrorBoundary } from "../parts/states.js";
import { POLL_MS, REMOTE_DEFAULTS, urlPath, useRemote } from "../requests.js";
import { AnnounceContext } from "./announce.js";
import { FolderPages } from "./folder-pages.js";
import { FoldersPage } from "./folders-page.js";
import { KeysHelp } from "./keys-help.js";
import { NotFound } from "./not-found.js";
import { ThemeButton } from "./theme-button.js";

const MESSAGE_MS = 6000;

export function App(): ReactNode {
  const [message, setMessage] = useState<{ text: string; isBad: boolean }>();
  useEffect(() => {
    const timer = setTimeout(() => setMessage(undefined), MESSAGE_MS * (message?.isBad ? 3 : 1));
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <SWRConfig value={REMOTE_DEFAULTS}>
      <AnnounceContext value={(text, isBad = false) => setMessage({ text, isBad })}>
        <Pages />
      </AnnounceContext>
      <div className="toast-place" role="status">
        {message && <p className={message.isBad ? "toast bad" : "toast"}>{message.text}</p>}
      </div>
    </SWRConfig>
  );
}

function Pages(): ReactNode {
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const folders = useRemote<FolderListing[]>("/folders", {
    pollAfter: (all) => (path === "/" && all.some(({ status }) => status?.status === "running") ? POLL_MS : 0),
  });
  // Moves the focus and the scroll position to the top on navigation, as a real page load would.
  useEffect(() => {
    if (!path || document.activeElement?.matches("a[data-row]")) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);
  return (
    <>
      <header className="top">
        <Link href="/" className="brand">
          recapkit
        </Link>
        {folders.data && folders.data.length > 1 && <Link href="/">All folders</Link>}
        <span className="grow" />
        <Link href="/align" className="wide-only">
          Score a caption
        </Link>
        <KeysHelp />
        <ThemeButton />
      </header>
      <main ref={main} tabIndex={-1}>
        <ErrorBoundary key={path.split("/")[1]}>
          <Await remote={folders}>
            {(all) => (
              <Switch>
                <Route path="/">
                  {all.length === 1 ? <Redirect href={urlPath(all[0].name)} replace /> : <FoldersPage folders={all} />}
                </Route>
                <Route path="/compare">
                  <ComparePage folders={all} />
                </Route>
                <Route path="/align">
                  <AlignPage />
                </Route>
                <Route<{ folder: string; table?: string; row?: string }> path="/:folder/:table?/:row?">
                  {({ folder, table, row }) => <FolderPages key={folder} name={folder} table={table} row={row} />}
                </Route>
                <Route>
                  <NotFound />
                </Route>
              </Switch>
            )}
          </Await>
        </ErrorBoundary>
      </main>
    </>
  );
}
