/** The page's elements, by id. */

export function part<Element extends HTMLElement = HTMLElement>(id: string): Element {
  return document.getElementById(id) as Element;
}

export function say(id: string, text: string | number): void {
  part(id).textContent = text.toLocaleString("en");
}
