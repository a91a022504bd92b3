"use strict";

// The address is the only state: controls write to it, and `show` draws whatever it says.
const PAGE_SIZE = 10;
const LANGUAGES_IN_A_LIST = 5;
const SEARCHED = ".heading :is(h3 a, small), .hint, .question, .asked bdi, .fault, .reply, .rule i";
const form = document.getElementById("filters");
const enlarged = document.getElementById("enlarged");
const pictures = JSON.parse(document.getElementById("pictures").textContent);
const controls = [...form.elements].filter((control) => control.name);
let listing;

async function unpack() {
  const text = atob(document.getElementById("data").textContent);
  const bytes = new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { items, asked, replies, readings, ...names } = await new Response(stream).json();
  const texts = replies.map((text) => ({ text }));
  const answer = ([run, language, question, reply, reading]) => ({
    run,
    language,
    asked: asked[question],
    reply: texts[reply],
    ...readings[reading],
  });
  return { ...names, items: items.map((item) => ({ ...item, answers: item.answers.map(answer) })) };
}

function readAddress() {
  const [, section, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const state = Object.fromEntries(new URLSearchParams(query));
  for (const { name, options } of controls) {
    if (options && ![...options].some((option) => option.value === state[name])) delete state[name];
  }
  return { section, state };
}

function address(state, section = "items") {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value)).toString();
  return `#${section}${query && "?"}${query}`;
}

// Without case or accents, so that "grun" finds "grün". Upper case makes one letter of ı and i, or ς and σ.
function fold(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().toUpperCase();
}

const searchWords = ({ search = "" }) => fold(search).split(/\s+/).filter(Boolean);

// Many answers share a question or a reply, so each is folded once.
function searchable(holder, texts) {
  return (holder.folded ??= fold(texts().filter(Boolean).join("\n")));
}

function headingHolds(item, word) {
  return searchable(item, () => [title(item), item.category]).includes(word);
}

function answerHolds({ asked, reply, rule, fault }, word) {
  return (
    searchable(asked, () => [asked.question, asked.hint, ...asked.options]).includes(word) ||
    searchable(reply, () => [reply.text]).includes(word) ||
    `${rule}\n${fault}`.toUpperCase().includes(word)
  );
}

// Mark the words in an element that holds only text, and scroll a long one to the first.
function markHits(node, words) {
  const letters = node.textContent.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const folded = letters.map(fold);
  const owners = folded.flatMap((text, place) => Array(text.length).fill(place));
  const text = folded.join("");
  const hits = new Set();
  for (const word of words) {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
      owners.slice(at, at + word.length).forEach((place) => hits.add(place));
    }
  }
  if (!hits.size) return;
  node.replaceChildren();
  letters.forEach((letter, place) => {
    if (hits.has(place) && !hits.has(place - 1)) node.append(element("mark"));
    (hits.has(place) ? node.lastChild : node).append(letter);
  });
  node.normalize();
  node.scrollTop = node.querySelector("mark").offsetTop - node.clientHeight / 2;
}

function isPicked(answer, { show, language, model }) {
  return (
    (!show || answer.flags.includes(show)) &&
    (!language || answer.language === language) &&
    (!model || String(answer.run + 1) === model)
  );
}

// The items that pass every filter but "Show", whose options each count their own.
function candidates(state) {
  const { benchmark, language } = state;
  const words = searchWords(state);
  return listing.items.filter((item) => {
    if (benchmark && item.benchmark !== benchmark) return false;
    const visible = item.answers.filter((answer) => !language || ["en", language].includes(answer.language));
    return words.every((word) => headingHolds(item, word) || visible.some((answer) => answerHolds(answer, word)));
  });
}

// Text from a run enters the page only through `element`, which never parses it as HTML.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

// Each passage takes its direction from its own first letter. Chinese and Japanese draw the same characters
// differently, and Thai needs a dictionary to break a line, so it names its language too.
function passage(className, lang, ...children) {
  return element("div", { className, lang, dir: "auto" }, ...children);
}

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const title = (item) => `${listing.benchmarks[item.benchmark]} ${item.id}`;
const key = (item) => `${item.benchmark}:${item.id}`;

