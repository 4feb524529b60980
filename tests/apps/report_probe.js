// report_test.sh puts this before a report's own scripts. It uses the page as a reader would, and
// leaves a line in the document with what works on each card.
"use strict";

function isDrawn(chart) {
  const { left, top, width, height } = chart.chartArea;
  const pixels = chart.ctx.getImageData(left, top, width, height).data;
  // Axes and grid lines are grey, and the first series is blue.
  return pixels.some((red, i) => i % 4 === 0 && pixels[i + 2] > red + 60);
}

async function showsValueOnHover(chart, card) {
  // A chart that is being resized drops the event, so the pointer keeps moving.
  for (let step = 0; step < 20; ++step) {
    const { left, top, width, height } = chart.canvas.getBoundingClientRect();
    const pointer = { clientX: left + width / 2 + step, clientY: top + height / 2 };
    chart.canvas.dispatchEvent(new MouseEvent("mousemove", pointer));
    await new Promise(requestAnimationFrame);
    const text = card.querySelector(".tip")?.textContent ?? chart.tooltip.body?.[0]?.lines.join();
    if (text) return /\d/.test(text) && !/NaN|undefined/.test(text);
  }
  return false;
}

function searched(card) {
  const [search, list] = [card.querySelector("input"), card.querySelector("ul")];
  const all = list.children.length;
  search.value = "1010";
  search.dispatchEvent(new Event("input"));
  return `${all} listed, ${list.children.length} for 1010`;
}

async function probe() {
  const lines = [];
  for (const card of document.querySelectorAll("details[open] .card")) {
    const works = [];
    const canvas = card.querySelector("canvas");
    if (canvas && isDrawn(Chart.getChart(canvas))) works.push("chart");
    if (canvas && await showsValueOnHover(Chart.getChart(canvas), card)) works.push("hover");
    card.querySelector("button")?.click();
    const table = card.querySelector("table");
    if (table?.rows.length > 1 && !/NaN|undefined/.test(table.textContent)) works.push("table");
    if (card.querySelector("input")) works.push(searched(card));
    if (card.getBoundingClientRect().right > document.body.getBoundingClientRect().right) works.push("overflows");
    lines.push(`probed ${card.querySelector("h3").textContent}: ${works.join(" ")}`);
  }
  document.body.append(`\n${lines.join("\n")}\n`);
}

// Nothing paints while the document is being dumped, so frames are made of timers.
window.requestAnimationFrame = (callback) => setTimeout(callback, 1);
addEventListener("load", probe);
