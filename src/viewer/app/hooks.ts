import { type RefCallback, useCallback, useEffect, useEffectEvent, useState } from "react";

/** Single keys, which do nothing while the user types or a dialog is open. */
export function useKeys(actions: Record<string, (() => unknown) | undefined>): void {
  const press = useEffectEvent((event: KeyboardEvent): void => {
    const isTyping = (event.target as Element).closest("input:not([type=range], [type=checkbox]), textarea, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, []);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · recapkit`;
  }, [title]);
}

/** Charts are drawn at their real size, so that their text is as large on a phone. */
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

/** Turns true, for good, once the element comes near the window. */
export function useIsNear(): [RefCallback<Element>, boolean] {
  const [isNear, setIsNear] = useState(false);
  const ref = useCallback((element: Element | null) => {
    if (!element) return undefined;
    const observer = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && setIsNear(true), {
      rootMargin: "600px",
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, isNear];
}
