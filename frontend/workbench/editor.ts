/** CodeMirror over a textarea, in the stylesheet's colours. */

import { indentWithTab } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--accent)" },
  { tag: [tags.string, tags.regexp], color: "var(--success-fg)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning-fg)" },
  { tag: tags.comment, color: "var(--body-quiet-color)", fontStyle: "italic" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "var(--link-fg)" },
]);

const raised = { background: "var(--darkened-bg)", color: "var(--body-fg)" };
const theme = EditorView.theme({
  "&": {
    border: "1px solid var(--border-color)",
    borderRadius: "6px",
    overflow: "hidden",
    maxHeight: "70vh",
  },
  "&.cm-focused": { outline: "2px solid var(--link-fg)" },
  ".cm-scroller": { font: "13px/1.6 var(--font-family-monospace)" },
  ".cm-content, .cm-gutter": { minHeight: "220px" },
  ".cm-gutters": { ...raised, color: "var(--body-quiet-color)", border: "none" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "none" },
  ".cm-cursor": { borderColor: "var(--body-loud-color)" },
  ".cm-selectionBackground": { background: "var(--cell-checking) !important" },
  ".cm-tooltip, .cm-panels, .cm-button, .cm-textfield, .cm-foldPlaceholder": raised,
  ".cm-lintRange-error": { backgroundColor: "var(--message-error-bg)" },
});

export class Editor {
  #view: EditorView;

  constructor(textarea: HTMLTextAreaElement, onTry: () => void = () => {}) {
    const host = Object.assign(document.createElement("div"), { className: "editor" });
    textarea.after(host);
    textarea.hidden = true;
    const tryNow = () => {
      onTry();
      return true;
    };
    this.#view = new EditorView({
      doc: textarea.value,
      // In a shadow root CodeMirror adopts a constructed sheet, which the CSP allows. Elsewhere it adds <style>.
      parent: host.attachShadow({ mode: "open" }),
      extensions: [
        keymap.of([{ key: "Mod-Enter", run: tryNow }, indentWithTab]),
        basicSetup,
        javascript(),
        syntaxHighlighting(colours),
        theme,
        EditorView.lineWrapping,
        EditorView.editable.of(!textarea.readOnly),
        EditorView.contentAttributes.of({ "aria-label": "Code" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) textarea.value = state.doc.toString();
        }),
      ],
    });
  }

  /** Undo brings the old code back. */
  replace(code: string): void {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: code } });
    this.markError(null);
  }

  markError(line: number | null, message = ""): void {
    const { state } = this.#view;
    if (!line || line > state.doc.lines) return this.#view.dispatch(setDiagnostics(state, []));
    const { from, to, text } = state.doc.line(line);
    const indent = text.length - text.trimStart().length;
    const marked = setDiagnostics(state, [{ from: from + indent, to, severity: "error", message }]);
    this.#view.dispatch(marked, { selection: { anchor: to }, scrollIntoView: true });
  }
}
