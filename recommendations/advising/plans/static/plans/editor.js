// The print button needs a script, so it shows only where scripts run.
htmx.onLoad((content) => {
  for (const button of content.querySelectorAll("[data-print]")) {
    button.hidden = false;
    button.addEventListener("click", () => print());
  }
});

// Settling copies style attributes between elements, which the content security policy forbids.
htmx.config.attributesToSettle = [];
