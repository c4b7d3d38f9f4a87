"use strict";

/** An element. Strings become text nodes, so users' words are never read as markup. */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat().filter((child) => child || child === ""));
  return made;
}

/** Users' words, in their own direction and with their own line breaks. */
const words = (...text) => element("p", { class: "text", dir: "auto" }, ...text);
const aside = (text, kind = "") => text ? element("small", { class: kind }, isolated(text)) : null;
const isolated = (text) => element("bdi", {}, text);
const badge = ([text, tone]) => element("span", { class: `badge ${tone}` }, isolated(text));
const number = (n) => n.toLocaleString("en");

// How each kind of row is drawn. A layout turns one page of rows into an element.

const passages = JSON.parse(document.getElementById("passages").textContent);

const marked = (pieces) => pieces.map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));

function message([id, speaker, day, pieces], besideQuote) {
  const place = besideQuote || id === speaker ? null : aside([id, day].filter(Boolean).join(" · "), "place");
  return element(
    "div",
    { class: besideQuote ? "message beside" : "message" },
    element("small", {}, isolated(speaker)),
    element("div", {}, place, words(marked(pieces))),
  );
}

function excerpt({ lines, note }) {
  const shown = lines.map((at) => passages[at]);
  const isQuoted = ([, , , pieces]) => pieces.length > 1;
  const messages = shown.map((one) => message(one, shown.some(isQuoted) && !isQuoted(one)));
  return element("div", { class: "excerpt" }, messages, aside(note));
}

function claim(side, absent) {
  return side ? [aside(side.field), words(side.value), aside(side.note)] : [aside(absent)];
}

function table(kind, columns, rows) {
  const head = columns.map((name) => element("th", { scope: "col" }, isolated(name)));
  const whole = element(
    "table",
    { class: `rows ${kind}` },
    element("thead", {}, element("tr", {}, head)),
    element("tbody", {}, rows),
  );
  return element("div", { class: "scrolls" }, whole);
}

const personCell = (row) => element("td", {}, isolated(row.person ?? ""), aside(row.run));

function claimRow(row, withGold) {
  return element(
    "tr",
    { class: row.badges.some(([, tone]) => tone === "bad") ? "bad" : row.badges[0][1] },
    personCell(row),
    withGold ? element("td", { "data-side": "Gold" }, claim(row.gold, "Not in gold")) : null,
    element("td", { class: "outcome" }, row.badges.map(badge)),
    element(
      "td",
      { "data-side": "Prediction" },
      claim(row.claim, "Nothing"),
      aside(row.failure, "failure"),
      (row.excerpts ?? []).map(excerpt),
    ),
  );
}

function runsRow(row) {
  const outcomes = row.badges.map((one) => element("td", {}, badge(one)));
  return element("tr", {}, personCell(row), element("td", {}, claim(row.gold)), outcomes);
}

function verdict({ criterion, badges, reason, detail, excerpts }) {
  return element(
    "div",
    { class: `verdict ${badges.at(-1)[1]}` },
    element("header", {}, element("b", {}, isolated(criterion)), badges.map(badge), aside(detail)),
    reason ? words(reason) : null,
    excerpts.map(excerpt),
  );
}

function replyCard(row) {
  const entry = (name, shown, kind = "") =>
    shown ? [element("dt", {}, name), element("dd", { class: kind }, shown)] : [];
  const reply = row.reply?.trim() ? words(marked(row.pieces ?? [row.reply])) : aside("Empty");
  const entries = [
    ...entry("Prompt", row.prompt && words(row.prompt)),
    ...entry(row.whole ? "Chat" : "Reply", "reply" in row && reply, row.whole ? "" : "graded"),
    ...entry("Reference", row.reference?.map((one, at) => words(at ? aside("or ") : null, one))),
    ...entry("Evidence", row.evidence && excerpt(row.evidence)),
  ];
  const tags = [row.person, ...(row.tags ?? []).map((tag) => tag.join(": "))].filter(Boolean);
  return element(
    "article",
    { class: "reply" },
    element(
      "header",
      {},
      element("h4", {}, isolated(row.id)),
      tags.map((tag) => element("span", { class: "tag" }, isolated(tag))),
    ),
    element(
      "div",
      { class: "sides" },
      entries.length ? element("dl", {}, entries) : null,
      element("div", {}, row.verdicts.map(verdict)),
    ),
  );
}

const layouts = {
  claims: (rows, columns) => table("claims", columns, rows.map((row) => claimRow(row, true))),
  truths: (rows, columns) => table("claims", columns, rows.map((row) => claimRow(row, false))),
  runs: (rows, columns) => table("runs", columns, rows.map(runsRow)),
  replies: (rows) => element("div", {}, rows.map(replyCard)),
};

const badgesOf = (row) => row.verdicts?.flatMap(badgesOf) ?? row.badges;

/** All the text that a row shows, for the search. */
function textOf(value, key) {
  if (typeof value === "string") return value;
  if (key === "badges") return value.map(([text]) => text).join("\n");
  if (key === "tags") return value.map((tag) => tag.join(": ")).join("\n");
  if (key === "lines") return value.map((at) => `${passages[at][0]} ${passages[at][3].join("")}`).join("\n");
  if (!value || typeof value !== "object" || key === "facets" || key === "pieces") return "";
  return Object.entries(value).map(([name, one]) => textOf(one, name)).join("\n");
}

// Filters, search and pages. Only one page of rows is ever in the document.

const PAGE_SIZES = [10, 50, 250];
// A tag with more values than this names rows rather than groups them; the search finds it.
const MOST_TAG_VALUES = 200;

