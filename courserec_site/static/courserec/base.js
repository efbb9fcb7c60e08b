// Keeps htmx's partial updates usable: the focus is never lost, and a failure is never silent.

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

document.addEventListener("htmx:sendError", () => {
  const notice = Object.assign(document.createElement("p"), { id: "offline", className: "notice error" });
  notice.textContent = document.body.dataset.offline;
  document.getElementById("messages").replaceChildren(notice);
  focusMessages();
});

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
