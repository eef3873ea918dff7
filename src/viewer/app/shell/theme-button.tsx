import { type ReactNode, useLayoutEffect, useState } from "react";

const STORAGE_KEY = "recapkit-theme";

/** Switches between the light and dark themes. The system's theme applies until the user chooses one. */
export function ThemeButton(): ReactNode {
  const [chosen, setChosen] = useState(() => localStorage.getItem(STORAGE_KEY));
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen ?? "";
  }, [chosen]);
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = isDark ? "light" : "dark";
  const choose = (): void => {
    localStorage.setItem(STORAGE_KEY, other);
    setChosen(other);
  };
  return (
    <button type="button" className="quiet" onClick={choose}>
      {isDark ? "Light" : "Dark"} theme
    </button>
  );
}
