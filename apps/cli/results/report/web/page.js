// Draws the Page of ../page.hpp. Names reach the document only as text nodes, or on a canvas.
"use strict";

const page = JSON.parse(document.getElementById("data").textContent);
const hasCharts = typeof Chart !== "undefined";

// Values and axes

const MINUTE = 60, HOUR = 3600, DAY = 86400;
/** A trace that begins before 1972 counts from its own start, not from the epoch. */
const hasDates = page.begin > 730 * DAY;
const utcOffset = hasDates ? page.utcOffset : 0;

const number = (value, places) => value.toLocaleString("en", { maximumFractionDigits: places });
const isoTime = (instant) => new Date((instant + utcOffset) * 1000).toISOString();
const dayOf = (instant) => (hasDates ? isoTime(instant).slice(0, 10) : `day ${Math.floor(instant / DAY)}`);

function duration(seconds) {
  if (seconds < MINUTE) return `${number(seconds, 0)} s`;
  if (seconds < HOUR) return `${number(seconds / MINUTE, 1)} min`;
  if (seconds < 2 * DAY) return `${number(seconds / HOUR, 1)} h`;
  return `${number(seconds / DAY, 1)} days`;
}

const formats = {
  number: (value) => number(value, value < 100 ? 2 : 0),
  seconds: duration,
  share: (value) => `${number(100 * value, 1)}%`,
  instant: (value) => `${dayOf(value)} ${isoTime(value).slice(11, 19)}`,
};
const format = (value, axis) => (value === null ? "-" : formats[axis.unit](value));

function valueText(card, series, i) {
  const margin = series.margins[i] ?? null;
  const value = format(series.values[i], card.valueAxis);
  return margin === null ? value : `${value} ±${format(margin, card.valueAxis)}`;
}

// Chart.js has no place for 0 on a logarithmic axis, so such an axis is linear in log(1 + value).
const place = (value, axis) => (axis.isLogarithmic && value !== null ? Math.log1p(value) : value);

const ROUND_TIMES = [1, 5, 15, 30, MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR,
  3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 5 * DAY, 10 * DAY, 30 * DAY, 60 * DAY, 100 * DAY, 365 * DAY];
const LOGARITHMIC_TIMES = [0, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY];

const powersOfTen = ({ min, max }) =>
  [0, ...Array.from({ length: 12 }, (_, power) => 10 ** (power + 1))].map(Math.log1p).filter((value) => value >= min && value <= max);

function timeTicks({ min, max }, axis) {
  if (axis.isLogarithmic) return LOGARITHMIC_TIMES.map(Math.log1p).filter((value) => value <= max);
  const least = (max - min) / 7;
  const step = ROUND_TIMES.find((time) => time >= least) ?? Math.ceil(least / (365 * DAY)) * 365 * DAY;
  const offset = axis.unit === "instant" ? utcOffset : 0;
  const ticks = [];
  for (let value = Math.ceil((min + offset) / step) * step - offset; value <= max; value += step) ticks.push(value);
  return ticks;
}

function tickText(value, axis, ticks) {
  if (axis.unit !== "instant") return format(axis.isLogarithmic ? Math.round(Math.expm1(value)) : value, axis);
  if ((value + utcOffset) % DAY === 0) return dayOf(value);
  return isoTime(value).slice(11, ticks.some((tick) => tick.value % MINUTE !== 0) ? 19 : 16);
}

function scaleFor(axis, more = {}) {
  const scale = {
    type: "linear",
    beginAtZero: axis.unit !== "instant",
    title: { display: axis.isLogarithmic, text: axis.title },
    grid: { color: "#edf0f4", drawBorder: false },
    ticks: { maxRotation: 0, maxTicksLimit: 9, callback: (value, _, ticks) => tickText(value, axis, ticks) },
    ...more,
  };
  if (axis.unit === "seconds" || axis.unit === "instant") {
    scale.afterBuildTicks = (built) => { built.ticks = timeTicks(built, axis).map((value) => ({ value })); };
  } else if (axis.isLogarithmic) {
    scale.afterBuildTicks = (built) => { built.ticks = powersOfTen(built).map((value) => ({ value })); };
  }
  return scale;
}

// Charts

const COLOURS = ["#2b6cb8", "#e08a1e", "#1a9a74", "#c8452f", "#8a5cc2", "#3fb1d6", "#c95a9c", "#7d8a2a"];
const REFERENCE_COLOUR = "#9aa4b2";

