"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const cards = data.cards;
const criteria = new Map(data.criteria.map((one) => [one.id, one]));
const NOT_APPLICABLE = { label: null, status: "not_applicable" };
const SKIPPED = { label: null, skipped: true };
const PREFIX = `personajudge:${data.sample}:`;

let rater = "";
let at = 0;
let question = 0;

// Storage. Each answer has a key of its own, so two tabs cannot undo each other's work.

const unsaved = new Map();

function load(key) {
  if (unsaved.has(key)) return unsaved.get(key);
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

function save(key, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

const answerKey = (card, criterion) => `answer:${card}:${criterion}:${rater}`;
const answerTo = (card, criterion) => load(answerKey(card, criterion));
const answersTo = (card) => cards[card].criteria.map((criterion) => answerTo(card, criterion));
const isDecided = (answer) => answer !== null && !answer.skipped;

// Drawing. Users' text only ever becomes text nodes.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function passages(title, list, extraClass = "") {
  const boxes = list.map(({ heading, text, cited }) => {
    const words = element("p", "", text);
    words.dir = "auto";
    const above = heading ? [element("small", "", heading)] : [];
    // In a conversation, only the assistant's turns are graded.
    const kind = cited ? "cited" : heading === "user" ? "" : extraClass;
    return element("div", `passage ${kind}`, ...above, words);
  });
  return boxes.length ? [element("h2", "", title), ...boxes] : [];
}

function choicesOf(criterion) {
  // Where the labels are digits, the key 2 must mean the label 2.
  const digits = criterion.levels.every(({ label }) => /^[0-9]$/.test(label));
  const levels = criterion.levels.map(({ label, description }, place) => ({
    key: digits ? label : "1234567890"[place],
    name: label,
    description,
    answer: { label },
  }));
  if (criterion.otherwise !== null) return levels;
  return [...levels, { key: "n", name: "not applicable", description: "", answer: NOT_APPLICABLE }];
}

function questionBox(id, place) {
  const criterion = criteria.get(id);
  const given = answerTo(at, id);
  const buttons = choicesOf(criterion).map(({ key, name, description, answer }) => {
    const hint = key ? [element("kbd", "", key.toUpperCase())] : [];
    const words = element("span", "", element("b", "", name), description);
    const button = element("button", "", ...hint, words);
    button.setAttribute("aria-pressed", isDecided(given) && given.label === answer.label);
    button.onclick = (event) => {
      // The second click of a double click would land on the next item.
      if (event.detail > 1) return;
      question = place;
      give(answer);
    };
    return button;
  });
  const box = element(
    "div",
    place === question ? "question active" : "question",
    element("h2", "", given?.skipped ? `${id} (skipped)` : id),
    element("p", "", criterion.question),
    ...criterion.guidance.map((text) => element("p", "guidance", text)),
    ...buttons,
  );
  box.setAttribute("role", "group");
  box.setAttribute("aria-label", id);
  return box;
}

function drawCard() {
  const card = cards[at];
  const plain = (texts) => texts.map((text) => ({ text }));
  const references = card.reference.length > 1 ? "References (any one is enough)" : "Reference";
  byId("evidence").replaceChildren(
    ...passages("Character", card.character),
    ...passages("Read these first", card.nearest),
    ...passages(card.is_excerpt ? "Evidence (an excerpt of the history)" : "Evidence", card.evidence),
    ...passages(data.ofClaims ? "Gold" : "Known of the person", card.persona),
  );
  const asClaim = () => [
    ...passages("Claim", card.replies[0], "graded"),
    ...passages("The run's other claims", card.context),
  ];
  const asReply = () => [
    ...passages("Context", card.context),
    ...passages("Prompt", plain(card.prompt ? [card.prompt] : [])),
    ...passages("More about this item", card.columns),
    ...card.replies.flatMap((turns, place) => {
      const what = turns[0].heading ? "conversation" : "reply";
      const title = card.replies.length > 1 ? `${["First", "Second"][place]} ${what}` : what;
      return passages(title, turns, "graded");
    }),
    ...passages(references, plain(card.reference)),
  ];
  byId("reply").replaceChildren(...(data.ofClaims ? asClaim() : asReply()));
  for (const pane of document.querySelectorAll("section")) pane.scrollTop = 0;
  // A long context must not push what is graded out of sight.
  const pane = byId("reply");
  const above = pane.querySelector(".graded").offsetTop - pane.offsetTop;
  pane.scrollTop = above - pane.clientHeight * 0.6;
  window.scrollTo(0, 0);
}

function drawProgress() {
  const answers = cards.map((_, card) => answersTo(card));
  const done = answers.filter((all) => all.every(isDecided)).length;
  const skipped = answers.filter((all) => all.some((one) => one?.skipped)).length;
  byId("position").textContent = `Item ${at + 1} of ${cards.length}`;
  byId("tally").textContent = `${done} labelled` + (skipped ? `, ${skipped} skipped` : "");
  Object.assign(byId("bar"), { max: cards.length, value: done });
  byId("previous").disabled = at === 0;
  byId("next").disabled = at === cards.length - 1;
  byId("rater").textContent = `Rater: ${rater}`;
  const finished = answers.every((all) => !all.includes(null));
  if (unsaved.size) tell("This browser is not saving your progress. Export before you close the page.");
  else tell(finished ? "That was the last one. Export your labels, and send the file back." : "");
}

function drawQuestions() {
  byId("rubric").replaceChildren(...cards[at].criteria.map(questionBox));
  drawProgress();
}

function tell(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

// What the rater can do.

function goTo(card) {
  if (card < 0 || card >= cards.length) return;
  at = card;
  question = Math.max(0, answersTo(at).findIndex((one) => !isDecided(one)));
  save(`at:${rater}`, at);
  drawCard();
  drawQuestions();
}

function focusQuestion(place) {
  question = Math.min(Math.max(place, 0), cards[at].criteria.length - 1);
  drawQuestions();
  byId("rubric").children[question].scrollIntoView({ block: "nearest" });
}

/** The next item with an answer that is `wanted`, going round; -1 if there is none. */
function nextCard(wanted) {
  const round = cards.map((_, step) => (at + 1 + step) % cards.length);
  return round.find((card) => answersTo(card).some(wanted)) ?? -1;
}

function moveOn() {
  const card = nextCard((one) => one === null);
  if (card < 0) drawQuestions();
  else goTo(card);
}

function give(answer) {
  const wasComplete = answersTo(at).every(isDecided);
  save(answerKey(at, cards[at].criteria[question]), answer);
  const open = answersTo(at).flatMap((one, place) => (isDecided(one) ? [] : [place]));
  // Someone who came back to mend a label stays to see it mended.
  if (answer === null || wasComplete) drawQuestions();
  else if (open.length) focusQuestion(open.find((place) => place > question) ?? open[0]);
  else moveOn();
}

function skip() {
  for (const criterion of cards[at].criteria) {
    if (answerTo(at, criterion) === null) save(answerKey(at, criterion), SKIPPED);
  }
  moveOn();
}

/** The rater of a pair named a place. The file names the side that stood there. */
function bySide(row, first) {
  const sides = { first, second: first === "A" ? "B" : "A" };
  return { ...row, label: sides[row.label] ?? row.label, scale: ["B", "tie", "A"] };
}

function exportLabels() {
  const unseen = JSON.parse(atob(data.unseen));
  const lines = cards.flatMap((card, place) =>
    card.criteria.flatMap((criterion) => {
      const answer = answerTo(place, criterion);
      const scale = criteria.get(criterion).levels.map(({ label }) => label);
      const { first, ...hidden } = unseen[place];
      const row = { id: hidden.id, criterion, rater, ...answer, scale, ...hidden };
      return answer === null ? [] : [JSON.stringify(first ? bySide(row, first) : row) + "\n"];
    }),
  );
  if (!lines.length) return tell("There is nothing to export yet.");
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  link.download = `labels-${data.sample}-${rater.replace(/[^\p{L}\p{N}]+/gu, "-")}.jsonl`;
  link.click();
  tell(`Exported ${lines.length} row(s) as ${link.download}.`);
}

function askName() {
  byId("name").value = rater;
  byId("welcome").showModal();
  byId("name").select();
}

function startAs(name) {
  rater = name;
  save("rater", rater);
  byId("welcome").close();
  document.activeElement.blur();
  goTo(load(`at:${rater}`) ?? 0);
}

function submitName() {
  const name = byId("name").value.trim().normalize();
  if (name) startAs(name);
}

const actions = {
  previous: () => goTo(at - 1),
  next: () => goTo(at + 1),
  unlabelled: () => goTo(nextCard((one) => !isDecided(one))),
  skip,
  export: exportLabels,
  rater: askName,
  start: submitName,
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;

const keys = new Map([
  ["arrowleft", actions.previous],
  ["arrowright", actions.next],
  ["arrowup", () => focusQuestion(question - 1)],
  ["arrowdown", () => focusQuestion(question + 1)],
  ["backspace", () => give(null)],
  ["s", skip],
  ["u", actions.unlabelled],
  ["e", exportLabels],
]);

function actionOf(key) {
  if (byId("welcome").open) return key === "enter" ? submitName : undefined;
  const criterion = criteria.get(cards[at].criteria[question]);
  if (key === "n" && criterion.otherwise !== null) return () => give({ label: criterion.otherwise });
  const choice = choicesOf(criterion).find((one) => one.key === key);
  return choice ? () => give(choice.answer) : keys.get(key);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = actionOf(event.key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  // A key that is held down would label items that nobody has read.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});
byId("welcome").addEventListener("close", () => rater || askName());
window.addEventListener("storage", () => rater && drawQuestions());
window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

const lastRater = load("rater");
if (lastRater) startAs(lastRater);
else askName();
