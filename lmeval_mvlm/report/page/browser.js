"use strict";

// Text from a run enters the page only through `element`, which never parses it as HTML.
const PAGE_SIZE = 10;
const { runs, items, pictures } = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
let page = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// Each passage takes its direction from its own first letter.
function passage(tag, className, ...children) {
  return Object.assign(element(tag, className, ...children), { dir: "auto" });
}

function distinct(values) {
  return [...new Set(values)];
}

function searchText(item) {
  item.text ??= [item.id, item.category]
    .concat(item.answers.flatMap(({ reply, asked }) => [reply, asked?.question, ...(asked?.options ?? [])]))
    .join("\n")
    .normalize("NFKC")
    .toLowerCase();
  return item.text;
}

function isPicked(answer, { flag, language, run }) {
  return (
    (!flag || answer.flags.includes(flag)) &&
    (!language || answer.language === language) &&
    (!run || answer.run === Number(run))
  );
}

function matches(item, filters) {
  return (
    (!filters.benchmark || item.benchmark === filters.benchmark) &&
    item.answers.some((answer) => isPicked(answer, filters)) &&
    (!filters.search || searchText(item).includes(filters.search.trim().normalize("NFKC").toLowerCase()))
  );
}

function questionView({ question, hint, options, gold }) {
  const choices = options.map((text, place) => {
    const letter = String.fromCharCode(65 + place);
    return text && element("div", letter === gold ? "gold" : "", `${letter}. `, element("bdi", "", text), letter === gold && " ✓");
  });
  return element(
    "div",
    "asked",
    hint && passage("p", "hint", hint),
    passage("p", "", question),
    ...(options.length ? choices : [element("div", "gold", `${gold} ✓`)]),
  );
}

function answerView(answer, filters) {
  const state = answer.reading === null ? "unread" : answer.right ? "right" : "wrong";
  const picked = filters.flag && isPicked(answer, filters) ? " picked" : "";
  return element(
    "div",
    `answer ${state}${picked}`,
    runs.length > 1 && element("small", "", runs[answer.run]),
    passage("div", "reply", answer.reply),
    element("b", "", state === "unread" ? "Unread" : `Read as ${answer.reading}: ${state}`),
    answer.rule && element("small", "", answer.rule, ...(answer.words ? [": “", element("bdi", "", answer.words), "”"] : [])),
  );
}

function languageView(language, answers, filters) {
  // A later model's question is there only if it differs from the one before.
  const replies = answers.flatMap((answer, place) => [
    place > 0 && answer.asked && questionView(answer.asked),
    answerView(answer, filters),
  ]);
  const question = element("div", "", element("h4", "", language.toUpperCase()), questionView(answers[0].asked));
  // Chinese and Japanese draw the same characters differently, and Thai needs a dictionary to break a line.
  return Object.assign(element("div", "language", question, element("div", "", ...replies)), { lang: language });
}

function cardView(item, filters) {
  const caption = element("figcaption", "", element("b", "", `${item.benchmark} ${item.id}`), element("small", "", item.category));
  const columns = distinct(item.answers.map((answer) => answer.language)).map((language) =>
    languageView(language, item.answers.filter((answer) => answer.language === language), filters),
  );
  const figure = element("figure", "", caption);
  const card = element("article", "card", figure, element("div", "languages", ...columns));
  if (pictures[item.picture]) {
    const image = Object.assign(new Image(), { src: pictures[item.picture], alt: "The item's picture" });
    image.addEventListener("click", () => card.classList.toggle("zoomed"));
    figure.append(image);
  }
  return card;
}

function show() {
  const filters = Object.fromEntries(new FormData(form));
  const found = items.filter((item) => matches(item, filters));
  const start = page * PAGE_SIZE;
  const shown = found.slice(start, start + PAGE_SIZE);
  const [first, last, all] = [start + 1, start + shown.length, found.length].map((n) => n.toLocaleString("en"));
  document.getElementById("cards").replaceChildren(...shown.map((item) => cardView(item, filters)));
  document.getElementById("count").textContent = found.length ? `${first}–${last} of ${all} items` : "No item matches";
  for (const button of document.querySelectorAll("[data-step]")) {
    button.disabled = button.dataset.step < 0 ? page === 0 : start + PAGE_SIZE >= found.length;
  }
}

const languages = distinct(items.flatMap((item) => item.answers.map((answer) => answer.language)));
form.elements.language.append(...languages.map((code) => new Option(code.toUpperCase(), code)));
form.elements.benchmark.append(...distinct(items.map((item) => item.benchmark)).map((name) => new Option(name)));
form.elements.run.append(...runs.map((label, place) => new Option(label, place)));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  page = 0;
  show();
});
for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => {
    page += Number(button.dataset.step);
    show();
    document.getElementById("items").scrollIntoView();
  });
}
show();
