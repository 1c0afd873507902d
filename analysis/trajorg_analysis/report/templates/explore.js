// Pick a point or a row to see its sample; sort and filter the table. The page is whole without it.
// Users' text only ever goes into text nodes.
"use strict";

const PAGE_ROWS = 25;
const PRINTED_ROWS = 400;
const LONG_CELL = 24; // letters; a longer cell may break anywhere
const REACH = 24; // pixels within which a point is picked

function make(tag, text, className) {
  const element = document.createElement(tag);
  // A run's long name may break into lines after its commas, dots and underscores.
  for (const part of text?.split(/(?<=[,._=])(?=[A-Za-z])/) ?? []) element.append(part, document.createElement("wbr"));
  if (className) element.className = className;
  return element;
}

function button(text, onClick) {
  const element = make("button", text);
  element.addEventListener("click", onClick);
  return element;
}

function shown(value) {
  if (value === null) return "–";
  if (typeof value !== "number") return value;
  return String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

// A sample's name, tracks and main values.
function describe(data, row) {
  const box = make("div", undefined, "picked");
  const picture = make("div");
  if (row in data.sketches) picture.innerHTML = data.sketches[row]; // it holds numbers alone
  else picture.textContent = "Its tracks are not in this page.";
  const values = make("dl");
  data.columns.forEach((name, column) => {
    const value = data.values[column][row];
    if (column > 0 && value !== null && (column < data.shown || name === "dropped")) {
      const line = make("div");
      line.append(make("dt", name), make("dd", shown(value)));
      values.append(line);
    }
  });
  box.append(make("h3", data.values[0][row]), picture, values);
  return box;
}

function exploreScatters(data) {
  const plots = [...document.querySelectorAll(".plot[data-axes]")].map((element) => {
    const axes = JSON.parse(element.dataset.axes);
    const xs = data.values[data.columns.indexOf(axes.x)];
    const ys = data.values[data.columns.indexOf(axes.y)];
    const share = (value, [low, high], [from, to]) => from + ((value - low) / (high - low)) * (to - from);
    const place = (row) => [share(xs[row], axes.xlim, axes.across), share(ys[row], axes.ylim, axes.down)];
    const ring = make("div", undefined, "ring");
    const tip = make("div", undefined, "tip");
    ring.hidden = tip.hidden = true;
    element.append(ring, tip);
    return { element, rows: data.findings[axes.finding], place, ring, tip };
  });
  if (!plots.length) return;

  let panel = make("div", undefined, "picked");
  panel.append(make("p", `Pick a point to see that ${data.noun} and its tracks.`));
  document.querySelector(".explorer").append(panel);

  // Points can lie on each other, so all that are about as near as the nearest are given.
  function rowsAt(plot, event) {
    const box = plot.element.getBoundingClientRect();
    const distances = plot.rows.map((row) => {
      const [x, y] = plot.place(row);
      return Math.hypot(box.left + x * box.width - event.clientX, box.top + y * box.height - event.clientY);
    });
    const least = distances.reduce((a, b) => Math.min(a, b));
    const near = [...distances.keys()].filter((n) => least < REACH && distances[n] <= least + 2);
    return near.sort((a, b) => distances[a] - distances[b]).map((n) => plot.rows[n]);
  }

  let picked;
  function pick(rows, plot) {
    picked = rows[(rows.indexOf(picked) + 1) % rows.length];
    for (const each of plots) {
      const [x, y] = each.place(picked);
      each.ring.hidden = !each.rows.includes(picked);
      Object.assign(each.ring.style, { left: `${100 * x}%`, top: `${100 * y}%` });
    }
    const next = describe(data, picked);
    if (rows.length > 1) next.append(make("p", `${rows.length} points lie here. Click again for the next.`));
    panel.remove();
    panel = next;
    // On a phone the plots stand in a column, and the sample goes right below the one that was touched.
    const figure = plot.element.parentElement;
    const beside = [...figure.parentElement.children].filter((each) => each.offsetTop === figure.offsetTop);
    panel.style.flexBasis = "100%";
    beside.at(-1).after(panel);
    panel.scrollIntoView({ block: "nearest" });
  }

  for (const plot of plots) {
    plot.element.addEventListener("mousemove", (event) => {
      const [row] = rowsAt(plot, event);
      plot.tip.hidden = row === undefined;
      if (row === undefined) return;
      plot.tip.textContent = data.values[0][row];
      plot.tip.style.bottom = `calc(${100 * (1 - plot.place(row)[1])}% + 10px)`;
    });
    plot.element.addEventListener("mouseleave", () => (plot.tip.hidden = true));
    plot.element.addEventListener("click", (event) => {
      const rows = rowsAt(plot, event);
      if (rows.length) pick(rows, plot);
    });
  }
}

// Each word must be in some cell of a row, or be a condition such as overlap>0.5 or group=2.
function matcher(data, word) {
  const [, name, sign, wanted] = word.match(/^(.+?)(<=|>=|<|>|=)(.+)$/) ?? [];
  const values = data.values[data.columns.findIndex((column) => column.toLowerCase() === name)];
  if (!values) {
    const texts = data.values.filter((column) => column.some((value) => typeof value === "string"));
    return (row) => texts.some((column) => column[row]?.toLowerCase().includes(word));
  }
  const limit = Number(wanted);
  const tests = {
    "=": (value) => value === limit || String(value).toLowerCase().split(/\s+/)[0] === wanted,
    "<": (value) => value < limit,
    ">": (value) => value > limit,
    "<=": (value) => value <= limit,
    ">=": (value) => value >= limit,
  };
  const isInName = (row) => sign === "=" && data.values[0][row].toLowerCase().split(",").includes(word);
  return (row) => (values[row] !== null && tests[sign](values[row])) || isInName(row);
}

function exploreTable(data) {
  const holder = document.getElementById("table");
  const table = holder.querySelector("table");
  const collator = new Intl.Collator("en", { numeric: true });
  let order = [...data.values[0].keys()];
  let sorted = { column: -1, sign: 1 };
  let limit = PAGE_ROWS;

  const filter = Object.assign(make("input"), { type: "search", ariaLabel: "Filter the table" });
  const example = data.columns.find((_, n) => typeof data.values[n][0] === "number" && !Number.isInteger(data.values[n][0]));
  filter.placeholder = example ? `Filter, by words or as in ${example}>0.5` : "Filter";
  const all = Object.assign(make("input"), { type: "checkbox" });
  const allLabel = make("label", " all columns");
  allLabel.prepend(all);
  const count = make("span", undefined, "count");
  const more = button("Show more rows", () => ((limit *= 4), draw()));
  const [above, below] = [make("div", undefined, "controls"), make("div", undefined, "controls")];
  above.append(filter, allLabel);
  below.append(more);
  holder.prepend(above);
  table.parentElement.after(below);
  holder.querySelector(".cut")?.remove();
  holder.querySelector(".aside").prepend(count);

  function sortBy(column) {
    sorted = { column, sign: sorted.column === column ? -sorted.sign : 1 };
    const values = data.values[column];
    order = order.toSorted((first, second) => {
      const [a, b] = [values[first], values[second]];
      if (a === null || b === null) return (a === null) - (b === null);
      return sorted.sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
    draw();
    table.tHead.querySelectorAll("button")[column].focus();
  }

  function toggle(line, row) {
    if (line.nextSibling?.className === "opened") return line.nextSibling.remove();
    const opened = make("tr", undefined, "opened");
    const cell = Object.assign(opened.insertCell(), { colSpan: line.cells.length });
    cell.append(describe(data, row));
    cell.firstChild.style.maxWidth = `${holder.clientWidth}px`;
    line.after(opened);
  }

  function draw(printing = false) {
    const columns = [...data.columns.keys()].slice(0, all.checked && !printing ? undefined : data.shown);
    const head = make("tr");
    for (const column of columns) {
      const cell = Object.assign(make("th"), { scope: "col" });
      if (column === sorted.column) cell.ariaSort = sorted.sign > 0 ? "ascending" : "descending";
      // A button is not repeated with the heading on each printed page.
      cell.append(printing ? make("span", data.columns[column]) : button(data.columns[column], () => sortBy(column)));
      head.append(cell);
    }
    const tests = filter.value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => matcher(data, word));
    const rows = order.filter((row) => tests.every((test) => test(row)));
    const lines = rows.slice(0, printing ? PRINTED_ROWS : limit).map((row) => {
      const line = make("tr");
      line.insertCell().append(button(data.values[0][row], () => toggle(line, row)));
      for (const column of columns.slice(1)) {
        const text = shown(data.values[column][row]);
        line.appendChild(make("td", text, text.length > LONG_CELL ? "long" : "")).dataset.label = data.columns[column];
      }
      return line;
    });
    table.classList.toggle("wide", columns.length > 3);
    table.tHead.replaceChildren(head);
    table.tBodies[0].replaceChildren(...lines);
    below.style.display = lines.length < rows.length ? "" : "none";
    const [listed, matching, total] = [lines, rows, order].map((each) => each.length.toLocaleString("en"));
    count.textContent = tests.length ? `Shown: ${listed} of the ${matching} that match, of ${total}.` : `Shown: ${listed} of ${total}.`;
  }

  filter.addEventListener("input", () => ((limit = PAGE_ROWS), draw()));
  all.addEventListener("change", () => draw());
  addEventListener("beforeprint", () => draw(true));
  addEventListener("afterprint", () => draw());
  draw();
}

const source = document.getElementById("samples-data");
if (source) {
  const data = JSON.parse(source.textContent);
  exploreScatters(data);
  exploreTable(data);
}

// Not every browser's style can open what is folded for printing.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  closed.forEach((each) => (each.open = true));
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});
