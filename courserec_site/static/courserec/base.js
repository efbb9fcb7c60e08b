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
  const notice = Object.assign(document.createElement("p"), { className: "notice error" });
  notice.textContent = document.body.dataset.offline;
  document.getElementById("messages").replaceChildren(notice);
  focusMessages();
});

let focused = null;
document.addEventListener("htmx:beforeRequest", () => (focused = document.activeElement));

document.addEventListener("htmx:afterSettle", () => {
  const replaced = focused && !focused.isConnected;
  const message = document.querySelector("#messages > *");
  focused = null;
  if (message && (message.matches(".error") || (replaced && document.activeElement === document.body))) focusMessages();
  else if (replaced) document.activeElement.scrollIntoView({ block: "nearest" });
});
