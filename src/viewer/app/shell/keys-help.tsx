import { type ReactNode, useRef } from "react";
import { useKeys } from "../hooks.js";

const KEYS: Record<string, [keys: string, does: string][]> = {
  "In a list": [
    ["/", "Search"],
    ["j k", "Next and previous row; Enter opens it"],
  ],
  "On a row": [
    ["j k", "Next and previous row of the list"],
    ["l", "Back to the list"],
    ["n p", "Next and previous block of a trace"],
    ["b", "Show a trace's boundary scores"],
  ],
  Review: [
    ["a r", "Accept or reject, and go on"],
    ["c", "Clear the verdict"],
    ["e", "Edit the memento or the question"],
    ["Ctrl+↵", "Save the edit"],
    ["Esc", "Drop the edit"],
    ["u", "Undo the last decision"],
  ],
};

export function KeysHelp(): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = (): void => dialog.current?.showModal();
  useKeys({ "?": show });
  return (
    <>
      <button type="button" className="quiet wide-only" onClick={show}>
        Keys <kbd>?</kbd>
      </button>
      <dialog ref={dialog} aria-label="Keys">
        {Object.entries(KEYS).map(([title, keys]) => (
          <table key={title} className="keys">
            <caption>{title}</caption>
            <tbody>
              {keys.map(([pressed, does]) => (
                <tr key={pressed}>
                  <th scope="row">
                    {pressed.split(" ").map((key) => (
                      <kbd key={key}>{key}</kbd>
                    ))}
                  </th>
                  <td>{does}</td>
                </tr>
              ))}
            </tbody>
          </table>
        ))}
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </dialog>
    </>
  );
}