function colourOf(card, series) {
  if (series.isReference) return REFERENCE_COLOUR;
  return COLOURS[card.series.filter((each) => !each.isReference).indexOf(series) % COLOURS.length];
}

const pointsOf = (card, series) => series.values.map((value, i) =>
  ({ x: place(series.positions[i], card.positionAxis), y: place(value, card.valueAxis) }));

function tooltipOf(card, title) {
  const label = ({ datasetIndex, dataIndex }) => {
    const series = card.series[datasetIndex];
    return ` ${series.name}: ${card.rows[dataIndex + 1]?.[datasetIndex + 1].text ?? valueText(card, series, dataIndex)}`;
  };
  return { callbacks: { title: ([item]) => title(item), label } };
}

const positionText = (card, { datasetIndex, dataIndex }) =>
  format(card.series[datasetIndex].positions[dataIndex], card.positionAxis);

function linesChart(card) {
  const isFilled = card.series.length === 1 || card.series.length === 2 && card.series[1].isReference;
  const datasets = card.series.map((series) => ({
    label: series.name,
    data: pointsOf(card, series),
    borderColor: colourOf(card, series),
    backgroundColor: colourOf(card, series),
    fill: isFilled && !series.isReference && { target: "origin", above: `${colourOf(card, series)}22` },
    borderWidth: 1.5,
    pointRadius: series.values.length === 1 ? 3 : 0,
  }));
  const top = card.valueAxis.unit === "share" ? { max: 1 } : {};
  return {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: { x: scaleFor(card.positionAxis, { bounds: "data" }), y: scaleFor(card.valueAxis, top) },
      plugins: { tooltip: tooltipOf(card, (item) => positionText(card, item)) },
    },
  };
}

function drawBands(chart, card) {
  const { ctx, scales, chartArea: area } = chart;
  card.series.forEach((series, position) => {
    if (!chart.isDatasetVisible(position)) return;
    const edge = (side) => series.values.flatMap((value, i) => (value === null ? [] : [[
      scales.x.getPixelForValue(i),
      Math.min(area.bottom, scales.y.getPixelForValue(value + side * (series.margins[i] ?? 0))),
    ]]));
    ctx.beginPath();
    for (const [x, y] of [...edge(1), ...edge(-1).reverse()]) ctx.lineTo(x, y);
    ctx.fillStyle = `${colourOf(card, series)}30`;
    ctx.fill();
  });
}

/** The values that were tried stand at even steps, since they often double or grow tenfold. */
function curvesChart(card) {
  const datasets = card.series.map((series) => ({
    label: series.name,
    data: series.values,
    borderColor: colourOf(card, series),
    backgroundColor: colourOf(card, series),
    borderDash: series.isReference ? [5, 4] : [],
    borderWidth: 2,
    pointRadius: series.isReference || card.labels.length > 40 ? 0 : 3,
  }));
  const ends = card.series.flatMap((series) => series.values.flatMap((value, i) =>
    (value === null ? [] : [-1, 1].map((side) => Math.max(0, value + side * (series.margins[i] ?? 0))))));
  const range = {
    beginAtZero: false,
    suggestedMin: ends.reduce((a, b) => Math.min(a, b), Infinity),
    suggestedMax: ends.reduce((a, b) => Math.max(a, b), 0),
  };
  const x = { title: { display: true, text: card.positionAxis.title }, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 12 } };
  return {
    type: "line",
    data: { labels: card.labels, datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: { x, y: scaleFor(card.valueAxis, range) },
      plugins: { tooltip: tooltipOf(card, ({ dataIndex }) => `${card.positionAxis.title}=${card.labels[dataIndex]}`) },
    },
    plugins: [{ id: "bands", beforeDatasetsDraw: (chart) => drawBands(chart, card) }],
  };
}

/** A row for each point: its name, position and value. */
function scatterRows(card) {
  const points = card.series.flatMap((series) => series.values.map((value, i) =>
    [format(series.positions[i], card.positionAxis), format(value, card.valueAxis)]));
  return points.map((point, i) => [card.labels[i], ...point]);
}

