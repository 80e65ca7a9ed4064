/** The Copy buttons beside a snippet or an invite link. */

addEventListener("click", async ({ target }) => {
  const button = (target as Element).closest(".copyable button");
  if (!button) return;
  const text = button.previousElementSibling!;
  getSelection()!.selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // Pages served over plain HTTP have no clipboard.
    button.textContent = "Press Ctrl+C";
  }
});