function questionView({ asked: { question, hint, options, gold }, language, fault }) {
  const choices = options.map((text, place) => {
    const letter = String.fromCharCode(65 + place);
    const properties = { className: letter === gold ? "gold" : "" };
    return text && element("div", properties, `${letter}. `, element("bdi", { lang: language }, text), letter === gold && "\u00a0✓");
  });
  return element(
    "div",
    { className: "asked" },
    hint && passage("hint", language, hint),
    passage("question", language, question),
    ...(options.length ? choices : [element("div", { className: "gold" }, element("bdi", {}, gold), " ✓")]),
    fault && element("div", { className: "fault" }, `Faulty translation: ${fault}`),
  );
}

function answerView(answer, state) {
  const noReading = { null: "Unread", [listing.noReader]: "Not scored: this reader lacks the language" }[answer.reading];
  const outcome = noReading ? "unread" : answer.right ? "right" : "wrong";
  const passed = listing.verdicts[answer.reading]; // the rules that accept a short answer
  const graded = passed && `${answer.right ? "Right" : "Wrong"}${passed.length ? ` (passes ${passed.join(", ")})` : ""}`;
  const picked = state.show && isPicked(answer, state) ? " picked" : "";
  const words = answer.words ? [": “", element("bdi", {}, answer.words), "”"] : [];
  return element(
    "div",
    { className: `answer ${outcome}${picked}` },
    listing.runs.length > 1 && element("small", { className: "model" }, listing.runs[answer.run]),
    passage("reply", answer.language, answer.reply.text),
    element("b", {}, noReading ?? graded ?? `Read as ${answer.reading}: ${outcome}`),
    answer.rule && element("small", { className: "rule" }, element("i", {}, answer.rule), ` · ${listing.rules[answer.rule]}`, ...words),
  );
}

function languageView(code, answers, state) {
  // A later model's question is there only if it differs from the one before.
  const replies = answers.flatMap((answer, place) => [
    place > 0 && answer.asked !== answers[place - 1].asked && questionView(answer),
    answerView(answer, state),
  ]);
  const question = element("div", {}, element("h4", {}, listing.languages[code]), questionView(answers[0]));
  const view = element("div", { className: "language" }, question, element("div", {}, ...replies));
  view.dataset.language = code;
  return view;
}

// English comes first and the chosen language next, so that they stand side by side on any screen.
// Of many languages, a list shows those that its filter picked, and one for each word that was searched for.
function shownLanguages(item, codes, state) {
  const picked = new Set(item.answers.filter((answer) => isPicked(answer, state)).map((answer) => answer.language));
  const rank = (code) => (code === "en" ? 0 : picked.has(code) ? 1 : 2);
  const ranked = [...codes].sort((one, other) => rank(one) - rank(other));
  if (state.language) return ranked.filter((code) => state.item || rank(code) < 2);
  const found = searchWords(state).map((word) => item.answers.find((answer) => answerHolds(answer, word))?.language);
  const needed = new Set([ranked[0], ranked[1], ...found].filter(Boolean));
  const listed = [...new Set([...needed, ...ranked])].slice(0, Math.max(LANGUAGES_IN_A_LIST, needed.size));
  return [...codes].filter((code) => state.item || listed.includes(code));
}

// Of several pictures, each has the name by which the question's text places it.
function pictureView(item, digest, place) {
  const name = item.pictures.length > 1 && `<image ${place + 1}>`;
  const image = { src: pictures[digest], alt: `${name || "The picture"} of ${title(item)}` };
  if (!image.src) return element("small", {}, `${name || "Its picture"} is not on this page.`);
  const onclick = () => {
    Object.assign(enlarged.querySelector("img"), image);
    enlarged.showModal();
  };
  return element("button", { type: "button", title: "Enlarge", onclick }, name && element("small", {}, name), element("img", image));
}

