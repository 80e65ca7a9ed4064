/** Every chart in Barnraise: uPlot, in the stylesheet's colours. */

import uPlot from "uplot";
import { onThemeChange, themeColour } from "../monitor/theme.ts";

export interface Series {
  name: string;
  values: (number | null)[];
  /** Measurements drawn as dots, with no line between them. */
  dots?: boolean;
}

export interface Chart {
  /** Bars of several series are stacked. */
  kind: "bars" | "line";
  /** Read out in place of the picture. */
  title: string;
  /** A name for each bar, or the ascending numbers that a line runs over. */
  x: string[] | number[];
  series: Series[];
  xLabel?: string;
  yLabel?: string;
  height?: number;
}

// The pages' CSP forbids style elements, but not a constructed sheet.
const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  .uplot { width: 0; }
  .u-wrap { position: relative; user-select: none; }
  .u-wrap canvas { position: relative; display: block; width: 100%; height: 100%; }
  .u-over, .u-under, .u-axis { position: absolute; }
  .u-cursor-x { position: absolute; height: 100%; border-right: 1px dashed var(--body-quiet-color); }
  .u-off { display: none; }
  .chart-key { display: flex; flex-wrap: wrap; gap: 0 14px; min-height: 1.5em; font-size: 0.75rem; }
  .chart-key i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; }
`);
document.adoptedStyleSheets.push(sheet);

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const full = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const colourOf = (index: number) => `--series-${index % 6 + 1}`;

/** Draws into `host`, follows its width and the theme, and returns a function that takes new figures. */
export function drawChart(host: HTMLElement, first: Chart): (next: Chart) => void {
  let chart = first;
  const key = Object.assign(document.createElement("div"), { className: "chart-key" });
  const size = () => ({ width: host.clientWidth, height: chart.height ?? 220 });
  host.replaceChildren();
  host.role = "img";
  host.ariaLabel = chart.title;
  const build = () => {
    const hooks = { setCursor: [(plot: uPlot) => key.replaceChildren(...keyOf(chart, plot.cursor.idx))] };
    const plot = new uPlot({ ...size(), ...optionsOf(() => chart), hooks }, dataOf(chart), host);
    key.replaceChildren(...keyOf(chart));
    host.append(key);
    return plot;
  };
  let plot = build();
  const rebuild = () => {
    plot.destroy();
    plot = build();
  };
  new ResizeObserver(() => plot.setSize(size())).observe(host);
  onThemeChange(rebuild);
  return (next) => {
    const alike = next.kind === chart.kind && next.series.length === chart.series.length;
    chart = next;
    if (alike) plot.setData(dataOf(chart));
    else rebuild();
  };
}

function dataOf({ kind, x, series }: Chart): uPlot.AlignedData {
  if (kind === "line") return [x.map(Number), ...series.map(({ values }) => values)];
  // The tallest running total is drawn first, and each shorter one over it.
  let heights = x.map(() => 0);
  const totals = series.map(({ values }) => heights = heights.map((below, i) => below + (values[i] ?? 0)));
  return [x.map((_, index) => index), ...totals.reverse()];
}

function optionsOf(current: () => Chart): Omit<uPlot.Options, "width" | "height"> {
  const { kind, series, xLabel, yLabel } = current();
  const bars = kind === "bars";
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  const grid = { stroke: themeColour("--hairline-color"), width: 1 };
  const axis = { stroke: themeColour("--body-quiet-color"), font, labelFont: font, labelSize: 18, grid };
  const numbers = (_: uPlot, ticks: number[]) => ticks.map((tick) => short.format(tick));
  const names = (plot: uPlot, ticks: number[]) => {
    const letters = Math.max(Math.floor(plot.width / ticks.length / 7), 5);
    const cut = (name: string) => name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
    return ticks.map((tick) => cut(String(current().x[tick] ?? "")));
  };
  const drawn = series.map(({ dots }, index): uPlot.Series => {
    const colour = themeColour(colourOf(index));
    if (bars) {
      return {
        fill: colour,
        width: 0,
        paths: uPlot.paths.bars!({ size: [0.8, 72] }),
        points: { show: false },
      };
    }
    if (dots) return { stroke: colour, paths: () => null, points: { show: true, size: 9, fill: colour } };
    return { stroke: colour, width: 2, spanGaps: true, points: { show: false } };
  });
  const counts = series.every(({ values }) => values.every((value) => Number.isInteger(value ?? 0)));
  const whole = Array.from({ length: 48 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
  return {
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: {
      x: bars ? { time: false, range: () => [-0.5, current().x.length - 0.5] } : { time: false },
      y: { range: (_, low, high) => [Math.min(low ?? 0, 0) * 1.05, Math.max(high ?? 0, 0) * 1.05 || 1] },
    },
    axes: [
      {
        ...axis,
        label: xLabel,
        size: 26,
        ticks: { show: false },
        ...bars && { values: names, incrs: whole, space: 34, grid: { show: false } },
      },
      {
        ...axis,
        label: yLabel,
        size: 44,
        ticks: { show: false },
        values: numbers,
        ...bars && counts && { incrs: whole },
      },
    ],
    series: [{}, ...bars ? drawn.reverse() : drawn],
  };
}

/** The legend, which also gives the figures under the pointer. */
function keyOf({ x, series }: Chart, index?: number | null): HTMLElement[] {
  if (index == null && series.length === 1) return [];
  const items = series.map(({ name, values }, place): HTMLElement => {
    const [item, swatch] = [document.createElement("span"), document.createElement("i")];
    const value = index == null ? null : values[index];
    swatch.style.background = `var(${colourOf(place)})`;
    item.append(swatch, value == null ? name : `${name}: ${full.format(value)}`);
    return item;
  });
  if (index == null) return items;
  return [...items, Object.assign(document.createElement("strong"), { textContent: x[index] })];
}
