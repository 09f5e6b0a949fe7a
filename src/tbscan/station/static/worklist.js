// The list of people, with its search and filters.

import { $, api, badge, element, joined, particulars, plural, remarks, title, when } from "./common.js";
import { openPerson, openedPerson } from "./person.js";

const PAGE = 50;
const filters = [...$("filters").children];
let show = "all";
let offset = 0;
let latestRequest = 0;
let drawn = "";

export async function refreshWorklist() {
  const request = ++latestRequest;
  const query = new URLSearchParams({ search: $("search").value, show, offset, limit: PAGE });
  const { total, people } = await api(`people?${query}`);
  if (request !== latestRequest) return;
  if (offset && !people.length) return turnTo(0);
  // Rows that are replaced under the pointer swallow a click.
  if (drawn !== JSON.stringify(people)) $("people").replaceChildren(...people.map(row));
  drawn = JSON.stringify(people);
  markOpened();
  $("nobody").hidden = total > 0;
  $("nobody").textContent =
    show === "all" && !$("search").value ? "No films yet. They appear here as they arrive." : "Nobody matches.";
  $("pager").hidden = total <= PAGE;
  $("range").textContent = `${offset + 1}–${offset + people.length} of ${total.toLocaleString()}`;
  $("newer").disabled = offset === 0;
  $("older").disabled = offset + PAGE >= total;
}

export function showCounts(counts) {
  for (const button of filters) {
    const name = button.dataset.show;
    button.querySelector("b").textContent = counts[name].toLocaleString();
    button.hidden = name === "flagged" && !counts.flagged && show !== name;
  }
}

function row(person) {
  const details = joined(particulars(person), person.film_count > 1 && plural(person.film_count, "film"));
  const button = element(
    "button",
    person.decision,
    element("b", "id", title(person)),
    element("span", "verdict", element("b", "", person.score?.toFixed(1)), badge(person.decision)),
    element("span", "muted details", joined(when(person.last_received), details)),
    element("span", "remarks", ...remarks(person)),
  );
  button.dataset.person = person.id;
  button.onclick = () => openPerson(person.id);
  return element("li", "", button);
}

function markOpened() {
  for (const button of $("people").querySelectorAll("button")) {
    button.ariaCurrent = Number(button.dataset.person) === openedPerson();
  }
}

function turnTo(start) {
  offset = start;
  $("people").scrollTop = 0;
  return refreshWorklist();
}

for (const button of filters) {
  button.onclick = () => {
    show = button.dataset.show;
    for (const other of filters) other.ariaPressed = other === button;
    turnTo(0);
  };
}
$("search").oninput = () => turnTo(0);
$("newer").onclick = () => turnTo(offset - PAGE);
$("older").onclick = () => turnTo(offset + PAGE);
document.addEventListener("person-opened", markOpened);
