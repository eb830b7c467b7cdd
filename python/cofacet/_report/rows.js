// The rows of a table, and the features on them.
const CATEGORY_COLORS = [
  "#4477aa", "#ee9933", "#228866", "#cc6699", "#66bbdd",
  "#aa9922", "#775599", "#995544", "#88cc88", "#334455",
];
const RAMP = ["#3b2a7a", "#33699a", "#219c8b", "#74c655", "#e8c81e"];
const WHEEL = ["#d6503f", "#d9a521", "#5aa846", "#22a3b0", "#4a68cc", "#b455b8", "#d6503f"];
const PLAIN = "#7b8ba1";
const ABSENT = "#c4c9d1";
const select = document.getElementById("coloring");
const pick = (values, places) => places.map((place) => values[place]);
const currentColoring = () => figures.colorings[select.value];

const rampOf = (coloring) => coloring.isAngle ? WHEEL : RAMP;
const paletteOf = (coloring) => coloring.colors ?? CATEGORY_COLORS;
const withUnit = (coloring, value) => coloring.isAngle ? `${value}°` : value;

function rampColor(ramp, fraction) {
  const position = Math.min(Math.max(fraction, 0), 1) * (ramp.length - 1);
  const stop = Math.min(Math.floor(position), ramp.length - 2);
  const channel = (color, at) => parseInt(color.slice(at, at + 2), 16);
  const mix = (at) => channel(ramp[stop], at) * (stop + 1 - position) +
    channel(ramp[stop + 1], at) * (position - stop);
  return `rgb(${[1, 3, 5].map((at) => Math.round(mix(at)))})`;
}

// A coloring has `levels` and an index into them for each row, or a `range` and numbers.
function rowColors(coloring) {
  if (!coloring) return figures.rows.map(() => PLAIN);
  return coloring.values.map((value) => {
    if (value === null) return ABSENT;
    if (coloring.levels) return paletteOf(coloring)[value] ?? PLAIN;
    const [low, high] = coloring.range;
    return rampColor(rampOf(coloring), high > low ? (value - low) / (high - low) : 0.5);
  });
}

function coloringLegend(coloring) {
  if (!coloring) return [];
  const entries = [];
  if (coloring.levels) {
    coloring.levels.slice(0, CATEGORY_COLORS.length).forEach((level, index) =>
      entries.push(legendEntry(paletteOf(coloring)[index], level)));
    const others = coloring.levels.length - CATEGORY_COLORS.length;
    if (others > 0) entries.push(legendEntry(PLAIN, `${others} more`));
  } else {
    const ramp = element("span", "", { className: "ramp" });
    ramp.style.background = `linear-gradient(to right, ${rampOf(coloring)})`;
    const [low, high] = coloring.range.map((end) => element("span", withUnit(coloring, short(end))));
    entries.push(low, ramp, high);
  }
  if (coloring.values.includes(null)) entries.push(legendEntry(ABSENT, coloring.absent));
  return entries;
}

function describeRow(place, coloring = currentColoring()) {
  const lines = [`Row ${figures.rows[place]}`];
  if (figures.rowNames.length) lines.push(figures.rowNames[place]);
  if (coloring) {
    const value = coloring.values[place];
    const shown = value === null
      ? coloring.absent : coloring.levels?.[value] ?? withUnit(coloring, value);
    lines.push(`${coloring.name}: ${shown}`);
  }
  return lines.join("\n");
}

function dots(view, places, marker) {
  return {
    type: "scatter", mode: "markers", hoverinfo: "none", customdata: places, marker,
    x: pick(view.x, places), y: pick(view.y, places),
  };
}

function drawRows(id, traces, x = {}, y = {}, describe = describeRow) {
  const layout = { xaxis: axis(x), yaxis: axis({ scaleanchor: "x", ...y }) };
  draw(id, traces, layout, describe);
}

const everyRow = figures.rows.map((_, place) => place);
const dotSize = everyRow.length > 1500 ? 4 : everyRow.length > 200 ? 5.5 : 8;

function drawPicture(colors) {
  drawRows("picture", [
    dots(figures.picture, everyRow, { color: colors, size: dotSize, opacity: 0.8 }),
  ]);
}

// The junctions lie on top, since the picture may fold other rows over them.
function drawStrata(strata) {
  const colors = rowColors(strata);
  const traces = [false, true].map((isJunction) => {
    const places = everyRow.filter(
      (place) => strata.junctions.includes(strata.values[place]) === isJunction);
    const size = dotSize + (isJunction ? 1.5 : 0);
    return dots(figures.picture, places, { color: pick(colors, places), size, opacity: 0.85 });
  });
  drawRows("strata-picture", traces, {}, {}, (place) => describeRow(place, strata));
  document.getElementById("strata-legend").append(...coloringLegend(strata));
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

// Where the rows are coloured by an angle, each loop shows its own.
function featureColoring(index) {
  const chosen = currentColoring();
  return chosen?.isAngle && figures.colorings.find((own) => own.feature === index) || chosen;
}

function drawFeature(feature, index) {
  const colors = rowColors(featureColoring(index));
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
  const [x, y] = closeUp(feature, corners);
  drawRows(`feature-${index}`, traces, x, y, (place) => describeRow(place, featureColoring(index)));
}

// One figure a task, so that a report with many of them answers while it draws.
let pending = [];
function recolor() {
  const coloring = currentColoring();
  for (const legend of document.querySelectorAll(".legend.coloring")) {
    legend.replaceChildren(...coloringLegend(coloring));
  }
  drawPicture(rowColors(coloring));
  pending.forEach(clearTimeout);
  pending = figures.features.map((feature, index) => setTimeout(drawFeature, 0, feature, index));
}

select.append(
  element("option", "nothing", { value: -1 }),
  ...figures.colorings.map((coloring, value) => element("option", coloring.name, { value })));
select.value = figures.firstColoring;
select.addEventListener("change", recolor);
recolor();
if (figures.strata) setTimeout(drawStrata, 0, figures.strata);
