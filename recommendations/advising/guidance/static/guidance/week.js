// The button that copies the codes for registration.
const copy = document.getElementById("copy");
if (copy) {
  copy.hidden = false;
  copy.addEventListener("click", async () => {
    const codes = document.getElementById("codes");
    getSelection().selectAllChildren(codes);
    let copied = true;
    try {
      await navigator.clipboard.writeText(codes.textContent);
    } catch {
      // A frame may be denied the clipboard, but can still copy what is selected.
      copied = document.execCommand("copy");
    }
    document.getElementById("copied").textContent = copied ? copy.dataset.done : copy.dataset.failed;
  });
}
