// The results, as objects. A subject is one problem and kernel on one machine; its rows differ in splits and parameters.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const subjects = data.subjects.map(([op, dtype, sizes, machine, marks]) =>
  ({op, dtype, sizes, machine: data.about.machines[machine], marks, rows: [], unsplit: null}));

const rows = data.rows.map(([name, parameters, policy, splits, time, spread, floor, bytes, failure, others, values, count, number]) => {
  const subject = subjects[number];
  const row = {
    name, parameters, policy, splits, time, spread, floor, bytes, failure, others, values, count, subject,
    share: time && floor ? floor / time : null,
    gbs: time && bytes ? bytes / time / 1000 : null,
  };
  subject.rows.push(row);
  for (const [count, us] of [[splits, time], ...others]) {
    if (count === 1 && us && !(subject.unsplit && subject.unsplit < us)) subject.unsplit = us;
  }
  return row;
});

const steps = data.steps.map(([first, end, time, bytes, chain]) => ({rows: rows.slice(first, end), time, bytes, chain}));

/** Every timing of a subject. Its `values` are the parameters of a user's kernel. */
function allTimingsOf(subject) {
  return subject.rows
    .flatMap((row) => {
      // A tuning lists its winner among its candidates.
      const same = ([splits, time, , values]) => splits === row.splits && time === row.time && `${values}` === `${row.values}`;
      return [[row.splits, row.time, row.policy, row.values], ...row.others.filter((other) => !row.values || !same(other))];
    })
    .filter(([, time]) => time)
    .map(([splits, time, policy, values]) => ({splits, time, policy, values: new Map(values)}));
}

const timingsOf = (subject) => allTimingsOf(subject).filter((timing) => timing.splits);

const speedUp = (row) => (row.time && row.subject.unsplit ? row.subject.unsplit / row.time : null);

function geometricMean(values) {
  const known = values.filter((value) => value > 0);
  return known.length ? Math.exp(known.reduce((sum, value) => sum + Math.log(value), 0) / known.length) : null;
}

const grouped = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});
const show = {
  count: (value) => grouped.format(value),
  time: (us) => (us < 1000 ? us.toFixed(2) : grouped.format(us)),
  percent: (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`,
  times: (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`,
  bytes(value) {
    const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), 6);
    return `${+(value / 1024 ** power).toFixed(1)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
  },
};

/** Strings become text nodes, so nothing from a record is read as markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
