// One person: their films, the decisions on each, and their test.

import { $, WORDS, api, badge, element, joined, orAlert, particulars, plural, remarks, showText, title, when } from "./common.js";
import { showFilm } from "./viewer.js";

// Entries go to what is on the screen, which may lag behind what was last clicked.
let wanted = null;
let person = null;
let film = null;
let latestRequest = 0;

export const openedPerson = () => person?.id;

export function openPerson(id, filmId) {
  wanted = { id, filmId };
  return refreshPerson();
}

export async function refreshPerson() {
  const request = ++latestRequest;
  const found = wanted && (await api(`people/${wanted.id}`).catch(nullIfDeleted));
  if (request !== latestRequest) return;
  const chosen = found && (found.films.find(({ id }) => id === wanted.filmId) ?? mostUrgent(found));
  if (chosen?.id !== film?.id) $("reading").note.value = "";
  if (found?.id !== person?.id) $("test").reset();
  const changed = JSON.stringify([found, chosen]) !== JSON.stringify([person, film]);
  [person, film] = [found, chosen];
  wanted = person && { id: person.id, filmId: film.id };
  $("person").hidden = !person;
  showFilm(film);
  if (person && changed) drawPerson();
  document.dispatchEvent(new Event("person-opened"));
}

function nullIfDeleted(error) {
  if (error.status !== 404) throw error;
  return null;
}

const decisionOn = (one) => one.reader_decision ?? one.decision;

function mostUrgent({ films }) {
  const latest = (decision) => films.findLast((one) => decisionOn(one) === decision);
  return latest("review") ?? latest("refer") ?? films.at(-1);
}

function drawPerson() {
  $("who").textContent = title(person);
  showText("about", particulars(person));
  $("outcome").replaceChildren(badge(person.decision), ...remarks(person));
  $("film-tabs").replaceChildren(...(person.films.length > 1 ? person.films.map(tab) : []));
  $("delete-film").hidden = person.films.length === 1;
  const tests = person.tests.map((test) => entry(test, `Test ${test.result ?? "withdrawn"}`));
  $("tests").replaceChildren(...tests);
  drawFilm();
}

function tab(one) {
  const button = element("button", decisionOn(one), `Film ${one.id}`);
  button.title = joined(when(one.received), WORDS[decisionOn(one)]);
  button.ariaPressed = one === film;
  button.onclick = () => openPerson(person.id, one.id);
  return button;
}

function drawFilm() {
  $("gauge").hidden = film.score === null;
  $("gauge").className = film.decision;
  $("score").textContent = film.score?.toFixed(1);
  $("scale").textContent = `of 100 · threshold ${film.threshold}`;
  $("filled").style.width = `${film.score}%`;
  $("mark").style.left = `${film.threshold}%`;
  showText("reason", film.reason && `Not scored: ${film.reason}`);
  showText("flag", film.flag);
  const facts = [
    ["Software", badge(film.decision)],
    ["Reader", film.reader_decision && badge(film.reader_decision)],
    ["Zones", film.zones],
    ["Corrected", film.correction],
    [`Film ${film.id}`, joined(when(film.received), film.source)],
  ].filter(([, value]) => value);
  $("facts").replaceChildren(...facts.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
  $("readings").replaceChildren(...film.readings.map((reading) => entry(reading, WORDS[reading.decision])));
}

function entry({ entered, reader, note }, what) {
  return element("li", "", element("b", "", what), " ", element("span", "muted", joined(when(entered), reader, note)));
}

$("reading").onsubmit = (event) => event.preventDefault();
for (const button of $("reading").querySelectorAll("button")) {
  button.onclick = orAlert(async () => {
    const { reader, note } = $("reading");
    const json = { decision: button.value, reader: reader.value, note: note.value };
    await api(`films/${film.id}/readings`, { json });
    note.value = "";
  });
}

$("test").onsubmit = orAlert(async () => {
  const { result, note } = $("test");
  const json = { result: result.value === "withdrawn" ? null : result.value, note: note.value };
  await api(`people/${person.id}/tests`, { json });
  $("test").reset();
});

async function remove(path, what) {
  if (confirm(`Delete ${what} for good? This cannot be undone.`)) {
    await api(`${path}?confirm=true`, { method: "DELETE" });
  }
}

$("delete-film").onclick = orAlert(() => remove(`films/${film.id}`, `film ${film.id} and its results`));
$("delete-person").onclick = orAlert(() =>
  remove(`people/${person.id}`, `${title(person)}, with ${plural(person.films.length, "film")} and all results,`),
);
