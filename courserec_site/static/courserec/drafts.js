// Saves what is typed into a form on the server, and puts it back whenever that form is shown again.
// The other half is recommendations/advising/people/drafts.py. Load this before base.js, so that a submit which
// has to wait here is not taken for a double submit there.

const sessionData = document.getElementById("session");
if (sessionData) keepDrafts(JSON.parse(sessionData.textContent), sessionData.closest(".session"));

function keepDrafts({ drafts, draftsUrl, student }, controls) {
  const SAVE_AFTER_MS = 800;
  const TYPED = ["textarea", "text", "date", "email", "number"];
  const token = controls.querySelector("[name=csrfmiddlewaretoken]").value;
  const unsaved = new Set();
  let timer, saving;

  const actionOf = (form) => decodeURIComponent(new URL(form.getAttribute("action") ?? "", location).pathname);
  const forms = () => document.querySelectorAll("form[method=post]:not([data-no-draft])");
  const isTicked = (field) => ["checkbox", "radio"].includes(field.type);
  const valueOf = (field) => (isTicked(field) && !field.checked ? "" : field.value);
  const sameText = (a, b) => a.replaceAll("\r\n", "\n") === b.replaceAll("\r\n", "\n");

  // A list of checkboxes under one name is a selection, which may no longer be right when the page is next shown.
  function fieldsOf(form) {
    const all = [...form.elements].filter((field) => field.name && !field.matches("[data-no-draft], [type=hidden]"));
    const isSingle = (field) => all.filter((other) => other.name === field.name).length === 1;
    return all.filter(
      (field) => [...TYPED, "select-one", "radio"].includes(field.type) || (field.type === "checkbox" && isSingle(field)),
    );
  }

  function isChanged(field) {
    if (field.type === "select-one") return field.selectedIndex > 0 || field.querySelector("[selected]:not(:checked)");
    return isTicked(field) ? field.checked !== field.defaultChecked : !sameText(field.value, field.defaultValue);
  }

  function remember(form) {
    const action = actionOf(form);
    const draft = (drafts[action] ??= {});
    const fields = fieldsOf(form).filter((field) => isChanged(field) || field.name in draft);
    if (!fields.some((field) => TYPED.includes(field.type))) return;
    for (const field of fields) if (field.type !== "radio" || field.checked) draft[field.name] = valueOf(field);
    unsaved.add(action);
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MS);
  }

  function forget(form) {
    for (const field of fieldsOf(form)) delete drafts[actionOf(form)]?.[field.name];
  }

  function restore(form) {
    const draft = drafts[actionOf(form)] ?? {};
    const fields = fieldsOf(form).filter((field) => field.name in draft);
    if (!fields.some((field) => TYPED.includes(field.type) && !sameText(field.value, draft[field.name]))) return;
    for (const field of fields) {
      if (isTicked(field)) field.checked = field.value === draft[field.name];
      else field.value = draft[field.name];
    }
    for (let box = form.closest("details"); box; box = box.parentElement.closest("details")) box.open = true;
    const notice = controls.querySelector("template").content.firstElementChild.cloneNode(true);
    notice.querySelector("button").addEventListener("click", () => {
      forget(form);
      HTMLFormElement.prototype.reset.call(form);
      notice.remove();
      fields[0].focus();
      unsaved.add(actionOf(form));
      save();
    });
    form.querySelector(".restored")?.remove();
    form.prepend(notice);
  }

  function send(action, keepalive) {
    const query = new URLSearchParams({ action, student, page: location.pathname + location.search });
    const body = new URLSearchParams(drafts[action]);
    return fetch(`${draftsUrl}?${query}`, { method: "POST", body, keepalive, headers: { "X-CSRFToken": token } });
  }

  // Resolves to "" once all is saved, or else to the words that say why it is not. One request is made at a time.
  function save() {
    clearTimeout(timer);
    saving ??= (async () => {
      for (const action of unsaved) {
        unsaved.delete(action);
        const answer = await send(action, false).catch(() => null);
        if (answer?.ok) continue;
        unsaved.add(action);
        return answer ? controls.dataset.notSaved : document.body.dataset.offline;
      }
      return "";
    })().finally(() => (saving = null));
    return saving;
  }

  // Holds back an event that leaves the page until the drafts are saved. If they cannot be, the page stays and says so,
  // and the next try goes through.
  let held = false;
  let warned = false;
  function saveFirst(event, repeat) {
    if (warned || (!unsaved.size && !saving)) return false;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (held) return true;
    held = true;
    save().then((failure) => {
      held = false;
      warned = failure === controls.dataset.notSaved;
      if (failure) showFailure(failure);
      else repeat();
    });
    return true;
  }

  document.addEventListener("input", ({ target }) => [...forms()].includes(target.form) && remember(target.form));
  window.addEventListener("submit", (event) => {
    const form = event.target;
    if (!saveFirst(event, () => form.requestSubmit(event.submitter))) forget(form);
  }, true);
  window.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([target])");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) saveFirst(event, () => link.click());
  }, true);
  window.addEventListener("pagehide", () => unsaved.forEach((action) => send(action, true)));
  document.addEventListener("htmx:afterSettle", () => forms().forEach(restore));
  forms().forEach(restore);
}
