// What all figures share. Plotly reads markup and templates in its labels, so it is given
// numbers only: the user's text reaches the page through textContent alone.
const byId = (id) => document.getElementById(id);
const figures = JSON.parse(byId("figures").textContent);
const TOUCH = matchMedia("(pointer: coarse)").matches;
const tooltip = byId("tooltip");

const short = (value) => String(Number(value.toPrecision(4)));

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function legendEntry(color, label, tag = "span") {
  const swatch = element("span", "", { className: "swatch" });
  swatch.style.background = color;
  const entry = element(tag, label);
  entry.prepend(swatch);
  return entry;
}

function axis(settings) {
  return {
    zeroline: false, gridcolor: "#eef0f4", nticks: 7,
    exponentformat: "power", fixedrange: TOUCH, ...settings,
  };
}

// A figure is drawn when it comes near the window, so a report with many of them opens at once.
const waiting = new Map();
const nearWindow = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) drawWaiting(target);
}, { rootMargin: "300px" });

function drawWaiting(plot) {
  const drawing = waiting.get(plot);
  waiting.delete(plot);
  nearWindow.unobserve(plot);
  drawing?.();
}

function whenNear(id, drawing) {
  waiting.set(byId(id), drawing);
  nearWindow.observe(byId(id));
}

addEventListener("beforeprint", () => [...waiting.keys()].forEach(drawWaiting));

// `describe` turns the customdata of a point into its tooltip, and `onClick` is given it too.
function draw(id, traces, layout, describe, onClick) {
  const plot = byId(id);
  const isFirstDrawing = !plot.data;
  Plotly.react(plot, traces, {
    margin: { l: 48, r: 8, t: 8, b: 24 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#5b6676" },
    showlegend: false, hovermode: "closest", dragmode: TOUCH ? false : "zoom", uirevision: id,
    ...layout,
  }, { displayModeBar: false, showTips: false });
  if (!isFirstDrawing) return;
  plot.on("plotly_hover", ({ points, event }) => {
    tooltip.textContent = describe(points[0].customdata);
    tooltip.hidden = false;
    const rightmost = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
    tooltip.style.left = `${Math.min(event.clientX + 12, rightmost)}px`;
    tooltip.style.top = `${event.clientY + 12}px`;
  });
  plot.on("plotly_unhover", () => { tooltip.hidden = true; });
  plot.on("plotly_click", ({ points }) => onClick(points[0].customdata));
  let size = `${plot.clientWidth} ${plot.clientHeight}`;
  new ResizeObserver(() => {
    const before = size;
    size = `${plot.clientWidth} ${plot.clientHeight}`;
    if (size !== before) Plotly.Plots.resize(plot);
  }).observe(plot);
}