function scatterChart(card) {
  const datasets = card.series.map((series) => ({
    label: series.name,
    data: pointsOf(card, series),
    backgroundColor: `${colourOf(card, series)}bb`,
    borderWidth: 0,
    pointRadius: series.values.length === 1 ? 7 : 4,
    order: series.values.length,
  }));
  const rows = scatterRows(card);
  const label = ({ datasetIndex, dataIndex }) => {
    const before = card.series.slice(0, datasetIndex).reduce((sum, series) => sum + series.values.length, 0);
    const [name, x, y] = rows[before + dataIndex];
    return [name, `${card.positionAxis.title}: ${x}`, `${card.valueAxis.title}: ${y}`];
  };
  const scale = (axis) => scaleFor(axis, { beginAtZero: false, title: { display: true, text: axis.title } });
  return {
    type: "scatter",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", intersect: false },
      scales: { x: scale(card.positionAxis), y: scale(card.valueAxis) },
      plugins: { tooltip: { displayColors: false, filter: (_, i) => i === 0, callbacks: { label } } },
    },
  };
}

function stroke(context, colour, [x0, y0], [x1, y1]) {
  context.save();
  context.strokeStyle = colour;
  context.lineWidth = 1;
  context.beginPath();
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  context.stroke();
  context.restore();
}

function drawMargins(chart, card) {
  card.series.forEach((series, position) => {
    if (!chart.isDatasetVisible(position)) return;
    series.margins.forEach((margin, i) => {
      if (!margin) return;
      const { y } = chart.getDatasetMeta(position).data[i];
      const [low, high] = [-margin, margin].map((side) =>
        chart.scales.x.getPixelForValue(Math.max(0, series.values[i] + side)));
      stroke(chart.ctx, "#1b2430", [low, y], [high, y]);
      for (const x of [low, high]) stroke(chart.ctx, "#1b2430", [x, y - 3], [x, y + 3]);
    });
  });
}

/** Long names tend to differ at their ends. */
const shortened = (text) => (text.length > 36 ? `${text.slice(0, 16)}…${text.slice(-19)}` : text);

function barsChart(card) {
  const datasets = card.series.map((series) => ({
    label: series.name,
    data: series.values,
    backgroundColor: colourOf(card, series),
    borderColor: colourOf(card, series),
    borderRadius: 2,
    maxBarThickness: 20,
  }));
  const ends = card.series.flatMap((series) => series.values.map((value, i) => value + (series.margins[i] ?? 0)));
  return {
    type: "bar",
    data: { labels: card.labels.map(shortened), datasets },
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: scaleFor(card.valueAxis, { suggestedMax: Math.max(...ends) || 1 }),
        y: { grid: { display: false }, ticks: { autoSkip: false } },
      },
      plugins: { tooltip: tooltipOf(card, ({ dataIndex }) => card.labels[dataIndex]) },
    },
    plugins: [{ id: "margins", afterDatasetsDraw: (chart) => drawMargins(chart, card) }],
  };
}

function pointsChart(card) {
  const [series] = card.series;
  const data = pointsOf(card, series);
  const max = 1.03 * Math.max(1, ...data.map(({ x, y }) => Math.max(x, y)));
  const label = ({ dataIndex }) => [
    `${card.positionAxis.title}: ${format(series.positions[dataIndex], card.positionAxis)}`,
    `${card.valueAxis.title}: ${valueText(card, series, dataIndex)}`,
  ];
  const drawDiagonal = ({ ctx, chartArea: area }) =>
    stroke(ctx, REFERENCE_COLOUR, [area.left, area.bottom], [area.right, area.top]);
  return {
    type: "scatter",
    data: { datasets: [{ data, backgroundColor: `${COLOURS[0]}55`, borderWidth: 0, pointRadius: 2.5 }] },
    options: {
      interaction: { mode: "nearest", intersect: false },
      scales: { x: scaleFor(card.positionAxis, { max }), y: scaleFor(card.valueAxis, { max }) },
      plugins: { tooltip: { displayColors: false, filter: (_, i) => i === 0, callbacks: { label } } },
    },
    plugins: [{ id: "diagonal", beforeDatasetsDraw: drawDiagonal }],
  };
}

