// The table of the chosen rows. It grows a page at a time.
const ROWS_PER_PAGE = 50;
const table = byId("rows").querySelector("table");
let listing = { places: [], columns: [] };

function tableRow(cells) {
  const row = document.createElement("tr");
  row.append(...cells);
  return row;
}

const alignment = (coloring) => ({ className: coloring.levels ? "text" : "" });

function listMoreRows() {
  const body = table.tBodies[0];
  const { places, columns } = listing;
  for (const place of places.slice(body.rows.length, body.rows.length + ROWS_PER_PAGE)) {
    body.append(tableRow([
      element("th", rowNumbers[place], { scope: "row" }),
      ...figures.rowNames.length ? [element("td", figures.rowNames[place], { className: "text" })] : [],
      ...columns.map((column) => element("td", cellText(column, place), alignment(column))),
    ]));
  }
  byId("more").hidden = body.rows.length === places.length;
}

function listRows(places, firstKeys) {
  const columns = [...new Set([...firstKeys, ...figures.tableColumns])].map(coloringOf).filter(Boolean);
  listing = { places, columns };
  table.tHead.replaceChildren(tableRow([
    element("th", "row"),
    ...figures.rowNames.length ? [element("th", "name", { className: "text" })] : [],
    ...columns.map((column) => element("th", column.name, alignment(column))),
  ]));
  table.tBodies[0].replaceChildren();
  listMoreRows();
  byId("rows").scrollTo(0, 0);
}

byId("more").addEventListener("click", () => {
  listMoreRows();
  if (byId("more").hidden) byId("rows").focus();
});
