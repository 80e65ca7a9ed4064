/** A label round a file input that also takes dropped files. */

export function onFilesChosen(zone: HTMLElement, chosen: (files: File[]) => void): void {
  const input = zone.querySelector<HTMLInputElement>("[type=file]")!;
  // Input order is part of an answer, and a browser lists files in no promised order.
  const byName = new Intl.Collator("en", { numeric: true });
  function take(files: FileList | null | undefined): void {
    if (files?.length && !input.disabled) chosen([...files].sort((a, b) => byName.compare(a.name, b.name)));
  }
  input.addEventListener("change", () => {
    take(input.files);
    input.value = "";
  });
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    take(event.dataTransfer?.files);
  });
}

export function sizeInWords(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}B` : `${bytes} bytes`;
}
