"use strict";
// Whatever comes from the audit reaches the page through `element`, as text, and never as markup.

const audit = JSON.parse(document.getElementById("audit").textContent);
const EXTENTS = {
  unbounded: "unbounded",
  unknown: "no limit in sight",
  scales: "grow with data or settings",
  service: "run until stopped",
  bounded: "bounded",
};
const TOPICS = {
  ends: "Ends", limits: "Limits", resumes: "Resume", lean: "Lean", retries: "Retries", watched: "Watch", brake: "Brake",
};
const SIGNS = { yes: "\u2713", no: "\u2717", unknown: "?", "not applicable": "\u2013" };
const byId = (id) => document.getElementById(id);
const located = (place) => `${place.path}:${place.cell ? `cell ${place.cell}:` : ""}${place.line}`;
const isBeside = (place, loop) => place.path === loop.path && place.cell === loop.cell;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Control, invisible and direction-changing characters are spelled out, as in the terminal. */
function visible(text) {
  return text.replace(/(?!\t)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (character) => {
    const hex = character.codePointAt(0).toString(16);
    const [prefix, width] = hex.length <= 2 ? ["x", 2] : hex.length <= 4 ? ["u", 4] : ["U", 8];
    return `\\${prefix}${hex.padStart(width, "0")}`;
  });
}

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, visible(String(value)));
  for (const child of children.flat()) {
    if (child) made.append(typeof child === "string" ? visible(child) : child);
  }
  return made;
}

/** A sentence whose `code` stands between backticks. */
function prose(text) {
  return text.split("`").map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
}

function mark(answer, title) {
  return element("span", { class: "mark", "data-answer": answer, role: "img", "aria-label": title, title }, SIGNS[answer]);
}

// One loop, opened

function sourceOf(loop) {
  const { first_line: first, lines } = loop.code;
  const blamed = [...loop.findings, ...loop.answers.filter((each) => each.code)];
  const faulty = new Set(blamed.filter((each) => isBeside(each, loop)).map((each) => each.line));
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/[^ \t]/)));
  const rows = lines.map((line, index) =>
    element("span", { "data-line": first + index, class: faulty.has(first + index) ? "faulty" : "" }, line.slice(indent)),
  );
  const rest = loop.end_line - (first + lines.length - 1);
  if (rest > 0) rows.push(element("span", { "data-line": "", class: "faint" }, `and ${counted(rest, "more line")}`));
  return element("pre", { class: "source", tabindex: 0 }, rows);
}

/** A button that points at a line of the code shown, or else the place in words. */
function placeOf(place, loop, source) {
  const row = isBeside(place, loop) && source.querySelector(`[data-line="${place.line}"]`);
  if (!row) {
    const name = isBeside(place, loop) ? `line ${place.line}` : located(place);
    if (!place.source) return element("span", { class: "faint" }, name);
    return element("span", { class: "elsewhere" }, `${name}: `, element("code", {}, place.source.trim()));
  }
  const button = element("button", { class: "jump", type: "button" }, `line ${place.line}`);
  button.addEventListener("click", () => {
    source.querySelector(".chosen")?.classList.remove("chosen");
    row.classList.add("chosen");
    row.scrollIntoView({ block: "nearest" });
  });
  return button;
}

function answerOf(answer, place) {
  return element(
    "li", {},
    mark(answer.answer, answer.answer),
    element(
      "div", {},
      element("p", { class: "faint" }, audit.questions[answer.question]),
      element("p", {}, element("b", {}, `${answer.answer}: `), prose(answer.reason), answer.code && ` [${answer.code}]`, ". ", place(answer)),
    ),
  );
}

function findingOf(finding, place) {
  return element(
    "li", {},
    element("b", {}, `${finding.code}${finding.default ? "" : " (strict)"} `), prose(finding.message), ". ", place(finding),
    element("p", { class: "faint" }, "Help: ", prose(finding.help)),
  );
}

/** A row for a part and for each part inside it. Bars line up as in a flame graph: each lies under its parent's. */
function sharesOf(share, place, measure, depth = 0, offset = 0) {
  const bar = element("div", { class: "bar" });
  const isMeasured = share.fraction !== null && !share.unbounded;
  if (isMeasured) {
    bar.style.width = `${100 * share.fraction}%`;
    bar.style.marginLeft = `${100 * Math.min(offset, 1 - share.fraction)}%`;
  } else {
    bar.classList.add(share.unbounded ? "endless" : "open");
  }
  const percent = share.fraction < 0.01 ? "<1" : Math.round(100 * share.fraction);
  const figures = [share.time, isMeasured && depth && `${percent}% of the ${measure}`].filter(Boolean).join(", ");
  const time = share.unbounded ? "unbounded" : figures || "no time limit in sight";
  const row = element(
    "li", { class: "share", "data-kind": share.kind },
    element("div", {}, element("code", {}, share.label), element("small", {}, share.times && `${share.times}, `, place(share))),
    element("div", {}, element("div", { class: "track" }, bar), element("small", {}, time)),
  );
  row.style.setProperty("--depth", depth);
  const rows = [row];
  for (const part of share.parts) {
    rows.push(...sharesOf(part, place, measure, depth + 1, offset));
    offset += part.fraction ?? 0;
  }
  return rows;
}

