/** A corner of someone else's page that neither takes their styles nor leaks ours. */

// Sizes are in pixels because `rem` follows the host page. `!important` on :host outranks the page's rules.
const BASE = `
:host { all: initial !important; display: contents !important; }
:host > * {
  --bg: #fff; --fg: #24272b; --quiet: #5b6068; --line: #cfccc4; --tint: #f4f3ef; --link: #1d5bc4;
  --good: #1f8a4f; --bad: #b4232a;
  color-scheme: light dark; accent-color: var(--link); direction: ltr;
  font: 14px/1.45 Inter, system-ui, "Segoe UI", Roboto, sans-serif; color: var(--fg); background: var(--bg);
  border: 1px solid var(--line); border-radius: 12px; box-shadow: 0 8px 30px #0003;
}
@media (prefers-color-scheme: dark) {
  :host > * {
    --bg: #1b1d20; --fg: #e6e5e1; --quiet: #a6aab1; --line: #4d5159; --tint: #26282d; --link: #86b4ff;
    --good: #6fd69b; --bad: #ff9494;
  }
}
@media print { :host > * { display: none !important; } }
* { box-sizing: border-box; overflow-wrap: anywhere; }
[hidden] { display: none !important; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
dialog { width: 520px; max-width: calc(100vw - 32px); padding: 24px; }
dialog::backdrop { background: #0008; }
h2 { margin: 0 0 8px; font-size: 20px; line-height: 1.25; letter-spacing: -0.01em; }
h2:focus-visible { outline: none; }
p { margin: 0 0 12px; }
button, select, textarea {
  padding: 8px 14px; border: 1px solid var(--line); border-radius: 7px;
  font: inherit; color: inherit; background: var(--tint);
}
button { font-weight: 600; cursor: pointer; white-space: nowrap; }
button:hover { border-color: var(--fg); }
.quiet { color: var(--quiet); }
`;

/** Adopted style sheets need nothing from the page's `style-src`. */
export function shadowHost(css = ""): ShadowRoot {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(BASE + css);
  const host = document.createElement("barnraise-ui");
  host.lang = "en";
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  // Arrows and the space bar are meant for our controls, not for the page's own shortcuts.
  root.addEventListener("keydown", (event) => event.stopPropagation());
  // Outside <body>, it survives pages that replace their body, and shifts nobody's :last-child.
  document.documentElement.append(host);
  return root;
}
