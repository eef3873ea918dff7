import { createRoot } from "react-dom/client";
import { App } from "./shell/app.js";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/lists.css";
import "./styles/charts.css";
import "./styles/trace.css";
import "./styles/drama.css";

createRoot(document.getElementById("app") as HTMLElement).render(<App />);
