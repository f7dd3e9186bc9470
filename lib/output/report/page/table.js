// The table. It holds one page of rows at a time, since a browser is slow to lay out many thousands.

const pageRows = 200;
const isCounted = rows.some((row) => row.count > 1);

// A column with a `format` holds numbers. One that is empty in every row is left out.
const columns = [
  {title: "Name", value: (row) => row.name},
  {title: "Case", value: (row) => row.parameters},
  {title: "Failure", value: (row) => row.failure},
  {title: "Op", value: (row) => row.subject.op},
  {title: "Type", value: (row) => row.subject.dtype},
  {title: "Machine", value: (row) => (data.about.machines.filter(Boolean).length > 1 ? row.subject.machine : "")},
  {title: "Policy", value: (row) => row.policy},
  {title: "Splits", value: (row) => row.splits, format: show.count},
  {title: "Calls", value: (row) => (isCounted ? row.count : null), format: show.count},
  {title: "Size", value: (row) => row.bytes, format: show.bytes},
  {title: "Time, µs", value: (row) => row.time, format: show.time},
  {title: "Spread", value: (row) => row.spread, format: show.percent},
  {title: "GB/s", value: (row) => row.gbs, format: (gbs) => (gbs < 10 ? gbs.toPrecision(2) : show.count(gbs))},
  {title: "Of floor", value: (row) => row.share, format: show.percent},
  {title: "Over unsplit", value: speedUp, format: show.times},
  {title: "Problem", value: (row) => row.subject.sizes},
].filter((column) => rows.some((row) => column.value(row)));

function matching(filter) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const texts = columns.filter((column) => !column.format);
  return rows.filter((row) => words.every((word) =>
    (row.text ??= texts.map((column) => column.value(row)).join(" ").toLowerCase()).includes(word)));
}

/** Empty cells come last either way, and digits in text sort as numbers. */
function sorted(list, column, direction) {
  const naturally = (text) => text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(20, "0")) || null;
  return list
    .map((row) => ({row, key: column.format ? column.value(row) : naturally(column.value(row))}))
    .sort((a, b) => (a.key === null) - (b.key === null) || direction * ((a.key > b.key) - (a.key < b.key)))
    .map(({row}) => row);
}

function drawHeadings(sortBy) {
  byId("headings").append(...columns.map((column) => {
    const button = element("button", {onclick: () => sortBy(column)}, column.title);
    return (column.heading = element("th", {className: column.format ? "number" : "", scope: "col"}, button));
  }));
}

function cell(row, column) {
  const value = column.value(row);
  return column.format
    ? element("td", {className: "number"}, value === null ? "" : column.format(value))
    : element("td", {title: value}, value);
}

function drawRows(shown, first, choose) {
  const page = shown.slice(first, first + pageRows);
  byId("rows").replaceChildren(...page.map((row) => element("tr", {
    row,
    tabIndex: 0,
    className: row.failure ? "failed" : "",
    onclick: () => choose(row),
    onkeydown: (event) => event.key === "Enter" && choose(row),
  }, ...columns.map((column) => cell(row, column)))));
  byId("range").textContent = page.length
    ? `${show.count(first + 1)} to ${show.count(first + page.length)} of ${show.count(shown.length)}` : "Nothing matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + pageRows >= shown.length;
  byId("previous").hidden = byId("next").hidden = shown.length <= pageRows;
}

function markRow(chosen) {
  for (const line of byId("rows").children) line.classList.toggle("chosen", line.row === chosen);
}
