/** Keeps the admin's front page current, by asking for it again. */

import { showPanel } from "./panels.ts";

async function refresh(): Promise<void> {
  const response = await fetch(location.href, { redirect: "error" }).catch(() => null);
  document.getElementById("stale")!.hidden = Boolean(response?.ok);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const { id, innerHTML } of fresh.querySelectorAll("[data-live]")) {
    showPanel(document.getElementById(id), innerHTML);
  }
}

const later = () => setTimeout(() => document.hidden ? later() : refresh().finally(later), 2000);
later();
