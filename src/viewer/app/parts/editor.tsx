import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { withFormFields } from "../hooks.js";
import { ErrorNote, Note } from "./states.js";

interface EditedField {
  name: string;
  label: string;
  text: string;
  /** The dataset's own text. Saving this text removes the edit. */
  original: string;
}

interface Props {
  fields: EditedField[];
  save(edits: Record<string, string | null>): Promise<void>;
  close(): void;
}

/** Unsaved text is kept in `sessionStorage` under this key, so that it survives a reload or a change of page. */
function draftKey({ name, text }: EditedField): string {
  return JSON.stringify([location.pathname, name, text]);
}

/** A form for a reviewer's edits to one or more text fields. */
export function Editor({ fields, save, close: hide }: Props): ReactNode {
  const [isRestored] = useState(() => fields.some((field) => sessionStorage.getItem(draftKey(field)) !== null));
  const close = (): void => {
    for (const field of fields) sessionStorage.removeItem(draftKey(field));
    hide();
  };
  const form = useRef<HTMLFormElement>(null);
  const [error, setError] = useState<string>();
  useEffect(() => {
    const first = form.current?.querySelector("textarea");
    first?.focus();
    first?.setSelectionRange(first.value.length, first.value.length);
  }, []);

  const store = (textOf: (field: EditedField) => string): void => {
    const changed = fields.filter((field) => textOf(field).trim() !== field.text.trim());
    const edits = changed.map((field) => {
      const text = textOf(field).trim();
      return [field.name, text === field.original.trim() ? null : text];
    });
    if (changed.length === 0) close();
    else save(Object.fromEntries(edits)).then(close, (failure: Error) => setError(failure.message));
  };
  const submit = (): void => store(({ name }) => String(new FormData(form.current as HTMLFormElement).get(name)));
  const press = (event: KeyboardEvent): void => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit();
  };
  return (
    <form ref={form} className="stack editor" onKeyDown={press} onSubmit={withFormFields(submit)}>
      {isRestored && <Note tone="warn">This is text that you typed earlier and did not save.</Note>}
      {fields.map(({ name, label, text }, at) => (
        <label key={name}>
          <span className={fields.length === 1 ? "visually-hidden" : undefined}>{label}</span>
          <textarea
            name={name}
            defaultValue={sessionStorage.getItem(draftKey(fields[at])) ?? text}
            onChange={({ target }) => sessionStorage.setItem(draftKey(fields[at]), target.value)}
            rows={Math.min(14, text.split("\n").length + Math.ceil(text.length / 60))}
          />
        </label>
      ))}
      {error && <ErrorNote>{error}</ErrorNote>}
      <div className="row">
        <button type="submit" className="primary">
          Save <kbd>Ctrl ↵</kbd>
        </button>
        <button type="button" onClick={close}>
          Cancel <kbd>Esc</kbd>
        </button>
        {fields.some(({ text, original }) => text !== original) && (
          <button type="button" onClick={() => store(({ original }) => original)}>
            Restore the original
          </button>
        )}
      </div>
    </form>
  );
}