function detailOf(loop) {
  const source = sourceOf(loop);
  const place = (each) => placeOf(each, loop, source);
  const section = (title, ...content) => element("section", {}, element("h3", {}, title), ...content);
  const list = (name, items) => element("ul", { class: name }, items);
  const worst = loop.worst_case;
  const measure = !worst.breakdown.time ? "calls" : worst.seconds === null ? "known time" : "time";
  const topic = measure === "calls" ? "Where the calls go" : "Where the time goes";
  return element(
    "div", { class: "detail" },
    element(
      "div", {},
      section("Seven questions", list("answers", loop.answers.map((each) => answerOf(each, place)))),
      loop.findings.length && section("Findings", list("findings", loop.findings.map((each) => findingOf(each, place)))),
    ),
    element(
      "div", {},
      section("Code", source),
      section(
        worst.extent === "service" ? `${topic}, in one pass` : topic,
        list("shares", sharesOf(worst.breakdown, place, measure)),
        worst.notes.map((note) => element("p", { class: "faint" }, prose(`${note[0].toUpperCase()}${note.slice(1)}.`))),
      ),
    ),
  );
}

// The list

function rowOf(loop, index) {
  const home = `${located(loop)}${loop.definition && ` in ${loop.definition}`}`;
  const row = element(
    "details", { class: "loop", "data-extent": loop.worst_case.extent },
    element(
      "summary", { class: "row" },
      element("span", { class: "rank" }, String(index + 1)),
      element("span", { class: "where" }, element("code", {}, loop.header), element("span", { class: "faint" }, home)),
      element("span", { class: "worst" }, loop.worst_case.text),
      element(
        "span", { class: "marks" },
        loop.answers.map((each) => mark(each.answer, `${TOPICS[each.question]}, ${each.answer}: ${each.reason}`)),
      ),
    ),
  );
  // Made on the first opening, since a large project has thousands.
  row.addEventListener("toggle", () => row.append(detailOf(loop)), { once: true });
  return row;
}

const entries = audit.loops.map((loop, index) => ({
  loop,
  row: rowOf(loop, index),
  noes: loop.answers.filter((each) => each.answer === "no").map((each) => each.question),
  text: [
    located(loop), loop.definition, loop.worst_case.text, ...loop.code.lines,
    ...[...loop.findings, ...loop.answers].map((each) => each.code ?? ""),
  ].join("\n").toLowerCase(),
}));

// Sorting is stable, so ties stay worst first.
const ORDERS = {
  worst: () => 0,
  noes: (one, other) => other.noes.length - one.noes.length,
  time: (one, other) => (other.loop.worst_case.seconds ?? -1) - (one.loop.worst_case.seconds ?? -1),
  path: (one, other) => one.loop.path.localeCompare(other.loop.path) || one.loop.cell - other.loop.cell || one.loop.line - other.loop.line,
};

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [activity, failing] = [byId("activity").value, byId("failing").value];
  const extents = [...document.querySelectorAll('#extents [aria-pressed="true"]')].map((each) => each.dataset.extent);
  const shown = entries.filter(
    ({ loop, noes, text }) =>
      words.every((word) => text.includes(word)) &&
      (!activity || loop.activities.includes(activity)) &&
      (!failing || noes.includes(failing)) &&
      (!extents.length || extents.includes(loop.worst_case.extent)),
  );
  const rows = document.createDocumentFragment();
  for (const { row } of shown.sort(ORDERS[byId("order").value])) rows.append(row);
  byId("loops").replaceChildren(rows);
  byId("nothing").hidden = shown.length > 0;
  const all = counted(entries.length, "loop");
  byId("shown").textContent = shown.length === entries.length ? all : `${shown.length.toLocaleString("en")} of ${all}`;
}

function setUp() {
  byId("summary").textContent =
    `The loops that wait, retry, page or do IO: ${entries.length.toLocaleString("en")} in ${counted(audit.files, "file")}.`;
  for (const [extent, name] of Object.entries(EXTENTS)) {
    const number = audit.loops.filter((loop) => loop.worst_case.extent === extent).length;
    const attributes = { type: "button", "data-extent": extent, "aria-pressed": false };
    const button = element("button", attributes, element("b", {}, number.toLocaleString("en")), name);
    button.disabled = !number;
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
      refresh();
    });
    byId("extents").append(button);
  }
  for (const name of [...new Set(audit.loops.flatMap((loop) => loop.activities))].sort()) {
    byId("activity").append(element("option", { value: name }, name));
  }
  for (const [question, wording] of Object.entries(audit.questions)) {
    byId("failing").append(element("option", { value: question }, TOPICS[question]));
    document.querySelector("#columns .marks").append(element("span", { title: wording }, TOPICS[question]));
  }
  for (const answer of Object.keys(SIGNS)) {
    document.querySelector("footer").append(element("span", {}, mark(answer, answer), answer));
  }
  for (const file of audit.unreadable) {
    const item = element("li", {}, element("code", {}, located(file)), ` ${file.message}`);
    document.querySelector("#unreadable ul").append(item);
  }
  byId("unreadable").hidden = !audit.unreadable.length;
  byId("controls").addEventListener("input", refresh);
  byId("controls").addEventListener("change", (event) => event.target.tagName === "SELECT" && refresh());
  refresh();
}

setUp();
