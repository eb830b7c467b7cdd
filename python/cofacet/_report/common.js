// What all figures share. Plotly reads markup and templates in its labels, so it is given
// numbers only: the user's text reaches the page through textContent alone.
const figures = JSON.parse(document.getElementById("figures").textContent);
const TOUCH = matchMedia("(pointer: coarse)").matches;
const tooltip = document.getElementById("tooltip");

const short = (value) => String(Number(value.toPrecision(4)));

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function legendEntry(color, label) {
  const swatch = element("span", "", { className: "swatch" });
  swatch.style.background = color;
  const entry = element("span", label);
  entry.prepend(swatch);
  return entry;
}

function axis(settings) {
  return {
    zeroline: false, gridcolor: "#eef0f4", nticks: 7,
    exponentformat: "power", fixedrange: TOUCH, ...settings,
  };
}

// `describe` turns the customdata of a point into its tooltip.
function draw(id, traces, layout, describe) {
  const plot = document.getElementById(id);
  const isFirstDrawing = !plot.data;
  Plotly.react(plot, traces, {
    margin: { l: 48, r: 8, t: 8, b: 24 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#5b6676" },
    showlegend: false, hovermode: "closest", dragmode: TOUCH ? false : "zoom", uirevision: id,
    ...layout,
  }, { responsive: true, displayModeBar: false });
  if (!isFirstDrawing) return;
  plot.on("plotly_hover", ({ points, event }) => {
    tooltip.textContent = describe(points[0].customdata);
    tooltip.hidden = false;
    const rightmost = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
    tooltip.style.left = `${Math.min(event.clientX + 12, rightmost)}px`;
    tooltip.style.top = `${event.clientY + 12}px`;
  });
  plot.on("plotly_unhover", () => { tooltip.hidden = true; });
}
