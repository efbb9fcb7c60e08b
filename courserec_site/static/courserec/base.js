// What every page needs: partial updates that keep the focus and report failures, a guard against double submits,
// and links that work in a new tab.

function focusMessages() {
  const messages = document.getElementById("messages");
  messages.tabIndex = -1;
  (messages.querySelector("button") ?? messages).focus();
}

// An error page, such as that of an ended session, lacks the part that was asked for. It replaces the content.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status < 403 || [409, 422, 429].includes(detail.xhr.status)) return;
  const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
  detail.shouldSwap = false;
  document.getElementById("main").replaceChildren(...(page.getElementById("main") ?? page.body).childNodes);
  window.scrollTo(0, 0);
});

function showFailure(text) {
  const notice = Object.assign(document.createElement("p"), { id: "offline", className: "notice error" });
  notice.textContent = text;
  document.getElementById("messages").replaceChildren(notice);
  focusMessages();
}

document.addEventListener("htmx:sendError", () => showFailure(document.body.dataset.offline));

let before = {};
document.addEventListener("htmx:beforeRequest", () => {
  document.getElementById("offline")?.remove();
  before = { focus: document.activeElement, message: document.querySelector("#messages > *") };
});

document.addEventListener("htmx:afterSettle", () => {
  if (!before.focus) return;
  const replaced = !before.focus.isConnected;
  const lost = replaced && document.activeElement === document.body;
  const message = document.querySelector("#messages > *");
  if (message && message !== before.message && (lost || message.matches(".error"))) focusMessages();
  else if (replaced && !lost) document.activeElement.scrollIntoView({ block: "nearest" });
  before = {};
});

// A second click on a button must not send the same form again while the first answer is on its way.
const REPEAT_AFTER_MS = 10_000;
let sending = new WeakMap();
window.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || event.defaultPrevented) return;
  const content = new URLSearchParams(new FormData(form, event.submitter)).toString();
  const last = sending.get(form);
  // The time limit is for a form that answers with a download, and so leaves the page as it is.
  if (last?.content === content && event.timeStamp - last.at < REPEAT_AFTER_MS) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    sending.set(form, { content, at: event.timeStamp });
  }
}, true);
document.addEventListener("htmx:afterRequest", ({ detail }) => sending.delete(detail.requestConfig.elt));
window.addEventListener("pageshow", () => (sending = new WeakMap()));

// A new tab does not get the frame's cookies. `via` lets the server lead it to its page through a fresh launch.
function prepareForNewTab(event) {
  const link = event.target.closest?.("a[href]");
  const session = document.getElementById("session");
  if (!session || link?.origin !== location.origin) return;
  const inThisTab = !(event.ctrlKey || event.metaKey || event.shiftKey || link.target === "_blank");
  if (event.type === "click" && inThisTab) return;
  const url = new URL(link.href);
  url.searchParams.set("via", JSON.parse(session.textContent).via);
  link.href = url;
}
for (const type of ["click", "auxclick", "contextmenu", "dragstart"]) document.addEventListener(type, prepareForNewTab, true);
