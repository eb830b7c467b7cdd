// The values that colour the rows; colorings.py has their format. A place is a position among the
// rows drawn.
const RAMP = ["#3b2a7a", "#33699a", "#219c8b", "#74c655", "#e8c81e"];
const WHEEL = ["#d6503f", "#d9a521", "#5aa846", "#22a3b0", "#4a68cc", "#b455b8", "#d6503f"];
const PLAIN = "#7b8ba1";
const ABSENT = "#c4c9d1";
const ARRAYS = {
  u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array, f8: Float64Array,
};

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed.slice(2)), (character) => character.charCodeAt(0));
  return Array.from(new ARRAYS[packed.slice(0, 2)](bytes.buffer));
}

const rowNumbers = unpack(figures.rows);
const everyPlace = rowNumbers.map((_, place) => place);
const pick = (values, places) => places.map((place) => values[place]);
const packedColorings = new Map(
  [...figures.found, ...figures.columns].map((packed) => [packed.key, packed]));
const unpackedColorings = new Map();

// Its `values` have a number or a level's index for each place: null if it is missing, and
// undefined if the page had no room for it.
function coloringOf(key) {
  if (!packedColorings.has(key)) return null;
  if (!unpackedColorings.has(key)) unpackedColorings.set(key, unpackColoring(packedColorings.get(key)));
  return unpackedColorings.get(key);
}

function unpackColoring(packed) {
  const { levels, steps, stride = 1 } = packed;
  const kept = unpack(packed.values).map((value) => {
    if (!levels && !steps) return Number.isFinite(value) ? value : null;
    if (value === 0) return null;
    const fraction = (value - 1) / 254;
    return levels ? value - 1 : steps[0] * (1 - fraction) + steps[1] * fraction;
  });
  const values = everyPlace.map((place) => place % stride ? undefined : kept[place / stride]);
  const coloring = { absent: "missing", colors: figures.palette, ...packed, values };
  if (levels) return { ...coloring, format: (value) => levels[value] };
  const ranked = kept.filter((value) => value !== null).sort((a, b) => a - b);
  const range = packed.range ?? steps ?? usualRange(ranked);
  return { ...coloring, range, format: numberFormat(packed, ranked, range) };
}

// Without the extremes, so that an outlier does not leave all other rows in one colour.
function usualRange(ranked) {
  const skipped = Math.floor(ranked.length / 100);
  const [low = 0, high = 0] = [ranked[skipped], ranked.at(-1 - skipped)];
  return low < high ? [low, high] : [ranked[0] ?? 0, ranked.at(-1) ?? 0];
}

// One number of decimals for a column: all that it has, or else four digits of its range.
function numberFormat({ isAngle, steps, values }, ranked, [low, high]) {
  if (isAngle) return (value) => `${value}°`;
  if (steps) return (value) => `${value <= low ? "≤" : value >= high ? "≥" : "≈"} ${Number(value.toPrecision(3))}`;
  const magnitude = Math.floor(Math.log10(high - low || Math.abs(high) || 1));
  if (magnitude < -6 || magnitude > 15) return short;
  const stored = values.startsWith("f4") ? Math.fround : Number;
  const isExact = (decimals) => ranked.every((value) => stored(Number(value.toFixed(decimals))) === value);
  const tried = Array.from({ length: Math.max(5 - magnitude, 3) }, (_, decimals) => decimals);
  const decimals = tried.find(isExact) ?? Math.max(3 - magnitude, 0);
  return (value) => value.toFixed(decimals);
}

function cellText(coloring, place) {
  const value = coloring.values[place];
  return value === undefined ? "not kept" : value === null ? coloring.absent : coloring.format(value);
}

const rampOf = (coloring) => coloring.isAngle ? WHEEL : RAMP;

function rampColor(ramp, fraction) {
  const position = Math.min(Math.max(fraction, 0), 1) * (ramp.length - 1);
  const stop = Math.min(Math.floor(position), ramp.length - 2);
  const channel = (color, at) => parseInt(color.slice(at, at + 2), 16);
  const mix = (at) => channel(ramp[stop], at) * (stop + 1 - position) +
    channel(ramp[stop + 1], at) * (position - stop);
  return `rgb(${[1, 3, 5].map((at) => Math.round(mix(at)))})`;
}

function rowColors(coloring) {
  if (!coloring) return everyPlace.map(() => PLAIN);
  return coloring.values.map((value) => {
    if (value === undefined) return "rgba(196,201,209,0.15)";
    if (value === null) return ABSENT;
    if (coloring.levels) return coloring.colors[value] ?? PLAIN;
    const [low, high] = coloring.range;
    return rampColor(rampOf(coloring), high > low ? (value - low) / (high - low) : 0.5);
  });
}

// A level's entry is a button, which calls `onLevel` with its index.
function coloringLegend(coloring, onLevel) {
  if (!coloring) return [];
  const entries = [];
  if (coloring.levels) {
    coloring.levels.slice(0, coloring.colors.length).forEach((level, index) => {
      const entry = legendEntry(coloring.colors[index], level, "button");
      entry.addEventListener("click", () => onLevel(index));
      entries.push(entry);
    });
    const others = coloring.levels.length - coloring.colors.length;
    if (others > 0) entries.push(legendEntry(PLAIN, `${others} more`));
  } else {
    const ramp = element("span", "", { className: "ramp" });
    ramp.style.background = `linear-gradient(to right, ${rampOf(coloring)})`;
    const [low, high] = coloring.range.map((end) => element("span", coloring.format(end)));
    entries.push(low, ramp, high);
  }
  if (coloring.values.includes(null)) entries.push(legendEntry(ABSENT, coloring.absent));
  if (coloring.stride) entries.push(element("span", `kept for 1 row in ${coloring.stride}`));
  return entries;
}
