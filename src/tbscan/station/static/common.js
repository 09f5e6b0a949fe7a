// Talking to the station, and building elements. Text is never parsed as markup.

export const $ = (id) => document.getElementById(id);

export async function api(path, { method, json, body } = {}) {
  const headers = json ? { "Content-Type": "application/json" } : {};
  const content = json ? JSON.stringify(json) : body;
  // From the origin, because a bookmark may carry the password, and fetch refuses such addresses.
  const response = await fetch(`${location.origin}/api/${path}`, {
    method: method ?? (content ? "POST" : "GET"),
    headers,
    body: content,
  });
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (response.ok) return answer;
  const detail = Array.isArray(answer.detail) ? answer.detail[0].msg : answer.detail;
  throw Object.assign(new Error(detail), { status: response.status });
}

// An entry that was not saved must not pass unnoticed.
export const orAlert = (action) => async (event) => {
  event.preventDefault();
  try {
    await action(event);
  } catch (error) {
    alert(`That was not saved: ${error.message}`);
  }
};

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export function showText(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

export const WORDS = {
  refer: "Refer for testing",
  review: "Needs reading",
  no_referral: "No referral",
};

export const badge = (decision) => element("span", `badge ${decision}`, WORDS[decision]);

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const title = (person) => person.patient_id || person.name || `No ID (person ${person.id})`;

export const particulars = (person) =>
  joined(
    person.patient_id && person.name,
    person.age !== null && `${Math.floor(person.age)} y`,
    person.sex,
  );

export function when(timestamp) {
  const moment = new Date(timestamp);
  const today = moment.toDateString() === new Date().toDateString();
  return moment.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

// What is still to be done for a person, or else their test result.
export function remarks(person) {
  return [
    person.awaiting_reading && person.decision !== "review" && badge("review"),
    person.awaiting_test && element("span", "tag", "No test result"),
    person.test &&
      element("span", `tag ${person.test}`, `${person.awaiting_test ? "Earlier test" : "Test"} ${person.test}`),
    person.flagged && element("span", "tag flagged", "Flagged"),
  ].filter(Boolean);
}
