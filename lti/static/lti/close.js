const button = document.getElementById("close");
button.addEventListener("click", () => {
  (window.opener || window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, button.dataset.origin);
});
