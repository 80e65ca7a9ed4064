/** Draws each element whose `data-chart` holds a chart as JSON. */

import { drawChart } from "./chart.ts";

for (const host of document.querySelectorAll<HTMLElement>("[data-chart]")) {
  drawChart(host, JSON.parse(host.dataset.chart!));
}
