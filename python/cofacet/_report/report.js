// Draws the report's figures. Plotly reads markup and templates in its labels, so it is given
// numbers only: the user's text reaches the page through textContent alone.
(() => {
  "use strict";
  const figures = JSON.parse(document.getElementById("figures").textContent);
  const CATEGORY_COLORS = [
    "#4477aa", "#ee9933", "#228866", "#cc6699", "#66bbdd",
    "#aa9922", "#775599", "#995544", "#88cc88", "#334455",
  ];
  const RAMP = ["#3b2a7a", "#33699a", "#219c8b", "#74c655", "#e8c81e"];
  const PLAIN = "#7b8ba1";
  const ABSENT = "#c4c9d1";
  const TOUCH = matchMedia("(pointer: coarse)").matches;
  const select = document.getElementById("coloring");
  const tooltip = document.getElementById("tooltip");

  const short = (value) => String(Number(value.toPrecision(4)));
  const pick = (values, places) => places.map((place) => values[place]);
  const currentColoring = () => figures.colorings[select.value];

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

  function rampColor(fraction) {
    const position = Math.min(Math.max(fraction, 0), 1) * (RAMP.length - 1);
    const stop = Math.min(Math.floor(position), RAMP.length - 2);
    const channel = (color, at) => parseInt(color.slice(at, at + 2), 16);
    const mix = (at) => channel(RAMP[stop], at) * (stop + 1 - position) +
      channel(RAMP[stop + 1], at) * (position - stop);
    return `rgb(${[1, 3, 5].map((at) => Math.round(mix(at)))})`;
  }

  // A coloring has `levels` and an index into them for each row, or a `range` and numbers.
  function rowColors(coloring) {
    if (!coloring) return figures.rows.map(() => PLAIN);
    return coloring.values.map((value) => {
      if (value === null) return ABSENT;
      if (coloring.levels) return CATEGORY_COLORS[value] ?? PLAIN;
      const [low, high] = coloring.range;
      return rampColor(high > low ? (value - low) / (high - low) : 0.5);
    });
  }

  function coloringLegend(coloring) {
    if (!coloring) return [];
    const entries = [];
    if (coloring.levels) {
      coloring.levels.slice(0, CATEGORY_COLORS.length).forEach((level, index) =>
        entries.push(legendEntry(CATEGORY_COLORS[index], level)));
      const others = coloring.levels.length - CATEGORY_COLORS.length;
      if (others > 0) entries.push(legendEntry(PLAIN, `${others} more`));
    } else {
      const ramp = element("span", "", { className: "ramp" });
      ramp.style.background = `linear-gradient(to right, ${RAMP})`;
      const [low, high] = coloring.range.map((end) => element("span", short(end)));
      entries.push(low, ramp, high);
    }
    if (coloring.values.includes(null)) entries.push(legendEntry(ABSENT, coloring.absent));
    return entries;
  }

  function describeRow(place) {
    const lines = [`Row ${figures.rows[place]}`];
    if (figures.rowNames.length) lines.push(figures.rowNames[place]);
    const coloring = currentColoring();
    if (coloring) {
      const value = coloring.values[place];
      const shown = value === null ? coloring.absent : coloring.levels?.[value] ?? value;
      lines.push(`${coloring.name}: ${shown}`);
    }
    return lines.join("\n");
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

  function dots(view, places, marker) {
    return {
      type: "scatter", mode: "markers", hoverinfo: "none", customdata: places, marker,
      x: pick(view.x, places), y: pick(view.y, places),
    };
  }

  function drawRows(id, traces, x = {}, y = {}) {
    const layout = { xaxis: axis(x), yaxis: axis({ scaleanchor: "x", ...y }) };
    draw(id, traces, layout, describeRow);
  }

  const everyRow = figures.rows.map((_, place) => place);
  const dotSize = everyRow.length > 1500 ? 4 : everyRow.length > 200 ? 5.5 : 8;

  function drawPicture(colors) {
    drawRows("picture", [
      dots(figures.picture, everyRow, { color: colors, size: dotSize, opacity: 0.8 }),
    ]);
  }

  // The two axes' settings, so that far rows do not shrink a cycle to a dot.
  function closeUp(view, places) {
    const ends = (values) => [Math.min(...values), Math.max(...values)];
    const width = (box) => Math.max(...box.map(([low, high]) => high - low));
    const box = [view.x, view.y].map((values) => ends(pick(values, places)));
    const size = width(box);
    if (!size || 4 * size > width([view.x, view.y].map(ends))) return [];
    return box.map(([low, high]) => ({ range: [low - size / 2, high + size / 2] }));
  }

  function drawFeature(feature, index, colors) {
    const color = figures.degrees[feature.degree].color;
    const layer = (isNear, opacity) => {
      const places = everyRow.filter((place) => Boolean(feature.near[place]) === isNear);
      return dots(feature, places, { color: pick(colors, places), size: dotSize, opacity });
    };
    const segments = (values) => feature.edges.flatMap((edge) => [...pick(values, edge), null]);
    const isLoop = feature.degree === 1;
    const outline = {
      type: "scatter", mode: "lines", hoverinfo: "skip", opacity: isLoop ? 1 : 0.45,
      x: segments(feature.x), y: segments(feature.y), line: { color, width: isLoop ? 2.5 : 1 },
    };
    const corners = [...new Set(feature.edges.flat())];
    const members = dots(feature, corners, {
      color: isLoop ? "#fff" : color, size: isLoop ? 5 : 3, line: { color, width: 1.5 },
    });
    const traces = [layer(false, 0.13), layer(true, 0.6), outline, members];
    drawRows(`feature-${index}`, traces, ...closeUp(feature, corners));
  }

  function drawDiagram() {
    const finite = figures.degrees.flatMap((degree) => degree.bars.flatMap(
      (bar) => [bar.birth, bar.death ?? 0]));
    const top = finite.reduce((a, b) => Math.max(a, b), 0) || 1;
    const never = 1.1 * top;
    const traces = [false, true].flatMap((standsOut) => figures.degrees.map((degree) => {
      const bars = degree.bars.filter((bar) => bar.standsOut === standsOut);
      return {
        type: "scatter", mode: "markers", hoverinfo: "none", customdata: bars,
        x: bars.map((bar) => bar.birth), y: bars.map((bar) => bar.death ?? never),
        marker: standsOut
          ? { color: degree.color, size: 13, line: { color: "#fff", width: 1.5 } }
          : { color: degree.color, size: 5, opacity: 0.5 },
      };
    }));
    const rule = (y0, y1, dash) => ({
      type: "line", layer: "below", x0: 0, x1: never, y0, y1,
      line: { color: "#aab2be", width: 1, dash },
    });
    const range = [-0.05 * top, 1.17 * top];
    draw("diagram", traces, {
      margin: { l: 64, r: 8, t: 8, b: 44 },
      xaxis: axis({ range, title: { text: "Appears at distance" } }),
      yaxis: axis({ range, title: { text: "Ends at distance" } }),
      shapes: [rule(0, never, "solid"), rule(never, never, "dot")],
      annotations: [{
        x: never, y: never, text: "never ends", showarrow: false,
        xanchor: "right", yanchor: "bottom",
      }],
    }, (bar) => `${bar.name}\nfrom ${short(bar.birth)}` +
      (bar.death === null ? " on" : ` to ${short(bar.death)}`));
    document.getElementById("diagram-legend").append(
      ...figures.degrees.map((degree) => legendEntry(degree.color, degree.name)));
  }

  // One figure a task, so that a report with many of them answers while it draws.
  let pending = [];
  function recolor() {
    const coloring = currentColoring();
    const colors = rowColors(coloring);
    for (const legend of document.querySelectorAll(".legend.coloring")) {
      legend.replaceChildren(...coloringLegend(coloring));
    }
    drawPicture(colors);
    pending.forEach(clearTimeout);
    pending = figures.features.map((feature, index) =>
      setTimeout(drawFeature, 0, feature, index, colors));
  }

  figures.degrees.forEach((degree, k) => {
    for (const part of document.querySelectorAll(`.degree-${k}`)) {
      part.style.setProperty("--degree", degree.color);
    }
  });
  select.append(
    element("option", "nothing", { value: -1 }),
    ...figures.colorings.map((coloring, value) => element("option", coloring.name, { value })));
  select.value = figures.firstColoring;
  select.addEventListener("change", recolor);
  recolor();
  drawDiagram();
})();
