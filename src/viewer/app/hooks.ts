import { type RefCallback, type SubmitEventHandler, useCallback, useEffect, useEffectEvent, useState } from "react";

/** Whether a key press may act as a shortcut. It may not while the user is typing or a dialog is open. */
export function isShortcut({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const isTyping = (target as Element).closest("input:not([type=range], [type=checkbox]), textarea, select");
  return !(isTyping || ctrlKey || metaKey || altKey || document.querySelector("dialog[open]"));
}

/** Binds single-key shortcuts while the component is mounted. */
export function useKeys(actions: Record<string, (() => unknown) | undefined>): void {
  const press = useEffectEvent((event: KeyboardEvent): void => {
    const action = actions[event.key];
    if (!action || !isShortcut(event)) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, []);
}

/** Makes an `onSubmit` handler that passes the form's fields to `submit`, in place of loading a page. */
export function withFormFields(submit: (fields: Record<string, string>) => void): SubmitEventHandler<HTMLFormElement> {
  return (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
  };
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · recapkit`;
  }, [title]);
}

/** Tracks an element's width. Charts are drawn at that size rather than scaled, so their text stays legible. */
export function useWidth(): [RefCallback<Element>, number] {
  const [width, setWidth] = useState(0);
  const ref = useCallback((element: Element | null) => {
    if (!element) return undefined;
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, width];
}

/** Becomes true, and stays true, once the element comes near the viewport. */
export function useIsNearViewport(): [RefCallback<Element>, boolean] {
  const [isNear, setIsNear] = useState(false);
  const ref = useCallback((element: Element | null) => {
    if (!element) return undefined;
    const update: IntersectionObserverCallback = (entries) =>
      entries.some(({ isIntersecting }) => isIntersecting) && setIsNear(true);
    const observer = new IntersectionObserver(update, { rootMargin: "600px" });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, isNear];
}
