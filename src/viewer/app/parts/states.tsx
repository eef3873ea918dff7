import { Component, type ReactNode } from "react";
import type { Remote } from "../requests.js";

export function Loading({ children = "Loading…" }: { children?: ReactNode }): ReactNode {
  return (
    <p className="state loading" role="status">
      {children}
    </p>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <div className="state">{children}</div>;
}

export function ErrorNote({ children, retry }: { children: ReactNode; retry?: () => void }): ReactNode {
  return (
    <div className="note bad" role="alert">
      <span>{children}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Note({ tone = "", children }: { tone?: "" | "warn"; children: ReactNode }): ReactNode {
  return <p className={`note ${tone}`}>{children}</p>;
}

type AwaitProps<Reply> = { remote: Remote<Reply>; waiting?: string; children: (reply: Reply) => ReactNode };

/** Shows a request's data, its loading state or its error. Earlier data stays visible beside an error. */
export function Await<Reply>({ remote, waiting, children }: AwaitProps<Reply>): ReactNode {
  const { data, error, mutate } = remote;
  if (error?.code === "not_yet") return <Loading>{error.message}</Loading>;
  return (
    <>
      {error && <ErrorNote retry={() => mutate()}>{error.message}</ErrorNote>}
      {data !== undefined ? children(data) : !error && <Loading>{waiting}</Loading>}
    </>
  );
}

/** Shows a rendering error in place, so that one bad row does not blank the whole page. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <ErrorNote>This could not be drawn: {error.message}</ErrorNote> : this.props.children;
  }
}
