// The persistence diagram.
function drawDiagram() {
  const finite = figures.degrees.flatMap((degree) => degree.bars.flatMap(
    (bar) => [bar.birth, bar.death ?? bar.birth]));
  const isDistance = figures.unit === "distance";
  const low = finite.reduce((a, b) => Math.min(a, b), isDistance ? 0 : Infinity);
  const high = finite.reduce((a, b) => Math.max(a, b), low);
  const span = high - low || 1;
  // The bars of superlevel sets fall, so theirs that never end lie at the bottom.
  const never = (falls) => falls ? low - 0.1 * span : low + 1.1 * span;
  const directions = [...new Set(figures.degrees.map((degree) => degree.falls))];
  const traces = [false, true].flatMap((standsOut) => figures.degrees.map((degree) => {
    const bars = degree.bars.filter((bar) => bar.standsOut === standsOut)
      .map((bar) => ({ name: degree.noun, ...bar }));
    return {
      type: "scatter", mode: "markers", hoverinfo: "none", customdata: bars,
      x: bars.map((bar) => bar.birth), y: bars.map((bar) => bar.death ?? never(degree.falls)),
      marker: standsOut
        ? { color: degree.color, size: 13, line: { color: "#fff", width: 1.5 } }
        : { color: degree.color, size: 5, opacity: 0.5 },
    };
  }));
  const [x0, x1] = [isDistance ? 0 : never(true), never(false)];
  const rule = (y0, y1, dash) => ({
    type: "line", layer: "below", x0, x1, y0, y1,
    line: { color: "#aab2be", width: 1, dash },
  });
  const range = [x0 - 0.05 * span, x1 + 0.07 * span];
  draw("diagram", traces, {
    margin: { l: 64, r: 8, t: 8, b: 44 },
    xaxis: axis({ range, title: { text: `Appears at ${figures.unit}` } }),
    yaxis: axis({ range, title: { text: `Ends at ${figures.unit}` } }),
    shapes: [
      rule(x0, x1, "solid"), ...directions.map((falls) => rule(never(falls), never(falls), "dot")),
    ],
    annotations: directions.map((falls) => ({
      x: x1, y: never(falls), text: "never ends", showarrow: false,
      xanchor: "right", yanchor: "bottom",
    })),
  }, (bar) => `${bar.name}\nfrom ${short(bar.birth)}` +
    (bar.death === null ? " on" : ` to ${short(bar.death)}`),
  (bar) => bar.group && chooseByKey(bar.group));
}

byId("diagram-legend").append(
  ...figures.degrees.map((degree) => legendEntry(degree.color, degree.name)));
whenNear("diagram", drawDiagram);
