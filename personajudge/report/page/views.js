// How each kind of row is drawn. A view turns one page of rows into an element.

const passages = JSON.parse(document.getElementById("passages").textContent);

function message([id, speaker, day, pieces], besideQuote) {
  const text = pieces.map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));
  const place = besideQuote ? null : aside([id, day].filter(Boolean).join(" · "), "place");
  return element(
    "div",
    { class: besideQuote ? "message beside" : "message" },
    element("small", {}, isolated(speaker)),
    element("div", {}, place, words(text)),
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
  const entries = [
    ...entry("Prompt", row.prompt && words(row.prompt)),
    ...entry("Reply", "reply" in row && words(row.reply), "graded"),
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

const views = {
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
  if (!value || typeof value !== "object" || key === "facets") return "";
  return Object.entries(value).map(([name, one]) => textOf(one, name)).join("\n");
}
