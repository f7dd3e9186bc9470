// What is shown, and what changes it.

/** The fastest row of the subject with the most split counts and configurations, which has the most to show. */
function firstChoice() {
  const weight = (subject) => new Set(allTimingsOf(subject).map((timing) => `${timing.splits} ${[...timing.values]}`)).size;
  const richest = subjects.map((subject) => [weight(subject), subject]).reduce((a, b) => (b[0] > a[0] ? b : a))[1];
  return richest.rows.reduce((a, b) => (b.time && !(a.time && a.time <= b.time) ? b : a));
}

const view = {shown: rows, first: 0, chosen: firstChoice(), column: null, direction: 1};

function choose(row) {
  view.chosen = row;
  markRow(row);
  drawSplits(row);
  drawParameters(row);
  drawFloor(view.shown, row, choose);
}

function turnTo(first) {
  view.first = first;
  drawRows(view.shown, first, choose);
  markRow(view.chosen);
  byId("rows").closest(".scroller").scrollTop = 0;
}

function drawSummary() {
  const figures = [
    ["Records", view.shown.length, show.count],
    ["Failed", view.shown.filter((row) => row.failure).length, show.count],
    ["Of floor speed, geomean", geometricMean(view.shown.map((row) => row.share)), show.percent],
    ["Over unsplit, geomean", geometricMean(view.shown.map(speedUp)), show.times],
  ].filter(([, value]) => value !== null);
  byId("summary").replaceChildren(...figures.map(([name, value, format]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, format(value)))));
}

function sortBy(column) {
  view.direction = column === view.column ? -view.direction : 1;
  view.column?.heading.removeAttribute("aria-sort");
  view.column = column;
  column.heading.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
  view.shown = sorted(view.shown, column, view.direction);
  turnTo(0);
}

function applyFilter() {
  const found = matching(byId("filter").value);
  view.shown = view.column ? sorted(found, view.column, view.direction) : found;
  drawSummary();
  turnTo(0);
  choose(found.includes(view.chosen) ? view.chosen : view.shown[0] ?? view.chosen);
}

document.title = byId("title").textContent = data.about.title;
byId("machines").textContent = data.about.machines.filter(Boolean).join(" · ");
byId("emulated").hidden = !data.about.emulated;
byId("footer").textContent = `Made by splitplan ${data.about.version}. Times are medians, for one call.`;
byId("filter").oninput = applyFilter;
byId("previous").onclick = () => turnTo(view.first - pageRows);
byId("next").onclick = () => turnTo(view.first + pageRows);
onresize = () => choose(view.chosen);
drawSteps(choose);
drawHeadings(sortBy);
applyFilter();
