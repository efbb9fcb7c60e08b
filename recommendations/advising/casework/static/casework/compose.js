// A template replaces the message only while nothing has been typed. After that it is added below the typed text.

const chips = [...document.querySelectorAll(".cw-chip [data-body]")];
const [subject, body] = ["subject", "body"].map((name) => document.querySelector(`[name=${name}]`));

for (const chip of chips) {
  chip.addEventListener("click", (event) => {
    const untouched = chips.some((other) => other.dataset.body.trim() === body.value.trim());
    if (untouched && subject.value === subject.defaultValue) return;
    event.preventDefault();
    body.value = untouched ? chip.dataset.body : `${body.value.trim()}\n\n${chip.dataset.body}`.trim();
    body.dispatchEvent(new Event("input", { bubbles: true }));
    body.focus();
  });
}
