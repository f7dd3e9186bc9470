// Where the time of each step goes. A step is the records that bench --total ended with their sums.

const mostStepRows = 40;

function stepLine({name, count, each, time, bytes, row}, step, longest, choose) {
  const bar = element("div", {className: "bar"});
  bar.style.width = `${longest ? (100 * time) / longest : 0}%`;
  const numbers = [show.count(count), each === null ? "" : show.time(each), show.bytes(bytes), show.time(time),
    step.time ? show.percent(time / step.time) : ""];
  return element("tr", row ? {onclick: () => choose(row)} : {},
    element("td", {title: name}, name), ...numbers.map((text) => element("td", {className: "number"}, text)), element("td", {}, bar));
}

/** The longest first. Past a screenful, the rest share a line. */
function stepParts(step) {
  const parts = step.rows.filter((row) => row.time !== null)
    .map((row) => ({name: row.name, count: row.count, each: row.time, time: row.count * row.time, bytes: row.count * row.bytes, row}))
    .sort((a, b) => b.time - a.time);
  const rest = parts.splice(mostStepRows);
  const sum = (key) => rest.reduce((total, part) => total + part[key], 0);
  const others = {name: `${show.count(rest.length)} more`, count: sum("count"), each: null, time: sum("time"), bytes: sum("bytes")};
  return rest.length ? [...parts, others] : parts;
}

function drawSteps(choose) {
  byId("steps").replaceChildren(...steps.map((step) => {
    const parts = stepParts(step);
    const longest = extent(parts.map((part) => part.time))[1];
    const headings = ["Name", "Calls", "Each, µs", "Size", "In all, µs", "Share", ""]
      .map((title, at) => element("th", {className: at > 0 && title ? "number" : "", scope: "col"}, title));
    const times = step.chain === undefined ? `${show.time(step.time)} µs`
      : `${show.time(step.chain)} µs as a chain, and ${show.time(step.time)} µs as separate calls`;
    return element("figure", {},
      element("figcaption", {}, element("h2", {}, `A step of ${times}`),
        element("p", {className: "quiet"}, `${step.rows[0].subject.machine}. It moves ${show.bytes(step.bytes)}. This is the time of these kernels alone.`)),
      element("div", {className: "scroller"}, element("table", {}, element("thead", {}, element("tr", {}, ...headings)),
        element("tbody", {}, ...parts.map((part) => stepLine(part, step, longest, choose))))));
  }));
}
