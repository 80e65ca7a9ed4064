/** A job's live page: the grid, its legend, the chosen cell and the panels round them. */

import { type Chart, drawChart } from "../charts/chart.ts";
import { Cells, drawTile } from "./cells.ts";
import { follow } from "./feed.ts";
import { Grid } from "./grid.ts";
import { showPanel } from "./panels.ts";
import { onThemeChange } from "./theme.ts";

const LINKS = { live: "Live", reconnecting: "Reconnecting…", closed: "Closed: reload the page" };

const byId = (id: string) => document.getElementById(id)!;
const view = byId("grid");
const legend = [...document.querySelectorAll<HTMLButtonElement>("[data-cell]")];
const cells = new Cells();
const grid = new Grid(view, cells, inspect);
let inspection = new AbortController();
let updateChart: ((chart: Chart) => void) | undefined;

function inspect(cell: number): void {
  inspection.abort();
  inspection = new AbortController();
  fetch(`${view.dataset.entries}?number=${cell}`, { signal: inspection.signal, redirect: "error" })
    .then(async (response) => response.ok && showPanel(byId("entry"), await response.text()))
    // A newer choice aborts this one, and a lost connection shows in the link's own label.
    .catch(() => {});
}

function showCells(total: number, changes: [number, string][]): void {
  const before = cells.text[grid.selected];
  cells.apply(total, changes);
  grid.redraw();
  byId("no-cells").hidden = total > 0;
  for (const button of legend) {
    const count = cells.count(button.dataset.cell!);
    button.querySelector("b")!.textContent = count.toLocaleString("en");
    button.disabled = !count;
  }
  if (cells.text[grid.selected] !== before) inspect(grid.selected);
  else if (grid.selected < 0 && total === 1) grid.select(0);
}

function drawLegend(): void {
  for (const button of legend) {
    drawTile(button.dataset.cell!, Math.round(18 * devicePixelRatio), button.querySelector("canvas")!);
  }
}

drawLegend();
onThemeChange(drawLegend);
for (const button of legend) {
  button.onclick = () => grid.select(cells.nextOf(button.dataset.cell!, grid.selected));
}
byId("zoom-in").onclick = () => grid.zoom(2);
byId("zoom-out").onclick = () => grid.zoom(-2);

follow(view.dataset.socket!, (update) => {
  if (update.cells) showCells(update.cells.total, update.cells.changes);
  for (const [id, html] of Object.entries(update)) if (typeof html === "string") showPanel(byId(id), html);
  if (update.cursor !== undefined) {
    grid.cursor = update.cursor;
    byId("cursor-key").hidden = update.cursor === null;
    grid.redraw();
  }
  if (update.throughput !== undefined) byId("throughput").parentElement!.hidden = !update.throughput;
  if (update.throughput && updateChart) updateChart(update.throughput);
  else if (update.throughput) updateChart = drawChart(byId("throughput"), update.throughput);
}, (link) => {
  byId("link").textContent = LINKS[link];
  byId("link").className = `pill ${link === "live" ? "good" : "warning"}`;
});