function cardView(item, state) {
  const codes = new Set(item.answers.map((answer) => answer.language));
  const shown = shownLanguages(item, codes, state);
  const href = address({ ...state, item: key(item) });
  const heading = element(
    "div",
    { className: "heading" },
    element("h3", {}, element("a", { href }, title(item))),
    element("small", { dir: "auto" }, item.category),
    shown.length < codes.size && element("a", { href, className: "more" }, `All ${codes.size} languages`),
  );
  const columns = shown.map((code) => languageView(code, item.answers.filter((answer) => answer.language === code), state));
  const views = item.pictures.map((digest, place) => pictureView(item, digest, place));
  return element(
    "article",
    { className: "card" },
    heading,
    views.length > 0 && element("figure", {}, ...views),
    element("div", { className: "languages" }, ...columns),
  );
}

function show() {
  const { state } = readAddress();
  for (const control of controls) {
    if (control.value !== (state[control.name] ?? "")) control.value = state[control.name] ?? "";
  }
  document.getElementById("items").classList.toggle("chosen", Object.keys(state).length > 0);
  const pool = candidates(state);
  const matching = (flag) => {
    const filters = { ...state, show: flag };
    return pool.filter((item) => item.answers.some((answer) => isPicked(answer, filters)));
  };
  for (const option of form.elements.show.options) {
    option.text = `${(option.dataset.name ??= option.text)} (${number(matching(option.value).length)})`;
  }
  const found = state.item ? listing.items.filter((item) => key(item) === state.item) : matching(state.show);
  const pages = Math.ceil(found.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(parseInt(state.page) || 1, pages));
  const start = (page - 1) * PAGE_SIZE;
  const shown = found.slice(start, start + PAGE_SIZE);
  document.getElementById("cards").replaceChildren(...shown.map((item) => cardView(item, state)));
  if (state.search) document.querySelectorAll(SEARCHED).forEach((node) => markHits(node, searchWords(state)));

  const answers = found.reduce((sum, item) => sum + item.answers.filter((answer) => isPicked(answer, state)).length, 0);
  const range = `${number(start + 1)}–${number(start + shown.length)} of ${counted(found.length, "item")}`;
  const detail = state.show && answers > found.length ? `, with ${counted(answers, "such answer")}` : "";
  const back = state.item && element("a", { href: address({ ...state, item: "" }) }, "Back to the list");
  const count = !found.length ? "No item matches. " : state.item ? "" : range + detail;
  document.getElementById("count").replaceChildren(count, back || "");
  for (const button of document.querySelectorAll("[data-step]")) {
    const target = page + Number(button.dataset.step);
    button.hidden = pages < 2;
    button.ariaDisabled = target < 1 || target > pages; // `disabled` would drop the keyboard's focus
    button.onclick = () => button.ariaDisabled === "true" || (location.hash = address({ ...state, page: target }));
  }
  for (const link of document.querySelectorAll("nav a")) link.hash = address(state, link.dataset.section);
}

// A browser cannot find the section in "#items?show=lost".
function reachSection() {
  const section = document.getElementById(readAddress().section);
  section?.scrollIntoView();
  // From the buttons below the list, the focus comes up with the view, to their twins above it.
  const { step } = document.activeElement.dataset;
  const twin = step && section?.querySelector(`[data-step="${step}"]`);
  (twin || section)?.focus({ preventScroll: true });
}

// An address that was seen before has a state, and there the browser keeps the reader's place.
function arrive() {
  enlarged.close();
  show();
  if (!history.state) reachSection();
  history.replaceState({}, "");
}

addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && reachSection());
form.addEventListener("submit", (event) => event.preventDefault());
enlarged.addEventListener("click", () => enlarged.close());
unpack().then((unpacked) => {
  listing = unpacked;
  form.elements.language.append(...Object.entries(listing.languages).map(([code, name]) => new Option(name, code)));
  form.elements.benchmark.append(...Object.entries(listing.benchmarks).map(([name, text]) => new Option(text, name)));
  form.elements.model.append(...listing.runs.map((label, place) => new Option(label, place + 1)));
  form.addEventListener("input", ({ target }) => {
    // One search is one step of Back, however many keys it took.
    const typing = target.name === "search";
    const record = typing && history.state?.typing ? "replaceState" : "pushState";
    history[record]({ typing }, "", address(Object.fromEntries(new FormData(form))));
    show();
  });
  addEventListener("popstate", arrive);
  arrive();
});
