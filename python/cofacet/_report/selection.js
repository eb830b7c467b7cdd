// What the reader has chosen: a colouring, and perhaps a group of rows.
const MAX_OPTIONS = 1000;
const SEARCH_FROM = 40;
const select = byId("coloring");
const explorer = byId("explorer");
let coloring = coloringOf(figures.firstColoring);
let group = null;

const grouped = (number) => number.toLocaleString("en-US");
const rowCount = (number) => `${grouped(number)} ${number === 1 ? "row" : "rows"}`;

function statusOf({ name, size, places }) {
  const drawn = places.length < size ? `, of which ${grouped(places.length)} are drawn` : "";
  return `${name}: ${rowCount(size)}${drawn}`;
}

function showRows() {
  const listed = group ?? { name: "All", size: figures.nRows, places: everyPlace };
  drawPicture(coloring, group, (place) => describeRow(place, coloring), chooseRow);
  listRows(listed.places, [...listed.columns?.slice(0, 1) ?? [], coloring?.key, ...listed.columns ?? []]);
  byId("chosen").textContent = statusOf(listed);
  const isRaised = explorer.classList.contains("raised");
  byId("clear").hidden = !group && !isRaised;
  byId("clear").textContent = isRaised ? "Close" : "Clear";
  for (const button of document.querySelectorAll("[data-group]")) {
    button.setAttribute("aria-pressed", button.dataset.group === group?.key);
  }
}

// In a narrow window the picture may be out of sight, and then it rises from the bottom.
function raiseExplorer(isRaised) {
  const { top, height } = explorer.getBoundingClientRect();
  const isInSight = top > -80 && top < innerHeight - 320;
  const isNarrow = getComputedStyle(explorer.parentElement).display !== "grid";
  const rises = isRaised && isNarrow && (explorer.classList.contains("raised") || !isInSight);
  explorer.style.minHeight = rises ? `${height}px` : "";
  explorer.classList.toggle("raised", rises);
}

function choose(chosen) {
  group = chosen;
  raiseExplorer(Boolean(group));
  showRows();
}

function chooseByKey(key) {
  const packed = figures.groups[key];
  const feature = key.startsWith("feature-") && figures.features[key.slice("feature-".length)];
  choose(key === group?.key ? null : { ...packed, key, feature, places: unpack(packed.places) });
}

function chooseRow(place) {
  choose({ name: `Row ${rowNumbers[place]}`, size: 1, places: [place] });
}

function chooseLevel(level) {
  const key = `${coloring.key}-${level}`;
  if (key in figures.groups) return chooseByKey(key);
  const places = everyPlace.filter((place) => coloring.values[place] === level);
  const among = everyPlace.length < figures.nRows || coloring.stride ? ", among those drawn" : "";
  const name = `${coloring.name} is ${coloring.levels[level]}${among}`;
  choose(key === group?.key ? null : { key, name, size: places.length, places });
}

// Where the rows are coloured by an angle, each loop shows its own.
const featureColoring = (index) => coloring?.isAngle && coloringOf(`angle-${index}`) || coloring;

function colorBy(key) {
  coloring = coloringOf(key);
  listColorings();
  byId("legend").replaceChildren(...coloringLegend(coloring, chooseLevel));
  showRows();
  figures.features.forEach((_, index) => whenNear(`feature-${index}`, () => drawFeature(
    index, featureColoring(index), (place) => describeRow(place, featureColoring(index)), chooseRow)));
}

const matchingColumns = () => {
  const sought = byId("column-search").value.toLowerCase();
  const matches = figures.columns.filter(({ name }) => name.toLowerCase().includes(sought));
  const isExact = ({ name }) => name.toLowerCase() === sought;
  return matches.sort((a, b) => isExact(b) - isExact(a));
};

function listColorings() {
  const matches = matchingColumns();
  const columns = matches.slice(0, MAX_OPTIONS);
  const current = packedColorings.get(coloring?.key);
  if (current && ![...figures.found, ...columns].includes(current)) columns.unshift(current);
  const section = (label, entries) => {
    const options = element("optgroup", "", { label });
    options.append(...entries.map(({ name, key }) => element("option", name, { value: key })));
    return entries.length ? [options] : [];
  };
  select.replaceChildren(
    element("option", "nothing", { value: "" }),
    ...section("Findings", figures.found),
    ...section(matches.length > MAX_OPTIONS ? "Columns (search for the rest)" : "Columns", columns));
  select.value = coloring?.key ?? "";
}

select.addEventListener("change", () => colorBy(select.value));
byId("column-search").hidden = figures.columns.length < SEARCH_FROM;
byId("column-search").addEventListener("input", ({ target }) => {
  colorBy(target.value && matchingColumns()[0]?.key || coloring?.key);
});
byId("clear").addEventListener("click", () => choose(null));
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !byId("clear").hidden) choose(null);
});
document.addEventListener("click", ({ target }) => {
  const { group: groupKey, coloring: coloringKey } = target.closest("button")?.dataset ?? {};
  if (groupKey) chooseByKey(groupKey);
  if (coloringKey) {
    raiseExplorer(true);
    colorBy(coloringKey);
  }
  if (groupKey || coloringKey) target.scrollIntoView({ block: "nearest" });
});
colorBy(figures.firstColoring);
