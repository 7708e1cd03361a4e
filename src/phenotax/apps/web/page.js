// The server holds everything and draws the whole page. This script tells it what the user did, and shows its answer.
"use strict";

const POLL_MS = 300;
const UPLOADS_AT_ONCE = 4;
const screenAddress = document.body.dataset.screen;
let queue = Promise.resolve();
let waiting = 0;
let timer;

// Requests go one at a time, so that a button sees the field that was changed just before it.
function inTurn(request) {
  clearTimeout(timer);
  waiting += 1;
  document.body.classList.add("waiting");
  queue = queue.then(request).then(show).catch(showLost).finally(() => {
    waiting -= 1;
    document.body.classList.toggle("waiting", waiting > 0);
    poll();
  });
}

function poll() {
  if (!waiting && document.querySelector("main[data-busy]")) {
    timer = setTimeout(() => inTurn(() => fetch(location.href)), POLL_MS);
  }
}

function post(action, name = "", value = "") {
  const values = Array.isArray(value) ? value.map((one) => ["values", one]) : [["value", value]];
  const body = new URLSearchParams([["action", action], ["name", name], ...values]);
  return fetch(screenAddress, { method: "POST", body });
}

async function show(response) {
  if (!response.ok) throw new Error(await response.text());
  if (new URL(response.url).pathname !== location.pathname) {
    location.assign(response.url);
    return new Promise(() => {}); // Nothing more is sent from the page that is being left.
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (waiting > 1) return; // It doesn't have the latest change yet.
  const focused = document.activeElement;
  document.getElementById("lost").hidden = true;
  morph(document.querySelector("main"), page.querySelector("main"));
  if (!focused.isConnected) document.querySelector("[data-next]")?.focus({ preventScroll: true });
  showNewProblem();
}

function showLost() {
  document.getElementById("lost").hidden = false;
  document.querySelector("main").removeAttribute("data-busy");
}

let lastProblem;
function showNewProblem() {
  const problem = document.querySelector(".problem");
  if (problem && problem.textContent !== lastProblem) reveal(problem);
  lastProblem = problem?.textContent;
}

function reveal(element) {
  element.closest("details")?.setAttribute("open", "");
  element.scrollIntoView({ block: "nearest" });
}

// Make an element like a fresh one. What is the same is left alone, so focus, typing and open folds survive.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.isEqualNode(fresh)) return;
  const { value, checked } = fresh;
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const unused = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const place = unused.findIndex((node) => node.nodeName === child.nodeName && node.id === child.id);
    return [place < 0 ? null : unused.splice(place, 1)[0], child];
  });
  unused.forEach((node) => node.remove());
  let next = old.firstChild;
  for (const [node, child] of pairs) {
    if (node) morph(node, child);
    if (node && node === next) next = next.nextSibling;
    else old.insertBefore(node ?? child, next);
  }
  const isTypedIn = old === document.activeElement && old.matches("textarea, [type=text]");
  if (old.matches("select, textarea, input:not([type=file])") && !isTypedIn) Object.assign(old, { value, checked });
}

// Each of `files` is a path and a File. A drop is taken whole or not at all.
async function upload(files) {
  const status = document.getElementById("upload-status");
  const size = files.reduce((total, [, file]) => total + file.size, 0);
  if (!files.length) return post("abandon", "", "There is no file in that.");
  const begun = await fetch(`${screenAddress}/drop?size=${size}`, { method: "POST" });
  const left = [...files];
  let refusal = begun.ok ? "" : await begun.text();
  async function sendRest() {
    while (left.length && !refusal) {
      const [name, body] = left.shift();
      status.textContent = `Copying file ${files.length - left.length} of ${files.length}…`;
      const answer = await fetch(`${screenAddress}?${new URLSearchParams({ name })}`, { method: "PUT", body }).catch(
        () => new Response(`${name} could not be copied. Check that it opens, and try again.`, { status: 400 }),
      );
      if (!answer.ok) refusal = await answer.text();
    }
  }
  await Promise.all(Array.from({ length: UPLOADS_AT_ONCE }, sendRest));
  status.textContent = "";
  return refusal ? post("abandon", "", refusal) : post("end");
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))]];
  const reader = entry.createReader();
  const files = [];
  // A folder's entries come in batches.
  for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    for (const child of batch) files.push(...(await filesIn(child)));
  }
  return files;
}

const isVisible = ([path]) => !/(^|\/)(\.|__MACOSX\/)/.test(path);

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    const files = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
    inTurn(() => upload(files.filter(isVisible)).finally(() => (target.value = "")));
    return;
  }
  const holder = target.closest("[data-change]");
  if (!holder) return;
  let value = target.value;
  if (holder !== target) value = [...holder.querySelectorAll(":checked")].map((one) => one.value).filter(Boolean);
  else if (target.type === "checkbox" && !target.checked) value = "";
  inTurn(() => post(holder.dataset.change, holder.dataset.name, value));
});

document.addEventListener("click", (event) => {
  const { action, name, value, opens, copies, field } = event.target.closest("button, a")?.dataset ?? {};
  if (action) inTurn(() => post(action, name, value));
  if (opens) document.getElementById(opens).click();
  if (copies) {
    const text = document.getElementById(copies).textContent;
    navigator.clipboard.writeText(text).then(() => (event.target.textContent = "Copied"));
  }
  const place = field && document.getElementById(`field-${field}`);
  if (place) {
    event.preventDefault();
    reveal(place);
    place.querySelector("select, textarea, button, input:not([type=file])")?.focus();
  }
});

// A file that missed the box would otherwise replace the page, so the whole window takes drops.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (event.dataTransfer.types.includes("Files")) {
    inTurn(async () => upload((await Promise.all(entries.map(filesIn))).flat().filter(isVisible)));
  }
});

// Going back may show a page as it was left, which the server has since moved on from.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
showNewProblem();
poll();
