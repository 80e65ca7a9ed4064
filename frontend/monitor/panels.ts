const shown = new WeakMap<Element, string>();

/** Shows HTML that our own templates rendered. What has not changed is left alone, with its focus. */
export function showPanel(panel: Element | null, html: string): void {
  if (!panel || (shown.get(panel) ?? panel.innerHTML) === html) return;
  const focused = panel.querySelector<HTMLAnchorElement>("a:focus")?.href;
  shown.set(panel, html);
  panel.innerHTML = html;
  [...panel.querySelectorAll("a")].find(({ href }) => href === focused)?.focus({ preventScroll: true });
}
