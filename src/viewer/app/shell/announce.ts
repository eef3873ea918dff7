import { createContext } from "react";

/** Shows a toast message, which screen readers also announce. */
export const AnnounceContext = createContext<(text: string, isBad?: boolean) => void>(() => {});
