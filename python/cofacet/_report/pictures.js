// The picture of all rows, and one of each loop and void.
const unpackPoints = ({ x, y }) => ({ x: unpack(x), y: unpack(y) });
const picture = unpackPoints(figures.picture);
const dotSize = everyPlace.length > 1500 ? 4 : everyPlace.length > 200 ? 5.5 : 8;

function describeRow(place, coloring) {
  const lines = [`Row ${rowNumbers[place]}`];
  if (figures.rowNames.length) lines.push(figures.rowNames[place]);
  if (coloring) lines.push(`${coloring.name}: ${cellText(coloring, place)}`);
  return lines.join("\n");
}

function dots(view, places, marker) {
  return {
    type: "scatter", mode: "markers", hoverinfo: "none", customdata: places, marker,
    x: pick(view.x, places), y: pick(view.y, places),
  };
}

function outline(view, feature) {
  const ends = unpack(feature.edges);
  const segments = (values) => ends.flatMap((end, i) => i % 2 ? [values[end], null] : [values[end]]);
  const isLoop = feature.degree === 1;
  return {
    type: "scatter", mode: "lines", hoverinfo: "skip", opacity: isLoop ? 1 : 0.45,
    x: segments(view.x), y: segments(view.y),
    line: { color: figures.degrees[feature.degree].color, width: isLoop ? 2.5 : 1 },
  };
}

// The chosen rows lie on top of the others, which fade.
function drawPicture(coloring, group, describe, onClick) {
  const colors = rowColors(coloring);
  const layer = (places, marker) => dots(picture, places, { color: pick(colors, places), size: dotSize, ...marker });
  // Junctions are the last strata, and the picture may fold other rows over them.
  const byStratum = (a, b) => coloring.values[a] - coloring.values[b];
  const order = coloring?.key === "stratum" ? [...everyPlace].sort(byStratum) : everyPlace;
  let traces = [layer(order, { opacity: 0.8 })];
  if (group) {
    const chosen = new Set(group.places);
    const size = dotSize + (chosen.size <= 30 ? 5 : chosen.size <= 100 ? 2 : 0.5);
    const line = { color: "#1c2430", width: chosen.size <= 100 ? 1 : 0 };
    traces = [
      layer(everyPlace.filter((place) => !chosen.has(place)), { opacity: 0.14 }),
      ...group.feature ? [outline(picture, group.feature)] : [],
      layer(group.places, { size, line, opacity: 1 }),
    ];
  }
  const ticks = { showticklabels: figures.hasAxes, showgrid: figures.hasAxes };
  draw("picture", traces, {
    margin: figures.hasAxes ? { l: 44, r: 4, t: 4, b: 22 } : { l: 4, r: 4, t: 4, b: 4 },
    xaxis: axis({ ...ticks, ...fixedRange(picture.x) }),
    yaxis: axis({ ...ticks, ...fixedRange(picture.y), scaleanchor: "x" }),
  }, describe, onClick);
}

const ends = (values) => values.reduce(
  ([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

// Otherwise the picture would shift whenever chosen rows grow.
function fixedRange(values) {
  const [low, high] = ends(values);
  const margin = 0.04 * (high - low);
  return margin ? { range: [low - margin, high + margin] } : {};
}

// The two axes' settings, so that far rows do not shrink a cycle to a dot.
function closeUp(view, places) {
  const width = (box) => Math.max(...box.map(([low, high]) => high - low));
  const box = [view.x, view.y].map((values) => ends(pick(values, places)));
  const size = width(box);
  if (!size || 4 * size > width([view.x, view.y].map(ends))) return [];
  return box.map(([low, high]) => ({ range: [low - size / 2, high + size / 2] }));
}

function drawFeature(index, coloring, describe, onClick) {
  const feature = figures.features[index];
  const [view, near, colors] = [unpackPoints(feature), unpack(feature.near), rowColors(coloring)];
  const layer = (isNear, opacity) => {
    const places = everyPlace.filter((place) => Boolean(near[place]) === isNear);
    return dots(view, places, { color: pick(colors, places), size: dotSize, opacity });
  };
  const color = figures.degrees[feature.degree].color;
  const isLoop = feature.degree === 1;
  const corners = [...new Set(unpack(feature.edges))];
  const members = dots(view, corners, {
    color: isLoop ? "#fff" : color, size: isLoop ? 5 : 3, line: { color, width: 1.5 },
  });
  const [x, y] = closeUp(view, corners);
  draw(`feature-${index}`, [layer(false, 0.13), layer(true, 0.6), outline(view, feature), members], {
    margin: { l: 40, r: 4, t: 4, b: 22 }, xaxis: axis(x), yaxis: axis({ scaleanchor: "x", ...y }),
  }, describe, onClick);
}
