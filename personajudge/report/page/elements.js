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
