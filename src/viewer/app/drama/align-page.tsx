import type { ReactNode } from "react";
import useSWR from "swr";
import { Link, useSearchParams } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import type { AlignReply, AlignRequest } from "../../kinds/drama/details.js";
import { useTitle, withFormFields } from "../hooks.js";
import { Await, Empty, Note } from "../parts/states.js";
import { type RequestError, request, urlPath, withQuery } from "../requests.js";
import { AlignmentView } from "./alignment-view.js";

/** The captions go in the URL's fragment, which has no length limit and never reaches a server log. */
export function alignLink(texts: { reference: string; caption: string }): string {
  return `/align#${new URLSearchParams(texts)}`;
}

/** Scores a pasted caption against a clip's graph or a pasted reference. */
export function AlignPage(): ReactNode {
  useTitle("Alignment");
  const [query] = useSearchParams();
  const fragment = useLocationProperty(() => location.hash);
  const texts = new URLSearchParams(fragment.slice(1));
  const [folder, clip, caption] = [query.get("folder"), query.get("clip"), texts.get("caption")];
  const isOfClip = folder !== null && clip !== null;
  const alignRequest: AlignRequest | null =
    caption === null
      ? null
      : { reference: isOfClip ? { folder, clip } : { text: texts.get("reference") ?? "" }, candidate: caption };
  // Scoring may call a paid model, so it is never repeated automatically.
  const remote = useSWR<AlignReply, RequestError>(alignRequest, (body: AlignRequest) => request("/align", body), {
    revalidateOnFocus: false,
    revalidateOnReconnect: false,
    revalidateIfStale: false,
    shouldRetryOnError: false,
  });
  const field = (name: string, label: string): ReactNode => (
    <label className="grow">
      {label}
      <textarea
        key={fragment}
        name={name}
        rows={4}
        required
        defaultValue={texts.get(name) ?? ""}
        placeholder="A caption, a whole rollout, or a graph as JSON"
      />
    </label>
  );
  return (
    <div className="stack">
      <div className="row section-head">
        <h1>Alignment</h1>
        {isOfClip && (
          <span>
            against the graph of <Link href={withQuery(urlPath(folder, "clips"), { group: clip })}>{clip}</Link>
          </span>
        )}
      </div>
      <form
        className="card editor"
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
          key === "Enter" && (ctrlKey || metaKey) && currentTarget.requestSubmit()
        }
        onSubmit={withFormFields((fields) => {
          location.hash = new URLSearchParams(fields).toString();
        })}
      >
        <div className={isOfClip ? undefined : "halves"}>
          {!isOfClip && field("reference", "Reference")}
          {field("caption", "Caption to score")}
        </div>
        <div>
          <button type="submit" className="primary">
            Score <kbd>Ctrl ↵</kbd>
          </button>
        </div>
      </form>
      {alignRequest ? (
        <Await
          remote={remote}
          waiting="Scoring. The first time, the two models are downloaded and loaded, which can take minutes."
        >
          {({ alignment, method, warnings }) => (
            <>
              {warnings.map((warning) => (
                <Note key={warning} tone="warn">
                  {warning}
                </Note>
              ))}
              <AlignmentView key={fragment} alignment={alignment} method={method} />
            </>
          )}
        </Await>
      ) : (
        <Empty>Paste a caption to see its reward, and the claims behind it.</Empty>
      )}
    </div>
  );
}