/** Chart.js gives the axes. It has no such chart, so the cells and their tip are drawn here. */
function gridChart(card, plot) {
  const rows = card.series;
  const edges = rows[0].positions;
  const drawCells = ({ ctx, scales }) => {
    const xs = edges.map((edge) => Math.round(scales.x.getPixelForValue(edge)));
    rows.forEach((row, r) => {
      const [top, bottom] = [r, r + 1].map((edge) => Math.round(scales.y.getPixelForValue(edge)));
      row.values.forEach((value, i) => {
        ctx.fillStyle = `hsl(212, 62%, ${97 - 54 * value}%)`;
        ctx.fillRect(xs[i], top, xs[i + 1] - xs[i], bottom - top);
      });
    });
  };
  const tip = plot.appendChild(element("div", "tip"));
  tip.hidden = true;
  const showTip = ({ scales, width }, { event, inChartArea }) => {
    const row = rows[Math.floor(scales.y.getValueForPixel(event.y))];
    const i = edges.findIndex((edge) => edge > scales.x.getValueForPixel(event.x)) - 1;
    tip.hidden = event.type === "mouseout" || !inChartArea || !row || i < 0;
    if (tip.hidden) return;
    tip.textContent = `${row.name}: ${valueText(card, row, i)}\n${format(edges[i], card.positionAxis)}`;
    tip.style.left = `${Math.min(event.x + 12, width - tip.offsetWidth)}px`;
    tip.style.top = `${event.y + 12}px`;
  };
  const stride = Math.ceil(rows.length / 8);
  const y = {
    min: 0,
    max: rows.length,
    reverse: true,
    grid: { display: false, drawBorder: false },
    afterBuildTicks: (built) => {
      built.ticks = rows.map((_, r) => ({ value: r + 0.5 })).filter((_, r) => r % stride === 0);
    },
    ticks: { callback: (value) => shortened(rows[Math.floor(value)].name.split(" to ")[0]) },
  };
  return {
    type: "scatter",
    data: { datasets: [] },
    options: {
      scales: { x: scaleFor(card.positionAxis, { min: edges[0], max: edges.at(-1) }), y },
      plugins: {},
    },
    plugins: [{ id: "cells", afterDraw: drawCells, afterEvent: showTip }],
  };
}

const charts = {
  lines: linesChart, bars: barsChart, points: pointsChart, grid: gridChart, curves: curvesChart, scatter: scatterChart,
};

function plotHeight(card) {
  if (card.kind === "bars") return 70 + card.labels.length * Math.max(24, 8 + 7 * card.series.length);
  return card.kind === "lines" && card.positionAxis.unit === "instant" ? 230 : 320;
}

function draw(card, plot) {
  const config = charts[card.kind](card, plot);
  config.options.plugins.legend = { display: false };
  return new Chart(plot.querySelector("canvas"), config);
}

/** It stands above the chart and wraps as text does, so that it takes none of the chart's room. */
function legendOf(card, chart) {
  const hasLegend = card.kind !== "grid" && card.series.length > 1;
  return element("p", "legend", ...(hasLegend ? card.series : []).map((series, i) => {
    const swatch = element("i", "");
    swatch.style.background = colourOf(card, series);
    const entry = element("span", "", swatch, series.name);
    entry.addEventListener("click", () => {
      chart.setDatasetVisibility(i, !entry.classList.toggle("off"));
      chart.update();
    });
    return entry;
  }));
}

// Tables

/** A chart's own figures. A grid gives each row's mean. */
function rowsOf(card) {
  const cells = (texts) => texts.map((text) => ({ text, tone: "plain" }));
  if (card.kind === "grid") {
    const edges = card.series[0].positions;
    const mean = ({ values }) =>
      values.reduce((sum, value, i) => sum + value * (edges[i + 1] - edges[i]), 0) / (edges.at(-1) - edges[0]);
    return [["Nodes", "Mean"], ...card.series.map((row) => [row.name, format(mean(row), card.valueAxis)])].map(cells);
  }
  if (card.kind === "scatter") return [["", card.positionAxis.title, card.valueAxis.title], ...scatterRows(card)].map(cells);
  if (card.kind === "points") {
    const [{ positions, values }] = card.series;
    const rows = values.map((value, i) => [format(positions[i], card.positionAxis), format(value, card.valueAxis)]);
    return [[card.positionAxis.title, card.valueAxis.title], ...rows].map(cells);
  }
  const rows = new Map();
  card.series.forEach((series, column) => series.values.forEach((_, i) => {
    const key = series.positions[i] ?? i;
    if (!rows.has(key)) rows.set(key, [card.labels[i] ?? format(key, card.positionAxis), ...card.series.map(() => "")]);
    rows.get(key)[column + 1] = valueText(card, series, i);
  }));
  const header = [card.positionAxis.title, ...card.series.map((series) => series.name)];
  return [header, ...[...rows].sort(([a], [b]) => a - b).map(([, row]) => row)].map(cells);
}