const WORST_FIRST = ["failed", "bad", "other", "part", "extra", "none", "good"];

const folded = (text) => text.normalize("NFKC").toLowerCase();

class Listing {
  constructor(root) {
    Object.assign(this, JSON.parse(root.querySelector("script").textContent));
    this.root = root;
    for (const row of this.rows) {
      row.rank = Math.min(...badgesOf(row).map(([, tone]) => WORST_FIRST.indexOf(tone)));
    }
    this.menus = this.makeMenus();
    this.search = element("input", { type: "search", placeholder: "Any words" });
    this.size = element("select", {}, PAGE_SIZES.map((n) => new Option(n)));
    this.order = element("select", {}, new Option("as given", ""), new Option("worst first", "worst"));
    this.order.value = this.worstFirst ? "worst" : "";
    this.body = element("div", {});
    this.status = element("span", { role: "status" });
    this.previous = this.button("Previous", () => this.turnTo(this.page - 1));
    this.next = this.button("Next", () => this.turnTo(this.page + 1));
    this.clear = this.button("Clear", () => this.choose({}));
    const filters = element(
      "div",
      { class: "filters", role: "search" },
      [...this.menus].map(([name, menu]) => element("label", {}, isolated(name), menu)),
      element("label", { class: "search" }, "Search", this.search),
      element("label", {}, "Order", this.order),
      this.clear,
    );
    const size = element("label", {}, "Rows ", this.size);
    const pager = element("div", { class: "pager" }, this.status, size, this.previous, this.next);
    root.append(filters, this.body, pager);
    root.addEventListener("input", () => this.filter());
    this.filter();
  }

  button(name, act) {
    const made = element("button", { type: "button" }, name);
    made.addEventListener("click", () => made.ariaDisabled === "true" || act());
    return made;
  }

  /** A menu for each filter that can tell rows apart. An option's value is its choice's number. */
  makeMenus() {
    const counts = this.choices.map(() => 0);
    for (const row of this.rows) for (const at of row.facets) counts[at] += 1;
    const byFilter = new Map();
    this.choices.forEach(([name], at) => {
      if (!byFilter.has(name)) byFilter.set(name, []);
      byFilter.get(name).push(at);
    });
    const order = new Intl.Collator("en", { numeric: true });
    const menus = new Map();
    for (const [name, own] of byFilter) {
      const tellsApart = own.some((at) => counts[at] < this.rows.length);
      if (!tellsApart || (name.startsWith("Tag: ") && own.length > MOST_TAG_VALUES)) continue;
      own.sort((one, other) => order.compare(this.choices[one][1], this.choices[other][1]));
      const menu = element("select", {}, new Option("All", ""));
      for (const at of own) menu.add(new Option(this.choices[at][1], at));
      menus.set(name, menu);
    }
    return menus;
  }

  /** Set the filters that are named, and clear the rest. */
  choose(wanted) {
    this.search.value = "";
    for (const [name, menu] of this.menus) {
      const at = this.choices.findIndex(([own, value]) => own === name && value === wanted[name]);
      menu.value = at < 0 ? "" : at;
    }
    this.filter();
  }

  filter() {
    const menus = [...this.menus.values()];
    for (const menu of menus) menu.classList.toggle("chosen", menu.value !== "");
    const chosen = menus.filter((menu) => menu.value !== "").map((menu) => Number(menu.value));
    const terms = folded(this.search.value).split(/\s+/).filter(Boolean);
    if (terms.length) this.texts ??= this.rows.map((row) => folded(textOf(row)));
    this.found = this.rows.filter(
      (row, at) =>
        chosen.every((choice) => row.facets.includes(choice)) &&
        terms.every((term) => this.texts[at].includes(term)),
    );
    if (this.order.value) this.found.sort((one, other) => one.rank - other.rank);
    this.asked = [...chosen.map((at) => this.choices[at][1]), ...terms.map((term) => `“${term}”`)];
    this.clear.ariaDisabled = !this.asked.length;
    this.show(0);
  }

  turnTo(page) {
    this.show(page);
    if (this.root.getBoundingClientRect().top < 0) this.root.scrollIntoView();
  }

  show(page) {
    const size = Number(this.size.value);
    const rows = this.found.slice(page * size, (page + 1) * size);
    const last = page * size + rows.length;
    this.page = page;
    this.body.replaceChildren(
      rows.length
        ? layouts[this.layout](rows, this.columns)
        : element("p", { class: "empty" }, "Nothing matches these filters."),
    );
    const range = rows.length ? `${number(page * size + 1)}–${number(last)}` : "0";
    const among = ` (of ${number(this.rows.length)} in all) for ${this.asked.join(", ")}`;
    this.status.textContent = `${range} of ${number(this.found.length)}${this.asked.length ? among : ""}`;
    this.previous.ariaDisabled = page === 0;
    this.next.ariaDisabled = last >= this.found.length;
  }
}

for (const section of document.querySelectorAll("section")) {
  const [first] = [...section.querySelectorAll(".listing")].map((root) => new Listing(root));
  for (const link of section.querySelectorAll("a[data-filters]")) {
    if (!first) link.removeAttribute("href");
    else link.addEventListener("click", (event) => {
      event.preventDefault();
      first.choose(JSON.parse(link.dataset.filters));
      first.root.scrollIntoView();
      first.root.focus({ preventScroll: true });
    });
  }
}

// Paper cannot be unfolded.
let foldedAway = [];
addEventListener("beforeprint", () => {
  foldedAway = [...document.querySelectorAll("details:not([open])")];
  for (const one of foldedAway) one.open = true;
});
addEventListener("afterprint", () => {
  for (const one of foldedAway) one.open = false;
});