function tableOf(card) {
  const rows = (card.rows.length > 0 ? card.rows : rowsOf(card)).map((row, i) =>
    element("tr", "", ...row.map(({ text, tone }) => element(i === 0 ? "th" : "td", tone, text))));
  return element("div", "table", element("table", "", ...rows));
}

// Lists

const MOST_LISTED = 20;

/** An item is found if each word that was typed begins a word of its first line. */
function listOf(card) {
  const wordsOf = (text) => text.toLowerCase().split(/[\s,·]+/).filter(Boolean);
  const items = card.rows.map((row) => ({ row, words: wordsOf(row[0].text) }));
  const [search, count, list] = [element("input", ""), element("p", "note"), element("ul", "items")];
  Object.assign(search, { type: "search", placeholder: "Search", autocapitalize: "off", spellcheck: false });
  search.setAttribute("aria-label", card.title);
  const show = () => {
    const wanted = wordsOf(search.value);
    const matching = (isLike) => items.filter(({ words }) => wanted.every((typed) => words.some((word) => isLike(word, typed))));
    // A whole name goes before the longer ones that it begins, so that u1 does not also find u10.
    const whole = matching((word, typed) => word === typed);
    const found = whole.length > 0 ? whole : matching((word, typed) => word.startsWith(typed));
    count.textContent = found.length > MOST_LISTED ? `The first ${MOST_LISTED} of ${found.length}` : `${found.length} found`;
    list.replaceChildren(...found.slice(0, MOST_LISTED).map(({ row }) =>
      element("li", "", ...row.map(({ text }) => element("p", "", text)))));
  };
  search.addEventListener("input", show);
  show();
  return element("div", "", search, count, list);
}

// The document

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function addCard(card, parent) {
  const header = element("header", "", element("h3", "", card.title));
  const box = element("article", card.isWide ? "card wide" : "card", header, element("p", "note", card.note));
  parent.append(box);
  if (card.kind === "list") return box.append(listOf(card));
  if (card.kind === "table" || !hasCharts) return box.append(tableOf(card));

  const canvas = element("canvas", "");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", card.title);
  const plot = box.appendChild(element("div", "plot", canvas));
  plot.style.height = `${plotHeight(card)}px`;
  const legend = legendOf(card, draw(card, plot));
  plot.before(legend);

  const button = header.appendChild(element("button", "", "Table"));
  button.addEventListener("click", () => {
    legend.hidden = plot.hidden = !plot.hidden;
    button.textContent = plot.hidden ? "Chart" : "Table";
    if (plot.hidden) box.append(tableOf(card));
    else box.lastChild.remove();
  });
}

function footerText() {
  const offset = new Date(Math.abs(utcOffset) * 1000).toISOString().slice(11, 16);
  const zone = utcOffset === 0 ? "UTC" : `UTC${utcOffset < 0 ? "-" : "+"}${offset}`;
  return `Made by fairwarp ${page.version}. ${hasDates ? `Times are ${zone}.` : "Times are on the workload's own clock."}`;
}

function showPage(main) {
  document.title = `${page.title} - fairwarp`;
  main.append(element("p", "brand", "fairwarp"), element("h1", "", page.title), element("p", "subtitle", page.subtitle));
  if (hasCharts) {
    Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: "#5d6877" });
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  } else if (page.needsCharts) {
    page.alerts.push({ title: "Tables only", lines: ["This fairwarp was built without Chart.js."] });
  }
  const tiles = page.tiles.map(({ title, value, note }) =>
    element("div", "tile", element("p", "title", title), element("p", "value", value), element("p", "note", note)));
  if (tiles.length > 0) main.append(element("div", "tiles", ...tiles));
  for (const { title, lines } of page.alerts.filter((alert) => alert.lines.length > 0)) {
    const items = lines.map((line) => element("li", "", line));
    main.append(element("aside", "alert", element("h3", "", title), element("ul", "", ...items)));
  }
  for (const { title, cards, isFolded } of page.sections.filter((section) => section.cards.length > 0)) {
    const grid = element("div", "cards");
    main.appendChild(element("details", "", element("summary", "", element("h2", "", title)), grid)).open = !isFolded;
    for (const card of cards) addCard(card, grid);
  }
  main.append(element("footer", "", footerText()));
}

showPage(document.querySelector("main"));
